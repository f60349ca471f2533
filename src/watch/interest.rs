//! The paths whose events matter.
//!
//! A watch follows an inode, and editors save by rename. So folders are watched, never files: the
//! folder of every step on the way to a source, through any symbolic links.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::project::Seen;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What the loads so far have looked at, and the outputs. All paths are real ones.
#[derive(Default)]
pub struct Interest {
    pub root: PathBuf,
    sources: Steps,
    outputs: Steps,
}

/// Every step on the way to some files and folders.
#[derive(Default)]
struct Steps {
    steps: BTreeSet<PathBuf>,
    /// Folders whose entries all matter.
    listed: BTreeSet<PathBuf>,
    /// Those behind a link, which the project knows by other paths.
    linked: BTreeSet<PathBuf>,
}

/// What has just become of interest.
#[derive(Default)]
pub struct Additions {
    /// The folders that must be watched for what was seen.
    pub folders: BTreeSet<PathBuf>,
    /// The paths that nobody was listening for until now.
    pub paths: Vec<PathBuf>,
}

impl Interest {
    /// Takes in what a load saw. One that looked at everything replaces what was known.
    pub fn update(&mut self, root: &Path, seen: &Seen, outputs: &[PathBuf]) -> Additions {
        root.clone_into(&mut self.root);
        let mut sources = Steps::default();
        for file in &seen.files {
            sources.trace(root, file);
        }
        for folder in &seen.folders {
            sources.list(root, folder);
        }
        self.outputs = Steps::default();
        for folder in outputs {
            self.outputs.list(root, folder);
        }
        let new_steps = sources.steps.difference(&self.sources.steps);
        let additions = Additions {
            paths: new_steps
                .chain(sources.listed.difference(&self.sources.listed))
                .cloned()
                .collect(),
            folders: sources
                .folders()
                .chain(self.outputs.folders())
                .map(Path::to_owned)
                .collect(),
        };
        if seen.is_partial {
            self.sources.steps.extend(sources.steps);
            self.sources.listed.extend(sources.listed);
            self.sources.linked.extend(sources.linked);
        } else {
            self.sources = sources;
        }
        additions
    }

    /// Whether the path is on the way to a source or an output, or is a folder that holds some.
    pub fn is_step(&self, path: &Path) -> bool {
        self.leads_to_source(path) || self.outputs.steps.contains(path)
    }

    pub fn leads_to_source(&self, path: &Path) -> bool {
        path == self.root || self.sources.steps.contains(path) || self.sources.listed.contains(path)
    }

    pub fn is_among_sources(&self, path: &Path) -> bool {
        is_in(path, &self.sources.listed)
    }

    pub fn is_behind_a_link(&self, path: &Path) -> bool {
        self.sources.linked.contains(path) || is_in(path, &self.sources.linked)
    }

    pub fn is_about_outputs(&self, path: &Path) -> bool {
        self.outputs.steps.contains(path) || is_in(path, &self.outputs.listed)
    }

    /// Whether polling would see nothing in a folder either, as with the data of a bind mount.
    pub fn can_do_without(&self, folder: &Path) -> bool {
        let steps = self.sources.steps.iter().chain(&self.outputs.steps);
        let mut inside = steps.filter(|step| step.parent() == Some(folder));
        folder.read_dir().is_err() && !inside.any(|step| step.exists())
    }
}

fn is_in(path: &Path, folders: &BTreeSet<PathBuf>) -> bool {
    path.parent().is_some_and(|parent| folders.contains(parent))
}

impl Steps {
    fn folders(&self) -> impl Iterator<Item = &Path> {
        let parents = self.steps.iter().filter_map(|step| step.parent());
        parents.chain(self.listed.iter().map(PathBuf::as_path))
    }

    fn list(&mut self, root: &Path, folder: &Path) {
        // A walk follows no link, so what it found in a listed folder is real too.
        let is_real = is_in(folder, &self.listed) && !is_in(folder, &self.linked);
        let real = if is_real {
            Some(folder.to_owned())
        } else {
            self.trace(root, folder)
        };
        self.listed.extend(real);
    }

    /// Follows a path as the system would, noting each step but those that lead to the root.
    /// `None` if it ends early.
    fn trace(&mut self, root: &Path, path: &Path) -> Option<PathBuf> {
        let (mut real, mut rest) = match path.strip_prefix(root) {
            Ok(inner) => (root.to_owned(), inner.to_owned()),
            Err(_) => (PathBuf::new(), path.to_owned()),
        };
        let mut links = 0;
        while links <= MAX_LINKS {
            let mut parts = rest.components();
            let Some(part) = parts.next() else {
                return Some(real);
            };
            let mut after = parts.as_path().to_owned();
            match part {
                Component::ParentDir => _ = real.pop(),
                Component::CurDir => {}
                Component::Prefix(_) | Component::RootDir => real.push(part),
                Component::Normal(name) => {
                    real.push(name);
                    self.note(root, &real, links > 0);
                    if real.symlink_metadata().ok()?.is_symlink() {
                        links += 1;
                        after = real.read_link().ok()?.join(after);
                        real.pop();
                    }
                }
            }
            rest = after;
        }
        None
    }

    fn note(&mut self, root: &Path, step: &Path, is_linked: bool) {
        if !root.starts_with(step) {
            self.steps.insert(step.to_owned());
            self.linked.extend(is_linked.then(|| step.to_owned()));
        }
    }
}
