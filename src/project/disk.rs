//! The project's files on disk. It notes what was looked at, which is what the daemon must watch.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::ignores::{GITIGNORE, IgnoreRules, KnownIgnores};
use super::tree::{Child, Occupant, PlaceInGit, Touched, Tree, Version};
use crate::os::git::Git;
use crate::os::mutex::locked;
use crate::os::stamp::Stamp;
use crate::problem::{Place, Problem, Result};
use crate::text::path;

/// New memory for a file of this size takes longer to get than the file takes to read.
const LARGE_FILE: usize = 1 << 20;

/// The work tree.
pub struct Disk {
    root: PathBuf,
    seen: Mutex<Seen>,
    ignores: KnownIgnores,
    /// By the top of each repository that has been asked about.
    indexes: Mutex<HashMap<Arc<Path>, TrackedFiles>>,
    /// `None` if nobody has vouched for anything since the last load.
    touched: Mutex<Option<Touched>>,
    /// The room of the last large file, which is most likely a graph that will be read again.
    spare: Mutex<Vec<u8>>,
}

/// What a load looked at, by absolute paths.
#[derive(Default, PartialEq)]
pub struct Seen {
    /// Those that no listing stands for: named ones, missing ones, links.
    pub files: BTreeSet<PathBuf>,
    /// Folders whose listing mattered.
    pub folders: BTreeSet<PathBuf>,
    /// The loads looked only at what had changed, so what earlier ones saw still matters.
    pub is_partial: bool,
}

/// The paths in one repository's index, from its top.
struct TrackedFiles {
    index: PathBuf,
    stamp: Option<Stamp>,
    /// In order.
    paths: Vec<String>,
}

impl TrackedFiles {
    fn read(top: &Path) -> Self {
        let git = Git::around(top);
        let index = git.as_ref().map(Git::index_file).unwrap_or_default();
        let stamp = stamp_of(&index);
        let listing = git
            .and_then(|git| git.run(&["ls-files", "-z"], b"").ok())
            .unwrap_or_default();
        let paths = listing.split_terminator('\0').map(str::to_owned).collect();
        Self {
            index,
            stamp,
            paths,
        }
    }

    fn has(&self, path: &str) -> bool {
        let below = format!("{path}/");
        let first_below = self
            .paths
            .get(self.paths.partition_point(|own| *own < below));
        self.has_file(path) || first_below.is_some_and(|first| first.starts_with(&below))
    }

    fn has_file(&self, path: &str) -> bool {
        self.paths
            .binary_search_by(|own| own.as_str().cmp(path))
            .is_ok()
    }

    fn lacked_by<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.paths.iter().filter(|path| !other.has_file(path))
    }
}

fn stamp_of(file: &Path) -> Option<Stamp> {
    fs::metadata(file).ok().map(|metadata| Stamp::of(&metadata))
}

impl Disk {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            seen: Mutex::default(),
            ignores: KnownIgnores::default(),
            indexes: Mutex::default(),
            touched: Mutex::default(),
            spare: Mutex::default(),
        }
    }

    /// What was looked at since the last call.
    pub fn take_seen(&self) -> Seen {
        let nothing = Seen {
            is_partial: true,
            ..Seen::default()
        };
        std::mem::replace(&mut locked(&self.seen), nothing)
    }

    /// Lets the next load look at nothing but these. Without this, a load looks at everything.
    pub fn vouch_for_all_but(&self, touched: Touched) {
        locked(&self.touched)
            .get_or_insert(Touched::Only(BTreeSet::new()))
            .extend(touched);
    }

    /// Without `.` or `..`, which the ignore rules could not match.
    fn absolute(&self, path: &str) -> PathBuf {
        let mut whole = if path.starts_with('/') {
            PathBuf::from("/")
        } else {
            self.root.clone()
        };
        for part in path::parts(path) {
            if part == ".." {
                whole.pop();
            } else {
                whole.push(part);
            }
        }
        whole
    }

    fn rules_in(&self, folder: &Path) -> Arc<IgnoreRules> {
        self.ignores.of(folder, &self.root)
    }

    /// The rules above a listed folder decide what it holds too.
    fn note_rules_above(&self, folder: &Path, rules: &IgnoreRules) {
        let Some(top) = &rules.repository else { return };
        let mut seen = locked(&self.seen);
        if !folder
            .parent()
            .is_some_and(|parent| seen.folders.contains(parent))
        {
            let above = folder
                .ancestors()
                .skip(1)
                .take_while(|above| above.starts_with(top));
            seen.files.extend(above.map(|above| above.join(GITIGNORE)));
        }
    }

    /// The paths that have come into an index or left it.
    fn refresh_indexes(&self) -> Vec<String> {
        let mut differing = Vec::new();
        for (top, old) in locked(&self.indexes).iter_mut() {
            locked(&self.seen).files.insert(old.index.clone());
            if stamp_of(&old.index) != old.stamp {
                let new = TrackedFiles::read(top);
                let paths = new.lacked_by(old).chain(old.lacked_by(&new));
                differing.extend(paths.map(|path| super::relative(&self.root, &top.join(path))));
                *old = new;
            }
        }
        differing
    }
}

