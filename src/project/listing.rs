//! The one walk over a tree, and its rules for what to leave out. The disk, git's index and any
//! commit therefore give the same files for the same content.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::tree::{Child, PlaceInGit, Tree, below};
use crate::config::PathPatterns;
use crate::problem::{Place, Problem, Result};
use crate::text::{self, path};

/// Folders that hold other people's files, or files for tests.
const FOREIGN_FOLDERS: [&str; 8] = [
    "node_modules",
    "vendor",
    "target",
    "testdata",
    "fixtures",
    "__pycache__",
    "site-packages",
    "bower_components",
];
/// Hidden folders that may hold a CODEOWNERS.
const HOSTING_FOLDERS: [&str; 2] = [".github", ".gitlab"];
const MAX_DEPTH: usize = 64;
/// More entries than this are no project. Outside git, so many are most likely a home folder.
const MAX_ENTRIES: usize = 2_000_000;
const MAX_ENTRIES_OUTSIDE_GIT: usize = 250_000;

/// Why a file or a folder is not looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    Excluded,
    Foreign,
    ForTests,
    TooDeep,
    Ignored,
    Encrypted,
    Submodule,
    /// Hidden, or deeper than a pattern reaches.
    Unasked,
    Output,
}

impl Omission {
    /// `None` for what nobody would expect to be read.
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Excluded => Some("`graph.exclude` leaves it out"),
            Self::Foreign => Some("such a folder holds other people's files, or data for tests"),
            Self::ForTests => Some("it is for tests"),
            Self::TooDeep => Some("it lies more than 64 folders deep"),
            Self::Ignored => Some("git ignores it"),
            Self::Encrypted => Some("git stores it encrypted, or outside the repository"),
            Self::Submodule => Some("it is a submodule that `graph.repositories` does not name"),
            Self::Unasked | Self::Output => None,
        }
    }

    /// Whether what is left out may well be part of the system.
    pub fn may_hide_a_user(self) -> bool {
        matches!(self, Self::Encrypted | Self::Submodule | Self::TooDeep)
    }
}

/// Whether a walk may pass over something of this name, or what lies in it.
pub fn may_be_omitted(name: &str) -> bool {
    name.starts_with('.') || FOREIGN_FOLDERS.contains(&name)
}

/// Which part of a tree to list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ListingRules {
    pub folder: String,
    /// Names that count although they are hidden or foreign, because a glob spells them out.
    pub spelled: Vec<String>,
    /// How many levels to list; a glob without `**` reaches only so far.
    pub levels: Option<usize>,
    pub outputs: Vec<String>,
    pub exclude: PathPatterns,
    pub skips_tests: bool,
}

/// The files below one folder.
#[derive(Default)]
pub struct Listing {
    pub rules: ListingRules,
    pub files: BTreeSet<String>,
    /// Each with whether git ignores it, so that only what is tracked in it counts.
    folders: BTreeMap<String, bool>,
    /// Folders, and files that were not merely hidden or ignored.
    pub omitted: BTreeMap<String, Omission>,
    pub unreadable: BTreeMap<String, Problem>,
}

/// One thing that a walk came upon.
enum Sighting {
    File(String),
    Folder(String, bool),
    Omitted(String, Omission),
    Unreadable(Box<(String, Problem)>),
}

impl Listing {
    pub fn new(tree: &dyn Tree, rules: ListingRules) -> Result<Self> {
        let walk = TreeWalk::new(tree, &rules);
        let sightings = walk.folder(rules.folder.clone(), false);
        walk.check_size()?;
        let mut listing = Self {
            rules,
            ..Self::default()
        };
        listing.take_in(sightings);
        Ok(listing)
    }

    /// Looks again at one path and all below it. Returns the files that were or are there.
    pub fn refresh(&mut self, tree: &dyn Tree, touched: &str) -> Vec<String> {
        // A file that git has begun to track may lie in a folder that was left out.
        let is_known = |path: &&str| {
            *path != self.rules.folder && self.folders.contains_key(path::folder(path))
        };
        let Some(top) = path::ancestors(touched).find(is_known) else {
            return Vec::new();
        };
        let mut files: Vec<String> = self.files.extract_if(below(top), |_| true).collect();
        files.extend(self.files.take(top));
        remove_tree(&mut self.folders, top);
        remove_tree(&mut self.omitted, top);
        remove_tree(&mut self.unreadable, top);
        let is_in_ignored = self.folders.get(path::folder(top)) == Some(&true);
        let walk = TreeWalk::new(tree, &self.rules);
        let sightings = tree
            .child(top)
            .map(|child| walk.child(child, is_in_ignored));
        self.take_in(sightings.unwrap_or_default());
        files.extend(
            self.files
                .range(below(top))
                .chain(self.files.get(top))
                .cloned(),
        );
        files
    }

    fn take_in(&mut self, sightings: Vec<Sighting>) {
        let mut files = Vec::with_capacity(sightings.len());
        for sighting in sightings {
            match sighting {
                Sighting::File(path) => files.push(path),
                Sighting::Folder(path, is_ignored) => _ = self.folders.insert(path, is_ignored),
                Sighting::Unreadable(folder) => self.unreadable.extend([*folder]),
                Sighting::Omitted(path, omission) => {
                    if let Some(reason) = omission.reason() {
                        tracing::debug!("skipping {}: {reason}", text::clean(&path));
                        self.omitted.insert(path, omission);
                    }
                }
            }
        }
        if self.files.is_empty() {
            files.par_sort_unstable();
            self.files = files.into_iter().collect();
        } else {
            self.files.extend(files);
        }
    }
}

