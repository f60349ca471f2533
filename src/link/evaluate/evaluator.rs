//! Evaluates an expression for one component. A handle is a value that a rule has tagged with a
//! kind, such as a router with its prefix or a model with its table.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::environment::Environments;
use super::name_cache::NameCache;
use super::parameters::is_an_id;
use super::value::{AbstractValue, EvalContext, GUESSED_NAME, StringValue};
use crate::facts::{Effect, Expr, Realm, UnitName};
use crate::link::code::{CallGraph, Program};
use crate::link::collect::Located;
use crate::link::resolve::{FileId, Resolver, SymbolIndex, SymbolRef};
use crate::link::system::{ComponentId, System};
use crate::os::stack::with_enough_stack;
use crate::text::{Text, path};

/// How many names, calls and members one value may go through, inside each other and in all. Each
/// item of a list that is written out brings a few steps of its own.
const MAX_DEPTH: usize = 60;
const MAX_STEPS: usize = 2_000;
const STEPS_FOR_AN_ITEM: usize = 16;
const MAX_STEPS_WITH_ITEMS: usize = 200_000;
/// Where two parts of a text each have several values, so many of their pairs are kept.
const MAX_COMBINATIONS: usize = 256;
const MAX_BYTES: usize = 16_384;

/// An effect that mounts something, with its file.
pub(super) type Mount<'f> = (Located<'f, Effect>, FileId);

/// Routes that can be put below a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mounted {
    /// By its file and the number of its handle.
    Router(FileId, u32),
    /// All the routes of a file.
    File(FileId),
    /// All the routes that are declared in a class or a function.
    Scope(SymbolRef),
}

/// What is left of the work that one value may take.
#[derive(Clone, Copy, Default)]
struct Fuel {
    depth: usize,
    steps: usize,
    allowed: usize,
}

/// What one component's expressions are looked up in.
pub struct Evaluator<'s, 'f> {
    pub(super) system: &'s System<'f>,
    pub(super) environments: &'s Environments<'f>,
    pub graph: &'f CallGraph<'f>,
    pub index: &'f SymbolIndex<'f>,
    pub resolver: Resolver<'f, 'f>,
    pub program: &'s Program,
    pub(super) component: ComponentId,
    /// The file that first declares each of the component's units.
    pub(super) unit_files: Arc<HashMap<&'f UnitName, &'f str>>,
    /// The realm of the component's first declaration in each file, and below each folder.
    realms: Arc<HashMap<&'f str, &'f Realm>>,
    pub(super) mounts: Arc<HashMap<Mounted, Vec<Mount<'f>>>>,
    /// The keys that were asked for, without case and punctuation.
    pub keys_read: RefCell<HashSet<Text>>,
    /// The keys that have further ones below them, once that is asked.
    pub(super) sections: Arc<OnceLock<HashSet<Text>>>,
    pub(super) names: NameCache<'f>,
    budget: Cell<Fuel>,
    /// The lists that have brought their steps to the current value, by their addresses.
    fuelled_by: RefCell<HashSet<usize>>,
    /// What is being evaluated, by its address and the number of its calls, so that a cycle ends.
    open: RefCell<Vec<(usize, usize)>>,
    has_hit_limit: Cell<bool>,
}

impl<'s, 'f> Evaluator<'s, 'f> {
    pub fn new(
        system: &'s System<'f>,
        environments: &'s Environments<'f>,
        graph: &'f CallGraph<'f>,
        program: &'s Program,
        component: ComponentId,
    ) -> Self {
        let last_to_first = system[component].declarations.iter().rev();
        let realms = last_to_first.clone().flat_map(|declaration| {
            let places = path::ancestors(&declaration.place.file).chain(["."]);
            places.map(|place| (place, &declaration.fact.unit.realm))
        });
        let unit_files =
            last_to_first.map(|declaration| (&declaration.fact.unit, &*declaration.place.file));
        let mut evaluator = Self {
            system,
            environments,
            graph,
            index: graph.index,
            resolver: Resolver::new(graph.index),
            program,
            component,
            unit_files: Arc::new(unit_files.collect()),
            realms: Arc::new(realms.collect()),
            mounts: Arc::default(),
            keys_read: RefCell::default(),
            sections: Arc::default(),
            names: NameCache::new(graph.index),
            budget: Cell::default(),
            fuelled_by: RefCell::default(),
            open: RefCell::default(),
            has_hit_limit: Cell::new(false),
        };
        for (mount, file) in evaluator.effects() {
            if mount.verb.is_mounting() {
                for mounted in evaluator.mounted_by(mount, file) {
                    Arc::make_mut(&mut evaluator.mounts)
                        .entry(mounted)
                        .or_default()
                        .push((mount, file));
                }
            }
        }
        evaluator
    }

