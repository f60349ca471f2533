//! A syntax tree, laid out for a walk that looks at each node several times. With the parser's own
//! nodes, every look at a child, a parent or a kind is a search.

use std::ops::Range;

use super::language::{Construct, Grammar, SyntaxKind};

/// The nodes of a parser's tree, each before those that it holds.
pub struct FlatTree<'t> {
    entries: Vec<TreeEntry<'t>>,
    grammar: &'static Grammar,
}

/// One node, and where its relatives are.
struct TreeEntry<'t> {
    parsed: tree_sitter::Node<'t>,
    kind: &'static SyntaxKind,
    parent: Option<usize>,
    /// The position after the last node that it holds.
    end: usize,
}

/// A node of a [`FlatTree`]. Its methods mean what those of the parser's nodes do.
#[derive(Clone, Copy)]
pub struct SyntaxNode<'t> {
    tree: &'t FlatTree<'t>,
    position: usize,
}

impl<'t> FlatTree<'t> {
    pub fn new(tree: &'t tree_sitter::Tree, grammar: &'static Grammar) -> Self {
        let mut entries = Vec::with_capacity(tree.root_node().descendant_count());
        let mut cursor = tree.walk();
        let mut parent = None;
        loop {
            let parsed = cursor.node();
            let position = entries.len();
            entries.push(TreeEntry {
                parsed,
                kind: grammar.kind_of(parsed),
                parent,
                end: position + 1,
            });
            if cursor.goto_first_child() {
                parent = Some(position);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = parent else {
                    return Self { entries, grammar };
                };
                cursor.goto_parent();
                entries[finished].end = entries.len();
                parent = entries[finished].parent;
            }
        }
    }

    pub fn root(&'t self) -> SyntaxNode<'t> {
        self.at(0)
    }

    fn at(&'t self, position: usize) -> SyntaxNode<'t> {
        SyntaxNode {
            tree: self,
            position,
        }
    }
}

impl PartialEq for SyntaxNode<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.position == other.position
    }
}

impl<'t> SyntaxNode<'t> {
    pub fn kind(self) -> &'static str {
        &self.entry().kind.name
    }

    pub fn construct(self) -> Construct {
        self.entry().kind.construct
    }

    pub fn is_named(self) -> bool {
        self.entry().kind.is_named
    }

    pub fn byte_range(self) -> Range<usize> {
        self.entry().parsed.byte_range()
    }

    /// Counted from 1.
    pub fn line(self) -> usize {
        self.entry().parsed.start_position().row + 1
    }

    pub fn last_line(self) -> usize {
        let end = self.entry().parsed.end_position();
        end.row + usize::from(end.column > 0)
    }

    /// Its line and its column.
    pub fn start(self) -> (usize, usize) {
        let start = self.entry().parsed.start_position();
        (start.row, start.column)
    }

    pub fn parent(self) -> Option<Self> {
        Some(self.tree.at(self.entry().parent?))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.siblings_between(self.position + 1, self.entry().end)
    }

    pub fn named_children(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.is_named())
    }

    /// Its named children, without comments and the like.
    pub fn children_without_comments(self) -> impl Iterator<Item = Self> {
        self.named_children()
            .filter(|child| child.construct() != Construct::Ignored)
    }

    pub fn child(self, position: usize) -> Option<Self> {
        self.children().nth(position)
    }

    pub fn named_child(self, position: usize) -> Option<Self> {
        self.named_children().nth(position)
    }

    pub fn next_named_sibling(self) -> Option<Self> {
        let mut later = self.siblings_between(self.entry().end, self.parent()?.entry().end);
        later.find(|sibling| sibling.is_named())
    }

    pub fn prev_named_sibling(self) -> Option<Self> {
        let parent = self.entry().parent?;
        let mut earlier = (parent..self.position)
            .rev()
            .map(|position| self.tree.at(position));
        earlier.find(|other| other.entry().parent == Some(parent) && other.is_named())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        let id = self.tree.grammar.field_id(name)?;
        self.holding(self.entry().parsed.child_by_field_id(id)?)
    }

    /// All the children under one field.
    pub fn fields(self, name: &str) -> Vec<Self> {
        let parsed = self.entry().parsed;
        let mut cursor = parsed.walk();
        let children = parsed.children_by_field_name(name, &mut cursor);
        children.filter_map(|child| self.holding(child)).collect()
    }

    /// One of the parser's nodes that this one holds. A field may lead to a child's child.
    fn holding(self, parsed: tree_sitter::Node<'t>) -> Option<Self> {
        let all = (self.position + 1..self.entry().end).map(|position| self.tree.at(position));
        let mut candidates = self.children().chain(all);
        candidates.find(|node| node.entry().parsed.id() == parsed.id())
    }

    /// The node at `first`, and its later siblings before `end`.
    fn siblings_between(self, first: usize, end: usize) -> impl Iterator<Item = Self> {
        let tree = self.tree;
        let after = move |&position: &usize| Some(tree.entries.get(position)?.end);
        std::iter::successors(Some(first), after)
            .take_while(move |&position| position < end)
            .map(move |position| tree.at(position))
    }

    fn entry(self) -> &'t TreeEntry<'t> {
        &self.tree.entries[self.position]
    }
}
