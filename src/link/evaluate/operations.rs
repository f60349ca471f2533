//! A generated client has a function for every operation, used or not. Its requests are sent where
//! hand-written code uses those functions.

use foldhash::{HashMap, HashSet};

use super::effects::ResolvedEffect;
use super::evaluator::Evaluator;
use super::value::GUESSED_NAME;
use crate::facts::{Expr, Verb};
use crate::link::code::CallEdge;
use crate::link::resolve::SymbolRef;
use crate::link::url;
use crate::problem::Place;
use crate::text;

/// A place in hand-written code that uses an operation.
struct OperationUse<'f> {
    place: &'f Place,
    scope: SymbolRef,
    is_guess: bool,
}

/// For each symbol of generated code, the place of the one request that it leads to. One that leads
/// to several is a whole client, and has `None`.
type Operations<'f> = HashMap<SymbolRef, Option<&'f Place>>;

impl<'f> Evaluator<'_, 'f> {
    pub(super) fn move_operations_to_their_uses(&self, effects: &mut Vec<ResolvedEffect<'f>>) {
        let mut declared =
            Vec::from_iter(effects.extract_if(.., |effect| self.is_an_operation(effect)));
        declared.retain(has_a_path);
        if declared.is_empty() {
            return;
        }
        let operations = self.operations(&declared);
        let mut uses = self.resolved_uses(&operations);
        self.add_uses_by_name(&declared, &mut uses);
        for effect in &declared {
            for used in uses.get(effect.place).into_iter().flatten() {
                effects.push(ResolvedEffect {
                    doubt: effect.doubt.or(used.is_guess.then_some(GUESSED_NAME)),
                    ..effect.at(used.place, used.scope, self.name_around(used.scope))
                });
            }
        }
    }

    fn is_an_operation(&self, effect: &ResolvedEffect<'f>) -> bool {
        let is_generated = effect.scope.is_some_and(|scope| self.is_generated(scope));
        effect.stated.verb == Verb::Calls && (is_generated || effect.extra.is_some())
    }

    fn is_generated(&self, symbol: SymbolRef) -> bool {
        self.index.file(symbol.file).summary.is_generated
    }

    fn operations(&self, declared: &[ResolvedEffect<'f>]) -> Operations<'f> {
        let mut operations = Operations::default();
        let in_functions = declared.iter().filter(|effect| effect.extra.is_none());
        let (written, through_wrappers): (Vec<_>, Vec<_>) =
            in_functions.partition(|effect| effect.place == effect.stated.place);
        // A request that is written in a function says more of it than what its runtime makes of that.
        for effects in [written, through_wrappers] {
            let places = effects
                .iter()
                .filter_map(|effect| Some((effect.scope?, Some(effect.place))));
            let new = places
                .filter(|(scope, _)| !operations.contains_key(scope))
                .collect();
            self.spread_to_users(new, &mut operations);
        }
        operations
    }

    fn spread_to_users(
        &self,
        mut waiting: Vec<(SymbolRef, Option<&'f Place>)>,
        operations: &mut Operations<'f>,
    ) {
        while let Some((symbol, place)) = waiting.pop() {
            let place = match operations.get(&symbol) {
                Some(&known) if known == place || known.is_none() => continue,
                Some(_) => None,
                None => place,
            };
            operations.insert(symbol, place);
            let users = self.graph.edges_to(symbol).iter().map(|edge| edge.from);
            waiting.extend(
                users
                    .filter(|&user| self.is_generated(user))
                    .map(|user| (user, place)),
            );
        }
    }

    /// By the places of the requests.
    fn resolved_uses(
        &self,
        operations: &Operations<'f>,
    ) -> HashMap<&'f Place, Vec<OperationUse<'f>>> {
        let mut uses: HashMap<_, Vec<_>> = HashMap::default();
        let mut single = Vec::from_iter(
            operations
                .iter()
                .filter_map(|(&symbol, &place)| Some((symbol, place?))),
        );
        single.sort_unstable_by_key(|(symbol, _)| *symbol);
        for (symbol, request) in single {
            let edges = self.graph.edges_to(symbol).iter();
            uses.entry(request)
                .or_default()
                .extend(edges.filter_map(|edge| self.use_by(edge)));
        }
        uses
    }

    fn use_by(&self, edge: &CallEdge) -> Option<OperationUse<'f>> {
        let is_function =
            !self.index.symbol(edge.to).kind.is_type() && edge.to != edge.to.file.root();
        Some(edge).filter(|edge| is_function && self.may_use_an_operation(edge.from))?;
        Some(OperationUse {
            place: self.graph.place_of(edge)?,
            scope: edge.from,
            is_guess: edge.is_guess,
        })
    }

    fn may_use_an_operation(&self, scope: SymbolRef) -> bool {
        !self.is_generated(scope)
            && self.program.loads(scope, self.index)
            && self.program.makes_requests_from(scope)
    }

    /// A client is often handed around in ways that hide its type. A method of several words that
    /// only one operation is named after is taken for it, unless it is known to be something else.
    fn add_uses_by_name(
        &self,
        declared: &[ResolvedEffect<'f>],
        uses: &mut HashMap<&'f Place, Vec<OperationUse<'f>>>,
    ) {
        let mut by_name: HashMap<&str, HashSet<&'f Place>> = HashMap::default();
        for effect in declared {
            let name = effect
                .extra
                .as_deref()
                .or_else(|| self.operation_name(effect.scope?));
            if let Some(name) = name.filter(|name| text::words(name).len() > 1) {
                by_name.entry(name).or_default().insert(effect.place);
            }
        }
        by_name.retain(|_, places| places.len() == 1);
        for &file in &self.program.files {
            for call in self.index.file(file).calls() {
                let scope = file.symbol(call.scope);
                let Expr::Member(_, method) = &call.fact.callee else {
                    continue;
                };
                let Some(&request) = by_name
                    .get(method.as_str())
                    .and_then(|places| places.iter().next())
                else {
                    continue;
                };
                let callees = self.resolver.callees(&call.fact.callee, scope);
                let is_another =
                    !callees.is_guess && callees.symbols().any(|callee| !self.is_generated(callee));
                if !is_another && self.may_use_an_operation(scope) {
                    uses.entry(request).or_default().push(OperationUse {
                        place: call.place,
                        scope,
                        is_guess: true,
                    });
                }
            }
        }
    }

    fn operation_name(&self, scope: SymbolRef) -> Option<&'f str> {
        self.name_around(scope)
            .filter(|_| self.index.symbol(scope).kind.is_callable())
    }
}

/// A client's runtime sends whatever it is given.
fn has_a_path(effect: &ResolvedEffect<'_>) -> bool {
    let mut paths = effect
        .targets
        .iter()
        .map(|target| url::split(&target.text).1);
    paths.any(|path| path.contains(char::is_alphabetic))
}
