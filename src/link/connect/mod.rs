//! Finds what each address and each reference leads to. What leads nowhere is kept as a gap.

mod asker;
mod deeds;
mod finding;
mod instances;
mod products;
mod settings;

use asker::{Asker, Trust, Units};
use deeds::ProductUse;
pub use deeds::{grounds_of_request, requests_of};
use finding::Finding;
use foldhash::HashSet;
use products::Products;
use settings::{SettingFinder, shared_lines};

use super::address::{Address, AddressForm};
use super::collect::Collected;
use super::connection::{Carried, Connection, Grounds};
use super::evaluate::{Conduct, Environments, Valued};
use super::hosts::{HostDirectory, Resolution};
use super::system::{ComponentId, Mention, Presence, System};
use crate::facts::{Forward, How, Product, Reference, Strength, Target, Unit, Use, Verb};
use crate::graph::{DEFAULT_NAMESPACE, NodeKind};
use crate::problem::Place;
use crate::text::Text;

/// What the references of all components are looked up in.
pub struct Finder<'f> {
    hosts: HostDirectory<'f>,
    shared_lines: HashSet<&'f Place>,
}

/// One component's references, looked up.
pub struct Lookups<'f> {
    findings: Vec<Finding<'f>>,
    unplaced: Vec<ProductUse<'f>>,
}

impl<'f> Finder<'f> {
    pub fn new(
        facts: &Collected<'f>,
        environments: &Environments<'f>,
        system: &System<'f>,
    ) -> Self {
        Self {
            hosts: HostDirectory::new(facts, system),
            shared_lines: shared_lines(environments, system),
        }
    }

    pub fn find(
        &self,
        id: ComponentId,
        conduct: &Conduct<'f>,
        environments: &Environments<'f>,
        system: &System<'f>,
    ) -> Lookups<'f> {
        let units = Units::of(&system[id]);
        let asker = Asker::new(id, &units, system, &self.hosts);
        let settings = SettingFinder {
            environments,
            shared_lines: &self.shared_lines,
        };
        let mut findings = settings.find(&asker, conduct);
        for usage in &conduct.uses {
            findings.extend(in_use(&asker, usage));
        }
        for forward in &conduct.forwards {
            findings.extend(in_forward(&asker, forward));
        }
        let mut unplaced = Vec::new();
        findings.extend(deeds::find(&asker, conduct, &mut unplaced));
        findings.shrink_to_fit();
        Lookups {
            findings,
            unplaced: telling_uses(unplaced),
        }
    }
}

