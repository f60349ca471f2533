//! `forge hook`: the commands that git runs.

use std::io::{self, BufWriter};

use super::args::HookStep;
use super::outcome::Status;
use crate::daemon;
use crate::os::git::Git;
use crate::os::{activity, filter, paths};
use crate::output::commit::{self, CommitVerdict, Staleness};
use crate::output::merge::{self, Leveller, MergeFiles};
use crate::output::{aside, folder};
use crate::problem::{Problem, Result};
use crate::project::Project;
use crate::text::counted;

pub fn run(project: &Project, step: Option<HookStep>) -> Result<Status> {
    match step {
        None => Ok(Status::stale_if(
            commit::prepare(project)? == CommitVerdict::Stop,
        )),
        Some(HookStep::Merge {
            base,
            ours,
            theirs,
            path,
        }) => {
            let files = MergeFiles { base, ours, theirs };
            let is_resolved = merge::resolve(&Git::here()?, &files, &path)?;
            Ok(Status::stale_if(!is_resolved))
        }
        Some(HookStep::After) => after(project).map(|()| Status::Done),
        Some(HookStep::Before) => before().map(|()| Status::Done),
        Some(HookStep::Filter) => serve_filter().map(|()| Status::Done),
    }
}

/// Git runs this whenever it reads the index, before it looks at the work tree.
fn before() -> Result<()> {
    let Some(command) = activity::calling_command() else {
        return Ok(());
    };
    let git = Git::here()?;
    activity::announce_command(&git)?;
    for tracked in aside::tracked_folders(&git)? {
        let on_disk = paths::absolute(&git.top, &tracked);
        // Without a daemon, the user has built the pages, and nothing would bring them back.
        if daemon::find_record(&git.top, Some(&on_disk)).is_some_and(|seen| seen.is_running) {
            folder::await_pass(&on_disk);
            if activity::moves_work_tree(command) {
                aside::put_back(&git, &tracked)?;
            }
        }
    }
    Ok(())
}

fn serve_filter() -> Result<()> {
    let git = Git::here()?;
    let output = BufWriter::new(io::stdout().lock());
    let mut leveller = Leveller::default();
    filter::serve(io::stdin().lock(), output, |file, version| {
        leveller.level(&git, file, version)
    })
    .map_err(|error| Problem::io("answer git", &git.top, &error))
}

/// It only tells: rewritten files would be in the way of the user's next git command.
fn after(project: &Project) -> Result<()> {
    if !merge::has_just_ended(project)? {
        return Ok(());
    }
    let Staleness { stale, strays } = commit::staleness(project)?;
    if stale > 0 {
        let files = counted(stale, "generated file");
        tracing::info!("forge: {files} went stale; run `forge build`, and commit the result");
    }
    if strays > 0 {
        let files = counted(strays, "generated file");
        tracing::info!(
            "forge: {files} came to a branch without the folder; run `git commit --amend --no-edit`"
        );
    }
    Ok(())
}
