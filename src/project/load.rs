//! Brings the readings up to date. A load reads only what has changed, and links only if a fact
//! has.

use std::sync::Arc;

use rayon::prelude::*;

use super::Project;
use super::cache::{ReadingCache, Shelf};
use super::candidates::Candidates;
use super::gather::{self, GatherError, Gatherer};
use super::input_files::InputFiles;
use super::loaded::Loaded;
use super::neighbours::{KnownHashes, Neighbourhood};
use super::reading::{FileReader, Recall, Reread};
use super::readings::Readings;
use super::rule_files::RuleFiles;
use super::tree::{Touched, Tree};
use crate::config::Config;
use crate::facts::FoundationRules;
use crate::link::{ChangedFoundations, LinkMemory};
use crate::os::progress::Progress;
use crate::problem::{Problem, Result};
use crate::read::Family;
use crate::text;

/// So many files are one step of the progress, and go to one core.
const BATCH: usize = 8;
/// A load reads files again for their foundations at most so many times. One nearly always does.
const MAX_REREADS: usize = 4;

/// What is remembered from one load to the next.
#[derive(Default)]
pub struct Loader {
    /// The graph is only for the output folders, which may cite no lines.
    is_for_folders: bool,
    maps_code: bool,
    /// Readings that were made in another manner are of no use.
    manner: ReadingManner,
    rules: RuleFiles,
    candidates: Candidates,
    readings: Readings,
    hashes: KnownHashes,
    memory: LinkMemory,
    last: Option<Arc<Loaded>>,
    /// The last load failed, so what it was told had changed may not have been looked at.
    has_failed: bool,
    /// Where lines do not matter, facts that are kept from an earlier load have its lines.
    may_have_old_lines: bool,
}

/// The settings that readings depend on.
#[derive(Default, PartialEq)]
struct ReadingManner {
    disabled: Vec<Family>,
    lines_matter: bool,
}

