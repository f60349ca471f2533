//! The project's files on disk. It notes what was looked at, which is what the daemon must watch.
//!
//! What a sparse checkout leaves out is read from git instead.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::encryption;
use super::ignores::{GIT_PATTERN_FILES, IgnoreRules, KnownIgnores};
use super::index::Index;
use super::stored::StoredFiles;
use super::tree::{Child, Occupant, PlaceInGit, Touched, Tree, Version};
use crate::os::git::Git;
use crate::os::mutex::locked;
use crate::os::paths;
use crate::os::paths::relative;
use crate::os::stamp::Stamp;
use crate::problem::{Place, Problem, Result};
use crate::read;
use crate::text::path;

/// The work tree.
pub struct Disk {
    root: PathBuf,
    seen: Mutex<Seen>,
    ignores: KnownIgnores,
    /// By the top of each repository that has been asked about.
    indexes: Mutex<HashMap<Arc<Path>, Arc<Index>>>,
    /// `None` if nobody has vouched for anything since the last load.
    touched: Mutex<Option<Touched>>,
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

impl Disk {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            seen: Mutex::default(),
            ignores: KnownIgnores::default(),
            indexes: Mutex::default(),
            touched: Mutex::default(),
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
            let files = above.flat_map(|above| GIT_PATTERN_FILES.map(|file| above.join(file)));
            seen.files.extend(files);
        }
    }

    /// The index of the repository that holds a folder, with the repository's top.
    fn index_of(&self, folder: &Path) -> Option<(Arc<Path>, Arc<Index>)> {
        let top = self.rules_in(folder).repository.clone()?;
        let mut indexes = locked(&self.indexes);
        if !indexes.contains_key(&top) {
            let index = Index::open(Git::around(&top)?, &self.root);
            indexes.insert(top.clone(), index.into());
        }
        let index = indexes.get(&top)?.clone();
        Some((top, index))
    }

    /// As [`Self::index_of`], for a question whose answer the daemon must keep fresh.
    fn watched_index_of(&self, folder: &Path) -> Option<(Arc<Path>, Arc<Index>)> {
        let (top, index) = self.index_of(folder)?;
        if !index.is_in_use() || index.skipped.is_some() {
            locked(&self.seen).files.insert(index.file.clone());
        }
        Some((top, index))
    }

    /// What a sparse checkout leaves out of the repository that holds a folder.
    fn skipped_around(&self, folder: &Path) -> Option<Arc<StoredFiles>> {
        self.index_of(folder)?.1.skipped.as_ref()?;
        self.watched_index_of(folder)?.1.skipped.clone()
    }

    /// For a path at which the disk has nothing.
    fn skipped_occupant(&self, path: &str) -> Occupant {
        let whole = self.absolute(path);
        let skipped = whole.parent().and_then(|up| self.skipped_around(up));
        skipped.map_or(Occupant::Missing, |all| all.occupant(&all.resolve(path)))
    }

    fn read_skipped(&self, path: &str, limit: u64) -> Option<io::Result<Vec<u8>>> {
        let skipped = self.skipped_around(self.absolute(path).parent()?)?;
        Some(skipped.read(skipped.entry(&skipped.resolve(path))?, limit))
    }

    /// The names in a folder, each with whether it is a folder.
    fn names_in(&self, folder: &str) -> io::Result<Vec<(String, bool)>> {
        let whole = self.absolute(folder);
        let skipped = self.skipped_around(&whole).map(|all| all.names_in(folder));
        let mut names = skipped.unwrap_or_default();
        let entries = match fs::read_dir(&whole) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !names.is_empty() => {
                return Ok(names);
            }
            entries => entries?,
        };
        let has_skipped = !names.is_empty();
        names.extend(entries.flatten().filter_map(|entry| {
            let is_folder = entry.file_type().ok()?.is_dir();
            Some((entry.file_name().into_string().ok()?, is_folder))
        }));
        if has_skipped {
            names.sort_unstable();
            names.dedup_by(|one, other| one.0 == other.0);
        }
        locked(&self.seen).folders.insert(whole);
        Ok(names)
    }

    /// A submodule that is not checked out is a folder that git has as one entry.
    fn is_absent_submodule(&self, top: &Path, folder: &Path) -> bool {
        top.join(".gitmodules").exists()
            && !folder.is_symlink()
            && self
                .watched_index_of(folder)
                .is_some_and(|(_, index)| index.has_file(&relative(top, folder)))
    }

    fn as_child(&self, path: String, whole: &Path, is_folder: bool, rules: &IgnoreRules) -> Child {
        Child {
            is_ignored: rules.ignore(whole, is_folder),
            is_encrypted: !is_folder
                && rules.filter(whole)
                && read::may_be_a_source(&path)
                && self.is_encrypted(&path),
            is_folder,
            path,
        }
    }

    fn is_encrypted(&self, path: &str) -> bool {
        self.is_encrypted_as(path, || {
            let whole = self.absolute(path);
            let (top, index) = self.watched_index_of(whole.parent()?)?;
            index.content(&relative(&top, &whole))
        })
    }

    /// Whether a file has a filter, and git's bytes for it hide its content. Until git has any,
    /// the filter is taken to encrypt.
    pub fn is_encrypted_as(&self, path: &str, stored: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        self.has_filter(path)
            && stored().is_none_or(|stored| {
                let checked_out = fs::read(self.absolute(path)).ok();
                encryption::hides_content(&stored, checked_out.as_deref())
            })
    }

    pub fn has_filter(&self, path: &str) -> bool {
        let whole = self.absolute(path);
        let rules = whole.parent().map(|folder| self.rules_in(folder));
        rules.is_some_and(|rules| rules.filter(&whole))
    }

    /// The paths that have come into an index or left it; `None` if any file may differ now.
    fn refresh_indexes(&self) -> Option<Vec<String>> {
        let mut differing = Some(Vec::new());
        for (top, old) in locked(&self.indexes).iter_mut() {
            if old.is_in_use() {
                locked(&self.seen).files.insert(old.file.clone());
            }
            let Some(new) = old.reopened(&self.root) else {
                continue;
            };
            let paths = old.differences(&new).into_iter();
            let paths = paths.map(|path| relative(&self.root, &top.join(path)));
            match &mut differing {
                Some(all) if !old.affects_any_file() && !new.affects_any_file() => {
                    all.extend(paths);
                }
                _ => differing = None,
            }
            *old = new.into();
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
                Ok(self.skipped_occupant(path))
            }
            Err(error) => Err(Problem::io("read the file", path.as_ref(), &error)),
        }
    }

    fn version(&self, path: &str) -> Option<Version> {
        let occupant = match fs::symlink_metadata(self.root.join(path)) {
            Ok(metadata) if metadata.is_file() => {
                return Some(Version::Stamp(Stamp::of(&metadata)));
            }
            // A link must not lead round the rules for what it points to.
            Ok(_) => self
                .occupant(path)
                .ok()
                .filter(|_| !self.is_private(path))?,
            Err(_) => self.skipped_occupant(path),
        };
        match occupant {
            Occupant::File(version) => Some(version),
            _ => None,
        }
    }

    fn read_start(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = match File::open(self.root.join(path)) {
            Ok(file) => file,
            Err(error) => return self.read_skipped(path, limit).unwrap_or(Err(error)),
        };
        let size = file.metadata()?.len().min(limit) as usize;
        let mut bytes = Vec::new();
        // One more, so that finding the end needs no further room.
        bytes.try_reserve_exact(size.saturating_add(1))?;
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn children(&self, folder: &str) -> io::Result<Vec<Child>> {
        let whole = self.absolute(folder);
        let rules = self.rules_in(&whole);
        self.note_rules_above(&whole, &rules);
        let children = self.names_in(folder)?.into_iter().map(|(name, is_folder)| {
            let path = path::child(folder, &name);
            self.as_child(path, &whole.join(name), is_folder, &rules)
        });
        Ok(children.collect())
    }

    fn child(&self, path: &str) -> Option<Child> {
        let whole = self.absolute(path);
        let is_folder = match (fs::symlink_metadata(&whole), self.skipped_occupant(path)) {
            (Ok(metadata), _) => metadata.is_dir(),
            (Err(_), Occupant::Missing) => return None,
            (Err(_), skipped) => skipped == Occupant::Folder,
        };
        let rules = self.rules_in(whole.parent()?);
        Some(self.as_child(path.to_owned(), &whole, is_folder, &rules))
    }

    fn place_in_git(&self, folder: &str) -> PlaceInGit {
        let whole = self.absolute(folder);
        let is_in_one = |folder: &Path| self.rules_in(folder).repository.is_some();
        match &self.rules_in(&whole).repository {
            None => PlaceInGit::Outside,
            Some(top) if **top == *whole && whole.parent().is_some_and(is_in_one) => {
                PlaceInGit::Submodule
            }
            Some(top) if self.is_absent_submodule(top, &whole) => PlaceInGit::Submodule,
            Some(_) => PlaceInGit::Inside,
        }
    }

    fn is_tracked(&self, path: &str) -> Option<bool> {
        let whole = self.absolute(path);
        let (top, tracked) = self.watched_index_of(whole.parent()?)?;
        let inner = relative(&top, &whole);
        // A folder that git has as a file is a link, and git knows only what it leads to.
        if path::ancestors(path::folder(&inner)).any(|above| tracked.has_file(above)) {
            let real = paths::in_real_folder(&whole)?;
            return Some(tracked.has(&relative(&top, &real)));
        }
        Some(tracked.has(&inner))
    }

    fn is_private(&self, path: &str) -> bool {
        let behind_links = paths::real(&self.absolute(path));
        let real = behind_links.map(|real| relative(&self.root, &real));
        let path = real.as_deref().unwrap_or(path);
        let is_ignored = self
            .ignores
            .ignore_at_any_level(&self.absolute(path), &self.root);
        is_ignored && self.is_tracked(path) != Some(true) || self.is_encrypted(path)
    }

    fn take_touched(&self) -> Touched {
        let mut touched = locked(&self.touched).take().unwrap_or_default();
        let from_index = self.refresh_indexes();
        if let (Touched::Only(paths), Some(from_index)) = (&mut touched, from_index) {
            paths.extend(from_index);
            // A folder that has come back may bring other rules with it.
            if paths.iter().any(|path| self.root.join(path).is_dir()) {
                self.ignores.clear();
            }
            let mut names = paths.iter().map(|path| path::name(path));
            if !names.any(|name| name == ".git" || GIT_PATTERN_FILES.contains(&name)) {
                return touched;
            }
        }
        self.ignores.clear();
        locked(&self.seen).is_partial = false;
        Touched::Anything
    }
}
