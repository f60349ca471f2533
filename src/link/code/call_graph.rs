//! The call graph of all code: what each symbol calls, uses and defines.

use std::sync::OnceLock;

use foldhash::HashSet;

use super::call_edges::{CallEdge, CallEdgeKind, referred_by};
use super::edge_table::EdgeTable;
use crate::facts::{Call, has_markup};
use crate::link::collect::Located;
use crate::link::resolve::{FileId, Resolver, SymbolIndex, SymbolRef};
use crate::link::sorted::equal_range;
use crate::problem::Place;

/// One call of a function.
#[derive(Clone, Copy)]
pub struct CallSite<'f> {
    pub call: Located<'f, Call>,
    pub caller: SymbolRef,
    pub is_guess: bool,
}

/// All edges, by each of their ends.
pub struct CallGraph<'f> {
    pub index: &'f SymbolIndex<'f>,
    edges: &'f EdgeTable,
    unresolved_names: OnceLock<HashSet<&'f str>>,
}

impl<'f> CallGraph<'f> {
    /// `edges` are those of the index.
    pub fn new(index: &'f SymbolIndex<'f>, edges: &'f EdgeTable) -> Self {
        Self {
            index,
            edges,
            unresolved_names: OnceLock::new(),
        }
    }

    pub fn edges_of_file(&self, file: FileId) -> &[CallEdge] {
        &self.edges.of_file(file).edges
    }

    pub fn edges_from(&self, symbol: SymbolRef) -> &[CallEdge] {
        equal_range(self.edges_of_file(symbol.file), symbol, |edge| edge.from)
    }

    pub fn edges_to(&self, symbol: SymbolRef) -> &[CallEdge] {
        self.edges.to(symbol)
    }

    /// The names of the methods that a symbol calls on objects of an unknown type.
    pub fn unresolved_in(&self, symbol: SymbolRef) -> impl Iterator<Item = &'f str> {
        let all = &self.edges.of_file(symbol.file).unresolved;
        equal_range(all, symbol.id, |call| call.0)
            .iter()
            .map(|call| call.1.as_str())
    }

    /// The same, for all the symbols of a file.
    pub fn unresolved_in_file(&self, file: FileId) -> impl Iterator<Item = &'f str> + use<'f> {
        self.edges
            .of_file(file)
            .unresolved
            .iter()
            .map(|call| call.1.as_str())
    }

    /// Whether anything names a function, or may do so: markup, or a call on an unknown object.
    pub fn may_be_called(&self, function: SymbolRef) -> bool {
        let unresolved = self.unresolved_names.get_or_init(|| {
            self.index
                .file_ids()
                .flat_map(|file| self.unresolved_in_file(file))
                .collect()
        });
        let file = self.index.file(function.file).path;
        has_markup(file)
            || file.contains(".component.")
            || !self.edges_to(function).is_empty()
            || unresolved.contains(self.index.symbol(function).name.as_str())
            || self
                .index
                .symbol(function)
                .name
                .starts_with(char::is_uppercase)
    }

    /// The calls of a file that a limit has kept from being resolved.
    pub fn cut_short_in(&self, file: FileId) -> impl Iterator<Item = Located<'f, Call>> {
        let positions = self.edges.of_file(file).cut_short.iter();
        positions.map(move |&position| self.index.file(file).call(position))
    }

    pub fn calls_of(&self, function: SymbolRef) -> impl Iterator<Item = CallSite<'f>> {
        self.edges_to(function).iter().filter_map(|edge| {
            let CallEdgeKind::Calls(position) = edge.kind else {
                return None;
            };
            Some(CallSite {
                call: self.index.file(edge.from.file).call(position),
                caller: edge.from,
                is_guess: edge.is_guess,
            })
        })
    }

    /// `None` for an edge that is no call.
    pub fn place_of_call(&self, edge: &CallEdge) -> Option<&'f Place> {
        let CallEdgeKind::Calls(position) = edge.kind else {
            return None;
        };
        Some(self.index.file(edge.from.file).call(position).place)
    }

    /// Where the call or the name that makes an edge is written.
    pub fn place_of(&self, edge: &CallEdge) -> Option<&'f Place> {
        if let Some(place) = self.place_of_call(edge) {
            return Some(place);
        }
        let file = self.index.file(edge.from.file);
        let resolver = Resolver::new(self.index);
        let mut in_scope = file.references().filter(|used| used.scope == edge.from.id);
        let used = in_scope.find(|used| {
            let meant = referred_by(used.fact, edge.from.file, &resolver);
            meant.symbols().any(|symbol| symbol == edge.to)
        });
        Some(used?.place)
    }
}
