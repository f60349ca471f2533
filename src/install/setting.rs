//! A change to the repository's git config, which can be told without being made.

use crate::os::git::Git;
use crate::problem::Result;

/// A key in git's config that forge sets.
#[derive(Clone, Copy)]
pub(super) struct GitKey {
    pub name: &'static str,
    /// What follows "so that".
    pub purpose: &'static str,
}

/// A change to one key of forge's own.
pub struct GitSetting {
    git: Git,
    key: GitKey,
    /// `None` unsets it.
    value: Option<String>,
}

impl GitSetting {
    /// `None` if the key has this value already.
    pub(super) fn change(git: &Git, key: GitKey, value: Option<String>) -> Option<Self> {
        (git.local_setting(key.name) != value).then(|| Self {
            git: git.clone(),
            key,
            value,
        })
    }

    pub fn apply(&self) -> Result<()> {
        let arguments = match &self.value {
            Some(value) => ["config", "--local", self.key.name, value],
            None => ["config", "--local", "--unset", self.key.name],
        };
        self.git.run(&arguments, b"").map(drop)
    }

    pub fn describe(&self, dry_run: bool) -> String {
        let would = if dry_run { "would " } else { "" };
        let GitKey { name, purpose } = self.key;
        match self.value {
            Some(_) => format!("{would}set {name} in git's config, so that {purpose}\n"),
            None => format!("{would}unset {name} in git's config\n"),
        }
    }
}
