//! Evaluates an effect once for each path of calls that leads to it.

use std::sync::Arc;

use super::evaluator::Evaluator;
use super::parameters::{may_be_a_whole_target, open_parameters};
use super::value::AbstractValue;
use super::value::{CallFrame, EvalContext, GUESSED_NAME, StringValue};
use crate::facts::Parameter;
use crate::facts::{Call, Effect, Expr, Verb, without_keys_in_path};
use crate::graph::{Basis, Citation};
use crate::link::code::{CallSite, Handlers};
use crate::link::collect::Located;
use crate::link::resolve::{FileId, SymbolRef};
use crate::problem::Place;
use crate::text::Text;

/// How many wrappers around an effect are looked through, and how many of their calls.
const MAX_WRAPPERS: usize = 8;
const MAX_CALLS: usize = 10_000;

/// An effect with its values, for one way in which it is reached.
#[derive(Clone)]
pub struct ResolvedEffect<'f> {
    pub stated: Located<'f, Effect>,
    /// The effect's own place, or that of the call of its wrapper.
    pub place: &'f Place,
    pub(super) anchor: Option<&'f str>,
    pub(super) citation: Citation,
    pub targets: Vec<StringValue<'f>>,
    pub details: Vec<StringValue<'f>>,
    pub extra: Option<Text>,
    /// The symbol whose code has that place.
    pub scope: Option<SymbolRef>,
    /// Why it may never happen.
    pub doubt: Option<&'static str>,
    /// A limit has kept some of its values from being worked out.
    pub is_cut_short: bool,
    pub handlers: Option<Arc<Handlers>>,
}

impl<'f> ResolvedEffect<'f> {
    /// The same effect, as one that happens in another place.
    pub(super) fn at(&self, place: &'f Place, scope: SymbolRef, anchor: Option<&'f str>) -> Self {
        Self {
            place,
            anchor,
            scope: Some(scope),
            citation: Citation::of(place, self.stated.basis, anchor),
            ..self.clone()
        }
    }

    pub fn cite(&self) -> Citation {
        self.citation.clone()
    }

    /// Those of its details that are known whole.
    pub fn whole_details(&self) -> impl Iterator<Item = &str> {
        self.details.iter().filter_map(StringValue::whole)
    }
}

/// The calls of wrappers by which an effect is reached.
struct CallPath<'f> {
    from: EvalContext<'f>,
    /// The first of those calls.
    outermost: Option<CallSite<'f>>,
}

