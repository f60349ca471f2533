//! Facts to a graph, in named passes. Nothing here knows a file format.
//!
//! | Pass | Decides |
//! |---|---|
//! | [`unify`] | which units are one component |
//! | [`ownership`] | which packages are services, and whose each file is |
//! | [`resolve`] | what each name in code means |
//! | [`code`] | which function calls which, and what each program runs |
//! | [`evaluate`] | what each component's settings are, and the values in its code |
//! | [`connect`] | what each address and each reference leads to |
//! | [`classify`] | what kind of node each component is |
//! | [`parts`] | the endpoints, topics and tables, and who uses each |
//! | [`judge`] | which links are no more than possible |
//! | [`data`] | the fields, columns and settings, and the lines that use each; only on request |
//! | [`emit`] | the ids, the attributes and the edges |
//! | [`merge`] | which of those nodes the stated graphs mean |
//! | [`assemble`] | the canonical order, and what the settings leave out |
//!
//! [`passes`] runs those up to `judge`. [`memory`] has what is kept from one link to the next.

mod address;
mod assemble;
mod classify;

mod code;
mod collect;
mod config_servers;
mod connect;
mod connection;
mod data;
mod derivation;
mod emit;
mod evaluate;
mod hosts;
mod judge;
mod memory;
mod merge;
mod namesakes;
mod ownership;
mod parts;
mod passes;
mod resolve;
mod sorted;
mod source_roots;
mod system;
mod unify;
mod url;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use code::CodeMap;
pub use data::{
    DataMap, FieldUse, MatchStrength, RequestLine, Schema, Sending, ShapeId, WireField, WireShape,
    table_key,
};
pub use derivation::Derivation;
pub use evaluate::GUESSED_NAME;
pub use memory::{ChangedFoundations, LinkMemory};
pub use parts::PATH_ALONE;
use rayon::prelude::*;

use crate::facts::{Facts, FoundationRules, StatedGraph};
use crate::graph::Citation;
use crate::graph::{Globs, Graph, Rules};
use crate::problem::{Problem, Result};
use crate::text::Text;
use code::EntryPoint;

/// The settings that shape the graph.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkSettings {
    pub ignore: Globs,
    pub unresolved: Globs,
    pub aliases: BTreeMap<String, Vec<String>>,
    pub rules: Rules,
}

/// A graph, and the warnings that came up on the way to it.
pub struct Linked {
    pub graph: Graph,
    pub warnings: Vec<Problem>,
}

/// The nodes and edges that follow from the statements of all sources.
pub struct Inference {
    pub graph: StatedGraph,
    pub warnings: Vec<Problem>,
}

/// All passes up to [`emit`], and the code map if that is wanted, since it comes cheaper so. With
/// rules, it stops early if any file must be read again.
pub fn infer(
    sources: &[Arc<Facts>],
    memory: &mut LinkMemory,
    rules: Option<&dyn FoundationRules>,
    maps_code: bool,
) -> std::result::Result<(Inference, Option<CodeMap>), ChangedFoundations> {
    let check = |index: &resolve::SymbolIndex<'_>, resolved: &mut memory::ResolvedCode| {
        let changed = rules.map(|rules| resolved.changed_foundations(index, rules));
        changed
            .filter(|changed| !changed.is_empty())
            .map_or(Ok(()), Err)
    };
    passes::run_checked(sources, memory, check, |linked| {
        rayon::join(
            || inference_of(&linked),
            || maps_code.then(|| code_map_of(&linked)),
        )
    })
}

fn inference_of(linked: &passes::LinkedSystem<'_, '_>) -> Inference {
    Inference {
        graph: emit::emit(linked),
        warnings: linked.warnings.clone(),
    }
}

pub fn link(sources: &[Arc<Facts>], settings: &LinkSettings) -> Result<Linked> {
    let inferred =
        has_statements(sources).then(|| passes::run(sources, |linked| inference_of(&linked)));
    link_with(sources, settings, inferred)
}

/// Whether there is anything to infer.
pub fn has_statements(sources: &[Arc<Facts>]) -> bool {
    first_with_statements(sources).is_some()
}

fn first_with_statements(sources: &[Arc<Facts>]) -> Option<usize> {
    sources.iter().position(|facts| facts.has_statements())
}

/// Later sources win. All that is inferred counts as one source, at the place of its first.
pub fn link_with(
    sources: &[Arc<Facts>],
    settings: &LinkSettings,
    inferred: Option<Inference>,
) -> Result<Linked> {
    // Nearly all sources are code, which has neither.
    let with_graph_or_warnings: Vec<&Arc<Facts>> = sources
        .par_iter()
        .filter(|facts| facts.graph.is_some() || !facts.warnings.is_empty())
        .collect();
    let mut warnings: Vec<Problem> = Vec::new();
    let mut graphs: Vec<&StatedGraph> = Vec::new();
    for facts in with_graph_or_warnings {
        warnings.extend_from_slice(&facts.warnings);
        graphs.extend(facts.graph.as_deref());
    }
    if let Some((inferred, position)) = inferred.as_ref().zip(first_with_statements(sources)) {
        let before = sources[..position]
            .iter()
            .filter(|facts| facts.graph.is_some());
        graphs.insert(before.count(), &inferred.graph);
        warnings.extend_from_slice(&inferred.warnings);
    }
    let merged = merge::merge(&graphs, &settings.aliases, &mut warnings)?;
    Ok(Linked {
        graph: assemble::assemble(merged, settings),
        warnings,
    })
}

/// Runs the passes again, for their reasons. A graph is not burdened with those.
pub fn derive(sources: &[Arc<Facts>]) -> Derivation {
    passes::run(sources, |linked| Derivation::new(&linked))
}

/// Runs the passes again, for the handlers of endpoints and jobs, and for fields. No page needs them.
pub fn map_code(sources: &[Arc<Facts>]) -> CodeMap {
    passes::run(sources, |linked| code_map_of(&linked))
}

fn code_map_of(linked: &passes::LinkedSystem<'_, '_>) -> CodeMap {
    let index = linked.call_graph.index;
    let handlers = linked.parts.uses.iter().flat_map(|usage| {
        let part = &linked.parts.all[usage.part.0];
        let start = EntryPoint {
            name: crate::text::clean(&part.name()),
            citation: usage.evidence.citation.clone(),
        };
        let handlers = usage.evidence.handlers.iter();
        let functions =
            handlers.flat_map(|handlers| handlers.of_operation(part.operation(), index));
        functions.map(move |function| (function, start.clone()))
    });
    let (mut map, data) = rayon::join(
        || CodeMap::new(linked.call_graph, handlers),
        || data::map_data(linked),
    );
    map.data = data;
    map
}

/// For the place of each request, subscription and query, the fields or columns that go with it.
pub fn fields_by_call(sources: &[Arc<Facts>]) -> foldhash::HashMap<Text, Vec<(Text, Citation)>> {
    passes::run(sources, |linked| data::fields_by_call(&linked))
}

#[cfg(test)]
mod crowd_tests;
#[cfg(test)]
mod memory_tests;
#[cfg(test)]
mod rule_tests;
#[cfg(test)]
mod tests;
