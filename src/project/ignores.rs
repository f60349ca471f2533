//! The `.gitignore` rules that hold in a folder. Only rules that every checkout has count, so
//! that all checkouts find the same files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use ignore::gitignore::Gitignore;

use crate::os::mutex::locked;

pub const GITIGNORE: &str = ".gitignore";

/// The rules of one folder, and those of the folders above it in its repository.
#[derive(Default)]
pub struct IgnoreRules {
    own: Option<Gitignore>,
    above: Option<Arc<IgnoreRules>>,
    /// The top of the repository that holds the folder.
    pub repository: Option<Arc<Path>>,
}

impl IgnoreRules {
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let levels = std::iter::successors(Some(self), |rules| rules.above.as_deref());
        let mut verdicts =
            levels.filter_map(|rules| Some(rules.own.as_ref()?.matched(path, is_folder)));
        verdicts
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }
}

/// The rules of each folder that has been asked about, by its absolute path.
#[derive(Default)]
pub struct KnownIgnores(Mutex<HashMap<PathBuf, Arc<IgnoreRules>>>);

impl KnownIgnores {
    pub fn clear(&self) {
        locked(&self.0).clear();
    }

    pub fn of(&self, folder: &Path, root: &Path) -> Arc<IgnoreRules> {
        if let Some(known) = locked(&self.0).get(folder) {
            return known.clone();
        }
        let has_gitignore = folder.join(GITIGNORE).is_file();
        let has_repository = folder.join(".git").exists();
        let parent = folder.parent().filter(|_| !has_repository);
        let above = parent.map(|parent| self.of(parent, root));
        // Outside git, the rules above the project are somebody else's.
        let above = above.filter(|above| above.repository.is_some() || folder != root);
        let rules = match above {
            Some(above) if !has_gitignore => above,
            above => Arc::new(IgnoreRules {
                own: has_gitignore.then(|| Gitignore::new(folder.join(GITIGNORE)).0),
                repository: match &above {
                    Some(above) => above.repository.clone(),
                    None => has_repository.then(|| folder.into()),
                },
                above,
            }),
        };
        locked(&self.0).insert(folder.to_owned(), rules.clone());
        rules
    }
}
