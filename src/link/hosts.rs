//! Who answers to a host name, from the nearest realm outward.

use foldhash::{HashMap, HashSet};

use super::address::{Address, AddressForm};
use super::collect::{Collected, Said};
use super::homes::Duty;
use super::system::{Component, ComponentId, Mention, Presence, System};
use crate::facts::{Behind, Declaration, Front, Platform, Realm};
use crate::graph::DEFAULT_NAMESPACE;
use crate::text::{self, Text, path};

/// Names of the machine that a container runs on.
const MACHINE_NAMES: [&str; 3] = [
    "host.docker.internal",
    "gateway.docker.internal",
    "metadata.google.internal",
];

/// What a host name leads to.
#[derive(Debug, PartialEq)]
pub enum Resolution {
    Declared(Vec<ComponentId>),
    /// Nothing declares it, but it is surely there.
    Undeclared(Mention),
    /// Nothing declares it; it is there only if something else is sure of it.
    Doubtful(Mention),
    Ambiguous,
    Nothing,
}

/// How near an answer is to the one who asks. The first of these that anything has wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    /// The platform's own DNS gives this answer.
    Exact,
    /// It is in the same deployment, though under no name that is sure to hold there.
    Beside,
    /// One of the two leaves its namespace to whoever applies it.
    Unplaced,
    Elsewhere,
    /// A front with nothing behind it.
    Hollow,
}

/// One meaning of a host name.
struct HostEntry<'f> {
    realm: &'f Realm,
    meaning: Meaning<'f>,
}

/// What has a host name.
enum Meaning<'f> {
    Unit {
        component: ComponentId,
        declaration: &'f Declaration,
        /// The only network on which the name holds.
        network: Option<&'f Text>,
    },
    Front {
        front: &'f Front,
        behind: Vec<ComponentId>,
    },
}

/// One way to read a host as a name in a namespace.
struct HostSpelling<'a> {
    name: &'a str,
    namespace: Option<&'a str>,
    /// The host is a pod below that name.
    pod: Option<&'a str>,
}

/// Every host name and published port of the system.
pub struct HostDirectory<'f> {
    entries: HashMap<Text, Vec<HostEntry<'f>>>,
    ports: HashMap<u16, Vec<(&'f Realm, ComponentId)>>,
    stated_names: HashSet<&'f str>,
    /// The names that only code gives, without case and punctuation.
    code_names: HashMap<Text, Vec<ComponentId>>,
    listeners: HashMap<u16, Vec<ComponentId>>,
}

impl<'f> HostDirectory<'f> {
    pub fn new(facts: &Collected<'f>, system: &System<'f>) -> Self {
        let mut directory = Self {
            entries: HashMap::default(),
            ports: HashMap::default(),
            stated_names: facts.stated_names.clone(),
            code_names: HashMap::default(),
            listeners: HashMap::default(),
        };
        let mut labelled = Labelled::default();
        for component in system.ids() {
            directory.add_code(component, &system[component]);
            for declaration in &system[component].declarations {
                directory.add_unit(component, declaration.fact);
                labelled.add(component, declaration.fact);
            }
        }
        for Said { fact: front, .. } in &facts.fronts {
            let meaning = Meaning::Front {
                front,
                behind: labelled.behind(front),
            };
            directory.add(&front.name.name, &front.name.realm, meaning);
        }
        directory
    }

    /// `askers` are the declarations of whoever has the address.
    pub fn resolve(
        &self,
        address: &Address,
        askers: &[&Declaration],
        system: &System<'_>,
    ) -> Resolution {
        if address.form == AddressForm::Bucket {
            return Resolution::Undeclared(bucket(address));
        }
        if MACHINE_NAMES.contains(&address.host.as_str()) {
            return self.by_published_port(address.port, askers, system);
        }
        let mut aliases = askers.iter().flat_map(|asker| &asker.host_aliases);
        let aliased = aliases.find(|(alias, _)| alias.eq_ignore_ascii_case(&address.host));
        let host = aliased.map_or(address.host.clone(), |(_, host)| host.to_lowercase());
        let nearest = self.nearest(&host, askers, system);
        if let Some(Behind::Host(other)) = nearest
            .iter()
            .find_map(|entry| entry.front().map(|front| &front.behind))
        {
            // It may well name a Service of another namespace.
            let other = other.to_lowercase();
            return self.settle(
                &other,
                self.nearest(&other, askers, system),
                askers,
                AddressForm::Certain,
            );
        }
        self.settle(&host, nearest, askers, address.form)
    }

