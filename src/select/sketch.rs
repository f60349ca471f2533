//! Small graphs for tests, each written on one line.

use std::sync::Arc;

use crate::graph::{Edge, EdgeKind, Graph, Ix, Link, Node, NodeKind, Rules};

/// The graph of edges such as `a calls b, a reads database:t`. A bare name is a service's.
pub fn sketch(text: &str, hub_limit: usize) -> Graph {
    let lines: Vec<Vec<&str>> = text
        .split(", ")
        .map(|edge| edge.split(' ').collect())
        .collect();
    let mut ends: Vec<&str> = lines
        .iter()
        .flat_map(|words| [words[0], words[2]])
        .collect();
    ends.sort_by_key(|word| node(word).id);
    ends.dedup();
    let mut edges: Vec<Edge> = lines.iter().map(|words| edge(words, &ends)).collect();
    edges.sort_by_key(|edge| (edge.source, edge.target, edge.kind().clone()));
    let nodes = ends.iter().map(|word| Arc::new(node(word))).collect();
    let rules = Rules {
        edge_kinds: Vec::new(),
        couplings: true,
        hub_limit,
    };
    Graph::new(nodes, edges, rules)
}

fn node(word: &str) -> Node {
    let (kind, name) = word.split_once(':').unwrap_or(("service", word));
    Node {
        id: format!("{kind}:test:{name}").into(),
        kind: NodeKind::parse(kind),
        name: name.into(),
        ..Node::default()
    }
}

fn edge(words: &[&str], ends: &[&str]) -> Edge {
    let link = Link::new(EdgeKind::parse(words[1]), Vec::new());
    Edge::new(
        position(words[0], ends),
        position(words[2], ends),
        Arc::new(link),
    )
}

fn position(word: &str, ends: &[&str]) -> Ix {
    Ix::new(ends.iter().position(|end| *end == word).unwrap())
}
