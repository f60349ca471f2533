//! What a flowchart shows. An item is one node with its arrows to the nodes before it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::label::most_characters;
use crate::graph::{Node, NodeKind};
use crate::render::markdown::telling_stack;
use crate::render::records::standing;
use crate::render::style::MermaidStyle;
use crate::text::{self, Text};

// Hosts refuse diagrams of more than 500 edges or 50,000 characters. These leave room for the
// frame.
const MAX_ARROWS: usize = 480;
const MAX_CHARACTERS: usize = 46_000;
// The characters of a line beside its ids and labels.
const SHAPE_SYNTAX: usize = 40;
const ARROW_SYNTAX: usize = 16;
/// How much of a node's name its Mermaid id has.
const ID_LETTERS: usize = 32;
const ID_HASH_DIGITS: usize = 8;

/// Why a node stands out from the others of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Focus,
    Added,
    Removed,
}

/// How an arrow is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stroke {
    Solid,
    /// For what is only possible, and for an access to another's data. Its words say which.
    Dotted,
    /// Dotted, without a head.
    Undirected,
    Thick,
    /// Solid, with a head at each end.
    BothWays,
}

/// A shape's position in one picture. The lesser is kept longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShapeIx(pub usize);

/// One node as it is drawn.
pub struct Shape<'a> {
    pub node: &'a Node,
    pub id: Text,
    /// Its name, with where it is if another shape has that name too.
    pub label: Text,
    /// The line under its name; may be empty.
    pub caption: String,
    pub mark: Option<Mark>,
}

impl Shape<'_> {
    pub fn name_after_team(&mut self, name: &str, services: usize) {
        self.id = plain_id(name);
        self.label = name.into();
        self.caption = text::counted(services, "service");
    }
}

/// A line between two shapes. Parallel edges of one stroke are one arrow with several words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrow {
    pub source: ShapeIx,
    pub target: ShapeIx,
    pub stroke: Stroke,
}

impl Arrow {
    /// The position of the shape with which it comes and goes.
    pub fn later_end(self) -> usize {
        self.source.max(self.target).0
    }
}

/// How an overview would fit a page if it ran sideways. Other pictures count as roomy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    Roomy,
    /// It needs less space between its shapes.
    Crowded,
    /// It is too wide even then, and narrower if it runs downward.
    Deep,
}

/// A flowchart.
pub struct Picture<'a> {
    pub(super) style: MermaidStyle,
    /// It shows a whole system or a team, with its shapes sorted by kind.
    pub(super) is_overview: bool,
    pub(super) spread: Spread,
    pub(super) shapes: Vec<Shape<'a>>,
    /// Each with its words.
    pub(super) arrows: BTreeMap<Arrow, Vec<Text>>,
    /// How many nodes of each kind are never drawn.
    pub(super) undrawn: BTreeMap<&'a NodeKind, usize>,
    /// How many arrows between its shapes an overview has no room for.
    pub(super) undrawn_arrows: usize,
}

/// What one item counts towards the hosts' limits.
#[derive(Clone, Copy)]
struct ShapeCost {
    arrows: usize,
    characters: usize,
}

impl<'a> Picture<'a> {
    pub(super) fn new(style: MermaidStyle) -> Self {
        Self {
            style,
            is_overview: false,
            spread: Spread::Roomy,
            shapes: Vec::new(),
            arrows: BTreeMap::new(),
            undrawn: BTreeMap::new(),
            undrawn_arrows: 0,
        }
    }

    /// `None` if the picture is full.
    pub(super) fn add_shape(
        &mut self,
        node: &'a Node,
        mark: Option<Mark>,
        remark: Option<&str>,
    ) -> Option<ShapeIx> {
        if self.shapes.len() >= self.style.max_nodes.get() {
            self.leave_out(node);
            return None;
        }
        let caption = self.caption(node, remark);
        self.shapes.push(Shape {
            node,
            id: plain_id(&node.name),
            label: node.name.clone(),
            caption,
            mark,
        });
        Some(ShapeIx(self.shapes.len() - 1))
    }

    pub(super) fn add_arrow(&mut self, arrow: Arrow, word: Text) {
        let words = self.arrows.entry(arrow).or_default();
        if !words.contains(&word) {
            words.push(word);
        }
    }

    /// Counts a node among the "+N more".
    pub(super) fn leave_out(&mut self, node: &'a Node) {
        *self.undrawn.entry(&node.kind).or_default() += 1;
    }

    /// Settles the ids, and gives up the nodes that would take the diagram past the hosts' limits.
    pub(super) fn finish(mut self) -> Self {
        self.make_ids_unique();
        let kept = self.shapes_within_limits();
        for shape in self.shapes.split_off(kept) {
            self.leave_out(shape.node);
        }
        self
    }

    fn caption(&self, node: &Node, remark: Option<&str>) -> String {
        let mut caption = String::new();
        if self.style.attributes {
            caption = telling_stack(node).collect::<Vec<_>>().join("/");
        }
        if let Some(remark) = standing(node).or(remark) {
            if !caption.is_empty() {
                caption.push_str(", ");
            }
            caption.push_str(remark);
        }
        caption
    }

    fn make_ids_unique(&mut self) {
        let mut uses: HashMap<Text, usize> = HashMap::default();
        for shape in &self.shapes {
            *uses.entry(shape.id.clone()).or_default() += 1;
        }
        for shape in &mut self.shapes {
            if uses[&shape.id] > 1 {
                // A first letter of its own, so that no plain id can equal it.
                let hash = text::stable_hash(&shape.node.id, ID_HASH_DIGITS);
                shape.id = format!("x{hash}{}", &shape.id[1..]).into();
            }
        }
    }

    fn shapes_within_limits(&self) -> usize {
        let mut arrows = 0;
        let mut characters = 0;
        for (before, cost) in self.costs().into_iter().enumerate() {
            arrows += cost.arrows;
            characters += cost.characters;
            if arrows > MAX_ARROWS || characters > MAX_CHARACTERS {
                return before;
            }
        }
        self.shapes.len()
    }

    /// By shape.
    fn costs(&self) -> Vec<ShapeCost> {
        let mut costs = Vec::with_capacity(self.shapes.len());
        for shape in &self.shapes {
            let labels = most_characters(&shape.label) + most_characters(&shape.caption);
            costs.push(ShapeCost {
                arrows: 0,
                characters: SHAPE_SYNTAX + shape.id.len() + labels,
            });
        }
        for (arrow, words) in &self.arrows {
            let ids = self.shapes[arrow.source.0].id.len() + self.shapes[arrow.target.0].id.len();
            let cost = &mut costs[arrow.later_end()];
            cost.arrows += 1;
            cost.characters += ARROW_SYNTAX + ids + most_characters(&words.join(", "));
        }
        costs
    }
}

/// `n_` and the start of the name, which another node may have too.
fn plain_id(name: &str) -> Text {
    let letters = name.chars().take(ID_LETTERS);
    let letters = letters.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    "n_".chars().chain(letters).collect()
}
