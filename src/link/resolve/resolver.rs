//! From an expression to the definitions that it stands for. Types are followed as they are
//! declared, constructed or returned; there is no general inference.

use super::answers::{Query, QueryStack};
use super::definition::{Definition, Resolution, SymbolRef};
use super::index::SymbolIndex;
use crate::facts::{Argument, Expr, Parameter, SymbolKind};

/// The arguments that a parameter is given, each with the scope of its call.
pub type ArgumentFinder<'r, 'f> =
    &'r (dyn Fn(&Parameter, SymbolRef) -> Vec<(&'f Expr, SymbolRef)> + Sync);

/// Answers one question at a time. Each thread has its own.
pub struct Resolver<'r, 'f> {
    pub index: &'r SymbolIndex<'f>,
    /// Only a call graph can tell what a parameter without a type is.
    arguments: Option<ArgumentFinder<'r, 'f>>,
    queries: QueryStack<'f>,
}

impl<'r, 'f> Resolver<'r, 'f> {
    pub fn new(index: &'r SymbolIndex<'f>) -> Self {
        Self {
            index,
            arguments: None,
            queries: QueryStack::default(),
        }
    }

    pub fn with_arguments(self, arguments: ArgumentFinder<'r, 'f>) -> Self {
        Self {
            arguments: Some(arguments),
            ..self
        }
    }

    /// Whether a limit has cut an answer short since the last call.
    pub fn take_limit(&self) -> bool {
        self.queries.has_hit_limit.take()
    }

