//! Evaluates each component's settings and effects to strings, which is all that later passes see.

mod calls;
mod effects;
mod environment;
mod evaluator;
mod exports;
mod fallbacks;
mod mounts;
mod name_cache;
mod names;
mod operations;
mod parameters;
mod settings;
mod task_names;
mod value;

pub use effects::ResolvedEffect;
use environment::MAX_DEFINITIONS;
pub use environment::{Bundle, DIRECTORY_SIZE, Environment, Environments};
use evaluator::Evaluator;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
pub use task_names::settle_task_names;
use value::EvalContext;
pub use value::{GUESSED_NAME, StringValue};

use super::code::Programs;
use super::collect::{Collected, Located};
use super::resolve::FileId;
use super::source_roots::RunMode;
use super::system::{ComponentId, System};
use crate::facts::{
    Binding, Effect, Forward, Product, Setting, SymbolKind, Target, Unit, Use, Verb, addresses_in,
};
use crate::graph::{Basis, Citation, Gap, GapReason};
use crate::text::{self, Text, path};

/// So many effects go to one core.
const BATCH: usize = 32;

/// A fact, with the texts that its expression may be.
pub struct Evaluated<'f, T> {
    pub located: Located<'f, T>,
    pub values: Vec<StringValue<'f>>,
}

/// A name in code that holds an address.
pub struct AddressConstant<'f> {
    pub name: &'f str,
    /// The key or the name that says so.
    pub key: &'f str,
    pub binding: Evaluated<'f, Binding>,
}

/// All that one component is given and does.
#[derive(Default)]
pub struct Analysis<'f> {
    pub settings: Vec<Evaluated<'f, Setting>>,
    /// For each of its imports, the settings of each bundle that it means.
    pub imported: Vec<Vec<Vec<Evaluated<'f, Setting>>>>,
    pub uses: Vec<Evaluated<'f, Use>>,
    pub forwards: Vec<Evaluated<'f, Forward>>,
    pub constants: Vec<AddressConstant<'f>>,
    /// Where a limit has kept forge from following its code.
    pub gaps: Vec<Gap>,
    pub effects: Vec<ResolvedEffect<'f>>,
    /// The files of code of which it runs anything, in order.
    pub files: Vec<FileId>,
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
        programs: &Programs<'_, 'f>,
        system: &System<'f>,
    ) -> Analysis<'f> {
        let roots = &system[id].roots;
        let program = programs.of(roots);
        let evaluator = Evaluator::new(system, &self.environments, programs.graph, &program, id);
        let mut analysis = Analysis::default();
        self.add_settings(id, &evaluator, &mut analysis);
        if let Some(own_facts) = self.by_component.get(&id) {
            add_own_facts(own_facts, &evaluator, &mut analysis);
        }
        if roots.mode != RunMode::Command {
            add_code(&evaluator, &mut analysis);
        }
        analysis.effects.retain(|effect| {
            effect.stated.is_in_process() || runs_in_mode(effect.stated.verb, roots.mode)
        });
        drop_unused_shared_effects(&mut analysis.effects);
        let unknown_libraries = Vec::from_iter(
            analysis
                .effects_with(Verb::LacksRule)
                .filter_map(library_gap),
        );
        analysis.gaps.extend(unknown_libraries);
        let expected = analysis
            .effects_with(Verb::Expects)
            .flat_map(|effect| &effect.targets);
        analysis.expected = expected
            .map(|glob| text::squashed(glob.text.split('*').next().unwrap_or_default()))
            .filter(|start| !start.is_empty())
            .collect();
        analysis.files.clone_from(&program.files);
        analysis.implements_its_contract = implements_its_contract(&analysis, &evaluator);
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
        let has_code = !evaluator.program.files.is_empty();
        for (import, bundles) in &environment.imports {
            if bundles.len() > MAX_DEFINITIONS {
                let reason = "too many definitions of it are equally near to read them all";
                analysis.gaps.push(Gap {
                    reference: import.bundle.clone(),
                    ..limit_gap(import.cite(None), reason)
                });
            }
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
            .flat_map(|&stated| evaluator.resolve_effect(stated, None)),
    );
}

/// What some effects of a component's code come to.
fn analyze_effects<'f>(
    evaluator: &Evaluator<'_, 'f>,
    effects: &[(Located<'f, Effect>, FileId)],
) -> Analysis<'f> {
    let mut analysis = Analysis::default();
    for &(stated, file) in effects
        .iter()
        .filter(|(stated, _)| !stated.verb.is_mounting())
    {
        let resolved = evaluator.resolve_effect(stated, Some(file));
        let cut_short = resolved
            .iter()
            .filter(|effect| effect.is_cut_short)
            .map(ResolvedEffect::cite);
        let dropped = evaluator
            .take_limit()
            .then(|| stated.cite(stated.anchor.as_deref()));
        let reason = "its value has too many parts or alternatives to follow";
        analysis.gaps.extend(
            cut_short
                .chain(dropped)
                .map(|citation| limit_gap(citation, reason)),
        );
        analysis.effects.extend(resolved);
    }
    analysis.keys_read = evaluator.keys_read.take();
    analysis
}

