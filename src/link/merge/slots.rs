//! The nodes of the merged graph, and the ids and names that lead to each.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use crate::facts::{Naming, StatedGraph};
use crate::graph::{
    Coverage, DEFAULT_NAMESPACE, Node, NodeKind, Role, Standing, ambiguous, split_id,
};
use crate::problem::{Place, Problem, Result};
use crate::text::{self, Text};

/// The position of a node while the graphs are merged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(pub usize);

/// The position of a graph among those that are merged.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GraphNumber(pub usize);

/// One node of the merged graph.
struct Slot {
    node: Arc<Node>,
    /// How the graph that introduced the node names things.
    naming: Naming,
    /// The last graph that declared it.
    origin: GraphNumber,
    /// The slot that an alias has made it part of.
    joined: Option<SlotId>,
}

/// All nodes so far.
pub struct Slots<'a> {
    slots: Vec<Slot>,
    by_id: HashMap<&'a str, SlotId>,
    /// These two are empty when every graph states its ids.
    by_name: HashMap<&'a str, Vec<SlotId>>,
    by_other_name: HashMap<&'a str, Vec<SlotId>>,
    uses_names: bool,
    /// The nodes that only edges name, each with the first such edge.
    pub undeclared: Vec<(SlotId, &'a Place)>,
}

impl<'a> Slots<'a> {
    pub fn new(graphs: &[&StatedGraph]) -> Self {
        let count = graphs.iter().map(|graph| graph.nodes.len()).sum();
        let has_one_inferred = matches!(graphs, [only] if only.naming == Naming::Derived);
        Self {
            slots: Vec::with_capacity(count),
            by_id: HashMap::with_capacity(count),
            by_name: HashMap::new(),
            by_other_name: HashMap::new(),
            uses_names: !has_one_inferred
                && graphs.iter().any(|graph| graph.naming != Naming::Stated),
            undeclared: Vec::new(),
        }
    }

    /// The slot that the next new node gets.
    pub fn next(&self) -> SlotId {
        SlotId(self.slots.len())
    }

    pub fn can_match_names(&self) -> bool {
        self.uses_names && !self.slots.is_empty()
    }

    pub fn node(&self, slot: SlotId) -> &Node {
        &self.slots[slot.0].node
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        self.slots.iter().map(|slot| &*slot.node)
    }

    pub fn by_id(&self, id: &str) -> Option<SlotId> {
        self.by_id.get(id).copied()
    }

    /// The slot itself, or the one that an alias has made it part of.
    pub fn current(&self, slot: SlotId) -> SlotId {
        self.slots[slot.0].joined.unwrap_or(slot)
    }

    pub fn add(&mut self, node: Arc<Node>, naming: Naming, origin: GraphNumber) -> SlotId {
        let slot = self.next();
        self.slots.push(Slot {
            node,
            naming,
            origin,
            joined: None,
        });
        slot
    }

    /// Makes a node's id and names lead to a slot.
    pub fn index(&mut self, node: &'a Node, slot: SlotId) {
        self.by_id.insert(&node.id, slot);
        if !self.uses_names {
            return;
        }
        add_once(self.by_name.entry(&node.name).or_default(), slot);
        for name in node.other_names() {
            add_once(self.by_other_name.entry(name).or_default(), slot);
        }
    }

    pub fn start_from(&mut self, slot: SlotId, first: Option<&Arc<Node>>) {
        if let Some(first) = first {
            self.slots[slot.0].node = first.clone();
        }
    }

    /// Merges a later declaration into a slot's node.
    pub fn absorb(&mut self, slot: SlotId, later: &Node, naming: Naming, origin: GraphNumber) {
        let slot = &mut self.slots[slot.0];
        let node = Arc::make_mut(&mut slot.node);
        // Traces and Compose call everything a service, and so may people. Only an entry by id
        // insists on it.
        let insists = naming == Naming::Written && later.id == node.id;
        let knows_better = later.kind != NodeKind::Service && later.standing == Standing::Declared;
        // A typo such as `[services.cart]` must not cost the service its page.
        if (insists || knows_better || node.standing == Standing::Undeclared)
            && later.kind.meant().is_none()
        {
            node.kind = later.kind.clone();
        }
        let has_own_name = split_id(&later.id).is_none_or(|(_, _, name)| name != later.name);
        if naming == Naming::Stated && has_own_name && later.name != later.id {
            node.name = later.name.clone();
        }
        node.absorb(later);
        slot.origin = origin;
    }

    /// The slot that a node of a later graph means. `namesakes` are that graph's nodes of its
    /// name, and slots from `first_new` on are that graph's too.
    pub fn same_as(
        &self,
        node: &Node,
        namesakes: Option<&[&Node]>,
        naming: Naming,
        first_new: SlotId,
    ) -> Result<Option<SlotId>> {
        let (None, Some(namesakes)) = (self.by_id(&node.id), namesakes) else {
            return Ok(self.by_id(&node.id));
        };
        if namesakes
            .iter()
            .any(|other| other.kind == node.kind && other.id != node.id)
        {
            return Ok(None);
        }
        let mut earlier = self.called(&node.name);
        earlier.retain(|&slot| {
            slot < first_new
                && (naming != Naming::Stated || self.slots[slot.0].naming != Naming::Stated)
        });
        if naming == Naming::Exported {
            earlier.retain(|&slot| !is_local_namesake(node, self.node(slot)));
        }
        let mut matches = self.of_kind(&earlier, &node.kind);
        if matches.is_empty() && namesakes.len() == 1 && !node.is_part() {
            let was_guessed = |slot: &SlotId| {
                let is_guess = |naming| matches!(naming, Naming::Derived | Naming::Exported);
                is_guess(self.slots[slot.0].naming) || is_guess(naming)
            };
            matches = earlier
                .into_iter()
                .filter(|slot| was_guessed(slot) && !self.node(*slot).is_part())
                .collect();
        }
        if matches.is_empty() && naming == Naming::Written {
            let by_other_name = self
                .by_other_name(&node.id)
                .or_else(|| self.by_other_name(&node.name));
            return Ok(
                by_other_name.filter(|&slot| slot < first_new && self.node(slot).kind == node.kind)
            );
        }
        match self.one_of(&node.name, &matches) {
            Err(_) if naming != Naming::Written => Ok(None),
            outcome => outcome,
        }
    }

