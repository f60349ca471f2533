//! The files that a glob names.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use globset::{GlobBuilder, GlobMatcher};

use super::listing::{Listing, ListingRules, may_be_omitted};
use super::tree::{Occupant, Tree};
use crate::graph::WILDCARDS;
use crate::os::mutex::locked;
use crate::problem::{Problem, Result};
use crate::text::{Text, path};

/// A glob over paths, and the part of a tree that it can reach.
#[derive(Clone, Debug)]
pub struct PathGlob {
    pub matcher: GlobMatcher,
    pub rules: ListingRules,
}

impl PathGlob {
    /// `None` if the pattern is a plain path.
    pub fn new(pattern: &str) -> Result<Option<Self>> {
        Self::with_plain_start(pattern, 0)
    }

    /// The first `length` bytes of the pattern stand for themselves.
    fn with_plain_start(pattern: &str, length: usize) -> Result<Option<Self>> {
        let (start, rest) = pattern.split_at(length);
        let Some(wild) = rest.find(WILDCARDS) else {
            return Ok(None);
        };
        let escaped = globset::escape(start) + rest;
        let glob = GlobBuilder::new(&escaped).literal_separator(true).build();
        let glob = glob.map_err(|error| {
            Problem::new(error.to_string(), "use `*`, `**`, `?`, `[abc]` or `{a,b}`")
        })?;
        let folder = path::folder(&pattern[..length + wild]);
        let below = path::parts(pattern).skip(path::parts(folder).count());
        let is_plain = !path::parts(pattern).any(may_be_omitted);
        let rules = ListingRules {
            folder: folder.to_owned(),
            levels: (!pattern.contains("**")).then(|| below.clone().count()),
            spelled: below.filter(|_| !is_plain).map(str::to_owned).collect(),
            ..ListingRules::default()
        };
        Ok(Some(Self {
            matcher: glob.compile_matcher(),
            rules,
        }))
    }
}

/// Answers many globs while a tree stays as it is. Those that look in one place share a walk, since
/// each function of a cloud stack may search the whole project for its handler.
#[derive(Default)]
pub struct GlobSearch(Mutex<HashMap<GlobPlace, Arc<WalkedFiles>>>);

/// Where a glob looks: all that its rules for a walk differ in.
#[derive(PartialEq, Eq, Hash)]
struct GlobPlace {
    folder: String,
    spelled: Vec<String>,
    levels: Option<usize>,
}

/// The files of one walk, by their names up to the first dot, and then by their folders' names.
#[derive(Default)]
struct WalkedFiles(HashMap<Text, HashMap<Text, Vec<String>>>);

impl WalkedFiles {
    fn add(&mut self, file: String) {
        let by_folder = self.0.entry(start_of_name(&file).into()).or_default();
        let folder = path::name(path::folder(&file));
        by_folder.entry(folder.into()).or_default().push(file);
    }

    fn candidates_for(&self, pattern: &str) -> Vec<&String> {
        let Some(start) = fixed_start_of_name(pattern) else {
            return self
                .0
                .values()
                .flat_map(HashMap::values)
                .flatten()
                .collect();
        };
        let namesakes = self.0.get(start).into_iter();
        let folder = path::name(path::folder(pattern));
        if folder.contains(WILDCARDS) || folder.contains('\\') {
            return namesakes.flat_map(HashMap::values).flatten().collect();
        }
        namesakes
            .filter_map(|all| all.get(folder))
            .flatten()
            .collect()
    }
}

impl GlobSearch {
    /// The files that a path or a glob names, in order.
    pub fn matching(&self, tree: &dyn Tree, pattern: &str) -> Result<Vec<String>> {
        let plain = folder_with_brackets(tree, pattern).map_or(0, str::len);
        let Some(glob) = PathGlob::with_plain_start(pattern, plain)? else {
            let is_there = tree.occupant(pattern)? != Occupant::Missing;
            return Ok(Vec::from_iter(is_there.then(|| pattern.to_owned())));
        };
        // So that the daemon sees the folder come, if it is not there yet.
        tree.occupant(&glob.rules.folder)?;
        let files = self.files(tree, glob.rules)?;
        let found = files
            .candidates_for(pattern)
            .into_iter()
            .filter(|file| glob.matcher.is_match(file));
        let mut found: Vec<String> = found.cloned().collect();
        found.sort_unstable();
        Ok(found)
    }

    fn files(&self, tree: &dyn Tree, rules: ListingRules) -> Result<Arc<WalkedFiles>> {
        let place = GlobPlace {
            folder: rules.folder.clone(),
            spelled: rules.spelled.clone(),
            levels: rules.levels,
        };
        if let Some(known) = locked(&self.0).get(&place) {
            return Ok(known.clone());
        }
        // Without the lock, since a thread that waits for a walk takes on other readers' work.
        let listing = Listing::new(tree, rules)?;
        let mut files = WalkedFiles::default();
        for file in listing.files {
            files.add(file);
        }
        let files = Arc::new(files);
        locked(&self.0).insert(place, files.clone());
        Ok(files)
    }
}

/// The longest start of a pattern that only looks like a glob, since a folder has that very path.
/// Readers put the folder of their file in front of a glob, and it may be called `[old] infra`.
fn folder_with_brackets<'p>(tree: &dyn Tree, pattern: &'p str) -> Option<&'p str> {
    path::ancestors(path::folder(pattern))
        .filter(|folder| path::name(folder).contains(['[', '{', '}']) && !folder.contains('*'))
        .find(|folder| matches!(tree.occupant(folder), Ok(Occupant::Folder)))
}

fn start_of_name(path: &str) -> &str {
    path::name(path).split('.').next().unwrap_or_default()
}

/// `None` if the names of a glob's files may start in several ways.
fn fixed_start_of_name(pattern: &str) -> Option<&str> {
    let start = start_of_name(pattern);
    let before_name = &pattern[..pattern.len() - path::name(pattern).len()];
    let is_open =
        start.contains(WILDCARDS) || start.contains('\\') || before_name.contains(['{', '[']);
    (!is_open).then_some(start)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_is_fixed_only_if_no_wildcard_reaches_its_start() {
        for (pattern, expected) in [
            ("**/pay/handler.{js,ts}", Some("handler")),
            ("*/.env", Some("")),
            ("deploy/*.yaml", None),
            ("**/values-?.yaml", None),
            ("{a/one.yaml,b/two.yaml}", None),
        ] {
            assert_eq!(super::fixed_start_of_name(pattern), expected, "{pattern}");
        }
    }
}
