//! Facts to a graph, in named passes. Nothing here knows a file format.
//!
//! | Pass | Decides |
//! |---|---|
//! | [`unify`] | which units are one component |
//! | [`own`] | which packages are services, and whose each file is |
//! | [`evaluate`] | what each component's settings are, and the values in its code |
//! | [`connect`] | what each address and each reference leads to |
//! | [`classify`] | what kind of node each component is |
//! | [`parts`] | the endpoints, topics and tables, and who uses each |
//! | [`judge`] | which links are no more than possible |
//! | [`emit`] | the ids, the attributes and the edges |
//! | [`merge`] | which of those nodes the stated graphs mean |
//! | [`assemble`] | the canonical order, and what the settings leave out |

mod address;
mod assemble;
mod classify;
mod cloud;
mod collect;
mod connect;
mod connection;
mod derivation;
mod emit;
mod evaluate;
mod homes;
mod hosts;
mod judge;
mod merge;
mod own;
mod parts;
mod system;
mod unify;
mod url;

use std::collections::BTreeMap;
use std::sync::Arc;

use collect::Collected;
use connection::Connection;
pub use derivation::Derivation;
use evaluate::{CodeFiles, Environments};
use parts::{Parts, Survey};
use system::System;

use crate::facts::{Facts, KindClaim, StatedGraph};
use crate::graph::{Globs, Graph, Rules};
use crate::problem::{Problem, Result};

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

pub fn link(sources: &[Arc<Facts>], settings: &LinkSettings) -> Result<Linked> {
    link_with(sources, settings, || infer(sources))
}

/// All passes up to [`emit`], which take nearly all the time.
pub fn infer(sources: &[Arc<Facts>]) -> Inference {
    let mut warnings = Vec::new();
    let graph = run_passes(&Collected::from(sources), &mut warnings, emit::emit);
    Inference { graph, warnings }
}

/// Later sources win. All that is inferred counts as one source, at the place of its first.
/// `inference` gives what [`infer`] would, and is called only if some source has a statement.
pub fn link_with(
    sources: &[Arc<Facts>],
    settings: &LinkSettings,
    inference: impl FnOnce() -> Inference,
) -> Result<Linked> {
    let mut warnings: Vec<Problem> = sources
        .iter()
        .flat_map(|facts| facts.warnings.clone())
        .collect();
    let mut graphs: Vec<&StatedGraph> = sources
        .iter()
        .filter_map(|facts| facts.graph.as_ref())
        .collect();
    let first_inferred = sources
        .iter()
        .position(|facts| facts.iter().next().is_some());
    let inferred = first_inferred.map(|_| inference());
    if let Some((inferred, position)) = inferred.as_ref().zip(first_inferred) {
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
    run_passes(&Collected::from(sources), &mut Vec::new(), Derivation::new)
}

/// The last pass, which is given all that the others have found.
type Conclusion<T> = fn(&System<'_>, &[KindClaim], &[Connection], &Parts) -> T;

fn run_passes<T: Send>(
    facts: &Collected<'_>,
    warnings: &mut Vec<Problem>,
    conclude: Conclusion<T>,
) -> T {
    let packages = own::Packages::new(facts);
    let mut system = unify::unify(facts, packages.sole_programs(), warnings);
    let undeployed = own::declarations(&packages);
    own::own(facts, &packages, &undeployed, &mut system);
    let files = CodeFiles::new(facts, &system.homes);
    let environments = Environments::new(facts, &system);
    let conducts = evaluate::evaluate(facts, &files, &environments, &system);
    let connections = connect::connect(facts, &environments, &conducts, &mut system);
    let kinds = classify::classify(&system, &connections);
    let survey = Survey::new(&system, &kinds, &conducts, &connections);
    let (parts, mut remaining) = parts::find(facts, &survey, &connections);
    cloud::drop_permissions_meant_for_others(&mut remaining, &system);
    judge::judge(&mut remaining, &parts, &kinds, &system);
    // Freeing all that was evaluated takes about as long as the last pass.
    let finish = || conclude(&system, &kinds, &remaining, &parts);
    rayon::join(finish, move || drop((conducts, connections, environments))).0
}

#[cfg(test)]
mod tests;
