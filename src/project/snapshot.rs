//! The project's files as git has them, in the index or in a commit.
//!
//! What git could never have, such as an ignored graph, is read from the disk instead.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::disk::Disk;
use super::stored::StoredFiles;
use super::tree::{Child, Occupant, PlaceInGit, Touched, Tree, Version, absent_submodule};
use crate::os::blob::BlobId;
use crate::os::git::{Entry, EntrySort, Git};
use crate::os::paths::relative;
use crate::problem::{Problem, Result};
use crate::read;
use crate::text::path;

/// The index, or one commit.
pub struct Snapshot {
    git: Git,
    root: PathBuf,
    files: StoredFiles,
    /// By folder. Each is listed when it is first asked about, and is `None` if that fails.
    submodules: HashMap<String, OnceLock<Option<Snapshot>>>,
    disk: Disk,
}

impl Snapshot {
    /// Without a commit, the index.
    pub fn new(git: &Git, root: &Path, commit: Option<&str>) -> Result<Self> {
        let mut entries = git.entries(commit)?;
        if commit.is_none() && entries.iter().any(|(_, entry)| entry.is_empty()) {
            let intended = git.intended()?;
            entries.retain(|(path, _)| !intended.contains(path));
        }
        let submodules = entries
            .iter()
            .filter(|(_, entry)| entry.sort == EntrySort::Submodule)
            .map(|(path, _)| (relative(root, &git.top.join(path)), OnceLock::new()));
        Ok(Self {
            submodules: submodules.collect(),
            files: StoredFiles::new(git, root, entries)?,
            git: git.clone(),
            root: root.to_owned(),
            disk: Disk::new(root),
        })
    }

    /// The entries in a folder and below it, by their paths inside it.
    pub fn entries_under(&self, folder: &str) -> impl Iterator<Item = (&str, &Entry)> {
        self.files.entries_under(folder)
    }

    pub fn has(&self, path: &str) -> bool {
        self.entry(path).is_some()
    }

    pub fn entry(&self, path: &str) -> Option<&Entry> {
        self.files.entry(path)
    }

    pub fn blob(&self, path: &str) -> Option<BlobId> {
        BlobId::parse(&self.entry(path)?.object)
    }

    /// A submodule that has been asked about, and whose commit is not at hand. What was read is
    /// then not the whole system.
    pub fn missing_submodule(&self) -> Option<Problem> {
        let problems =
            self.submodules
                .iter()
                .filter_map(|(folder, listed)| match listed.get()? {
                    Some(snapshot) => snapshot.missing_submodule(),
                    None => Some(absent_submodule(folder)),
                });
        problems.min_by_key(ToString::to_string)
    }

    /// The snapshot that has a path: this one, or that of a submodule.
    fn holder(&self, path: &str) -> &Self {
        let mut folders = path::ancestors(path);
        let Some((folder, listed)) = folders.find_map(|up| self.submodules.get_key_value(up))
        else {
            return self;
        };
        let submodule = listed.get_or_init(|| self.list_submodule(folder));
        submodule.as_ref().map_or(self, |inner| inner.holder(path))
    }

    fn list_submodule(&self, folder: &str) -> Option<Self> {
        let top = crate::os::paths::absolute(&self.root, folder);
        let git = Git::around(&top).filter(|git| git.top == top)?;
        Self::new(&git, &self.root, Some(&self.entry(folder)?.object)).ok()
    }

    /// Where a path leads, and the snapshot that has that.
    fn locate(&self, path: &str) -> (&Self, String) {
        let real = self.holder(path).files.resolve(path);
        (self.holder(&real), real)
    }

    fn is_in_another_repository(&self, path: &str) -> bool {
        path::is_outside(path) && path::is_outside(&relative(&self.git.top, &self.root.join(path)))
    }

