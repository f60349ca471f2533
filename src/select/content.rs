//! All that one subject's page says: its direct links, and what lies beyond them.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::direct::DirectLinks;
use super::namesakes::Namesakes;
use super::options::{Detail, Options};
use super::peer_edges::{HubEdges, has_many_dependents, incoming, owners};
use super::rank::{Rank, Ranks, Tier};
use super::reader::{GraphReader, NodeRef};
use super::roles::{is_bystander, is_dead_end, is_endpoint, is_plumbing, is_public_host};
use super::walk::Reach;
use crate::graph::{Ix, Node, is_known, is_stack};

/// Attributes and notes that someone at work on the subject needs before the others.
const PRACTICAL: [&str; 6] = [
    "path",
    "test_command",
    "repo_url",
    "on_call",
    "oncall",
    "runbook",
];

/// The items of one subject's page. A field that is only a rank is that of the subject's own field.
pub struct PageContent<'g> {
    pub subject: NodeRef<'g>,
    pub stack: Rank,
    /// The first of one rank for each gotcha.
    pub gotchas: Rank,
    /// The first of one rank for each reference that did not resolve.
    pub gaps: Rank,
    pub notes: Vec<RankedField<'g, str>>,
    pub attributes: Vec<RankedField<'g, Value>>,
    pub history: Rank,
    pub location: Rank,
    pub diagram: Rank,
    pub direct: DirectLinks<'g>,
    /// By the caller that they come through, and in the order of their ranks.
    pub indirect: Vec<IndirectCaller<'g>>,
    /// In the order of their ranks.
    pub distant: Vec<DistantNode<'g>>,
    pub ranks: Ranks,
    namesakes: Namesakes<'g>,
}

/// A note or an attribute of the subject.
pub struct RankedField<'g, V: ?Sized> {
    pub key: &'g str,
    pub value: &'g V,
    pub rank: Rank,
}

/// A caller of one of the subject's callers.
pub struct IndirectCaller<'g> {
    /// `None` stands for a hub's many callers.
    pub who: Option<NodeRef<'g>>,
    pub via: NodeRef<'g>,
    pub rank: Rank,
}

/// A node that is relevant to the subject, and that no other part of the page names.
pub struct DistantNode<'g> {
    pub who: NodeRef<'g>,
    /// The node before it on its best path.
    pub via: NodeRef<'g>,
    pub detail: Detail,
    pub rank: Rank,
}

impl<'g> PageContent<'g> {
    pub fn of(
        reader: &GraphReader<'g>,
        ix: Ix,
        reached: &[Reach],
        options: Options,
        with_diagram: bool,
    ) -> Self {
        let subject = reader.node_ref(ix);
        let node = subject.node;
        let mut ranks = Ranks::new(options.detail);
        // Within a tier, the order of these fields is the order of keeping.
        let mut content = Self {
            subject,
            stack: ranks.take_if(Tier::Head, Detail::Summary, node.stack().next().is_some()),
            gotchas: ranks.take_many(Tier::Gotchas, Detail::Full, node.gotchas.len()),
            gaps: ranks.take_many(Tier::Gaps, Detail::Summary, node.gaps().len()),
            direct: DirectLinks::of(reader, ix, &mut ranks),
            notes: rank_notes(node, &mut ranks),
            attributes: rank_attributes(node, &mut ranks),
            history: ranks.take_if(Tier::Attributes, Detail::Full, node.history.is_some()),
            location: ranks.take_if(Tier::Attributes, Detail::Full, node.location.is_some()),
            diagram: ranks.take_if(Tier::Diagram, Detail::Minimal, with_diagram),
            indirect: Vec::new(),
            distant: Vec::new(),
            ranks,
            namesakes: Namesakes::default(),
        };
        if options.depth > 1 {
            content.add_indirect_callers(reader);
        }
        let named = content.add_distant_nodes(reader, reached);
        let mut namesakes = Namesakes::among(named.into_values());
        for who in content.other_nodes().map(|(who, _)| who).chain([subject]) {
            if who.page.is_some_and(|page| page.collides) {
                namesakes.place(who.node);
            }
        }
        content.namesakes = namesakes;
        content
    }

