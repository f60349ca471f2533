//! The facts of all sources, sorted by what they say.

use std::ops::Deref;
use std::sync::Arc;

use super::outline::{Outline, public_facts};
use crate::facts::{
    Act, Declaration, Fact, Facts, Forward, Front, Import, OwnerRule, Package, Setting, Use,
};
use crate::graph::{Basis, Citation};
use crate::problem::Place;

/// A fact with where it was said.
pub struct Said<'f, T> {
    pub fact: &'f T,
    pub place: &'f Place,
    pub basis: Basis,
}

impl<T> Said<'_, T> {
    pub fn cite(&self, anchor: Option<&str>) -> Citation {
        Citation::of(self.place, self.basis, anchor)
    }
}

impl<T> Clone for Said<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Said<'_, T> {}

impl<T> Deref for Said<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.fact
    }
}

/// Each sort of fact, in the order of the sources.
#[derive(Default)]
pub struct Collected<'f> {
    pub declarations: Vec<Said<'f, Declaration>>,
    pub fronts: Vec<Said<'f, Front>>,
    pub settings: Vec<Said<'f, Setting>>,
    pub imports: Vec<Said<'f, Import>>,
    pub uses: Vec<Said<'f, Use>>,
    pub forwards: Vec<Said<'f, Forward>>,
    pub packages: Vec<Said<'f, Package>>,
    pub owner_rules: Vec<Said<'f, OwnerRule>>,
    /// Of the acts of code, only those that concern other components.
    pub acts: Vec<Said<'f, Act>>,
    pub outlines: Vec<Outline<'f>>,
    /// The sources that have names of code, which are looked up file by file.
    pub code: Vec<&'f Facts>,
    /// The names of the nodes that graphs state, which an address may mean too.
    pub stated_names: foldhash::HashSet<&'f str>,
}

impl<'f> From<&'f [Arc<Facts>]> for Collected<'f> {
    fn from(sources: &'f [Arc<Facts>]) -> Self {
        let mut all = Self::default();
        for facts in sources {
            for (fact, place) in public_facts(facts) {
                all.add(fact, place, facts.basis);
            }
            all.outlines.extend(Outline::of(facts));
            let has_binding = || facts.iter().any(|(fact, _)| matches!(fact, Fact::Binds(_)));
            if facts.basis == Basis::Code || has_binding() {
                all.code.push(facts);
            }
            let nodes = facts.graph.iter().flat_map(|graph| &graph.nodes);
            all.stated_names
                .extend(nodes.map(|(node, _)| node.name.as_str()));
        }
        all
    }
}

impl<'f> Collected<'f> {
    fn add(&mut self, fact: &'f Fact, place: &'f Place, basis: Basis) {
        match fact {
            Fact::Declares(fact) => self.declarations.push(Said { fact, place, basis }),
            Fact::Fronts(fact) => self.fronts.push(Said { fact, place, basis }),
            Fact::Sets(fact) => self.settings.push(Said { fact, place, basis }),
            Fact::Imports(fact) => self.imports.push(Said { fact, place, basis }),
            Fact::Uses(fact) => self.uses.push(Said { fact, place, basis }),
            Fact::Builds(fact) => self.packages.push(Said { fact, place, basis }),
            Fact::Assigns(fact) => self.owner_rules.push(Said { fact, place, basis }),
            Fact::Does(fact) => self.acts.push(Said { fact, place, basis }),
            Fact::Binds(_) | Fact::Invokes(_) | Fact::Holds(_) => {}
            Fact::Forwards(fact) => self.forwards.push(Said { fact, place, basis }),
        }
    }
}
