//! Indexes the instances of one product, to choose the one that a client without an address uses.

use foldhash::HashMap;

use crate::facts::Realm;
use crate::link::namesakes::sole;
use crate::link::system::{ComponentId, System};
use crate::link::unify::stem;
use crate::text::Text;

/// The components that are one product.
pub struct Instances<'f> {
    /// In rising order.
    all: Vec<ComponentId>,
    by_realm: HashMap<&'f Realm, Vec<ComponentId>>,
    stems: Vec<Text>,
    /// A suffix array over `stems`, as (position, offset), to find the stems that contain a name.
    suffixes: Vec<(usize, usize)>,
}

impl<'f> Instances<'f> {
    pub fn new(all: Vec<ComponentId>, system: &System<'f>) -> Self {
        let mut by_realm: HashMap<&Realm, Vec<ComponentId>> = HashMap::default();
        for &id in &all {
            for realm in realms_of(id, system) {
                by_realm.entry(realm).or_default().push(id);
            }
        }
        let stems = Vec::from_iter(all.iter().map(|&id| stem(&system[id].name)));
        let mut suffixes = Vec::new();
        for (position, stem) in stems.iter().enumerate() {
            suffixes.extend(stem.char_indices().map(|(offset, _)| (position, offset)));
        }
        suffixes.sort_by_key(|&(position, offset)| &stems[position][offset..]);
        Self {
            all,
            by_realm,
            stems,
            suffixes,
        }
    }

    pub fn contains(&self, component: ComponentId) -> bool {
        self.all.binary_search(&component).is_ok()
    }

    pub fn has_any_but(&self, user: ComponentId) -> bool {
        self.all.iter().any(|&other| other != user)
    }

    /// The only instance, the only one that is named after its user, or the only one that is
    /// deployed with it. The numbered members of a cluster count as its first.
    pub fn meant_by(&self, user: ComponentId, system: &System<'f>) -> Option<ComponentId> {
        let is_other = |id: &ComponentId| *id != user;
        let realms = realms_of(user, system);
        let beside = realms
            .filter_map(|realm| self.by_realm.get(realm))
            .flatten();
        system
            .sole_cluster(self.all.iter().copied().filter(is_other))
            .or_else(|| sole(self.named_after(&system[user].name).filter(is_other)))
            .or_else(|| system.sole_cluster(beside.copied().filter(is_other)))
    }

    fn named_after(&self, name: &str) -> impl Iterator<Item = ComponentId> {
        let name = stem(name);
        let text = |&(position, offset): &(usize, usize)| &self.stems[position][offset..];
        let start = self
            .suffixes
            .partition_point(|suffix| text(suffix) < name.as_str());
        let from_there = self.suffixes[start..].iter();
        let found = from_there.take_while(move |suffix| text(suffix).starts_with(name.as_str()));
        found.map(|&(position, _)| self.all[position])
    }
}

fn realms_of<'f>(id: ComponentId, system: &System<'f>) -> impl Iterator<Item = &'f Realm> {
    system[id]
        .declarations
        .iter()
        .map(|declaration| &declaration.fact.unit.realm)
}
