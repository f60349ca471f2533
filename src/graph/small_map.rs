//! The named values of a node.

use serde::{Deserialize, Serialize};

use crate::text::Text;

/// A small map in key order. A `BTreeMap` would take ten times the memory for two entries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SmallMap<V> {
    entries: Vec<(Text, V)>,
    /// The [`mark`] of each key. Most keys that are asked for are not there, and this tells so
    /// without a look at the entries.
    marks: u64,
}

impl<V> SmallMap<V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        if self.marks & mark(key) == 0 {
            return None;
        }
        self.position(key).ok().map(|at| &self.entries[at].1)
    }

    pub fn set(&mut self, key: Text, value: V) {
        self.marks |= mark(&key);
        match self.position(&key) {
            Ok(at) => self.entries[at].1 = value,
            Err(at) => self.entries.insert(at, (key, value)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &V)> + Clone {
        self.entries
            .iter()
            .map(|(key, value)| (key.as_str(), value))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.entries
            .binary_search_by(|(other, _)| other.as_str().cmp(key))
    }
}

/// One bit, by a key's length and its first letter.
fn mark(key: &str) -> u64 {
    let first = key.bytes().next().unwrap_or_default();
    1 << ((key.len() * 13 + usize::from(first)) % 64)
}
