//! Tells which of the things that a `GraphReader` handed out have changed between two graphs.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::reader::{Aspect, GraphReader, NodeAspect, PageName};
use crate::graph::{Edge, Graph, Ix, Side};

/// The name of a node's aspect that outlives one graph. Two aspects that share a key cost only a
/// needless recompute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct AspectKey(u32);

/// The aspects that some files were made from, sorted by key.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reads(Box<[AspectKey]>);

impl Reads {
    fn contains(&self, key: AspectKey) -> bool {
        self.0.binary_search(&key).is_ok()
    }
}

/// Hashes of one node's id, and of each of its aspects.
#[derive(Serialize, Deserialize)]
struct NodeDigest {
    id: u64,
    aspects: [u64; Aspect::ALL.len()],
}

impl NodeDigest {
    fn key(&self, aspect: Aspect) -> AspectKey {
        AspectKey((self.id as u32).wrapping_add(aspect as u32))
    }
}

/// A digest of everything that a [`GraphReader`] can hand out, for each node in the order of ids.
#[derive(Default, Serialize, Deserialize)]
pub struct Digests {
    nodes: Vec<NodeDigest>,
}

impl Digests {
    pub fn new(graph: &Graph, pages: &[Option<PageName>]) -> Self {
        let indices: Vec<Ix> = graph.indices().collect();
        let nodes = indices.par_iter().map(|&ix| graph.node(ix));
        let (ids, fields): (Vec<u64>, Vec<u64>) =
            nodes.map(|node| (hash(&node.id), hash(node))).unzip();
        let edges = graph.edges().par_iter();
        let edges: Vec<u64> = edges.map(|edge| hash_edge(edge, &ids)).collect();
        let nodes = indices.par_iter().map(|&ix| {
            let mut aspects = [0; Aspect::ALL.len()];
            for side in Side::ALL {
                aspects[Aspect::of(side) as usize] = hash_side(graph, ix, side, &edges);
            }
            aspects[Aspect::Fields as usize] =
                hash_fields(graph, ix, fields[ix.at()], pages[ix.at()].as_ref());
            NodeDigest {
                id: ids[ix.at()],
                aspects,
            }
        });
        Self {
            nodes: nodes.collect(),
        }
    }

    pub fn reads_of(&self, reader: GraphReader<'_>) -> Reads {
        let mut keys: Vec<AspectKey> = reader
            .into_aspects()
            .map(|read| self.nodes[read.ix.at()].key(read.aspect))
            .collect();
        keys.sort_unstable();
        Reads(keys.into())
    }

    /// `graph` is the one that these digests are of.
    pub fn changes_since(&self, old: &Self, graph: &Graph) -> GraphChanges {
        let mut unmatched: HashMap<u64, &NodeDigest> =
            old.nodes.iter().map(|node| (node.id, node)).collect();
        let mut changes = GraphChanges::default();
        for (ix, new) in graph.indices().zip(&self.nodes) {
            let before = unmatched
                .remove(&new.id)
                .map(|old| old.aspects)
                .unwrap_or_default();
            for aspect in Aspect::ALL {
                if before[aspect as usize] != new.aspects[aspect as usize] {
                    changes
                        .present
                        .push((new.key(aspect), NodeAspect { ix, aspect }));
                }
            }
        }
        changes
            .keys
            .extend(changes.present.iter().map(|(key, _)| *key));
        for gone in unmatched.into_values() {
            changes
                .keys
                .extend(Aspect::ALL.map(|aspect| gone.key(aspect)));
        }
        changes.keys.sort_unstable();
        changes
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// By the ids of its ends, since their positions move with other edits.
fn hash_edge(edge: &Edge, ids: &[u64]) -> u64 {
    let source = ids[edge.source.at()];
    let target = ids[edge.target.at()];
    hash((source, target, &edge.link, edge.explained, edge.narrowed))
}

fn hash_side(graph: &Graph, ix: Ix, side: Side, edges: &[u64]) -> u64 {
    graph
        .edge_positions(ix, side)
        .iter()
        .map(|&at| edges[at as usize])
        .fold(0, u64::wrapping_add)
}

fn hash_fields(graph: &Graph, ix: Ix, fields: u64, page: Option<&PageName>) -> u64 {
    let crowded = Side::ALL.map(|side| graph.is_crowded(ix, side));
    hash((fields, page, crowded, graph.may_have_unseen_users(ix)))
}

/// The aspects that differ between two graphs.
#[derive(Default)]
pub struct GraphChanges {
    /// All of them, with those of nodes that are gone, sorted.
    keys: Vec<AspectKey>,
    /// Those of the new graph's nodes, in the order of ids.
    present: Vec<(AspectKey, NodeAspect)>,
}

impl GraphChanges {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The new and changed nodes, in the order of ids, once for each aspect that differs.
    pub fn nodes(&self) -> impl Iterator<Item = Ix> {
        self.present.iter().map(|(_, changed)| changed.ix)
    }

    /// Whether anything that was read has changed.
    pub fn touch(&self, reads: &Reads) -> bool {
        overlap(&self.keys, &reads.0)
    }

    /// One change among the reads; `None` if a node that was read is gone.
    pub fn cause(&self, reads: &Reads) -> Option<NodeAspect> {
        let (_, changed) = self.present.iter().find(|(key, _)| reads.contains(*key))?;
        Some(*changed)
    }
}

/// Whether two sorted lists have an item in common. By turns, each skips to the other's first.
fn overlap<'a, T: Ord>(mut one: &'a [T], mut other: &'a [T]) -> bool {
    while let Some(first) = one.first() {
        match other.binary_search(first) {
            Ok(_) => return true,
            Err(later) => (one, other) = (&other[later..], one),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn sorted_lists_overlap_if_they_share_an_item() {
        let cases: [(&[u8], &[u8], bool); 6] = [
            (&[], &[1], false),
            (&[1], &[1], true),
            (&[1, 3, 5], &[2, 4, 6], false),
            (&[1, 3, 6], &[2, 4, 6], true),
            (&[1, 2, 3], &[7, 8], false),
            (&[5], &[1, 1, 5, 5, 9], true),
        ];
        for (one, other, expected) in cases {
            assert_eq!(super::overlap(one, other), expected, "{one:?} {other:?}");
            assert_eq!(super::overlap(other, one), expected, "{other:?} {one:?}");
        }
    }
}