    pub fn is_stated(&self, name: &str) -> bool {
        self.stated_names.contains(name)
    }

    /// What `localhost` with a port means to a program that runs on the machine itself.
    pub fn by_port(
        &self,
        port: Option<u16>,
        asker: ComponentId,
        askers: &[&Declaration],
        system: &System<'_>,
    ) -> Resolution {
        let Some(port) = port.filter(|port| !system[asker].ports.contains(port)) else {
            return Resolution::Nothing;
        };
        let published = self.by_published_port(Some(port), askers, system);
        let anywhere = distinct(
            self.ports
                .get(&port)
                .into_iter()
                .flatten()
                .map(|(_, component)| *component),
        );
        let listening = distinct(self.listeners.get(&port).into_iter().flatten().copied());
        match published {
            _ if listening.len() == 1 => Resolution::Declared(listening),
            Resolution::Nothing if anywhere.len() == 1 => Resolution::Declared(anywhere),
            published => published,
        }
    }

    fn add_code(&mut self, id: ComponentId, component: &Component<'f>) {
        if !matches!(component.holdings.duty, Duty::Everything | Duty::Serving) {
            return;
        }
        for name in &component.code_names {
            self.code_names
                .entry(text::squashed(name))
                .or_default()
                .push(id);
        }
        for port in &component.ports {
            self.listeners.entry(*port).or_default().push(id);
        }
    }

    fn by_published_port(
        &self,
        port: Option<u16>,
        askers: &[&Declaration],
        system: &System<'_>,
    ) -> Resolution {
        let publishers = port
            .and_then(|port| self.ports.get(&port))
            .into_iter()
            .flatten();
        let near = publishers.filter(|(realm, _)| {
            askers
                .iter()
                .any(|asker| system.are_variants(&asker.unit.realm, realm))
        });
        match distinct(near.map(|(_, component)| *component)) {
            only if only.len() == 1 => Resolution::Declared(only),
            _ => Resolution::Nothing,
        }
    }

    fn add(&mut self, host: &str, realm: &'f Realm, meaning: Meaning<'f>) {
        let entries = self
            .entries
            .entry(Text::from_str_to_lowercase(host))
            .or_default();
        entries.push(HostEntry { realm, meaning });
    }

    fn add_unit(&mut self, component: ComponentId, declaration: &'f Declaration) {
        let realm = &declaration.unit.realm;
        if realm.platform == Platform::Catalog && realm.section == "api" {
            return;
        }
        let hosts = declaration
            .hosts
            .iter()
            .map(|host| (&host.name, host.network.as_ref()));
        for (host, network) in hosts.chain([(&declaration.unit.name, None)]) {
            self.add(
                host,
                realm,
                Meaning::Unit {
                    component,
                    declaration,
                    network,
                },
            );
        }
        for port in &declaration.published_ports {
            self.ports
                .entry(*port)
                .or_default()
                .push((realm, component));
        }
    }

    /// The meanings of a host that are nearest to any of the askers.
    fn nearest(
        &self,
        host: &str,
        askers: &[&Declaration],
        system: &System<'_>,
    ) -> Vec<&HostEntry<'f>> {
        let mut found = Vec::new();
        for spelling in spellings(host) {
            for entry in self.entries.get(spelling.name).into_iter().flatten() {
                let ranks = askers.iter().filter_map(|asker| {
                    let distance = entry.distance(&spelling, host, asker, system)?;
                    let kinship = Kinship::of(entry.realm, &asker.unit.realm, system);
                    Some((distance, std::cmp::Reverse(kinship)))
                });
                found.extend(ranks.min().map(|rank| (rank, entry)));
            }
        }
        let best = found.iter().map(|(rank, _)| *rank).min();
        found.retain(|(rank, _)| Some(*rank) == best);
        found.into_iter().map(|(_, entry)| entry).collect()
    }

    fn settle(
        &self,
        host: &str,
        entries: Vec<&HostEntry<'f>>,
        askers: &[&Declaration],
        form: AddressForm,
    ) -> Resolution {
        let components = distinct(entries.iter().flat_map(|entry| entry.components()));
        let Some(first) = entries.first() else {
            let in_code = self
                .code_names
                .get(&text::squashed(host))
                .filter(|_| !host.contains('.'));
            if let [only] = distinct(in_code.into_iter().flatten().copied())[..] {
                return Resolution::Declared(vec![only]);
            }
            let mention = undeclared(host, askers);
            let is_sure = form == AddressForm::Certain || self.stated_names.contains(host);
            return if is_sure {
                Resolution::Undeclared(mention)
            } else {
                Resolution::Doubtful(mention)
            };
        };
        match first.front() {
            Some(front) if components.is_empty() => {
                Resolution::Undeclared(inner(&front.name.name, first.realm.namespace.as_deref()))
            }
            None if components.len() > 1
                && entries.iter().any(|entry| entry.realm != first.realm) =>
            {
                Resolution::Ambiguous
            }
            _ => Resolution::Declared(components),
        }
    }
}

