//! Works out what an expression is for one component.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::code_base::CodeBase;
use super::environment::Environments;
use super::value::{EvalContext, MAX_ALTERNATIVES, StringValue, Value};
use crate::facts::{Effect, Expr, Invocation, Realm, UnitName, Verb};
use crate::link::collect::Located;
use crate::link::system::{ComponentId, System};
use crate::text::{Text, path};

/// Values that refer to each other more deeply than this go round in a circle.
const MAX_DEPTH: usize = 28;
/// The steps that one question may take, since names can multiply at each.
pub(super) const MAX_STEPS: usize = 500;
const MAX_BYTES: usize = 16_384;

/// Routes that can be put below a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mounted<'f> {
    /// By its file and the number of its handle.
    Router(&'f str, u32),
    /// All the routes of a file.
    File(&'f str),
}

/// One function of the code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Callable<'f> {
    pub file: &'f str,
    /// Empty if it is no method.
    pub class: &'f str,
    pub name: &'f str,
}

/// The calls of one function.
pub(super) type Invocations<'f> = Rc<[Located<'f, Invocation>]>;

/// What one component's expressions are looked up in.
pub struct Evaluator<'s, 'f> {
    pub(super) system: &'s System<'f>,
    pub(super) environments: &'s Environments<'f>,
    pub code: CodeBase<'s, 'f>,
    pub(super) component: ComponentId,
    /// The file that first declares each of the component's units.
    pub(super) unit_files: HashMap<&'f UnitName, &'f str>,
    /// The realm of the component's first declaration in each file, and below each folder.
    realms: HashMap<&'f str, &'f Realm>,
    pub(super) mounts: HashMap<Mounted<'f>, Vec<Located<'f, Effect>>>,
    /// The keys that were asked for, without case and punctuation.
    pub keys_read: RefCell<HashSet<Text>>,
    /// The calls of each function of each file, which are the same whoever asks.
    pub(super) calls: RefCell<HashMap<Callable<'f>, Invocations<'f>>>,
    /// The keys that have further ones below them, once that is asked.
    pub(super) sections: OnceCell<HashSet<Text>>,
    depth: Cell<usize>,
    pub(super) steps: Cell<usize>,
}

impl<'s, 'f> Evaluator<'s, 'f> {
    pub fn new(
        system: &'s System<'f>,
        environments: &'s Environments<'f>,
        code: CodeBase<'s, 'f>,
        component: ComponentId,
    ) -> Self {
        let last_to_first = system[component].declarations.iter().rev();
        let realms = last_to_first.clone().flat_map(|own| {
            let places = path::ancestors(&own.place.file).chain(["."]);
            places.map(|place| (place, &own.fact.unit.realm))
        });
        let unit_files = last_to_first.map(|own| (&own.fact.unit, &*own.place.file));
        let mut evaluator = Self {
            system,
            environments,
            code,
            component,
            unit_files: unit_files.collect(),
            realms: realms.collect(),
            mounts: HashMap::default(),
            keys_read: RefCell::default(),
            calls: RefCell::default(),
            sections: OnceCell::new(),
            depth: Cell::new(0),
            steps: Cell::new(0),
        };
        let files = evaluator.code.running.clone();
        let stated_effects = files.iter().flat_map(|file| &file.stated_effects);
        for &mount in stated_effects.filter(|stated| stated.verb == Verb::Mounts) {
            for mounted in evaluator.mounted_by(mount) {
                evaluator.mounts.entry(mounted).or_default().push(mount);
            }
        }
        evaluator
    }

