//! Keeps the daemon out of git's way: says when it must wait, and what it may write.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::config::Output;
use crate::os::activity::{self, Footprint, Lookout};
use crate::os::git::Git;
use crate::output::folder::Mode;
use crate::output::pass::Modes;
use crate::output::restore;
use crate::output::tracking::{self, GitFolder};
use crate::problem::{Problem, Result};
use crate::project::{Inputs, Project};
use crate::text;

/// The bounds on the time between two looks at whether git is done.
const SOONEST_RECHECK: Duration = Duration::from_millis(25);
const LATEST_RECHECK: Duration = Duration::from_millis(500);
/// A shorter wait for git is not worth a line.
const SILENT_WAIT: Duration = Duration::from_secs(5);

/// What a pass is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The user started or reloaded the daemon.
    Start,
    /// The sources changed, and git did not do it.
    Save,
    /// Git has changed the sources.
    Checkout,
    /// The sources are as they were, but git has been at work or a folder needs mending.
    Upkeep,
}

/// What the daemon remembers of git.
#[derive(Default)]
pub struct Courtesy {
    /// As it was when the folders were last dealt with.
    footprint: Option<Footprint>,
    wait: Option<GitWait>,
    /// Why the last pass left something stale.
    held_back: Option<Problem>,
}

/// A wait for an operation to end.
struct GitWait {
    since: Instant,
    is_reported: bool,
}

impl Courtesy {
    pub fn has_git_moved(&self, now: Option<Footprint>) -> bool {
        self.footprint != now
    }

    pub fn is_holding_back(&self) -> bool {
        self.held_back.is_some()
    }

    /// Notes that the folders are as they should be for this state of git.
    pub fn settle(&mut self, footprint: Option<Footprint>) {
        self.footprint = footprint;
        self.wait = None;
    }

    /// Notes that an operation is under way, and gives the time until the next look.
    pub fn wait_for(&mut self, operation: &str) -> Duration {
        let line = format!("git is at work ({operation}); nothing is written until it is done");
        let wait = self.wait.get_or_insert_with(|| {
            tracing::debug!("{line}");
            GitWait {
                since: Instant::now(),
                is_reported: false,
            }
        });
        let waited = wait.since.elapsed();
        if waited > SILENT_WAIT && !wait.is_reported {
            wait.is_reported = true;
            tracing::info!("{line}");
        }
        (waited / 10).clamp(SOONEST_RECHECK, LATEST_RECHECK)
    }

    /// Says once what a pass left stale for git's sake.
    pub fn explain(&mut self, inputs: &Inputs, modes: &Modes, spared: usize) {
        let mut outputs = inputs.config.output.iter();
        let reason = match outputs.find(|output| !modes.contains_key(&output.dir)) {
            Some(output) => Some(Problem::new(
                format!("this checkout lacks {}, so it is not written", output.dir),
                "to have it here too, run `forge build`",
            )),
            None if spared > 0 => Some(Problem::new(
                format!("this commit has {}", text::counted(spared, "stale file")),
                "run `forge build` and commit; or save a source, and they follow",
            )),
            None => None,
        };
        if let Some(new) = reason.as_ref().filter(|_| reason != self.held_back) {
            tracing::warn!("{new}");
        }
        self.held_back = reason;
    }
}

pub fn footprint(project: &Project) -> Option<Footprint> {
    Git::around(&project.root).as_ref().map(Footprint::of)
}

/// The files whose change tells that git has been at work.
pub fn telltales(project: &Project) -> Vec<PathBuf> {
    match Git::around(&project.root) {
        Some(git) => vec![git.index_file(), git.own_file(activity::RESTORED)],
        None => Vec::new(),
    }
}

pub fn lookout(project: &Project, footprint: Option<Footprint>) -> Option<Lookout> {
    Some(Lookout::new(Git::around(&project.root)?, footprint?))
}

/// The operation that git's files tell of.
pub fn recorded_operation(project: &Project) -> Option<&'static str> {
    activity::recorded_operation(&Git::around(&project.root)?)
}

/// The operation that a process is carrying out.
pub fn running_operation(project: &Project) -> Option<&'static str> {
    activity::running_operation(&Git::around(&project.root)?)
}

/// What may be written to each folder. For a save to a folder that exists, git is not run.
pub fn modes(project: &Project, inputs: &Inputs, occasion: Occasion) -> Modes {
    let mut modes = Modes::new();
    for output in inputs.config.output.iter() {
        let mode = mode(project, inputs, output, occasion).unwrap_or_else(|problem| {
            tracing::debug!("going on without git: {problem}");
            Some(Mode::Write)
        });
        modes.extend(mode.map(|mode| (output.dir.clone(), mode)));
    }
    modes
}

/// `None` if the folder must not be made.
fn mode(
    project: &Project,
    inputs: &Inputs,
    output: &Output,
    occasion: Occasion,
) -> Result<Option<Mode>> {
    let Some(git) = Git::around(&project.root) else {
        return Ok(Some(Mode::Write));
    };
    let Some(folder) = GitFolder::new(&git, project, output) else {
        return Ok(Some(Mode::Write));
    };
    if !folder.is_on_disk() && (folder.is_of_other_branches()? || folder.is_left_out()?) {
        return Ok(None);
    }
    if occasion == Occasion::Upkeep && restore::is_in_force(&git) {
        return folder.mode_for_visitor().map(Some);
    }
    if matches!(occasion, Occasion::Checkout | Occasion::Upkeep)
        && folder.is_tracked()?
        && !tracking::has_edits(&git, project, inputs)?
    {
        return folder.mode_for_visitor().map(Some);
    }
    Ok(Some(Mode::Write))
}
