//! When the daemon next does what.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::manager;
use crate::watch::Hearing;

/// A steady stream of saves puts a pass off by no more than this, on top of the debounce.
const LONGEST_DELAY: Duration = Duration::from_millis(500);
/// One save sends several events, within this time.
const EVENTS_OF_A_SAVE: Duration = Duration::from_millis(1);
/// Generated files are repaired only after the folder has been left alone for this long.
const QUIET: Duration = Duration::from_secs(2);
const POLLING: Pace = Pace {
    least: Duration::from_millis(250),
    most: LONGEST_WAIT,
    times_cost: 20,
};
/// With watches there is still a safety check: some network disks accept one and then stay silent.
const WATCHING: Pace = Pace {
    least: Duration::from_secs(30),
    most: LONGEST_WAIT,
    times_cost: 2000,
};
/// On a local disk, only a write through a hard link elsewhere sends no event.
const WATCHING_LOCALLY: Pace = Pace {
    most: Duration::from_secs(3600),
    ..WATCHING
};
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// How often the daemon looks unprompted.
struct Pace {
    /// The least time between looks.
    least: Duration,
    /// However costly a look is, one comes this often.
    most: Duration,
    /// How many times its own cost a look waits.
    times_cost: u32,
}

/// Something that the daemon does. Of several that are due, the first here comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    Ping,
    Pass,
    /// Prepares a pass, while the debounce runs out.
    Prepare,
    /// A pass that trusts no event.
    Survey,
    Audit,
}

/// The time at which each task is due.
#[derive(Default)]
pub struct Timers {
    due: BTreeMap<Task, Instant>,
    /// When the saves began that the next pass is for.
    burst: Option<Instant>,
}

impl Timers {
    pub fn next(&self) -> Instant {
        let first = self.due.values().min().copied();
        first.unwrap_or_else(|| Instant::now() + LONGEST_WAIT)
    }

    pub fn take_due(&mut self) -> Option<Task> {
        let now = Instant::now();
        let (&task, _) = self.due.iter().find(|(_, due)| **due <= now)?;
        self.due.remove(&task);
        if task == Task::Pass {
            self.burst = None;
            self.due.remove(&Task::Prepare);
        }
        Some(task)
    }

    /// The task runs after this long, or sooner if it was to already.
    pub fn set(&mut self, task: Task, after: Duration) {
        let due = Instant::now() + after;
        let slot = self.due.entry(task).or_insert(due);
        *slot = due.min(*slot);
    }

    /// Reading a file that is whole need not wait for the debounce.
    pub fn debounce(&mut self, debounce: Duration, is_whole: bool) {
        let now = Instant::now();
        let is_early = self.burst.is_none_or(|start| now < start + debounce);
        if is_whole && is_early {
            self.due.insert(Task::Prepare, now + EVENTS_OF_A_SAVE);
        } else {
            self.due.remove(&Task::Prepare);
        }
        let latest = *self.burst.get_or_insert(now) + LONGEST_DELAY;
        self.due.insert(Task::Pass, now.min(latest) + debounce);
    }

    pub fn await_quiet(&mut self) {
        self.due.insert(Task::Audit, Instant::now() + QUIET);
    }

    /// Schedules the next unprompted look, in place of any other, so that looking takes a fixed
    /// small share of a core.
    pub fn check_later(&mut self, task: Task, cost: Duration, hearing: Hearing) {
        let pace = match hearing {
            Hearing::Deaf => POLLING,
            Hearing::Doubtful => WATCHING,
            Hearing::Sure => WATCHING_LOCALLY,
        };
        let least = match task {
            Task::Audit => pace.least.max(QUIET),
            _ => pace.least,
        };
        let wait = cost.saturating_mul(pace.times_cost);
        let due = Instant::now() + wait.clamp(least, pace.most);
        self.due.insert(task, due);
    }

    pub fn check_unless_set(&mut self, task: Task, cost: Duration, hearing: Hearing) {
        if !self.due.contains_key(&task) {
            self.check_later(task, cost, hearing);
        }
    }

    pub fn ping_later(&mut self) {
        if let Some(interval) = manager::ping_interval() {
            self.set(Task::Ping, interval);
        }
    }
}