    /// The node that a person means by an id or a name. Of several, the usual kind wins.
    pub fn find(&self, word: &str, usual: Option<&NodeKind>) -> Result<Option<SlotId>> {
        if let Some(slot) = self.by_id(word) {
            return Ok(Some(slot));
        }
        let namesakes = self.called(word);
        match usual.map(|kind| self.of_kind(&namesakes, kind)).as_deref() {
            _ if namesakes.is_empty() => Ok(self.by_other_name(word)),
            Some([only]) => Ok(Some(*only)),
            _ => self.one_of(word, &namesakes),
        }
    }

    /// The slot for one end of an edge, which is a new one if nothing declares that end.
    pub fn end(
        &mut self,
        word: &'a Text,
        usual: NodeKind,
        naming: Naming,
        origin: GraphNumber,
        place: &'a Place,
    ) -> Result<SlotId> {
        let found = match naming {
            Naming::Written => self
                .find(word, Some(&usual))
                .map_err(|problem| problem.at(place))?,
            _ => self.by_id(word),
        };
        if let Some(slot) = found {
            return Ok(slot);
        }
        let mut node = match (naming, split_id(word)) {
            (Naming::Written, None) => Node::new(usual, DEFAULT_NAMESPACE, word),
            // Edges of different kinds may name it, and their order must not decide what it is.
            _ => Node::from_id(word, NodeKind::Service),
        };
        node.standing = Standing::Undeclared;
        let slot = self.add(Arc::new(node), naming, origin);
        self.by_id.insert(word, slot);
        self.undeclared.push((slot, place));
        Ok(slot)
    }

    pub fn join_aliases(&mut self, aliases: &BTreeMap<String, Vec<String>>) {
        let mut kept_names: HashMap<&str, &str> = HashMap::new();
        for (name, others) in aliases {
            kept_names.extend(
                others
                    .iter()
                    .chain([name])
                    .map(|other| (other.as_str(), name.as_str())),
            );
        }
        let mut groups: BTreeMap<&str, Vec<SlotId>> = BTreeMap::new();
        for (position, node) in self.nodes().enumerate() {
            let by_name = kept_names
                .get(node.name.as_str())
                .filter(|_| node.kind != NodeKind::Api && !node.is_found_part());
            if let Some(name) = kept_names.get(node.id.as_str()).or(by_name) {
                groups.entry(name).or_default().push(SlotId(position));
            }
        }
        for (name, mut group) in groups {
            group.sort_by_key(|&slot| (self.slots[slot.0].origin, self.node(slot).id.clone()));
            for other in &group[1..] {
                let Slot { node, origin, .. } = &self.slots[other.0];
                self.absorb(group[0], &node.clone(), Naming::Derived, *origin);
                self.slots[other.0].joined = Some(group[0]);
            }
            Arc::make_mut(&mut self.slots[group[0].0].node).name = text::clean(name);
        }
    }

    pub fn into_nodes(self) -> Vec<Option<Arc<Node>>> {
        self.slots
            .into_iter()
            .map(|slot| slot.joined.is_none().then_some(slot.node))
            .collect()
    }

    fn called(&self, name: &str) -> Vec<SlotId> {
        self.by_name.get(name).cloned().unwrap_or_default()
    }

    fn by_other_name(&self, name: &str) -> Option<SlotId> {
        match self.by_other_name.get(name)?[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    fn of_kind(&self, slots: &[SlotId], kind: &NodeKind) -> Vec<SlotId> {
        slots
            .iter()
            .copied()
            .filter(|&slot| self.node(slot).kind == *kind)
            .collect()
    }

    /// The one that a name means. What forge finds in code or in an export comes and goes without
    /// the user's doing, so it never makes a name ambiguous.
    fn one_of(&self, name: &str, slots: &[SlotId]) -> Result<Option<SlotId>, Problem> {
        let is_from_code = |node: &Node| {
            node.provenance
                .as_ref()
                .is_some_and(|known| node.is_part() || known.coverage == Some(Coverage::CodeOnly))
        };
        let settled: Vec<SlotId> = slots
            .iter()
            .copied()
            .filter(|&slot| !is_from_code(self.node(slot)))
            .filter(|&slot| self.slots[slot.0].naming != Naming::Exported)
            .collect();
        match (slots, &settled[..]) {
            ([only], _) | (_, [only]) => Ok(Some(*only)),
            (_, []) => Ok(None),
            _ => Err(ambiguous(name, settled.iter().map(|&slot| self.node(slot)))),
        }
    }
}

/// Two repositories may each have a `GET /health`, or a table `users`.
fn is_local_namesake(exported: &Node, namesake: &Node) -> bool {
    let is_local = exported.kind == NodeKind::Api || exported.role() == Some(Role::Table);
    is_local && exported.standing == Standing::Declared && namesake.standing == Standing::Declared
}

fn add_once(slots: &mut Vec<SlotId>, slot: SlotId) {
    if slots.last() != Some(&slot) && !slots.iter().take(64).any(|known| *known == slot) {
        slots.push(slot);
    }
}
