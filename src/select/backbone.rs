//! The best-connected part of a system that is far too large for one diagram. Its overview is
//! drawn from that part, which spares a look at every link at every save.

use std::cmp::Reverse;

use super::landmarks::Landmarks;
use super::roles::is_plumbing;
use super::teams::Team;
use crate::graph::{Graph, Ix, Node, NodeKind, Side};

/// Up to this many services outside the teams, an overview is drawn from the whole graph.
const MOST_SERVICES: usize = 300;
/// Several times what a diagram has room for.
const BACKBONE_NODES: usize = 150;

/// A graph in two.
pub struct Backbone<'g> {
    /// In the order of ids, with the endpoints, tables and topics that they use or own.
    pub members: Vec<Ix>,
    /// The services, stores and hosts that are only counted.
    pub rest: Vec<&'g Node>,
}

impl<'g> Backbone<'g> {
    /// `None` if the system is small, or if its teams can stand for its services.
    pub fn of(graph: &'g Graph, teams: &[Team<'_>], landmarks: &Landmarks) -> Option<Self> {
        let is_shape = |node: &Node| !node.is_part() && !is_plumbing(node);
        let mut shapes: Vec<Ix> = graph.indices().collect();
        shapes.retain(|&ix| is_shape(graph.node(ix)));
        let services = shapes
            .iter()
            .filter(|&&ix| graph.node(ix).kind == NodeKind::Service);
        let in_teams: usize = teams.iter().map(|team| team.members.len()).sum();
        if services.count() <= in_teams + MOST_SERVICES {
            return None;
        }
        let mut links = link_counts(graph);
        for ix in landmarks.all() {
            links[ix.at()] = usize::MAX;
        }
        shapes.select_nth_unstable_by_key(BACKBONE_NODES, |&ix| (Reverse(links[ix.at()]), ix));
        let mut rest = shapes.split_off(BACKBONE_NODES);
        rest.sort_unstable();
        let edges = shapes.iter().flat_map(|&ix| graph.edges_on(ix, Side::Out));
        let targets = edges.map(|edge| edge.target);
        let parts = targets.filter(|&ix| is_part_of_any(graph, ix, &shapes));
        let mut members: Vec<Ix> = parts.chain(shapes.iter().copied()).collect();
        members.sort_unstable();
        members.dedup();
        Some(Self {
            members,
            rest: rest.into_iter().map(|ix| graph.node(ix)).collect(),
        })
    }
}

/// By node. A call to an API counts for its owner too.
fn link_counts(graph: &Graph) -> Vec<usize> {
    let mut counts: Vec<usize> = graph.indices().map(|ix| graph.degree(ix)).collect();
    for ix in graph.indices() {
        if graph.node(ix).kind == NodeKind::Api {
            for ownership in graph.edges_on(ix, Side::Owners) {
                // The edge by which it is owned is no link, at either of its ends.
                let count = &mut counts[ownership.source.at()];
                *count = *count + graph.degree(ix) - 2;
            }
        }
    }
    counts
}

fn is_part_of_any(graph: &Graph, part: Ix, wholes: &[Ix]) -> bool {
    let node = graph.node(part);
    if node.kind == NodeKind::Api {
        let mut owners = graph.edges_on(part, Side::Owners);
        return owners.any(|ownership| wholes.contains(&ownership.source));
    }
    let whole = graph.whole_of(part);
    node.is_part() && whole.is_none_or(|whole| wholes.contains(&whole))
}
