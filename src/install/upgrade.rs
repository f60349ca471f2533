//! Removes the git settings of forge 0.1.0 that changed how git treats the user's own files.

use std::fs;

use super::driver::ATTRIBUTES_FILE;
use super::edit::Edit;
use crate::os::git::Git;
use crate::output::merge::ATTRIBUTE;
use crate::problem::Result;
use crate::text;

/// Keys of git's own. A copy under `forge.` has the value that forge gave each.
const BORROWED_KEYS: [&str; 2] = ["core.fsmonitor", "merge.renormalize"];
const FILTER_KEY: &str = "filter.forge.process";
const FILTER_ATTRIBUTE: &str = "filter=forge";
/// What the commands behind those keys left in git's folder.
const STATE_FILES: [&str; 2] = ["forge-begun", "forge-versions"];

/// The entries of a clone's config that are to go, each with its value.
pub struct OldSettings {
    git: Git,
    entries: Vec<(String, String)>,
}

impl OldSettings {
    /// `None` if the clone has none.
    pub fn find(git: &Git) -> Option<Self> {
        let listing = git.run(&["config", "--local", "--list", "-z"], b"").ok()?;
        let all: Vec<(&str, &str)> = listing
            .split('\0')
            .filter_map(|entry| entry.split_once('\n'))
            .collect();
        let is_copy = |key: &str| {
            key.strip_prefix("forge.")
                .is_some_and(|key| BORROWED_KEYS.contains(&key))
        };
        let is_ours = |&&(key, value): &&(&str, &str)| {
            key == FILTER_KEY
                || is_copy(key)
                || BORROWED_KEYS.contains(&key) && all.contains(&(&format!("forge.{key}"), value))
        };
        let ours = all.iter().filter(is_ours);
        let mut entries: Vec<_> = ours
            .map(|&(key, value)| (key.to_owned(), value.to_owned()))
            .collect();
        // The copies go last, so that a run that is cut short can be repeated.
        entries.sort_by_key(|(key, _)| (is_copy(key), key.clone()));
        entries.dedup();
        (!entries.is_empty()).then(|| Self {
            git: git.clone(),
            entries,
        })
    }

    pub fn remove(&self) -> Result<()> {
        let filtered = format!("{ATTRIBUTE} {FILTER_ATTRIBUTE}");
        let attributes = Edit::of(&self.git.shared_file(ATTRIBUTES_FILE)?, |text| {
            Some(text?.replace(&filtered, ATTRIBUTE))
        })?;
        attributes.apply()?;
        for (key, value) in &self.entries {
            let unset = ["config", "--local", "--fixed-value", "--unset-all"];
            self.git.run(&[&unset[..], &[key, value]].concat(), b"")?;
        }
        for file in STATE_FILES {
            _ = fs::remove_file(self.git.own_file(file));
        }
        Ok(())
    }

    pub fn describe(&self, dry_run: bool) -> String {
        let keys: Vec<&str> = self.entries.iter().map(|(key, _)| key.as_str()).collect();
        let verb = if dry_run { "would remove" } else { "removed" };
        let keys = text::in_prose(&keys);
        format!("{verb} {keys} from git's config, where an earlier forge had set them")
    }
}