impl<'f> Evaluator<'_, 'f> {
    /// `file` is `None` outside code.
    pub fn resolve_effect(
        &self,
        stated: Located<'f, Effect>,
        file: Option<FileId>,
    ) -> Vec<ResolvedEffect<'f>> {
        let Effect { target, detail, .. } = stated.fact;

        let scope = file.map(|file| file.symbol(stated.scope));
        let from = scope.map_or(EvalContext::of(&stated.place.file), |scope| {
            self.context_at(scope)
        });
        self.take_limit();
        let mut direct =
            (!target.is_certain()).then(|| (self.texts(target, &from), self.take_limit()));
        if direct
            .as_ref()
            .is_some_and(|(targets, _)| targets.is_empty())
        {
            // It asks for a handle, and is some other call with the same name.
            return Vec::new();
        }
        let expressions: Vec<&Expr> = std::iter::once(target).chain(detail).collect();
        let paths = self
            .call_paths(from, &expressions, stated.verb, &mut Vec::new())
            .into_iter();
        let wanted = paths.filter(|path| {
            path.outermost
                .is_none_or(|site| self.program.has_effect(&stated, site.caller, self.index))
        });
        let resolved = wanted.filter_map(|path| {
            let targets = match direct.take_if(|_| path.outermost.is_none()) {
                Some((targets, is_cut_short)) => {
                    if is_cut_short {
                        self.hit_limit();
                    }
                    targets
                }
                None => self.texts(target, &path.from),
            };
            self.resolve_along(stated, scope, &path, targets)
        });
        resolved.collect()
    }

    fn resolve_along(
        &self,
        stated: Located<'f, Effect>,
        scope: Option<SymbolRef>,
        path: &CallPath<'f>,
        mut targets: Vec<StringValue<'f>>,
    ) -> Option<ResolvedEffect<'f>> {
        if let Some(scope) = scope.filter(|_| stated.verb == Verb::Serves) {
            targets = self.concatenations(&self.prefixes_of_scope(scope), &targets);
        }
        let mut details = stated
            .fact
            .detail
            .as_ref()
            .map(|detail| self.texts(detail, &path.from));
        if targets.is_empty() || details.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        hide_secrets(
            stated.verb,
            &mut targets,
            details.as_deref_mut().unwrap_or_default(),
        );
        let (place, anchor) = match path.outermost {
            Some(site) => (site.call.place, self.name_around(site.caller)),
            None => (stated.place, stated.fact.anchor.as_deref()),
        };
        let is_guess = targets
            .iter()
            .all(|target| target.doubt == Some(GUESSED_NAME));
        let handlers = scope.filter(|_| stated.verb.has_handlers());
        let handlers = handlers
            .map(|scope| Handlers::of(stated.fact, scope.file, path.outermost, &self.resolver));
        let is_named = stated.verb == Verb::Subscribes
            && matches!(stated.handlers[..], [.., Expr::FirstOf(_)]);
        let of_handler = handlers
            .as_ref()
            .filter(|_| is_named)
            .and_then(|handlers| self.cite_handler(handlers));
        Some(ResolvedEffect {
            is_cut_short: self.take_limit(),
            citation: of_handler.unwrap_or_else(|| Citation::of(place, stated.basis, anchor)),
            doubt: self
                .doubt_of_use(stated.fact, scope)
                .or(is_guess.then_some(GUESSED_NAME)),
            handlers: handlers.map(Arc::new),
            details: details.unwrap_or_default(),
            extra: (stated.fact.extra.as_ref())
                .and_then(|extra| Some(self.texts(extra, &path.from).first()?.whole()?.into())),
            scope: path.outermost.map(|site| site.caller).or(scope),
            stated,
            place,
            anchor,
            targets,
        })
    }

    /// Where a job is enqueued as a function, its subscription is that function. Of an interface's
    /// method and its implementation, the last is cited.
    fn cite_handler(&self, handlers: &Handlers) -> Option<Citation> {
        let handler = *handlers.all(self.index).last()?;
        let file = self.index.file(handler.file);
        let line = file.spans().get(handler.id.index())?.first;
        let place = Place::file(file.path).at(line as usize, 0);
        Some(Citation::of(&place, Basis::Code, self.name_around(handler)))
    }

    /// A method of a declared client sends its request only if it is called.
    fn doubt_of_use(&self, effect: &Effect, scope: Option<SymbolRef>) -> Option<&'static str> {
        let method = scope.filter(|_| effect.is_declared)?;
        let mut users = self.graph.edges_to(method).iter();
        let is_used = users.any(|edge| self.program.runs(edge.from))
            || self.program.may_call(&self.index.symbol(method).name);
        (!is_used).then_some("its client declares that, and no use of it was seen")
    }

    /// That of the nearest function or class that has one.
    pub(super) fn name_around(&self, scope: SymbolRef) -> Option<&'f str> {
        let file = self.index.file(scope.file);
        let mut around = file.scopes_around(scope.id).map(|id| file.symbol(id));
        let named = around.find(|symbol| {
            (symbol.kind.is_callable() || symbol.kind.is_type()) && !symbol.name.is_empty()
        });
        named.map(|symbol| symbol.name.as_str())
    }

    /// An effect in a wrapper happens once for each call of the wrapper, with that call's arguments.
    /// `wrappers` are those that lie between these expressions and the effect.
    fn call_paths(
        &self,
        from: EvalContext<'f>,
        expressions: &[&'f Expr],
        verb: Verb,
        wrappers: &mut Vec<SymbolRef>,
    ) -> Vec<CallPath<'f>> {
        let parameters = Vec::from_iter(expressions.iter().flat_map(|expr| open_parameters(expr)));
        let open = (parameters.first())
            .zip(from.scope)
            .map(|(parameter, scope)| (parameter, scope.file.symbol(parameter.function)));
        let mut paths = Vec::new();
        let open = open.filter(|&(_, wrapper)| {
            !wrappers.contains(&wrapper)
                && (verb != Verb::Calls || self.is_told_where_to_call(wrapper, &parameters))
        });
        if let Some((parameter, wrapper)) = open {
            wrappers.push(wrapper);
            for site in self.calls_giving(parameter, wrapper) {
                if wrappers.len() > MAX_WRAPPERS || paths.len() >= MAX_CALLS {
                    self.hit_limit();
                    break;
                }
                let Call {
                    callee, arguments, ..
                } = site.call.fact;
                let of_wrapper = parameters
                    .iter()
                    .filter(|other| other.function == wrapper.id);
                let given = of_wrapper.filter_map(|other| other.argument_in(callee, arguments));
                let given = Vec::from_iter(given.filter(|value| may_be_a_whole_target(value)));
                paths.extend(self.paths_through(site, &given, &from, verb, wrappers));
            }
            wrappers.pop();
        }
        if paths.is_empty() {
            paths.push(CallPath {
                from,
                outermost: None,
            });
        }
        paths
    }

    /// A function that is given only ids has the path itself, unless its subclasses supply that.
    fn is_told_where_to_call(&self, function: SymbolRef, parameters: &[&'f Parameter]) -> bool {
        let of_function = parameters
            .iter()
            .filter(|parameter| parameter.function == function.id);
        let mut given = of_function.flat_map(|parameter| {
            self.calls_giving(parameter, function)
                .into_iter()
                .filter_map(|site| {
                    Some((
                        parameter.argument_in(&site.call.fact.callee, &site.call.fact.arguments)?,
                        site.caller,
                    ))
                })
        });
        let is_telling = given.any(|(argument, caller)| {
            let values = self.values(argument, &self.context_at(caller));
            values
                .iter()
                .any(|value| value.is_partly_known() && !matches!(value, AbstractValue::Object(..)))
        });
        self.take_limit()
            || is_telling
            || self
                .index
                .with_descendants(self.index.class_of(self.index.parent(function)))
                .len()
                > 1
    }

    fn paths_through(
        &self,
        site: CallSite<'f>,
        given: &[&'f Expr],
        inside: &EvalContext<'f>,
        verb: Verb,
        wrappers: &mut Vec<SymbolRef>,
    ) -> Vec<CallPath<'f>> {
        let call = site.call.fact;
        let caller = self.context_at(site.caller).guessed_if(site.is_guess);
        let outer_paths = self.call_paths(caller, given, verb, wrappers).into_iter();
        let paths = outer_paths.map(|outer| {
            let frame = CallFrame {
                functions: Vec::from_iter(wrappers.last().copied()),
                callee: &call.callee,
                arguments: &call.arguments,
                caller: outer.from.clone(),
            };
            let mut from = inside.within(frame).guessed_if(outer.from.is_guess);
            from.subclass = self.class_of_receiver(&call.callee, &outer.from);
            CallPath {
                from,
                outermost: outer.outermost.or(Some(site)),
            }
        });
        paths.collect()
    }
}

/// Paths and topics are shown whole, so a credential in one would reach the pages.
fn hide_secrets<'f>(verb: Verb, targets: &mut [StringValue<'f>], details: &mut [StringValue<'f>]) {
    match verb {
        Verb::Serves | Verb::Calls | Verb::Prefixes => {
            targets
                .iter_mut()
                .for_each(StringValue::hide_secrets_in_path);
        }
        Verb::Forwards => details
            .iter_mut()
            .for_each(StringValue::hide_secrets_in_path),
        Verb::Publishes | Verb::Subscribes | Verb::Binds => {
            for name in targets.iter_mut().chain(details) {
                name.text = without_keys_in_path(&name.text);
            }
        }
        _ => {}
    }
}
