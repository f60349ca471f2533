//! Services that run one program under many commands, and are told together.

use foldhash::{HashMap, HashSet};

use crate::graph::{Node, NodeKind};

/// Fewer services than this are told one by one.
const FEWEST_MEMBERS: usize = 3;
/// A list of up to this many names is worth reading whole.
const SHORT_LIST: usize = 6;

/// What the members of a family have in common: an image, a folder, or both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageFamily<'g> {
    image_hash: Option<&'g str>,
    folder: Option<&'g str>,
}

impl<'g> ImageFamily<'g> {
    pub fn of(node: &'g Node) -> Option<Self> {
        let image_hash = node.provenance.as_ref()?.image_hash.as_deref();
        // Unrelated programs are often built from the top of a repository.
        let folder = node.attribute("path").filter(|folder| *folder != ".");
        let is_known = node.kind == NodeKind::Service && image_hash.or(folder).is_some();
        is_known.then_some(Self { image_hash, folder })
    }

    /// The family that two nodes are both of, if any.
    pub fn shared_by(one: &'g Node, other: &'g Node) -> Option<Self> {
        Self::of(one).filter(|family| Self::of(other) == Some(*family))
    }

    pub fn has_image(self) -> bool {
        self.image_hash.is_some()
    }

    /// What is shared, to follow "3 services".
    pub fn bond(self) -> &'static str {
        match self.image_hash {
            Some(_) => "of one image",
            None => "of one code base",
        }
    }
}

/// One node that is named in place of its family, or for itself alone.
#[derive(Clone, Copy, PartialEq)]
pub struct FamilyHead<'g> {
    pub node: &'g Node,
    /// How many others it stands for.
    pub kin: usize,
}

/// Of a long list, each family by the member with the plainest name.
pub fn family_heads<'g>(nodes: &[&'g Node]) -> Vec<FamilyHead<'g>> {
    // Large graphs are stated, and have no families.
    if nodes.len() <= SHORT_LIST || nodes.iter().all(|node| node.provenance.is_none()) {
        return Vec::from_iter(nodes.iter().map(|&node| FamilyHead { node, kin: 0 }));
    }
    let mut heads = Vec::new();
    for members in in_families(nodes, |node| node) {
        let kin = members.len() - 1;
        let plainest = members.into_iter().min_by_key(|node| node.name.len());
        heads.extend(plainest.map(|node| FamilyHead { node, kin }));
    }
    heads
}

/// The items in their order, but each family's together where its first is. Any other is alone.
pub fn in_families<'g, T: Copy>(items: &[T], node_of: impl Fn(T) -> &'g Node) -> Vec<Vec<T>> {
    let families = Vec::from_iter(items.iter().map(|&item| ImageFamily::of(node_of(item))));
    let mut counts: HashMap<ImageFamily<'g>, usize> = HashMap::default();
    let mut seen: HashSet<*const Node> = HashSet::default();
    for (&item, family) in items.iter().zip(&families) {
        if let Some(family) = family.filter(|_| seen.insert(node_of(item))) {
            *counts.entry(family).or_default() += 1;
        }
    }
    counts.retain(|_, members| *members >= FEWEST_MEMBERS);
    let mut groups: Vec<Vec<T>> = Vec::with_capacity(items.len());
    let mut positions: HashMap<ImageFamily<'g>, usize> = HashMap::default();
    for (&item, family) in items.iter().zip(families) {
        let position = match family.filter(|own| counts.contains_key(own)) {
            Some(family) => *positions.entry(family).or_insert(groups.len()),
            None => groups.len(),
        };
        match groups.get_mut(position) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