    /// One like it, for another thread.
    pub fn fork(&self) -> Self {
        Self {
            resolver: Resolver::new(self.index),
            unit_files: self.unit_files.clone(),
            realms: self.realms.clone(),
            mounts: self.mounts.clone(),
            keys_read: RefCell::default(),
            sections: self.sections.clone(),
            names: NameCache::new(self.index),
            budget: Cell::default(),
            fuelled_by: RefCell::default(),
            open: RefCell::default(),
            has_hit_limit: Cell::new(false),
            ..*self
        }
    }

    /// The effects of the code that the program runs.
    pub fn effects(&self) -> Vec<(Located<'f, Effect>, FileId)> {
        let all = self.program.files.iter().flat_map(|&file| {
            let effects = self.index.file(file).effects.iter();
            effects.map(move |&effect| (effect, file))
        });
        all.filter(|(effect, file)| {
            self.program
                .has_effect(effect, file.symbol(effect.scope), self.index)
        })
        .collect()
    }

    /// The context of an expression in code that no call has led to.
    pub fn context_at(&self, scope: SymbolRef) -> EvalContext<'f> {
        self.with_scope(&EvalContext::of(""), scope)
    }

    pub(super) fn with_scope(
        &self,
        context: &EvalContext<'f>,
        scope: SymbolRef,
    ) -> EvalContext<'f> {
        context.in_scope(self.index.file(scope.file).path, scope)
    }

    pub(super) fn hit_limit(&self) {
        self.has_hit_limit.set(true);
    }

    /// Whether a limit has cut a value short since the last call.
    pub fn take_limit(&self) -> bool {
        self.has_hit_limit.take() | self.resolver.take_limit() | self.names.take_limit()
    }

    /// Each text that the expression may be. Variants of a deployment can give several. There is
    /// none if it asks for a handle and is something else.
    pub fn texts(&self, expr: &'f Expr, from: &EvalContext<'f>) -> Vec<StringValue<'f>> {
        let values = self.values(expr, from);
        let needs_a_handle = asks_for_a_handle(expr);
        let is_refused = values.is_empty() && needs_a_handle;
        let is_asked_for = needs_a_handle || prefers_a_table(expr);
        let mut texts = Vec::from_iter(
            values
                .into_iter()
                .flat_map(|value| self.texts_of(value, is_asked_for)),
        );
        if texts.len() > 1 {
            let mut seen = HashSet::default();
            texts.sort_by_key(|text| text.doubt.is_some());
            texts.retain(|text| seen.insert((text.text.clone(), text.resource)));
        }
        if texts.iter().any(StringValue::is_partly_known) {
            texts.retain(StringValue::is_partly_known);
        }
        if texts.is_empty() && !is_refused {
            texts.push(StringValue::unknown());
        }
        texts
    }

    pub(super) fn values(&self, expr: &'f Expr, from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        let mut values = match expr {
            Expr::Text(text) => vec![AbstractValue::Text(StringValue::of(text))],
            _ => self.guard_recursion(expr, from.calls().len(), || {
                self.values_unbounded(expr, from)
            }),
        };
        for value in values.iter_mut().filter(|_| from.is_guess) {
            if let AbstractValue::Text(text) = value {
                text.doubt.get_or_insert(GUESSED_NAME);
            }
        }
        values
    }

    /// Does a step of the work on something, unless that is under way already. A function that
    /// calls itself is entered twice.
    pub(super) fn guard_recursion<K, T>(
        &self,
        thing: &K,
        calls: usize,
        work: impl FnOnce() -> Vec<T>,
    ) -> Vec<T> {
        let address = std::ptr::from_ref(thing).addr();
        let open = self.open.borrow();
        let mut earlier = open.iter().filter(|(other, _)| *other == address);
        if earlier.clone().count() >= 2 || earlier.any(|(_, depth)| *depth == calls) {
            return Vec::new();
        }
        drop(open);
        self.open.borrow_mut().push((address, calls));
        let found = self.one_step_deeper(work);
        self.open.borrow_mut().pop();
        found
    }

    pub(super) fn one_step_deeper<T>(&self, work: impl FnOnce() -> Vec<T>) -> Vec<T> {
        let Fuel {
            depth,
            steps,
            allowed,
        } = self.budget.get();
        let (steps, allowed) = if depth == 0 {
            self.fuelled_by.borrow_mut().clear();
            (0, MAX_STEPS)
        } else {
            (steps + 1, allowed)
        };
        if depth >= MAX_DEPTH || steps > allowed {
            self.hit_limit();
            return Vec::new();
        }
        self.budget.set(Fuel {
            depth: depth + 1,
            steps,
            allowed,
        });
        let found = with_enough_stack(work);
        self.budget.update(|budget| Fuel { depth, ..budget });
        found
    }

    fn of_list(&self, items: &'f [Expr], from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        let is_new = self.fuelled_by.borrow_mut().insert(items.as_ptr().addr());
        let for_items = items.len().saturating_sub(2) * STEPS_FOR_AN_ITEM * usize::from(is_new);
        self.budget.update(|budget| Fuel {
            allowed: MAX_STEPS_WITH_ITEMS.min(budget.allowed + for_items),
            ..budget
        });
        items
            .iter()
            .flat_map(|item| self.values(item, from))
            .collect()
    }

    fn values_unbounded(&self, expr: &'f Expr, from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        match expr {
            Expr::Text(text) => vec![AbstractValue::Text(StringValue::of(text))],
            Expr::TooLarge => {
                self.hit_limit();
                Vec::new()
            }
            Expr::Join(parts) => self
                .joined(parts, from)
                .into_iter()
                .map(AbstractValue::Text)
                .collect(),
            Expr::Url(join, parts) => {
                let [bases, paths] = [0, 1].map(|at| self.texts(&parts[at], from));
                let urls =
                    self.combinations(&bases, &paths, |base, path| base.with_path(*join, path));
                urls.into_iter().map(AbstractValue::Text).collect()
            }
            Expr::Setting { key, default: None } if self.is_a_section(key) => {
                vec![AbstractValue::Section(key.to_string())]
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
                vec![AbstractValue::Text(StringValue {
                    resource,
                    ..StringValue::unknown()
                })]
            }
            Expr::Either(all) => self.of_list(all, from),
            Expr::FirstOf(all) => self.first_known(all, from),
            Expr::Name(_) | Expr::Global(_) | Expr::Imported { .. } | Expr::Function(_) => {
                self.named(expr, from)
            }
            Expr::Member(object, name) => self.member(expr, (object, name), from),
            Expr::Record(fields) => vec![AbstractValue::Record(fields, from.clone())],
            Expr::Call(callee, arguments) => self.called(expr, (callee, arguments), from),
            Expr::Parameter(parameter) => self.parameter(parameter, from),
            Expr::Handle(handle) if handle.kind == "settings" => self
                .texts(&handle.value, from)
                .into_iter()
                .map(|key| AbstractValue::Section(key.text))
                .collect(),
            Expr::Handle(handle) => vec![AbstractValue::Handle(handle, from.clone())],
            Expr::Only(kind, inner) => {
                let mut values = self.values(inner, from);
                values.retain(|value| match value {
                    AbstractValue::Handle(handle, _) => handle.kind == *kind,
                    AbstractValue::Section(_) => kind == "settings",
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

    fn first_known(&self, all: &'f [Expr], from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        let mut unknown = Vec::new();
        for one in all {
            let values = self.values(one, from);
            if values
                .iter()
                .any(|value| value.is_partly_known() && !self.yields_to_default(value, one, all))
            {
                return values;
            }
            unknown.extend(values);
        }
        unknown
    }

    /// Whether the value of one of several choices is a key that nothing sets, while the last
    /// choice is a default that is written out.
    fn yields_to_default(
        &self,
        value: &AbstractValue<'f>,
        choice: &Expr,
        choices: &[Expr],
    ) -> bool {
        let (AbstractValue::Section(key), Some(last)) = (value, choices.last()) else {
            return false;
        };
        choice != last && last.as_text().is_some() && !self.has_setting(key)
    }

    /// A model stands for its table only where a table is asked for: `user.id` is not `users`.
    fn texts_of(&self, value: AbstractValue<'f>, is_asked_for: bool) -> Vec<StringValue<'f>> {
        match value {
            AbstractValue::Text(known) => vec![known],
            AbstractValue::Handle(handle, _) if handle.kind == "table" && !is_asked_for => {
                Vec::new()
            }
            AbstractValue::Handle(handle, from) if handle.kind == "router" => {
                self.guard_recursion(&handle.number, 0, || self.path_of_router(handle, &from))
            }
            AbstractValue::Handle(handle, from) => {
                self.guard_recursion(&handle.number, from.calls().len(), || {
                    self.texts(&handle.value, &from)
                })
            }
            AbstractValue::Section(key) if is_asked_for => vec![StringValue::of(&key)],
            AbstractValue::Section(key) => {
                let values =
                    self.one_step_deeper(|| self.setting(&key, None, &EvalContext::of("")));
                values
                    .into_iter()
                    .flat_map(|value| self.texts_of(value, false))
                    .collect()
            }
            AbstractValue::Object(..) | AbstractValue::Record(..) | AbstractValue::Module(_) => {
                Vec::new()
            }
        }
    }

    fn joined(&self, parts: &'f [Expr], from: &EvalContext<'f>) -> Vec<StringValue<'f>> {
        let mut wholes = vec![StringValue::default()];
        for (position, part) in parts.iter().enumerate() {
            let ends = match is_an_id(part, &parts[..position]) {
                true => self.texts_of_id(part, from),
                false => self.texts(part, from),
            };
            wholes = self.concatenations(&wholes, &ends);
        }
        wholes
    }

    /// An id may come down through any number of callers. One that takes too long to follow is
    /// shown as an unknown segment, and costs the rest of its path only a few steps.
    fn texts_of_id(&self, id: &'f Expr, from: &EvalContext<'f>) -> Vec<StringValue<'f>> {
        let (before, had_hit_limit) = (self.budget.get(), self.take_limit());
        let texts = self.texts(id, from);
        let is_cut_short = self.take_limit();
        self.has_hit_limit.set(had_hit_limit);
        if !is_cut_short {
            return texts;
        }
        self.budget.set(Fuel {
            steps: before.steps + MAX_STEPS / 8,
            ..before
        });
        vec![StringValue::unknown()]
    }

    /// Each start with each end.
    pub fn concatenations(
        &self,
        starts: &[StringValue<'f>],
        ends: &[StringValue<'f>],
    ) -> Vec<StringValue<'f>> {
        self.combinations(starts, ends, StringValue::followed_by)
    }

    fn combinations(
        &self,
        starts: &[StringValue<'f>],
        ends: &[StringValue<'f>],
        combine: impl Fn(&StringValue<'f>, &StringValue<'f>) -> StringValue<'f>,
    ) -> Vec<StringValue<'f>> {
        let most = MAX_COMBINATIONS.max(starts.len()).max(ends.len());
        let wholes = starts
            .iter()
            .flat_map(|start| ends.iter().map(|end| combine(start, end)));
        let kept: Vec<_> = wholes
            .take(most)
            .filter(|whole| whole.text.len() <= MAX_BYTES)
            .collect();
        if kept.len() < starts.len() * ends.len() {
            self.hit_limit();
        }
        kept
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
        Expr::Url(_, parts) => parts.iter().any(asks_for_a_handle),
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
