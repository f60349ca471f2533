//! A change to the repository's git config, which can be told without being made.

use crate::os::git::Git;
use crate::problem::{Problem, Result};

/// A key in git's config that forge sets.
#[derive(Clone, Copy)]
pub(super) struct GitKey {
    pub name: &'static str,
    /// What follows "so that".
    pub purpose: &'static str,
}

/// A change to one key.
pub struct GitSetting {
    git: Git,
    key: String,
    purpose: &'static str,
    /// `None` unsets it.
    value: Option<String>,
}

impl GitSetting {
    /// For a key of forge's own. `None` if it has this value already.
    pub(super) fn change(git: &Git, key: GitKey, value: Option<String>) -> Option<Self> {
        Self::new(git, key.name, key.purpose, value)
    }

    fn new(git: &Git, key: &str, purpose: &'static str, value: Option<String>) -> Option<Self> {
        (local_value(git, key) != value).then(|| Self {
            git: git.clone(),
            key: key.to_owned(),
            purpose,
            value,
        })
    }

    /// For a key of git's own. A value of the user's wins, in whichever file it is and whenever it
    /// was set. A copy under `forge.` shows which value is ours.
    pub(super) fn borrow(git: &Git, key: GitKey, mut value: Option<String>) -> Vec<Self> {
        let copy = format!("forge.{}", key.name);
        let ours = local_value(git, &copy);
        let values = git.run(&["config", "--get-all", key.name], b"");
        let values = values.unwrap_or_default();
        if let Some(theirs) = values.lines().rfind(|set| Some(*set) != ours.as_deref())
            && value.take().is_some_and(|wanted| wanted != theirs)
        {
            warn_of_users_value(key);
        }
        let local = local_value(git, key.name);
        let mut changes = Vec::new();
        let purpose = "uninstalling removes only forge's value";
        changes.extend(Self::new(git, &copy, purpose, value.clone()));
        if local.is_none() || local == ours {
            changes.extend(Self::change(git, key, value));
        }
        changes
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
        let Self { key, purpose, .. } = self;
        match self.value {
            Some(_) => format!("{would}set {key} in git's config, so that {purpose}\n"),
            None => format!("{would}unset {key} in git's config\n"),
        }
    }
}

fn local_value(git: &Git, key: &str) -> Option<String> {
    git.line(&["config", "--local", key]).ok()
}

fn warn_of_users_value(GitKey { name, purpose }: GitKey) {
    let cause = format!("{name} is set already and stays so; forge would set it so that {purpose}");
    let hint = "if you can do without your value, unset it and install again";
    tracing::warn!("{}", Problem::new(cause, hint));
}
