//! Each user's access to a store. Pages, diagrams, diffs and impacts all have that from here.

use super::roles::{is_bystander, is_dead_end};
use crate::graph::{Access, EdgeKind, Graph, Ix, Node, NodeKind, Side};

/// What all the edges from one user to one store add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    /// The greatest that any of the edges gives. "Uses" says nothing once another edge says how.
    pub access: Access,
    /// It reads, whether or not it writes too.
    pub reads: bool,
    /// It is seen to write, and does not just count as a writer because it owns.
    pub writes: bool,
    pub owns: bool,
}

impl Usage {
    pub fn of<'k>(kinds: impl IntoIterator<Item = &'k EdgeKind>) -> Self {
        let mut usage = Self::default();
        for kind in kinds {
            usage.add(kind);
        }
        usage
    }

    /// Takes one more edge into account.
    pub fn add(&mut self, kind: &EdgeKind) {
        self.access = self.access.max(kind.access());
        self.reads |= kind.access() == Access::Reads;
        self.writes |= kind.access() == Access::Writes && *kind != EdgeKind::Owns;
        self.owns |= *kind == EdgeKind::Owns;
    }

    /// Whether the user has this access, perhaps beside a greater one.
    pub fn includes(self, access: Access) -> bool {
        self.access == access || (access == Access::Reads && self.reads)
    }
}

/// One node that uses a store, and how.
#[derive(Clone, Copy)]
pub struct StoreUser {
    pub ix: Ix,
    pub usage: Usage,
    /// Its tables, topics or logical databases there are known, and tell with whom it shares.
    pub narrowed: bool,
}

/// Those who share a store's data, in the order of ids.
pub fn users_of(graph: &Graph, store: Ix) -> Vec<StoreUser> {
    let mut users = all_users_of(graph, store);
    users.retain(|user| !user.narrowed);
    users
}

/// Every user of a store but the bystanders, once, in the order of ids.
pub fn all_users_of(graph: &Graph, store: Ix) -> Vec<StoreUser> {
    let mut users: Vec<StoreUser> = Vec::new();
    for edge in graph.edges_on(store, Side::In) {
        let kind = edge.kind();
        match users.last_mut() {
            Some(user) if user.ix == edge.source => user.usage.add(kind),
            _ => users.push(StoreUser {
                ix: edge.source,
                usage: Usage::of([kind]),
                narrowed: edge.narrowed,
            }),
        }
    }
    users.retain(|user| !is_bystander(graph.node(user.ix)));
    users
}

/// Whether those who share this node are coupled by it.
pub fn couples_its_users(node: &Node) -> bool {
    node.kind == NodeKind::Database && !is_dead_end(node)
}
