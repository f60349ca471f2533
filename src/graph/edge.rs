//! Edges, and the positions of the nodes that they join.

use std::cmp::Ordering;
use std::sync::Arc;

use super::kind::{Access, EdgeKind};
use super::link::Link;

const KNOWN_KINDS: &[EdgeKind] = &EdgeKind::KNOWN;

/// A node's position in one graph. Positions are in the order of ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ix(pub(super) u32);

impl Ix {
    pub fn new(position: usize) -> Self {
        Self(position as u32)
    }

    pub fn at(self) -> usize {
        self.0 as usize
    }
}

/// A link with its two ends.
#[derive(Clone, Debug)]
pub struct Edge {
    pub source: Ix,
    pub target: Ix,
    pub link: Arc<Link>,
    /// The position of its kind among the known ones. The link lies elsewhere in memory, and most
    /// who look at an edge want only this.
    pub(super) known_kind: Option<u8>,
    /// A declared coupling that a shared resource already accounts for.
    pub explained: bool,
    /// The source is known to use only certain parts of the target: tables, topics or logical
    /// databases. Those tell with whom it shares data, and this edge does not.
    pub narrowed: bool,
}

impl Edge {
    pub fn new(source: Ix, target: Ix, link: Arc<Link>) -> Self {
        let mut known = (0..).zip(KNOWN_KINDS);
        Self {
            source,
            target,
            known_kind: known.find_map(|(position, kind)| (*kind == link.kind).then_some(position)),
            link,
            explained: false,
            narrowed: false,
        }
    }

    #[inline]
    pub fn kind(&self) -> &EdgeKind {
        match self.known_kind {
            Some(position) => &KNOWN_KINDS[usize::from(position)],
            None => &self.link.kind,
        }
    }

    /// The order of a graph's edges.
    #[inline]
    pub fn order(&self, other: &Self) -> Ordering {
        (self.source, self.target)
            .cmp(&(other.source, other.target))
            .then_with(|| self.link.identity().cmp(&other.link.identity()))
    }

    pub fn is_coupling(&self) -> bool {
        matches!(self.kind(), EdgeKind::Coupled)
    }

    pub fn is_ownership(&self) -> bool {
        matches!(self.kind(), EdgeKind::Owns)
    }

    pub fn other_end(&self, end: Ix) -> Ix {
        if self.source == end {
            self.target
        } else {
            self.source
        }
    }
}

/// A group of one node's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Out,
    In,
    /// Declared couplings, which have no direction and are on neither side above.
    Coupled,
    /// The `OWNS` edges among `In`, so that a hub's owner is found without reading the hub.
    Owners,
    /// Likewise the edges that write or publish.
    Writers,
}

impl Side {
    pub const ALL: [Self; 5] = [
        Self::Out,
        Self::In,
        Self::Coupled,
        Self::Owners,
        Self::Writers,
    ];

    /// The side that only edges of such a kind are on.
    pub(super) fn special_to(kind: &EdgeKind) -> Option<Self> {
        match kind {
            EdgeKind::Coupled => Some(Self::Coupled),
            EdgeKind::Owns => Some(Self::Owners),
            _ => (kind.access() == Access::Writes).then_some(Self::Writers),
        }
    }
}
