//! `forge watch`: decides when to run a pass, and tells people and service managers how it went.
//!
//! An event is only a wake-up. The bytes decide whether anything has changed.

mod courtesy;
mod manager;
mod messages;
mod questions;
mod record;
mod signals;
mod socket;
mod timers;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use courtesy::{Courtesy, Occasion};
pub use messages::{CommandOutput, DaemonReply, Invocation};
pub use questions::Answerer;
use record::{DaemonRecord, Lease};
pub use record::{DaemonSighting, find as find_record};
use signals::{Signal, Signals};
pub use socket::ask;
use socket::{Caller, Listener};
use timers::{Task, Timers};

use crate::config::Config;
use crate::os::activity::{Footprint, Lookout};
use crate::output::pass::{Modes, Outputs, Report};
use crate::output::tracking;
use crate::problem::{Problem, Result};
use crate::project::{CommitLoader, Counting, Disk, InputChange, Inputs, Loader, Project, STDIN};
use crate::text;
use crate::watch::{Hearing, Watcher};

/// Editors and generators leave a file empty or missing for a moment; that is not worth an error.
const HOLD_ERRORS: Duration = Duration::from_millis(500);
/// How long a source that was only found may be away before its services go.
const GRACE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(2);
const NAMES_IN_LINE: usize = 3;

/// All that `forge watch` keeps between passes.
struct Daemon {
    project: Project,
    disk: Disk,
    loader: Loader,
    /// For the commands that it answers.
    commits: CommitLoader,
    outputs: Outputs,
    watcher: Watcher,
    timers: Timers,
    lease: Lease,
    courtesy: Courtesy,
    /// What the folders were last made from.
    inputs: Option<Inputs>,
    /// For the coming pass. Any further event discards it.
    prepared: Option<Preparation>,
    trouble: Option<Trouble>,
    vanished_at: Option<Instant>,

    /// True during the pass that a start or a reload asks for.
    is_starting: bool,
}

/// The part of a pass that writes nothing, and so can be done ahead.
struct Preparation {
    step: NextStep,
    /// From before the sources were read.
    footprint: Option<Footprint>,
    polls: bool,
    took: Duration,
}

/// What a pass has to do.
enum NextStep {
    Rest,
    WaitForGit(&'static str),
    Update(Box<Inputs>, Modes),
    Complain(Problem),
}

/// A problem that keeps the folders from being fresh.
struct Trouble {
    problem: Problem,
    since: Instant,
    is_reported: bool,
}

/// What the daemon's caller is told of.
pub enum Milestone {
    /// The first pass is over.
    Started,
    /// A later one has found the sources changed.
    Updated,
}

/// Runs until a signal ends it.
pub fn run(project: Project, answerer: Answerer, tell: &dyn Fn(Milestone)) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Problem::io("start", &project.root, &error))?;
    runtime.block_on(serve(project, answerer, tell))
}

async fn serve(project: Project, answerer: Answerer, tell: &dyn Fn(Milestone)) -> Result<()> {
    let mut signals =
        Signals::new().map_err(|error| Problem::io("listen for signals", &project.root, &error))?;
    let mut daemon = Daemon::new(project)?;
    daemon.timers.ping_later();
    let mut listener = Listener::new(&daemon.project);
    daemon.start();
    tell(Milestone::Started);
    loop {
        let before = daemon.inputs.clone();
        tokio::select! {
            biased;
            signal = signals.next() => match signal {
                Signal::Stop => break,
                Signal::Reload => daemon.reload(),
            },
            () = daemon.watcher.woken() => daemon.take_events(),
            () = tokio::time::sleep_until(daemon.timers.next().into()) => daemon.run_due_task(),
            Some(caller) = next_caller(&mut listener) => daemon.answer(caller, answerer),
        }
        if (daemon.inputs.as_ref())
            .is_some_and(|now| before.is_none_or(|before| !before.is_same(now)))
        {
            tell(Milestone::Updated);
        }
    }
    manager::stopping();
    tracing::debug!("stopped");
    Ok(())
}

async fn next_caller(listener: &mut Option<Listener>) -> Option<Caller> {
    listener.as_mut()?.next().await
}

