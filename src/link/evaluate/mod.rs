//! Works out each component's settings and effects, so that later passes see only texts.

mod calls;
mod code_base;
mod code_files;
mod code_index;
mod environment;
mod evaluator;
mod mounts;
mod names;
mod settings;
mod value;

use std::rc::Rc;

use code_base::CodeBase;
pub use code_base::best_by;
pub use code_files::CodeFiles;
pub use code_index::CodeShelf;
pub use environment::{Bundle, DIRECTORY_SIZE, Environment, Environments};
use evaluator::{Evaluator, concatenations};
use foldhash::{HashMap, HashSet};
pub use value::StringValue;
use value::{CallFrame, EvalContext};

use super::address::KeySense;
use super::collect::{Collected, Located};
use super::source_roots::RunMode;
use super::system::{ComponentId, System};
use crate::facts::{
    Binding, Effect, Expr, Forward, Parameter, Product, Setting, Target, Unit, Use, Verb,
    without_keys_in_path,
};
use crate::graph::{Basis, Citation};
use crate::problem::Place;
use crate::text::{self, Text};

/// How many wrappers around an effect are looked through.
const MAX_WRAPPERS: usize = 3;
/// How many calls of a wrapper are told apart.
const MAX_CALLS: usize = 500;

/// One occasion of an effect, with its values.
#[derive(Clone)]
pub struct ResolvedEffect<'f> {
    pub stated: Located<'f, Effect>,
    /// The effect's own place, or that of the call of its wrapper.
    pub place: &'f Place,
    anchor: Option<&'f str>,
    citation: Citation,
    pub targets: Vec<StringValue<'f>>,
    pub details: Vec<StringValue<'f>>,
    /// Why it may never happen.
    pub doubt: Option<&'static str>,
}

impl ResolvedEffect<'_> {
    pub fn cite(&self) -> Citation {
        self.citation.clone()
    }

    /// Those of its details that are known whole.
    pub fn whole_details(&self) -> impl Iterator<Item = &str> {
        self.details.iter().filter_map(StringValue::whole)
    }
}

/// A fact, with the texts that its expression may be.
pub struct Evaluated<'f, T> {
    pub located: Located<'f, T>,
    pub values: Vec<StringValue<'f>>,
}

/// All that one component is given and does.
#[derive(Default)]
pub struct Analysis<'f> {
    pub settings: Vec<Evaluated<'f, Setting>>,
    /// For each of its imports, the settings of each bundle that it means.
    pub imported: Vec<Vec<Vec<Evaluated<'f, Setting>>>>,
    pub uses: Vec<Evaluated<'f, Use>>,
    pub forwards: Vec<Evaluated<'f, Forward>>,
    /// The names in its code that hold an address, each with the key or the name that says so.
    pub constants: Vec<(&'f str, Evaluated<'f, Binding>)>,
    pub effects: Vec<ResolvedEffect<'f>>,
    keys_read: HashSet<Text>,
    /// The starts of the keys that its frameworks read.
    expected: Vec<Text>,
    pub has_code: bool,
    /// Its code has functions that are named as most operations of its contracts are.
    pub implements_its_contract: bool,
    is_seen_reading: bool,
}

impl<'f> Analysis<'f> {
    /// Whether its code, its frameworks or its other settings are seen to read a key.
    pub fn reads(&self, key: &str) -> bool {
        let key = text::squashed(key);
        self.keys_read.contains(&key)
            || self
                .expected
                .iter()
                .any(|start| key.starts_with(start.as_str()))
    }

    /// Whether forge can see how its code gets at its settings.
    pub fn reads_any(&self) -> bool {
        self.is_seen_reading
    }

    pub fn ports(&self) -> impl Iterator<Item = u16> {
        let addresses = self
            .effects_with(Verb::Listens)
            .flat_map(|effect| &effect.targets);
        addresses.filter_map(|address| {
            address
                .text
                .rsplit(':')
                .next()?
                .trim_end_matches('/')
                .parse()
                .ok()
        })
    }

    pub fn framework(&self) -> Option<&str> {
        self.effects_with(Verb::BuildsOn)
            .find_map(|effect| effect.targets.first()?.whole())
    }

    pub fn effects_with(&self, verb: Verb) -> impl Iterator<Item = &ResolvedEffect<'f>> {
        self.effects
            .iter()
            .filter(move |effect| effect.stated.verb == verb)
    }
}

/// The facts that are about one component, but for its settings and its code.
#[derive(Default)]
struct ComponentFacts<'f> {
    uses: Vec<Located<'f, Use>>,
    forwards: Vec<Located<'f, Forward>>,
    stated_effects: Vec<Located<'f, Effect>>,
}

