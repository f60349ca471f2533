//! Whether git is at work in a work tree, or has been.
//!
//! Git's own files tell of an operation that has stopped for the user, but not of the gaps in a
//! running one: `git stash` and `git commit` hold no lock for most of their time. So the running
//! processes are looked at too.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::git::Git;
use super::mutex::locked;
use super::paths;
use super::stamp::Stamp;

/// Files in git's folder that exist only during an operation, each with that operation.
const STATE_FILES: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase or am"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick or revert"),
    ("BISECT_LOG", "bisect"),
];
/// The commands that change the work tree, or that rely on its staying as it is.
const COMMANDS: &str = "add am apply bisect checkout checkout-index cherry-pick clean commit \
    merge mv pull read-tree rebase reset restore revert rm stash switch";
/// The file in git's folder with which `forge restore` holds the daemon back.
pub const RESTORED: &str = "forge-restored";
/// Git's options that take the next word.
const OPTIONS_WITH_VALUE: [&str; 5] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];
/// Hook managers put unstaged work aside, also when they are run by hand.
const HOOK_MANAGERS: [&str; 2] = ["pre-commit", "lefthook"];
/// A lock that is older than this was left by a crash, unless a process says otherwise.
const LONGEST_LOCK: Duration = Duration::from_secs(5);
/// The time between two looks at the processes during one pass.
const SCAN_INTERVAL: Duration = Duration::from_millis(100);
/// Only shells and hook managers stand between git and a program that it calls.
const FARTHEST_CALLER: usize = 8;

/// The stamps of the files that change when git stages, commits or moves to another commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint([Option<Stamp>; 4]);

impl Footprint {
    pub fn of(git: &Git) -> Self {
        let files =
            [RESTORED, "index", "HEAD", "logs/HEAD"].map(|file| git.own_file(file).metadata());
        Self(files.map(|metadata| metadata.ok().as_ref().map(Stamp::of)))
    }
}

/// A watch for git during one pass, which is cheap enough to ask before each write.
pub struct Lookout {
    git: Git,
    /// From before the sources were read.
    footprint: Footprint,
    /// `None` once git has been seen.
    next_scan: Mutex<Option<Instant>>,
}

impl Lookout {
    pub fn new(git: Git, footprint: Footprint) -> Self {
        Self {
            git,
            footprint,
            next_scan: Mutex::new(Some(Instant::now() + SCAN_INTERVAL)),
        }
    }

    /// Whether git has been at work since the sources were read.
    pub fn sees_git(&self) -> bool {
        let git = &self.git;
        let has_signs = recorded_operation(git).is_some() || Footprint::of(git) != self.footprint;
        let mut next_scan = locked(&self.next_scan);
        if has_signs {
            *next_scan = None;
        } else if next_scan.is_some_and(|due| due <= Instant::now()) {
            let is_idle = running_operation(git).is_none();
            *next_scan = is_idle.then(|| Instant::now() + SCAN_INTERVAL);
        }
        next_scan.is_none()
    }

    /// Whether `sees_git` has said yes.
    pub fn has_seen_git(&self) -> bool {
        locked(&self.next_scan).is_none()
    }
}

/// The arguments of the `git rebase` that has started this process, if they can be seen.
pub fn arguments_of_rebase() -> Option<Vec<String>> {
    let mut system = System::new().ok()?;
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always);
    let mut pid = Pid::from_u32(std::process::id());
    for _ in 0..=FARTHEST_CALLER {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
        let process = system.process(pid)?;
        if program(process) == "git" && git_command(process.cmd()) == Some("rebase") {
            let words = process.cmd().iter().map(|word| word.to_string_lossy());
            let arguments = words.skip_while(|word| word != "rebase").skip(1);
            return Some(arguments.map(String::from).collect());
        }
        pid = process.parent()?;
    }
    None
}

/// The operation that git's files tell of. This costs a few system calls.
pub fn recorded_operation(git: &Git) -> Option<&'static str> {
    let found = STATE_FILES
        .into_iter()
        .find(|(file, _)| git.own_file(file).exists());
    match found {
        Some((_, operation)) => Some(operation),
        None => has_young_lock(git).then_some("index.lock"),
    }
}

fn has_young_lock(git: &Git) -> bool {
    let lock = git.own_file("index.lock").metadata();
    let Ok(made) = lock.and_then(|lock| lock.modified()) else {
        return false;
    };
    let age = made.elapsed().unwrap_or_else(|ahead| ahead.duration());
    age < LONGEST_LOCK
}

/// The operation that a process is carrying out. This costs a look at every process's name.
pub fn running_operation(git: &Git) -> Option<&'static str> {
    let mut system = System::new().ok()?;
    let names = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, names);
    let suspects: Vec<Pid> = system
        .processes()
        .values()
        .filter(|process| program(process) == "git" || HOOK_MANAGERS.contains(&program(process)))
        .map(Process::pid)
        .collect();
    if suspects.is_empty() {
        return None;
    }
    let details = names
        .with_cmd(UpdateKind::Always)
        .with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&suspects), false, details);
    suspects
        .iter()
        .filter_map(|pid| system.process(*pid))
        .filter(|process| works_in(process, &git.top))
        .find_map(operation_of)
}

fn program(process: &Process) -> &str {
    let name = process.name().to_str().unwrap_or_default();
    name.trim_end_matches(".exe")
}

/// All of these programs move to the top of the work tree when they start.
fn works_in(process: &Process, top: &Path) -> bool {
    process
        .cwd()
        .is_some_and(|folder| paths::real_so_far(folder) == paths::real_so_far(top))
}

fn operation_of(process: &Process) -> Option<&'static str> {
    match program(process) {
        "git" => git_command(process.cmd()),
        other => HOOK_MANAGERS.into_iter().find(|name| *name == other),
    }
}

/// The command in git's command line, if it is one that matters.
fn git_command(line: &[OsString]) -> Option<&'static str> {
    let mut words = line.iter().skip(1).map(|word| word.to_string_lossy());
    let command = loop {
        let word = words.next()?;
        if OPTIONS_WITH_VALUE.contains(&&*word) {
            words.next();
        } else if !word.starts_with('-') {
            break word;
        }
    };
    // These only read, and may sit in a pager for hours.
    if command == "stash" && matches!(words.next().as_deref(), Some("list" | "show")) {
        return None;
    }
    COMMANDS.split(' ').find(|known| *known == command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_that_matter() {
        for (line, expected) in [
            ("git commit -m log", Some("commit")),
            ("git -C log -c a=b --no-pager stash pop", Some("stash")),
            ("git stash", Some("stash")),
            ("git stash list", None),
            ("git log commit", None),
            ("git -C commit status", None),
            ("git", None),
        ] {
            let words: Vec<OsString> = line.split(' ').map(Into::into).collect();
            assert_eq!(git_command(&words), expected, "{line}");
        }
    }
}
