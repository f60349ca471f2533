//! A source that breaks is never taken for a removed service, and no small file is a great burden.

use std::process::Stdio;

use crate::harness::*;

const CONFLICT: &str = "<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> other\n";

fn pod(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, annotations: {{a: '{{{{ .b }}}}'}}}}\n\
         spec: {{containers: [{{image: {name}}}]}}\n"
    )
}

/// One source of each sort, each with a service of its own.
fn sources() -> Vec<(&'static str, String)> {
    let compose = |name: &str| format!("services:\n  {name}: {{image: {name}}}\n");
    let entity = "apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: entity}\n";
    vec![
        ("k8s/pod.yaml", pod("pod")),
        (
            "app/compose.yaml",
            "include: [part.yaml]\n".to_owned() + &compose("app"),
        ),
        ("app/compose.override.yaml", compose("extra")),
        ("app/part.yaml", compose("part")),
        ("team/catalog-info.yaml", entity.to_owned()),
        (
            "links.json",
            r#"[{"parent": "from", "child": "to", "callCount": 1}]"#.to_owned(),
        ),
        (TOML, "[service.noted]\n".to_owned()),
    ]
}

/// What may happen to a file, by a name for it.
fn damaged(text: &str) -> [(&'static str, Vec<u8>); 7] {
    [
        ("emptied", Vec::new()),
        ("blank", b"\n\n".to_vec()),
        ("conflict", format!("{text}\n{CONFLICT}").into()),
        ("cut at the end", text.as_bytes()[..text.len() - 3].to_vec()),
        ("cut at the start", text.as_bytes()[..7].to_vec()),
        ("zeroed", vec![0; text.len()]),
        (
            "an error's text",
            b"Error: no such chart: \"shop\"\n".to_vec(),
        ),
    ]
}

fn project() -> Project {
    let project = Project::new();
    for (path, text) in sources() {
        project.write(path, text);
    }
    project
}

#[test]
fn a_source_that_is_damaged_between_two_runs_stops_the_second_and_is_named() {
    let project = project();
    let before = project.build();
    let mut unnoticed = Vec::new();
    for (path, text) in sources() {
        for (how, bytes) in damaged(&text) {
            project.write(path, bytes);
            let run = project.forge("map -f json");
            if run.code != 2 || !run.err.contains(path) {
                unnoticed.push(format!("{path}, {how}"));
            }
        }
        project.write(path, text);
    }
    assert!(unnoticed.is_empty(), "{unnoticed:#?}");
    project.write("k8s/pod.yaml", pod("pod") + CONFLICT);
    project.fails("build", &["k8s/pod.yaml:5", "conflict"]);
    assert_same(&project.files(CONTEXT), &before);
}

#[test]
fn a_manifest_that_is_half_typed_is_damaged_and_one_that_is_rewritten_is_removed() {
    let project = project();
    project.write("notes/scrap.yaml", "never: a: source");
    let before = project.build();
    for begun in ["apiVersion: v1\n", "apiVersion: v1\nkind: Po", "<html>"] {
        project.write("k8s/pod.yaml", begun);
        project.fails("build", &["k8s/pod.yaml:1"]);
        assert_same(&project.files(CONTEXT), &before);
    }
    project.write("k8s/pod.yaml", "replicas: 3\n");
    assert!(!project.build().contains_key("pod.md"));
}

#[test]
fn the_daemon_keeps_the_pages_of_an_emptied_manifest_until_it_is_deleted() {
    let project = project();
    let daemon = project.watch("");
    let before = project.files(CONTEXT);
    project.write("k8s/pod.yaml", "");
    daemon.wait_for_log("k8s/pod.yaml:1:1: the file is empty");
    assert_same(&project.files(CONTEXT), &before);
    project.write("k8s/pod.yaml", "garbage");
    daemon.wait_for_log("k8s/pod.yaml:1:1: the file is no longer in any format");
    assert_same(&project.files(CONTEXT), &before);
    project.remove("k8s/pod.yaml");
    wait_for("the page to go", || !project.has(".forge/context/pod.md"));
}

/// Root reads any file, so it gives up that right. `None` if it cannot.
#[cfg(unix)]
fn as_plain_user(project: &Project, locked: &str, line: &str) -> Option<Run> {
    if std::fs::File::open(project.path(locked)).is_err() {
        return Some(project.forge(line));
    }
    let rights = "-dac_override,-dac_read_search";
    let mut command = project.command("setpriv");
    command.args([
        format!("--bounding-set={rights}"),
        format!("--inh-caps={rights}"),
    ]);
    let run: Run = command.arg(FORGE).args(words(line)).output().ok()?.into();
    (!run.err.starts_with("setpriv")).then_some(run)
}

#[cfg(unix)]
#[test]
fn a_source_or_a_folder_that_cannot_be_read_stops_a_run_and_is_named() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::PermissionsExt;

    let project = project();
    project.build();
    // A folder of mode 444 can be listed, but nothing in it can be opened.
    for (path, mode) in [
        ("k8s/pod.yaml", 0),
        ("k8s", 0),
        ("k8s", 0o444),
        ("app/part.yaml", 0),
    ] {
        set_permissions(project.path(path), Permissions::from_mode(mode)).unwrap();
        let inner = if path == "k8s" { "k8s/pod.yaml" } else { path };
        let run = as_plain_user(&project, inner, "map -f json");
        set_permissions(project.path(path), Permissions::from_mode(0o755)).unwrap();
        let Some(run) = run else {
            return eprintln!("skipped: no file can be made unreadable here");
        };
        assert_eq!(run.code, 2, "{path} {mode:o}: {}", run.err);
        assert_has(&run.err, &[path]);
    }
}

