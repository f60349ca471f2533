//! From the merged nodes and edges to the canonical graph: in order, without repeats, and without
//! what the settings leave out.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::LinkSettings;
use super::merge::{GraphNumber, Merged, MergedEdge};
use crate::graph::{Edge, EdgeKind, Graph, Ix, Link, Node, Role, Standing};
use crate::link::sorted::equal_range;

pub fn assemble(merged: Merged, settings: &LinkSettings) -> Graph {
    let SortedNodes {
        mut nodes,
        kept,
        positions,
    } = sorted_nodes(merged.nodes, settings);
    let mut edges = sorted_edges(merged.edges, &positions);
    see_through_proxies(&mut edges, &nodes);
    explain_couplings(&mut edges, &nodes, kept);
    mark_narrowed(&mut edges, &nodes[..kept]);
    let rules = &settings.rules;
    edges.retain(|edge| {
        edge.source.max(edge.target).at() < kept
            && (rules.couplings || !edge.is_coupling())
            && (rules.edge_kinds.is_empty() || rules.edge_kinds.contains(edge.kind()))
    });
    nodes.truncate(kept);
    Graph::new(nodes, edges, rules.clone())
}

/// Nodes by id, with the ignored ones last.
struct SortedNodes {
    nodes: Vec<Arc<Node>>,
    /// How many are not ignored.
    kept: usize,
    /// Where each slot of the merge has gone.
    positions: Vec<Ix>,
}

/// A node with what is needed to sort it.
struct MarkedNode {
    node: Arc<Node>,
    is_ignored: bool,
    /// Where the merge had it.
    slot: usize,
}

fn sorted_nodes(slots: Vec<Option<Arc<Node>>>, settings: &LinkSettings) -> SortedNodes {
    let mut positions = vec![Ix::new(0); slots.len()];
    let marked = slots
        .into_par_iter()
        .enumerate()
        .filter_map(|(slot, node)| {
            let mut node = node?;
            if settings.unresolved.matches(&node.name) {
                Arc::make_mut(&mut node).standing = Standing::Unresolved;
            }
            Some(MarkedNode {
                is_ignored: settings.ignore.matches(&node.name),
                node,
                slot,
            })
        });
    let mut marked: Vec<_> = marked.collect();
    marked.par_sort_by_cached_key(|entry| (entry.is_ignored, entry.node.id.clone()));
    for (position, entry) in marked.iter().enumerate() {
        positions[entry.slot] = Ix::new(position);
    }
    SortedNodes {
        kept: marked.partition_point(|entry| !entry.is_ignored),
        nodes: marked.into_iter().map(|entry| entry.node).collect(),
        positions,
    }
}

fn sorted_edges(edges: Vec<MergedEdge>, positions: &[Ix]) -> Vec<Edge> {
    let placed = edges.into_par_iter().map(|merged| {
        let mut edge = Edge::new(
            positions[merged.source.0],
            positions[merged.target.0],
            merged.link,
        );
        if edge.is_coupling() && edge.target < edge.source {
            std::mem::swap(&mut edge.source, &mut edge.target);
        }
        (edge, merged.origin)
    });
    let mut placed: Vec<_> = placed.collect();
    let ends = |(edge, _): &(Edge, GraphNumber)| (edge.source, edge.target);
    placed.par_sort_unstable_by_key(ends);
    // Repeats merge in the order of their content, so that the order in a file changes nothing.
    for parallel in placed.chunk_by_mut(|edge, other| ends(edge) == ends(other)) {
        parallel.sort_unstable_by(|(edge, origin), (other, other_origin)| {
            edge.order(other)
                .then_with(|| origin.cmp(other_origin))
                .then_with(|| edge.link.content().cmp(&other.link.content()))
        });
    }
    let mut edges: Vec<Edge> = placed.into_iter().map(|(edge, _)| edge).collect();
    merge_repeats(&mut edges);
    edges
}

fn merge_repeats(edges: &mut Vec<Edge>) {
    edges.dedup_by(|later, first| {
        let is_same = later.order(first).is_eq();
        if is_same {
            Arc::make_mut(&mut first.link).absorb(&later.link);
        }
        is_same
    });
}

