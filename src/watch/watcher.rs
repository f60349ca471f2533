//! File system events, boiled down to "look at these sources" and "look at the output".

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use notify::event::{EventKind, ModifyKind};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;

use super::fence::{self, Fence, FencePost};
use super::interest::Interest;
use crate::os::mutex::locked;
use crate::os::paths;
use crate::os::paths::relative;
use crate::os::stamp::Stamp;
use crate::problem::Problem;
use crate::project::{Seen, Touched};
use crate::read;

/// These systems watch a whole tree for the price of one folder, and macOS allows few watches.
const WATCHES_TREES: bool = cfg!(any(target_os = "macos", windows));
/// With more changed paths than this, looking at everything is as quick.
const MAX_TOUCHED: usize = 20_000;

/// What has happened since the last look.
#[derive(Default)]
pub struct Events {
    pub sources: bool,
    /// The last thing that happened to a source ends a save: a rename, or the writer closing it.
    pub is_whole: bool,
    pub outputs: bool,
}

/// How far the events can be relied on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hearing {
    /// There are none, so the files must be polled.
    Deaf,
    /// Some may be late or missing, as on a network disk.
    Doubtful,
    Sure,
}

/// The watches on one project.
pub struct Watcher {
    backend: EventSource,
    watched: BTreeSet<PathBuf>,
    inbox: Arc<Mutex<Inbox>>,
    bell: Arc<Notify>,
    /// `None` unless every watched folder is local.
    fence: Option<Fence>,
    /// The project's folder, as it was when it was last watched.
    root_stamp: Option<Stamp>,
}

/// Where events come from.
enum EventSource {
    /// Polling, because that was asked for or because nothing has been asked yet.
    Off,
    On(RecommendedWatcher),
    /// Polling, because no watch could be had.
    Failed,
}

/// What the watcher and notify's thread share.
#[derive(Default)]
struct Inbox {
    interest: Interest,
    events: Events,
    touched: Touched,
    /// What was removed or renamed; any watch at or below it is dead.
    lost: BTreeSet<PathBuf>,
    fence_post: Option<FencePost>,
}

impl Watcher {
    pub fn new() -> Self {
        Self {
            backend: EventSource::Off,
            watched: BTreeSet::new(),
            inbox: Arc::default(),
            bell: Arc::default(),
            fence: None,
            root_stamp: None,
        }
    }

    pub fn hearing(&self) -> Hearing {
        match (&self.backend, &self.fence) {
            (EventSource::Off | EventSource::Failed, _) => Hearing::Deaf,
            (EventSource::On(_), None) => Hearing::Doubtful,
            (EventSource::On(_), Some(_)) => Hearing::Sure,
        }
    }

    pub async fn woken(&self) {
        self.bell.notified().await;
    }

    pub fn take(&self) -> Events {
        std::mem::take(&mut locked(&self.inbox).events)
    }

    /// What has changed since the last call, as far as the events can vouch for the rest.
    pub fn take_touched(&self) -> Touched {
        let none = Touched::Only(BTreeSet::new());
        let touched = std::mem::replace(&mut locked(&self.inbox).touched, none);
        if self.hearing() == Hearing::Deaf {
            Touched::Anything
        } else {
            touched
        }
    }

    /// Has the next load look at everything, in case a disk has kept silent.
    pub fn distrust(&self) {
        locked(&self.inbox).touched = Touched::Anything;
    }

    /// Makes sure that the next load looks at whatever has changed until now.
    pub fn catch_up(&mut self) {
        match self.fence.as_mut().map(Fence::pass) {
            Some(true) => {}
            Some(false) => *self = Self::new(),
            None => self.distrust(),
        }
    }

    /// While the project's folder is this process's current one, no event tells of its deletion,
    /// and the watches stay on the old folder when it is made again. False if it is missing.
    pub fn follow_root(&mut self, root: &Path) -> bool {
        let Ok(metadata) = root.metadata() else {
            self.distrust();
            return false;
        };
        let new = Stamp::of(&metadata);
        if self
            .root_stamp
            .is_some_and(|old| !old.is_of_same_file(&new))
        {
            *self = Self::new();
        }
        self.root_stamp = Some(new);
        true
    }

    /// Watches what the last pass looked at, and the outputs. True if something is watched that
    /// was not before.
    pub fn follow(&mut self, root: &Path, seen: Seen, outputs: Vec<PathBuf>, polls: bool) -> bool {
        if polls {
            *self = Self {
                root_stamp: self.root_stamp,
                ..Self::new()
            };
        }
        if polls || matches!(self.backend, EventSource::Failed) {
            return false;
        }
        let mut inbox = locked(&self.inbox);
        let additions = inbox.interest.update(root, &seen, &outputs);
        let lost = std::mem::take(&mut inbox.lost);
        drop(inbox);
        let wanted = additions
            .folders
            .into_iter()
            .map(|folder| watch_for(root, folder))
            .collect();
        self.unwatch(&lost, Some(&wanted).filter(|_| !seen.is_partial));
        match self.watch(root, wanted) {
            Ok(watched) => {
                let mut inbox = locked(&self.inbox);
                let mut unheard = additions.paths.iter().chain(&watched).peekable();
                let is_wider = unheard.peek().is_some();
                unheard.for_each(|path| inbox.touch(path));
                is_wider
            }
            Err(error) => {
                self.give_up(&error);
                true
            }
        }
    }

