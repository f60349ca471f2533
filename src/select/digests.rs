//! Tells which of the things that a `GraphReader` handed out have changed between two graphs.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::reader::{Aspect, GraphReader, NodeAspect, PageName};
use crate::graph::{Edge, Graph, Ix, Side};

/// A binary search costs about as much as this many lookups in a set.
const LOOKUPS_PER_SEARCH: usize = 8;

/// The name of a node's aspect that outlives one graph. Two aspects that share a key cost only a
/// needless recompute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct AspectKey(u32);

/// The aspects that some files were made from, sorted by key.
#[derive(Debug, Default)]
pub struct Reads(Box<[AspectKey]>);

impl Reads {
    fn contains(&self, key: AspectKey) -> bool {
        self.0.binary_search(&key).is_ok()
    }
}

/// Hashes of one node's id, and of each of its aspects.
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
#[derive(Default)]
pub struct Digests {
    nodes: Vec<NodeDigest>,
    contents: ContentHashes,
}

/// The hashes of a graph's nodes and links, by their addresses. After an edit of a large graph
/// file nearly all are the very same in the next graph, and need no second look.
#[derive(Default)]
struct ContentHashes {
    by_address: HashMap<usize, u64>,
    /// While it lives, nothing else can have these addresses.
    _graph: Option<Arc<Graph>>,
}

impl ContentHashes {
    fn new(graph: &Arc<Graph>, nodes: &[u64], links: &[u64]) -> Self {
        let of_nodes = graph.nodes().map(address);
        let of_links = graph.edges().iter().map(|edge| address(&*edge.link));
        let hashes = nodes.iter().chain(links).copied();
        Self {
            by_address: of_nodes.chain(of_links).zip(hashes).collect(),
            _graph: Some(graph.clone()),
        }
    }

    fn of<T: Hash>(&self, value: &T) -> u64 {
        let known = self.by_address.get(&address(value));
        known.copied().unwrap_or_else(|| hash(value))
    }
}

fn address<T>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

impl Digests {
    pub fn new(graph: &Arc<Graph>, pages: &[Option<PageName>], old: &Self) -> Self {
        let indices: Vec<Ix> = graph.indices().collect();
        let nodes = indices.par_iter().map(|&ix| graph.node(ix));
        let (ids, fields): (Vec<u64>, Vec<u64>) = nodes
            .map(|node| (hash(&node.id), old.contents.of(node)))
            .unzip();
        let (links, edges): (Vec<u64>, Vec<u64>) = graph
            .edges()
            .par_iter()
            .map(|edge| {
                let link = old.contents.of(&*edge.link);
                (link, hash_edge(edge, link, &ids))
            })
            .unzip();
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
        let (nodes, contents) = rayon::join(
            || nodes.collect(),
            || ContentHashes::new(graph, &fields, &links),
        );
        Self { nodes, contents }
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
        changes
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// By the ids of its ends, since their positions move with other edits.
fn hash_edge(edge: &Edge, link: u64, ids: &[u64]) -> u64 {
    let source = ids[edge.source.at()];
    let target = ids[edge.target.at()];
    hash((source, target, link, edge.explained, edge.narrowed))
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
    /// All of them, with those of nodes that are gone.
    keys: HashSet<AspectKey>,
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
        if self.keys.len() * LOOKUPS_PER_SEARCH < reads.0.len() {
            self.keys.iter().any(|&key| reads.contains(key))
        } else {
            reads.0.iter().any(|key| self.keys.contains(key))
        }
    }

    /// One change among the reads; `None` if a node that was read is gone.
    pub fn cause(&self, reads: &Reads) -> Option<NodeAspect> {
        let (_, changed) = self.present.iter().find(|(key, _)| reads.contains(*key))?;
        Some(*changed)
    }
}