fn edges_from(edges: &[Edge], source: Ix) -> &[Edge] {
    equal_range(edges, source, |edge| edge.source)
}

/// The users of a proxy use the stores behind it.
fn see_through_proxies(edges: &mut Vec<Edge>, nodes: &[Arc<Node>]) {
    let proxies = (0..nodes.len()).filter(|&position| nodes[position].role() == Some(Role::Proxy));
    let proxies: HashSet<Ix> = proxies.map(Ix::new).collect();
    let mut through = Vec::new();
    for edge in edges.iter().filter(|edge| proxies.contains(&edge.target)) {
        let behind = edges_from(edges, edge.target)
            .iter()
            .map(|onward| onward.target);
        for store in
            behind.filter(|&store| nodes[store.at()].kind.is_resource() && store != edge.source)
        {
            let mut link = Link::clone(&edge.link);
            if link.kind == EdgeKind::Calls {
                link.kind = EdgeKind::Uses;
            }
            link.reason
                .get_or_insert(format!("through {}", nodes[edge.target.at()].name).into());
            through.push(Edge::new(edge.source, store, Arc::new(link)));
        }
    }
    if !through.is_empty() {
        edges.append(&mut through);
        edges.sort_by(Edge::order);
        merge_repeats(edges);
    }
}

/// What the two ends of a declared coupling have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum InCommon {
    Nothing,
    /// Only unresolved or ignored resources.
    Placeholder,
    Resource,
}

/// A declared coupling adds nothing to a shared resource, and is false if that is a placeholder.
fn explain_couplings(edges: &mut Vec<Edge>, nodes: &[Arc<Node>], kept: usize) {
    let verdicts: Vec<InCommon> = edges
        .par_iter()
        .map(|edge| in_common(edge, edges, nodes, kept))
        .collect();
    let mut verdicts = verdicts.into_iter();
    edges.retain_mut(|edge| {
        let verdict = verdicts.next();
        if verdict == Some(InCommon::Resource) {
            edge.explained = true;
            edge.link = Arc::new(Link::new(EdgeKind::Coupled, Vec::new()));
        }
        verdict != Some(InCommon::Placeholder)
    });
}

fn in_common(edge: &Edge, edges: &[Edge], nodes: &[Arc<Node>], kept: usize) -> InCommon {
    if !edge.is_coupling() {
        return InCommon::Nothing;
    }
    let mut sides = [
        edges_from(edges, edge.source),
        edges_from(edges, edge.target),
    ];
    sides.sort_by_key(|side| side.len());
    let [few, many] = sides;
    let shared = few.iter().map(|edge| edge.target).filter(|target| {
        nodes[target.at()].kind.is_resource()
            && many
                .binary_search_by_key(target, |edge| edge.target)
                .is_ok()
    });
    let verdicts = shared.map(|target| {
        let is_real = target.at() < kept && nodes[target.at()].standing != Standing::Unresolved;
        if is_real {
            InCommon::Resource
        } else {
            InCommon::Placeholder
        }
    });
    verdicts.max().unwrap_or(InCommon::Nothing)
}

/// Marks each edge to a store whose source also has an edge to a part of that store.
fn mark_narrowed(edges: &mut [Edge], nodes: &[Arc<Node>]) {
    let whole_of = |part: usize| {
        let id = nodes[part].whole_id()?;
        let whole = nodes
            .binary_search_by(|node| node.id.as_str().cmp(id))
            .ok()?;
        Some((Ix::new(part), Ix::new(whole)))
    };
    let wholes: HashMap<Ix, Ix> = (0..nodes.len()).filter_map(whole_of).collect();
    if wholes.is_empty() {
        return;
    }
    for outgoing in edges.chunk_by_mut(|a, b| a.source == b.source) {
        // A table lies in a logical database, and that in a server.
        let above = |edge: &Edge| {
            std::iter::successors(Some(edge.target), |part| wholes.get(part).copied())
                .skip(1)
                .take(2)
        };
        let narrowed: HashSet<Ix> = outgoing.iter().flat_map(above).collect();
        for edge in outgoing {
            edge.narrowed = narrowed.contains(&edge.target);
        }
    }
}