impl Daemon {
    fn new(project: Project) -> Result<Self> {
        let disk = Disk::new(&project.root);
        let config = match project.config(&disk) {
            Ok((config, _)) => config,
            Err(_) => project.with_flags(Config::default()),
        };
        let mut sources = config.graph.sources.iter().flat_map(|all| all.iter());
        if sources.any(|source| source == STDIN) {
            let hint = "save it to a file, or use `forge build`";
            return Err(Problem::new("standard input cannot be watched", hint));
        }
        let mut lease = Lease::new(&project.root);
        lease.hold(&folders(&project, &config))?;
        Ok(Self {
            project,
            disk,
            loader: Loader::for_folders(),
            commits: CommitLoader::default(),
            outputs: Outputs::default(),
            watcher: Watcher::new(),
            timers: Timers::default(),
            lease,
            courtesy: Courtesy::default(),
            inputs: None,
            prepared: None,
            trouble: None,
            vanished_at: None,

            is_starting: false,
        })
    }

    fn start(&mut self) {
        self.is_starting = true;
        self.pass();
        self.is_starting = false;
        // Even with a broken graph, or a service manager would restart the daemon for ever.
        manager::ready();
    }

    fn reload(&mut self) {
        manager::reloading();
        self.loader = Loader::for_folders();
        self.commits = CommitLoader::default();
        self.outputs = Outputs::default();
        self.watcher = Watcher::new();
        self.inputs = None;
        self.prepared = None;
        self.trouble = None;
        self.start();
    }

    fn take_events(&mut self) {
        let events = self.watcher.take();
        if events.sources {
            let settings = self.inputs.as_ref().map(|inputs| inputs.config.watch);
            let debounce = Duration::from_millis(settings.unwrap_or_default().debounce_ms.into());
            self.timers.debounce(debounce, events.is_whole);
            self.prepared = None;
        }
        if events.outputs {
            self.timers.await_quiet();
        }
    }

    fn run_due_task(&mut self) {
        // Events that came during the last task may put this one off.
        self.take_events();
        match self.timers.take_due() {
            Some(Task::Pass) => self.pass(),
            Some(Task::Survey) => self.survey(),
            Some(Task::Prepare) => self.prepare_ahead(),
            Some(Task::Audit) => self.audit(),
            Some(Task::Ping) => {
                manager::ping();
                self.timers.ping_later();
            }
            None => {}
        }
    }

    /// Has a pass look at everything, whatever the events have said.
    fn survey(&mut self) {
        let started = Instant::now();
        self.watcher.distrust();
        self.prepared = None;
        self.pass();
        // This replaces the time that the pass has set without knowing what a survey costs.
        self.timers
            .check_later(Task::Survey, started.elapsed(), self.watcher.hearing());
    }

    /// Has a pass mend what others have done to the folders.
    fn audit(&mut self) {
        let started = Instant::now();
        self.outputs.audit();
        self.timers
            .check_later(Task::Audit, started.elapsed(), self.watcher.hearing());
        if self.outputs.need_mending() {
            self.timers.set(Task::Pass, Duration::ZERO);
        }
    }

    fn prepare_ahead(&mut self) {
        if courtesy::recorded_operation(&self.project).is_some() {
            return;
        }
        self.prepared = Some(self.prepare());
    }

    fn prepare(&mut self) -> Preparation {
        let started = Instant::now();
        let footprint = courtesy::footprint(&self.project);
        // Events lag behind git. One that came late would pass for a save by the user.
        if self.courtesy.has_git_moved(footprint) {
            self.watcher.catch_up();
        }
        let (read, polls) = self.read_changes();
        let step = match read.and_then(|inputs| inputs.with_sources(&self.project)) {
            Ok(inputs) => self.next_step(inputs, footprint),
            Err(problem) => NextStep::Complain(problem),
        };
        Preparation {
            step,
            footprint,
            polls,
            took: started.elapsed(),
        }
    }

    /// Also gives whether the files are to be polled.
    fn read_changes(&mut self) -> (Result<Inputs>, bool) {
        self.disk.vouch_for_all_but(self.watcher.take_touched());
        let read = Inputs::read(&self.project, &mut self.loader, &self.disk, Counting::Soon);
        let polls = match &read {
            Ok(inputs) => inputs.config.watch.poll,
            Err(_) => self.project.flags.poll,
        };
        (read, polls)
    }

