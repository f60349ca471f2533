//! Matches the label selector of a front, such as a Kubernetes Service, against the declared units.

use foldhash::HashMap;

use crate::facts::{Behind, Declaration, Front, Realm};
use crate::link::namesakes::{self, Affinity, NameGroup};
use crate::link::system::{ComponentId, System};
use crate::text::{Text, path};

/// A unit, with its component.
type LabelledUnit<'f> = (ComponentId, &'f Declaration);

/// The units that have each label.
pub struct Labelled<'f>(HashMap<&'f (Text, Text), LabelledUnits<'f>>);

/// The units that have one label.
struct LabelledUnits<'f> {
    count: usize,
    by_name: HashMap<&'f Text, NameGroup<'f, LabelledUnit<'f>>>,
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
        Self(namesakes::grouped(labelled, LabelledUnits::new))
    }

    /// Of namesakes in several folders, a front means the nearest.
    pub fn behind(&self, front: &Front) -> Vec<ComponentId> {
        let Behind::Labelled(selector) = &front.behind else {
            return Vec::new();
        };
        let with_each = selector.iter().map(|label| self.0.get(label));
        let rarest = with_each.min_by_key(|found| found.map(|units| units.count));
        let Some(units) = rarest.flatten() else {
            return Vec::new();
        };
        let realm = &front.name.realm;
        let names = units.names_in_reach_of(realm).into_iter();
        let selected = names.filter_map(|name| nearest(&units.by_name[name], realm, selector));
        super::distinct(selected)
    }
}

impl<'f> LabelledUnits<'f> {
    fn new(all: Vec<LabelledUnit<'f>>) -> Self {
        let units = all.iter().map(|(_, declaration)| &declaration.unit);
        let placed = units.map(|unit| (unit.realm.namespace.as_ref(), &unit.name));
        let named = all.iter().map(|&unit| (&unit.1.unit.name, unit));
        let affinities =
            |(_, declaration): &LabelledUnit<'f>| Affinity::of_realm(&declaration.unit.realm, None);
        Self {
            count: all.len(),
            by_name: namesakes::grouped(named, |group| NameGroup::new(group, |_| (), affinities)),
            names: namesakes::grouped(placed, super::distinct),
        }
    }

    fn names_in_reach_of(&self, realm: &Realm) -> Vec<&'f Text> {
        let Some(namespace) = &realm.namespace else {
            return self.by_name.keys().copied().collect();
        };
        let in_reach = [Some(namespace), None].map(|namespace| self.names.get(&namespace));
        in_reach.into_iter().flatten().flatten().copied().collect()
    }
}

/// The selected unit whose folder is nearest to the realm's. Ties go to the first.
fn nearest(
    units: &NameGroup<'_, LabelledUnit<'_>>,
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
    let near = units.near(affinities).into_iter().map(|(_, unit)| unit);
    let selected = near.filter(|(_, declaration)| {
        realm.may_share_a_namespace_with(&declaration.unit.realm)
            && selector
                .iter()
                .all(|label| declaration.labels.contains(label))
    });
    let (component, _) = selected.rev().max_by_key(|(_, declaration)| {
        let other = &declaration.unit.realm;
        let is_beside = realm.folder == other.folder && realm.namespace == other.namespace;
        path::shared_depth(&realm.folder, &other.folder) + usize::from(is_beside)
    })?;
    Some(*component)
}
