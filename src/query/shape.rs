//! The graph's shape in a few numbers.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::graph::Graph;
use crate::render::NamedValues;

pub fn shape(graph: &Graph) -> NamedValues {
    let node_kinds = graph.nodes().map(|node| node.kind.as_str());
    let edge_kinds = graph.edges().iter().map(|edge| edge.kind().as_str());
    vec![
        ("total_nodes", graph.indices().len().into()),
        ("total_edges", graph.edges().len().into()),
        ("nodes_by_type", tally(node_kinds)),
        ("edges_by_type", tally(edge_kinds)),
    ]
}

/// An object that says how often each word occurs.
fn tally<'a>(words: impl Iterator<Item = &'a str>) -> Value {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for word in words {
        *counts.entry(word).or_default() += 1;
    }
    json!(counts)
}
