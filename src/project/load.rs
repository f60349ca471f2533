//! From the sources to a graph. A load reads only what has changed, and links only if a fact has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Project;
use super::candidates::Candidates;
use super::damage::{self, Damaged};
use super::loaded::Loaded;
use super::neighbours::{Inquiry, KnownHashes, Neighbourhood};
use super::reading::{FileReader, Reading, Reread, Verdict};
use super::rule_files::RuleFiles;
use super::tree::{Touched, Tree};
use crate::config::Config;
use crate::facts::Facts;
use crate::link;
use crate::problem::{Problem, Result};
use crate::read::{self, Family, Origin};
use crate::text;

/// What is remembered from one load to the next.
#[derive(Default)]
pub struct Loader {
    /// The graph is only for the output folders, which may cite no lines.
    is_for_folders: bool,
    /// The readers that were off, and whether lines mattered. Other readings are of no use.
    manner: (Vec<Family>, bool),
    rules: RuleFiles,
    candidates: Candidates,
    readings: HashMap<String, Reading>,
    /// The files whose readings bear on the result.
    significant: BTreeSet<String>,
    /// Those whose readers asked about other files.
    inquiring: BTreeSet<String>,
    hashes: KnownHashes,
    last: Option<Arc<Loaded>>,
    /// The last load failed, so what it was told had changed may not have been looked at.
    has_failed: bool,
}

