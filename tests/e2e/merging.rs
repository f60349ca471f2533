//! With the hook installed, git seldom stops on a generated file, and `forge restore` mends that.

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
    fork(project, on_side, on_main)
}

fn fork(project: Project, on_side: impl Fn(&Project), on_main: impl Fn(&Project)) -> Project {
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

/// Services that are far apart in the index and in the manifest.
fn forked_row(on_side: impl Fn(&Project), on_main: impl Fn(&Project)) -> Project {
    let row: String = ('a'..='z')
        .map(|name| format!("[service.{name}]\n"))
        .collect();
    let project = Project::with(&[
        ("forge.toml", "graph.sources = 'graph'\n"),
        ("graph/row.toml", &row),
    ]);
    fork(project, on_side, on_main)
}

fn set_owner(project: &Project, name: &str, owner: &str) {
    let graph = format!("[service.{name}]\nowner = '{owner}'\n");
    project.write(&format!("graph/with-{name}.toml"), graph);
}

#[test]
fn changes_to_different_lines_of_a_page_are_both_kept() {
    for setting in ["core.autocrlf false", "core.autocrlf true"] {
        let project = forked_row(
            |side| set_owner(side, "a", "first"),
            |main| set_owner(main, "z", "last"),
        );
        project.git(&format!("config {setting}"));
        project.remove(CONTEXT);
        project.git("restore .");
        assert_lacks(&project.try_git("merge side").err, &["forge:"]);
        let index = project.git(&format!("show HEAD:{CONTEXT}/index.md"));
        assert_has(&index, &["first", "last"]);
        assert_lacks(&index, &["\r"]);
        assert_head_is_fresh(&project, "a.md");
    }
}

#[test]
fn a_rebase_knows_a_picked_commit_whose_source_has_changed_again() {
    let project = forked_row(
        |side| set_owner(side, "a", "first"),
        |main| set_owner(main, "z", "last"),
    );
    project.git("cherry-pick side");
    set_owner(&project, "a", "second");
    project.commit();
    project.git("rebase main side");
    assert_eq!(project.git("rev-list main..side"), "");
}

/// `main` has picked the commit of `side`, and the copy changes the pages in another way.
fn picked_with_other_pages() -> Project {
    let project = forked(
        |side| add_caller(side, "a", "a"),
        |main| add_caller(main, "c", "c"),
    );
    project.git("cherry-pick side");
    project.build();
    project.commit();
    project
}

#[test]
fn a_rebase_drops_a_commit_whose_sources_are_there_already() {
    let project = picked_with_other_pages();
    project.git("rebase main side");
    assert_eq!(project.git("rev-list main..side"), "");
}

/// Runs the command that a refused rebase has named.
pub fn follow_advice(project: &Project, refusal: &Run) -> Run {
    let advice = refusal.err.split("run `").nth(1).unwrap();
    let command = advice.split('`').next().unwrap();
    run(project.command("sh").args(["-c", command]))
}

/// Git knows a copy by its patch, of which no attribute leaves a file out.
#[test]
fn a_rebase_that_would_apply_a_copy_again_stops_before_it_starts() {
    let revert = |project: &Project| project.remove("graph/a.toml");
    let edit = |project: &Project| project.write("graph/a.toml", "[service.a]\nowner = 'x'\n");
    for later in [&revert as &dyn Fn(&Project), &edit] {
        for command in [
            "rebase main",
            "pull --rebase . main",
            "rebase --onto main main side",
        ] {
            let project = picked_with_other_pages();
            later(&project);
            project.commit();
            let wanted = project.files("graph");
            project.git("switch -q side");
            let before = project.git("rev-parse --short HEAD");
            let refusal = project.try_git(command);
            assert_ne!(refusal.code, 0);
            assert_has(&refusal.err, &[&format!("{} (change)", before.trim())]);
            assert_eq!(project.git("rev-parse --short HEAD"), before);
            assert!(!project.has(".git/rebase-merge"));
            assert_eq!(follow_advice(&project, &refusal).code, 0);
            assert_same(&project.files("graph"), &wanted);
        }
    }
}

#[test]
fn a_rebase_that_is_asked_to_apply_copies_again_goes_ahead() {
    let project = picked_with_other_pages();
    project.remove("graph/a.toml");
    project.commit();
    project.git("rebase --reapply-cherry-picks main side");
    assert!(project.has("graph/a.toml"));
}

#[test]
fn a_commit_that_differs_from_its_copy_in_a_persons_file_in_the_folder_is_no_copy() {
    let project = forked(
        |side| {
            add_caller(side, "a", "a");
            side.write(NOTES, "Mine");
        },
        |main| add_caller(main, "a", "a"),
    );
    project.remove("graph/a.toml");
    project.commit();
    project.git("rebase main side");
    assert_eq!(project.read(NOTES), "Mine");
}

/// Two services with long pages that are much alike, which git takes for one if they are renamed.
fn forked_twins(on_side: impl Fn(&Project), on_main: impl Fn(&Project)) -> Project {
    let project = Project::with(&[("forge.toml", "graph.sources = 'graph'\n")]);
    add_twin(&project, "one");
    add_twin(&project, "two");
    fork(project, on_side, on_main)
}

fn add_twin(project: &Project, name: &str) {
    let callees: Vec<String> = (0..12).map(|n| format!("callee{n}")).collect();
    let declared: String = callees
        .iter()
        .map(|id| format!("[service.{id}]\n"))
        .collect();
    project.write("graph/callees.toml", declared);
    let graph = format!("[service.{name}]\ncalls = {callees:?}\n");
    project.write(&format!("graph/{name}.toml"), graph);
}

/// The source stays, so that git sees no rename among the user's own files.
fn rename_twin(project: &Project, old: &str, new: &str) {
    let file = format!("graph/{old}.toml");
    project.write(&file, project.read(&file).replace(old, new));
}

#[test]
fn one_side_seems_to_rename_a_page_that_the_other_changes() {
    let rename = |project: &Project| rename_twin(project, "one", "new");
    let change = |project: &Project| set_owner(project, "one", "team");
    for project in [forked_twins(rename, change), forked_twins(change, rename)] {
        assert_goes_through_and_a_build_mends(&project, "merge side", "new.md");
    }
}

#[test]
fn each_side_seems_to_rename_another_page_to_the_same_name() {
    let project = forked_twins(
        |side| {
            rename_twin(side, "one", "new");
            set_owner(side, "two", "team");
        },
        |main| {
            rename_twin(main, "two", "new");
            set_owner(main, "one", "team");
        },
    );
    assert_goes_through_and_a_build_mends(&project, "merge side", "new.md");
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

fn restore_and_continue(project: &Project, operation: &str) {
    project.ok("restore");
    let command = words(operation)[0];
    project.git(&format!("-c core.editor=true {command} --continue"));
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn one_side_removes_a_page_that_the_other_changes() {
    let remove = |project: &Project| project.remove("graph/lone.toml");
    let change = |project: &Project| project.write("graph/a.toml", "[service.lone]\nowner = 'x'\n");
    for operation in ["merge side", "rebase side", "cherry-pick side"] {
        for project in [forked(remove, change), forked(change, remove)] {
            assert_has(&project.try_git(operation).out, &["modify/delete"]);
            restore_and_continue(&project, operation);
            project.build();
            project.try_git("add -A");
            project.try_git("commit -q -m pages");
            assert_head_is_fresh(&project, "lone.md");
        }
    }
}

#[test]
fn a_persons_file_that_one_side_removes_is_still_a_conflict() {
    let project = forked(|side| side.remove(NOTES), |main| main.write(NOTES, "Mine"));
    assert_has(&project.try_git("merge side").out, &["modify/delete"]);
    project.ok("restore");
    assert_eq!(project.git("status --porcelain"), format!("UD {NOTES}\n"));
    assert_eq!(project.read(NOTES), "Mine");
}

#[test]
fn a_picked_commit_that_only_has_pages_does_not_end_up_empty() {
    let project = forked(
        |side| add_caller(side, "lone", "lone"),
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

/// Removes the first service. The file of a successor is padded, so that git pairs no sources.
fn replace_twin(project: &Project, new: Option<&str>) {
    if let Some(new) = new {
        let graph = project.read("graph/one.toml").replace("one", new);
        project.write(&format!("graph/for-{new}.toml"), graph + &"#\n".repeat(200));
    }
    project.remove("graph/one.toml");
}

/// Git finds renames by content alone, and stops whatever the driver says.
#[test]
fn restoring_settles_a_page_that_both_sides_removed_and_git_takes_for_renamed() {
    for (operation, on_side, conflict) in [
        ("merge", None, "rename/delete"),
        ("rebase", Some("other"), "rename/rename"),
    ] {
        let project = forked_twins(
            |side| replace_twin(side, on_side),
            |main| replace_twin(main, Some("new")),
        );
        let stop = project.try_git(&format!("{operation} side"));
        assert_has(&stop.out, &[conflict]);
        restore_and_continue(&project, operation);
        project.git("commit -q --amend --no-edit");
        assert_head_is_fresh(&project, "new.md");
    }
}

#[test]
fn a_pick_onto_a_branch_without_the_folder_brings_no_pages_once_they_are_restored() {
    let project = Project::with(&[(TOML, &calling(&["a", "b"]))]);
    project.commit();
    project.git("branch old");
    project.ok("install hook");
    project.commit();
    project.write(TOML, calling(&["a", "b", "c"]));
    project.commit();
    project.git("switch -q old");
    assert_eq!(project.try_git("cherry-pick main").code, 1);
    restore_and_continue(&project, "cherry-pick");
    assert_eq!(project.git("ls-files"), format!("{TOML}\n"));
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn git_works_as_ever_once_forge_is_gone() {
    let project = forked(|side| side.write("x", ""), |main| main.write("y", ""));
    let config = project.read(".git/config").replace(FORGE, "/gone");
    project.write(".git/config", config.replace("=forge-context", "=/gone"));
    project.write(NOTES, "Mine");
    assert_eq!(project.try_git("add -A").err, "");
    assert_eq!(project.git(&format!("show :{NOTES}")), "Mine");
    project.git("commit -q --no-verify -m mine");
    project.git("switch -q side");
    assert_eq!(project.try_git("merge main").code, 0);
    project.write("x", "Edited");
    assert_eq!(project.git("status --porcelain"), " M x\n");
}

#[test]
fn the_merge_driver_is_all_that_install_sets() {
    let project = Project::with(&[(TOML, "[service.a]\n")]);
    project.git("init -q");
    let before = project.git("config --local --list --name-only");
    project.ok("install hook");
    let after = project.git("config --local --list --name-only");
    assert_eq!(after, before + "merge.forge.driver\n");
    let attributes = project.git(&format!("check-attr --all {CONTEXT}/a.md {TOML}"));
    assert_eq!(attributes, format!("{CONTEXT}/a.md: merge: forge\n"));
}

/// A clone as version 0.1.0 left it, in which the user has since chosen a monitor of their own.
fn set_up_by_first_release() -> Project {
    let project = crate::hook::hooked();
    for setting in [
        "filter.forge.process cat",
        "merge.renormalize true",
        "forge.merge.renormalize true",
        "core.fsmonitor false",
        "forge.core.fsmonitor 'forge-context hook before'",
    ] {
        project.git(&format!("config {setting}"));
    }
    project.git("config --add core.fsmonitor 'forge-context hook before'");
    let attributes = project.read(".git/info/attributes");
    let filtered = attributes.replace("merge=forge", "merge=forge filter=forge");
    project.write(".git/info/attributes", filtered + "*.psd filter=mine\n");
    project.write(".git/forge-begun", "");
    project
}

#[test]
fn the_settings_of_the_first_release_are_removed_and_the_users_stay() {
    for command in ["install hook", "hook", "hook after", "uninstall hook"] {
        let project = set_up_by_first_release();
        let run = project.forge(command);
        let said = ["removed core.fsmonitor, filter.forge.process, merge.renormalize"];
        assert_has(&(run.out + &run.err), &said);
        let config = project.git("config --local --list");
        assert_has(&config, &["core.fsmonitor=false"]);
        assert_lacks(&config, &["renormalize", "filter.", "hook before"]);
        let attributes = project.read(".git/info/attributes");
        assert_has(&attributes, &["filter=mine"]);
        assert_lacks(&attributes, &["filter=forge"]);
        assert!(!project.has(".git/forge-begun"));
        let again = project.forge(command);
        assert_lacks(&(again.out + &again.err), &["earlier forge"]);
    }
}
