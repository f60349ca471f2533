//! The things that files declare, and the names by which they are reached.

use serde::{Deserialize, Serialize};

use super::product::KindClaim;
use crate::graph::Node;
use crate::text::Text;

/// What sort of description a unit comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Platform {
    Compose,
    Kubernetes,
    /// A program that starts the others, as a .NET Aspire AppHost does.
    AppHost,
    /// Resources at a cloud provider. Each is named by its logical id.
    Cloud,
    Catalog,
    Traces,
    /// A package of the repository itself.
    Source,
}

/// Where a name holds. Namesakes in two realms are one component only if the linker finds so.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Realm {
    pub platform: Platform,
    /// The folder of the files that make up the deployment.
    pub folder: Text,
    /// The namespace of Kubernetes or of a catalog, if one is stated.
    pub namespace: Option<Text>,
    /// What else keeps names apart there: the name of a Compose project, the kind of an entity.
    pub section: Text,
}

impl Realm {
    pub fn new(platform: Platform, folder: &str) -> Self {
        Self {
            platform,
            folder: folder.into(),
            namespace: None,
            section: Text::default(),
        }
    }

    /// A realm that states no namespace may be applied to any.
    pub fn may_share_a_namespace_with(&self, other: &Self) -> bool {
        self.namespace.is_none() || other.namespace.is_none() || self.namespace == other.namespace
    }

    pub fn name(&self, name: &str) -> UnitName {
        UnitName {
            realm: self.clone(),
            name: crate::text::clean(name),
        }
    }
}

/// A name, with the realm in which it holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitName {
    pub realm: Realm,
    pub name: Text,
}

/// Whom a fact is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unit {
    Named(UnitName),
    /// Whichever services the file that says it belongs to.
    Owner,
    /// The service that has this among its names, as for a config server's `orders.yml`.
    Called(Text),
    /// Every service that connects to the owner, as for a config server's `application.yml`.
    ClientsOfOwner,
}

/// One description of something that runs or holds data: a container, a workload, an entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub unit: UnitName,
    /// If a chart has made it, its name without that of the release.
    pub short_name: Option<Text>,
    /// The namespace of its id, if an overlay has moved it from there to that of its realm.
    pub written_namespace: Option<Text>,
    /// What the file says that it is, beyond what its image and its name suggest.
    pub kind: Option<KindClaim>,
    /// Without its tag.
    pub image: Option<Text>,
    /// The folder that it is built from.
    pub folder: Option<Text>,
    /// The Dockerfile that builds it, if one is named.
    pub dockerfile: Option<Text>,
    /// Where its code starts, without an extension, if others are built from that folder too.
    pub entry: Option<Text>,
    /// The files and folders of the project that it is given at run time.
    pub mounts: Vec<Text>,
    /// The server that holds it.
    pub part_of: Option<UnitName>,
    /// It runs and ends, so it is no store, whatever its name or its image.
    pub is_job: bool,
    /// It is deployed only on request, so it may add to other declarations but not overrule them.
    pub is_optional: bool,
    /// The names that it answers to, beside its own.
    pub hosts: Vec<Host>,
    /// Names that mean another host to this unit alone, each with that host.
    pub host_aliases: Vec<(Text, Text)>,
    pub networks: Vec<Text>,
    /// The ports of the machine that lead to it.
    pub published_ports: Vec<u16>,
    /// What a selector can choose it by.
    pub labels: Vec<(Text, Text)>,
    /// Its attributes, purpose and owner. The linker settles the id, the name and the kind.
    pub details: Node,
}

impl Declaration {
    pub fn new(unit: UnitName) -> Self {
        Self {
            unit,
            short_name: None,
            written_namespace: None,
            kind: None,
            image: None,
            folder: None,
            dockerfile: None,
            entry: None,
            mounts: Vec::new(),
            part_of: None,
            is_job: false,
            is_optional: false,
            hosts: Vec::new(),
            host_aliases: Vec::new(),
            networks: Vec::new(),
            published_ports: Vec::new(),
            labels: Vec::new(),
            details: Node::default(),
        }
    }
}

/// A host name of a unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    pub name: Text,
    /// The only network on which the name holds, if there is just one.
    pub network: Option<Text>,
}

/// A host name that stands for something else, as a Kubernetes Service does.
#[derive(Clone, Debug, PartialEq)]
pub struct Front {
    pub name: UnitName,
    pub behind: Behind,
    /// Each unit behind it has a name of its own below the front's.
    pub is_headless: bool,
}

/// What a front leads to.
#[derive(Clone, Debug, PartialEq)]
pub enum Behind {
    /// The units that have all of these labels.
    Labelled(Vec<(Text, Text)>),
    Host(Text),
}
