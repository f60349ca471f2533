//! The nodes and edges of the last graph. After a save, nearly all are needed again as they are.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::edges::{EdgeReason, edges_from};
use super::{component, inner};
use crate::facts::{KindClaim, Product, StatedEdge};
use crate::graph::{EdgeKind, Gap, Node};
use crate::link::connection::Grounds;
use crate::link::parts::Part;
use crate::link::system::{Component, Presence, System};
use crate::text::Text;

/// What was last emitted from one groundwork, with what each thing was made from.
#[derive(Default)]
pub struct Emitted {
    /// By component.
    components: Vec<Option<KnownComponent>>,
    /// By the component that they start from.
    edges: Vec<KnownEdges>,
    parts: HashMap<Part, Arc<Node>>,
    /// The nodes that those parts could lie in.
    holders: Vec<Arc<Node>>,
}

/// A node, with all of its component that the groundwork leaves open.
struct KnownComponent {
    node: Arc<Node>,
    name: Text,
    namespace: Text,
    presence: Presence,
    product: Product,
    gaps: Vec<Gap>,
}

/// The edges from one node.
#[derive(Default)]
struct KnownEdges {
    edges: Vec<Arc<StatedEdge>>,
    source: Text,
    reasons: Vec<KnownReason>,
}

/// An [`EdgeReason`] that outlives its graph.
struct KnownReason {
    target: Arc<Node>,
    kind: EdgeKind,
    grounds: Arc<Grounds>,
    is_to_a_part: bool,
}

impl Emitted {
    /// The node of each component in turn.
    pub fn nodes_of_components(
        &mut self,
        system: &System<'_>,
        kinds: &[KindClaim],
    ) -> Vec<Arc<Node>> {
        self.components.resize_with(kinds.len(), || None);
        let all = (&mut self.components, system.components(), kinds).into_par_iter();
        let nodes = all.map(|(known, component, KindClaim { product, .. })| {
            known.take_if(|known| !known.is_of(component, product));
            let known = known.get_or_insert_with(|| KnownComponent::new(component, product));
            known.node.clone()
        });
        nodes.collect()
    }

    /// The node of each part in turn. `nodes` are by component, and `databases` are the logical
    /// ones that are in the graph.
    pub fn nodes_of_parts(
        &mut self,
        parts: &[Part],
        nodes: &[Arc<Node>],
        databases: &[Arc<Node>],
    ) -> Vec<Arc<Node>> {
        let holders = [nodes, databases].concat();
        if !names_of(&holders).eq(names_of(&self.holders)) || self.parts.len() > 2 * parts.len() {
            self.parts.clear();
        }
        self.holders = holders;
        let databases: HashSet<&str> = databases.iter().map(|node| node.id.as_str()).collect();
        let unknown = parts
            .par_iter()
            .filter(|part| !self.parts.contains_key(part));
        let new = unknown.map(|part| {
            let node = inner::node_of(part, nodes, |id| databases.contains(id));
            (part.clone(), Arc::new(node))
        });
        self.parts.extend(new.collect::<Vec<_>>());
        parts.iter().map(|part| self.parts[part].clone()).collect()
    }

    /// The edges from each component in turn.
    pub fn edges(
        &mut self,
        nodes: &[Arc<Node>],
        reasons: &[Vec<EdgeReason<'_>>],
    ) -> impl Iterator<Item = &[Arc<StatedEdge>]> {
        self.edges.resize_with(nodes.len(), KnownEdges::default);
        let all = (&mut self.edges, nodes, reasons).into_par_iter();
        all.filter(|(known, source, reasons)| !known.are_of(source, reasons))
            .for_each(|(known, source, reasons)| *known = KnownEdges::new(source, reasons));
        self.edges.iter().map(|known| &known.edges[..])
    }
}

/// All that the node of a part has from the node that it lies in.
fn names_of(holders: &[Arc<Node>]) -> impl Iterator<Item = [&Text; 2]> {
    holders.iter().map(|node| [&node.id, &node.name])
}

impl KnownComponent {
    fn new(component: &Component<'_>, product: &Product) -> Self {
        Self {
            node: component::node_of(component, product).into(),
            name: component.name.clone(),
            namespace: component.namespace.clone(),
            presence: component.presence,
            product: product.clone(),
            gaps: component.gaps.clone(),
        }
    }

    fn is_of(&self, component: &Component<'_>, product: &Product) -> bool {
        self.name == component.name
            && self.namespace == component.namespace
            && self.presence == component.presence
            && self.product == *product
            && self.gaps == component.gaps
    }
}

impl KnownEdges {
    fn new(source: &Node, reasons: &[EdgeReason<'_>]) -> Self {
        Self {
            edges: edges_from(source, reasons),
            source: source.id.clone(),
            reasons: reasons.iter().map(KnownReason::new).collect(),
        }
    }

    fn are_of(&self, source: &Node, reasons: &[EdgeReason<'_>]) -> bool {
        let known = self.reasons.iter().map(KnownReason::as_reason);
        self.source == source.id && known.eq(reasons.iter().copied())
    }
}

impl KnownReason {
    fn new(reason: &EdgeReason<'_>) -> Self {
        Self {
            target: reason.target.clone(),
            kind: reason.kind.clone(),
            grounds: reason.grounds.clone(),
            is_to_a_part: reason.is_to_a_part,
        }
    }

    fn as_reason(&self) -> EdgeReason<'_> {
        EdgeReason {
            target: &self.target,
            kind: &self.kind,
            grounds: &self.grounds,
            is_to_a_part: self.is_to_a_part,
        }
    }
}
