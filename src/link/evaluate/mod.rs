//! Works out each component's settings and acts, so that later passes see only texts.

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
pub use value::Known;
use value::{CallFrame, Viewpoint};

use super::address::KeySense;
use super::collect::{Collected, Said};
use super::homes::Duty;
use super::system::{ComponentId, System};
use crate::facts::{
    Act, Binding, Expr, Forward, Parameter, Product, Setting, Target, Unit, Use, Verb,
    without_keys_in_path,
};
use crate::graph::{Basis, Citation};
use crate::problem::Place;
use crate::text::{self, Text};

/// How many wrappers around an act are looked through.
const MAX_WRAPPERS: usize = 3;
/// How many calls of a wrapper are told apart.
const MAX_CALLS: usize = 500;

/// One occasion of an act, with its values.
#[derive(Clone)]
pub struct Deed<'f> {
    pub act: Said<'f, Act>,
    /// The act's own place, or that of the call of its wrapper.
    pub place: &'f Place,
    anchor: Option<&'f str>,
    citation: Citation,
    pub targets: Vec<Known<'f>>,
    pub details: Vec<Known<'f>>,
    /// Why it may never happen.
    pub doubt: Option<&'static str>,
}

impl Deed<'_> {
    pub fn cite(&self) -> Citation {
        self.citation.clone()
    }

    /// Those of its details that are known whole.
    pub fn whole_details(&self) -> impl Iterator<Item = &str> {
        self.details.iter().filter_map(Known::whole)
    }
}

/// A fact, with the texts that its expression may be.
pub struct Valued<'f, T> {
    pub said: Said<'f, T>,
    pub values: Vec<Known<'f>>,
}

/// All that one component is given and does.
#[derive(Default)]
pub struct Conduct<'f> {
    pub settings: Vec<Valued<'f, Setting>>,
    /// For each of its imports, the settings of each bundle that it means.
    pub imported: Vec<Vec<Vec<Valued<'f, Setting>>>>,
    pub uses: Vec<Valued<'f, Use>>,
    pub forwards: Vec<Valued<'f, Forward>>,
    /// The names in its code that hold an address, each with the key or the name that says so.
    pub constants: Vec<(&'f str, Valued<'f, Binding>)>,
    pub deeds: Vec<Deed<'f>>,
    keys_read: HashSet<Text>,
    /// The starts of the keys that its frameworks read.
    expected: Vec<Text>,
    pub has_code: bool,
    /// Its code has functions that are named as most operations of its contracts are.
    pub implements_its_contract: bool,
    is_seen_reading: bool,
}

impl<'f> Conduct<'f> {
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
            .deeds_with(Verb::Listens)
            .flat_map(|deed| &deed.targets);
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
        self.deeds_with(Verb::BuildsOn)
            .find_map(|deed| deed.targets.first()?.whole())
    }

    pub fn deeds_with(&self, verb: Verb) -> impl Iterator<Item = &Deed<'f>> {
        self.deeds.iter().filter(move |deed| deed.act.verb == verb)
    }
}

/// The facts that are about one component, but for its settings and its code.
#[derive(Default)]
struct Dossier<'f> {
    uses: Vec<Said<'f, Use>>,
    forwards: Vec<Said<'f, Forward>>,
    acts: Vec<Said<'f, Act>>,
}

/// What all components are looked up in, but for their code.
pub struct Workbench<'f> {
    pub environments: Environments<'f>,
    dossiers: HashMap<ComponentId, Dossier<'f>>,
}

impl<'f> Workbench<'f> {
    pub fn new(facts: &Collected<'f>, system: &System<'f>) -> Self {
        Self {
            environments: Environments::new(facts, system),
            dossiers: dossiers(facts, system),
        }
    }

