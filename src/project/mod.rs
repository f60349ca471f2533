//! Where a project is, what its settings are, and how its sources become a graph.

mod cache;
mod candidates;
mod comparison;
mod damage;
mod disk;
mod encryption;
mod gather;
mod globbing;
mod ignores;
mod index;
mod input_files;
mod inputs;
mod listing;
mod load;
mod loaded;
#[cfg(test)]
mod mutation_tests;
mod neighbours;
mod reading;
mod readings;
mod rule_files;
mod snapshot;
mod stored;
mod tree;
mod workspace;

use std::path::{Path, PathBuf};

pub use cache::Shelf;
pub use candidates::{GRAPH_JSON, GRAPH_TOML, STDIN};
pub use comparison::{Comparison, DiffRequest, compare};
pub use disk::{Disk, Seen};
pub use ignores::is_git_pattern_file;
pub use input_files::InputChange;
pub use inputs::{Counting, Inputs, Notice, no_sources};
pub use load::Loader;
pub use loaded::Loaded;
pub use snapshot::Snapshot;
pub use tree::{Occupant, Touched, Tree};
pub use workspace::{CommitLoader, Workspace};

use crate::budget::{Budget, Tokenizer};
use crate::config::{self, Config, Many};
use crate::os::paths::{self, relative};
use crate::problem::{Place, Problem, Result};
use crate::query::split_line;

/// What the command line says over `forge.toml`. Paths are relative to the current folder.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub config: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub budget: Option<Budget>,
    pub tokenizer: Option<Tokenizer>,
    pub poll: bool,
    pub strict: bool,
}

/// A folder that forge works in, and how it was told to.
#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Relative to the root. It need not exist, unless a flag named it.
    pub config_file: String,
    pub flags: Flags,
    /// The folder that the user's paths start from.
    pub current: PathBuf,
}

impl Project {
    pub fn locate(flags: Flags) -> Result<Self> {
        let current = std::env::current_dir()
            .map_err(|error| Problem::io("find the current folder", ".".as_ref(), &error))?;
        Self::locate_from(current, flags)
    }

    /// As if forge had been started in this folder.
    pub fn locate_from(current: PathBuf, flags: Flags) -> Result<Self> {
        let Some(named) = &flags.config else {
            return Ok(Self {
                root: find_root(&current),
                config_file: config::FILE_NAME.into(),
                flags,
                current,
            });
        };
        let file = current.join(named);
        let root = paths::real(file.parent().unwrap_or(&current));
        let root = root.map_err(|error| Problem::io("read the config", named, &error))?;
        let config_file = file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            root,
            config_file,
            flags,
            current,
        })
    }

    /// A path that the user gave, as one relative to the project. It may end in `:LINE`.
    pub fn path_of(&self, given: &Path) -> String {
        let whole = self.current.join(given);
        // The folder may be reached by a link, as macOS's temporary folder is.
        let real = paths::in_real_folder(&whole)
            .filter(|real| given.is_absolute() && real.starts_with(&self.root));
        let place = relative(&self.root, &real.unwrap_or(whole));
        let (path, _) = split_line(&place);
        paths::in_case_of_disk(&self.root, path) + &place[path.len()..]
    }

    /// The settings in force, and whether there is a file of them.
    pub fn config(&self, tree: &dyn Tree) -> Result<(Config, bool)> {
        let file = Place::file(&self.config_file);
        match tree.occupant(&self.config_file)? {
            Occupant::File(version) => {
                let bytes = tree.read(&self.config_file, Some(&version))?;
                Ok((self.with_flags(Config::parse(bytes, &file)?), true))
            }
            _ if self.flags.config.is_some() => Err(Problem::new(
                "there is no such config file",
                "check the path given to --config",
            )
            .at(&file)),
            _ => Ok((self.with_flags(Config::default()), false)),
        }
    }

    pub fn with_flags(&self, mut config: Config) -> Config {
        let flags = &self.flags;
        let output = &mut config.output.first;
        let source = |input: &PathBuf| {
            if input == Path::new(STDIN) {
                STDIN.to_owned()
            } else {
                self.path_of(input)
            }
        };
        config.graph.sources =
            Many::new(flags.inputs.iter().map(source).collect()).or(config.graph.sources);
        if let Some(folder) = &flags.output {
            output.dir = self.path_of(folder);
        }
        output.budget = flags.budget.unwrap_or(output.budget);
        output.tokenizer = flags.tokenizer.unwrap_or(output.tokenizer);
        config.watch.poll |= flags.poll;
        config
    }

    /// The absolute path of one that is relative to the project.
    pub fn absolute(&self, inner: &str) -> PathBuf {
        paths::absolute(&self.root, inner)
    }
}

/// The nearest folder with a config; or else, inside this repository, with a graph or an output
/// folder.
fn find_root(current: &Path) -> PathBuf {
    let has = |folder: &Path, file: &str| folder.join(file).symlink_metadata().is_ok();
    let configured = current
        .ancestors()
        .find(|folder| has(folder, config::FILE_NAME));
    let in_repository = current
        .ancestors()
        .position(|folder| has(folder, ".git"))
        .map_or(usize::MAX, |top| top + 1);
    let is_project = |folder: &&Path| {
        [GRAPH_JSON, GRAPH_TOML, ".forge/context"]
            .iter()
            .any(|file| has(folder, file))
    };
    configured
        .or_else(|| current.ancestors().take(in_repository).find(is_project))
        .unwrap_or(current)
        .to_owned()
}