/// What all components are looked up in, but for their code.
pub struct Analyzer<'f> {
    pub environments: Environments<'f>,
    by_component: HashMap<ComponentId, ComponentFacts<'f>>,
}

impl<'f> Analyzer<'f> {
    pub fn new(facts: &Collected<'f>, system: &System<'f>) -> Self {
        Self {
            environments: Environments::new(facts, system),
            by_component: by_component(facts, system),
        }
    }

    pub fn analysis_of(
        &self,
        id: ComponentId,
        shelf: &CodeShelf<'_, 'f>,
        system: &System<'f>,
    ) -> Analysis<'f> {
        let roots = &system[id].roots;
        let code = CodeBase::new(shelf, roots);
        let evaluator = Evaluator::new(system, &self.environments, code, id);
        let mut analysis = Analysis::default();
        self.add_settings(id, &evaluator, &mut analysis);
        if let Some(own_facts) = self.by_component.get(&id) {
            add_own_facts(own_facts, &evaluator, &mut analysis);
        }
        if roots.mode != RunMode::Command {
            add_code(&evaluator, &mut analysis);
        }
        analysis
            .effects
            .retain(|effect| is_its_mode(effect.stated.verb, roots.mode));
        keep_what_it_has_clients_for(&mut analysis.effects);
        let expected = analysis
            .effects_with(Verb::Expects)
            .flat_map(|effect| &effect.targets);
        analysis.expected = expected
            .map(|glob| text::squashed(glob.text.split('*').next().unwrap_or_default()))
            .filter(|start| !start.is_empty())
            .collect();
        analysis.implements_its_contract = implements_its_contract(&analysis, &evaluator.code);
        analysis.keys_read.extend(evaluator.keys_read.take());
        analysis
    }

    fn add_settings(
        &self,
        id: ComponentId,
        evaluator: &Evaluator<'_, 'f>,
        analysis: &mut Analysis<'f>,
    ) {
        let evaluated = |&located: &Located<'f, Setting>| Evaluated {
            located,
            values: evaluator.texts(&located.fact.value, &evaluator.context_of(located)),
        };
        let environment = self.environments.of(id);
        analysis.settings = environment.own.iter().map(evaluated).collect();
        let has_code = !evaluator.code.running.is_empty();
        for (import, bundles) in &environment.imports {
            let settings = bundles.iter().map(|bundle| {
                let bundle = &self.environments.bundles[bundle.0];
                // Only code can tell which of a directory's other addresses are used.
                if !has_code && import.entries.is_empty() && bundle.is_a_directory() {
                    return bundle.sole_stores.iter().map(evaluated).collect();
                }
                bundle.addresses().map(evaluated).collect()
            });
            analysis.imported.push(settings.collect());
        }
    }
}

fn by_component<'f>(
    facts: &Collected<'f>,
    system: &System<'f>,
) -> HashMap<ComponentId, ComponentFacts<'f>> {
    let mut all: HashMap<ComponentId, ComponentFacts<'f>> = HashMap::default();
    for &usage in &facts.uses {
        for id in system.meant_by(&usage.by, usage.place) {
            all.entry(id).or_default().uses.push(usage);
        }
    }
    for &forward in &facts.forwards {
        for id in system.meant_by(&forward.by, forward.place) {
            all.entry(id).or_default().forwards.push(forward);
        }
    }
    for &stated in facts
        .stated_effects
        .iter()
        .filter(|stated| stated.basis != Basis::Code && !stated.verb.is_of_an_rpc_contract())
    {
        let mut doers = system.meant_by(&stated.by, stated.place);
        if let Some(library) = system
            .source_roots
            .root_of(&stated.place.file)
            .filter(|_| doers.is_empty() && stated.by == Unit::Owner && stated.verb != Verb::Serves)
        {
            doers.clone_from(&library.dependents);
        }
        for id in doers {
            all.entry(id).or_default().stated_effects.push(stated);
        }
    }
    all
}

fn add_own_facts<'f>(
    own_facts: &ComponentFacts<'f>,
    evaluator: &Evaluator<'_, 'f>,
    analysis: &mut Analysis<'f>,
) {
    for &located in &own_facts.uses {
        let values = match &located.fact.target {
            Target::Address(address) => {
                evaluator.texts(address, &EvalContext::of(&located.place.file))
            }
            Target::Unit(_) => Vec::new(),
        };
        analysis.uses.push(Evaluated { located, values });
    }
    for &located in &own_facts.forwards {
        let values = evaluator.texts(&located.fact.to, &EvalContext::of(&located.place.file));
        analysis.forwards.push(Evaluated { located, values });
    }
    analysis.effects.extend(
        own_facts
            .stated_effects
            .iter()
            .flat_map(|&stated| effects_of(stated, evaluator)),
    );
}

