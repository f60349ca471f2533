//! How selection reads the graph for the files of one service. It records what was read, so that
//! the engine can tell which of them an edit touches without knowing how they are selected.

use std::cell::RefCell;

use fixedbitset::FixedBitSet;

use crate::graph::{Edge, Graph, Ix, Node, Rules, Side};
use crate::text::Text;

/// The part of a node that is read, and that changes, as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Links,
    Dependents,
    Couplings,
    Owners,
    Writers,
    /// All about the node but its edges.
    Fields,
}

impl Aspect {
    pub const ALL: [Self; 6] = [
        Self::Links,
        Self::Dependents,
        Self::Couplings,
        Self::Owners,
        Self::Writers,
        Self::Fields,
    ];

    pub fn of(side: Side) -> Self {
        match side {
            Side::Out => Self::Links,
            Side::In => Self::Dependents,
            Side::Coupled => Self::Couplings,
            Side::Owners => Self::Owners,
            Side::Writers => Self::Writers,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Links => "links",
            Self::Dependents => "dependents",
            Self::Couplings => "couplings",
            Self::Owners => "owners",
            Self::Writers => "writers",
            Self::Fields => "fields",
        }
    }
}

/// One aspect of one node.
#[derive(Clone, Copy)]
pub struct NodeAspect {
    pub ix: Ix,
    pub aspect: Aspect,
}

impl NodeAspect {
    /// Its position among all aspects of all nodes.
    fn position(self) -> usize {
        self.ix.at() * Aspect::ALL.len() + self.aspect as usize
    }

    fn at(position: usize) -> Self {
        Self {
            ix: Ix::new(position / Aspect::ALL.len()),
            aspect: Aspect::ALL[position % Aspect::ALL.len()],
        }
    }
}

/// What the files of a node are called, if it has some.
#[derive(Clone, Debug, Hash)]
pub struct PageName {
    pub stem: Text,
    pub has_markdown: bool,
    /// Another node would have had the same stem, so the name alone may not find this one.
    pub collides: bool,
}

/// A node as documents refer to it.
#[derive(Clone, Copy)]
pub struct NodeRef<'g> {
    pub ix: Ix,
    pub node: &'g Node,
    pub page: Option<&'g PageName>,
}

impl<'g> NodeRef<'g> {
    /// The stem of the page to link to.
    pub fn link(&self) -> Option<&'g str> {
        let page = self.page?;
        page.has_markdown.then_some(page.stem.as_str())
    }
}

/// A graph, with a record of what has been read of it.
pub struct GraphReader<'g> {
    graph: &'g Graph,
    /// By node; empty outside the folder.
    pages: &'g [Option<PageName>],
    /// By [`NodeAspect::position`]; `None` if nobody will ask.
    read: Option<RefCell<FixedBitSet>>,
}

impl<'g> GraphReader<'g> {
    /// One that keeps no record.
    pub fn new(graph: &'g Graph, pages: &'g [Option<PageName>]) -> Self {
        Self {
            graph,
            pages,
            read: None,
        }
    }

    /// One that can tell afterwards what was read.
    pub fn recording(graph: &'g Graph, pages: &'g [Option<PageName>]) -> Self {
        let read = RefCell::new(FixedBitSet::with_capacity(
            graph.indices().len() * Aspect::ALL.len(),
        ));
        Self {
            graph,
            pages,
            read: Some(read),
        }
    }

    pub fn rules(&self) -> &'g Rules {
        self.graph.rules()
    }

    pub fn node_ref(&self, ix: Ix) -> NodeRef<'g> {
        NodeRef {
            ix,
            node: self.node(ix),
            page: self.pages.get(ix.at()).and_then(Option::as_ref),
        }
    }

    pub fn node(&self, ix: Ix) -> &'g Node {
        self.record(ix, Aspect::Fields);
        self.graph.node(ix)
    }

    pub fn is_crowded(&self, ix: Ix, side: Side) -> bool {
        self.record(ix, Aspect::Fields);
        self.graph.is_crowded(ix, side)
    }

    pub fn may_have_unseen_users(&self, ix: Ix) -> bool {
        self.record(ix, Aspect::Fields);
        self.graph.may_have_unseen_users(ix)
    }

    pub fn edges(&self, ix: Ix, side: Side) -> impl ExactSizeIterator<Item = &'g Edge> + use<'g> {
        self.record(ix, Aspect::of(side));
        self.graph.edges_on(ix, side)
    }

    /// The edges of a side, unless it is a hub's.
    pub fn few_edges(&self, ix: Ix, side: Side) -> impl Iterator<Item = &'g Edge> + use<'g> {
        let is_few = !self.is_crowded(ix, side);
        is_few.then(|| self.edges(ix, side)).into_iter().flatten()
    }

    /// The incoming edges of a node; of a hub, only those of its owners and writers.
    pub fn users(&self, ix: Ix) -> impl Iterator<Item = &'g Edge> {
        let sides: &[Side] = if self.is_crowded(ix, Side::In) {
            &[Side::Owners, Side::Writers]
        } else {
            &[Side::In]
        };
        sides.iter().flat_map(move |&side| self.few_edges(ix, side))
    }

    /// What was read.
    pub(super) fn into_aspects(self) -> impl Iterator<Item = NodeAspect> {
        let read = self.read.unwrap_or_default().into_inner();
        read.into_ones().map(NodeAspect::at)
    }

    fn record(&self, ix: Ix, aspect: Aspect) {
        if let Some(read) = &self.read {
            read.borrow_mut()
                .insert(NodeAspect { ix, aspect }.position());
        }
    }
}
