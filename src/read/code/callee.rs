//! What a node calls, reads or has as its type, however the grammar spells that.

use smallvec::SmallVec;

use super::language::{Construct, Language};
use super::site::Site;
use super::tree::SyntaxNode;
use super::walker::Walker;
use crate::text::Text;

/// How many parts of a chain of calls a rule can see.
const PATH_PARTS: usize = 6;
/// The fields of a call that may hold its object, and those that may hold what is called.
const OBJECT_FIELDS: [&str; 3] = ["object", "receiver", "scope"];
const CALLED_FIELDS: [&str; 6] = ["function", "constructor", "macro", "method", "name", "type"];

/// The two halves of `object.name`, or a name alone.
#[derive(Default)]
pub struct Callee<'t> {
    pub object: Option<SyntaxNode<'t>>,
    pub name: Option<SyntaxNode<'t>>,
    /// In `object[key]`.
    pub key: Option<SyntaxNode<'t>>,
    pub types: Vec<Text>,
}

impl Walker<'_> {
    pub fn callee<'t>(&self, node: SyntaxNode<'t>) -> Callee<'t> {
        let mut callee = Callee::default();
        let mut current = Some(node);
        for step in 0..PATH_PARTS {
            let Some(inner) = current else { break };
            if self.construct_of(inner) == Construct::Name {
                callee.name = Some(inner);
                break;
            }
            current = self.take_apart(inner, step == 0, &mut callee);
        }
        // `client["post"](…)` calls the method `post`.
        if self.construct_of(node) == Construct::Call
            && self.grammar.language == Language::JavaScript
        {
            callee.name = callee
                .key
                .take_if(|key| key.kind() == "string")
                .or(callee.name);
        }
        callee
    }

    /// Notes what the node itself tells of the callee. Returns the child that has the name.
    fn take_apart<'t>(
        &self,
        node: SyntaxNode<'t>,
        is_outermost: bool,
        callee: &mut Callee<'t>,
    ) -> Option<SyntaxNode<'t>> {
        let children = self.children(node);
        let first = children.first().copied();
        let last = children.last().copied();
        callee.types.extend(self.type_arguments(&children));
        match self.construct_of(node) {
            Construct::Call | Construct::Annotation if is_outermost => {
                callee.object = self.field(node, &OBJECT_FIELDS);
                self.field(node, &CALLED_FIELDS).or(first)
            }
            Construct::Member if self.is_in_php_namespace(node) => last,
            // In C#, the object of `a?.b()` stands outside the call.
            _ if node.kind() == "member_binding_expression" => {
                let access =
                    std::iter::successors(Some(node), |inner| inner.parent()).take(PATH_PARTS);
                let mut objects = access.filter_map(|outer| outer.field("condition"));
                callee.object =
                    objects.find(|object| object.byte_range().end <= node.byte_range().start);
                last
            }
            Construct::Member => {
                let this = node.child(0).filter(|child| child.kind() == "this");
                callee.object = if children.len() > 1 { first } else { this };
                last
            }
            Construct::Index => {
                callee.object = first;
                callee.key = last.map(without_brackets);
                None
            }
            Construct::Generic if node.kind() == "user_type" => children
                .into_iter()
                .rfind(|child| self.construct_of(*child) == Construct::Name),
            Construct::Generic | Construct::First => first,
            Construct::Arguments | Construct::Record => None,
            _ if is_outermost => None,
            _ => {
                callee.object.get_or_insert(node);
                None
            }
        }
    }

    /// A namespace is no object.
    fn is_in_php_namespace(&self, node: SyntaxNode<'_>) -> bool {
        self.grammar.language == Language::Php && node.kind() == "qualified_name"
    }

    fn type_arguments(&self, children: &[SyntaxNode<'_>]) -> Vec<Text> {
        let lists = children
            .iter()
            .filter(|child| child.kind().starts_with("type_argument"));
        lists
            .flat_map(|list| self.children(*list))
            .map(|argument| self.type_site(argument).name().into())
            .collect()
    }

    /// A type as a site, with the names of its arguments.
    pub fn type_site(&self, mut node: SyntaxNode<'_>) -> Site {
        while let Some(inner) = self.wrapped_type(node) {
            node = inner;
        }
        // The arguments of arguments are of no interest, and may nest without end.
        if is_type_argument(node) {
            let name = self
                .source(node)
                .split(['<', '['])
                .next()
                .unwrap_or_default();
            return Site::named(&name.replace("::", "."), node.line());
        }
        Site {
            types: self.callee(node).types,
            ..Site::named(&self.path_of(node), node.line())
        }
    }

    /// The type inside a pointer, an annotation or the like.
    fn wrapped_type<'t>(&self, node: SyntaxNode<'t>) -> Option<SyntaxNode<'t>> {
        let construct = self.construct_of(node);
        if construct == Construct::Last {
            self.children(node).pop()
        } else if construct == Construct::First || node.kind().ends_with("_base_type") {
            self.children(node).first().copied()
        } else {
            None
        }
    }

    /// The dotted name of what a node calls or reads, as `db.collection().find`.
    pub fn path_of(&self, node: SyntaxNode<'_>) -> String {
        let mut parts: SmallVec<[Text; PATH_PARTS]> = SmallVec::new();
        let mut current = Some(node);
        while let Some(inner) = current.filter(|_| parts.len() < PATH_PARTS) {
            let callee = self.callee(inner);
            let mut part = match (callee.name, callee.key) {
                (Some(name), _) => self.word(name),
                (_, Some(_)) => "[]".into(),
                _ if inner.kind() == "implicit_object_creation_expression" => "new".into(),
                _ if self.construct_of(inner) == Construct::This => "this".into(),
                _ => Text::default(),
            };
            if self.construct_of(inner) == Construct::Call && !parts.is_empty() {
                part.push_str("()");
            }
            parts.push(part);
            current = callee.object;
        }
        parts.retain(|part| !part.is_empty());
        parts.reverse();
        parts.join(".")
    }
}

/// C# has the key of `object[key]` in a list.
fn without_brackets(key: SyntaxNode<'_>) -> SyntaxNode<'_> {
    match key.kind() {
        "bracketed_argument_list" => key.named_child(0).unwrap_or(key),
        _ => key,
    }
}

fn is_type_argument(node: SyntaxNode<'_>) -> bool {
    node.parent().is_some_and(|parent| {
        parent.kind().starts_with("type_argument") || parent.kind() == "type_projection"
    })
}