fn add_code<'f>(evaluator: &Evaluator<'_, 'f>, analysis: &mut Analysis<'f>) {
    let effects = evaluator.effects();
    let batches = Vec::from_iter(effects.chunks(BATCH).map(|batch| (evaluator.fork(), batch)));
    let found = batches
        .into_par_iter()
        .map(|(fork, batch)| analyze_effects(&fork, batch));
    for of_batch in found.collect::<Vec<_>>() {
        analysis.effects.extend(of_batch.effects);
        analysis.gaps.extend(of_batch.gaps);
        analysis.keys_read.extend(of_batch.keys_read);
    }
    fallbacks::drop_needless(&mut analysis.effects);
    evaluator.move_operations_to_their_uses(&mut analysis.effects);
    for &id in &evaluator.program.files {
        let file = evaluator.index.file(id);
        add_constants(id, evaluator, analysis);
        let skipped = file
            .skipped()
            .map(|code| limit_gap(code.cite(None), &code.reason));
        let unresolved = evaluator.graph.cut_short_in(id).take(1);
        let reason = "what it calls takes too many steps to find";
        analysis
            .gaps
            .extend(skipped.chain(unresolved.map(|call| limit_gap(call.cite(None), reason))));
        let keys = &file.summary.settings;
        analysis
            .keys_read
            .extend(keys.iter().map(|key| text::squashed(key)));
        analysis.has_code |= file.is_code();
        analysis.is_seen_reading |= !keys.is_empty();
    }
}

fn library_gap(effect: &ResolvedEffect<'_>) -> Option<Gap> {
    Some(Gap {
        reference: text::clean(effect.targets.first()?.whole()?),
        reason: GapReason::NoRule(effect.whole_details().next()?.into()),
        citation: effect.cite(),
    })
}

fn limit_gap(citation: Citation, reason: &str) -> Gap {
    Gap {
        reference: format!("the code in {}", path::name(citation.file())).into(),
        reason: GapReason::Limit(reason.into()),
        citation,
    }
}

fn add_constants<'f>(id: FileId, evaluator: &Evaluator<'_, 'f>, analysis: &mut Analysis<'f>) {
    let file = evaluator.index.file(id);
    for located in file.addresses() {
        let (symbol, scope) = (file.symbol(located.symbol), id.symbol(located.scope));
        let holder = if symbol.kind == SymbolKind::Variable && located.scope == symbol.parent {
            id.symbol(located.symbol)
        } else {
            scope
        };
        if !evaluator.program.loads(holder, evaluator.index) {
            continue;
        }
        let is_used = || {
            let mut users = evaluator.graph.edges_to(id.symbol(located.symbol)).iter();
            users.any(|edge| evaluator.program.loads(edge.from, evaluator.index))
        };
        // A framework may fill and read a field on its own, but not a constant.
        let is_constant = symbol.kind == SymbolKind::Variable
            && located.value.as_text().is_some()
            && !symbol.name.contains(char::is_lowercase);
        if is_constant && !is_used() {
            continue;
        }
        for (key, address) in addresses_in(&symbol.name, &located.fact.value) {
            let values = evaluator.texts(address, &evaluator.context_at(scope));
            analysis.constants.push(AddressConstant {
                name: &symbol.name,
                key,
                binding: Evaluated { located, values },
            });
        }
    }
}

/// What a config server tells all its clients concerns only those that have a use for it.
fn drop_unused_shared_effects(effects: &mut Vec<ResolvedEffect<'_>>) {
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

fn implements_its_contract(analysis: &Analysis<'_>, evaluator: &Evaluator<'_, '_>) -> bool {
    let served = analysis.effects_with(Verb::Serves);
    let operations: Vec<_> = served
        .filter(|effect| effect.stated.basis == Basis::Contract)
        .collect();
    let files = evaluator
        .program
        .files
        .iter()
        .filter(|_| !operations.is_empty());
    let symbols = files.flat_map(|&file| &evaluator.index.file(file).summary.symbols);
    let functions = symbols.filter(|symbol| symbol.kind == SymbolKind::Function);
    let names: HashSet<&str> = functions.map(|function| function.name.as_str()).collect();
    let implemented = operations
        .iter()
        .filter(|effect| effect.anchor.is_some_and(|name| names.contains(name)));
    implemented.count() * 2 > operations.len()
}

fn runs_in_mode(verb: Verb, mode: RunMode) -> bool {
    match verb {
        Verb::Serves | Verb::ServesRpc | Verb::ExposesRpc | Verb::Listens => {
            matches!(mode, RunMode::Everything | RunMode::Serving)
        }
        Verb::Subscribes => matches!(mode, RunMode::Everything | RunMode::Working),
        _ => true,
    }
}
