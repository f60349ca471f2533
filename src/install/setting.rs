//! A change to the repository's git config, which can be told without being made.

use crate::os::git::Git;
use crate::problem::{Problem, Result};

/// A change to one key.
pub struct GitSetting {
    git: Git,
    key: String,
    /// `None` unsets it.
    value: Option<String>,
}

impl GitSetting {
    /// For a key of forge's own. `None` if it has this value already.
    pub(super) fn change(git: &Git, key: &str, value: Option<String>) -> Option<Self> {
        let old = git.line(&["config", "--local", key]).ok();
        (old != value).then(|| Self {
            git: git.clone(),
            key: key.to_owned(),
            value,
        })
    }

    /// For a key of git's own. A value of the user's stays, and `loss` says what that costs. A copy
    /// under `forge.` shows which value is ours.
    pub(super) fn borrow(git: &Git, key: &str, value: Option<String>, loss: &str) -> Vec<Self> {
        let copy = format!("forge.{key}");
        let old = git.line(&["config", key]).ok();
        if old.is_none() || old == git.line(&["config", &copy]).ok() {
            let changes = [&copy, key].map(|key| Self::change(git, key, value.clone()));
            return changes.into_iter().flatten().collect();
        }
        if value.is_some() && value != old {
            let cause = format!("{key} is set already and stays so, but {loss}");
            let hint = "if you can do without it, unset it and install again";
            tracing::warn!("{}", Problem::new(cause, hint));
        }
        Vec::from_iter(Self::change(git, &copy, None))
    }

    pub fn apply(&self) -> Result<()> {
        let arguments = match &self.value {
            Some(value) => ["config", "--local", &self.key, value],
            None => ["config", "--local", "--unset", &self.key],
        };
        self.git.run(&arguments, b"").map(drop)
    }

    pub fn describe(&self, dry_run: bool) -> String {
        let would = if dry_run { "would " } else { "" };
        let verb = if self.value.is_some() { "set" } else { "unset" };
        format!("{would}{verb} {} in git's config\n", self.key)
    }
}
