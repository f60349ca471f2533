//! What the linker made of a set of readings, so that a command need not link again while no
//! source has changed.

use super::shelf::Shelf;
use crate::facts::StatedGraph;
use crate::link::Inference;

const PREFIX: &str = "graph-";
/// As many as the disk, the index and a commit can give.
const KEPT: usize = 3;

/// The place in the cache for the inference from one set of readings.
pub struct InferenceSlot<'a> {
    shelf: &'a Shelf,
    file: String,
}

impl<'a> InferenceSlot<'a> {
    /// `digest` stands for the sources, in their order, and for all that their readers asked.
    pub fn new(shelf: &'a Shelf, digest: u64) -> Self {
        let file = format!("{PREFIX}{digest:016x}");
        Self { shelf, file }
    }

    pub fn recall(&self) -> Option<Inference> {
        let graph: StatedGraph = self.shelf.take(&self.file)?;
        tracing::debug!("the cache has the links of these sources");
        Some(Inference {
            graph,
            warnings: Vec::new(),
        })
    }

    /// A warning may quote a file, so an inference that has one is not kept.
    pub fn keep(&self, inference: &Inference) {
        if inference.warnings.is_empty() {
            self.shelf.put(&self.file, &inference.graph);
            self.shelf.keep_newest(PREFIX, KEPT);
            self.shelf.tidy();
        }
    }
}
