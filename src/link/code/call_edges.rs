//! Finds what the code of one file calls and uses.

use thin_vec::ThinVec;

use crate::facts::{Expr, Language, NameUse, SymbolId, SymbolKind};
use crate::link::resolve::{Definition, FileId, Resolution, Resolver, SymbolIndex, SymbolRef};
use crate::text::Text;

/// One symbol may make another run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallEdge {
    pub from: SymbolRef,
    pub to: SymbolRef,
    pub kind: CallEdgeKind,
    pub is_guess: bool,
    /// It was found by what the callers of a function give it.
    pub is_by_arguments: bool,
}

impl CallEdge {
    /// To register a handler is not to run it, and to name a class runs none of its code.
    pub fn may_run(&self, leads_to_a_handler: bool, index: &SymbolIndex<'_>) -> bool {
        let kind = index.symbol(self.to).kind;
        let is_mention = leads_to_a_handler || kind.is_type();
        kind != SymbolKind::Module && (self.kind != CallEdgeKind::Uses || !is_mention)
    }
}

/// How one symbol leads to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CallEdgeKind {
    /// With the call's position among those of its file.
    Calls(u32),
    /// It names the other, as a callback, a property, a constant or a type, or has it as a closure.
    Uses,
}

/// What was found for the code of one file.
#[derive(Default)]
pub struct FileEdges {
    /// In the order of their sources.
    pub edges: Vec<CallEdge>,
    /// The methods that it calls on objects of an unknown type, in the order of their scopes.
    pub unresolved: ThinVec<(SymbolId, Text)>,
    /// The positions of those calls whose objects may come from parameters.
    on_parameters: ThinVec<u32>,
    /// The positions of the calls whose resolution a limit has cut short.
    pub cut_short: ThinVec<u32>,
}

impl FileEdges {
    pub fn new<'f>(file: FileId, resolver: &Resolver<'_, 'f>) -> Self {
        let code = resolver.index.file(file);
        let mut found = Self::default();
        for position in 0..code.summary.calls.len() as u32 {
            found.add_call(file, position, resolver);
        }
        for used in code.references() {
            found.add(
                file.symbol(used.scope),
                &referred_by(used.fact, file, resolver),
                CallEdgeKind::Uses,
            );
        }
        for (id, symbol) in code.symbols() {
            let user = file.symbol(id);
            match symbol.kind {
                SymbolKind::Closure => found.add(
                    resolver.index.parent(user),
                    &Resolution::of_symbols([user]),
                    CallEdgeKind::Uses,
                ),
                // Python runs each module that it imports.
                SymbolKind::Alias if code.language() == Language::Python => {
                    let meant = symbol
                        .declared_type()
                        .into_iter()
                        .map(|meant| resolver.resolve(meant, user));
                    let meant: Resolution<'f> = meant.collect();
                    let modules =
                        Resolution::of_symbols(meant.symbols().map(|symbol| symbol.file.root()));
                    found.add(resolver.index.parent(user), &modules, CallEdgeKind::Uses);
                }
                _ => {}
            }
        }
        found.edges = in_order(found.edges);
        found.unresolved.sort_unstable();
        found.unresolved.dedup();
        found.unresolved.shrink_to_fit();
        found
    }

    /// Its edges, with those that a resolver finds which knows what parameters are given. `None` if there are no such calls.
    pub fn with_arguments(
        &self,
        file: FileId,
        resolver: &Resolver<'_, '_>,
    ) -> Option<Vec<CallEdge>> {
        let mut further = Self::default();
        for &position in &self.on_parameters {
            further.add_call(file, position, resolver);
        }
        further
            .edges
            .iter_mut()
            .for_each(|edge| edge.is_by_arguments = true);
        (!further.edges.is_empty()).then(|| in_order([&self.edges[..], &further.edges].concat()))
    }

    fn add_call(&mut self, file: FileId, position: u32, resolver: &Resolver<'_, '_>) {
        let call = resolver.index.file(file).call(position).fact;
        let caller = file.symbol(call.scope);
        resolver.take_limit();
        let callees = resolver.callees(&call.callee, caller);
        self.add(caller, &callees, CallEdgeKind::Calls(position));
        self.cut_short
            .extend(resolver.take_limit().then_some(position));
        if let Expr::Member(object, method) = &call.callee
            && (callees.is_unknown() || callees.is_guess)
        {
            self.unresolved.push((call.scope, method.clone()));
            // A field is often given its value by a constructor's parameter.
            if !object.is_unknown() && resolver.index.sees(method, file) {
                self.on_parameters.push(position);
            }
        }
    }

    fn add(&mut self, from: SymbolRef, targets: &Resolution<'_>, kind: CallEdgeKind) {
        let is_guess = targets.is_guess;
        self.edges.extend(targets.symbols().map(|to| CallEdge {
            from,
            to,
            kind,
            is_guess,
            is_by_arguments: false,
        }));
    }
}

/// Of two edges that differ in nothing else, the sure one stays.
fn in_order(mut edges: Vec<CallEdge>) -> Vec<CallEdge> {
    edges.sort_unstable();
    edges.dedup_by_key(|edge| (edge.from, edge.to, edge.kind));
    edges.shrink_to_fit();
    edges
}

pub fn referred_by<'f>(
    used: &'f NameUse,
    file: FileId,
    resolver: &Resolver<'_, 'f>,
) -> Resolution<'f> {
    let meant = resolver.resolve(&used.name, file.symbol(used.scope));
    with_package_files(
        without_hidden_methods(meant, resolver.index),
        resolver.index,
    )
}

/// Where a field and a method have one name, what is not called is the field.
fn without_hidden_methods<'f>(mut used: Resolution<'f>, index: &SymbolIndex<'f>) -> Resolution<'f> {
    let is_field = |symbol: &SymbolRef| index.symbol(*symbol).kind == SymbolKind::Variable;
    let field = used
        .symbols()
        .find(is_field)
        .map(|field| &index.symbol(field).name);
    used.definitions.retain(|definition| match definition {
        Definition::Symbol(symbol)
            if index
                .file(symbol.file)
                .language()
                .has_a_namespace_for_methods() =>
        {
            let symbol = index.symbol(*symbol);
            symbol.kind != SymbolKind::Function || Some(&symbol.name) != field
        }
        _ => true,
    });
    used
}

/// To import a package of Go's is to run the top of each of its files.
fn with_package_files<'f>(used: Resolution<'f>, index: &SymbolIndex<'f>) -> Resolution<'f> {
    used.and_then(|definition| {
        let Definition::Namespace(folder) = &definition else {
            return Resolution::of(definition);
        };
        let files = index.files_in(folder).unwrap_or_default().iter();
        let files = files.filter(|&&file| index.file(file).language() == Language::Go);
        Resolution::of_symbols(
            files.flat_map(|file| index.named(file.root(), "init").chain([file.root()])),
        )
    })
}