    pub fn conduct_of(
        &self,
        id: ComponentId,
        shelf: &CodeShelf<'_, 'f>,
        system: &System<'f>,
    ) -> Conduct<'f> {
        let holdings = &system[id].holdings;
        let code = CodeBase::new(shelf, holdings);
        let evaluator = Evaluator::new(system, &self.environments, code, id);
        let mut conduct = Conduct::default();
        self.add_settings(id, &evaluator, &mut conduct);
        if let Some(dossier) = self.dossiers.get(&id) {
            add_dossier(dossier, &evaluator, &mut conduct);
        }
        if holdings.duty != Duty::Errand {
            add_code(&evaluator, &mut conduct);
        }
        conduct
            .deeds
            .retain(|deed| is_its_duty(deed.act.verb, holdings.duty));
        keep_what_it_has_clients_for(&mut conduct.deeds);
        let expected = conduct
            .deeds_with(Verb::Expects)
            .flat_map(|deed| &deed.targets);
        conduct.expected = expected
            .map(|glob| text::squashed(glob.text.split('*').next().unwrap_or_default()))
            .filter(|start| !start.is_empty())
            .collect();
        conduct.implements_its_contract = implements_its_contract(&conduct, &evaluator.code);
        conduct.keys_read.extend(evaluator.keys_read.take());
        conduct
    }

    fn add_settings(
        &self,
        id: ComponentId,
        evaluator: &Evaluator<'_, 'f>,
        conduct: &mut Conduct<'f>,
    ) {
        let valued = |&said: &Said<'f, Setting>| Valued {
            said,
            values: evaluator.texts(&said.fact.value, &evaluator.viewpoint_of(said)),
        };
        let environment = self.environments.of(id);
        conduct.settings = environment.own.iter().map(valued).collect();
        let has_code = !evaluator.code.running.is_empty();
        for (import, bundles) in &environment.imports {
            let settings = bundles.iter().map(|bundle| {
                let bundle = &self.environments.bundles[bundle.0];
                // Only code can tell which of a directory's other addresses are used.
                if !has_code && import.entries.is_empty() && bundle.is_a_directory() {
                    return bundle.sole_stores.iter().map(valued).collect();
                }
                bundle.addresses().map(valued).collect()
            });
            conduct.imported.push(settings.collect());
        }
    }
}

fn dossiers<'f>(facts: &Collected<'f>, system: &System<'f>) -> HashMap<ComponentId, Dossier<'f>> {
    let mut all: HashMap<ComponentId, Dossier<'f>> = HashMap::default();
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
    for &act in facts
        .acts
        .iter()
        .filter(|act| act.basis != Basis::Code && !act.verb.is_of_an_rpc_contract())
    {
        let mut doers = system.meant_by(&act.by, act.place);
        if let Some(library) = system
            .homes
            .home_of(&act.place.file)
            .filter(|_| doers.is_empty() && act.by == Unit::Owner && act.verb != Verb::Serves)
        {
            doers.clone_from(&library.dependents);
        }
        for id in doers {
            all.entry(id).or_default().acts.push(act);
        }
    }
    all
}

fn add_dossier<'f>(
    dossier: &Dossier<'f>,
    evaluator: &Evaluator<'_, 'f>,
    conduct: &mut Conduct<'f>,
) {
    for &said in &dossier.uses {
        let values = match &said.fact.target {
            Target::Address(address) => evaluator.texts(address, &Viewpoint::of(&said.place.file)),
            Target::Unit(_) => Vec::new(),
        };
        conduct.uses.push(Valued { said, values });
    }
    for &said in &dossier.forwards {
        let values = evaluator.texts(&said.fact.to, &Viewpoint::of(&said.place.file));
        conduct.forwards.push(Valued { said, values });
    }
    conduct.deeds.extend(
        dossier
            .acts
            .iter()
            .flat_map(|&act| deeds_of(act, evaluator)),
    );
}

