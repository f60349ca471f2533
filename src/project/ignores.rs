//! What git's pattern files say of the paths in a folder: which are ignored, and which have a filter.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::encryption::{GITATTRIBUTES, filter_patterns};
use crate::os::git::Git;
use crate::os::mutex::locked;

const GITIGNORE: &str = ".gitignore";
/// The files whose change can change which other files count.
pub const GIT_PATTERN_FILES: [&str; 2] = [GITIGNORE, GITATTRIBUTES];

pub fn is_git_pattern_file(path: &Path) -> bool {
    GIT_PATTERN_FILES.iter().any(|name| path.ends_with(name))
}

/// The rules of one folder, and those of the folders above it in its repository.
#[derive(Default)]
pub struct IgnoreRules {
    ignored: Option<Gitignore>,
    filtered: Option<Gitignore>,
    above: Option<Arc<IgnoreRules>>,
    /// The top of the repository that holds the folder.
    pub repository: Option<Arc<Path>>,
}

impl IgnoreRules {
    /// The rules that only this clone has: those in git's own folder, and the user's global ones.
    fn of_clone(top: &Path) -> Self {
        let info = Git::around(top).map(|git| git.info_folder());
        let info = info.unwrap_or_default();
        let mut ignored = GitignoreBuilder::new(top);
        for file in gitconfig_excludes_path()
            .into_iter()
            .chain([info.join("exclude")])
        {
            ignored.add(file);
        }
        Self {
            ignored: ignored.build().ok().filter(|rules| !rules.is_empty()),
            filtered: filter_patterns(&info.join("attributes"), top),
            above: None,
            repository: Some(top.into()),
        }
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        self.match_nearest(path, is_folder, |rules| rules.ignored.as_ref())
    }

    pub fn filter(&self, file: &Path) -> bool {
        self.match_nearest(file, false, |rules| rules.filtered.as_ref())
    }

    fn match_nearest(
        &self,
        path: &Path,
        is_folder: bool,
        patterns: impl Fn(&Self) -> Option<&Gitignore>,
    ) -> bool {
        let levels = std::iter::successors(Some(self), |rules| rules.above.as_deref());
        let mut verdicts =
            levels.filter_map(|rules| Some(patterns(rules)?.matched(path, is_folder)));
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
        let above = match folder.join(".git").exists() {
            true => Some(IgnoreRules::of_clone(folder).into()),
            false => folder.parent().map(|parent| self.of(parent, root)),
        };
        // Outside git, the rules above the project are somebody else's.
        let above = above.filter(|above| above.repository.is_some() || folder != root);
        let repository = above.as_ref().and_then(|above| above.repository.clone());
        let gitignore = Some(folder.join(GITIGNORE)).filter(|file| file.is_file());
        let ignored = gitignore.map(|file| Gitignore::new(file).0);
        let filtered = repository
            .as_ref()
            .and_then(|_| filter_patterns(&folder.join(GITATTRIBUTES), folder));
        let rules = match above {
            Some(above) if ignored.is_none() && filtered.is_none() => above,
            above => Arc::new(IgnoreRules {
                ignored,
                filtered,
                above,
                repository,
            }),
        };
        locked(&self.0).insert(folder.to_owned(), rules.clone());
        rules
    }

    /// Whether a file is ignored, itself or by a folder above it.
    pub fn ignore_at_any_level(&self, file: &Path, root: &Path) -> bool {
        let mut levels = file
            .ancestors()
            .take_while(|level| !level.join(".git").exists());
        levels.any(|level| {
            let rules = level.parent().map(|folder| self.of(folder, root));
            rules.is_some_and(|rules| {
                let counts = rules.repository.is_some() || level != root && level.starts_with(root);
                counts && rules.ignore(level, level != file)
            })
        })
    }
}
