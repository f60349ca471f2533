//! Patterns over the names of nodes.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::problem::{Problem, Result};
use crate::text;

/// The characters that make a word a glob.
pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A set of patterns. Letter case is ignored, and `*` matches `/` too.
#[derive(Clone, Debug, Default)]
pub struct Globs {
    patterns: Vec<String>,
    /// What each pattern starts with. Testing that first spares thousands of overrides their
    /// search for each of thousands of names.
    prefixes: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(patterns: &[impl AsRef<str>]) -> Result<Self> {
        let mut globs = Self::default();
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = text::clean(pattern.as_ref());
            let glob = GlobBuilder::new(&pattern)
                .case_insensitive(true)
                .backslash_escape(true)
                .build();
            set.add(glob.map_err(refusal)?);
            globs
                .prefixes
                .push(pattern.chars().take_while(is_plain).collect());
            globs.patterns.push(pattern.into());
        }
        globs.set = set.build().map_err(refusal)?;
        Ok(globs)
    }

    pub fn matches(&self, name: &str) -> bool {
        let may_match = self.prefixes.iter().any(|prefix| {
            let start = name.as_bytes().get(..prefix.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
        });
        may_match && self.set.is_match(name)
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

pub fn is_glob(word: &str) -> bool {
    word.contains(WILDCARDS)
}

fn is_plain(c: &char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(*c)
}

fn refusal(error: globset::Error) -> Problem {
    let hint = "use `*`, `?`, `[abc]` or `{a,b}`; a `\\` makes the next character plain";
    Problem::new(error.to_string(), hint)
}
