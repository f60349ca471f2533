//! What a change takes away that another service still uses.
//!
//! The new graph says who still uses a thing: a call to a path that nothing serves, a link to a
//! name that nothing declares, a subscriber without a publisher. So a user that was changed along
//! with the thing is never among them.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::succession::{Succession, is_leftover};
use crate::graph::{
    Basis, Citation, Edge, EdgeKind, EndpointShape, GapReason, Graph, Ix, Node, NodeKind,
    RPC_METHOD, Role, Side, Standing,
};

/// How sure it is that something breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Certain,
    Possible,
}

impl Certainty {
    fn unless(is_doubtful: bool) -> Self {
        if is_doubtful {
            Self::Possible
        } else {
            Self::Certain
        }
    }

    fn of(edge: &Edge) -> Self {
        Self::unless(edge.link.is_doubtful())
    }

    /// The certainty that both hold.
    fn and(self, other: Self) -> Self {
        self.max(other)
    }
}

/// The sort of thing that a change has taken away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Endpoint,
    /// The way to an endpoint, through a gateway.
    Route,
    /// The last one of a topic.
    Publisher,
    /// The definition of one.
    Table,
    /// A service, a store or anything else that is reached by its name.
    Name,
}

/// One thing that was taken away, and one service that still uses it.
pub struct Breakage<'g> {
    pub loss: Loss,
    /// In the old graph.
    pub lost: &'g Node,
    /// The service that served, published or defined it.
    pub provider: Option<&'g Node>,
    pub user: &'g Node,
    /// What the user does with it.
    pub kind: &'g EdgeKind,
    /// Where the user does that.
    pub evidence: Vec<&'g Citation>,
    pub certainty: Certainty,
}

/// One sign that a node of the new graph uses what is gone.
struct LingeringUse<'g> {
    user: Ix,
    kind: &'g EdgeKind,
    evidence: Vec<&'g Citation>,
    certainty: Certainty,
}

impl<'g> LingeringUse<'g> {
    /// An edge of the new graph.
    fn of(edge: &'g Edge) -> Self {
        Self {
            user: edge.source,
            kind: edge.kind(),
            evidence: edge.link.evidence().iter().collect(),
            certainty: Certainty::of(edge),
        }
    }
}

/// Something that is gone, with all the signs of its use.
struct Removal<'g> {
    loss: Loss,
    /// In the old graph. Their own use breaks no other service.
    providers: Vec<Ix>,
    /// That it is gone, rather than no longer seen.
    certainty: Certainty,
    uses: Vec<LingeringUse<'g>>,
}

/// `unchanged` are the source files that both graphs were read from, byte for byte.
pub fn breakages<'g>(succession: &Succession<'g>, unchanged: &HashSet<&str>) -> Vec<Breakage<'g>> {
    let search = BreakageSearch::new(succession, unchanged);
    let mut found = Vec::new();
    for ix in succession.old.indices() {
        if let Some(removal) = search.removal_of(ix) {
            found.extend(search.by_user(ix, removal));
        }
    }
    found
}

/// Two graphs, with what it takes to look up the names of the old one in the new.
struct BreakageSearch<'a, 'g> {
    old: &'g Graph,
    new: &'g Graph,
    succession: &'a Succession<'g>,
    unchanged: &'a HashSet<&'a str>,
    /// The nodes of the new graph.
    by_name: HashMap<&'g str, Vec<Ix>>,
    /// The references of the new graph that lead nowhere, by the first label of their hosts.
    dead_hosts: HashMap<&'g str, Vec<(Ix, &'g Citation)>>,
}

impl<'a, 'g> BreakageSearch<'a, 'g> {
    fn new(succession: &'a Succession<'g>, unchanged: &'a HashSet<&'a str>) -> Self {
        let new = succession.new;
        let mut by_name: HashMap<&str, Vec<Ix>> = HashMap::default();
        let mut dead_hosts: HashMap<&str, Vec<_>> = HashMap::default();
        for ix in new.indices() {
            let node = new.node(ix);
            by_name.entry(&node.name).or_default().push(ix);
            for gap in node.gaps() {
                if let GapReason::UndeclaredHost(host) = &gap.reason {
                    let label = host.split('.').next().unwrap_or(host);
                    dead_hosts
                        .entry(label)
                        .or_default()
                        .push((ix, &gap.citation));
                }
            }
        }
        Self {
            old: succession.old,
            new,
            succession,
            unchanged,
            by_name,
            dead_hosts,
        }
    }

