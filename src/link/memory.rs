//! What one link keeps for the next, so that an edit resolves the names of only those files that it
//! may affect. All later passes start anew.

use rayon::prelude::*;

use super::code::EdgeTable;
use super::resolve::{
    CodeChanges, Dependencies, Dependency, Hierarchy, Resolver, SymbolIndex, SymbolTables, Validity,
};
use crate::facts::{FoundationRules, Foundations, Summary};

/// The files of code that were read with other foundations than their names have, each with the right ones.
pub type ChangedFoundations = Vec<(String, Foundations)>;

/// A first link is one with an empty memory.
#[derive(Default)]
pub struct LinkMemory {
    pub(super) tables: SymbolTables,
    pub(super) resolved: ResolvedCode,
}

/// What has been worked out from the symbols.
#[derive(Default)]
pub struct ResolvedCode {
    hierarchy: Hierarchy,
    /// For the files that are known to have been read with the right foundations.
    foundations: Validity,
    pub edges: EdgeTable,
}

impl ResolvedCode {
    /// Forgets whatever was worked out from something that is different now.
    pub fn take_in(&mut self, mut changes: CodeChanges, index: &SymbolIndex<'_>) {
        if let CodeChanges::Only { dependencies, .. } = &mut changes {
            let related_otherwise = self.hierarchy.differences(index.hierarchy());
            dependencies.extend(related_otherwise.map(Dependency::Declarations));
        }
        self.hierarchy.clone_from(index.hierarchy());
        self.foundations.take_in(&changes);
        self.edges.take_in(&changes);
    }

    pub fn changed_foundations(
        &mut self,
        index: &SymbolIndex<'_>,
        rules: &dyn FoundationRules,
    ) -> ChangedFoundations {
        let checked = self.foundations.stale().into_par_iter().map(|id| {
            let file = index.file(id);
            let find =
                || Resolver::new(index).foundations(id, |one| rules.concern(file.language(), one));
            let (found, dependencies) = Dependencies::of(find);
            (
                id,
                (!holds_with(file.summary, &found, rules)).then_some(found),
                dependencies,
            )
        });
        let mut changed = ChangedFoundations::new();
        for (id, found, dependencies) in checked.collect::<Vec<_>>() {
            match found {
                Some(found) => changed.push((index.file(id).path.to_owned(), found)),
                None => self.foundations.confirm(id, dependencies),
            }
        }
        changed
    }
}

/// Whether to read a file with these foundations would give what it has. Most make no difference.
fn holds_with(summary: &Summary, found: &Foundations, rules: &dyn FoundationRules) -> bool {
    *found == summary.foundations
        || summary.foundations.is_empty()
            && !rules.may_change(summary.language, &summary.foundation_uses, found)
}
