//! Infers a graph again and again, and keeps the groundwork while only code is edited.

use std::sync::Arc;

use self_cell::self_cell;

use super::emit::emit;
use super::groundwork::{Groundwork, Material, Revision};
use super::outline::is_a_private_edit;
use crate::facts::{Facts, StatedGraph};
use crate::problem::Problem;
use crate::text;

/// The nodes and edges that follow from the statements of all sources.
pub struct Inference {
    pub graph: StatedGraph,
    pub warnings: Vec<Problem>,
}

self_cell!(
    /// A groundwork, with what it borrows from.
    struct KeptGroundwork {
        owner: Material,
        #[covariant]
        dependent: Groundwork,
    }
);

/// What is remembered from one inference to the next. It changes no result.
#[derive(Default)]
pub struct Linker(Option<KeptGroundwork>);

impl Linker {
    /// All passes up to [`emit`].
    pub fn infer(&mut self, sources: &[Arc<Facts>]) -> Inference {
        if let Some(inference) = self.infer_from_edits(sources) {
            return inference;
        }
        tracing::debug!("laying out the whole system");
        // The old one goes first, or the two would be in memory together.
        self.0 = None;
        let kept = KeptGroundwork::new(Material::new(sources), |own| Groundwork::new(own));
        conclude(self.0.insert(kept).borrow_dependent(), &Revision::default())
    }

    /// `None` if the groundwork no longer holds.
    pub(super) fn infer_from_edits(&self, sources: &[Arc<Facts>]) -> Option<Inference> {
        let kept = self.0.as_ref()?;
        let edits = private_edits(&kept.borrow_owner().sources, sources)?;
        let groundwork = kept.borrow_dependent();
        let revision = groundwork.revise(&edits)?;
        tracing::debug!("studied {} again", text::counted(revision.len(), "program"));
        Some(conclude(groundwork, &revision))
    }
}

/// The sources that are not as they were. `None` if one has changed in more than its own code.
fn private_edits<'f>(old: &[Arc<Facts>], new: &'f [Arc<Facts>]) -> Option<Vec<&'f Facts>> {
    if old.len() != new.len() {
        return None;
    }
    let pairs = old.iter().zip(new);
    pairs
        .filter(|(old, new)| !Arc::ptr_eq(old, new))
        .map(|(old, new)| is_a_private_edit(old, new).then_some(&**new))
        .collect()
}

fn conclude<'f>(groundwork: &Groundwork<'f>, revision: &Revision<'f>) -> Inference {
    Inference {
        graph: groundwork.conclude(revision, emit),
        warnings: groundwork.warnings.clone(),
    }
}
