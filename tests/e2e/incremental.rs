//! The folder depends on the facts alone, and an edit touches only what it must.

use rayon::prelude::*;
use regex::Regex;

use crate::harness::*;
use crate::random::Graph;
use crate::stacks::{Platform, Stack};

fn random_config(graph: &mut Graph) -> String {
    let random = &mut graph.random;
    let formats = random
        .choice(["['md', 'json', 'mmd']", "['md']", "['block', 'mmd']"])
        .unwrap();
    let (budget, diagram, depth, hubs) = (
        random.choice([300, 900]).unwrap(),
        random.bool(),
        random.u8(1..4),
        random.u8(2..6),
    );
    format!(
        "[output]\nformats = {formats}\nbudget = {budget}\nmarkdown.diagram = {diagram}\nexclude = ['w1?x']\n\
         [select]\ndepth = {depth}\nhub_limit = {hubs}\n[watch]\ndebounce_ms = 1\n"
    )
}

fn edit_at_random(mut graph: Graph) {
    let project = Project::with(&[
        (JSON, &graph.text()),
        ("forge.toml", &random_config(&mut graph)),
    ]);
    let daemon = project.watch("");
    for step in 0..25 {
        let (path, text) = if step % 8 == 7 {
            (
                "forge.toml",
                random_config(&mut graph) + &format!("[graph]\nignore = ['w{step}x']\n"),
            )
        } else {
            graph.edit();
            (JSON, graph.text() + &" ".repeat(step + 1))
        };
        daemon.pass_after(|| project.save(path, &text));
        assert_same(&project.files(CONTEXT), &project.cold(CONTEXT));
    }
}

#[test]
fn after_each_random_edit_the_folder_equals_a_cold_build() {
    (0..3).for_each(|seed| edit_at_random(Graph::plain(seed, 24, 40)));
}

#[test]
fn the_same_holds_with_awkward_and_colliding_names() {
    edit_at_random(Graph::awkward(9, 16, 30));
}

#[test]
fn shuffled_input_gives_the_same_bytes() {
    for seed in 0..6 {
        let mut graph = Graph::awkward(seed, 20, 70);
        let first = Project::with(&[(JSON, &graph.text())]).build();
        graph.shuffle();
        assert_same(&Project::with(&[(JSON, &graph.text())]).build(), &first);
    }
}

#[test]
fn an_edit_recomputes_only_what_it_affects_and_says_why() {
    let graph = |purpose: &str| {
        format!(
            "{}purpose = '{purpose}'\n{}",
            calling(&["a", "b"]),
            calling(&["c", "d"])
        )
    };
    let project = Project::with(&[(TOML, &graph("Old"))]);
    let daemon = project.watch("-v");
    let log = daemon.pass_after(|| project.save(TOML, &graph("New")));
    assert_has(
        &log,
        &[
            "recomputing a: the fields of b changed",
            "recomputing b:",
            ".forge/graph.toml changed (b): ",
        ],
    );
    assert_lacks(&log, &["computing c", "computing d"]);
    assert_has(
        &daemon.pass_after(|| project.save(TOML, &(graph("New") + "# A comment\n"))),
        &["0 files written, 0 removed"],
    );
}

#[test]
fn an_unconnected_newcomer_changes_only_its_own_files_and_the_overviews() {
    let project = Project::shop();
    let before = project.build();
    project.write(TOML, "[service.newcomer]\n");
    let expected = [
        "index.md",
        "index.mmd",
        "manifest.json",
        "newcomer.json",
        "newcomer.md",
        "newcomer.mmd",
    ];
    assert_eq!(changed(&before, &project.build()), expected);
}

#[test]
fn a_new_caller_of_a_hub_leaves_the_other_callers_alone() {
    let callers = |count: usize| {
        (0..count)
            .map(|n| format!("[service.user{n}]\ncalls = 'auth'\n"))
            .collect::<String>()
            + "[service.auth]\n"
    };
    let project = Project::with(&[(TOML, &callers(40))]);
    let before = project.build();
    project.write(TOML, callers(41));
    let changed = changed(&before, &project.build());
    assert!(changed.contains(&"auth.md".into()));
    assert!(
        changed
            .iter()
            .all(|file| !file.starts_with("user") || file.starts_with("user40.")),
        "{changed:?}"
    );
}

#[test]
fn a_large_graph_that_is_read_in_parts_follows_edits_and_keeps_its_line_numbers() {
    let node = |n: usize| {
        format!(
            r#"{{"id":"service:x:s{n}","metadata":{{"skipped":"{}"}}}}"#,
            "x".repeat(3000)
        )
    };
    let graph = |first: &str, twice: &str| {
        let nodes: Vec<String> = (0..500)
            .map(|n| {
                if n == 250 {
                    twice.to_owned() + &node(n)
                } else {
                    node(n)
                }
            })
            .collect();
        format!(
            "{{\"nodes\":[\n{}\n]}}",
            nodes
                .join(",\n")
                .replacen("\"metadata", &format!("{first}\"metadata"), 1)
        )
    };
    let project = Project::with(&[
        (JSON, &graph("", "")),
        ("forge.toml", "output.formats = ['markdown']"),
    ]);
    let daemon = project.watch("");
    daemon.pass_after(|| project.save(JSON, &graph("\n\n\"display_name\":\"first\",", "")));
    // The repeat is in a part that is parsed, and the node that the warning points to in one that is not.
    let said =
        daemon.pass_after(|| project.save(JSON, &graph("\n", "{\"id\":\"service:x:s400\"},\n")));
    assert_has(
        &said,
        &["graph.json:404: `service:x:s400` is declared 2 times"],
    );
    project.wait_until_fresh(CONTEXT);
}