fn add_code<'f>(evaluator: &Evaluator<'_, 'f>, analysis: &mut Analysis<'f>) {
    for file in &evaluator.code.running {
        let stated_effects = file
            .stated_effects
            .iter()
            .filter(|stated| stated.verb != Verb::Mounts);
        analysis
            .effects
            .extend(stated_effects.flat_map(|&stated| effects_of(stated, evaluator)));
        for &located in &file.bindings {
            let from = EvalContext::of(file.path);
            for (key, address) in addresses_in(&located.fact.name, &located.fact.value) {
                analysis.constants.push((
                    key,
                    Evaluated {
                        located,
                        values: evaluator.texts(address, &from),
                    },
                ));
            }
        }
        let keys = file.module.iter().flat_map(|module| &module.settings);
        analysis
            .keys_read
            .extend(keys.map(|key| text::squashed(key)));
        analysis.has_code |= file.module.is_some();
        analysis.is_seen_reading |= file
            .module
            .is_some_and(|module| !module.settings.is_empty());
    }
}

/// The parts of a value that a name or a key calls an address, each with that name or key.
fn addresses_in<'f>(name: &'f str, value: &'f Expr) -> Vec<(&'f str, &'f Expr)> {
    let key = value.find(&|part| match part {
        Expr::Setting { key, .. } => Some(key.as_str()),
        _ => None,
    });
    match value {
        Expr::Record(fields) => fields
            .iter()
            .flat_map(|(field, value)| addresses_in(field, value))
            .collect(),
        _ if is_a_path(value) => Vec::new(),
        Expr::Text(_)
        | Expr::Join(_)
        | Expr::Setting { .. }
        | Expr::FirstOf(_)
        | Expr::Either(_)
        | Expr::Call(..) => {
            let mut names = key.into_iter().chain([name]);
            Vec::from_iter(
                names
                    .find(|name| KeySense::of(name) != KeySense::Other)
                    .map(|name| (name, value)),
            )
        }
        _ => Vec::new(),
    }
}

/// What starts with one slash has no host, whatever it is called.
fn is_a_path(value: &Expr) -> bool {
    let start = match value {
        Expr::Join(parts) => parts.first().and_then(Expr::as_text),
        _ => value.as_text(),
    };
    let rest = start.and_then(|start| start.strip_prefix('/'));
    rest.is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}

/// What a config server tells all its clients concerns only those that have a use for it.
fn keep_what_it_has_clients_for(effects: &mut Vec<ResolvedEffect<'_>>) {
    let own = effects
        .iter()
        .filter(|effect| effect.stated.by != Unit::ClientsOfOwner);
    let products: HashSet<&Text> = own
        .filter_map(|effect| effect.stated.fact.product.as_ref())
        .collect();
    let is_plumbing = effects.iter().any(|effect| effect.stated.verb == Verb::Is);
    effects.retain(|effect| match &effect.stated.product {
        _ if effect.stated.by != Unit::ClientsOfOwner
            || !matches!(effect.stated.verb, Verb::Connects | Verb::Calls) =>
        {
            true
        }
        Some(product)
            if Product::named(product).is_some() || Product::role_of(product).is_some() =>
        {
            products.contains(product)
        }
        _ => !is_plumbing,
    });
}

fn implements_its_contract(analysis: &Analysis<'_>, code: &CodeBase<'_, '_>) -> bool {
    let served = analysis.effects_with(Verb::Serves);
    let (implemented, others): (Vec<_>, Vec<_>) = served
        .filter(|effect| effect.stated.basis == Basis::Contract)
        .partition(|effect| {
            effect
                .anchor
                .is_some_and(|operation| code.defines(operation))
        });
    implemented.len() > others.len()
}

fn is_its_mode(verb: Verb, mode: RunMode) -> bool {
    match verb {
        Verb::Serves | Verb::ServesRpc | Verb::ExposesRpc | Verb::Listens => {
            matches!(mode, RunMode::Everything | RunMode::Serving)
        }
        Verb::Subscribes => matches!(mode, RunMode::Everything | RunMode::Working),
        _ => true,
    }
}

/// One way in which an effect is reached.
struct CallPath<'f> {
    from: EvalContext<'f>,
    place: &'f Place,
    anchor: Option<&'f str>,
}

