//! The units that a front selects by their labels.

use foldhash::HashMap;

use crate::facts::{Behind, Declaration, Front, Realm};
use crate::link::namesakes::{self, Affinity, NameGroup};
use crate::link::system::{ComponentId, System};
use crate::text::{Text, path};

/// A unit, with its component.
type Bearer<'f> = (ComponentId, &'f Declaration);

/// The units that have each label.
pub struct Labelled<'f>(HashMap<&'f (Text, Text), Bearers<'f>>);

/// The units that have one label.
struct Bearers<'f> {
    count: usize,
    by_name: HashMap<&'f Text, NameGroup<'f, Bearer<'f>>>,
    /// Their names in each namespace.
    names: HashMap<Option<&'f Text>, Vec<&'f Text>>,
}

impl<'f> Labelled<'f> {
    pub fn new(system: &System<'f>) -> Self {
        let mut labelled = Vec::new();
        for component in system.ids() {
            for declaration in &system[component].declarations {
                let labels = declaration.fact.labels.iter();
                labelled.extend(labels.map(|label| (label, (component, declaration.fact))));
            }
        }
        Self(namesakes::grouped(labelled, Bearers::new))
    }

    /// Of namesakes in several folders, a front means the nearest.
    pub fn behind(&self, front: &Front) -> Vec<ComponentId> {
        let Behind::Labelled(selector) = &front.behind else {
            return Vec::new();
        };
        let with_each = selector.iter().map(|label| self.0.get(label));
        let rarest = with_each.min_by_key(|bearers| bearers.map(|all| all.count));
        let Some(bearers) = rarest.flatten() else {
            return Vec::new();
        };
        let realm = &front.name.realm;
        let names = bearers.names_in_reach_of(realm).into_iter();
        let selected = names.filter_map(|name| nearest(&bearers.by_name[name], realm, selector));
        super::distinct(selected)
    }
}

impl<'f> Bearers<'f> {
    fn new(all: Vec<Bearer<'f>>) -> Self {
        let units = all.iter().map(|(_, declaration)| &declaration.unit);
        let placed = units.map(|unit| (unit.realm.namespace.as_ref(), &unit.name));
        let named = all.iter().map(|&bearer| (&bearer.1.unit.name, bearer));
        let affinities =
            |(_, declaration): &Bearer<'f>| Affinity::of_realm(&declaration.unit.realm, None);
        Self {
            count: all.len(),
            by_name: namesakes::grouped(named, |own| NameGroup::new(own, |_| (), affinities)),
            names: namesakes::grouped(placed, super::distinct),
        }
    }

    fn names_in_reach_of(&self, realm: &Realm) -> Vec<&'f Text> {
        let Some(namespace) = &realm.namespace else {
            return self.by_name.keys().copied().collect();
        };
        let in_reach = [Some(namespace), None].map(|own| self.names.get(&own));
        in_reach.into_iter().flatten().flatten().copied().collect()
    }
}

/// Of equals, the first.
fn nearest(
    bearers: &NameGroup<'_, Bearer<'_>>,
    realm: &Realm,
    selector: &[(Text, Text)],
) -> Option<ComponentId> {
    let affinities = || {
        [
            Affinity::of_realm(realm, None),
            vec![Affinity::Namespace(None)],
        ]
        .concat()
    };
    let near = bearers
        .near(affinities)
        .into_iter()
        .map(|(_, bearer)| bearer);
    let selected = near.filter(|(_, own)| {
        realm.may_share_a_namespace_with(&own.unit.realm)
            && selector.iter().all(|label| own.labels.contains(label))
    });
    let (component, _) = selected.rev().max_by_key(|(_, own)| {
        let other = &own.unit.realm;
        let is_beside = realm.folder == other.folder && realm.namespace == other.namespace;
        path::shared_depth(&realm.folder, &other.folder) + usize::from(is_beside)
    })?;
    Some(*component)
}
