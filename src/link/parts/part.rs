//! The types for parts (the endpoints, topics and tables inside components) and their uses.

use std::sync::Arc;

use foldhash::HashMap;

use crate::graph::{EdgeKind, RPC_METHOD};
use crate::link::connection::Evidence;
use crate::link::system::ComponentId;
use crate::text::{Text, path};

/// One endpoint, topic or table. Equal ones are one node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Endpoint {
        service: ComponentId,
        method: Text,
        path: Text,
    },
    Topic {
        broker: Option<ComponentId>,
        name: Text,
    },
    Table {
        place: TablePlace,
        name: Text,
    },
}

impl Part {
    /// The name of its node.
    pub fn name(&self) -> Text {
        match self {
            Self::Endpoint { method, path, .. } => format!("{method} {path}").into(),
            Self::Topic { name, .. } | Self::Table { name, .. } => name.clone(),
        }
    }

    /// What the method that handles it may be named after: its HTTP method, or its gRPC method.
    pub fn operation(&self) -> &str {
        match self {
            Self::Endpoint { method, path, .. } if method == RPC_METHOD => path::name(path),
            Self::Endpoint { method, .. } => method,
            Self::Topic { .. } | Self::Table { .. } => "",
        }
    }
}

/// Where a table is. Tables of one name in two places are two tables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TablePlace {
    Server {
        server: ComponentId,
        database: Option<Text>,
    },
    /// In whatever database this component has, and so not known to be shared.
    With(ComponentId),
}

/// A part's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartId(pub usize);

/// One piece of evidence that a component owns or uses a part.
pub struct PartUse {
    pub user: ComponentId,
    pub part: PartId,
    pub kind: EdgeKind,
    pub evidence: Arc<Evidence>,
}

/// All parts, and all uses of them.
#[derive(Default)]
pub struct Parts {
    pub all: Vec<Part>,
    ids: HashMap<Part, PartId>,
    pub uses: Vec<PartUse>,
}

impl Parts {
    pub fn add(&mut self, part: Part) -> PartId {
        *self.ids.entry(part).or_insert_with_key(|part| {
            self.all.push(part.clone());
            PartId(self.all.len() - 1)
        })
    }

    pub fn add_use(
        &mut self,
        user: ComponentId,
        kind: EdgeKind,
        part: PartId,
        evidence: impl Into<Arc<Evidence>>,
    ) {
        self.uses.push(PartUse {
            user,
            part,
            kind,
            evidence: evidence.into(),
        });
    }

    pub fn append(&mut self, other: Self) {
        let ids = Vec::from_iter(other.all.into_iter().map(|part| self.add(part)));
        for usage in other.uses {
            let part = ids[usage.part.0];
            self.uses.push(PartUse { part, ..usage });
        }
    }

    /// The component that a part belongs to or lies in.
    pub fn holder(&self, part: PartId) -> Option<ComponentId> {
        match &self.all[part.0] {
            Part::Endpoint { service, .. } => Some(*service),
            Part::Topic { broker, .. } => *broker,
            Part::Table {
                place: TablePlace::Server { server, .. },
                ..
            } => Some(*server),
            Part::Table { .. } => None,
        }
    }
}
