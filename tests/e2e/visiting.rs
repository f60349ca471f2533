//! The daemon writes nothing while git is at work, nor on a commit that is only visited.

use crate::harness::*;
use crate::hook::{hooked, write_script};

const WAITING: &str = "git is at work";

#[test]
fn a_branch_from_before_the_folder_stays_without_it() {
    let project = Project::with(&[(TOML, "[service.a]\n")]);
    project.commit();
    project.git("branch old");
    project.build();
    project.commit();
    let daemon = project.watch("");
    project.git("switch -q old");
    daemon.wait_for_log("this checkout lacks .forge/context");
    daemon.pass_after(|| project.save(TOML, "[service.b]\n"));
    assert!(!project.has(CONTEXT));
    project.build();
    project.save(TOML, "[service.c]\n");
    project.wait_until_fresh(CONTEXT);
}

#[test]
fn stale_pages_of_a_commit_stay_until_a_source_is_saved() {
    let project = hooked();
    project.git("switch -q -c stale");
    project.write(TOML, calling(&["a", "c"]));
    project.git("commit -q -a --no-verify -m stale");
    project.git("switch -q main");
    let daemon = project.watch("");
    project.git("switch -q stale");
    daemon.wait_for_log("stale files");
    assert_eq!(project.git("status --porcelain"), "");
    project.save(TOML, &(calling(&["a", "c"]) + "[service.d]\n"));
    project.wait_until_fresh(CONTEXT);
}

#[test]
fn a_new_page_goes_when_its_source_is_stashed() {
    let project = hooked();
    let daemon = project.watch("");
    daemon.pass_after(|| project.save(TOML, &calling(&["a", "b", "c"])));
    daemon.pass_after(|| _ = project.git("stash -q"));
    assert_eq!(project.git("status --porcelain"), "");
    project.git("stash pop -q");
    project.wait_until_fresh(CONTEXT);
}

/// On `main`, with a branch `side` on which `hub` has another caller.
fn forked_hub() -> Project {
    let project = Project::with(&[
        ("forge.toml", "graph.sources = 'graph'\n"),
        ("graph/hub.toml", "[service.hub]\n"),
        ("graph/mine.toml", "[service.gone]\ncalls = 'hub'\n"),
        (".forge/context/kept.md", "Mine"),
        (".forge/context/deleted.md", "Mine"),
    ]);
    project.git("init -q");
    project.ok("install hook");
    project.commit();
    project.git("switch -q -c side");
    project.write("graph/side.toml", "[service.new]\ncalls = 'hub'\n");
    project.commit();
    project.git("switch -q main");
    project
}

#[test]
fn once_their_pages_are_restored_uncommitted_edits_go_along_and_the_pages_follow() {
    let edit = "[service.new]\nowner = 'me'\ncalls = 'hub'\n";
    for commands in [
        &["checkout side"][..],
        &["switch side", "switch main"],
        &["merge side"],
        &["pull --no-rebase . side"],
        &["cherry-pick side"],
        &["rebase --autostash side"],
        &["stash", "switch side", "stash pop"],
    ] {
        let project = forked_hub();
        let daemon = project.watch("");
        project.write(".forge/context/kept.md", "Edited");
        project.write(".forge/context/added.md", "Added");
        project.remove(".forge/context/deleted.md");
        daemon.pass_after(|| project.save("graph/mine.toml", edit));
        assert_ne!(project.try_git("checkout side").code, 0);
        for command in commands {
            project.ok("restore");
            project.git(command);
        }
        assert_eq!(project.read("graph/mine.toml"), edit);
        assert_eq!(
            project.page("kept.md") + &project.page("added.md"),
            "EditedAdded"
        );
        assert!(!project.has(".forge/context/deleted.md"));
        wait_for("fresh pages", || project.forge("check").code == 0);
    }
}

#[test]
fn restored_pages_stay_so_until_the_next_save() {
    let project = forked_hub();
    let daemon = project.watch("");
    daemon.pass_after(|| project.save("graph/mine.toml", "[service.first]\n"));
    project.git(&format!("add {CONTEXT}"));
    project.ok("restore");
    daemon.wait_for_log("stale files");
    assert_eq!(project.git("status --porcelain"), " M graph/mine.toml\n");
    project.save("graph/mine.toml", "[service.second]\n");
    wait_for("fresh pages", || project.forge("check").code == 0);
}

#[test]
fn pages_that_the_user_built_without_a_daemon_stay() {
    let project = forked_hub();
    project.write("graph/mine.toml", "[service.other]\n");
    let built = project.build();
    project.git("switch -q -c topic");
    project.git("stash -q -u");
    project.git("stash pop -q");
    assert_same(&project.files(CONTEXT), &built);
}

/// The test holds the folder's lock, so the pass has made its decision when git begins.
#[test]
fn a_pass_that_has_begun_gives_way_to_git() {
    let project = hooked();
    let daemon = project.watch("");
    let folder = std::fs::File::open(project.path(CONTEXT)).unwrap();
    folder.lock().unwrap();
    project.save(TOML, &calling(&["a", "c"]));
    daemon.wait_for_log("in the middle of a pass");
    project.write(".git/BISECT_LOG", "");
    let before = project.files(CONTEXT);
    daemon.pass_after(|| drop(folder));
    assert_same(&project.files(CONTEXT), &before);
    project.remove(".git/BISECT_LOG");
    project.wait_until_fresh(CONTEXT);
}

#[test]
fn a_save_during_a_stopped_operation_is_caught_up_with_afterwards() {
    for (begin, end) in [
        ("bisect start", "bisect reset"),
        ("rebase --exec false HEAD~1", "rebase --quit"),
        ("merge --no-ff --no-commit side", "merge --quit"),
    ] {
        let project = hooked();
        project.git("commit -q --allow-empty -m second");
        project.git("switch -q -c side");
        project.git("commit -q --allow-empty -m third");
        project.git("switch -q main");
        project.try_git(begin);
        let daemon = Daemon::start(project.command(FORGE).args(["watch", "-v"]));
        project.save(TOML, &calling(&["a", "c"]));
        daemon.wait_for_log(WAITING);
        assert!(!project.has(".forge/context/c.md"), "{begin}");
        project.git(end);
        project.wait_until_fresh(CONTEXT);
    }
}

/// A plain commit holds no lock while its hooks run.
#[test]
fn a_save_during_the_hooks_of_a_commit_waits_for_it() {
    let project = Project::with(&[(TOML, "[service.a]\n")]);
    project.build();
    project.commit();
    let script = "#!/bin/sh\necho begun >&2\n\
        until [ -e .git/go ] || [ ! -e .git ]; do sleep 0.05; done\n";
    write_script(&project, ".git/hooks/pre-commit", script);
    let daemon = project.watch("-v");
    let arguments = words("commit -q --allow-empty -m slow");
    let mut commit = Daemon::start(project.command("git").args(arguments));
    commit.wait_for_log("begun");
    project.save(TOML, "[service.b]\n");
    daemon.wait_for_log(WAITING);
    assert!(!project.has(".forge/context/b.md"));
    project.write(".git/go", "");
    assert_eq!(commit.exit_code(), Some(0));
    project.wait_until_fresh(CONTEXT);
}

#[test]
fn a_lock_that_a_crash_left_does_not_stop_it() {
    let project = hooked();
    let _daemon = project.watch("");
    let lock = std::fs::File::create(project.path(".git/index.lock")).unwrap();
    lock.set_modified(std::time::UNIX_EPOCH).unwrap();
    project.save(TOML, &calling(&["a", "c"]));
    project.wait_until_fresh(CONTEXT);
}
