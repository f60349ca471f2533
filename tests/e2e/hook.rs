//! After `install hook`, each commit carries the pages of its own graph.

use std::os::unix::fs::PermissionsExt;

use crate::harness::*;

const HOOK: &str = ".git/hooks/pre-commit";

pub fn hooked() -> Project {
    let project = Project::with(&[(TOML, &calling(&["a", "b"]))]);
    project.git("init -q");
    project.ok("install hook");
    project.commit();
    project
}

pub fn write_script(project: &Project, path: &str, text: &str) {
    project.write(path, text);
    std::fs::set_permissions(project.path(path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// A fresh checkout of HEAD passes `forge check`, and has this page.
#[track_caller]
pub fn assert_head_is_fresh(project: &Project, page: &str) {
    let checkout = Project::new();
    let (top, folder) = (
        project.git("rev-parse --show-toplevel"),
        project.git("rev-parse --show-prefix"),
    );
    checkout.git(&format!("clone -q '{}' .", top.trim()));
    let inner = checkout.at(folder.trim());
    inner.ok("check");
    assert!(inner.has(&format!("{CONTEXT}/{page}")), "{page}");
}

#[test]
fn a_first_commit() {
    let project = hooked();
    assert_head_is_fresh(&project, "b.md");
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_partly_staged_graph_with_and_without_a_daemon() {
    for has_daemon in [false, true] {
        let project = hooked();
        let _daemon = has_daemon.then(|| project.watch(""));
        project.save(TOML, &calling(&["a", "b", "staged"]));
        project.git("add .forge/graph.toml");
        let unstaged = calling(&["a", "b", "staged", "unstaged"]);
        project.save(TOML, &unstaged);
        project.git("commit -q -m change");
        assert_head_is_fresh(&project, "staged.md");
        assert_lacks(&project.git("ls-tree -r HEAD"), &["unstaged"]);
        assert_eq!(project.read(TOML), unstaged);
        project.wait_until_fresh(CONTEXT);
    }
}

#[test]
fn commit_all_with_a_removed_service() {
    let project = hooked();
    project.write(TOML, calling(&["a", "c"]));
    project.git("commit -q -a -m change");
    assert_head_is_fresh(&project, "c.md");
    assert_lacks(&project.git("ls-tree -r HEAD"), &["b.md"]);
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn commit_of_a_path_leaves_no_old_pages_staged() {
    let project = hooked();
    project.write("other.txt", "x");
    project.git("add other.txt");
    project.write(TOML, calling(&["a", "c"]));
    project.git("commit -q -m change .forge/graph.toml");
    assert_head_is_fresh(&project, "c.md");
    assert_eq!(project.git("status --porcelain"), "A  other.txt\n");
}

#[test]
fn two_projects_in_subfolders_of_a_linked_worktree() {
    let repository = Project::with(&[
        ("it's one/.forge/graph.toml", "[service.a]\n"),
        ("two/.forge/graph.toml", "[service.b]\n"),
    ]);
    repository.git("init -q");
    ["it's one", "two"]
        .iter()
        .for_each(|folder| _ = repository.at(folder).ok("install hook"));
    repository.git("add -A");
    repository.git("commit -q --no-verify -m first");
    repository.git("worktree add -q -b linked ../linked");
    let (one, two) = (
        repository.at("../linked/it's one"),
        repository.at("../linked/two"),
    );
    one.write(TOML, "[service.c]\n");
    one.git("commit -q -a -m change");
    assert_head_is_fresh(&two, "b.md");
    assert_has(&one.git("ls-tree -r HEAD"), &[".forge/context/c.md"]);
    assert_eq!(
        one.git("status --porcelain") + &repository.git("status --porcelain"),
        ""
    );
}

#[test]
fn a_hooks_path_and_husky() {
    for (folder, file) in [
        ("hooks", "hooks/pre-commit"),
        (".husky/_", ".husky/pre-commit"),
    ] {
        let project = Project::with(&[
            (TOML, "[service.a]\n"),
            (".husky/pre-commit", "touch ran\n"),
        ]);
        write_script(
            &project,
            ".husky/_/pre-commit",
            "#!/bin/sh\nsh -e .husky/pre-commit\n",
        );
        project.git("init -q");
        project.git(&format!("config core.hooksPath {folder}"));
        assert_has(&project.ok("install hook"), &[file]);
        project.commit();
        assert_head_is_fresh(&project, "a.md");
        assert_eq!(project.has("ran"), folder != "hooks");
    }
}

#[test]
fn an_existing_hook_still_runs_and_uninstall_restores_it() {
    let project = Project::with(&[(TOML, "[service.a]\n")]);
    project.git("init -q");
    let own = "#!/usr/bin/env bash\nset -eu\ntouch ran\nexit 0";
    write_script(&project, HOOK, own);
    assert_has(
        &project.ok("install hook --dry-run"),
        &["would update .git/hooks/pre-commit", "+ # forge:begin"],
    );
    assert_eq!(project.read(HOOK), own);
    project.ok("install hook");
    assert_has(&project.ok("install hook"), &["unchanged"]);
    project.commit();
    assert_head_is_fresh(&project, "a.md");
    project.ok("uninstall hook");
    assert_eq!(
        (project.read(HOOK).as_str(), project.has("ran")),
        (own, true)
    );
    let plain = hooked();
    plain.ok("uninstall hook");
    assert!(!plain.has(HOOK));
}

#[test]
fn hooks_that_are_not_ours_to_change_are_refused() {
    let project = Project::with(&[(TOML, "[service.a]\n")]);
    project.fails("install hook", &["not in a git repository"]);
    project.git("init -q");
    project.write(HOOK, "#!/bin/sh\n");
    project.fails("install hook", &["switched off"]);
    write_script(&project, HOOK, "#!/usr/bin/env python3\n");
    project.fails(
        "install hook",
        &["not a shell script", "forge-context -C . hook"],
    );
    project.git("config --global core.hooksPath ~/hooks");
    project.fails("install hook", &["other repositories"]);
}

#[test]
fn an_ignored_output_folder_stays_out_and_an_ignored_graph_is_read_from_disk() {
    for (ignored, has_pages) in [
        (CONTEXT, false),
        ("*.md", false),
        ("*.json", true),
        (TOML, true),
    ] {
        let project = Project::with(&[(TOML, "[service.a]\n"), (".gitignore", ignored)]);
        project.git("init -q");
        project.ok("install hook");
        project.commit();
        assert_eq!(project.git("ls-tree -r HEAD").contains("a.md"), has_pages);
    }
}

#[test]
fn a_broken_graph_stops_the_commit_only_if_it_is_staged() {
    let project = hooked();
    project.write(TOML, "[service.a]\ncalls = [");
    project.git("commit -q --allow-empty -m unrelated");
    let run = project.try_git("commit -a -m broken");
    assert_ne!(run.code, 0);
    assert_has(&run.err, &[".forge/graph.toml:2", "invalid TOML"]);
}

#[test]
fn a_persons_staged_file_is_neither_replaced_nor_removed() {
    let project = hooked();
    project.write(".forge/context/notes.md", "Mine");
    project.commit();
    assert_eq!(project.git("show HEAD:.forge/context/notes.md"), "Mine");
    project.write(TOML, "[service.notes]\n");
    assert_has(
        &project.try_git("commit -a -m clash").err,
        &["notes.md", "in the way"],
    );
}

#[test]
fn deployment_files_work_with_the_hook_check_and_diff() {
    let compose = "services:\n  web: {image: x, environment: [API_URL]}\n  \
        api: {image: y}\n  next: {image: z}\n";
    let project = Project::with(&[
        ("deploy/compose.yaml", compose),
        ("deploy/.env", "API_URL=http://api\n"),
    ]);
    project.git("init -q");
    project.ok("install hook");
    project.commit();
    project.write("deploy/.env", "API_URL=http://next\n");
    assert_has(
        &project.ok("diff"),
        &[
            "Links removed\n\n- web calls api",
            "Links added\n\n- web calls next",
        ],
    );
    assert_eq!(project.forge("check").code, 1);
    project.write("untracked/compose.yaml", "services: {later: {image: x}}");
    assert_has(
        &project.try_git("commit -q -a -m change").err,
        &["leave out untracked/compose.yaml"],
    );
    assert_head_is_fresh(&project, "web.md");
}

#[test]
fn under_the_pre_commit_framework_it_writes_and_fails_but_never_stages() {
    let project = hooked();
    project.write(TOML, calling(&["a", "c"]));
    project.git("add .forge/graph.toml");
    let hook = || run(project.command(FORGE).arg("hook").env("PRE_COMMIT", "1"));
    let first = hook();
    assert_eq!(
        (
            first.code,
            project.git("diff --cached --name-only").as_str()
        ),
        (1, ".forge/graph.toml\n")
    );
    assert_has(&first.err, &["git add .forge/context"]);
    project.git("add .forge/context");
    assert_eq!(hook().code, 0);
}

#[test]
fn install_turns_lines_off_and_uninstall_restores_everything() {
    for config in [None, Some("# Mine\r\n[output]\r\nbudget = 500\r\n")] {
        let project = Project::with(&[(TOML, "[service.a]\n")]);
        project.git("init -q");
        if let Some(config) = config {
            project.write("forge.toml", config);
        }
        let folders = [".", ".git", ".git/hooks", ".git/info"];
        let before = folders.map(|folder| project.files(folder));
        project.ok("install hook --dry-run");
        assert_eq!(folders.map(|folder| project.files(folder)), before);
        assert_has(
            &project.ok("install hook"),
            &["`output.lines` is now false"],
        );
        assert_has(&project.read("forge.toml"), &["\nlines = false"]);
        project.ok("uninstall hook");
        assert_eq!(folders.map(|folder| project.files(folder)), before);
    }
}

#[test]
fn a_tracked_folder_with_lines_gets_a_hint() {
    const HINT: &str = "`output.lines = false`";
    let project = Project::with(&[(TOML, "[service.a]\n")]);
    project.commit();
    assert_lacks(&project.forge("build").err, &[HINT]);
    project.commit();
    assert_has(&project.forge("build").err, &[HINT]);
    project.watch("").wait_for_log(HINT);
    project.ok("install hook");
    assert_lacks(&project.forge("build").err, &[HINT]);
}

#[test]
fn it_renders_once_when_the_index_and_the_work_tree_agree() {
    let project = hooked();
    project.write(TOML, calling(&["a", "c"]));
    project.git("add -A");
    let renderings = || project.forge("-v hook").err.matches("computing a:").count();
    assert_eq!(renderings(), 1);
    assert_same(&project.files(CONTEXT), &project.cold(CONTEXT));
    project.write(TOML, calling(&["a", "d"]));
    project.git("add -A");
    project.write(TOML, calling(&["a", "e"]));
    assert_eq!(renderings(), 2);
    assert_same(&project.files(CONTEXT), &project.cold(CONTEXT));
}

#[test]
fn a_branch_from_before_the_folder_gets_it_only_when_asked() {
    for folder in [CONTEXT, "docs"] {
        let project = Project::with(&[(TOML, "[service.a]\n")]);
        project.commit();
        project.git("branch old");
        project.write("forge.toml", format!("output.dir = '{folder}'\n"));
        project.ok("install hook");
        project.commit();
        assert_has(&project.git("ls-files"), &[&format!("{folder}/a.md")]);
        project.git("switch -q old");
        project.write(TOML, "[service.b]\n");
        project.commit();
        assert_eq!(project.git("ls-files"), format!("{TOML}\n"));
        assert_eq!(project.git("status --porcelain"), "");
        project.ok("install hook");
        project.commit();
        assert_head_is_fresh(&project, "b.md");
    }
}
