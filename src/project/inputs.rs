//! The settings and the graph that they name, read together.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Project;
use super::disk::Disk;
use super::load::Loader;
use super::loaded::Loaded;
use super::snapshot::Snapshot;
use super::tree::{Occupant, Tree};
use crate::config::{Config, Many};
use crate::facts::Facts;
use crate::graph::is_glob;
use crate::link::CodeMap;
use crate::os::git::Git;
use crate::os::paths::relative;
use crate::problem::{LISTED_PROBLEMS, Problem, Result};
use crate::query::Codebase;
use crate::text::path;

/// Whether tokens are about to be counted, so that the vocabularies should load beside the parse.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    Soon,
    Never,
}

/// A line for the log about the sources.
#[derive(Serialize, Deserialize)]
pub enum Notice {
    Remark(String),
    Warning(String),
}

impl Notice {
    pub fn log(&self) {
        match self {
            Self::Remark(line) => tracing::info!("{line}"),
            Self::Warning(line) => tracing::warn!("{line}"),
        }
    }
}

/// The settings and the graph: all that the output depends on.
#[derive(Clone)]
pub struct Inputs {
    pub config: Config,
    pub has_config_file: bool,
    pub loaded: Arc<Loaded>,
}

impl Inputs {
    /// A project without sources has an empty graph.
    pub fn read(
        project: &Project,
        loader: &mut Loader,
        tree: &dyn Tree,
        counting: Counting,
    ) -> Result<Self> {
        let (config, has_config_file) = project.config(tree)?;
        config
            .output
            .iter()
            .filter(|_| counting == Counting::Soon)
            .for_each(|output| output.tokenizer.preload());
        Ok(Self {
            loaded: loader.load(project, &config, tree)?,
            config,
            has_config_file,
        })
    }

    /// From the disk, for a command that reads only once.
    pub fn once(project: &Project, counting: Counting) -> Result<Self> {
        Self::from_disk(project, Loader::for_one_command(), counting)
    }

    /// As `once`, with a loader that may have seen the project in git.
    pub fn from_disk(project: &Project, loader: &mut Loader, counting: Counting) -> Result<Self> {
        let inputs = Self::read(project, loader, &Disk::new(&project.root), counting)?;
        inputs.log_notices(None);
        Ok(inputs)
    }

    /// From git. If git lacks the config, the one on disk stands in, with those of its sources that
    /// git has.
    pub fn read_snapshot(
        project: &Project,
        loader: &mut Loader,
        snapshot: &Snapshot,
        counting: Counting,
    ) -> Result<Self> {
        if snapshot.has(&project.config_file) && project.flags.inputs.is_empty() {
            return Self::read(project, loader, snapshot, counting);
        }
        let (mut config, has_config_file) = project.config(&Disk::new(&project.root))?;
        if let Some(sources) = &config.graph.sources {
            let is_there = |source: &&String| {
                is_glob(source)
                    || snapshot.occupant(&path::join(".", source)) != Ok(Occupant::Missing)
            };
            let Some(there) = Many::new(sources.iter().filter(is_there).cloned().collect()) else {
                return Ok(Self {
                    loaded: Loaded::empty(&config)?.into(),
                    config,
                    has_config_file,
                });
            };
            config.graph.sources = Some(there);
        }
        Ok(Self {
            loaded: loader.load(project, &config, snapshot)?,
            config,
            has_config_file,
        })
    }

    /// A load takes no note of a save of code that changes no fact, but a comparison must.
    pub fn with_current_hashes(self, loader: &Loader) -> Self {
        let loaded = Loaded {
            inputs: loader.input_files(),
            ..Loaded::clone(&self.loaded)
        };
        Self {
            loaded: loaded.into(),
            ..self
        }
    }

    pub fn with_sources(self, project: &Project) -> Result<Self> {
        if self.loaded.sources.is_empty() {
            Err(no_sources(project))
        } else {
            Ok(self)
        }
    }

    pub fn codebase<'a>(&'a self, project: &'a Project) -> impl Codebase + 'a {
        (project, &*self.loaded)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.loaded, &other.loaded) && self.config == other.config
    }

    /// Says what was found, if nobody named it and that was not said before.
    pub fn announce_sources(&self, before: Option<&Self>) {
        let loaded = &self.loaded;
        let before = before.map(|before| &before.loaded);
        let is_ours = loaded
            .sources
            .iter()
            .all(|(file, _)| file.starts_with(".forge/"));
        let was_searched = self.config.graph.sources.is_none() && !is_ours;
        if was_searched && before.is_none_or(|before| !before.has_the_formats_of(loaded)) {
            tracing::info!("found {}", loaded.sum_up_sources());
        }
    }

    pub fn log_notices(&self, before: Option<&Self>) {
        self.notices(before).iter().for_each(Notice::log);
    }

    /// What is odd about the sources, unless that was said before.
    pub fn notices(&self, before: Option<&Self>) -> Vec<Notice> {
        let loaded = &self.loaded;
        let before = before.map(|before| &before.loaded);
        let unread = loaded.describe_unread();
        let is_news = before.is_none_or(|before| before.describe_unread() != unread);
        let mut notices = Vec::from_iter(unread.filter(|_| is_news).map(|line| {
            Notice::Remark(format!("could not read {line}; `forge explain` says why"))
        }));
        // By cause, since an edit above moves every line.
        let said: foldhash::HashSet<&str> = before
            .iter()
            .flat_map(|before| &before.warnings)
            .map(|warning| warning.cause.as_str())
            .collect();
        let new: Vec<&Problem> = loaded
            .warnings
            .iter()
            .filter(|warning| !said.contains(&*warning.cause))
            .collect();
        let listed = new.iter().take(LISTED_PROBLEMS);
        notices.extend(listed.map(|warning| Notice::Warning(warning.to_string())));
        if new.len() > LISTED_PROBLEMS {
            notices.push(Notice::Warning(format!(
                "and {} more",
                new.len() - LISTED_PROBLEMS
            )));
        }
        notices
    }
}

impl Codebase for (&Project, &Loaded) {
    fn map(&self) -> &CodeMap {
        self.1.code_map()
    }

    fn facts(&self) -> &[Arc<Facts>] {
        &self.1.facts
    }

    fn line(&self, file: &str, number: u32) -> Option<String> {
        let text = crate::read::decode(std::fs::read(self.0.absolute(file)).ok()?);
        text.lines()
            .nth(number.checked_sub(1)? as usize)
            .map(String::from)
    }

    fn exists(&self, file: &str) -> bool {
        self.0.absolute(file).exists()
    }
}

pub fn no_sources(project: &Project) -> Problem {
    let top = Git::around(&project.root)
        .map(|git| relative(&project.current, &git.top))
        .filter(|top| *top != relative(&project.current, &project.root));
    let elsewhere = top
        .map(|top| format!("for the whole repository, add `-C {top}`; or "))
        .unwrap_or_default();
    Problem::new(
        "found no graph, and no code, project, deployment, catalog or trace files",
        elsewhere
            + "describe your services in .forge/graph.toml, or name a source with --input; \
                `forge demo` shows an example",
    )
}