impl<'f> HostEntry<'f> {
    fn front(&self) -> Option<&'f Front> {
        match self.meaning {
            Meaning::Front { front, .. } => Some(front),
            Meaning::Unit { .. } => None,
        }
    }

    fn components(&self) -> Vec<ComponentId> {
        match &self.meaning {
            Meaning::Unit { component, .. } => vec![*component],
            Meaning::Front { behind, .. } => behind.clone(),
        }
    }

    /// `None` if the asker cannot mean this.
    fn distance(
        &self,
        spelling: &HostSpelling<'_>,
        host: &str,
        asker: &Declaration,
        system: &System<'_>,
    ) -> Option<Distance> {
        if let Some(pod) = spelling.pod {
            let is_numbered = pod
                .rsplit_once('-')
                .is_some_and(|(_, number)| number.parse::<u16>().is_ok());
            self.front()
                .filter(|front| front.is_headless || is_numbered)?;
        }
        let placed = match spelling.namespace {
            Some(namespace) => self.distance_in(namespace, host)?,
            None => self.distance_from(asker, system)?,
        };
        Some(match &self.meaning {
            Meaning::Front { front, behind }
                if behind.is_empty() && !matches!(front.behind, Behind::Host(_)) =>
            {
                Distance::Hollow
            }
            Meaning::Unit { .. } if self.realm.platform == Platform::Kubernetes => {
                placed.max(Distance::Beside)
            }
            _ => placed,
        })
    }

    fn distance_in(&self, namespace: &str, host: &str) -> Option<Distance> {
        let is_cluster_name = without_cluster_suffix(host).is_some();
        // A public name such as `redis.io` is no Service in a namespace.
        let may_be_inner = is_cluster_name || namespace.len() > 3;
        match (self.realm.platform, self.realm.namespace.as_deref()) {
            (Platform::Kubernetes, Some(own)) => (own == namespace).then_some(Distance::Exact),
            (Platform::Kubernetes, None) => may_be_inner.then_some(Distance::Unplaced),
            _ => is_cluster_name.then_some(Distance::Elsewhere),
        }
    }

    fn distance_from(&self, asker: &Declaration, system: &System<'_>) -> Option<Distance> {
        let from = &asker.unit.realm;
        match (&self.meaning, from.platform, self.realm.platform) {
            (_, Platform::Kubernetes, Platform::Kubernetes) => {
                match (&from.namespace, &self.realm.namespace) {
                    (own, other) if own == other => Some(Distance::Exact),
                    (None, _) | (_, None) => Some(Distance::Unplaced),
                    _ => system
                        .are_variants(from, self.realm)
                        .then_some(Distance::Elsewhere),
                }
            }
            (
                Meaning::Unit {
                    network: Some(network),
                    ..
                },
                Platform::Compose,
                _,
            ) => asker.networks.contains(network).then_some(Distance::Exact),
            (Meaning::Unit { declaration, .. }, Platform::Compose, Platform::Compose) => {
                let shares_a_network = declaration
                    .networks
                    .iter()
                    .any(|network| asker.networks.contains(network));
                Some(match (shares_a_network, from == self.realm) {
                    (true, _) => Distance::Exact,
                    (false, true) => Distance::Beside,
                    (false, false) => Distance::Elsewhere,
                })
            }
            _ => Some(Distance::Elsewhere),
        }
    }
}

