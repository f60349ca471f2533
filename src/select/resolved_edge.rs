//! Edges in a form in which those of two graphs can be compared.

use super::succession::Succession;
use crate::graph::{Edge, EndpointShape, Graph, Link, Node};
use crate::text::Text;

/// An edge with the nodes at its ends, which means the same beside any graph.
#[derive(Clone, Copy)]
pub struct ResolvedEdge<'g> {
    pub source: &'g Node,
    pub link: &'g Link,
    pub target: &'g Node,
    /// The service that serves the target, if that is an endpoint.
    pub server: Option<&'g Node>,
}

impl<'g> ResolvedEdge<'g> {
    pub(super) fn of(graph: &'g Graph, edge: &'g Edge) -> Self {
        Self {
            source: graph.node(edge.source),
            link: &edge.link,
            target: graph.node(edge.target),
            server: graph.server_of(edge.target).map(|ix| graph.node(ix)),
        }
    }

    /// The same edge between what its ends have become, as far as they are still there.
    pub(super) fn carried_over(succession: &Succession<'g>, edge: &'g Edge) -> Self {
        let new = succession.new;
        let mut carried = Self::of(succession.old, edge);
        if let Some(source) = succession.successor(edge.source) {
            carried.source = new.node(source);
        }
        if let Some(target) = succession.successor(edge.target) {
            carried.target = new.node(target);
            carried.server = new.server_of(target).map(|ix| new.node(ix));
        }
        carried
    }

    /// A call is the same whether it leads to an endpoint, or to its service by that path.
    pub(super) fn identity(self) -> EdgeIdentity<'g> {
        let link = self.link;
        let (target, endpoint) = match self.server.zip(EndpointShape::of_node(self.target)) {
            Some((server, shape)) => (server, Some(shape)),
            None => {
                let path = link.path.as_deref().unwrap_or_default();
                let shape = EndpointShape::new(link.method.as_deref(), path);
                (self.target, link.has_endpoint().then_some(shape))
            }
        };
        EdgeIdentity {
            source: &self.source.id,
            target: &target.id,
            verb: link.kind.verb(),
            endpoint,
        }
    }
}

/// What makes edges of two graphs the same.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct EdgeIdentity<'g> {
    source: &'g str,
    target: &'g str,
    /// Not the kind, since `READS_SHARED` beside `READS` says nothing more.
    verb: Text,
    endpoint: Option<EndpointShape>,
}
