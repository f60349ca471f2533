//! With the hook installed, git does not stop on a generated file.

use crate::harness::*;
use crate::hook::assert_head_is_fresh;

const STALE: &str = "went stale; run `forge build`";
const NOTES: &str = ".forge/context/notes.md";

/// On `main`, with a branch `side`.
fn forked(on_side: impl Fn(&Project), on_main: impl Fn(&Project)) -> Project {
    let project = Project::with(&[
        ("forge.toml", "graph.sources = 'graph'\n"),
        ("graph/hub.toml", "[service.hub]\n"),
        ("graph/lone.toml", "[service.lone]\n"),
        (NOTES, "one\n\ntwo\n\nthree\n"),
    ]);
    project.git("init -q");
    project.ok("install hook");
    project.commit();
    project.git("switch -q -c side");
    on_side(&project);
    project.commit();
    project.git("switch -q main");
    on_main(&project);
    project.commit();
    project
}

fn add_caller(project: &Project, file: &str, name: &str) {
    let graph = format!("[service.{name}]\ncalls = 'hub'\n");
    project.write(&format!("graph/{file}.toml"), graph);
}

/// Git does not stop, forge says once that the pages are stale, and a build makes them fresh.
fn assert_goes_through_and_a_build_mends(project: &Project, operation: &str, page: &str) {
    let run = project.try_git(operation);
    assert_eq!(run.code, 0, "{operation}: {run:?}");
    assert_eq!(run.err.matches(STALE).count(), 1, "{operation}: {run:?}");
    assert_eq!(project.git("status --porcelain"), "");
    project.build();
    project.commit();
    assert_head_is_fresh(project, page);
}

#[test]
fn both_sides_add_callers_of_one_service() {
    for operation in ["merge side", "rebase side", "cherry-pick main..side"] {
        let project = forked(
            |side| {
                add_caller(side, "a", "a");
                side.commit();
                add_caller(side, "b", "b");
            },
            |main| add_caller(main, "c", "c"),
        );
        assert_goes_through_and_a_build_mends(&project, operation, "a.md");
    }
}

#[test]
fn both_sides_add_the_same_page() {
    let project = forked(
        |side| add_caller(side, "a", "new"),
        |main| main.write("graph/b.toml", "[service.new]\nowner = 'team'\n"),
    );
    project.git("merge side");
    assert_has(&project.build()["new.md"], &["team", "hub"]);
}

/// Git may take a removed page and a new one for a rename, and merge the two.
#[test]
fn the_driver_keeps_the_side_that_bears_the_files_name() {
    for extension in ["md", "json", "mmd"] {
        for [ours, theirs] in [["old", "new"], ["new", "old"]] {
            let project = Project::with(&[(TOML, &calling(&["old", "new"]))]);
            let name = format!("new.{extension}");
            let wanted = project.build()[&name].clone();
            let sides = format!("{ours}.{extension} {theirs}.{extension}");
            project
                .at(CONTEXT)
                .ok(&format!("hook merge {sides} x/{name}"));
            assert_eq!(project.page(&format!("{ours}.{extension}")), wanted);
        }
    }
}

#[test]
fn a_merge_that_ends_fresh_says_nothing() {
    let project = forked(
        |side| add_caller(side, "a", "a"),
        |main| main.write("x", ""),
    );
    assert_lacks(&project.try_git("merge side").err, &["forge"]);
    assert_head_is_fresh(&project, "a.md");
}

#[test]
fn a_persons_file_in_the_folder_is_merged_as_ever() {
    let edit = |project: &Project, old: &str, new: &str| {
        project.write(NOTES, project.read(NOTES).replace(old, new));
    };
    let project = forked(
        |side| edit(side, "one", "1"),
        |main| edit(main, "three", "3"),
    );
    project.git("merge side");
    assert_eq!(project.read(NOTES), "1\n\ntwo\n\n3\n");
    let project = forked(|side| edit(side, "one", "1"), |main| edit(main, "one", "I"));
    assert_eq!(project.try_git("merge side").code, 1);
    assert_has(&project.read(NOTES), &["<<<<<<< ours\nI\n=======\n1\n"]);
}