fn add_code<'f>(evaluator: &Evaluator<'_, 'f>, conduct: &mut Conduct<'f>) {
    for file in &evaluator.code.running {
        let acts = file.acts.iter().filter(|act| act.verb != Verb::Mounts);
        conduct
            .deeds
            .extend(acts.flat_map(|&act| deeds_of(act, evaluator)));
        for &said in &file.bindings {
            let from = Viewpoint::of(file.path);
            for (key, address) in addresses_in(&said.fact.name, &said.fact.value) {
                conduct.constants.push((
                    key,
                    Valued {
                        said,
                        values: evaluator.texts(address, &from),
                    },
                ));
            }
        }
        let keys = file.module.iter().flat_map(|module| &module.settings);
        conduct
            .keys_read
            .extend(keys.map(|key| text::squashed(key)));
        conduct.has_code |= file.module.is_some();
        conduct.is_seen_reading |= file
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
fn keep_what_it_has_clients_for(deeds: &mut Vec<Deed<'_>>) {
    let own = deeds
        .iter()
        .filter(|deed| deed.act.by != Unit::ClientsOfOwner);
    let products: HashSet<&Text> = own
        .filter_map(|deed| deed.act.fact.product.as_ref())
        .collect();
    let is_plumbing = deeds.iter().any(|deed| deed.act.verb == Verb::Is);
    deeds.retain(|deed| match &deed.act.product {
        _ if deed.act.by != Unit::ClientsOfOwner
            || !matches!(deed.act.verb, Verb::Connects | Verb::Calls) =>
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

fn implements_its_contract(conduct: &Conduct<'_>, code: &CodeBase<'_, '_>) -> bool {
    let served = conduct.deeds_with(Verb::Serves);
    let (implemented, others): (Vec<_>, Vec<_>) = served
        .filter(|deed| deed.act.basis == Basis::Contract)
        .partition(|deed| deed.anchor.is_some_and(|operation| code.defines(operation)));
    implemented.len() > others.len()
}

fn is_its_duty(verb: Verb, duty: Duty) -> bool {
    match verb {
        Verb::Serves | Verb::ServesRpc | Verb::ExposesRpc | Verb::Listens => {
            matches!(duty, Duty::Everything | Duty::Serving)
        }
        Verb::Subscribes => matches!(duty, Duty::Everything | Duty::Working),
        _ => true,
    }
}

/// One way in which an act is reached.
struct WayToAct<'f> {
    from: Viewpoint<'f>,
    place: &'f Place,
    anchor: Option<&'f str>,
}

fn deeds_of<'f>(act: Said<'f, Act>, evaluator: &Evaluator<'_, 'f>) -> Vec<Deed<'f>> {
    let Act {
        target,
        detail,
        anchor,
        verb,
        ..
    } = act.fact;
    let own = WayToAct {
        from: Viewpoint::of(&act.place.file),
        place: act.place,
        anchor: anchor.as_deref(),
    };
    let mut own_targets = evaluator.texts(target, &own.from);
    if own_targets.is_empty() {
        return Vec::new();
    }
    let expressions: Vec<&Expr> = std::iter::once(target).chain(detail).collect();
    let is_called = anchor
        .as_ref()
        .is_none_or(|method| !act.is_declared || evaluator.code.calls_method(method));
    let doubt = (!is_called).then_some("its client declares that, and no use of it was seen");
    let mut deeds = Vec::new();
    for WayToAct {
        from,
        place,
        anchor,
    } in occasions(own, &expressions, evaluator, MAX_WRAPPERS)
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
            deeds.push(Deed {
                act,
                place,
                anchor,
                citation: Citation::of(place, act.basis, anchor),
                targets,
                details: details.unwrap_or_default(),
                doubt,
            });
        }
    }
    deeds
}

/// Paths and topics are shown whole, so a credential in one would reach the pages.
fn hide_secrets<'f>(verb: Verb, targets: &mut [Known<'f>], details: &mut [Known<'f>]) {
    match verb {
        Verb::Serves | Verb::Calls | Verb::Prefixes => {
            targets.iter_mut().for_each(Known::hide_secrets_in_path);
        }
        Verb::Forwards => details.iter_mut().for_each(Known::hide_secrets_in_path),
        Verb::Publishes | Verb::Subscribes | Verb::Binds => {
            for name in targets.iter_mut().chain(details) {
                name.text = without_keys_in_path(&name.text);
            }
        }
        _ => {}
    }
}

/// An act in a wrapper happens once for each call of the wrapper, with that call's arguments.
fn occasions<'f>(
    own: WayToAct<'f>,
    expressions: &[&'f Expr],
    evaluator: &Evaluator<'_, 'f>,
    wrappers: usize,
) -> Vec<WayToAct<'f>> {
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
        let caller = WayToAct {
            from: Viewpoint::of(&call.place.file),
            place: call.place,
            anchor: call.fact.anchor.as_deref(),
        };
        let given: Vec<&Expr> = arguments
            .iter()
            .map(|argument| &argument.value)
            .filter(|value| may_be_a_whole_target(value))
            .collect();
        for outer in occasions(caller, &given, evaluator, wrappers - 1) {
            let mut from = own.from.within(CallFrame {
                function: &call.fact.function,
                arguments,
                caller: outer.from.clone(),
            });
            from.heir = call
                .fact
                .receiver
                .as_ref()
                .and_then(|receiver| evaluator.class_of(receiver, &outer.from));
            all.push(WayToAct { from, ..outer });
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
