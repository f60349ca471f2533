//! Traces a value in a program back to the requests or the subscriptions that it may come from.

use foldhash::HashMap;

use super::declared::{Declarations, FieldHolder};
use super::lookup::{inner_value, named_scope};
use crate::facts::{Expr, FieldAccess, SymbolKind, Verb};
use crate::graph::Citation;
use crate::link::code::CallGraph;
use crate::link::evaluate::Analysis;
use crate::link::resolve::{Definition, FileId, Resolver, SymbolRef};
use crate::text::{self, is_among_in_any_case};

/// The callers of a function with a request are followed this far.
const MAX_WRAPPERS: u8 = 2;
/// A function with more requests than this wraps none of them.
const MAX_REQUESTS: usize = 4;
/// The usual names of variables that hold a response or a message.
const RESPONSE_WORDS: &str =
    "data res resp response result json body payload reply message msg event";

/// What is known of the value whose member is accessed.
#[derive(Default)]
pub struct ValueOrigin<'o> {
    /// The classes that it is declared with.
    pub classes: Vec<SymbolRef>,
    /// The requests or subscriptions that it is seen to come from.
    pub flows_from: Vec<&'o Citation>,
    /// The requests or subscriptions of the enclosing function, which are a weaker guess at its
    /// source.
    pub near: Vec<&'o Citation>,
    /// It is a literal, a module or a library's object.
    pub is_unrelated: bool,
}

/// The places by which data comes into one program.
pub struct Origins<'a, 'f> {
    declared: &'a Declarations<'f>,
    /// For each function, how many calls lie between it and its requests.
    by_function: HashMap<SymbolRef, (u8, Vec<Citation>)>,
    /// The requests of the functions that are declared to give each class.
    by_class: HashMap<SymbolRef, Vec<Citation>>,
    handlers: HashMap<SymbolRef, Vec<Citation>>,
}

impl<'a, 'f> Origins<'a, 'f> {
    pub fn new(
        analysis: &Analysis<'f>,
        graph: &CallGraph<'f>,
        declared: &'a Declarations<'f>,
    ) -> Self {
        let index = graph.index;
        let mut origins = Self {
            declared,
            by_function: HashMap::default(),
            by_class: HashMap::default(),
            handlers: HashMap::default(),
        };
        for effect in &analysis.effects {
            let scope = effect
                .scope
                .or_else(|| index.file_at(&effect.place.file).map(FileId::root));
            match (effect.stated.verb, scope) {
                (Verb::Calls | Verb::CallsRpc, Some(scope)) => origins
                    .by_function
                    .entry(named_scope(index, scope))
                    .or_default()
                    .1
                    .push(effect.cite()),
                (Verb::Subscribes, _) => {
                    for handler in effect
                        .handlers
                        .iter()
                        .flat_map(|handlers| handlers.all(index))
                    {
                        origins
                            .handlers
                            .entry(named_scope(index, handler))
                            .or_default()
                            .push(effect.cite());
                    }
                }
                _ => {}
            }
        }
        (0..MAX_WRAPPERS).for_each(|distance| origins.add_callers(distance, graph));
        origins.note_results();
        origins
    }

    fn add_callers(&mut self, distance: u8, graph: &CallGraph<'f>) {
        let wrappers = self
            .by_function
            .iter()
            .filter(|(_, (calls_between, requests))| {
                *calls_between == distance && requests.len() <= MAX_REQUESTS
            });
        let callers = wrappers.flat_map(|(&wrapper, (_, requests))| {
            graph
                .calls_of(wrapper)
                .map(|site| (named_scope(graph.index, site.caller), requests.clone()))
        });
        for (caller, requests) in Vec::from_iter(callers) {
            let (calls_between, known) = self
                .by_function
                .entry(caller)
                .or_insert((distance + 1, Vec::new()));
            if *calls_between > 0 || distance == 0 {
                known.extend(requests);
                known.sort_unstable();
                known.dedup();
            }
        }
    }

    fn note_results(&mut self) {
        for (&function, (_, requests)) in self
            .by_function
            .iter()
            .filter(|(_, (distance, _))| *distance == 0)
        {
            let written = self
                .declared
                .index
                .symbol(function)
                .declared_type()
                .into_iter();
            for holder in written.flat_map(|written| self.declared.classes_in(written, function)) {
                if let FieldHolder::Type(class) = holder {
                    self.by_class
                        .entry(class)
                        .or_default()
                        .extend_from_slice(requests);
                }
            }
        }
    }

    pub fn giving(&self, class: SymbolRef) -> &[Citation] {
        self.by_class.get(&class).map_or(&[], Vec::as_slice)
    }

    pub fn is_a_handler(&self, scope: SymbolRef) -> bool {
        self.handlers
            .contains_key(&named_scope(self.declared.index, scope))
    }

    pub fn trace(&self, access: &'f FieldAccess, file: FileId) -> ValueOrigin<'_> {
        let index = self.declared.index;
        let (resolver, scope) = (Resolver::new(index), file.symbol(access.scope));
        let named = resolver.resolve(&access.object, scope);
        let objects = resolver.objects(named.clone());
        let mut found = ValueOrigin::default();
        if !objects.is_guess {
            found.classes.extend(
                objects
                    .symbols()
                    .filter(|&symbol| index.symbol(symbol).kind.is_type()),
            );
        }
        let chain = Vec::from_iter(std::iter::successors(Some(&access.object), |value| {
            inner_value(value)
        }));
        for value in &chain {
            if let Expr::Call(callee, _) = value {
                let functions = resolver.callees(callee, scope);
                let known = functions
                    .symbols()
                    .filter_map(|function| self.by_function.get(&function));
                found.flows_from.extend(
                    known
                        .filter(|(_, requests)| requests.len() <= MAX_REQUESTS)
                        .flat_map(|(_, requests)| requests),
                );
            }
        }
        let function = named_scope(index, scope);
        let is_made = chain
            .iter()
            .any(|value| matches!(value, Expr::Call(..)) || value.is_unknown());
        if let Some(subscriptions) = self
            .handlers
            .get(&function)
            .filter(|_| is_made || matches!(chain.last(), Some(Expr::Parameter(_))))
        {
            found.near.extend(subscriptions);
        } else if let Some((0 | 1, requests)) = self.by_function.get(&function).filter(|_| is_made)
        {
            found.near.extend(requests);
        }
        let is_a_handle = named
            .symbols()
            .flat_map(|symbol| index.file(symbol.file).bindings_of(symbol.id))
            .any(|binding| matches!(binding.value, Expr::Handle(_)));
        found.is_unrelated = is_a_handle && !is_made
            || matches!(access.object, Expr::Handle(_))
            || found.flows_from.is_empty()
                && objects
                    .definitions
                    .iter()
                    .any(|definition| match definition {
                        Definition::Record(fields, _) => fields.iter().any(|(key, value)| {
                            *key == access.name && !matches!(value, Expr::Call(..))
                        }),
                        Definition::Symbol(symbol) => {
                            index.symbol(*symbol).kind == SymbolKind::Module && chain.len() == 1
                        }
                        Definition::Namespace(_) => true,
                        Definition::External(_) => {
                            !is_made && matches!(chain.last(), Some(Expr::Imported { .. }))
                        }
                        Definition::Inherited(_) => false,
                    });
        found
    }
}

/// The member has a name of several words, or is read from a variable such as `response`.
pub fn looks_like_a_response_field(access: &FieldAccess) -> bool {
    text::words(&access.name).len() > 1 || is_among_in_any_case(&access.holder, RESPONSE_WORDS)
}