#[test]
fn one_side_removes_a_page_that_the_other_changes() {
    let remove = |project: &Project| project.remove("graph/lone.toml");
    let change = |project: &Project| project.write("graph/a.toml", "[service.lone]\nowner = 'x'\n");
    for operation in ["merge side", "rebase side", "cherry-pick side"] {
        for project in [forked(remove, change), forked(change, remove)] {
            assert_goes_through_and_a_build_mends(&project, operation, "lone.md");
        }
    }
}

#[test]
fn a_persons_file_that_one_side_removes_is_still_a_conflict() {
    let project = forked(|side| side.remove(NOTES), |main| main.write(NOTES, "Mine"));
    assert_has(&project.try_git("merge side").out, &["modify/delete"]);
    assert_eq!(project.read(NOTES), "Mine");
}

#[test]
fn a_picked_commit_that_only_has_pages_does_not_end_up_empty() {
    let project = forked(
        |side| add_caller(side, "a", "a"),
        |main| add_caller(main, "c", "c"),
    );
    project.git("branch before");
    project.git("merge side");
    project.build();
    project.commit();
    project.git("switch -q before");
    add_caller(&project, "d", "d");
    project.commit();
    project.git("cherry-pick main");
    assert_eq!(
        project.page("hub.md"),
        project.git(&format!("show main:{CONTEXT}/hub.md"))
    );
}

/// Git takes the removed page and the new one for a rename, and asks neither driver nor filter.
#[test]
fn the_hook_settles_a_page_that_one_side_seems_to_rename_and_the_other_removes() {
    let project = forked(
        |side| side.remove("graph/lone.toml"),
        |main| {
            main.remove("graph/lone.toml");
            main.write("graph/hub.toml", "[service.hub]\n[service.lane]\n");
        },
    );
    assert_has(&project.try_git("merge side").out, &["rename/delete"]);
    project.ok("hook");
    project.git("commit -q --no-edit");
    assert_head_is_fresh(&project, "lane.md");
}

#[test]
fn a_pick_onto_a_branch_without_the_folder_goes_through_and_the_hook_drops_its_new_pages() {
    let project = Project::with(&[(TOML, &calling(&["a", "b"]))]);
    project.commit();
    project.git("branch old");
    project.ok("install hook");
    project.commit();
    project.write(TOML, calling(&["a", "b", "c"]));
    project.commit();
    project.git("switch -q old");
    let pick = project.try_git("cherry-pick main");
    assert_eq!(pick.code, 0, "{pick:?}");
    assert_has(&pick.err, &["run `git commit --amend --no-edit`"]);
    project.git("commit -q --amend --no-edit");
    assert_eq!(project.git("ls-files"), format!("{TOML}\n"));
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn the_filter_passes_a_large_file_whole() {
    let notes = "A line of mine.\n".repeat(20_000);
    let project = forked(|side| side.write("x", ""), |main| main.write(NOTES, &notes));
    assert_eq!(project.git(&format!("show HEAD:{NOTES}")), notes);
}

#[test]
fn git_works_as_ever_once_forge_is_gone() {
    let project = forked(|side| side.write("x", ""), |main| main.write("y", ""));
    let config = project.read(".git/config").replace(FORGE, "/gone");
    project.write(".git/config", config.replace("=forge-context", "=/gone"));
    project.write(NOTES, "Mine");
    assert_eq!(project.try_git("add -A").err, "");
    assert_eq!(project.git(&format!("show :{NOTES}")), "Mine");
}

#[test]
fn the_users_own_settings_and_filter_stay() {
    let project = Project::with(&[(TOML, "[service.a]\n"), (".gitattributes", "*.md filter=x")]);
    project.git("init -q");
    project.git("config core.fsmonitor false");
    project.git("config merge.renormalize true");
    let before = project.read(".git/config");
    let warnings = project.forge("install hook").err;
    assert_has(&warnings, &["core.fsmonitor is set already"]);
    assert_lacks(&warnings, &["renormalize"]);
    let filters = project.git(&format!(
        "check-attr filter {CONTEXT}/a.md {CONTEXT}/a.json"
    ));
    assert_has(&filters, &["a.md: filter: x", "a.json: filter: forge"]);
    project.ok("uninstall hook");
    assert_eq!(project.read(".git/config"), before);
}