fn effects_of<'f>(
    stated: Located<'f, Effect>,
    evaluator: &Evaluator<'_, 'f>,
) -> Vec<ResolvedEffect<'f>> {
    let Effect {
        target,
        detail,
        anchor,
        verb,
        ..
    } = stated.fact;
    let own = CallPath {
        from: EvalContext::of(&stated.place.file),
        place: stated.place,
        anchor: anchor.as_deref(),
    };
    let mut own_targets = evaluator.texts(target, &own.from);
    if own_targets.is_empty() {
        return Vec::new();
    }
    let expressions: Vec<&Expr> = std::iter::once(target).chain(detail).collect();
    let is_called = anchor
        .as_ref()
        .is_none_or(|method| !stated.is_declared || evaluator.code.calls_method(method));
    let doubt = (!is_called).then_some("its client declares that, and no use of it was seen");
    let mut effects = Vec::new();
    for CallPath {
        from,
        place,
        anchor,
    } in call_paths(own, &expressions, evaluator, MAX_WRAPPERS)
    {
        // Outside any wrapper's call there is just the one occasion.
        let mut targets = if from.calls.is_empty() {
            std::mem::take(&mut own_targets)
        } else {
            evaluator.texts(target, &from)
        };
        if *verb == Verb::Serves {
            targets = concatenations(&evaluator.prefixes_of_file(from.file), &targets);
        }
        let mut details = detail.as_ref().map(|detail| evaluator.texts(detail, &from));
        hide_secrets(
            *verb,
            &mut targets,
            details.as_deref_mut().unwrap_or_default(),
        );
        if !targets.is_empty() && !details.as_ref().is_some_and(Vec::is_empty) {
            effects.push(ResolvedEffect {
                stated,
                place,
                anchor,
                citation: Citation::of(place, stated.basis, anchor),
                targets,
                details: details.unwrap_or_default(),
                doubt,
            });
        }
    }
    effects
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

/// An effect in a wrapper happens once for each call of the wrapper, with that call's arguments.
fn call_paths<'f>(
    own: CallPath<'f>,
    expressions: &[&'f Expr],
    evaluator: &Evaluator<'_, 'f>,
    wrappers: usize,
) -> Vec<CallPath<'f>> {
    let parameter = expressions
        .iter()
        .find_map(|expr| open_parameter(expr))
        .filter(|_| wrappers > 0);
    let calls = parameter.map_or(Rc::default(), |parameter| {
        evaluator.calls_of(parameter, own.from.file)
    });
    let mut all = Vec::new();
    for call in calls.iter() {
        let arguments = &call.fact.arguments;
        let caller = CallPath {
            from: EvalContext::of(&call.place.file),
            place: call.place,
            anchor: call.fact.anchor.as_deref(),
        };
        let given: Vec<&Expr> = arguments
            .iter()
            .map(|argument| &argument.value)
            .filter(|value| may_be_a_whole_target(value))
            .collect();
        for outer in call_paths(caller, &given, evaluator, wrappers - 1) {
            let mut from = own.from.within(CallFrame {
                function: &call.fact.function,
                arguments,
                caller: outer.from.clone(),
            });
            from.subclass = call
                .fact
                .receiver
                .as_ref()
                .and_then(|receiver| evaluator.class_of(receiver, &outer.from));
            all.push(CallPath { from, ..outer });
        }
        if all.len() >= MAX_CALLS {
            break;
        }
    }
    if all.is_empty() { vec![own] } else { all }
}

/// The first parameter that may give an address, a path or a name. One that
/// follows a slash in a longer text is an id in a path, which is better left open.
fn open_parameter(expr: &Expr) -> Option<&Parameter> {
    match expr {
        Expr::Parameter(parameter) => Some(parameter),
        Expr::Join(parts) => (0..parts.len())
            .filter(|&position| !is_an_id(&parts[position], &parts[..position]))
            .find_map(|position| open_parameter(&parts[position])),
        Expr::Only(..) => None,
        _ => expr.parts().into_iter().find_map(open_parameter),
    }
}

fn is_an_id(part: &Expr, before: &[Expr]) -> bool {
    let mut texts = before.iter().filter_map(Expr::as_text);
    texts.any(ends_within_a_path) && !is_named_as_a_path(part)
}

fn ends_within_a_path(text: &str) -> bool {
    text.ends_with(['/', '=']) && text.len() > 1 && !text.ends_with("//")
}

fn is_named_as_a_path(expr: &Expr) -> bool {
    let Expr::Parameter(parameter) = expr else {
        return false;
    };
    let words = text::words(&parameter.name);
    words
        .iter()
        .any(|word| text::has_word("path url uri endpoint route resource", word))
}

fn may_be_a_whole_target(value: &Expr) -> bool {
    let Expr::Parameter(parameter) = value else {
        return true;
    };
    let fallback = parameter.fallback.as_ref();
    fallback.is_none_or(|own| own.as_text().is_some())
}
