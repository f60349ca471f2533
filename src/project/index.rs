//! What the work tree needs to know of a repository's index.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::stored::StoredFiles;
use crate::os::git::{Git, Objects};
use crate::os::mutex::locked;
use crate::os::stamp::Stamp;

/// One index at one time. Git is run only for what is asked.
pub struct Index {
    git: Git,
    pub file: PathBuf,
    stamp: Option<Stamp>,
    /// Git writes the patterns of a first sparse checkout only after the index.
    may_be_sparse: bool,
    /// From the top of the repository, in order.
    paths: OnceLock<Vec<String>>,
    /// What a sparse checkout leaves out of the work tree.
    pub skipped: Option<Arc<StoredFiles>>,
    objects: OnceLock<Option<Mutex<Objects>>>,
}

impl Index {
    pub fn open(git: Git, root: &Path) -> Self {
        let file = git.index_file();
        let stamp = stamp_of(&file);
        let may_be_sparse = git.may_be_sparse();
        let skipped = may_be_sparse.then(|| git.skipped_entries().ok());
        let skipped = skipped.flatten().filter(|entries| !entries.is_empty());
        Self {
            skipped: skipped.and_then(|all| Some(StoredFiles::new(&git, root, all).ok()?.into())),
            paths: OnceLock::new(),
            objects: OnceLock::new(),
            git,
            file,
            stamp,
            may_be_sparse,
        }
    }

    /// `None` if it has not changed.
    pub fn reopened(&self, root: &Path) -> Option<Self> {
        let has_changed =
            stamp_of(&self.file) != self.stamp || self.git.may_be_sparse() != self.may_be_sparse;
        has_changed.then(|| Self::open(self.git.clone(), root))
    }

    /// Whether anything has depended on it.
    pub fn is_in_use(&self) -> bool {
        self.paths.get().is_some() || self.affects_any_file()
    }

    /// Whether it has given the content of files, and not only their names.
    pub fn affects_any_file(&self) -> bool {
        self.skipped.is_some() || self.objects.get().is_some()
    }

    fn paths(&self) -> &[String] {
        self.paths.get_or_init(|| {
            let listing = self.git.run(&["ls-files", "-z"], b"").unwrap_or_default();
            listing.split_terminator('\0').map(str::to_owned).collect()
        })
    }

    /// Whether it has the file, or anything below the folder.
    pub fn has(&self, path: &str) -> bool {
        let (paths, below) = (self.paths(), format!("{path}/"));
        let first_below = paths.get(paths.partition_point(|other| *other < below));
        self.has_file(path) || first_below.is_some_and(|first| first.starts_with(&below))
    }

    pub fn has_file(&self, path: &str) -> bool {
        let found = self
            .paths()
            .binary_search_by(|other| other.as_str().cmp(path));
        found.is_ok()
    }

    /// The paths that only one of the two has, if this one's were ever asked for.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a String> {
        let Some(paths) = self.paths.get() else {
            return Vec::new();
        };
        let gone = paths.iter().filter(|path| !other.has_file(path));
        let new = other.paths().iter().filter(|path| !self.has_file(path));
        gone.chain(new).collect()
    }

    /// The bytes that git stores for a file.
    pub fn content(&self, path: &str) -> Option<Vec<u8>> {
        let objects = self
            .objects
            .get_or_init(|| self.git.objects().ok().map(Mutex::new));
        let mut objects = locked(objects.as_ref()?);
        // Stage 2 is our side of a conflict.
        let mut stages = [":0", ":2"].into_iter();
        stages.find_map(|stage| objects.read(&format!("{stage}:{path}"), u64::MAX).ok())
    }
}

fn stamp_of(file: &Path) -> Option<Stamp> {
    fs::metadata(file).ok().map(|metadata| Stamp::of(&metadata))
}
