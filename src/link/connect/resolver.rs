//! Resolves one component's addresses, and decides whether an undeclared host counts as real.

use foldhash::HashMap;

use super::finding::Finding;
use crate::facts::{Declaration, KeySense, Strength, Unit, UnitName};
use crate::graph::GapReason;
use crate::link::address::{self, Address, AddressForm};
use crate::link::connection::Evidence;
use crate::link::evaluate::StringValue;
use crate::link::hosts::{HostDirectory, HostMatch};
use crate::link::system::{Component, ComponentId, Presence, System};
use crate::problem::Place;
use crate::text;

/// The ends of host names that stand in examples, and in the identifiers of XML and JSON.
const PLACEHOLDER_HOSTS: [&str; 10] = [
    "example.com",
    "example.org",
    "example.net",
    ".example",
    ".test",
    ".invalid",
    ".local",
    "w3.org",
    "schema.org",
    "domain.com",
];

/// Where an address comes from, which decides whether its host counts as real if nothing declares
/// it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// A deployment gives it, so its host is there.
    Deployed,
    /// The program is seen to use it, so a public host or a store is there.
    Used,
    /// It is only a possible value, such as a default or an example.
    Suggested,
}

/// A component's declarations.
pub struct Units<'f> {
    all: Vec<&'f Declaration>,
    by_name: HashMap<&'f UnitName, Vec<&'f Declaration>>,
}

impl<'f> Units<'f> {
    pub fn of(component: &Component<'f>) -> Self {
        let mut all = Vec::from_iter(
            component
                .declarations
                .iter()
                .map(|declaration| declaration.fact),
        );
        // Lookups use only these fields of a declaration.
        all.dedup_by_key(|declaration| {
            (
                &declaration.unit,
                &declaration.networks,
                &declaration.host_aliases,
            )
        });
        let mut by_name: HashMap<_, Vec<_>> = HashMap::default();
        for &declaration in &all {
            by_name
                .entry(&declaration.unit)
                .or_default()
                .push(declaration);
        }
        Self { all, by_name }
    }
}

/// Resolves addresses as one component sees them, from the deployments that declare it.
pub struct AddressResolver<'a, 'f> {
    pub component: ComponentId,
    declarations: &'a [&'f Declaration],
    units: &'a Units<'f>,
    pub system: &'a System<'f>,
    pub hosts: &'a HostDirectory<'f>,
}

impl<'a, 'f> AddressResolver<'a, 'f> {
    pub fn new(
        component: ComponentId,
        units: &'a Units<'f>,
        system: &'a System<'f>,
        hosts: &'a HostDirectory<'f>,
    ) -> Self {
        Self {
            component,
            declarations: &units.all,
            units,
            system,
            hosts,
        }
    }

    /// This resolver, restricted to the declarations of one unit.
    pub fn as_unit(&self, unit: &Unit) -> Self {
        let declarations = match unit {
            Unit::Named(name) => self.units.by_name.get(name).map_or(&[][..], Vec::as_slice),
            _ => self.declarations,
        };
        Self {
            declarations,
            ..*self
        }
    }

    pub fn resolve(&self, address: &Address, trust: Trust) -> HostMatch {
        let resolution = match address.form {
            AddressForm::Unknown => HostMatch::Nothing,
            // In a container it is the container itself.
            AddressForm::Local
                if trust == Trust::Deployed || !self.system[self.component].has_code =>
            {
                HostMatch::Nothing
            }
            AddressForm::Local => {
                self.hosts
                    .by_port(address.port, self.component, self.declarations, self.system)
            }
            _ => self.hosts.resolve(address, self.declarations, self.system),
        };
        match resolution {
            HostMatch::Undeclared(mention) if trust != Trust::Deployed => {
                let is_public = mention.presence == Presence::External
                    && !PLACEHOLDER_HOSTS
                        .iter()
                        .any(|end| mention.name.ends_with(end));
                let is_store = address.product.is_some() && mention.presence != Presence::External;
                let is_there = trust == Trust::Used && (is_public || is_store)
                    || self.hosts.is_stated(&mention.name);
                if is_there {
                    HostMatch::Undeclared(mention)
                } else {
                    HostMatch::Doubtful(mention)
                }
            }
            resolution => resolution,
        }
    }

    pub fn at_address(
        &self,
        address: &Address,
        trust: Trust,
        mut evidence: Evidence,
        place: &'f Place,
    ) -> Finding<'f> {
        evidence.database.clone_from(&address.database);
        evidence.address.host = Some(text::clean(&address.host));
        Finding {
            product: address
                .product
                .clone()
                .map(|product| (product, Strength::Scheme)),
            ..Finding::new(
                self.component,
                self.resolve(address, trust),
                evidence,
                place,
            )
        }
    }

    /// For a value that is surely an address, whatever it looks like.
    pub fn at_known(
        &self,
        value: &StringValue<'f>,
        trust: Trust,
        evidence: &Evidence,
        place: &'f Place,
    ) -> Vec<Finding<'f>> {
        let mut evidence = evidence.clone().through(value.setting);
        evidence.doubt = evidence.doubt.or(value.doubt());
        if let Some(resource) = value.resource {
            return vec![Finding::new(
                self.component,
                HostMatch::Declared(vec![resource]),
                evidence.clone(),
                place,
            )];
        }
        let addresses = address::in_setting(KeySense::Host, &value.text).into_iter();
        let findings = addresses.map(|mut address| {
            if address.form == AddressForm::Possible {
                address.form = AddressForm::Certain;
            }
            let finding = self.at_address(&address, trust, evidence.clone(), place);
            let key = value
                .setting
                .map(|setting| &setting.fact.key)
                .or(value.unset_key.as_ref());
            match gap_reason(KeySense::Host, &address, &finding)
                .filter(|_| trust != Trust::Deployed)
            {
                Some(reason) if key.is_some() || address.form != AddressForm::Unknown => {
                    finding.with_gap(key.unwrap_or(&address.host), reason)
                }
                _ => finding,
            }
        });
        findings.collect()
    }
}

/// What to say of a setting if its address leads nowhere; nothing, if it may be no address at all.
pub fn gap_reason(sense: KeySense, address: &Address, finding: &Finding<'_>) -> Option<GapReason> {
    let host = text::clean(&address.host);
    let is_a_word = matches!(host.as_str(), "true" | "false")
        || PLACEHOLDER_HOSTS.iter().any(|end| host.ends_with(end));
    match (&finding.resolution, address.form) {
        (_, AddressForm::Unknown) => Some(GapReason::UnknownValue),
        (HostMatch::Ambiguous, _) => Some(GapReason::Ambiguous(host)),
        (HostMatch::Doubtful(_), _) if sense == KeySense::Host && !is_a_word => {
            Some(GapReason::UndeclaredHost(host))
        }
        _ => None,
    }
}