fn remove_tree<V>(map: &mut BTreeMap<String, V>, top: &str) {
    map.remove(top);
    map.extract_if(below(top), |_, _| true).for_each(drop);
}

/// One walk, on all cores.
struct TreeWalk<'a> {
    tree: &'a dyn Tree,
    rules: &'a ListingRules,
    entries: AtomicUsize,
    entries_outside_git: AtomicUsize,
}

impl<'a> TreeWalk<'a> {
    fn new(tree: &'a dyn Tree, rules: &'a ListingRules) -> Self {
        Self {
            tree,
            rules,
            entries: AtomicUsize::new(0),
            entries_outside_git: AtomicUsize::new(0),
        }
    }

    fn check_size(&self) -> Result<()> {
        let cause = if self.entries.load(Ordering::Relaxed) > MAX_ENTRIES {
            format!("there are more than {MAX_ENTRIES} files here")
        } else if self.entries_outside_git.load(Ordering::Relaxed) > MAX_ENTRIES_OUTSIDE_GIT {
            format!(
                "there are more than {MAX_ENTRIES_OUTSIDE_GIT} files here that are in no \
                 git repository"
            )
        } else {
            return Ok(());
        };
        let hint = "run forge in a project's own folder, or narrow it with `graph.sources` \
            or `graph.exclude`";
        Err(Problem::new(cause, hint).at(&Place::file(&self.rules.folder)))
    }

    fn folder(&self, folder: String, is_ignored: bool) -> Vec<Sighting> {
        if self.check_size().is_err() {
            return Vec::new();
        }
        let place = self.tree.place_in_git(&folder);
        if place == PlaceInGit::Submodule && folder != self.rules.folder {
            return vec![Sighting::Omitted(folder, Omission::Submodule)];
        }
        let children = match self.tree.children(&folder) {
            Ok(children) => children,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Vec::new(),
            Err(error) => {
                let problem = Problem::io("read the folder", folder.as_ref(), &error);
                return vec![Sighting::Unreadable((folder, problem).into())];
            }
        };
        self.entries.fetch_add(children.len(), Ordering::Relaxed);
        if place == PlaceInGit::Outside {
            self.entries_outside_git
                .fetch_add(children.len(), Ordering::Relaxed);
        }
        let (folders, files): (Vec<Child>, Vec<Child>) =
            children.into_iter().partition(|child| child.is_folder);
        let mut sightings: Vec<Sighting> = folders
            .into_par_iter()
            .flat_map_iter(|child| self.child(child, is_ignored))
            .collect();
        sightings.extend(
            files
                .into_iter()
                .flat_map(|child| self.child(child, is_ignored)),
        );
        sightings.push(Sighting::Folder(folder, is_ignored));
        sightings
    }

    fn child(&self, child: Child, is_in_ignored: bool) -> Vec<Sighting> {
        let is_ignored = is_in_ignored || child.is_ignored;
        match self.omission(&child, is_ignored) {
            Some(Omission::Ignored) if !child.is_folder => Vec::new(),
            Some(omission) => vec![Sighting::Omitted(child.path, omission)],
            None if child.is_folder => self.folder(child.path, is_ignored),
            None => vec![Sighting::File(child.path)],
        }
    }

    fn omission(&self, child: &Child, is_ignored: bool) -> Option<Omission> {
        let rules = self.rules;
        let name = path::name(&child.path);
        let is_spelled = rules.spelled.iter().any(|spelled| spelled == name);
        let level = || path::parts(&child.path).count() - path::parts(&rules.folder).count();
        if !is_spelled && is_hidden(child) || child.is_folder && rules.levels == Some(level()) {
            Some(Omission::Unasked)
        } else if child.is_folder && rules.outputs.contains(&child.path) {
            Some(Omission::Output)
        } else if rules.exclude.matches(&child.path, child.is_folder) {
            Some(Omission::Excluded)
        } else if child.is_folder && !is_spelled && FOREIGN_FOLDERS.contains(&name) {
            Some(Omission::Foreign)
        } else if rules.skips_tests && is_for_tests(name, child.is_folder) {
            Some(Omission::ForTests)
        } else if child.is_folder && level() > MAX_DEPTH {
            Some(Omission::TooDeep)
        } else if is_ignored && self.tree.is_tracked(&child.path) != Some(true) {
            Some(Omission::Ignored)
        } else if child.is_encrypted {
            Some(Omission::Encrypted)
        } else {
            None
        }
    }
}

fn is_hidden(child: &Child) -> bool {
    let name = path::name(&child.path);
    if HOSTING_FOLDERS.contains(&path::name(path::folder(&child.path))) {
        return name != "CODEOWNERS";
    }
    let is_wanted = if child.is_folder {
        HOSTING_FOLDERS.contains(&name)
    } else {
        name.starts_with(".env")
    };
    name.starts_with('.') && !is_wanted
}

/// Such as `tests`, `Orders.UnitTests` or `docker-compose-e2e.yml`: what is there is not the
/// system.
fn is_for_tests(name: &str, is_folder: bool) -> bool {
    let is_test_word = |word: &str| matches!(word, "test" | "tests" | "e2e");
    if is_folder {
        let is_suite = name.trim_end_matches('_').ends_with("tests")
            || name.ends_with("Tests")
            || name.ends_with(".Test");
        return is_suite
            && text::words(name)
                .last()
                .is_some_and(|last| is_test_word(last))
            || name.split('.').any(is_test_word);
    }
    let separators: &[char] = if name.contains("compose") {
        &['.', '-', '_']
    } else {
        &['.']
    };
    name.split(separators).any(is_test_word)
}