impl Loader {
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
        let has_changed = self.read(project, config, tree, had_failed)? || had_failed;
        let settings = config.link_settings();
        let loaded = match self
            .last
            .clone()
            .filter(|last| !has_changed && last.settings == settings)
        {
            Some(last) => last,
            None => self.gather(project, config)?,
        };
        self.last = Some(loaded.clone());
        self.has_failed = false;
        match loaded.warnings.first().filter(|_| project.flags.strict) {
            Some(warning) => {
                let count = text::counted(loaded.warnings.len(), "warning");
                Err(Problem {
                    cause: format!("{} ({count} in all, with --strict)", warning.cause),
                    ..warning.clone()
                })
            }
            None => Ok(loaded),
        }
    }

    /// Brings the readings up to date. True if any that bears on the result has changed.
    fn read(
        &mut self,
        project: &Project,
        config: &Config,
        tree: &dyn Tree,
        had_failed: bool,
    ) -> Result<bool> {
        let lines_matter = !self.is_for_folders || config.output.iter().any(|output| output.lines);
        let manner = (config.graph.disable.clone(), lines_matter);
        let mut touched = tree.take_touched();
        let has_new_rules = self.rules.update(tree)?;
        if manner != self.manner || has_new_rules {
            self.manner = manner;
            self.readings.clear();
            touched = Touched::Anything;
        }
        if had_failed {
            touched = Touched::Anything;
        }
        let unreadable = self.unreadable_folders();
        let paths = self.candidates.update(tree, config, &touched)?;
        if paths.is_none() {
            touched = Touched::Anything;
        }
        let root: Arc<str> = project.root.to_string_lossy().into();
        let neighbourhood = Neighbourhood::new(
            tree,
            &self.candidates,
            &root,
            &self.hashes,
            self.rules.book(),
        );
        let reader = FileReader {
            neighbourhood: &neighbourhood,
            disabled: &config.graph.disable,
            touched: &touched,
            lines_matter,
        };
        let rereads = self.reread(&reader, paths.as_deref());
        let mut has_changed = unreadable != self.unreadable_folders();
        for (path, reread) in rereads {
            has_changed |= self.remember(path, reread);
        }
        Ok(has_changed)
    }

    fn unreadable_folders(&self) -> Vec<String> {
        self.candidates
            .listings()
            .flat_map(|listing| listing.unreadable.keys().cloned())
            .collect()
    }

    /// Reads these files again, and those whose neighbours have changed; or else all of them.
    fn reread(&self, reader: &FileReader<'_>, paths: Option<&[String]>) -> Vec<(String, Reread)> {
        let mut paths: Vec<&String> = match paths {
            Some(paths) => {
                let is_at_risk = |path: &&String| {
                    let mut inquiries = self
                        .readings
                        .get(*path)
                        .into_iter()
                        .flat_map(|reading| reading.answers.keys());
                    inquiries.any(|inquiry| inquiry.is_reached_by(reader.touched))
                };
                self.inquiring
                    .iter()
                    .filter(is_at_risk)
                    .chain(paths)
                    .collect()
            }
            None => self
                .candidates
                .paths()
                .into_iter()
                .chain(self.readings.keys())
                .chain(&self.significant)
                .collect(),
        };
        paths.par_sort_unstable();
        paths.dedup();
        let rereads = paths.into_par_iter().filter_map(|path| {
            let old = self.readings.get(path);
            match reader.reread(path, old) {
                Reread::Same => None,
                Reread::Gone if old.is_none() && !self.significant.contains(path) => None,
                reread => Some((path.clone(), reread)),
            }
        });
        rereads.collect()
    }

    /// True if the change bears on the result.
    fn remember(&mut self, path: String, reread: Reread) -> bool {
        let old = self.readings.remove(&path);
        let was_significant = self.significant.remove(&path);
        self.inquiring.remove(&path);
        let Reread::New(new) = reread else {
            return was_significant;
        };
        if !new.answers.is_empty() {
            self.inquiring.insert(path.clone());
        }
        let is_significant = !matches!(new.verdict, Verdict::Nothing);
        if is_significant {
            self.significant.insert(path.clone());
        }
        let is_same = old.is_some_and(|old| says_the_same(&old, &new));
        self.readings.insert(path, *new);
        (is_significant || was_significant) && !is_same
    }

    fn gather(&self, project: &Project, config: &Config) -> Result<Arc<Loaded>> {
        let mut readings: Vec<(&String, &Reading)> = self
            .significant
            .iter()
            .filter_map(|path| Some((path, self.readings.get(path)?)))
            .collect();
        readings.sort_by_cached_key(|(path, _)| {
            self.candidates
                .candidacy(path)
                .map(|candidacy| candidacy.choice)
        });
        let all_facts = readings.iter().filter_map(|(_, reading)| facts_of(reading));
        let absorbed: HashSet<&String> = all_facts.flat_map(|facts| &facts.absorbed).collect();
        let damaged = self.damaged(&readings, &absorbed);
        damage::check(&damaged, project, config)?;
        let standing = readings.iter().filter(|(path, _)| !absorbed.contains(path));
        let facts: Vec<Arc<Facts>> = standing
            .filter_map(|(_, reading)| facts_of(reading).cloned())
            .collect();
        let mut unread: Vec<_> = damaged.iter().filter_map(Damaged::unread).collect();
        if let Some(first) = unread.first().filter(|_| facts.is_empty()) {
            return Err(first.problem.clone());
        }
        unread.extend(facts.iter().flat_map(|facts| facts.unread.clone()));
        let omitted = self
            .candidates
            .listings()
            .flat_map(|listing| listing.omitted.clone());
        let loaded = Loaded {
            sources: readings
                .iter()
                .filter_map(|(path, reading)| source(path, reading))
                .collect(),
            inputs: inputs(&readings),
            unread,
            omitted: omitted.collect(),
            ..self.linked(facts, config)?
        };
        let same = self.last.as_ref().filter(|last| {
            Arc::ptr_eq(&last.graph, &loaded.graph)
                && last.inputs == loaded.inputs
                && last.unread == loaded.unread
        });
        Ok(same.cloned().unwrap_or_else(|| loaded.into()))
    }

    /// The graph of these facts, which is that of last time if they are the same.
    fn linked(&self, facts: Vec<Arc<Facts>>, config: &Config) -> Result<Loaded> {
        let empty = Loaded::empty(config)?;
        let is_same = |last: &&Arc<Loaded>| {
            last.settings == empty.settings
                && last
                    .facts
                    .iter()
                    .map(Arc::as_ptr)
                    .eq(facts.iter().map(Arc::as_ptr))
        };
        if let Some(last) = self.last.as_ref().filter(is_same) {
            return Ok(Loaded {
                graph: last.graph.clone(),
                warnings: last.warnings.clone(),
                facts,
                ..empty
            });
        }
        tracing::debug!(
            "linking the facts of {}",
            text::counted(facts.len(), "source")
        );
        let linked = link::link(&facts, &empty.settings)?;
        Ok(Loaded {
            graph: linked.graph.into(),
            warnings: linked.warnings,
            facts,
            ..empty
        })
    }

    fn damaged<'a>(
        &'a self,
        readings: &[(&String, &'a Reading)],
        absorbed: &HashSet<&String>,
    ) -> Vec<Damaged<'a>> {
        let mut damaged = Vec::new();
        for (path, reading) in readings {
            // Whoever has taken a file in reports its faults, but cannot know that it was emptied.
            if let Verdict::Broken(problem) = &reading.verdict
                && (!absorbed.contains(path) || read::is_emptiness(problem))
            {
                let is_named = self
                    .candidates
                    .candidacy(path)
                    .is_some_and(|candidacy| candidacy.origin == Origin::Named);
                let is_optional = read::is_emptiness(problem) && read::is_known_by_name(path);
                let is_surely_a_source = reading.was_a_source || is_named && !is_optional;
                // After the first load, what was a source is known without a search of the pages.
                if read::is_garbling(problem) && self.last.is_some() && !is_surely_a_source {
                    continue;
                }
                damaged.push(Damaged {
                    path: (*path).clone(),
                    problem,
                    is_surely_a_source,
                });
            }
        }
        for (folder, problem) in self
            .candidates
            .listings()
            .flat_map(|listing| &listing.unreadable)
        {
            let path = format!("{folder}/");
            let mut inputs = self.last.iter().flat_map(|last| last.inputs.keys());
            let is_surely_a_source = inputs.any(|file| file.starts_with(&path));
            damaged.push(Damaged {
                path,
                problem,
                is_surely_a_source,
            });
        }
        damaged
    }
}