/// How closely two realms belong together, to choose among answers at one distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kinship {
    are_the_same: bool,
    are_variants: bool,
    shared_folders: usize,
}

impl Kinship {
    fn of(one: &Realm, other: &Realm, system: &System<'_>) -> Self {
        Self {
            are_the_same: one == other,
            are_variants: system.are_variants(one, other),
            shared_folders: path::shared_depth(&one.folder, &other.folder),
        }
    }
}

fn distinct(components: impl Iterator<Item = ComponentId>) -> Vec<ComponentId> {
    let mut all: Vec<ComponentId> = components.collect();
    all.sort_unstable();
    all.dedup();
    all
}

fn without_cluster_suffix(host: &str) -> Option<&str> {
    host.split_once(".svc.")
        .map(|(short, _)| short)
        .or(host.strip_suffix(".svc"))
}

/// A host as it is, and as `name.namespace`, `pod.name` or `pod.name.namespace`.
fn spellings(host: &str) -> Vec<HostSpelling<'_>> {
    let spelling = |name, namespace, pod| HostSpelling {
        name,
        namespace,
        pod,
    };
    let labels: Vec<&str> = without_cluster_suffix(host)
        .unwrap_or(host)
        .split('.')
        .collect();
    let mut all = vec![spelling(host, None, None)];
    match labels[..] {
        [name] if name != host => all.push(spelling(name, None, None)),
        [first, second] => all.extend([
            spelling(first, Some(second), None),
            spelling(second, None, Some(first)),
        ]),
        [pod, name, namespace] => all.push(spelling(name, Some(namespace), Some(pod))),
        _ => {}
    }
    all
}

/// What stands for a host that nothing answers to.
fn undeclared(host: &str, askers: &[&Declaration]) -> Mention {
    let in_cluster =
        without_cluster_suffix(host).map(|short| short.rsplit('.').collect::<Vec<_>>());
    match in_cluster.as_deref() {
        Some([namespace, name, ..]) => inner(name, Some(namespace)),
        _ if host.contains('.') => Mention {
            presence: Presence::External,
            ..inner(host, None)
        },
        _ => inner(
            host,
            askers
                .iter()
                .find_map(|asker| asker.unit.realm.namespace.as_deref()),
        ),
    }
}

fn inner(name: &str, namespace: Option<&str>) -> Mention {
    Mention {
        namespace: namespace.unwrap_or(DEFAULT_NAMESPACE).into(),
        name: text::clean(name),
        presence: Presence::Mentioned,
        section: Text::default(),
    }
}

fn bucket(address: &Address) -> Mention {
    Mention {
        section: "bucket".into(),
        ..undeclared(&address.host, &[])
    }
}

/// The units that have each label.
#[derive(Default)]
struct Labelled<'f>(HashMap<&'f (Text, Text), Vec<(ComponentId, &'f Declaration)>>);

impl<'f> Labelled<'f> {
    fn add(&mut self, component: ComponentId, declaration: &'f Declaration) {
        for label in &declaration.labels {
            self.0
                .entry(label)
                .or_default()
                .push((component, declaration));
        }
    }

    /// The units that a front selects. Of namesakes in several folders, it means the nearest.
    fn behind(&self, front: &Front) -> Vec<ComponentId> {
        let Behind::Labelled(selector) = &front.behind else {
            return Vec::new();
        };
        let realm = &front.name.realm;
        let with_each = selector
            .iter()
            .map(|label| self.0.get(label).map_or(&[][..], Vec::as_slice));
        let fewest = with_each
            .min_by_key(|units| units.len())
            .unwrap_or_default();
        let mut best: HashMap<&Text, (usize, ComponentId)> = HashMap::default();
        for (component, declaration) in fewest {
            let other = &declaration.unit.realm;
            if realm.may_share_a_namespace_with(other)
                && selector
                    .iter()
                    .all(|label| declaration.labels.contains(label))
            {
                let is_beside = realm.folder == other.folder && realm.namespace == other.namespace;
                let nearness =
                    path::shared_depth(&realm.folder, &other.folder) + usize::from(is_beside);
                let known = best
                    .entry(&declaration.unit.name)
                    .or_insert((nearness, *component));
                if nearness > known.0 {
                    *known = (nearness, *component);
                }
            }
        }
        distinct(best.into_values().map(|(_, component)| component))
    }
}