/// As [`Project::cold`], but with git's index, which decides what counts of the ignored files.
fn cold_with_index(project: &Project) -> Files {
    let copy = Project::copy_of(&project.root);
    copy.remove(".forge");
    copy.build()
}

/// Odd seeds have a repository, in which files are staged now and then.
fn edit_deployment_at_random(platform: Platform, seed: u64, rounds: usize) {
    let mut stack = Stack::new(platform, seed);
    let project = Project::with(&[(
        "forge.toml",
        "output.formats = ['json']\nwatch.debounce_ms = 1",
    )]);
    for (path, text) in stack.files() {
        project.write(&path, text);
    }
    let has_git = seed % 2 == 1;
    if has_git {
        project.git("init -q");
        project.write(".git/info/exclude", ".forge");
    }
    let _daemon = project.watch("");
    for _ in 0..rounds {
        for _ in 0..stack.random.usize(1..4) {
            println!("{platform:?} {seed}: {}", stack.edit(&project));
        }
        if has_git && stack.random.bool() {
            println!("{platform:?} {seed}: stage all");
            project.git("add -A");
        }
        let cold = cold_with_index(&project);
        let what = format!("a fresh folder, with {platform:?} and seed {seed}");
        wait_for(&what, || project.files(CONTEXT) == cold);
    }
}

#[test]
fn after_random_edits_of_compose_files_the_folder_equals_a_cold_build() {
    edit_deployment_at_random(Platform::Compose, 1, 8);
}

#[test]
fn after_random_edits_of_manifests_the_folder_equals_a_cold_build() {
    edit_deployment_at_random(Platform::Kubernetes, 0, 8);
}

#[test]
#[ignore = "takes minutes; .ci/run runs it"]
fn the_same_holds_for_many_more_edits() {
    (2..6).into_par_iter().for_each(|seed| {
        edit_deployment_at_random(Platform::Compose, seed, 15);
        edit_deployment_at_random(Platform::Kubernetes, seed, 15);
    });
}

#[test]
fn shuffled_deployments_give_the_same_graph_but_for_its_lines() {
    let line = Regex::new(r#"(\.(?:ya?ml|env):|line": ?)[0-9]+"#).unwrap();
    for platform in [Platform::Compose, Platform::Kubernetes] {
        for seed in 0..12 {
            let mut stack = Stack::new(platform, seed);
            let files = stack.files();
            let project = Project::new();
            let [first, second] = [(); 2].map(|()| {
                for (path, text) in &files {
                    project.write(path, stack.shuffled(text));
                }
                line.replace_all(&project.ok("map -f json"), "$1")
                    .into_owned()
            });
            assert_eq!(first, second, "{platform:?} {seed}");
        }
    }
}

const WEB: &str =
    "services:\n  web: {image: shop/web, depends_on: [db]}\n  db: {image: postgres}\n";

/// A daemon on two Compose projects, whose log tells the work that it does.
struct Counted {
    project: Project,
    daemon: Daemon,
}

impl Counted {
    fn start(config: &str) -> Self {
        let project = Project::with(&[
            ("forge.toml", &format!("{config}\nwatch.debounce_ms = 1")),
            (".gitignore", "out/\n*.local.yaml"),
            ("web/compose.yaml", WEB),
            ("out/compose.yaml", WEB),
            ("last/compose.yaml", "services: {last: {image: shop/last}}"),
        ]);
        let daemon = project.watch("-v");
        Self { project, daemon }
    }

    /// The work that an edit causes. A later edit of the other project shows that it is all done.
    fn work_after(&self, edit: impl FnOnce(&Project)) -> Vec<String> {
        let start = self.daemon.log().len();
        edit(&self.project);
        self.project
            .save("last/compose.yaml", "services: {last: {image: shop/new}}");
        wait_for("the last pass", || {
            self.daemon.log()[start..].contains("(last): ")
        });
        let mut work = work_in(&self.daemon.log()[start..]);
        for own in ["parsing last/compose.yaml", "linking", "computing last"] {
            work.remove(work.iter().position(|step| step == own).expect(own));
        }
        work
    }
}

fn work_in(log: &str) -> Vec<String> {
    let step = Regex::new(r"parsing \S+|linking|computing [^:]+").unwrap();
    step.find_iter(log)
        .map(|found| found.as_str().to_owned())
        .collect()
}

#[test]
fn a_save_of_the_same_bytes_costs_no_work() {
    let work = Counted::start("").work_after(|project| project.save("web/compose.yaml", WEB));
    assert_eq!(work, [""; 0]);
}

#[test]
fn a_write_to_an_ignored_or_unrelated_file_costs_no_work() {
    let work = Counted::start("").work_after(|project| {
        for path in [
            "out/compose.yaml",
            "web/compose.local.yaml",
            "web/notes.txt",
        ] {
            project.write(path, WEB.replace("web", "other"));
        }
    });
    assert_eq!(work, [""; 0]);
}

#[test]
fn equal_facts_cost_one_parse_and_moved_lines_a_link_only_if_the_folder_has_lines() {
    let parse = "parsing web/compose.yaml";
    for (config, text, expected) in [
        ("", format!("{WEB}# A comment\n"), [parse].as_slice()),
        ("output.lines = false", format!("\n\n{WEB}"), &[parse]),
        (
            "",
            format!("\n\n{WEB}"),
            &[parse, "linking", "computing web"],
        ),
    ] {
        let Counted { project, daemon } = Counted::start(config);
        let log = daemon.pass_after(|| project.save("web/compose.yaml", &text));
        assert_eq!(work_in(&log), expected, "{config}\n{text}");
    }
}