/// Small files that would take hours or gigabytes if they were read in the plainest way.
fn burdens() -> Vec<(&'static str, String)> {
    let words = format!("x-a: &a \"{}\"\n", "a ".repeat(30_000));
    let chain: String = (1..15)
        .map(|n| format!("  s{n}: {{extends: s{}}}\n", n + 1))
        .collect();
    let doubling: String = (1..60)
        .map(|n| format!("V{}=${{V{n}}}${{V{n}}}\n", n + 1))
        .collect();
    let command = "*a,".repeat(2_000);
    vec![
        (
            "compose.yaml",
            format!("{words}services: {{s: {{image: x, command: [{command}]}}}}"),
        ),
        (
            "compose.yaml",
            format!("---\nservices:\n{chain}  s15: {{image: x}}\n").repeat(4),
        ),
        (
            "compose.yaml",
            "include: [compose.yaml, compose.yaml, compose.yaml]".to_owned(),
        ),
        (
            "compose.yaml",
            format!("services: {{s: {{image: '{}'}}}}", "${A:-".repeat(100_000)),
        ),
        (".env", format!("V1=ab\n{doubling}")),
        (".env", "A=\"\\\"\n".repeat(20_000)),
        (
            TOML,
            format!("[service.a]\npurpose = '{}'", "token={ ".repeat(100_000)),
        ),
        (
            TOML,
            format!("[service.a]\npurpose = '{}'", "://a:".repeat(100_000)),
        ),
    ]
}

#[test]
fn a_small_file_that_stands_for_a_huge_one_is_read_or_refused() {
    for (path, text) in burdens() {
        let project =
            Project::with(&[("compose.yaml", "services: {s: {image: x}}"), (path, &text)]);
        let mut run = Daemon::start(project.command(FORGE).arg("schema").stdout(Stdio::null()));
        assert!(matches!(run.exit_code(), Some(0 | 2)), "{}", &text[..40]);
    }
}

#[test]
fn a_graph_that_is_cut_off_anywhere_is_an_error_and_keeps_its_pages() {
    let whole = r#"{"edges":[{"source":"a","target":"b","type":"CALLS"}],"nodes":[{"id":"a"}]}"#;
    let project = Project::with(&[(JSON, whole)]);
    let pages = project.build();
    for end in (1..whole.len()).step_by(4) {
        project.write(JSON, &whole[..end]);
        project.fails("build", &["graph.json"]);
    }
    assert_same(&project.files(CONTEXT), &pages);
}

#[test]
fn a_manifest_whose_name_has_slipped_is_broken_and_not_removed() {
    let manifest = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: b\n\
        spec: {template: {spec: {containers: [{name: b, image: b}]}}}\n";
    let other = manifest.replace(": b", ": a");
    let project = Project::with(&[("a.yaml", &other), ("b.yaml", manifest)]);
    project.build();
    project.write("b.yaml", manifest.replace("\n  name", "\nname"));
    project.fails("build", &["b.yaml:4", "not inside `metadata`"]);
    assert!(project.has(".forge/context/b.md"));
}

#[test]
fn a_stray_byte_in_a_comment_costs_nothing_in_any_format() {
    for folder in crate::fixtures::folders() {
        let project = Project::copy_of(&folder);
        let before = project.ok("map -f json");
        for (path, text) in crate::fixtures::sources(&folder) {
            let comment = match path.rsplit('.').next().unwrap() {
                "yaml" | "yml" | "toml" | "env" | "example" | "py" | "rb" | "tf" | "conf" => "#",
                "js" | "ts" | "go" | "java" | "kt" | "cs" | "rs" | "proto" => "//",
                _ => continue,
            };
            let start = format!("{text}\n{comment} f");
            project.write(&path, [start.as_bytes(), b"\xfcr\n"].concat());
        }
        assert_eq!(project.ok("map -f json"), before, "{folder:?}");
    }
}

#[test]
fn a_cycle_of_kustomizations_is_told_however_long_it_is() {
    let project = Project::new();
    for n in 0..70 {
        let resources = format!("resources: [../k{}]\n", (n + 1) % 70);
        project.write(&format!("k{n}/kustomization.yaml"), resources);
    }
    assert_has(&project.ok("explain"), &["nest deeper than"]);
}
