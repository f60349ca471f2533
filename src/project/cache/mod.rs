//! What earlier runs have read, so that a command parses only the files that are new to it.
//!
//! The cache may be lost or damaged at any time. It changes no byte of output.

mod inference;
mod record;
mod shelf;

use std::hash::BuildHasher;
use std::sync::{Mutex, OnceLock};

use foldhash::HashMap;
use foldhash::quality::FixedState;
pub use inference::InferenceSlot;
use rayon::prelude::*;
use record::ReadingRecord;
pub use shelf::Shelf;

use super::reading::{Reading, Recall};
use super::tree::Version;
use crate::os::mutex::locked;
use crate::read::Origin;
use bytes::Bytes;

/// The files are spread over this many shards, so that an edit rewrites a small part of the cache.
const SHARDS: usize = 16;
/// Of one file, as many contents are kept as the disk, the index and a commit can have.
const CONTENTS: usize = 3;
/// Files that are gone may be on another branch. A shard keeps this many.
const MAX_ABSENT: usize = 256;

/// The records of each path, encoded, the newest first. All are slices of the one file.
type RecordsByPath = HashMap<Bytes, Bytes>;

/// One project's cache, for the time of one load.
pub struct ReadingCache<'a> {
    pub shelf: &'a Shelf,
    shards: [Shard; SHARDS],
}

/// One file of the cache. It is read when it is first needed.
#[derive(Default)]
struct Shard {
    stored: OnceLock<RecordsByPath>,
    /// They are encoded only at the end, since a file may be read twice.
    added: Mutex<HashMap<String, Reading>>,
}

impl<'a> ReadingCache<'a> {
    pub fn open(shelf: &'a Shelf) -> Self {
        Self {
            shelf,
            shards: Default::default(),
        }
    }

    /// Frees the records that have been looked up.
    pub fn release(&mut self) {
        let stored = self
            .shards
            .iter_mut()
            .filter_map(|shard| shard.stored.take());
        let stored = Vec::from_iter(stored);
        if !stored.is_empty() {
            self.shelf.note_use();
        }
        stored.into_par_iter().for_each(drop);
    }

    /// Writes the shards that have something new.
    pub fn close(self, is_present: impl Fn(&str) -> bool + Sync) {
        let Self { shelf, shards } = self;
        let shards = shards.into_par_iter().enumerate();
        let changed = shards.filter(|(_, shard)| !locked(&shard.added).is_empty());
        let written = changed.filter_map(|(number, shard)| shard.save(number, shelf, &is_present));
        if written.count() > 0 {
            shelf.tidy();
        }
    }
}

impl Recall for ReadingCache<'_> {
    fn recall(&self, path: &str, origin: Origin, version: &Version) -> Option<Reading> {
        let number = shard_of(path);
        let stored = &self.shards[number].stored;
        let records = decode(
            stored
                .get_or_init(|| load(number, self.shelf))
                .get(path.as_bytes())?,
        );
        let record = records
            .iter()
            .find(|record| record.origin == origin && record.proofs.fit(version))?;
        record.to_reading(path)
    }

    fn keep(&self, path: &str, reading: &Reading) {
        locked(&self.shards[shard_of(path)].added).insert(path.to_owned(), reading.clone());
    }
}

impl Shard {
    /// `None` if nothing of what is new can be kept.
    fn save(self, number: usize, shelf: &Shelf, is_present: &impl Fn(&str) -> bool) -> Option<()> {
        let added = std::mem::take(&mut *locked(&self.added)).into_iter();
        let encoded = added.filter_map(|(path, new)| Some((ReadingRecord::of(&path, &new)?, path)));
        let encoded = Some(Vec::from_iter(encoded)).filter(|all| !all.is_empty())?;
        let mut records = load(number, shelf);
        for (new, path) in encoded {
            let encoded = records.entry(path.into()).or_default();
            let mut contents = decode(encoded);
            contents.retain(|old| old.origin != new.origin || !old.proofs.overlap(&new.proofs));
            contents.truncate(CONTENTS - 1);
            contents.insert(0, new);
            *encoded = postcard::to_allocvec(&contents).ok()?.into();
        }
        let is_kept = |path: &Bytes| str::from_utf8(path).is_ok_and(is_present);
        if records.keys().filter(|path| !is_kept(path)).count() > MAX_ABSENT {
            records.retain(|path, _| is_kept(path));
        }
        shelf.put(&number.to_string(), &Vec::from_iter(records));
        Some(())
    }
}

fn load(number: usize, shelf: &Shelf) -> RecordsByPath {
    let file = Bytes::from(shelf.take_encoded(&number.to_string()).unwrap_or_default());
    let entries: Vec<(&[u8], &[u8])> = postcard::from_bytes(&file).unwrap_or_default();
    entries
        .into_iter()
        .map(|(path, records)| (file.slice_ref(path), file.slice_ref(records)))
        .collect()
}

fn decode(records: &[u8]) -> Vec<ReadingRecord> {
    postcard::from_bytes(records).unwrap_or_default()
}

fn shard_of(path: &str) -> usize {
    FixedState::default().hash_one(path) as usize % SHARDS
}
