//! The edges of the call graph, kept from one link to the next. Those of a file are found again when
//! anything has changed that they were found from.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;
use rayon::prelude::*;

use super::call_edges::{CallEdge, CallEdgeKind, FileEdges};
use crate::facts::{Expr, Parameter};
use crate::link::resolve::{
    CodeChanges, Dependencies, Dependency, FileId, Resolver, SymbolIndex, SymbolRef, Validity,
};
use crate::link::sorted::equal_range;

/// All edges, by the files of both their ends.
#[derive(Default)]
pub struct EdgeTable {
    validity: Validity,
    outgoing: Vec<FileEdges>,
    /// In the order of their targets.
    incoming: Vec<Vec<CallEdge>>,
}

/// What the first round has found for a file.
struct FirstRound {
    file: FileId,
    found: FileEdges,
    dependencies: Dependencies,
}

impl EdgeTable {
    pub fn take_in(&mut self, changes: &CodeChanges) {
        if let CodeChanges::Everything(count) = *changes {
            *self = Self::default();
            self.outgoing.resize_with(count, FileEdges::default);
            self.incoming.resize_with(count, Vec::new);
        }
        self.validity.take_in(changes);
    }

    /// A second round takes the type of an untyped parameter from the calls that the first has found.
    pub fn update(&mut self, index: &SymbolIndex<'_>) {
        let stale = self.validity.stale();
        let mut firsts = first_round(&stale, index);
        if stale.len() < self.validity.len() {
            self.validity.invalidate(&self.changed_callers(&firsts));
            let mut further = self.validity.stale();
            further.retain(|file| stale.binary_search(file).is_err());
            firsts.extend(first_round(&further, index));
        }
        tracing::debug!(
            "resolving the names in {}",
            crate::text::counted(firsts.len(), "file")
        );
        let (mut edges, mut firsts_read) = (Vec::new(), Vec::with_capacity(firsts.len()));
        for FirstRound {
            file,
            mut found,
            dependencies,
        } in firsts
        {
            let old = std::mem::take(&mut self.outgoing[file.index()].edges);
            let new = std::mem::replace(&mut found.edges, old);
            edges.extend((new != found.edges).then_some((file, new)));
            self.outgoing[file.index()] = found;
            firsts_read.push((file, dependencies));
        }
        self.replace(edges);
        self.second_round(firsts_read, index);
    }

    fn second_round(&mut self, files: Vec<(FileId, Dependencies)>, index: &SymbolIndex<'_>) {
        let arguments =
            |parameter: &Parameter, function| self.arguments_of(parameter, function, index);
        let seconds = files.into_par_iter().map(|(file, first)| {
            let resolver = Resolver::new(index).with_arguments(&arguments);
            let (edges, second) =
                Dependencies::of(|| self.of_file(file).with_arguments(file, &resolver));
            (file, edges, first.and(second))
        });
        let mut replaced = Vec::new();
        for (file, edges, dependencies) in seconds.collect::<Vec<_>>() {
            self.validity.confirm(file, dependencies);
            replaced.extend(edges.map(|edges| (file, edges)));
        }
        self.replace(replaced);
    }

    /// The files whose functions have gained or lost a call that tells their arguments.
    fn changed_callers(&self, firsts: &[FirstRound]) -> HashSet<Dependency> {
        let differing = firsts.par_iter().flat_map_iter(|first| {
            let (old, new) = (&self.of_file(first.file).edges, &first.found.edges);
            sure_calls_only_in(old, new).chain(sure_calls_only_in(new, old))
        });
        differing
            .map(|edge| Dependency::Callers(edge.to.file))
            .collect()
    }

    /// Gives some files other outgoing edges.
    fn replace(&mut self, new: Vec<(FileId, Vec<CallEdge>)>) {
        let mut sources = FixedBitSet::with_capacity(self.outgoing.len());
        let mut targets = sources.clone();
        for (file, edges) in &new {
            sources.insert(file.index());
            let all = edges.iter().chain(&self.of_file(*file).edges);
            targets.extend(all.map(|edge| edge.to.file.index()));
        }
        self.change_incoming(&targets, |edges| {
            edges.retain(|edge| !sources[edge.from.file.index()])
        });
        for (file, edges) in new {
            edges
                .iter()
                .for_each(|edge| self.incoming[edge.to.file.index()].push(*edge));
            self.outgoing[file.index()].edges = edges;
        }
        self.change_incoming(&targets, |edges| edges.sort_by_key(|edge| (edge.to, *edge)));
    }

    fn change_incoming(
        &mut self,
        targets: &FixedBitSet,
        change: impl Fn(&mut Vec<CallEdge>) + Sync,
    ) {
        let all = self.incoming.par_iter_mut().enumerate();
        all.filter(|(file, _)| targets[*file])
            .for_each(|(_, edges)| change(edges));
    }

    pub fn of_file(&self, file: FileId) -> &FileEdges {
        &self.outgoing[file.index()]
    }

    pub fn to(&self, symbol: SymbolRef) -> &[CallEdge] {
        equal_range(&self.incoming[symbol.file.index()], symbol, |edge| edge.to)
    }

    fn arguments_of<'f>(
        &self,
        parameter: &Parameter,
        function: SymbolRef,
        index: &SymbolIndex<'f>,
    ) -> Vec<(&'f Expr, SymbolRef)> {
        Dependency::Callers(function.file).note();
        let given = self.to(function).iter().filter_map(|edge| {
            let call = index.file(edge.from.file).call(sure_call(edge)?).fact;
            Some((
                parameter.argument_in(&call.callee, &call.arguments)?,
                edge.from,
            ))
        });
        given.collect()
    }
}

fn first_round(files: &[FileId], index: &SymbolIndex<'_>) -> Vec<FirstRound> {
    let all = files.par_iter().map(|&file| {
        let (found, dependencies) =
            Dependencies::of(|| FileEdges::new(file, &Resolver::new(index)));
        FirstRound {
            file,
            found,
            dependencies,
        }
    });
    all.collect()
}

/// The position of an edge's call, if the first round was sure of it.
fn sure_call(edge: &CallEdge) -> Option<u32> {
    match edge.kind {
        CallEdgeKind::Calls(position) if !edge.is_guess && !edge.is_by_arguments => Some(position),
        _ => None,
    }
}

/// Both lists are in order.
fn sure_calls_only_in<'e>(
    one: &'e [CallEdge],
    other: &'e [CallEdge],
) -> impl Iterator<Item = &'e CallEdge> {
    one.iter()
        .filter(|edge| sure_call(edge).is_some() && other.binary_search(edge).is_err())
}