    fn next_step(&mut self, inputs: Inputs, footprint: Option<Footprint>) -> NextStep {
        let has_git_moved = self.courtesy.has_git_moved(footprint);
        if has_git_moved {
            self.outputs.audit();
        }
        let is_news = self.is_news(&inputs);
        let has_work = is_news
            || self.trouble.is_some()
            || self.outputs.need_mending()
            || has_git_moved && self.courtesy.is_holding_back();
        if !has_work {
            return NextStep::Rest;
        }
        if let Some(operation) = courtesy::running_operation(&self.project) {
            return NextStep::WaitForGit(operation);
        }
        let occasion = if self.is_starting {
            Occasion::Start
        } else if is_news && !has_git_moved {
            Occasion::Save
        } else if is_news {
            Occasion::Checkout
        } else {
            Occasion::Upkeep
        };
        let modes = courtesy::modes(&self.project, &inputs, occasion);
        NextStep::Update(inputs.into(), modes)
    }

    fn is_news(&self, inputs: &Inputs) -> bool {
        self.inputs.as_ref().is_none_or(|old| !old.is_same(inputs))
    }

    fn pass(&mut self) {
        let prepared = self.prepared.take();
        if let Some(operation) = courtesy::recorded_operation(&self.project) {
            return self.wait_for_git(operation);
        }
        let prepared = prepared.unwrap_or_else(|| self.prepare());
        // Git may have begun since, or even finished.
        if courtesy::recorded_operation(&self.project).is_some()
            || courtesy::footprint(&self.project) != prepared.footprint
        {
            return self.wait_for_git("a change to the index");
        }

        match prepared.step {
            NextStep::WaitForGit(operation) => return self.wait_for_git(operation),
            NextStep::Rest => {
                self.vanished_at = None;
                self.courtesy.settle(prepared.footprint);
            }
            NextStep::Update(inputs, _) if self.is_in_grace(&inputs, prepared.footprint) => {
                tracing::debug!("a file is gone; waiting for it to come back");
            }
            NextStep::Update(inputs, modes) => {
                let lookout = courtesy::lookout(&self.project, prepared.footprint);
                self.update(*inputs, &modes, lookout.as_ref(), prepared.took);
                self.courtesy.settle(prepared.footprint);
            }
            NextStep::Complain(problem) => self.complain(problem),
        }
        if !self.watcher.follow_root(&self.project.root) {
            self.timers.set(Task::Pass, RETRY);
        }
        self.follow_files(prepared.polls);
        let hearing = self.watcher.hearing();
        // A first look costs more than later ones, and polling must not wait so long.
        let cost = if hearing == Hearing::Sure {
            prepared.took
        } else {
            Duration::ZERO
        };
        self.timers.check_unless_set(Task::Survey, cost, hearing);
        self.timers
            .check_unless_set(Task::Audit, Duration::ZERO, hearing);
    }

    fn wait_for_git(&mut self, operation: &str) {
        let pause = self.courtesy.wait_for(operation);
        self.timers.set(Task::Pass, pause);
    }

    /// Watches what the last load looked at. True if that is more than before.
    fn follow_files(&mut self, polls: bool) -> bool {
        let root = &self.project.root;
        let mut seen = self.disk.take_seen();
        // So that git's work is dealt with when it ends, and not at the cost of the next save.
        seen.files.extend(courtesy::telltales(&self.project));
        let outputs = match &self.inputs {
            Some(inputs) => folders(&self.project, &inputs.config),
            None => Vec::new(),
        };
        // What changed before its folder was watched sent no event, so it takes another look.
        let is_wider = self.watcher.follow(root, seen, outputs, polls);
        if is_wider {
            self.timers.set(Task::Pass, Duration::ZERO);
            self.timers.await_quiet();
        }
        is_wider
    }

    /// Whether to wait and see if a file that has vanished comes back. What git took away will not.
    fn is_in_grace(&mut self, new: &Inputs, footprint: Option<Footprint>) -> bool {
        let has_lost = self.inputs.as_ref().is_some_and(|old| has_lost(old, new));
        if !has_lost || self.courtesy.has_git_moved(footprint) {
            self.vanished_at = None;
            return false;
        }
        let since = self.vanished_at.get_or_insert_with(Instant::now);
        let Some(left) = GRACE.checked_sub(since.elapsed()) else {
            return false;
        };
        self.timers.set(Task::Pass, left);
        true
    }

