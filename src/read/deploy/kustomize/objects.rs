//! The objects of a kustomization, while its entries pick them out one by one.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::select::ObjectSelector;
use crate::read::deploy::kubernetes::manifest::KubeManifest;
use crate::text::Text;

/// Objects that are known by their positions, which stay as they are until this is dropped.
pub struct KubeObjects<'m> {
    all: &'m mut Vec<KubeManifest>,
    /// Made when a name is first asked for, since most layers ask for none.
    by_name: Option<HashMap<Text, BTreeSet<usize>>>,
    deleted: HashSet<usize>,
}

impl<'m> KubeObjects<'m> {
    pub fn new(all: &'m mut Vec<KubeManifest>) -> Self {
        Self {
            all,
            by_name: None,
            deleted: HashSet::default(),
        }
    }

    pub fn get(&self, position: usize) -> &KubeManifest {
        &self.all[position]
    }

    pub fn selected_by(&mut self, selector: &ObjectSelector<'_>) -> Vec<usize> {
        let mut positions = match selector.exact_name() {
            Some(name) => self.called(name),
            None => Vec::from_iter(0..self.all.len()),
        };
        positions.retain(|at| !self.deleted.contains(at) && selector.matches(&self.all[*at]));
        positions
    }

    /// Those that have or have had a name.
    pub fn called(&mut self, name: &str) -> Vec<usize> {
        if self.by_name.is_none() {
            self.by_name = Some(HashMap::default());
            (0..self.all.len()).for_each(|position| self.note_names(position));
        }
        let found = self.by_name.as_ref().and_then(|all| all.get(name));
        found.into_iter().flatten().copied().collect()
    }

    pub fn add(&mut self, manifest: KubeManifest) -> usize {
        let position = self.all.len();
        self.all.push(manifest);
        self.note_names(position);
        position
    }

    /// The change may give the object another name.
    pub fn change<T>(&mut self, position: usize, change: impl FnOnce(&mut KubeManifest) -> T) -> T {
        let outcome = change(&mut self.all[position]);
        self.note_names(position);
        outcome
    }

    pub fn delete(&mut self, position: usize) {
        self.deleted.insert(position);
    }

    fn note_names(&mut self, position: usize) {
        let Some(by_name) = &mut self.by_name else {
            return;
        };
        for name in self.all[position].names() {
            by_name.entry(name.into()).or_default().insert(position);
        }
    }
}

impl Drop for KubeObjects<'_> {
    fn drop(&mut self) {
        let mut is_deleted = (0..).map(|position| self.deleted.contains(&position));
        self.all.retain(|_| is_deleted.next() == Some(false));
    }
}
