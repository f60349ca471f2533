//! Who is at the other end of an edge.
//!
//! A call to an API is a call to its owner. Pages, diagrams and questions all have that from here.

use super::reader::GraphReader;
use crate::graph::{Edge, EdgeKind, Ix, Node, NodeKind, Side, Standing};

/// One edge between a node and a peer.
#[derive(Clone, Copy)]
pub struct PeerEdge<'g> {
    pub peer: Ix,
    pub edge: &'g Edge,
    /// The API that the edge leads to, if its owner stands in for it.
    pub api: Option<OwnedApi<'g>>,
}

/// An API, with the edge by which its owner owns it.
#[derive(Clone, Copy)]
pub struct OwnedApi<'g> {
    pub node: &'g Node,
    pub ownership: &'g Edge,
}

/// What to do with the incoming edges of a hub.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HubEdges {
    Read,
    Skip,
}

impl<'g> PeerEdge<'g> {
    /// The edge as one of its ends sees it, with no API between.
    pub fn seen_from(end: Ix, edge: &'g Edge) -> Self {
        Self {
            peer: edge.other_end(end),
            edge,
            api: None,
        }
    }

    pub fn kind(&self) -> &'g EdgeKind {
        self.edge.kind()
    }

    pub fn is_call(&self) -> bool {
        *self.kind() == EdgeKind::Calls
    }

    /// The edges of the graph that this stands for.
    pub fn graph_edges(&self) -> impl Iterator<Item = &'g Edge> + use<'g> {
        std::iter::once(self.edge).chain(self.api.map(|api| api.ownership))
    }
}

/// Whether an edge to this target makes its source the owner of an API.
pub fn owns_api(edge: &Edge, target: &Node) -> bool {
    edge.is_ownership() && target.kind == NodeKind::Api
}

/// The APIs that a node owns.
pub fn owned_apis<'g>(reader: &GraphReader<'g>, ix: Ix) -> impl Iterator<Item = OwnedApi<'g>> {
    reader
        .edges(ix, Side::Out)
        // Before the target is read, since files are made again when what they read changes.
        .filter(|edge| edge.is_ownership())
        .map(|ownership| OwnedApi {
            node: reader.node(ownership.target),
            ownership,
        })
        .filter(|api| owns_api(api.ownership, api.node))
}

/// Those who own a node, and so answer for the links to it.
pub fn owners<'g>(reader: &GraphReader<'g>, ix: Ix) -> impl Iterator<Item = Ix> + use<'g> {
    reader.edges(ix, Side::Owners).map(|edge| edge.source)
}

/// Whether the node is an API that one of the others owns.
pub fn is_api_of(reader: &GraphReader<'_>, ix: Ix, others: &[Ix]) -> bool {
    reader.node(ix).kind == NodeKind::Api && owners(reader, ix).any(|owner| others.contains(&owner))
}

/// Whether the node, or one of its APIs, has more dependents than the hub limit.
pub fn has_many_dependents(reader: &GraphReader<'_>, ix: Ix) -> bool {
    owned_apis(reader, ix).any(|api| reader.is_crowded(api.ownership.target, Side::In))
        || reader.is_crowded(ix, Side::In)
}

/// The edges into a node and into its APIs. The peers are their sources.
pub fn incoming<'g>(reader: &GraphReader<'g>, ix: Ix, hubs: HubEdges) -> Vec<PeerEdge<'g>> {
    let mut edges: Vec<PeerEdge<'g>> = edges_into(reader, ix, hubs)
        .map(|edge| PeerEdge::seen_from(ix, edge))
        .collect();
    for api in owned_apis(reader, ix) {
        for edge in edges_into(reader, api.ownership.target, hubs) {
            if !owns_api(edge, api.node) {
                edges.push(PeerEdge {
                    peer: edge.source,
                    edge,
                    api: Some(api),
                });
            }
        }
    }
    edges
}

fn edges_into<'g>(
    reader: &GraphReader<'g>,
    ix: Ix,
    hubs: HubEdges,
) -> impl Iterator<Item = &'g Edge> {
    let is_wanted = hubs == HubEdges::Read || !reader.is_crowded(ix, Side::In);
    is_wanted
        .then(|| reader.edges(ix, Side::In))
        .into_iter()
        .flatten()
}

/// Whom an edge reaches: the owners of an API, or else its target.
pub fn reached_by<'g>(reader: &GraphReader<'g>, edge: &'g Edge) -> Vec<PeerEdge<'g>> {
    let node = reader.node(edge.target);
    let mut reached = Vec::new();
    if node.kind == NodeKind::Api && node.standing != Standing::Unresolved {
        for ownership in reader.few_edges(edge.target, Side::Owners) {
            reached.push(PeerEdge {
                peer: ownership.source,
                edge,
                api: Some(OwnedApi { node, ownership }),
            });
        }
    }
    if reached.is_empty() {
        reached.push(PeerEdge::seen_from(edge.source, edge));
    }
    reached
}
