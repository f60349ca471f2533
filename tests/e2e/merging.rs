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
    for setting in [
        "core.autocrlf false",
        "core.autocrlf true",
        "merge.renormalize false",
    ] {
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

/// Git knows a copy by its patch, of which no attribute leaves a file out.
#[test]
fn a_rebase_stops_on_the_source_of_a_copy_with_other_pages_and_skipping_goes_on() {
    let project = picked_with_other_pages();
    project.write("graph/a.toml", "[service.a]\nowner = 'team'\n");
    project.commit();
    assert_eq!(project.try_git("rebase main side").code, 1);
    let conflicts = project.git("diff --name-only --diff-filter=U");
    assert_eq!(conflicts, "graph/a.toml\n");
    let question = format!("log --cherry-mark --oneline HEAD...REBASE_HEAD -- ':!{CONTEXT}'");
    let stopped = project.git("rev-parse --short REBASE_HEAD");
    assert_has(&project.git(&question), &[&format!("= {}", stopped.trim())]);
    project.git("rebase --skip");
    assert_eq!(project.git("rev-list main..side"), "");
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

/// Removes the first service. The file of a successor is padded, so that git pairs no sources.
fn replace_twin(project: &Project, new: Option<&str>) {
    if let Some(new) = new {
        let graph = project.read("graph/one.toml").replace("one", new);
        project.write(&format!("graph/for-{new}.toml"), graph + &"#\n".repeat(200));
    }
    project.remove("graph/one.toml");
}

/// Git finds renames by content alone, and stops whatever driver and filter say.
#[test]
fn the_hook_settles_a_page_that_both_sides_removed_and_git_takes_for_renamed() {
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
        project.ok("hook");
        project.git(&format!("-c core.editor=true {operation} --continue"));
        assert_eq!(project.git("status --porcelain"), "");
        assert_head_is_fresh(&project, "new.md");
    }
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
    project.git("commit -q --no-verify -m mine");
    project.git("switch -q side");
    assert_eq!(project.try_git("merge main").code, 0);
    project.write("x", "Edited");
    assert_eq!(project.git("status --porcelain"), " M x\n");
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

#[test]
fn install_says_what_it_sets_and_gives_way_to_a_later_setting_of_the_users() {
    let project = Project::with(&[(TOML, "[service.a]\n")]);
    project.git("init -q");
    let before = project.read(".git/config");
    let said = project.ok("install hook");
    for key in [
        "core.fsmonitor",
        "merge.renormalize",
        "filter.forge.process",
    ] {
        assert_has(&said, &[&format!("set {key} in git's config, so that")]);
    }
    project.git("config --global core.fsmonitor false");
    assert_has(&project.ok("install hook"), &["unset core.fsmonitor"]);
    assert_eq!(project.git("config core.fsmonitor"), "false\n");
    project.git("config merge.renormalize false");
    project.ok("uninstall hook");
    let users = "[merge]\n\trenormalize = false\n";
    assert_eq!(project.read(".git/config"), before + users);
}
