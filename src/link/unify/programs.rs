//! Counts the programs that two realms both deploy, which shows whether they describe one system.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};

use super::member::Member;
use crate::facts::Realm;

/// Programs are known by the stems of their names.
pub struct RealmPrograms<'m> {
    by_realm: HashMap<&'m Realm, HashSet<&'m str>>,
    rarest: HashMap<&'m Realm, &'m str>,
    /// Cached, because the same pair of realms is asked about for each of their units.
    shared: RefCell<HashMap<(&'m Realm, &'m Realm), usize>>,
}

impl<'m> RealmPrograms<'m> {
    pub fn new(programs: impl Iterator<Item = &'m Member<'m>>) -> Self {
        let mut by_realm: HashMap<&Realm, HashSet<&str>> = HashMap::default();
        let mut realm_counts: HashMap<&str, usize> = HashMap::default();
        for program in programs {
            let names = by_realm.entry(program.realm).or_default();
            let is_new = names.insert(program.stem());
            *realm_counts.entry(program.stem()).or_default() += usize::from(is_new);
        }
        let rarest = by_realm.iter().filter_map(|(&realm, names)| {
            let counted = names.iter().map(|&name| (realm_counts[name], name));
            let (_, name) = counted.filter(|(count, _)| *count > 1).min()?;
            Some((realm, name))
        });
        Self {
            rarest: rarest.collect(),
            by_realm,
            shared: RefCell::default(),
        }
    }

    pub fn count(&self, realm: &Realm) -> usize {
        self.by_realm.get(realm).map_or(0, HashSet::len)
    }

    /// Of a realm's programs that others have too, the one that the fewest have.
    pub fn rarest(&self, realm: &Realm) -> Option<&'m str> {
        self.rarest.get(realm).copied()
    }

    /// How many programs two realms name alike; none, unless that is half of the smaller one's.
    pub fn shared(&self, realm: &'m Realm, other: &'m Realm) -> usize {
        let mut known = self.shared.borrow_mut();
        *known
            .entry((realm, other))
            .or_insert_with(|| self.count_shared(realm, other))
    }

    fn count_shared(&self, realm: &Realm, other: &Realm) -> usize {
        let (Some(realm), Some(other)) = (self.by_realm.get(realm), self.by_realm.get(other))
        else {
            return 0;
        };
        let shared = realm.intersection(other).count();
        if shared * 2 >= realm.len().min(other.len()) {
            shared
        } else {
            0
        }
    }
}