    fn update(
        &mut self,
        inputs: Inputs,
        modes: &Modes,
        lookout: Option<&Lookout>,
        preparing: Duration,
    ) {
        let started = Instant::now();
        if let Err(problem) = self.lease.hold(&folders(&self.project, &inputs.config)) {
            self.timers.set(Task::Pass, RETRY);
            return self.complain(problem);
        }
        inputs.announce_sources(self.inputs.as_ref());
        inputs.log_notices(self.inputs.as_ref());
        let report = self.outputs.update(&self.project, &inputs, modes, lookout);
        self.report_pass(&inputs, &report, preparing + started.elapsed());
        if lookout.is_some_and(Lookout::has_seen_git) {
            self.wait_for_git("it began during a pass");
        } else {
            self.courtesy.explain(&inputs, modes, report.spared);
        }
        if self.inputs.is_none() {
            tracking::hint_at_lines(&self.project, &inputs.config);
        }
        self.inputs = Some(inputs);
    }

    /// Says how a pass went, and has a failed one tried again.
    fn report_pass(&mut self, inputs: &Inputs, report: &Report, took: Duration) {
        let problem = report.problem();
        let has_recovered = problem.is_none() && self.lease.has_published_error();
        let cause = match self.cause(inputs, report) {
            None if has_recovered => Some("all is well again".to_owned()),
            None if !report.is_quiet() => Some("repaired the output".to_owned()),
            cause => cause,
        };
        if let Some(cause) = cause {
            let line = format!("{cause}: {} in {} ms", report.summary(), took.as_millis());
            let written = report.written.len();
            tracing::info!(written, removed = report.removed.len(), "{line}");
            if problem.is_none() {
                manager::status(&line);
            }
        }
        match problem {
            None => {
                self.trouble = None;
                self.lease.publish(DaemonRecord::succeed);
            }
            Some(problem) => {
                self.timers.set(Task::Pass, RETRY.max(took * 10));
                self.complain(problem);
            }
        }
    }

    /// What a pass was for, such as `compose.yaml changed (cart, orders)`, if any file changed.
    fn cause(&self, new: &Inputs, report: &Report) -> Option<String> {
        let Some(old) = &self.inputs else {
            let services = text::counted(report.subjects, "service");
            return Some(format!("watching {services}"));
        };
        let config = (old.config != new.config).then_some(self.project.config_file.as_str());
        let files: Vec<&str> = config.into_iter().chain(changed_files(old, new)).collect();
        if files.is_empty() {
            return None;
        }
        let mut cause = format!("{} changed", text::first_few(&files, NAMES_IN_LINE));
        if !report.changed.is_empty() {
            cause += &format!(" ({})", text::first_few(&report.changed, NAMES_IN_LINE));
        }
        Some(cause)
    }

    /// Reports a problem once, and only when it has lasted; the last good output stays.
    fn complain(&mut self, problem: Problem) {
        self.trouble.take_if(|old| old.problem != problem);
        let trouble = self.trouble.get_or_insert_with(|| Trouble {
            problem,
            since: Instant::now(),
            is_reported: false,
        });
        if trouble.is_reported {
            return;
        }
        if let Some(left) = HOLD_ERRORS.checked_sub(trouble.since.elapsed())
            && self.inputs.is_some()
        {
            return self.timers.set(Task::Pass, left);
        }
        trouble.is_reported = true;
        let message = trouble.problem.to_string();
        manager::status(&format!("error: {message}"));
        self.lease
            .publish(|record| record.error = Some(message.clone()));
        tracing::error!("{message}");
    }
}

/// Whether the config has vanished, or a source has while the config is the same.
fn has_lost(old: &Inputs, new: &Inputs) -> bool {
    let changes = new.loaded.inputs.changes_since(&old.loaded.inputs);
    old.has_config_file && !new.has_config_file
        || old.config == new.config && changes.iter().any(|(_, how)| *how == InputChange::Vanished)
}

/// Those that have vanished come last.
fn changed_files<'a>(old: &'a Inputs, new: &'a Inputs) -> impl Iterator<Item = &'a str> {
    let mut changes = new.loaded.inputs.changes_since(&old.loaded.inputs);
    changes.sort_by_key(|(_, how)| *how == InputChange::Vanished);
    changes.into_iter().map(|(file, _)| file)
}

fn folders(project: &Project, config: &Config) -> Vec<PathBuf> {
    let outputs = config.output.iter();
    outputs
        .map(|output| project.absolute(&output.dir))
        .collect()
}
