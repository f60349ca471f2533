//! Decides which nodes of the graphs are the same node, and what each edge's ends refer to.

mod slots;
mod typos;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use slots::Slots;
pub use slots::{GraphNumber, SlotId};

use crate::facts::{Naming, StatedEdge, StatedGraph};
use crate::graph::{EdgeKind, Link, Node, NodeKind};
use crate::problem::{Place, Problem, Result};

/// The nodes and edges of all graphs as one.
pub struct Merged {
    /// By slot; `None` where an alias joined the node to another.
    pub nodes: Vec<Option<Arc<Node>>>,
    pub edges: Vec<MergedEdge>,
}

/// An edge between two slots.
pub struct MergedEdge {
    pub source: SlotId,
    pub target: SlotId,
    pub link: Arc<Link>,
    pub origin: GraphNumber,
}

pub fn merge(
    graphs: &[&StatedGraph],
    aliases: &BTreeMap<String, Vec<String>>,
    warnings: &mut Vec<Problem>,
) -> Result<Merged> {
    let numbered = || (0..).map(GraphNumber).zip(graphs.iter().copied());
    let mut slots = Slots::new(graphs);
    for (origin, graph) in numbered() {
        declare_all(&mut slots, graph, origin, warnings)?;
    }
    let mut edges = Vec::with_capacity(graphs.iter().map(|graph| graph.edges.len()).sum());
    for (origin, graph) in numbered() {
        // Most ends are ids, which all cores can look up at once.
        let by_ids: Vec<_> = graph
            .edges
            .par_iter()
            .map(|(edge, _)| by_ids(&slots, edge, origin))
            .collect();
        for ((stated, place), edge) in graph.edges.iter().zip(by_ids) {
            edges.push(match edge {
                Some(edge) => edge,
                None => by_names(&mut slots, stated, place, graph.naming, origin)?,
            });
        }
    }
    slots.join_aliases(aliases);
    for edge in &mut edges {
        edge.source = slots.current(edge.source);
        edge.target = slots.current(edge.target);
    }
    for (origin, graph) in numbered() {
        for (stated, place) in &graph.unlinks {
            let was_linked = unlink(&slots, &mut edges, stated, origin);
            if !was_linked.map_err(|problem| problem.at(place))? {
                let cause = format!("no earlier source links this entry to `{}`", stated.target);
                warnings.push(Problem::new(cause, "remove it from `unlink`").at(place));
            }
        }
    }
    warnings.extend(typos::undeclared(&slots));
    Ok(Merged {
        nodes: slots.into_nodes(),
        edges,
    })
}

/// One entry of a graph, and the slot that it turned out to mean.
struct SourceNode<'a> {
    slot: SlotId,
    node: &'a Arc<Node>,
    place: &'a Place,
}

fn declare_all<'a>(
    slots: &mut Slots<'a>,
    graph: &'a StatedGraph,
    origin: GraphNumber,
    warnings: &mut Vec<Problem>,
) -> Result<()> {
    let first_new = slots.next();
    let mut namesakes: HashMap<&str, Vec<&Node>> = HashMap::default();
    if slots.can_match_names() {
        for (node, _) in &graph.nodes {
            namesakes.entry(&node.name).or_default().push(node);
        }
    }
    let mut entries = Vec::with_capacity(graph.nodes.len());
    for (node, place) in &graph.nodes {
        let own_namesakes = namesakes.get(node.name.as_str()).map(Vec::as_slice);
        let known = slots.same_as(node, own_namesakes, graph.naming, first_new);
        let known = known.map_err(|problem| problem.at(place))?;
        let slot = known.unwrap_or_else(|| slots.add(node.clone(), graph.naming, origin));
        slots.index(node, slot);
        entries.push(SourceNode { slot, node, place });
    }
    // Repeats merge in the order of their content, so that the order in the file changes nothing.
    entries.sort_by(|a, b| {
        a.slot
            .cmp(&b.slot)
            .then_with(|| a.node.content().cmp(&b.node.content()))
    });
    for repeats in entries.chunk_by(|a, b| a.slot == b.slot) {
        let mut nodes = repeats.iter().map(|entry| entry.node);
        let slot = repeats[0].slot;
        if slot >= first_new {
            slots.start_from(slot, nodes.next());
        }
        nodes.for_each(|node| slots.absorb(slot, node, graph.naming, origin));
        warnings.extend(
            declared_twice(repeats)
                .filter(|_| matches!(graph.naming, Naming::Stated | Naming::Written)),
        );
    }
    if graph.naming == Naming::Written {
        warnings.extend(typos::misspelt_entries(slots, graph, first_new));
    }
    Ok(())
}

fn declared_twice(repeats: &[SourceNode<'_>]) -> Option<Problem> {
    let last = repeats.iter().max_by_key(|entry| entry.place.line)?;
    // Entries under a node's different names were different nodes before those were known as one.
    let count = repeats
        .iter()
        .filter(|entry| entry.node.name == last.node.name)
        .count();
    (count > 1).then(|| {
        let cause = format!(
            "`{}` is declared {count} times; the entries were merged",
            last.node.id
        );
        Problem::new(cause, "keep one entry").at(last.place)
    })
}

fn by_ids(slots: &Slots<'_>, edge: &StatedEdge, origin: GraphNumber) -> Option<MergedEdge> {
    Some(MergedEdge {
        source: slots.by_id(&edge.source)?,
        target: slots.by_id(&edge.target)?,
        link: edge.link.clone(),
        origin,
    })
}

fn by_names<'a>(
    slots: &mut Slots<'a>,
    edge: &'a StatedEdge,
    place: &'a Place,
    naming: Naming,
    origin: GraphNumber,
) -> Result<MergedEdge> {
    Ok(MergedEdge {
        source: slots.end(&edge.source, NodeKind::Service, naming, origin, place)?,
        target: slots.end(
            &edge.target,
            edge.link.kind.usual_target(),
            naming,
            origin,
            place,
        )?,
        link: edge.link.clone(),
        origin,
    })
}

/// Removes the links from one end to the other, or failing that the other way. True if there were
/// any.
fn unlink(
    slots: &Slots<'_>,
    edges: &mut Vec<MergedEdge>,
    stated: &StatedEdge,
    origin: GraphNumber,
) -> Result<bool> {
    let target = slots.find(&stated.target, None)?;
    let (Some(source), Some(target)) = (slots.by_id(&stated.source), target) else {
        return Ok(false);
    };
    let before = edges.len();
    for ends in [[source, target], [target, source]] {
        let [from, to] = ends.map(|end| slots.current(end));
        let targets = with_parts(slots, edges, to);
        edges.retain(|edge| {
            let is_reversed =
                edge.link.kind == EdgeKind::Coupled && (edge.source, edge.target) == (to, from);
            let is_meant = is_reversed || edge.source == from && targets.contains(&edge.target);
            edge.origin >= origin || !is_meant
        });
        if edges.len() < before {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A node, the APIs that it owns, and the tables or topics that it holds.
fn with_parts(slots: &Slots<'_>, edges: &[MergedEdge], whole: SlotId) -> HashSet<SlotId> {
    let id = slots.node(whole).id.as_str();
    let parts = edges.iter().filter(|edge| {
        let target = slots.node(edge.target);
        let is_own_api = edge.source == whole
            && edge.link.kind == EdgeKind::Owns
            && target.kind == NodeKind::Api;
        is_own_api || target.whole_id() == Some(id)
    });
    parts.map(|edge| edge.target).chain([whole]).collect()
}
