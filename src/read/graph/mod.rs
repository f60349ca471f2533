//! Files that describe a system's nodes and links outright.

pub mod backstage;
pub mod export;
pub mod forge_json;
pub mod forge_toml;
pub mod node_link;
pub mod traces;

use crate::facts::{Facts, StatedGraph};

fn facts_of(graph: StatedGraph) -> Facts {
    let mut facts = Facts::default();
    facts.warnings = graph.misspelt_kinds().into();
    facts.graph = Some(graph.into());
    facts
}