impl Loader {
    /// For a command that ends soon. Freeing all that was read would only make it wait.
    pub fn for_one_command() -> &'static mut Self {
        Box::leak(Box::default())
    }

    /// Says that the code map of what it loads will be asked for.
    pub fn expect_code_map(&mut self) {
        self.maps_code = true;
    }

    /// From now on it serves questions too, whose answers cite lines.
    pub fn keep_lines(&mut self) {
        self.is_for_folders = false;
    }

    pub fn for_folders() -> Self {
        Self {
            is_for_folders: true,
            ..Self::default()
        }
    }

    /// The very same `Arc` as last time, if nothing has changed.
    pub fn load(
        &mut self,
        project: &Project,
        config: &Config,
        tree: &dyn Tree,
    ) -> Result<Arc<Loaded>> {
        let had_failed = std::mem::replace(&mut self.has_failed, true);
        let is_new_manner = self.adopt_manner(config, tree)?;
        self.may_have_old_lines =
            !self.manner.lines_matter && self.readings.paths().next().is_some();
        let mut touched = tree.take_touched();
        if is_new_manner || had_failed {
            touched = Touched::Anything;
        }
        let unreadable = self.unreadable_folders();
        let paths = self.candidates.update(tree, config, &touched)?;
        // A load that is told what has changed has nothing to gain from earlier runs.
        let mut shelf = None;
        if paths.is_none() {
            tracing::debug!("looking at every file");
            touched = Touched::Anything;
            shelf = self.shelf(project);
        }
        let mut cache = shelf.as_ref().map(ReadingCache::open);
        let rereads = self.with_reader(project, tree, &touched, cache.as_ref(), |reader| {
            self.reread(reader, &self.due(&touched, paths.as_deref()))
        });
        cache.iter_mut().for_each(ReadingCache::release);
        let has_changed = self.remember(rereads, paths.as_deref())
            || is_new_manner
            || had_failed
            || unreadable != self.unreadable_folders();
        let loaded = match &self.last {
            Some(last) if !has_changed && last.settings == config.link_settings() => {
                Ok(last.clone())
            }
            _ => self.gather(project, config, tree, cache.as_ref()),
        };
        if let Some(cache) = cache {
            cache.close(|path| self.candidates.candidacy(path).is_some());
        }
        let loaded = loaded?;
        self.last = Some(loaded.clone());
        self.has_failed = false;
        if project.flags.strict {
            refuse_warnings(&loaded)?;
        }
        Ok(loaded)
    }

    /// The files of the last load, each with the hash that it has now.
    pub fn input_files(&self) -> InputFiles {
        gather::inputs(&self.readings.in_order())
    }

    /// Forgets the readings if the settings or the rules are new, and returns whether they are.
    fn adopt_manner(&mut self, config: &Config, tree: &dyn Tree) -> Result<bool> {
        let manner = ReadingManner {
            disabled: config.graph.disable.clone(),
            lines_matter: !self.is_for_folders || config.output.iter().any(|output| output.lines),
        };
        let is_new = self.rules.update(tree)? || manner != self.manner;
        if is_new {
            self.manner = manner;
            self.readings = Readings::default();
        }
        Ok(is_new)
    }

    fn shelf(&self, project: &Project) -> Option<Shelf> {
        // What is named is mostly one large graph, which no cache would make quicker.
        self.candidates.listings().next()?;
        let manner = format!("{:?} {:?}", self.manner.disabled, self.rules.files());
        Shelf::new(&project.root, &manner)
    }

    /// Those files of code are read again whose names are built on something else than they were
    /// read with, until none is left. What a rule then finds, or a save meanwhile, may call for more.
    fn gather(
        &mut self,
        project: &Project,
        config: &Config,
        tree: &dyn Tree,
        cache: Option<&ReadingCache<'_>>,
    ) -> Result<Arc<Loaded>> {
        let book = self.rules.book().clone();
        let mut rounds = 0;
        loop {
            let rules = (rounds < MAX_REREADS).then_some(&book as &dyn FoundationRules);
            // A link that was not checked, or that may cite old lines, must not serve another run.
            let shelf = cache.filter(|_| rules.is_some() && !self.may_have_old_lines);
            let gatherer = Gatherer {
                candidates: &self.candidates,
                maps_code: self.maps_code,
                rules,
                readings: &self.readings,
                memory: &mut self.memory,
                last: self.last.as_ref(),
                shelf: shelf.map(|cache| cache.shelf),
            };
            let changed = match gatherer.gather(project, config) {
                Ok(loaded) => return Ok(loaded),
                Err(GatherError::Problem(problem)) => return Err(problem),
                Err(GatherError::Foundations(changed)) => changed,
            };
            let rereads = self.with_reader(project, tree, &Touched::Anything, cache, |reader| {
                self.reread_with(changed, reader)
            });
            self.remember(rereads, Some(&[]));
            rounds += 1;
        }
    }

    fn with_reader<T>(
        &self,
        project: &Project,
        tree: &dyn Tree,
        touched: &Touched,
        cache: Option<&ReadingCache<'_>>,
        read: impl FnOnce(&FileReader<'_>) -> T,
    ) -> T {
        let root: Arc<str> = project.root.to_string_lossy().into();
        let rules = self.rules.book();
        let neighbourhood = Neighbourhood::new(tree, &self.candidates, &root, &self.hashes, rules);
        read(&FileReader {
            neighbourhood: &neighbourhood,
            disabled: &self.manner.disabled,
            touched,
            cache: cache.map(|cache| cache as &dyn Recall),
            lines_matter: self.manner.lines_matter,
        })
    }

    fn reread_with(
        &self,
        changed: ChangedFoundations,
        reader: &FileReader<'_>,
    ) -> Vec<(String, Reread)> {
        let rereads = changed.into_par_iter().filter_map(|(path, foundations)| {
            let new = reader.reread_with(&path, self.readings.get(&path)?, foundations);
            Some((
                path,
                new.map_or(Reread::Gone, |new| Reread::New(new.into())),
            ))
        });
        rereads.collect()
    }

    /// True if any change bears on the result. `paths` are the other files that may have become
    /// candidates in another way; `None` stands for all.
    fn remember(&mut self, rereads: Vec<(String, Reread)>, paths: Option<&[String]>) -> bool {
        let mut has_changed = false;
        let mut looked_at = paths.map(<[String]>::to_vec);
        for (path, reread) in rereads {
            has_changed |= self.readings.remember(&path, reread);
            if let Some(looked_at) = &mut looked_at {
                looked_at.push(path);
            }
        }
        self.readings
            .note_choices(&self.candidates, looked_at.as_deref());
        has_changed
    }

    fn unreadable_folders(&self) -> Vec<String> {
        self.candidates
            .listings()
            .flat_map(|listing| listing.unreadable.keys().cloned())
            .collect()
    }

    /// These files, and those whose neighbours have changed; or else all files.
    fn due<'a>(&'a self, touched: &'a Touched, paths: Option<&'a [String]>) -> Vec<&'a str> {
        let mut due: Vec<&str> = match paths {
            Some(paths) => {
                let changed = paths.iter().map(String::as_str);
                changed.chain(self.readings.reached_by(touched)).collect()
            }
            None => self
                .candidates
                .paths()
                .chain(self.readings.paths())
                .collect(),
        };
        due.par_sort();
        due.dedup();
        due
    }

    fn reread(&self, reader: &FileReader<'_>, paths: &[&str]) -> Vec<(String, Reread)> {
        let progress = Progress::new("reading");
        let rereads = paths.par_chunks(BATCH).flat_map_iter(|batch| {
            progress.advance(batch.len(), paths.len());
            batch.iter().filter_map(|path| self.news_of(path, reader))
        });
        rereads.collect()
    }

    fn news_of(&self, path: &str, reader: &FileReader<'_>) -> Option<(String, Reread)> {
        let old = self.readings.get(path);
        match reader.reread(path, old) {
            Reread::Same => None,
            Reread::Gone if old.is_none() => None,
            reread => Some((path.to_owned(), reread)),
        }
    }
}

fn refuse_warnings(loaded: &Loaded) -> Result<()> {
    let Some(warning) = loaded.warnings.first() else {
        return Ok(());
    };
    let count = text::counted(loaded.warnings.len(), "warning");
    Err(Problem {
        cause: format!("{} ({count} in all, with --strict)", warning.cause),
        ..warning.clone()
    })
}