/// The lookups and the conducts are those of each component in turn.
pub fn connect(
    lookups: &[&Lookups<'_>],
    conducts: &[&Conduct<'_>],
    system: &mut System<'_>,
) -> Vec<Connection> {
    let findings = lookups.iter().flat_map(|own| &own.findings);
    let (doubtful, others): (Vec<&Finding<'_>>, Vec<_>) =
        findings.partition(|finding| matches!(finding.resolution, Resolution::Doubtful(_)));
    let mut connections = Vec::with_capacity(others.len());
    // A doubtful name counts once something else has shown that there is such a host.
    for finding in others.into_iter().chain(doubtful) {
        finding.settle(system, &mut connections);
    }
    place_products(lookups, conducts, &mut connections, system);
    connections
}

/// What the lookups of other components, and later passes, know of a component's code.
#[derive(PartialEq)]
struct Appearance<'c> {
    has_code: bool,
    registered_name: Option<&'c str>,
    ports: Vec<u16>,
    stated_product: Option<&'c str>,
    framework: Option<&'c str>,
}

impl<'c> Appearance<'c> {
    fn of(conduct: &'c Conduct<'_>) -> Self {
        let mut registered = conduct
            .deeds_with(Verb::Registers)
            .flat_map(|deed| &deed.targets);
        Self {
            has_code: conduct.has_code,
            registered_name: registered.find_map(|name| name.whole()),
            ports: conduct.ports().collect(),
            stated_product: products::products_stated_by(conduct).next(),
            framework: conduct.framework(),
        }
    }
}

/// Whether [`note_conduct`] would note the same of both.
pub fn look_alike(one: &Conduct<'_>, other: &Conduct<'_>) -> bool {
    Appearance::of(one) == Appearance::of(other)
}

pub fn note_conduct(conducts: &[Conduct<'_>], system: &mut System<'_>) {
    for (id, conduct) in system.ids().zip(conducts) {
        let appearance = Appearance::of(conduct);
        let component = &mut system[id];
        component.has_code = appearance.has_code;
        component.registered_name = appearance.registered_name.map(Text::from);
        component.ports = appearance.ports;
        component.stated_product = appearance.stated_product.map(Text::from);
        if component.details.attribute("framework").is_none() {
            component
                .details
                .set_attribute("framework", appearance.framework);
        }
    }
}

fn place_products(
    lookups: &[&Lookups<'_>],
    conducts: &[&Conduct<'_>],
    connections: &mut Vec<Connection>,
    system: &mut System<'_>,
) {
    let mut products = Products::new(system, conducts);
    let mut neighbours = vec![Vec::new(); lookups.len()];
    for connection in connections.iter() {
        neighbours[connection.source.0].push(connection.target);
    }
    for (user, mut known) in system.ids().zip(neighbours) {
        known.sort_unstable();
        known.dedup();
        for usage in &lookups[user.0].unplaced {
            connections.extend(products.connect(user, usage, &known, system));
        }
    }
}

/// Each query is no further evidence of the one connection.
fn telling_uses(mut uses: Vec<ProductUse<'_>>) -> Vec<ProductUse<'_>> {
    let mut products = HashSet::default();
    uses.sort_by_key(|usage| usage.deed.act.verb != Verb::Connects);
    uses.retain(|usage| products.insert(usage.product) || usage.deed.act.verb == Verb::Connects);
    uses
}

fn in_use<'f>(asker: &Asker<'_, 'f>, usage: &Valued<'f, Use>) -> Vec<Finding<'f>> {
    let Valued { said, values } = usage;
    let grounds = Grounds::new(said.how.clone(), said.cite(None));
    let asker = asker.as_unit(&said.by);
    let Target::Unit(reference) = &said.target else {
        return values
            .iter()
            .flat_map(|value| asker.at_known(value, trust_in(&said.by), &grounds, said.place))
            .collect();
    };
    let product = reference
        .kind
        .clone()
        .map(|kind| (Product::unnamed(kind), Strength::Mention));
    vec![Finding {
        product,
        ..Finding::new(
            asker.component,
            resolve_reference(reference, &asker),
            grounds,
            said.place,
        )
    }]
}

fn trust_in(by: &Unit) -> Trust {
    match by {
        Unit::Named(_) => Trust::Deployed,
        _ => Trust::Used,
    }
}

fn resolve_reference(reference: &Reference, asker: &Asker<'_, '_>) -> Resolution {
    let mut names = std::iter::once(&reference.name).chain(&reference.fallback);
    if let Some(component) = names.find_map(|name| asker.system.named(name)) {
        return Resolution::Declared(vec![component]);
    }
    let name = &reference.name;
    let mention = Mention {
        namespace: name
            .realm
            .namespace
            .clone()
            .unwrap_or(DEFAULT_NAMESPACE.into()),
        name: name.name.clone(),
        presence: Presence::Mentioned,
        section: reference
            .kind
            .as_ref()
            .map_or(Text::default(), |kind| kind.as_str().into()),
    };
    if reference.kind == Some(NodeKind::Api) {
        return Resolution::Undeclared(mention);
    }
    // Another description of the system may have it.
    let host = Address {
        host: name.name.to_lowercase(),
        port: None,
        product: None,
        database: None,
        form: AddressForm::Possible,
    };
    match asker.resolve(&host, Trust::Deployed) {
        Resolution::Declared(found) if !found.contains(&asker.component) => {
            Resolution::Declared(found)
        }
        _ => Resolution::Undeclared(mention),
    }
}

fn in_forward<'f>(asker: &Asker<'_, 'f>, forward: &Valued<'f, Forward>) -> Vec<Finding<'f>> {
    let Valued { said, values } = forward;
    let traffic = Carried::Route {
        prefix: said.path.clone(),
        rewrite: said.rewrite.clone(),
    };
    let grounds = Grounds {
        traffic,
        ..Grounds::new(How::Needs, said.cite(None))
    };
    let asker = asker.as_unit(&said.by);
    values
        .iter()
        .flat_map(|value| asker.at_known(value, trust_in(&said.by), &grounds, said.place))
        .collect()
}
