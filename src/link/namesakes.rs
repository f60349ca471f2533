//! Which of many things of one name are worth comparing with whoever uses that name.
//!
//! In a repository of a thousand projects, each may have its `db`. To compare every one with every
//! user would take a million steps, so a user is shown only those that are tied to it in some way.

use std::hash::Hash;

use foldhash::HashMap;

use crate::facts::Realm;
use crate::problem::Place;
use crate::text::path;

/// Up to this many namesakes are all compared. Of more, this many for each affinity.
const COMPARED: usize = 32;

/// A set of realms that are variants or pieces of one deployment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariantGroup(pub usize);

/// Something that two things can have in common beside their name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Affinity<'t> {
    /// They lie in or below this folder.
    Folder(&'t str),
    Realm(&'t Realm),
    Namespace(Option<&'t str>),
    Variants(VariantGroup),
    Network(&'t str),
    /// They are built from this folder.
    Build(&'t str),
    Image(&'t str),
    Manifest(&'t Place),
    Host(&'t str),
    /// Their realms have a program of this name.
    Program(&'t str),
}

impl<'t> Affinity<'t> {
    /// Everything has the last of these.
    pub fn of_folder(folder: &'t str) -> Vec<Self> {
        let folders = path::ancestors(folder).chain(["."]);
        folders.map(Self::Folder).collect()
    }

    pub fn of_realm(realm: &'t Realm, variants: Option<VariantGroup>) -> Vec<Self> {
        let mut affinities = Self::of_folder(&realm.folder);
        affinities.push(Self::Realm(realm));
        affinities.push(Self::Namespace(realm.namespace.as_deref()));
        affinities.extend(variants.map(Self::Variants));
        affinities
    }
}

/// For each affinity, the positions of the first few that have it.
#[derive(Default)]
pub struct Shortlists<'t>(HashMap<Affinity<'t>, Vec<usize>>);

impl<'t> Shortlists<'t> {
    /// `None` if so few can all be compared.
    pub fn among(count: usize) -> Option<Self> {
        (count > COMPARED).then(Self::default)
    }

    pub fn add(&mut self, position: usize, affinities: &[Affinity<'t>]) {
        for &affinity in affinities {
            let list = self.0.entry(affinity).or_default();
            if list.len() < COMPARED && !list.contains(&position) {
                list.push(position);
            }
        }
    }

    /// In rising order, each once.
    pub fn with_any(&self, affinities: &[Affinity<'_>]) -> Vec<usize> {
        let lists = affinities
            .iter()
            .filter_map(|affinity| self.0.get(affinity));
        let mut positions: Vec<usize> = lists.flatten().copied().collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

/// All things of one name.
pub struct NameGroup<'t, T> {
    all: Vec<T>,
    shortlists: Option<Shortlists<'t>>,
}

impl<'t, T> NameGroup<'t, T> {
    /// Where too many have one affinity, those of the lowest `rank` are kept for it.
    pub fn new<R: Ord>(
        all: Vec<T>,
        mut rank: impl FnMut(&T) -> R,
        affinities: impl Fn(&T) -> Vec<Affinity<'t>>,
    ) -> Self {
        let mut shortlists = Shortlists::among(all.len());
        if let Some(shortlists) = &mut shortlists {
            let mut positions = Vec::from_iter(0..all.len());
            positions.sort_by_cached_key(|&position| rank(&all[position]));
            for position in positions {
                shortlists.add(position, &affinities(&all[position]));
            }
        }
        Self { all, shortlists }
    }

    /// Those to compare with a user that has these affinities, in their order and with their positions.
    pub fn near<'u>(&self, affinities: impl FnOnce() -> Vec<Affinity<'u>>) -> Vec<(usize, &T)> {
        let Some(shortlists) = &self.shortlists else {
            return self.all.iter().enumerate().collect();
        };
        let positions = shortlists.with_any(&affinities()).into_iter();
        positions.map(|at| (at, &self.all[at])).collect()
    }
}

/// What `finish` makes of the things of each name.
pub fn grouped<K: Eq + Hash, T, G>(
    named: impl IntoIterator<Item = (K, T)>,
    finish: impl Fn(Vec<T>) -> G,
) -> HashMap<K, G> {
    let mut groups: HashMap<K, Vec<T>> = HashMap::default();
    for (name, thing) in named {
        groups.entry(name).or_default().push(thing);
    }
    let finished = groups.into_iter().map(|(name, all)| (name, finish(all)));
    finished.collect()
}

/// `None` if there is none, or if there are different ones.
pub fn sole<T: PartialEq>(mut things: impl Iterator<Item = T>) -> Option<T> {
    let first = things.next()?;
    things.all(|other| other == first).then_some(first)
}

/// All that have the greatest key.
pub fn best_by<T, K: Ord>(mut items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    if let Some(best) = items.iter().map(&key).max() {
        items.retain(|item| key(item) == best);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The folders that a user in `user` is shown, of one in each of so many projects.
    fn shown(count: usize, user: &str) -> Vec<String> {
        let folders = Vec::from_iter((0..count).map(|number| format!("p{number}/deploy")));
        let all = Vec::from_iter(folders.iter().map(String::as_str));
        let namesakes = NameGroup::new(all, |_| (), |folder| Affinity::of_folder(folder));
        let near = namesakes.near(|| Affinity::of_folder(user));
        Vec::from_iter(near.into_iter().map(|(_, folder)| folder.to_string()))
    }

    #[test]
    fn a_few_are_all_shown() {
        assert_eq!(shown(COMPARED, "../elsewhere").len(), COMPARED);
    }

    #[test]
    fn ten_times_as_many_are_no_more_to_compare_and_the_nearest_is_among_them() {
        for count in [100, 1_000, 10_000] {
            let near = shown(count, &format!("p{}/src", count - 1));
            assert_eq!(near.len(), COMPARED + 1);
            assert_eq!(near[COMPARED], format!("p{}/deploy", count - 1));
        }
    }
}
