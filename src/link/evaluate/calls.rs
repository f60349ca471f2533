//! Values that pass through calls: what a function gives, and what its parameters are given.

use std::rc::Rc;

use super::evaluator::{Callable, Evaluator, Invocations, MAX_STEPS};
use super::value::{CallFrame, EvalContext, MAX_ALTERNATIVES, Value};
use crate::facts::{Argument, Expr, Invocation, Parameter};
use crate::link::collect::Located;
use crate::text::{has_word, path};

/// The steps that it may take to find out what a call is made on.
const RECEIVER_STEPS: usize = 60;
/// Of the calls of functions of one name, this many are looked at.
const MAX_NAMESAKE_CALLS: usize = 2_000;
/// Functions that every other object has too, so that a call says nothing by its name alone.
const COMMON_FUNCTIONS: &str = "get set post put patch delete send call request find add push run \
    emit on use do exec execute query write read new create update";
/// The extensions of languages in which a method can be called without an object.
const IMPLICIT_THIS: &str = "java kt cs rb";
/// The methods of an HTTP client that give a response.
const REQUESTS: &str = "get post put patch delete head request";

impl<'f> Evaluator<'_, 'f> {
    pub(super) fn called(
        &self,
        callee: &'f Expr,
        arguments: &'f [Argument],
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let function = match callee {
            Expr::Member(object, name) if name == "new" => {
                return self.called(object, arguments, from);
            }
            Expr::Name(name) | Expr::Member(_, name) | Expr::Imported { name, .. } => name.as_str(),
            _ => "",
        };
        let inside = from.within(CallFrame {
            function,
            arguments,
            caller: from.clone(),
        });
        let mut values = self.values(callee, &inside);
        // Otherwise `response.json().get("items")` would be one more request.
        if !arguments.is_empty() && has_word(REQUESTS, function) {
            values.retain(|value| !matches!(value, Value::Handle(own, _) if own.kind == "http"));
        }
        values
    }

    pub(super) fn parameter(
        &self,
        parameter: &'f Parameter,
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let mut values = match from.call_of(&parameter.function) {
            Some(call) => self.argument(parameter, call.arguments, &call.caller),
            None => {
                let calls = self.calls_of(parameter, from.file);
                calls
                    .iter()
                    .filter(|call| !self.is_of_another_subclass(call.fact, from))
                    .take(MAX_ALTERNATIVES)
                    .flat_map(|call| {
                        self.argument(
                            parameter,
                            &call.fact.arguments,
                            &EvalContext::of(&call.place.file),
                        )
                    })
                    .collect()
            }
        };
        let is_given = values
            .iter()
            .any(|value| value.says_something() && !matches!(value, Value::Object(..)));
        if let Some(fallback) = parameter.fallback.as_ref().filter(|_| !is_given) {
            values.extend(self.values(fallback, from));
        }
        values
    }

    /// What one class gives the constructor of its base says nothing of its siblings.
    fn is_of_another_subclass(&self, call: &Invocation, from: &EvalContext<'f>) -> bool {
        let (Some(subclass), Some(caller)) = (from.subclass, call.anchor.as_deref()) else {
            return false;
        };
        let base = call.function.as_str();
        if subclass == caller || !self.code.bases_of(caller).contains(&base) {
            return false;
        }
        let lineage = self.code.bases_of(subclass);
        lineage.contains(&base) && !lineage.contains(&caller)
    }

    fn argument(
        &self,
        parameter: &Parameter,
        arguments: &'f [Argument],
        caller: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let by_name = arguments
            .iter()
            .find(|argument| argument.name.as_ref() == Some(&parameter.name));
        let by_position = arguments
            .get(usize::from(parameter.position))
            .filter(|argument| argument.name.is_none());
        match by_name.or(by_position) {
            Some(argument) => self.values(&argument.value, caller),
            None => Vec::new(),
        }
    }

    /// The calls that may be of the function that has this parameter in this file.
    pub fn calls_of(&self, parameter: &'f Parameter, file: &'f str) -> Invocations<'f> {
        let is_constructor = parameter.class == parameter.function;
        let function = Callable {
            file,
            class: if is_constructor { "" } else { &parameter.class },
            name: &parameter.function,
        };
        if let Some(known) = self.calls.borrow().get(&function) {
            return known.clone();
        }
        // A receiver may itself be a parameter of this function.
        self.calls.borrow_mut().insert(function, Rc::default());
        let steps = self.steps.get();
        let all = self
            .code
            .invocations(function.name)
            .iter()
            .copied()
            .take(MAX_NAMESAKE_CALLS);
        let calls: Rc<[_]> = all.filter(|call| self.may_reach(*call, function)).collect();
        self.steps.set(steps);
        self.calls.borrow_mut().insert(function, calls.clone());
        calls
    }

    fn may_reach(&self, call: Located<'f, Invocation>, function: Callable<'f>) -> bool {
        let file = function.file;
        let from = EvalContext::of(&call.place.file);
        let definitions = self.code.defining(&call.function, from.file);
        let is_nearest = definitions.is_empty() || definitions.iter().any(|own| own.path == file);
        let Some(receiver) = &call.fact.receiver else {
            let is_a_foreign_method = !function.class.is_empty() && from.file != file;
            let has_implicit_this = has_word(IMPLICIT_THIS, &path::extension(from.file));
            return is_nearest && (has_implicit_this || !is_a_foreign_method);
        };
        self.steps.set(MAX_STEPS - RECEIVER_STEPS);
        let receivers = self.one_step_deeper(|| self.values(receiver, &from));
        let verdicts = receivers.iter().filter_map(|receiver| match receiver {
            Value::Module(module) => {
                Some(*module == file || path::folder(module) == path::folder(file) && is_nearest)
            }
            Value::Record(_, own) => (own.file == file).then_some(true),
            Value::Object(class, own) => self.is_class_of(class, own.file, function),
            Value::Handle(..) | Value::Section(_) => Some(false),
            Value::Text(_) => None,
        });
        verdicts
            .max()
            .unwrap_or(is_nearest && !has_word(COMMON_FUNCTIONS, &call.function))
    }

    pub fn class_of(&self, object: &'f Expr, from: &EvalContext<'f>) -> Option<&'f str> {
        self.values(object, from)
            .into_iter()
            .find_map(|value| match value {
                Value::Object(class, _) => Some(class),
                _ => None,
            })
    }

    /// Whether a class or a relative has the function; `None` if the class is not the code's own.
    fn is_class_of(&self, class: &'f str, user: &str, function: Callable<'f>) -> Option<bool> {
        let family = std::iter::once(class)
            .chain(self.code.bases_of(class))
            .chain(self.code.subclasses_of(class));
        let verdicts = family.flat_map(|class| {
            let may_have_it = function.class.is_empty() || function.class == class;
            let files = self.code.defining(class, user).into_iter();
            // What one of Go's constructors gives is most likely of a type in its own file.
            let is_a_constructor = class.starts_with("New");
            files.map(move |own| {
                may_have_it && own.is_one_module_with(function.file)
                    || is_a_constructor && own.path == function.file
            })
        });
        verdicts.max()
    }
}