impl Tree for Disk {
    fn occupant(&self, path: &str) -> Result<Occupant> {
        let file = self.root.join(path);
        let metadata = fs::metadata(&file);
        locked(&self.seen).files.insert(file);
        match metadata {
            Ok(metadata) if metadata.is_dir() => Ok(Occupant::Folder),
            Ok(metadata) if metadata.is_file() => {
                Ok(Occupant::File(Version::Stamp(Stamp::of(&metadata))))
            }
            Ok(_) => {
                let problem = Problem::new(
                    "this is not a regular file",
                    "to read from a pipe, use `--input -`",
                );
                Err(problem.at(&Place::file(path)))
            }
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(Occupant::Missing)
            }
            Err(error) => Err(Problem::io("read the file", path.as_ref(), &error)),
        }
    }

    fn version(&self, path: &str) -> Option<Version> {
        let metadata = fs::symlink_metadata(self.root.join(path)).ok()?;
        if metadata.is_file() {
            return Some(Version::Stamp(Stamp::of(&metadata)));
        }
        match self.occupant(path) {
            Ok(Occupant::File(version)) => Some(version),
            _ => None,
        }
    }

    fn read_start(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = File::open(self.root.join(path))?;
        let size = file.metadata()?.len().min(limit) as usize;
        let mut bytes = Vec::new();
        if size >= LARGE_FILE {
            bytes = std::mem::take(&mut *locked(&self.spare));
            bytes.clear();
        }
        // A little more, so that neither finding the end nor the next edit needs further room.
        if bytes.capacity() <= size {
            bytes = Vec::new();
            bytes.try_reserve_exact(size + size / 64 + 1)?;
        }
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn give_back(&self, bytes: Vec<u8>) {
        if bytes.capacity() >= LARGE_FILE {
            *locked(&self.spare) = bytes;
        }
    }

    fn children(&self, folder: &str) -> io::Result<Vec<Child>> {
        let whole = self.absolute(folder);
        let entries: Vec<fs::DirEntry> = fs::read_dir(&whole)?.flatten().collect();
        let named: Vec<(String, bool)> = entries
            .iter()
            .filter_map(|entry| {
                Some((
                    entry.file_name().into_string().ok()?,
                    entry.file_type().ok()?.is_dir(),
                ))
            })
            .collect();
        let rules = self.rules_in(&whole);
        self.note_rules_above(&whole, &rules);
        let children = named.iter().map(|(name, is_folder)| Child {
            path: path::child(folder, name),
            is_folder: *is_folder,
            is_ignored: rules.ignore(&whole.join(name), *is_folder),
        });
        let children = children.collect();
        locked(&self.seen).folders.insert(whole);
        Ok(children)
    }

    fn child(&self, path: &str) -> Option<Child> {
        let whole = self.absolute(path);
        let is_folder = fs::symlink_metadata(&whole).ok()?.is_dir();
        let rules = self.rules_in(whole.parent()?);
        Some(Child {
            path: path.to_owned(),
            is_folder,
            is_ignored: rules.ignore(&whole, is_folder),
        })
    }

    fn place_in_git(&self, folder: &str) -> PlaceInGit {
        let whole = self.absolute(folder);
        let is_in_one = |folder: &Path| self.rules_in(folder).repository.is_some();
        match &self.rules_in(&whole).repository {
            None => PlaceInGit::Outside,
            Some(top) if **top == *whole && whole.parent().is_some_and(is_in_one) => {
                PlaceInGit::Submodule
            }
            Some(_) => PlaceInGit::Inside,
        }
    }

    fn is_tracked(&self, path: &str) -> Option<bool> {
        let whole = self.absolute(path);
        let top = self.rules_in(whole.parent()?).repository.clone()?;
        let mut indexes = locked(&self.indexes);
        let tracked = indexes.entry(top.clone()).or_insert_with(|| {
            let tracked = TrackedFiles::read(&top);
            locked(&self.seen).files.insert(tracked.index.clone());
            tracked
        });
        let inner = super::relative(&top, &whole);
        // A folder that git has as a file is a link, and git knows only what it leads to.
        if path::ancestors(path::folder(&inner)).any(|above| tracked.has_file(above)) {
            let real = crate::os::paths::in_real_folder(&whole)?;
            return Some(tracked.has(&super::relative(&top, &real)));
        }
        Some(tracked.has(&inner))
    }

    fn take_touched(&self) -> Touched {
        let mut touched = locked(&self.touched).take().unwrap_or_default();
        let from_index = self.refresh_indexes();
        if let Touched::Only(paths) = &mut touched {
            paths.extend(from_index);
            // A folder that has come back may bring other rules with it.
            if paths.iter().any(|path| self.root.join(path).is_dir()) {
                self.ignores.clear();
            }
            if !paths
                .iter()
                .any(|path| matches!(path::name(path), GITIGNORE | ".git"))
            {
                return touched;
            }
        }
        self.ignores.clear();
        locked(&self.seen).is_partial = false;
        Touched::Anything
    }
}
