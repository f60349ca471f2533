//! The daemon answers a command's question from what it has read already.

use super::Daemon;
use super::messages::{CommandOutput, DaemonReply, Invocation};
use super::socket::Caller;
use crate::problem::Result;
use crate::project::{Counting, Inputs, Loader, Notice, Project, Workspace};

/// Runs a command. `None` leaves it to the command's own process, as for any error.
pub type Answerer = fn(&Invocation, &mut dyn Workspace) -> Option<CommandOutput>;

/// The daemon, for the time of one command.
struct DaemonWorkspace<'d> {
    daemon: &'d mut Daemon,
    notices: Vec<Notice>,
}

impl Daemon {
    pub(super) fn answer(&mut self, caller: Caller, answerer: Answerer) {
        caller.answer(|invocation| {
            let mut workspace = DaemonWorkspace {
                daemon: self,
                notices: Vec::new(),
            };
            let output = answerer(invocation, &mut workspace)?;
            tracing::debug!("answered a command");
            Some(DaemonReply {
                output,
                notices: workspace.notices,
            })
        });
    }

    /// The project as it is at this moment, whatever events are still on their way, and whether
    /// more folders are watched now.
    fn read_now(&mut self) -> (Result<Inputs>, bool) {
        self.prepared = None;
        self.watcher.follow_root(&self.project.root);
        self.watcher.catch_up();
        let (read, polls) = self.read_changes();
        (read, self.follow_files(polls))
    }
}

impl Workspace for DaemonWorkspace<'_> {
    /// Once it is told to expect the code map, each later pass makes that too.
    fn loader(&mut self) -> &mut Loader {
        &mut self.daemon.loader
    }

    fn work_tree(&mut self, _: &Project, _: Counting) -> Result<Inputs> {
        // With `lines = false` it ignores moved lines, but answers cite them.
        self.daemon.loader.keep_lines();
        let inputs = match self.daemon.read_now() {
            // What changed before its folder was watched sent no event.
            (_, true) => self.daemon.read_now().0?,
            (read, false) => read?,
        };
        self.notices = inputs.notices(None);
        Ok(inputs)
    }

    fn loader_for(&mut self, commit: &str) -> &mut Loader {
        self.daemon.commits.for_commit(commit)
    }
}