    /// The node's name, with where it is if another on the page has that name too.
    pub fn label(&'g self, node: &'g Node) -> &'g str {
        self.namesakes.label(node)
    }

    /// How many nodes the first `items` items name, with the subject.
    pub fn nodes_within(&self, items: usize) -> usize {
        let shown = self.ranks.show(0..items);
        let others: HashSet<Ix> = self
            .other_nodes()
            .filter(|(_, rank)| shown.has(*rank))
            .map(|(who, _)| who.ix)
            .collect();
        others.len() + 1
    }

    /// Each mention of a node other than the subject, with its rank.
    fn other_nodes(&self) -> impl Iterator<Item = (NodeRef<'g>, Rank)> {
        let direct = self.direct.peers().map(|peer| (peer.who, peer.rank));
        let indirect = self
            .indirect
            .iter()
            .filter_map(|caller| Some((caller.who?, caller.rank)));
        let distant = self.distant.iter().map(|node| (node.who, node.rank));
        direct.chain(indirect).chain(distant)
    }

    fn add_indirect_callers(&mut self, reader: &GraphReader<'g>) {
        let callers = &self.direct.callers;
        let mut seen: HashSet<Ix> = callers.iter().map(|peer| peer.who.ix).collect();
        seen.insert(self.subject.ix);
        for same in callers.chunk_by(|a, b| a.who.ix == b.who.ix) {
            let via = same[0].who;
            if is_dead_end(via.node) {
                continue;
            }
            let named = unseen_callers(reader, via.ix, &mut seen)
                .into_iter()
                .map(Some);
            let many = has_many_dependents(reader, via.ix).then_some(None);
            for who in named.chain(many) {
                let rank = self.ranks.take(Tier::Indirect, Detail::Minimal);
                self.indirect.push(IndirectCaller { who, via, rank });
            }
        }
    }

    /// Returns every node that the page then names.
    fn add_distant_nodes(
        &mut self,
        reader: &GraphReader<'g>,
        reached: &[Reach],
    ) -> HashMap<Ix, &'g Node> {
        let mut named: HashMap<Ix, &'g Node> = self
            .other_nodes()
            .map(|(who, _)| (who.ix, who.node))
            .collect();
        named.reserve(reached.len());
        named.insert(self.subject.ix, self.subject.node);
        for reach in reached {
            let who = reader.node_ref(reach.ix);
            let is_inside_another = who.node.is_part() || who.node.whole_id().is_some();
            let is_worth_naming =
                !is_inside_another && !is_plumbing(who.node) && !is_public_host(who.node);
            if is_worth_naming && named.insert(who.ix, who.node).is_none() {
                self.distant.push(DistantNode {
                    who,
                    via: reader.node_ref(service_or_self(reader, reach.via)),
                    detail: Detail::of_distant_node(reach.relevance).min(self.ranks.detail()),
                    rank: self.ranks.take(Tier::Distant, Detail::Minimal),
                });
            }
        }
        named
    }
}

impl<'g, V: ?Sized> RankedField<'g, V> {
    fn new(key: &'g str, value: &'g V, ranks: &mut Ranks) -> Self {
        let tier = if PRACTICAL.contains(&key) {
            Tier::Practical
        } else {
            Tier::Attributes
        };
        Self {
            key,
            value,
            rank: ranks.take(tier, Detail::Full),
        }
    }
}

fn rank_notes<'g>(node: &'g Node, ranks: &mut Ranks) -> Vec<RankedField<'g, str>> {
    node.notes
        .iter()
        .map(|(key, note)| RankedField::new(key, note.as_str(), ranks))
        .collect()
}

fn rank_attributes<'g>(node: &'g Node, ranks: &mut Ranks) -> Vec<RankedField<'g, Value>> {
    node.attributes
        .iter()
        .filter(|(key, value)| is_known(value) && !goes_without_saying(node, key, value))
        .map(|(key, value)| RankedField::new(key, value, ranks))
        .collect()
}

/// What the stack shows, an image that has the node's name, and the usual sort of workload.
fn goes_without_saying(node: &Node, key: &str, value: &Value) -> bool {
    match (key, value.as_str()) {
        (_, None) => false,
        ("image", Some(image)) => image == node.name,
        ("workload", Some(sort)) => sort == "Deployment",
        _ => is_stack(key),
    }
}

/// The service of an endpoint, and any other node itself.
fn service_or_self(reader: &GraphReader<'_>, ix: Ix) -> Ix {
    if is_endpoint(reader.node(ix)) {
        owners(reader, ix).next().unwrap_or(ix)
    } else {
        ix
    }
}

/// The callers of a node that are not yet in `seen`, by name. They are added to it.
fn unseen_callers<'g>(
    reader: &GraphReader<'g>,
    ix: Ix,
    seen: &mut HashSet<Ix>,
) -> Vec<NodeRef<'g>> {
    let mut callers = Vec::new();
    for edge in incoming(reader, ix, HubEdges::Skip) {
        if edge.is_call() && !is_bystander(reader.node(edge.peer)) && seen.insert(edge.peer) {
            callers.push(reader.node_ref(edge.peer));
        }
    }
    callers.sort_by_key(|who| (&who.node.name, who.ix));
    callers
}