    fn give_up(&mut self, error: &notify::Error) {
        let cause = format!("cannot watch for changes, so polling instead: {error}");
        let hint = "on Linux, raise fs.inotify.max_user_watches and max_user_instances; \
            --poll silences this";
        tracing::warn!("{}", Problem::new(cause, hint));
        self.backend = EventSource::Failed;
        self.fence = None;
        self.watched.clear();
    }

    fn connect(&self) -> notify::Result<RecommendedWatcher> {
        let inbox = self.inbox.clone();
        let bell = self.bell.clone();
        // Of accesses, only the close after a write: reading a source must not count as an event.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        RecommendedWatcher::new(
            move |event: notify::Result<Event>| {
                if locked(&inbox).note(event.ok()) {
                    bell.notify_one();
                }
            },
            Config::default().with_event_kinds(kinds),
        )
    }

    fn put_up_fence(&self, native: &mut RecommendedWatcher) -> Option<Fence> {
        let (fence, post) = Fence::new()?;
        native.watch(&post.path, RecursiveMode::NonRecursive).ok()?;
        locked(&self.inbox).fence_post = Some(post);
        Some(fence)
    }

    /// Ends the watches at and below what was lost, and any that are no longer wanted.
    fn unwatch(&mut self, lost: &BTreeSet<PathBuf>, wanted: Option<&BTreeSet<PathBuf>>) {
        let EventSource::On(native) = &mut self.backend else {
            return;
        };
        let mut dead: Vec<PathBuf> = wanted
            .into_iter()
            .flat_map(|wanted| self.watched.difference(wanted))
            .cloned()
            .collect();
        for top in lost {
            let below = self
                .watched
                .range(top.clone()..)
                .take_while(|folder| folder.starts_with(top));
            dead.extend(below.cloned());
        }
        for folder in dead {
            // A watch on a folder that is gone has ended by itself.
            let _ = native.unwatch(&folder);
            self.watched.remove(&folder);
        }
    }

    /// Returns the folders that were not watched before.
    fn watch(&mut self, root: &Path, wanted: BTreeSet<PathBuf>) -> notify::Result<Vec<PathBuf>> {
        if matches!(self.backend, EventSource::Off) {
            let mut native = self.connect()?;
            self.fence = self.put_up_fence(&mut native);
            self.backend = EventSource::On(native);
        }
        let mut added = Vec::new();
        let EventSource::On(native) = &mut self.backend else {
            return Ok(added);
        };
        for folder in &wanted {
            if self.watched.contains(folder) || !folder.is_dir() {
                continue;
            }
            let mode = if WATCHES_TREES && folder == root {
                RecursiveMode::Recursive
            } else {
                RecursiveMode::NonRecursive
            };
            match native.watch(folder, mode) {
                Ok(()) => added.push(folder.clone()),
                // It went this instant; the watch on its parent tells of that.
                Err(error) if matches!(error.kind, notify::ErrorKind::PathNotFound) => {}
                Err(_) if locked(&self.inbox).interest.can_do_without(folder) => {}
                Err(error) => return Err(error),
            }
        }
        if !added.iter().all(|folder| fence::is_local(folder)) {
            self.fence = None;
        }
        self.watched.extend(added.iter().cloned());
        Ok(added)
    }
}

fn watch_for(root: &Path, folder: PathBuf) -> PathBuf {
    if WATCHES_TREES && folder.starts_with(root) {
        root.to_owned()
    } else {
        folder
    }
}

impl Inbox {
    /// True if the daemon has something new to know.
    fn note(&mut self, event: Option<Event>) -> bool {
        // An error or an overflow of the queue has no paths, and may have hidden anything.
        let Some(event) = event.filter(|event| !event.need_rescan()) else {
            self.lost
                .extend(self.interest.root.ancestors().last().map(Path::to_owned));
            self.touched = Touched::Anything;
            self.events = Events {
                sources: true,
                is_whole: false,
                outputs: true,
            };
            return true;
        };
        if let Some(post) = &self.fence_post
            && event.paths.contains(&post.path)
        {
            post.note_arrival();
            return false;
        }
        let had_outputs = self.events.outputs;
        for path in &event.paths {
            self.note_path(path, event.kind);
        }
        self.events.sources || self.events.outputs && !had_outputs
    }

    fn note_path(&mut self, path: &Path, kind: EventKind) {
        let interest = &self.interest;
        let is_rename = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
        let is_gone = is_rename || kind.is_remove();
        if is_gone && interest.is_step(path) {
            self.lost.insert(path.to_owned());
        }
        self.events.outputs |= interest.is_about_outputs(path);
        // Any file that comes or goes may be one that a reader's glob names.
        let may_matter = || is_gone || kind.is_create() || is_readable(path);
        if interest.leads_to_source(path) || interest.is_among_sources(path) && may_matter() {
            self.touch(path);
            self.events.sources = true;
            self.events.is_whole = is_rename || kind.is_access();
        }
    }

    fn touch(&mut self, path: &Path) {
        match &mut self.touched {
            Touched::Only(paths)
                if paths.len() < MAX_TOUCHED && !self.interest.is_behind_a_link(path) =>
            {
                paths.insert(relative(&self.interest.root, path));
            }
            touched => *touched = Touched::Anything,
        }
    }
}

fn is_readable(path: &Path) -> bool {
    let text = paths::with_slashes(path);
    crate::project::is_git_pattern_file(path) || read::is_wanted(&text, &[]) || path.is_dir()
}
