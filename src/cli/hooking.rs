//! `forge hook`, which git runs, and `forge restore`, which gets git going again.

use super::args::GitStep;
use super::outcome::{Status, print};
use crate::install::upgrade::OldSettings;
use crate::os::git::Git;
use crate::output::commit::{self, CommitVerdict, Staleness};
use crate::output::merge::{self, MergeFiles};
use crate::output::rebase::Rebase;
use crate::output::restore;
use crate::problem::Result;
use crate::project::Project;
use crate::text::counted;

pub fn before_commit(project: &Project) -> Result<Status> {
    remove_old_settings(project);
    let verdict = commit::prepare(project)?;
    Ok(Status::stale_if(verdict == CommitVerdict::Stop))
}

pub fn run(project: &Project, step: GitStep) -> Result<Status> {
    match step {
        GitStep::Merge {
            base,
            ours,
            theirs,
            path,
        } => {
            let files = MergeFiles { base, ours, theirs };
            let is_resolved = merge::resolve(&Git::here()?, &files, &path)?;
            Ok(Status::stale_if(!is_resolved))
        }
        GitStep::Rebase { upstream, branch } => {
            let objection = Rebase::new(project, upstream, branch)?.objection()?;
            if let Some(problem) = &objection {
                tracing::error!("{problem}");
            }
            Ok(Status::stale_if(objection.is_some()))
        }
        GitStep::After => {
            remove_old_settings(project);
            after(project).map(|()| Status::Done)
        }
    }
}

pub fn restore(project: &Project) -> Result<Status> {
    let files = counted(restore::to_head(project)?, "generated file");
    print(&format!("restored {files}\n"))?;
    Ok(Status::Done)
}

/// A failure here must not stop a commit.
fn remove_old_settings(project: &Project) {
    let Some(old) = Git::around(&project.root).and_then(|git| OldSettings::find(&git)) else {
        return;
    };
    match old.remove() {
        Ok(()) => tracing::info!(
            "forge: {}; run `forge install hook` to add the check before a rebase",
            old.describe(false)
        ),
        Err(problem) => tracing::warn!("{problem}"),
    }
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