    /// Answers a query about a symbol, unless that has been done.
    pub(super) fn visit(
        &self,
        symbol: SymbolRef,
        query: Query,
        work: impl FnOnce() -> Resolution<'f>,
    ) -> Resolution<'f> {
        let file = self.index.file(symbol.file).findings();
        let shared = match self.arguments {
            Some(_) => &file.answers_with_arguments,
            None => &file.answers,
        };
        self.queries.answer((symbol, query), shared, work)
    }

    pub fn resolve(&self, expr: &'f Expr, scope: SymbolRef) -> Resolution<'f> {
        match expr {
            Expr::Name(name) => self.lookup(name, scope),
            Expr::Global(name) => self.global(name, scope),
            Expr::Imported { module, name } => self.import(module, name, scope),
            Expr::Function(id) => Resolution::of_symbols([scope.file.symbol(*id)]),
            Expr::Record(fields) => Resolution::of(Definition::Record(fields, scope)),
            Expr::Member(object, name) => self.member_of_expr(object, name, scope),
            Expr::Call(callee, arguments) => self.result(callee, arguments, scope),
            Expr::Parameter(parameter) => self.parameter(parameter, scope),
            Expr::Either(all) => all.iter().map(|one| self.resolve(one, scope)).collect(),
            Expr::FirstOf(all) => self.first_of(all, scope),
            _ => Resolution::default(),
        }
    }

    /// What has the members of an expression's value.
    pub fn objects_of(&self, expr: &'f Expr, scope: SymbolRef) -> Resolution<'f> {
        self.objects(self.resolve(expr, scope))
    }

    /// A variable's value and a function's result in place of each.
    pub fn objects(&self, resolution: Resolution<'f>) -> Resolution<'f> {
        resolution.and_then(|definition| match definition {
            Definition::Symbol(symbol) => match self.index.symbol(symbol).kind {
                SymbolKind::Constructor => {
                    Resolution::of_symbols([self.index.class_of(self.index.parent(symbol))])
                }
                kind if kind.is_callable() || kind == SymbolKind::Variable => {
                    self.visit(symbol, Query::Value, || self.value_of(symbol))
                }
                _ => Resolution::of(definition),
            },
            Definition::Inherited(_) => Resolution::default(),
            other => Resolution::of(other),
        })
    }

    fn value_of(&self, symbol: SymbolRef) -> Resolution<'f> {
        let index = self.index;
        let declared = index.symbol(symbol).declared_type();
        let declared = declared
            .map(|written| self.objects_of(written, symbol))
            .unwrap_or_default();
        if declared
            .symbols()
            .any(|class| index.symbol(class).kind == SymbolKind::Class)
        {
            return declared;
        }
        let bindings = index.file(symbol.file).bindings_of(symbol.id).iter();
        let values = bindings
            .map(|binding| self.objects_of(&binding.value, symbol.file.symbol(binding.scope)));
        let with_fields = index
            .parts(symbol)
            .nth(1)
            .map(|_| Resolution::of_symbols([symbol]));
        std::iter::once(declared)
            .chain(values)
            .chain(with_fields)
            .collect()
    }

    fn first_of(&self, all: &'f [Expr], scope: SymbolRef) -> Resolution<'f> {
        let mut outside = Resolution::default();
        for one in all {
            let found = self.objects_of(one, scope);
            if found.is_in_repository() {
                return found;
            }
            outside = outside.or_else(|| found);
        }
        outside
    }

    fn result(
        &self,
        callee: &'f Expr,
        arguments: &'f [Argument],
        scope: SymbolRef,
    ) -> Resolution<'f> {
        let called = self.resolve(callee, scope);
        let result = called.clone().and_then(|definition| match definition {
            // A library's finders and builders mostly give the model that they are called on.
            Definition::Inherited(class) if !self.is_inside(class, scope) => {
                Resolution::of_symbols([class]).guessed_if(true)
            }
            Definition::External(path) if !names_a_class(&path) => Resolution::default(),
            other => self.objects(Resolution::of(other)),
        });
        if result.is_in_repository() {
            return result;
        }
        self.passed_through(arguments, scope).or_else(|| result)
    }

    /// A container gives an instance of the class that it is asked for, as in `inject(Orders)`, and
    /// a wrapper has the members of what it wraps, as in `Arc::new(orders)`.
    fn passed_through(&self, arguments: &'f [Argument], scope: SymbolRef) -> Resolution<'f> {
        let is_type = |argument: &&Argument| argument.name.as_deref() == Some(Argument::TYPE);
        let Some(Argument { value, .. }) = arguments.iter().find(is_type).or(arguments.first())
        else {
            return Resolution::default();
        };
        let is_incidental = matches!(value, Expr::Parameter(_) | Expr::Member(..));
        self.objects_of(value, scope)
            .in_repository()
            .guessed_if(is_incidental)
    }

    fn parameter(&self, parameter: &'f Parameter, scope: SymbolRef) -> Resolution<'f> {
        let function = scope.file.symbol(parameter.function);
        let declared = parameter
            .fallback
            .as_ref()
            .map(|written| self.objects_of(written, function));
        declared.unwrap_or_default().or_else(|| {
            self.visit(function, Query::Argument(parameter.name.clone()), || {
                let arguments = self
                    .arguments
                    .into_iter()
                    .flat_map(|find| find(parameter, function));
                arguments
                    .map(|(value, caller)| self.objects_of(value, caller).in_repository())
                    .collect()
            })
        })
    }

    fn is_inside(&self, class: SymbolRef, scope: SymbolRef) -> bool {
        let mut around = self.index.file(scope.file).scopes_around(scope.id);
        around.any(|id| self.index.class_of(scope.file.symbol(id)) == class)
    }

    /// The functions and the constructors that a call may run. A variable counts as well as what it
    /// holds, since its initialiser may have wrapped a function.
    pub fn callees(&self, callee: &'f Expr, scope: SymbolRef) -> Resolution<'f> {
        self.callables(self.resolve(callee, scope))
    }

    fn callables(&self, resolution: Resolution<'f>) -> Resolution<'f> {
        let index = self.index;
        resolution.and_then(|definition| {
            let Definition::Symbol(symbol) = definition else {
                return Resolution::of(definition);
            };
            match index.symbol(symbol).kind {
                kind if kind.is_type() => {
                    Resolution::of_symbols(index.constructors(index.class_of(symbol)))
                }
                SymbolKind::Variable => self.visit(symbol, Query::Callees, || {
                    let bindings = index.file(symbol.file).bindings_of(symbol.id).iter();
                    let named = bindings.filter(|binding| !matches!(binding.value, Expr::Call(..)));
                    let held = named.map(|binding| {
                        self.callees(&binding.value, symbol.file.symbol(binding.scope))
                    });
                    held.chain([Resolution::of(definition)]).collect()
                }),
                _ => Resolution::of(definition),
            }
        })
    }
}

pub(super) fn names_a_class(path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or(path);
    name.starts_with(char::is_uppercase)
}