    fn is_only_on_disk(&self, path: &str) -> bool {
        let file = self.root.join(path);
        if !file.exists() || self.is_in_another_repository(path) {
            return file.exists();
        }
        // A clone inside the work tree that is no submodule has no commit to go by.
        let is_in_a_clone = Git::around(&file)
            .is_some_and(|git| git.top.starts_with(&self.git.top) && git.top != self.git.top);
        let name = std::iter::once(file.to_string_lossy().into_owned());
        is_in_a_clone
            || !self
                .git
                .ignored(name)
                .is_ok_and(|ignored| ignored.is_empty())
    }

    fn as_child(&self, path: String, is_folder: bool) -> Child {
        Child {
            is_encrypted: !is_folder
                && self.disk.has_filter(&path)
                && read::may_be_a_source(&path)
                && self.is_encrypted(&path),
            is_ignored: false,
            is_folder,
            path,
        }
    }

    fn is_encrypted(&self, path: &str) -> bool {
        let (holder, real) = self.locate(path);
        let stored = || holder.files.read(holder.entry(&real)?, u64::MAX).ok();
        self.disk.is_encrypted_as(&real, stored)
    }
}

impl Tree for Snapshot {
    fn occupant(&self, path: &str) -> Result<Occupant> {
        let (holder, real) = self.locate(path);
        match holder.files.occupant(&real) {
            Occupant::Missing if holder.is_only_on_disk(&real) => self.disk.occupant(&real),
            occupant => Ok(occupant),
        }
    }

    fn version(&self, path: &str) -> Option<Version> {
        let (holder, real) = self.locate(path);
        match holder.files.occupant(&real) {
            Occupant::File(version) => Some(version),
            Occupant::Missing if !self.disk.is_private(&real) => self.disk.version(path),
            Occupant::Missing | Occupant::Folder => None,
        }
    }

    fn read_start(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let (holder, real) = self.locate(path);
        match holder.entry(&real) {
            // Only a file that the user has named gets this far if it is encrypted.
            Some(entry) if self.is_encrypted(&real) => {
                let top = &holder.git.top;
                let file = relative(top, &crate::os::paths::absolute(&self.root, &real));
                holder.git.as_checked_out(&file, entry)
            }
            Some(entry) => holder.files.read(entry, limit),
            None => self.disk.read_start(&real, limit),
        }
    }

    fn children(&self, folder: &str) -> io::Result<Vec<Child>> {
        let (holder, real) = self.locate(folder);
        if !holder.files.has_folder(&real) && holder.is_only_on_disk(&real) {
            return self.disk.children(folder);
        }
        let names = holder.files.names_in(&real).into_iter();
        let children =
            names.map(|(name, is_folder)| self.as_child(path::child(folder, &name), is_folder));
        Ok(children.collect())
    }

    fn child(&self, path: &str) -> Option<Child> {
        let holder = self.holder(path::folder(path));
        let is_folder = holder.files.has_folder(path);
        (is_folder || holder.has(path)).then(|| self.as_child(path.to_owned(), is_folder))
    }

    fn place_in_git(&self, folder: &str) -> PlaceInGit {
        if self.is_in_another_repository(folder) {
            return self.disk.place_in_git(folder);
        }
        match self.holder(path::folder(folder)).submodules.get(folder) {
            Some(_) => PlaceInGit::Submodule,
            None => PlaceInGit::Inside,
        }
    }

    fn is_tracked(&self, path: &str) -> Option<bool> {
        if self.is_in_another_repository(path) {
            return self.disk.is_tracked(path);
        }
        let holder = self.holder(path);
        Some(holder.has(path) || holder.files.has_folder(path))
    }

    fn is_private(&self, path: &str) -> bool {
        let (holder, real) = self.locate(path);
        match holder.entry(&real) {
            Some(_) => self.is_encrypted(&real),
            None => self.disk.is_private(&real),
        }
    }

    fn take_touched(&self) -> Touched {
        Touched::Anything
    }
}
