//! Files as git stores them: a commit, the index, or the part of it that is not checked out.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use super::tree::{Occupant, Version, below};
use crate::os::blob::BlobId;
use crate::os::git::{Entry, EntrySort, Git, Objects};
use crate::os::mutex::locked;
use crate::os::paths::relative;
use crate::problem::Result;
use crate::text::path;

const MAX_LINKS: usize = 8;

/// Entries by their paths, relative to the project, and a way to their content.
pub struct StoredFiles {
    entries: BTreeMap<String, Entry>,
    objects: Mutex<Objects>,
}

impl StoredFiles {
    /// The paths of `entries` start at the top of the repository.
    pub fn new(git: &Git, root: &Path, entries: Vec<(String, Entry)>) -> Result<Self> {
        let in_project = |(path, entry): (String, Entry)| match git.top == root {
            true => (path, entry),
            false => (relative(root, &git.top.join(path)), entry),
        };
        Ok(Self {
            entries: entries.into_iter().map(in_project).collect(),
            objects: Mutex::new(git.objects()?),
        })
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// The entries in a folder and below it, by their paths inside it.
    pub fn entries_under(&self, folder: &str) -> impl Iterator<Item = (&str, &Entry)> {
        let prefix = path::child(folder, "");
        let after = self.entries.range(prefix.clone()..);
        after.map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.entries_under(path).next().is_some()
            || self
                .entry(path)
                .is_some_and(|entry| entry.sort == EntrySort::Submodule)
    }

    /// Where symbolic links lead.
    pub fn resolve(&self, path: &str) -> String {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let entry = self.entry(&path);
            let Some(link) = entry.filter(|entry| entry.sort == EntrySort::Link) else {
                break;
            };
            let target = self.read(link, u64::MAX).unwrap_or_default();
            path = path::join(path::folder(&path), &String::from_utf8_lossy(&target));
        }
        path
    }

    /// Of a path whose links have been resolved.
    pub fn occupant(&self, path: &str) -> Occupant {
        if self.has_folder(path) {
            return Occupant::Folder;
        }
        let blob = self
            .entry(path)
            .and_then(|entry| BlobId::parse(&entry.object));
        blob.map_or(Occupant::Missing, |blob| {
            Occupant::File(Version::Blob(blob))
        })
    }

    pub fn read(&self, entry: &Entry, limit: u64) -> io::Result<Vec<u8>> {
        locked(&self.objects).read(&entry.object, limit)
    }

    /// The names in a folder, each with whether it is a folder.
    pub fn names_in(&self, folder: &str) -> Vec<(String, bool)> {
        let mut names: Vec<(String, bool)> = Vec::new();
        let prefix = path::child(folder, "");
        let mut entries = self.entries.range(prefix.clone()..);
        while let Some((inner, entry)) = entries
            .next()
            .and_then(|(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
        {
            let (name, rest) = inner.split_once('/').unwrap_or((inner, ""));
            if !rest.is_empty() {
                entries = self.entries.range(below(&format!("{prefix}{name}")).end..);
            }
            if name != ".." && names.last().is_none_or(|(last, _)| last != name) {
                let is_folder = !rest.is_empty() || entry.sort == EntrySort::Submodule;
                names.push((name.to_owned(), is_folder));
            }
        }
        names
    }
}
