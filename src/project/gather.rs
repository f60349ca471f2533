//! From the readings of all files to a graph, with an account of where it came from.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use rayon::prelude::*;

use super::Project;
use super::cache::{InferenceSlot, Shelf};
use super::candidates::Candidates;
use super::damage::{self, Damaged};
use super::input_files::InputFiles;
use super::loaded::Loaded;
use super::neighbours::Inquiry;
use super::reading::{Reading, Verdict};
use super::readings::Readings;
use crate::config::Config;
use crate::facts::{Facts, FoundationRules};
use crate::link::{self, ChangedFoundations, Inference, LinkMemory};
use crate::problem::Problem;
use crate::read::{self, Origin};
use crate::text;

/// What a graph is gathered from.
pub struct Gatherer<'g> {
    /// The code map will be asked for, and comes cheaper along with the graph.
    pub maps_code: bool,
    /// `None` if the foundations are not to be checked.
    pub rules: Option<&'g dyn FoundationRules>,
    pub candidates: &'g Candidates,
    pub readings: &'g Readings,
    pub memory: &'g mut LinkMemory,
    pub last: Option<&'g Arc<Loaded>>,
    pub shelf: Option<&'g Shelf>,
}

/// Why no graph came of the readings.
pub enum GatherError {
    Problem(Problem),
    /// These files must be read again first.
    Foundations(ChangedFoundations),
}

impl From<Problem> for GatherError {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl Gatherer<'_> {
    pub fn gather(
        mut self,
        project: &Project,
        config: &Config,
    ) -> Result<Arc<Loaded>, GatherError> {
        let (readings, unusual) =
            rayon::join(|| self.readings.in_order(), || self.readings.unusual());
        let absorbed = absorbed(&unusual);
        let damaged = self.damaged(&unusual, &absorbed);
        damage::check(&damaged, project, config)?;
        let facts = standing_facts(&readings, &absorbed);
        let mut unread: Vec<_> = damaged.iter().filter_map(Damaged::unread).collect();
        if let Some(first) = unread.first().filter(|_| facts.is_empty()) {
            return Err(first.problem.clone().into());
        }
        unread.extend(
            standing_facts(&unusual, &absorbed)
                .iter()
                .flat_map(|facts| facts.unread.clone()),
        );
        let omitted = self
            .candidates
            .listings()
            .flat_map(|listing| listing.omitted.clone());
        let omitted = omitted.collect();
        // The files are listed while the linker, much of which runs on one core, is at work. It
        // stays on this thread, so that what it frees is in the heap that it uses next time.
        let mut files = Default::default();
        let linked = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                files = (sources(&readings), inputs(&readings));
            });
            self.linked(&facts, &readings, config)
        });
        let (sources, inputs) = files;
        let loaded = Loaded {
            sources,
            inputs,
            unread,
            omitted,
            facts,
            shelf: self.shelf.cloned(),
            ..linked?
        };
        let same = self.last.filter(|last| {
            Arc::ptr_eq(&last.graph, &loaded.graph)
                && last.inputs == loaded.inputs
                && last.unread == loaded.unread
        });
        Ok(same.cloned().unwrap_or_else(|| loaded.into()))
    }

    /// The graph of these facts, which is that of last time if they are the same.
    fn linked(
        &mut self,
        facts: &[Arc<Facts>],
        readings: &[(&Arc<str>, &Reading)],
        config: &Config,
    ) -> Result<Loaded, GatherError> {
        let empty = Loaded::empty(config)?;
        let is_same = |last: &&Arc<Loaded>| {
            last.settings == empty.settings
                && last
                    .facts
                    .iter()
                    .map(Arc::as_ptr)
                    .eq(facts.iter().map(Arc::as_ptr))
        };
        if let Some(last) = self.last.filter(is_same) {
            return Ok(Loaded {
                graph: last.graph.clone(),
                warnings: last.warnings.clone(),
                code_map: last.code_map.clone(),
                slot: last.slot.clone(),
                ..empty
            });
        }
        tracing::debug!(
            "linking the facts of {}",
            text::counted(facts.len(), "source")
        );
        let slot = self
            .shelf
            .map(|shelf| InferenceSlot::new(shelf, digest(readings)));
        let empty = Loaded { slot, ..empty };
        let inferred = link::has_statements(facts).then(|| self.inference(facts, &empty));
        let linked = link::link_with(facts, &empty.settings, inferred.transpose()?)?;
        Ok(Loaded {
            graph: linked.graph.into(),
            warnings: linked.warnings,
            ..empty
        })
    }

    /// Also gives `loaded` its code map, if that is wanted and comes along.
    fn inference(
        &mut self,
        facts: &[Arc<Facts>],
        loaded: &Loaded,
    ) -> Result<Inference, GatherError> {
        // Only readings with the right foundations are ever linked, so these need no check.
        if let Some(inference) = loaded.slot.as_ref().and_then(InferenceSlot::recall) {
            return Ok(inference);
        }
        let inferred = link::infer(facts, self.memory, self.rules, self.maps_code);
        let (inference, code_map) = inferred.map_err(GatherError::Foundations)?;
        let keep_map = || code_map.map(|map| loaded.code_map.get_or_init(|| loaded.kept(map)));
        rayon::join(keep_map, || {
            loaded.slot.iter().for_each(|slot| slot.keep(&inference))
        });
        Ok(inference)
    }

    fn damaged<'a>(
        &'a self,
        readings: &[(&Arc<str>, &'a Reading)],
        absorbed: &HashSet<&str>,
    ) -> Vec<Damaged<'a>> {
        let mut damaged = Vec::new();
        for (path, reading) in readings {
            // Whoever has taken a file in reports its faults, but cannot know that it was emptied.
            if let Verdict::Broken(problem) = &reading.verdict
                && (!absorbed.contains(&***path) || read::is_emptiness(problem))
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
                    path: path.to_string(),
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
            let mut inputs = self.last.iter().flat_map(|last| last.inputs.paths());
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

/// Of all that the facts depend on.
fn digest(readings: &[(&Arc<str>, &Reading)]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for (path, reading) in readings
        .iter()
        .filter(|(_, reading)| reading.facts().is_some())
    {
        (
            path,
            reading.origin,
            reading.hash,
            &reading.answers,
            reading.foundations(),
        )
            .hash(&mut hasher);
    }
    hasher.finish()
}

/// The files that another source has taken in.
fn absorbed<'r>(readings: &[(&Arc<str>, &'r Reading)]) -> HashSet<&'r str> {
    let facts = readings.iter().filter_map(|(_, reading)| reading.facts());
    let absorbed = facts.flat_map(|facts| &facts.absorbed);
    absorbed.map(String::as_str).collect()
}

