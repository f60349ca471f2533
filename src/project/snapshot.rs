//! The project's files as git has them, in the index or in a commit.
//!
//! What git could never have, such as an ignored graph, is read from the disk instead.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::disk::Disk;
use super::tree::{Child, Occupant, PlaceInGit, Touched, Tree, Version};
use crate::os::blob::BlobId;
use crate::os::git::{Entry, EntrySort, Git, Objects};
use crate::os::mutex::locked;
use crate::problem::Result;
use crate::text::path;

const MAX_LINKS: usize = 8;

/// The index, or one commit.
pub struct Snapshot {
    git: Git,
    root: PathBuf,
    /// By path, relative to the project.
    entries: BTreeMap<String, Entry>,
    objects: Mutex<Objects>,
    disk: Disk,
}

impl Snapshot {
    /// Without a commit, the index.
    pub fn new(git: &Git, root: &Path, commit: Option<&str>) -> Result<Self> {
        let in_project = |path: String| match git.top == root {
            true => path,
            false => super::relative(root, &git.top.join(path)),
        };
        let files = git
            .entries(commit)?
            .into_iter()
            .filter(|(_, entry)| entry.sort != EntrySort::Submodule);
        Ok(Self {
            entries: files
                .map(|(path, entry)| (in_project(path), entry))
                .collect(),
            objects: Mutex::new(git.objects()?),
            git: git.clone(),
            root: root.to_owned(),
            disk: Disk::new(root),
        })
    }

    /// The entries in a folder and below it, by their paths inside it.
    pub fn entries_under(&self, folder: &str) -> impl Iterator<Item = (&str, &Entry)> {
        let prefix = path::child(folder, "");
        let after = self.entries.range(prefix.clone()..);
        after.map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
    }

    pub fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    pub fn blob(&self, path: &str) -> Option<BlobId> {
        BlobId::parse(&self.entry(path)?.object)
    }

    fn has_folder(&self, path: &str) -> bool {
        self.entries_under(path).next().is_some()
    }

    /// Where symbolic links lead.
    fn resolve(&self, path: &str) -> String {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Some(link) = self
                .entries
                .get(&path)
                .filter(|entry| entry.sort == EntrySort::Link)
            else {
                break;
            };
            let target = locked(&self.objects)
                .read(&link.object, u64::MAX)
                .unwrap_or_default();
            path = path::join(path::folder(&path), &String::from_utf8_lossy(&target));
        }
        path
    }

    fn is_in_another_repository(&self, path: &str) -> bool {
        path::is_outside(path)
            && path::is_outside(&super::relative(&self.git.top, &self.root.join(path)))
    }

    fn is_only_on_disk(&self, path: &str) -> bool {
        let file = self.root.join(path);
        if !file.exists() || self.is_in_another_repository(path) {
            return file.exists();
        }
        let ignored = self
            .git
            .ignored(std::iter::once(file.to_string_lossy().into_owned()));
        !ignored.is_ok_and(|ignored| ignored.is_empty())
    }
}

fn version_of(entry: &Entry) -> Option<Version> {
    BlobId::parse(&entry.object).map(Version::Blob)
}

impl Tree for Snapshot {
    fn occupant(&self, path: &str) -> Result<Occupant> {
        let path = self.resolve(path);
        match self.entries.get(&path) {
            Some(entry) => Ok(version_of(entry).map_or(Occupant::Missing, Occupant::File)),
            None if self.has_folder(&path) => Ok(Occupant::Folder),
            None if self.is_only_on_disk(&path) => self.disk.occupant(&path),
            None => Ok(Occupant::Missing),
        }
    }

    fn version(&self, path: &str) -> Option<Version> {
        match self.entries.get(&self.resolve(path)) {
            Some(entry) => version_of(entry),
            None => self.disk.version(path),
        }
    }

    fn read_start(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let path = self.resolve(path);
        match self.entries.get(&path) {
            Some(entry) => locked(&self.objects).read(&entry.object, limit),
            None => self.disk.read_start(&path, limit),
        }
    }

    fn children(&self, folder: &str) -> io::Result<Vec<Child>> {
        let real = self.resolve(folder);
        if !self.has_folder(&real) && self.is_only_on_disk(&real) {
            return self.disk.children(folder);
        }
        let mut children: Vec<Child> = Vec::new();
        let prefix = path::child(&real, "");
        let mut entries = self.entries.range(prefix.clone()..);
        while let Some(inner) = entries
            .next()
            .and_then(|(path, _)| path.strip_prefix(&prefix))
        {
            let (name, below) = inner.split_once('/').unwrap_or((inner, ""));
            let is_folder = !below.is_empty();
            if is_folder {
                let own = super::tree::below(&format!("{prefix}{name}"));
                entries = self.entries.range(own.end..);
            }
            if name != ".."
                && children
                    .last()
                    .is_none_or(|last| path::name(&last.path) != name)
            {
                children.push(Child {
                    path: path::child(folder, name),
                    is_folder,
                    is_ignored: false,
                });
            }
        }
        Ok(children)
    }

    fn child(&self, path: &str) -> Option<Child> {
        let is_folder = self.has_folder(path);
        (is_folder || self.has(path)).then(|| Child {
            path: path.to_owned(),
            is_folder,
            is_ignored: false,
        })
    }

    fn place_in_git(&self, folder: &str) -> PlaceInGit {
        if self.is_in_another_repository(folder) {
            return self.disk.place_in_git(folder);
        }
        PlaceInGit::Inside
    }

    fn is_tracked(&self, path: &str) -> Option<bool> {
        if self.is_in_another_repository(path) {
            return self.disk.is_tracked(path);
        }
        Some(self.has(path) || self.has_folder(path))
    }

    fn take_touched(&self) -> Touched {
        Touched::Anything
    }
}
