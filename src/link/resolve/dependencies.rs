//! Records what name resolution looks at, so that a later link can tell which results still hold.
//!
//! The index notes each look itself, in a log of the thread. So no resolver can forget to.

use std::cell::RefCell;
use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use rayon::prelude::*;

use super::definition::FileId;

/// The log remembers where it last noted so many dependencies, which spares it most repeats.
const RECENT: usize = 1024;

/// Something that a result was worked out from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dependency {
    /// A file's symbols and their values, and the place of its classes among others.
    Declarations(FileId),
    /// The calls that a file makes.
    Calls(FileId),
    /// The calls of a file's functions.
    Callers(FileId),
    /// The symbols that have a name, by its hash.
    Name(u32),
}

/// All that one result was worked out from.
#[derive(Clone, Default)]
pub struct Dependencies(Box<[Dependency]>);

/// What differs from the last link.
pub enum CodeChanges {
    /// The files have other ids, or lie in other projects. There are this many.
    Everything(usize),
    Only {
        files: Vec<FileId>,
        dependencies: HashSet<Dependency>,
    },
}

/// For each file, the dependencies of a result that is kept for it. `None` if that must be worked out.
#[derive(Default)]
pub struct Validity(Vec<Option<Dependencies>>);

/// What one thread has looked at.
struct DependencyLog {
    entries: Vec<Dependency>,
    /// Where the entries of the innermost recording start. `None` if there is no recording.
    start: Option<usize>,
    recent: [u32; RECENT],
}

thread_local! {
    static LOG: RefCell<DependencyLog> = const {
        RefCell::new(DependencyLog { entries: Vec::new(), start: None, recent: [0; RECENT] })
    };
}

impl Dependency {
    pub fn on_name(name: &str) -> Self {
        Self::Name(FixedState::default().hash_one(name) as u32)
    }

    #[inline]
    pub fn note(self) {
        LOG.with_borrow_mut(|log| log.add(self));
    }
}

impl DependencyLog {
    #[inline]
    fn add(&mut self, dependency: Dependency) {
        let Some(start) = self.start else { return };
        let number = match dependency {
            Dependency::Declarations(file) => file.0,
            Dependency::Calls(file) | Dependency::Callers(file) => !file.0,
            Dependency::Name(hash) => hash,
        };
        let last = &mut self.recent[number as usize % RECENT];
        if (*last as usize) < start || self.entries.get(*last as usize) != Some(&dependency) {
            *last = self.entries.len() as u32;
            self.entries.push(dependency);
        }
    }
}

impl Dependencies {
    /// Does some work on this thread. What that looks at counts for any recording around it too.
    pub fn of<T>(work: impl FnOnce() -> T) -> (T, Self) {
        let outer = LOG.with_borrow_mut(|log| log.start.replace(log.entries.len()));
        let result = work();
        LOG.with_borrow_mut(|log| {
            let start = std::mem::replace(&mut log.start, outer).unwrap_or_default();
            let found = Self(log.entries.drain(start..).collect());
            found.0.iter().for_each(|&dependency| log.add(dependency));
            (result, found)
        })
    }

    /// For whoever uses the result that they belong to.
    pub fn note(&self) {
        LOG.with_borrow_mut(|log| self.0.iter().for_each(|&dependency| log.add(dependency)));
    }

    pub fn and(self, others: Self) -> Self {
        let mut all = [self.0, others.0].concat();
        all.sort_unstable();
        all.dedup();
        Self(all.into())
    }
}

impl Validity {
    pub fn take_in(&mut self, changes: &CodeChanges) {
        match changes {
            CodeChanges::Everything(count) => self.0 = vec![None; *count],
            CodeChanges::Only {
                files,
                dependencies,
            } => {
                files.iter().for_each(|file| self.0[file.index()] = None);
                self.invalidate(dependencies);
            }
        }
    }

    pub fn invalidate(&mut self, changed: &HashSet<Dependency>) {
        if !changed.is_empty() {
            self.0.par_iter_mut().for_each(|kept| {
                kept.take_if(|kept| kept.0.iter().any(|one| changed.contains(one)));
            });
        }
    }

    /// The files whose results must be worked out, in order.
    pub fn stale(&self) -> Vec<FileId> {
        let all = (0..).map(FileId).zip(&self.0);
        all.filter(|(_, kept)| kept.is_none())
            .map(|(file, _)| file)
            .collect()
    }

    pub fn confirm(&mut self, file: FileId, dependencies: Dependencies) {
        self.0[file.index()] = Some(dependencies);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
