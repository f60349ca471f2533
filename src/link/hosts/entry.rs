//! One candidate for a host name, and its rank by distance from the client that uses the name.

use std::cmp::Reverse;

use crate::facts::{Behind, Declaration, Front, Platform, Realm};
use crate::link::namesakes::Affinity;
use crate::link::system::{ComponentId, System};
use crate::text::{Text, path};

/// How near a candidate is to the client. Earlier variants win.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    /// The platform's own DNS gives this answer.
    Exact,
    /// It is in the same deployment, though under no name that is sure to hold there.
    SameDeployment,
    /// One of the two leaves its namespace to whoever applies it.
    NamespaceUnknown,
    Elsewhere,
    /// A front, such as a Kubernetes Service, with no unit behind it.
    NoBackend,
}

/// One meaning of a host name.
pub struct HostEntry<'f> {
    pub realm: &'f Realm,
    pub meaning: Meaning<'f>,
}

/// What has a host name.
pub enum Meaning<'f> {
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
pub struct HostSpelling<'a> {
    pub name: &'a str,
    namespace: Option<&'a str>,
    /// The host is a pod below that name.
    pod: Option<&'a str>,
}

impl<'f> HostEntry<'f> {
    pub fn front(&self) -> Option<&'f Front> {
        match self.meaning {
            Meaning::Front { front, .. } => Some(front),
            Meaning::Unit { .. } => None,
        }
    }

    pub fn components(&self) -> Vec<ComponentId> {
        match &self.meaning {
            Meaning::Unit { component, .. } => vec![*component],
            Meaning::Front { behind, .. } => behind.clone(),
        }
    }

    pub fn affinities(&self, system: &System<'_>) -> Vec<Affinity<'f>> {
        let mut affinities = system.affinities_of(self.realm);
        if let Meaning::Unit {
            declaration,
            network,
            ..
        } = self.meaning
        {
            let networks = declaration.networks.iter().chain(network);
            affinities.extend(networks.map(|network| Affinity::Network(network)));
        }
        affinities
    }

    /// The lower, the nearer. `None` if the user cannot mean this.
    pub fn rank(
        &self,
        spelling: &HostSpelling<'_>,
        host: &str,
        client: &Declaration,
        system: &System<'_>,
    ) -> Option<impl Ord + Copy + use<>> {
        let distance = self.distance(spelling, host, client, system)?;
        let proximity = Proximity::of(self.realm, &client.unit.realm, system);
        Some((distance, Reverse(proximity)))
    }

    fn distance(
        &self,
        spelling: &HostSpelling<'_>,
        host: &str,
        client: &Declaration,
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
            None => self.distance_from(client, system)?,
        };
        Some(match &self.meaning {
            Meaning::Front { front, behind }
                if behind.is_empty() && !matches!(front.behind, Behind::Host(_)) =>
            {
                Distance::NoBackend
            }
            Meaning::Unit { .. } if self.realm.platform == Platform::Kubernetes => {
                placed.max(Distance::SameDeployment)
            }
            _ => placed,
        })
    }

    fn distance_in(&self, namespace: &str, host: &str) -> Option<Distance> {
        let is_cluster_name = without_cluster_suffix(host).is_some();
        // A public name such as `redis.io` is no Service in a namespace.
        let may_be_inner = is_cluster_name || namespace.len() > 3;
        match (self.realm.platform, self.realm.namespace.as_deref()) {
            (Platform::Kubernetes, Some(declared)) => {
                (declared == namespace).then_some(Distance::Exact)
            }
            (Platform::Kubernetes, None) => may_be_inner.then_some(Distance::NamespaceUnknown),
            _ => is_cluster_name.then_some(Distance::Elsewhere),
        }
    }

    fn distance_from(&self, client: &Declaration, system: &System<'_>) -> Option<Distance> {
        let from = &client.unit.realm;
        match (&self.meaning, from.platform, self.realm.platform) {
            (_, Platform::Kubernetes, Platform::Kubernetes) => {
                match (&from.namespace, &self.realm.namespace) {
                    (namespace, other) if namespace == other => Some(Distance::Exact),
                    (None, _) | (_, None) => Some(Distance::NamespaceUnknown),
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
            ) => client.networks.contains(network).then_some(Distance::Exact),
            (Meaning::Unit { declaration, .. }, Platform::Compose, Platform::Compose) => {
                let shares_a_network = declaration
                    .networks
                    .iter()
                    .any(|network| client.networks.contains(network));
                Some(match (shares_a_network, from == self.realm) {
                    (true, _) => Distance::Exact,
                    (false, true) => Distance::SameDeployment,
                    (false, false) => Distance::Elsewhere,
                })
            }
            _ => Some(Distance::Elsewhere),
        }
    }
}

impl<'a> HostSpelling<'a> {
    /// What a candidate may have in common with a client that uses this spelling.
    pub fn affinities(&self, client: &'a Declaration, system: &System<'_>) -> Vec<Affinity<'a>> {
        let mut affinities = system.affinities_of(&client.unit.realm);
        affinities.extend([
            Affinity::Namespace(self.namespace),
            Affinity::Namespace(None),
        ]);
        affinities.extend(
            client
                .networks
                .iter()
                .map(|network| Affinity::Network(network)),
        );
        affinities
    }
}

/// How closely two realms belong together, to choose among answers at one distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Proximity {
    are_the_same: bool,
    are_variants: bool,
    shared_folders: usize,
}

impl Proximity {
    fn of(realm: &Realm, other: &Realm, system: &System<'_>) -> Self {
        Self {
            are_the_same: realm == other,
            are_variants: system.are_variants(realm, other),
            shared_folders: path::shared_depth(&realm.folder, &other.folder),
        }
    }
}

pub fn without_cluster_suffix(host: &str) -> Option<&str> {
    host.split_once(".svc.")
        .map(|(short, _)| short)
        .or(host.strip_suffix(".svc"))
}

/// A host as it is, and as `name.namespace`, `pod.name` or `pod.name.namespace`.
pub fn spellings(host: &str) -> Vec<HostSpelling<'_>> {
    let spelling = |name, namespace, pod| HostSpelling {
        name,
        namespace,
        pod,
    };
    let labels: Vec<&str> = without_cluster_suffix(host)
        .unwrap_or(host)
        .split('.')
        .collect();
    let mut spellings = vec![spelling(host, None, None)];
    match labels[..] {
        [name] if name != host => spellings.push(spelling(name, None, None)),
        [first, second] => spellings.extend([
            spelling(first, Some(second), None),
            spelling(second, None, Some(first)),
        ]),
        [pod, name, namespace] => spellings.push(spelling(name, Some(namespace), Some(pod))),
        _ => {}
    }
    spellings
}
