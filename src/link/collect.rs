//! Groups the facts of all sources by their kind.

use std::ops::Deref;
use std::sync::Arc;

use rayon::prelude::*;

use crate::facts::{
    Declaration, Effect, Fact, Facts, Forward, Front, Import, ImportMap, Language, OwnerRule,
    Package, Setting, Summary, SummaryPlaces, Unit, Use, Verb,
};
use crate::graph::{Basis, Citation};
use crate::problem::Place;

/// A fact with the place that states it.
pub struct Located<'f, T> {
    pub fact: &'f T,
    pub place: &'f Place,
    pub basis: Basis,
}

impl<T> Located<'_, T> {
    pub fn cite(&self, anchor: Option<&str>) -> Citation {
        Citation::of(self.place, self.basis, anchor)
    }
}

impl<T> Clone for Located<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Located<'_, T> {}

impl<T> Deref for Located<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.fact
    }
}

/// A file that has a summary.
pub struct SummarizedFile<'f> {
    pub facts: &'f Arc<Facts>,
    pub summary: &'f Summary,
    pub places: &'f SummaryPlaces,
    // These are at hand for the passes that ask them of every file.
    pub language: Language,
    pub is_entry: bool,
    /// It has its own program answer requests or consume messages.
    pub serves: bool,
    pub calls: bool,
}

impl<'f> SummarizedFile<'f> {
    fn of(facts: &'f Arc<Facts>) -> Option<Self> {
        let (summary, places) = facts.summary()?;
        let does = |is_meant: fn(Verb) -> bool| {
            facts.iter().any(|(fact, _)| {
            matches!(fact, Fact::Does(effect) if effect.by == Unit::Owner && is_meant(effect.verb) && !effect.needs_its_other_end())
        })
        };
        Some(Self {
            facts,
            summary,
            places,
            language: summary.language,
            is_entry: summary.is_entry,
            serves: does(Verb::shows_a_server),
            calls: does(|verb| verb == Verb::Calls),
        })
    }

    pub fn path(&self) -> &'f str {
        &self.places.file.file
    }
}

/// Each sort of fact, in the order of the sources.
#[derive(Default)]
pub struct Collected<'f> {
    pub declarations: Vec<Located<'f, Declaration>>,
    pub fronts: Vec<Located<'f, Front>>,
    pub settings: Vec<Located<'f, Setting>>,
    pub imports: Vec<Located<'f, Import>>,
    pub uses: Vec<Located<'f, Use>>,
    pub forwards: Vec<Located<'f, Forward>>,
    pub packages: Vec<Located<'f, Package>>,
    pub owner_rules: Vec<Located<'f, OwnerRule>>,
    /// Of the effects of code, only those that concern other components.
    pub stated_effects: Vec<Located<'f, Effect>>,
    pub import_maps: Vec<Located<'f, ImportMap>>,
    pub code: Vec<SummarizedFile<'f>>,
    /// The names of the nodes that graphs state, which an address may mean too.
    pub stated_names: foldhash::HashSet<&'f str>,
}

impl<'f> From<&'f [Arc<Facts>]> for Collected<'f> {
    fn from(sources: &'f [Arc<Facts>]) -> Self {
        let sorted = sources.par_iter().map(|facts| {
            (
                SummarizedFile::of(facts),
                facts.iter().next().is_some() || facts.graph.is_some(),
            )
        });
        let (code, states_more): (Vec<_>, Vec<bool>) = sorted.unzip();
        let mut collected = Self {
            code: code.into_iter().flatten().collect(),
            ..Self::default()
        };
        for (facts, _) in sources
            .iter()
            .zip(states_more)
            .filter(|(_, states_more)| *states_more)
        {
            for (fact, place) in facts.iter() {
                collected.add(fact, place, facts.basis);
            }
            let nodes = facts.graph.iter().flat_map(|graph| &graph.nodes);
            collected
                .stated_names
                .extend(nodes.map(|(node, _)| node.name.as_str()));
        }
        collected
    }
}

impl<'f> Collected<'f> {
    fn add(&mut self, fact: &'f Fact, place: &'f Place, basis: Basis) {
        match fact {
            Fact::Declares(fact) => self.declarations.push(Located { fact, place, basis }),
            Fact::Fronts(fact) => self.fronts.push(Located { fact, place, basis }),
            Fact::Sets(fact) => self.settings.push(Located { fact, place, basis }),
            Fact::Imports(fact) => self.imports.push(Located { fact, place, basis }),
            Fact::Uses(fact) => self.uses.push(Located { fact, place, basis }),
            Fact::Builds(fact) => self.packages.push(Located { fact, place, basis }),
            Fact::Assigns(fact) => self.owner_rules.push(Located { fact, place, basis }),
            Fact::Does(fact) if basis == Basis::Code && !fact.concerns_others() => {}
            Fact::MapsImports(fact) => self.import_maps.push(Located { fact, place, basis }),
            Fact::Does(fact) => self.stated_effects.push(Located { fact, place, basis }),
            Fact::Skips(_)
            | Fact::Has(_)
            | Fact::Accesses(_)
            | Fact::Sends(_)
            | Fact::Queries(_)
            | Fact::Migrates(_)
            | Fact::Needs(_) => {}
            Fact::Forwards(fact) => self.forwards.push(Located { fact, place, basis }),
        }
    }
}