/// The facts of the files that are sources of their own.
fn standing_facts(readings: &[(&Arc<str>, &Reading)], absorbed: &HashSet<&str>) -> Vec<Arc<Facts>> {
    let standing = readings
        .par_iter()
        .filter(|(path, _)| !absorbed.contains(&***path));
    let facts = standing.filter_map(|(_, reading)| reading.facts().cloned());
    facts.collect()
}

fn sources(readings: &[(&Arc<str>, &Reading)]) -> Vec<(Arc<str>, Option<&'static read::Reader>)> {
    let mut all = Vec::with_capacity(readings.len());
    all.extend(
        readings
            .iter()
            .filter_map(|(path, reading)| source(path, reading)),
    );
    all
}

fn source(path: &Arc<str>, reading: &Reading) -> Option<(Arc<str>, Option<&'static read::Reader>)> {
    match &reading.verdict {
        Verdict::Source(reader, _) => Some((path.clone(), Some(reader))),
        Verdict::Variables => Some((path.clone(), None)),
        Verdict::Broken(_) | Verdict::Nothing => None,
    }
}

pub fn inputs(readings: &[(&Arc<str>, &Reading)]) -> InputFiles {
    let mut inputs = Vec::with_capacity(readings.len());
    for (path, reading) in readings
        .iter()
        .filter(|(_, reading)| !matches!(reading.verdict, Verdict::Broken(_)))
    {
        inputs.push(((*path).clone(), reading.hash));
        for (inquiry, answer) in &reading.answers {
            if let (Inquiry::File(path) | Inquiry::SharedFile(path), Some(hash)) = (inquiry, answer)
            {
                inputs.push((path.as_str().into(), *hash));
            }
        }
    }
    InputFiles::new(inputs)
}
