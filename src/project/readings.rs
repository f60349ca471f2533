//! The readings of all files, kept from one load to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::candidates::Candidates;
use super::reading::{Reading, Reread, Verdict};
use super::tree::Touched;
use crate::read::Family;

/// Every file that was read. Most say nothing, and those lie apart, so that they cost a link
/// nothing.
#[derive(Default)]
pub struct Readings {
    significant: BTreeMap<Arc<str>, Significant>,
    mute: HashMap<Box<str>, Box<Reading>>,
    /// The files whose readers asked about other files.
    inquiring: BTreeSet<String>,
}

/// A reading that bears on the result.
struct Significant {
    /// The position of the choice that made its file a candidate.
    choice: Option<usize>,
    /// It is a source that has left nothing unread, and has taken in no other file.
    is_plain: bool,
    reading: Box<Reading>,
}

impl Readings {
    pub fn get(&self, path: &str) -> Option<&Reading> {
        let significant = || self.significant.get(path).map(|entry| &entry.reading);
        self.mute.get(path).or_else(significant).map(Box::as_ref)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let significant = self.significant.keys().map(|path| &**path);
        significant.chain(self.mute.keys().map(|path| &**path))
    }

    /// The files whose readers asked about something that may have changed.
    pub fn reached_by(&self, touched: &Touched) -> Vec<&str> {
        let inquiring = self.inquiring.par_iter().map(String::as_str);
        let reached = inquiring.filter(|path| {
            let reading = self.get(path).into_iter();
            let mut inquiries = reading.flat_map(|reading| reading.answers.keys());
            inquiries.any(|inquiry| inquiry.is_reached_by(touched))
        });
        reached.collect()
    }

    /// Those that bear on the result, in the order of their choices and then of their paths.
    pub fn in_order(&self) -> Vec<(&Arc<str>, &Reading)> {
        self.ordered(|_| true)
    }

    /// The same, without the plain sources, which nearly all are.
    pub fn unusual(&self) -> Vec<(&Arc<str>, &Reading)> {
        self.ordered(|entry| !entry.is_plain)
    }

    fn ordered(&self, is_wanted: fn(&Significant) -> bool) -> Vec<(&Arc<str>, &Reading)> {
        let mut by_choice: BTreeMap<Option<usize>, Vec<_>> = BTreeMap::new();
        for (path, entry) in self
            .significant
            .iter()
            .filter(|(_, entry)| is_wanted(entry))
        {
            by_choice
                .entry(entry.choice)
                .or_default()
                .push((path, &*entry.reading));
        }
        let all = by_choice.into_values().reduce(|mut all, more| {
            all.extend(more);
            all
        });
        all.unwrap_or_default()
    }

    /// True if the change bears on the result.
    pub fn remember(&mut self, path: &str, reread: Reread) -> bool {
        let old = self.significant.remove(path).map(|entry| entry.reading);
        self.mute.remove(path);
        self.inquiring.remove(path);
        let Reread::New(new) = reread else {
            return old.is_some();
        };
        if !new.answers.is_empty() {
            self.inquiring.insert(path.to_owned());
        }
        if matches!(new.verdict, Verdict::Nothing) {
            self.mute.insert(path.into(), new);
            return old.is_some();
        }
        let is_same = old.is_some_and(|old| says_the_same(&old, &new));
        let facts = new.facts();
        let is_plain =
            facts.is_some_and(|facts| facts.unread.is_empty() && facts.absorbed.is_empty());
        let of_summary = facts.and_then(|facts| Some(facts.summary()?.1.file.file.clone()));
        let key = of_summary
            .filter(|shared| **shared == *path)
            .unwrap_or_else(|| path.into());
        self.significant.insert(
            key,
            Significant {
                choice: None,
                is_plain,
                reading: new,
            },
        );
        !is_same
    }

    /// Notes by which choice these files are candidates now; or else all files.
    pub fn note_choices(&mut self, candidates: &Candidates, paths: Option<&[String]>) {
        let choice_of = |path: &str| candidates.candidacy(path).map(|entry| entry.choice);
        let Some(paths) = paths else {
            for (path, entry) in &mut self.significant {
                entry.choice = choice_of(path);
            }
            return;
        };
        for path in paths {
            if let Some(entry) = self.significant.get_mut(path.as_str()) {
                entry.choice = choice_of(path);
            }
        }
    }
}

/// Code is saved all day, and a save of it that changes no fact is not worth a word.
fn says_the_same(old: &Reading, new: &Reading) -> bool {
    let has_same_bytes = old.hash == new.hash && old.answers == new.answers;
    match (&old.verdict, &new.verdict) {
        (Verdict::Source(reader, old), Verdict::Source(_, new)) => {
            Arc::ptr_eq(old, new) && (has_same_bytes || reader.family == Family::Code)
        }
        (Verdict::Variables, Verdict::Variables) => has_same_bytes,
        (Verdict::Broken(old), Verdict::Broken(new)) => old == new,
        _ => false,
    }
}
