//! Runs the passes from the facts of all sources to the connections between components.

use std::convert::Infallible;
use std::sync::Arc;

use rayon::prelude::*;

use super::code::{CallGraph, Programs};
use super::collect::Collected;
use super::connect::{self, Finder};
use super::connection::Connection;
use super::evaluate::Environments;
use super::evaluate::{Analysis, Analyzer, settle_task_names};
use super::memory::{LinkMemory, ResolvedCode};
use super::parts::{self, Parts, RpcContracts, SystemIndex};
use super::resolve::{Projects, SymbolIndex};
use super::system::{ComponentId, System};
use super::{classify, judge, ownership, unify};
use crate::facts::{Facts, KindClaim};
use crate::problem::Problem;

/// What the passes have found, before it becomes nodes and edges.
pub struct LinkedSystem<'a, 'f> {
    pub sources: &'f [Arc<Facts>],
    pub system: &'a System<'f>,
    pub kinds: &'a [KindClaim],
    pub connections: &'a [Connection],
    pub parts: &'a Parts,
    pub call_graph: &'f CallGraph<'f>,
    /// By component.
    pub analyses: &'a [Analysis<'f>],
    pub environments: &'a Environments<'f>,
    pub warnings: Vec<Problem>,
}

/// The result borrows from the work done here, so it is lent to `finish`.
pub fn run<T>(sources: &[Arc<Facts>], finish: impl FnOnce(LinkedSystem<'_, '_>) -> T) -> T {
    let Ok(result) =
        run_checked::<T, Infallible>(sources, &mut LinkMemory::default(), |_, _| Ok(()), finish);
    result
}

/// As [`run`], unless `check` finds a fault in the symbols. What it resolves is not resolved again.
pub fn run_checked<T, E>(
    sources: &[Arc<Facts>],
    memory: &mut LinkMemory,
    check: impl FnOnce(&SymbolIndex<'_>, &mut ResolvedCode) -> Result<(), E>,
    finish: impl FnOnce(LinkedSystem<'_, '_>) -> T,
) -> Result<T, E> {
    let facts = Collected::from(sources);
    let mut warnings = Vec::new();
    let packages = ownership::Packages::new(&facts);
    let undeployed = ownership::declarations(&packages);
    let LinkMemory { tables, resolved } = memory;
    let (symbols, mut system) = rayon::join(
        || {
            let changes = tables.update(&facts.code, Projects::new(&facts, &packages));
            let symbols = SymbolIndex::new(&facts.code, tables);
            resolved.take_in(changes, &symbols);
            symbols
        },
        || {
            let mut system = unify::unify(&facts, packages.sole_programs(), &mut warnings);
            ownership::assign(&facts, &packages, &undeployed, &mut system);
            system
        },
    );
    check(&symbols, resolved)?;
    resolved.edges.update(&symbols);
    let call_graph = CallGraph::new(&symbols, &resolved.edges);
    let source_roots = system.source_roots.clone();
    let ids: Vec<ComponentId> = system.ids().collect();
    let (analyzer, programs) = rayon::join(
        || Analyzer::new(&facts, &system),
        || Programs::new(&call_graph, &source_roots),
    );
    let mut analyses: Vec<Analysis<'_>> = ids
        .par_iter()
        .map(|&id| analyzer.analysis_of(id, &programs, &system))
        .collect();
    settle_task_names(&mut analyses, &source_roots);
    connect::note_analysis(&analyses, &mut system);

    let environments = &analyzer.environments;
    let finder = Finder::new(&facts, environments, &system);
    let contracts = RpcContracts::new(&facts);
    let (lookups, served): (Vec<_>, Vec<_>) = (&ids, &analyses)
        .into_par_iter()
        .map(|(&id, analysis)| {
            let lookups = finder.find(id, analysis, environments, &system);
            (lookups, parts::served_by(analysis, &contracts.routes))
        })
        .unzip();
    parts::note_missing_routes(&served, &analyses, &mut system);

    let connections = connect::connect(&lookups, &analyses, &mut system);
    let kinds = classify::classify(&system, &connections);
    let index = SystemIndex::new(&system, &kinds, &analyses, &connections);
    let (parts, mut remaining) = parts::find(&contracts, &served, &index, &connections);
    judge::drop_permissions_meant_for_others(&mut remaining, &system);
    judge::judge(&mut remaining, &parts, &kinds, &system);
    Ok(finish(LinkedSystem {
        sources,
        system: &system,
        kinds: &kinds,
        connections: &remaining,
        parts: &parts,
        call_graph: &call_graph,
        analyses: &analyses,
        environments,
        warnings,
    }))
}
