//! Infers a graph again and again, and keeps the groundwork while only code is edited.

use std::sync::Arc;

use self_cell::self_cell;

use super::emit::{Emitted, emit};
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
pub struct Linker {
    groundwork: Option<KeptGroundwork>,
    /// It holds only for that groundwork.
    emitted: Emitted,
}

impl Linker {
    /// All passes up to [`emit`].
    pub fn infer(&mut self, sources: &[Arc<Facts>]) -> Inference {
        if let Some(inference) = self.infer_from_edits(sources) {
            return inference;
        }
        tracing::debug!("laying out the whole system");
        // The old one goes first, or the two would be in memory together.
        *self = Self::default();
        let kept = KeptGroundwork::new(Material::new(sources), |own| Groundwork::new(own));
        let groundwork = self.groundwork.insert(kept).borrow_dependent();
        conclude(groundwork, &Revision::default(), &mut self.emitted)
    }

    /// `None` if the groundwork no longer holds.
    pub(super) fn infer_from_edits(&mut self, sources: &[Arc<Facts>]) -> Option<Inference> {
        let kept = self.groundwork.as_ref()?;
        let edits = private_edits(&kept.borrow_owner().sources, sources)?;
        let groundwork = kept.borrow_dependent();
        let revision = groundwork.revise(&edits)?;
        tracing::debug!("studied {} again", text::counted(revision.len(), "program"));
        Some(conclude(groundwork, &revision, &mut self.emitted))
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

fn conclude<'f>(
    groundwork: &Groundwork<'f>,
    revision: &Revision<'f>,
    emitted: &mut Emitted,
) -> Inference {
    let graph = groundwork.conclude(revision, |system, kinds, connections, parts| {
        emit(system, kinds, connections, parts, emitted)
    });
    Inference {
        graph,
        warnings: groundwork.warnings.clone(),
    }
}
