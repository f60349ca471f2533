//! Values that pass through calls: what a function gives, and what its parameters are given.

use super::evaluator::Evaluator;
use super::value::{AbstractValue, CallFrame, EvalContext};
use crate::facts::{Argument, Call, Expr, Parameter, SymbolKind};
use crate::link::code::CallSite;
use crate::link::resolve::SymbolRef;
use crate::text::is_among_in_any_case;

/// The methods of an HTTP client that give a response.
const REQUESTS: &str = "get post put patch delete head request";

impl<'f> Evaluator<'_, 'f> {
    pub(super) fn called(
        &self,
        whole: &'f Expr,
        (callee, arguments): (&'f Expr, &'f [Argument]),
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let Some(scope) = from.scope else {
            return Vec::new();
        };
        let inside = from.within(CallFrame {
            functions: self.names.callees(callee, scope).symbols().collect(),
            callee,
            arguments,
            caller: from.clone(),
        });
        let mut values = self.values(callee, &inside);
        // Otherwise `response.json().get("items")` would be one more request.
        if !arguments.is_empty()
            && matches!(callee, Expr::Member(_, method) if is_among_in_any_case(method, REQUESTS))
        {
            values.retain(
                |value| !matches!(value, AbstractValue::Handle(handle, _) if handle.kind == "http"),
            );
        }
        if values.is_empty() {
            // A container gives an instance of the class that it is asked for.
            let result = self.names.resolve(whole, scope);
            let classes = result
                .symbols()
                .filter(|&class| !result.is_guess && self.index.symbol(class).kind.is_type());
            values.extend(classes.map(|class| AbstractValue::Object(class, from.clone())));
        }
        values
    }

    pub(super) fn parameter(
        &self,
        parameter: &'f Parameter,
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let Some(scope) = from.scope else {
            return Vec::new();
        };
        let function = scope.file.symbol(parameter.function);
        let given = |callee, arguments, caller: &EvalContext<'f>| {
            let argument = parameter.argument_in(callee, arguments);
            argument.map_or(Vec::new(), |argument| self.values(argument, caller))
        };
        let mut values = match from.call_of(function) {
            Some(call) => given(call.callee, call.arguments, &call.caller),
            None => {
                let calls = self.calls_giving(parameter, function).into_iter();
                let calls =
                    calls.filter(|site| !self.constructs_another_subclass(site, function, from));
                let values = calls.flat_map(|site| {
                    // What a subclass passes on, it has from the call that has led here.
                    let caller = self.with_scope(from, site.caller).guessed_if(site.is_guess);
                    given(&site.call.fact.callee, &site.call.fact.arguments, &caller)
                });
                values.collect()
            }
        };
        let is_given = values
            .iter()
            .any(|value| value.is_partly_known() && !matches!(value, AbstractValue::Object(..)));
        if let Some(fallback) = parameter.fallback.as_ref().filter(|_| !is_given) {
            values.extend(self.values(fallback, &self.with_scope(from, function)));
        }
        values
    }

    /// The program's calls of a function that give this parameter something.
    pub fn calls_giving(&self, parameter: &Parameter, function: SymbolRef) -> Vec<CallSite<'f>> {
        let calls = self.graph.calls_of(function).filter(|site| {
            let Call {
                callee, arguments, ..
            } = site.call.fact;
            self.program.loads(site.caller, self.index)
                && parameter
                    .argument_in(callee, arguments)
                    .is_some_and(|argument| !argument.is_unknown())
        });
        calls.collect()
    }

    /// What one class gives the constructor of its base says nothing of its siblings.
    fn constructs_another_subclass(
        &self,
        site: &CallSite<'f>,
        function: SymbolRef,
        from: &EvalContext<'f>,
    ) -> bool {
        let index = self.index;
        let Some((instance, base)) = from.subclass.zip(self.class_constructed_by(function)) else {
            return false;
        };
        let of_caller = self
            .class_constructed_by(site.caller)
            .filter(|&class| class != base && index.with_ancestors(class).contains(&base));
        let made = of_caller.or_else(|| {
            self.names
                .resolve(&site.call.fact.callee, site.caller)
                .symbols()
                .next()
        });
        let lineage = index.with_ancestors(instance);
        let is_class = |made: &SymbolRef| index.symbol(*made).kind.is_type();
        instance != base
            && lineage.contains(&base)
            && made
                .filter(is_class)
                .is_some_and(|made| !lineage.contains(&made))
    }

    fn class_constructed_by(&self, function: SymbolRef) -> Option<SymbolRef> {
        match self.index.symbol(function).kind {
            SymbolKind::Constructor => Some(self.index.class_of(self.index.parent(function))),
            kind => kind.is_type().then(|| self.index.class_of(function)),
        }
    }

    /// The class of the object that a method is called on.
    pub fn class_of_receiver(&self, callee: &'f Expr, from: &EvalContext<'f>) -> Option<SymbolRef> {
        let Expr::Member(object, _) = callee else {
            let mut scopes = self
                .index
                .file(from.scope?.file)
                .scopes_around(from.scope?.id);
            let class =
                scopes.find_map(|id| self.class_constructed_by(from.scope?.file.symbol(id)));
            return from.subclass.or(class);
        };
        self.values(object, from)
            .into_iter()
            .find_map(|value| match value {
                AbstractValue::Object(class, _) => Some(class),
                _ => None,
            })
    }
}