    fn removal_of(&self, ix: Ix) -> Option<Removal<'g>> {
        let node = self.old.node(ix);
        if let Some(shape) = EndpointShape::of_node(node) {
            return self.lost_endpoint(ix, &shape);
        }
        match node.role() {
            Some(Role::Table) => self.lost_table(ix).or_else(|| self.lost_name(ix)),
            _ if node.kind == NodeKind::Queue => {
                self.lost_publisher(ix).or_else(|| self.lost_name(ix))
            }
            _ => self.lost_name(ix),
        }
    }

    /// If its service went too, that is the loss.
    fn lost_endpoint(&self, ix: Ix, shape: &EndpointShape) -> Option<Removal<'g>> {
        let node = self.old.node(ix);
        let provider = self.old.server_of(ix)?;
        let server = self.succession.successor(provider)?;
        let is_kept = |own: Ix| EndpointShape::of_node(self.new.node(own)).as_ref() == Some(shape);
        if let Some(kept) = self.succession.successor(ix).filter(|&own| is_kept(own)) {
            return self.lost_route(ix, kept);
        }
        let served: Vec<EndpointShape> =
            self.new.endpoints_of(server).map(|(_, own)| own).collect();
        let is_served = |call: &EndpointShape| served.iter().any(|own| own.serves(call));
        let calls = self.new.edges_on(server, Side::In).filter(|edge| {
            EndpointShape::of_call(&edge.link).is_some_and(|call| {
                let leads_on = is_a_route(edge) && served.iter().any(|own| own.is_below(&call));
                shape.serves(&call) && !is_served(&call) && !leads_on
            })
        });
        let mut uses: Vec<LingeringUse<'g>> = calls.map(LingeringUse::of).collect();
        if !is_served(shape) {
            uses.extend(self.links_to_leftovers(&node.name));
            uses.extend(self.unchanged_uses(ix));
        }
        let ownership = self.old.edges_on(ix, Side::Owners);
        // A service that seems to serve nothing may have moved to a framework that is not read.
        let is_seen = Certainty::unless(served.is_empty());
        Some(Removal {
            loss: Loss::Endpoint,
            providers: vec![provider],
            certainty: ownership.map(Certainty::of).min()?.and(is_seen),
            uses,
        })
    }

    /// The endpoint is still there, and an unchanged call now ends at the gateway before it.
    fn lost_route(&self, ix: Ix, kept: Ix) -> Option<Removal<'g>> {
        let callers = self.new.edges_on(kept, Side::In).map(|edge| edge.source);
        let callers: HashSet<Ix> = callers.collect();
        let has_lost_a_caller = self.old.edges_on(ix, Side::In).any(|edge| {
            let user = self.succession.successor(edge.source);
            user.is_some_and(|user| !callers.contains(&user))
        });
        if !has_lost_a_caller {
            return None;
        }
        let provider = self.old.server_of(ix)?;
        let mut uses = self.unchanged_uses(ix);
        uses.retain(|own| {
            let places = own.evidence.iter();
            let ends: Vec<Ix> = places
                .flat_map(|place| targets_from(self.new, own.user, place))
                .collect();
            !ends.is_empty() && !ends.iter().any(|&end| self.is_among(end, &[provider]))
        });
        Some(Removal {
            loss: Loss::Route,
            providers: vec![provider],
            certainty: Certainty::Certain,
            uses,
        })
    }

    fn lost_publisher(&self, ix: Ix) -> Option<Removal<'g>> {
        let publishers = edges_of_kind(self.old, ix, &EdgeKind::Publishes);
        let was_published = publishers.iter().map(|edge| Certainty::of(edge)).min()?;
        let topic = self.namesake_of(ix)?;
        let remaining = edges_of_kind(self.new, topic, &EdgeKind::Publishes);
        let is_published = remaining.iter().map(|edge| Certainty::of(edge)).min();
        if is_published.is_some_and(|now| now <= was_published) {
            return None;
        }
        let may_be_published = is_published.is_some()
            || !edges_of_kind(self.new, topic, &EdgeKind::Uses).is_empty()
            || publishers.iter().any(|edge| self.has_new_gaps(edge.source));
        let subscribers = edges_of_kind(self.new, topic, &EdgeKind::Subscribes);
        Some(Removal {
            loss: Loss::Publisher,
            providers: publishers.iter().map(|edge| edge.source).collect(),
            certainty: was_published.and(Certainty::unless(may_be_published)),
            uses: subscribers.into_iter().map(LingeringUse::of).collect(),
        })
    }

    fn lost_table(&self, ix: Ix) -> Option<Removal<'g>> {
        let ownership = self.old.edges_on(ix, Side::Owners);
        let was_defined = ownership.clone().map(Certainty::of).min()?;
        let providers: Vec<Ix> = ownership.map(|edge| edge.source).collect();
        let table = self.namesake_of(ix)?;
        if self.new.edges_on(table, Side::Owners).len() > 0 {
            return None;
        }
        let edges = self.new.edges_on(table, Side::In);
        // If its owner goes on using it, the schema has most likely moved out of sight.
        let is_still_own = edges
            .clone()
            .any(|edge| self.is_among(edge.source, &providers));
        Some(Removal {
            loss: Loss::Table,
            providers,
            certainty: was_defined.and(Certainty::unless(is_still_own)),
            uses: edges.map(LingeringUse::of).collect(),
        })
    }

    fn lost_name(&self, ix: Ix) -> Option<Removal<'g>> {
        let node = self.old.node(ix);
        // These are in a graph only for as long as somebody names them.
        let is_only_named = node.standing != Standing::Declared
            || node.is_external()
            || node.is_found_part()
            || node.whole_id().is_some() && !node.is_part();
        let successor = self.succession.successor(ix);
        if is_only_named || successor.is_some_and(|own| self.new.node(own).name == node.name) {
            return None;
        }
        let mut uses = Vec::new();
        for name in node.other_names().iter().chain([&node.name]) {
            uses.extend(self.links_to_leftovers(name));
            uses.extend(self.references_to(name, ix));
        }
        if successor.is_none() {
            uses.extend(with_endpoints(self.old, ix).flat_map(|own| self.unchanged_uses(own)));
        }
        self.doubt_leftover_settings(ix, &mut uses);
        let is_needless = matches!(node.role(), Some(Role::Telemetry | Role::Tool));
        Some(Removal {
            loss: Loss::Name,
            providers: vec![ix],
            certainty: Certainty::unless(is_needless),
            uses,
        })
    }

    /// A setting that still names what is gone may be idle, if the code that used it has changed.
    fn doubt_leftover_settings(&self, lost: Ix, uses: &mut [LingeringUse<'g>]) {
        let edges = with_endpoints(self.old, lost).flat_map(|own| self.old.edges_on(own, Side::In));
        let mut has_changed: HashMap<Ix, bool> = HashMap::default();
        for edge in edges {
            let Some(user) = self.succession.successor(edge.source) else {
                continue;
            };
            for place in edge.link.evidence().iter().filter(|own| is_in_code(own)) {
                *has_changed.entry(user).or_insert(true) &= !self.unchanged.contains(place.file());
            }
        }
        for own in uses
            .iter()
            .filter(|own| own.evidence.iter().any(|own| is_in_code(own)))
        {
            has_changed.remove(&own.user);
        }
        for own in uses
            .iter_mut()
            .filter(|own| has_changed.get(&own.user) == Some(&true))
        {
            own.certainty = Certainty::Possible;
        }
    }

    /// The table or topic of the new graph that has the name of an old one.
    fn namesake_of(&self, ix: Ix) -> Option<Ix> {
        let node = self.old.node(ix);
        let successor = self.succession.successor(ix);
        successor.filter(|&own| self.new.node(own).name == node.name)
    }

    fn links_to_leftovers(&self, name: &str) -> impl Iterator<Item = LingeringUse<'g>> {
        let new = self.new;
        let namesakes = self.by_name.get(name).into_iter().flatten();
        namesakes
            .filter(move |&&ix| is_leftover(new.node(ix)))
            .flat_map(move |&ix| new.edges_on(ix, Side::In))
            .map(LingeringUse::of)
    }

    /// The references to a host that led to the lost node, and now lead nowhere.
    fn references_to(&self, host: &str, lost: Ix) -> Vec<LingeringUse<'g>> {
        let mut uses = Vec::new();
        for &(user, citation) in self.dead_hosts.get(host).into_iter().flatten() {
            let before = with_endpoints(self.old, lost)
                .flat_map(|own| self.old.edges_on(own, Side::In))
                .filter(|edge| self.succession.successor(edge.source) == Some(user));
            if let Some(edge) = before.min_by_key(|edge| Certainty::of(edge)) {
                uses.push(LingeringUse {
                    user,
                    evidence: vec![citation],
                    ..LingeringUse::of(edge)
                });
            }
        }
        uses
    }

    /// The links to a lost node that were made by files that are still as they were.
    fn unchanged_uses(&self, lost: Ix) -> Vec<LingeringUse<'g>> {
        let mut uses = Vec::new();
        for edge in self.old.edges_on(lost, Side::In) {
            let Some(user) = self.succession.successor(edge.source) else {
                continue;
            };
            for place in edge.link.evidence() {
                if self.unchanged.contains(place.file())
                    && let Some(certainty) = self.is_stranded(edge, user, place)
                {
                    uses.push(LingeringUse {
                        user,
                        kind: edge.kind(),
                        evidence: vec![place],
                        certainty: certainty.and(Certainty::of(edge)),
                    });
                }
            }
        }
        uses
    }

    /// Whether a place that made an edge of the old graph now misses its target. That is certain
    /// if it gets as far as before, to the service or to a gateway, or if it names a gRPC method.
    /// If it leads nowhere at all, something else may have turned it off.
    fn is_stranded(&self, before: &Edge, user: Ix, place: &Citation) -> Option<Certainty> {
        let others: Vec<Ix> = targets_from(self.old, before.source, place)
            .chain(self.old.server_of(before.target))
            .filter(|&ix| ix != before.target)
            .collect();
        let now: Vec<Ix> = targets_from(self.new, user, place)
            .filter(|&ix| !is_leftover(self.new.node(ix)))
            .collect();
        if now.iter().any(|&ix| !self.is_among(ix, &others)) {
            return None;
        }
        let server = self.old.server_of(before.target);
        let has_server = server.is_some_and(|ix| self.succession.successor(ix).is_some());
        let is_rpc = self.old.node(before.target).attribute("method") == Some(RPC_METHOD);
        let gets_as_far = is_rpc || !now.is_empty();
        Some(Certainty::unless(!(has_server && gets_as_far)))
    }

    /// Whether a node of the old graph now has more references that could not be followed.
    fn has_new_gaps(&self, old: Ix) -> bool {
        let successor = self.succession.successor(old);
        let before = self.old.node(old).gaps().len();
        successor.is_some_and(|new| self.new.node(new).gaps().len() > before)
    }

    fn is_among(&self, new: Ix, old: &[Ix]) -> bool {
        old.iter()
            .any(|&ix| self.succession.successor(ix) == Some(new))
    }

    /// One breakage for each user, from the surest of its uses.
    fn by_user(&self, lost: Ix, removal: Removal<'g>) -> Vec<Breakage<'g>> {
        let mut breakages: BTreeMap<Ix, Breakage<'g>> = BTreeMap::new();
        let mut uses = removal.uses;
        uses.sort_by_key(|own| own.certainty);
        for own in uses {
            let mut others = removal.providers.iter();
            let Some(&provider) = others.find(|&&ix| !self.is_among(own.user, &[ix])) else {
                continue;
            };
            let user = self.new.node(own.user);
            let is_needed = Certainty::unless(user.role() == Some(Role::Tool));
            let certainty = own.certainty.and(removal.certainty).and(is_needed);
            let breakage = breakages.entry(own.user).or_insert(Breakage {
                loss: removal.loss,
                lost: self.old.node(lost),
                provider: (provider != lost).then(|| self.old.node(provider)),
                user,
                kind: own.kind,
                evidence: Vec::new(),
                certainty,
            });
            if breakage.certainty == certainty {
                breakage.evidence.extend(own.evidence);
                breakage.evidence.sort_unstable();
                breakage.evidence.dedup();
            }
        }
        breakages.into_values().collect()
    }
}

fn is_in_code(place: &Citation) -> bool {
    place.basis() == Basis::Code
}

/// Whether a gateway passes on all that starts with the edge's path, and does not call that.
fn is_a_route(edge: &Edge) -> bool {
    let mut bases = edge.link.evidence().iter().map(Citation::basis);
    edge.link.method.is_none()
        && bases.any(|own| matches!(own, Basis::Settings | Basis::Description))
}

fn edges_of_kind<'g>(graph: &'g Graph, target: Ix, kind: &EdgeKind) -> Vec<&'g Edge> {
    let edges = graph.edges_on(target, Side::In);
    edges.filter(|edge| *edge.kind() == *kind).collect()
}

/// What one place of a node's leads to.
fn targets_from(graph: &Graph, source: Ix, place: &Citation) -> impl Iterator<Item = Ix> {
    graph
        .edges_on(source, Side::Out)
        .filter(move |edge| edge.link.evidence().contains(place))
        .map(|edge| edge.target)
}

/// A node's endpoints, and then itself.
fn with_endpoints(graph: &Graph, ix: Ix) -> impl Iterator<Item = Ix> {
    graph.endpoints_of(ix).map(|(own, _)| own).chain([ix])
}