    /// Each text that the expression may be. Variants of a deployment can give several. There is
    /// none if it asks for a handle and is something else.
    pub fn texts(&self, expr: &'f Expr, from: &EvalContext<'f>) -> Vec<StringValue<'f>> {
        let mut texts: Vec<StringValue<'f>> = Vec::new();
        let values = self.values(expr, from);
        let is_refused = values.is_empty() && asks_for_a_handle(expr);
        let is_asked_for = asks_for_a_handle(expr) || prefers_a_table(expr);
        for known in values
            .into_iter()
            .flat_map(|value| self.texts_of(value, is_asked_for))
        {
            if !texts
                .iter()
                .any(|other| other.text == known.text && other.resource == known.resource)
            {
                texts.push(known);
            }
        }
        if texts.iter().any(StringValue::says_something) {
            texts.retain(StringValue::says_something);
        }
        if texts.is_empty() && !is_refused {
            texts.push(StringValue::unknown());
        }
        texts.truncate(MAX_ALTERNATIVES);
        texts
    }

    pub(super) fn values(&self, expr: &'f Expr, from: &EvalContext<'f>) -> Vec<Value<'f>> {
        if let Expr::Text(text) = expr {
            return vec![Value::Text(StringValue::of(text))];
        }
        let mut values = self.one_step_deeper(|| self.values_unbounded(expr, from));
        values.truncate(MAX_ALTERNATIVES);
        values
    }

    pub(super) fn one_step_deeper<T>(&self, work: impl FnOnce() -> Vec<T>) -> Vec<T> {
        let depth = self.depth.get();
        let steps = if depth == 0 { 0 } else { self.steps.get() + 1 };
        self.steps.set(steps);
        if depth >= MAX_DEPTH || steps > MAX_STEPS {
            return Vec::new();
        }
        self.depth.set(depth + 1);
        let found = work();
        self.depth.set(depth);
        found
    }

    fn values_unbounded(&self, expr: &'f Expr, from: &EvalContext<'f>) -> Vec<Value<'f>> {
        match expr {
            Expr::Text(text) => vec![Value::Text(StringValue::of(text))],
            Expr::Join(parts) => self
                .joined(parts, from)
                .into_iter()
                .map(Value::Text)
                .collect(),
            Expr::Setting { key, default: None } if self.is_a_section(key) => {
                vec![Value::Section(key.to_string())]
            }
            Expr::Setting { key, default } => self.setting(key, default.as_deref(), from),
            Expr::Lookup(key, default) => {
                let keys = self.texts(key, from);
                keys.iter()
                    .flat_map(|key| self.setting(&key.text, default.as_deref(), from))
                    .collect()
            }
            Expr::InBundle { bundle, key } => self.in_bundle(bundle, key, from),
            Expr::Resource(name) => {
                let resource = self
                    .realm_of(from.file)
                    .and_then(|realm| self.system.named(&realm.name(name)));
                vec![Value::Text(StringValue {
                    resource,
                    ..StringValue::unknown()
                })]
            }
            Expr::Either(all) => all.iter().flat_map(|one| self.values(one, from)).collect(),
            Expr::FirstOf(all) => self.first_known(all, from),
            Expr::Name(name) => self.named(name, from),
            Expr::Imported { module, name } => self.imported(module, name, from),
            Expr::Member(object, name) => self.member(object, name, from),
            Expr::Record(fields) => vec![Value::Record(fields, from.clone())],
            Expr::Call(callee, arguments) => self.called(callee, arguments, from),
            Expr::Parameter(parameter) => self.parameter(parameter, from),
            Expr::Handle(handle) if handle.kind == "settings" => self
                .texts(&handle.value, from)
                .into_iter()
                .map(|key| Value::Section(key.text))
                .collect(),
            Expr::Handle(handle) => vec![Value::Handle(handle, from.clone())],
            Expr::Only(kind, inner) => {
                let mut values = self.values(inner, from);
                values.retain(|value| match value {
                    Value::Handle(handle, _) => handle.kind == *kind,
                    Value::Section(_) => kind == "settings",
                    _ => false,
                });
                // Which of several beans of one type is injected is not known.
                if kind == "bean" && values.len() > 1 {
                    values.clear();
                }
                values
            }
        }
    }

    fn first_known(&self, all: &'f [Expr], from: &EvalContext<'f>) -> Vec<Value<'f>> {
        let mut unknown = Vec::new();
        for one in all {
            let values = self.values(one, from);
            if values
                .iter()
                .any(|value| value.says_something() && !self.yields_to_default(value, one, all))
            {
                return values;
            }
            unknown.extend(values);
        }
        unknown
    }

    /// Whether the value of one of several choices is a key that nothing sets, while the last
    /// choice is a default that is written out.
    fn yields_to_default(&self, value: &Value<'f>, choice: &Expr, choices: &[Expr]) -> bool {
        let (Value::Section(key), Some(last)) = (value, choices.last()) else {
            return false;
        };
        choice != last && last.as_text().is_some() && !self.has_setting(key)
    }

    /// A model stands for its table only where a table is asked for: `user.id` is not `users`.
    fn texts_of(&self, value: Value<'f>, is_asked_for: bool) -> Vec<StringValue<'f>> {
        match value {
            Value::Text(known) => vec![known],
            Value::Handle(handle, _) if handle.kind == "table" && !is_asked_for => Vec::new(),
            Value::Handle(handle, from) if handle.kind == "router" => {
                self.one_step_deeper(|| self.path_of_router(handle, &from))
            }
            Value::Handle(handle, from) => {
                self.one_step_deeper(|| self.texts(&handle.value, &from))
            }
            Value::Section(key) if is_asked_for => vec![StringValue::of(&key)],
            Value::Section(key) => {
                let values =
                    self.one_step_deeper(|| self.setting(&key, None, &EvalContext::of("")));
                values
                    .into_iter()
                    .flat_map(|value| self.texts_of(value, false))
                    .collect()
            }
            Value::Object(..) | Value::Record(..) | Value::Module(_) => Vec::new(),
        }
    }

    fn joined(&self, parts: &'f [Expr], from: &EvalContext<'f>) -> Vec<StringValue<'f>> {
        parts
            .iter()
            .fold(vec![StringValue::default()], |starts, part| {
                concatenations(&starts, &self.texts(part, from))
            })
    }

    /// The realm of the component's declaration in a file, or else of the nearest.
    pub(super) fn realm_of(&self, file: &str) -> Option<&'f Realm> {
        let mut places = path::ancestors(file).chain(["."]);
        places.find_map(|place| self.realms.get(place).copied())
    }
}

/// Whether an expression is nothing at all unless it has a handle.
fn asks_for_a_handle(expr: &Expr) -> bool {
    match expr {
        Expr::Only(..) | Expr::Handle(_) => true,
        Expr::Join(parts) => parts.iter().any(asks_for_a_handle),
        Expr::Either(all) => all.iter().all(asks_for_a_handle),
        Expr::FirstOf(all) => all.last().is_some_and(asks_for_a_handle),
        _ => false,
    }
}

/// Whether an expression is a model's table, and only otherwise something else.
fn prefers_a_table(expr: &Expr) -> bool {
    let Expr::FirstOf(all) = expr else {
        return false;
    };
    matches!(all.first(), Some(Expr::Only(kind, _)) if kind == "table")
}

/// Each start with each end.
pub fn concatenations<'f>(
    starts: &[StringValue<'f>],
    ends: &[StringValue<'f>],
) -> Vec<StringValue<'f>> {
    let wholes = starts
        .iter()
        .flat_map(|start| ends.iter().map(|end| start.followed_by(end)));
    wholes
        .filter(|whole| whole.text.len() <= MAX_BYTES)
        .take(MAX_ALTERNATIVES)
        .collect()
}