fn facts_of(reading: &Reading) -> Option<&Arc<Facts>> {
    match &reading.verdict {
        Verdict::Source(_, facts) => Some(facts),
        _ => None,
    }
}

/// Code is saved all day, and a save of it that changes no fact is not worth a word.
fn says_the_same(old: &Reading, new: &Reading) -> bool {
    let has_same_bytes = old.hash == new.hash && old.answers == new.answers;
    match (&old.verdict, &new.verdict) {
        (Verdict::Source(reader, old), Verdict::Source(_, new)) => {
            Arc::ptr_eq(old, new) && (has_same_bytes || reader.family == Family::Code)
        }
        (Verdict::Variables, Verdict::Variables) => has_same_bytes,
        (Verdict::Broken(old), Verdict::Broken(new)) => old == new,
        _ => false,
    }
}

fn source(path: &str, reading: &Reading) -> Option<(String, Option<&'static read::Reader>)> {
    match &reading.verdict {
        Verdict::Source(reader, _) => Some((path.to_owned(), Some(reader))),
        Verdict::Variables => Some((path.to_owned(), None)),
        Verdict::Broken(_) | Verdict::Nothing => None,
    }
}

fn inputs(readings: &[(&String, &Reading)]) -> BTreeMap<String, u64> {
    let mut inputs = Vec::new();
    for (path, reading) in readings
        .iter()
        .filter(|(path, reading)| source(path, reading).is_some())
    {
        inputs.push(((*path).clone(), reading.hash));
        for (inquiry, answer) in &reading.answers {
            if let (Inquiry::File(path) | Inquiry::SharedFile(path), Some(hash)) = (inquiry, answer)
            {
                inputs.push((path.clone(), *hash));
            }
        }
    }
    inputs.into_iter().collect()
}
