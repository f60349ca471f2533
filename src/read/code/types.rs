//! The types of variables, parameters and results, as far as they are written out.

use super::expressions::{member_of, or_else};
use super::language::{Construct, Language};
use super::site::{Declared, Trigger};
use super::tree::SyntaxNode;
use super::walker::{Walker, either};
use crate::facts::{Expr, SymbolKind};
use crate::text::is_among;

const GO_BASIC_TYPES: &str = "any bool byte error float32 float64 int int8 int16 int32 int64 rune \
    string uint uint8 uint16 uint32 uint64";
/// Types inside types are followed this far.
const MAX_DEPTH: usize = 8;

impl Walker<'_> {
    /// What a variable of this type is: a handle if a rule knows the type, or else an instance.
    pub fn declared_type(&mut self, node: SyntaxNode<'_>, subject: Option<&Declared>) -> Expr {
        let instance = self.type_of(node);
        let mut site = self.type_site(node);
        site.callee = Some(outermost(&instance).clone());
        let outcome = self.apply_rules(Trigger::Type, &site, subject);
        match outcome.value {
            Some(value) if outcome.is_settled => value,
            value => or_else(value, instance),
        }
    }

    /// The classes that a type names. A generic type comes before its arguments, so that a value
    /// of a library's `Optional<Order>` or `List<Order>` has the members of `Order`.
    pub fn type_of(&mut self, node: SyntaxNode<'_>) -> Expr {
        let named = self.classes_in_type(node);
        self.symbols.refer(self.scope, &named, node.line());
        named
    }

    pub fn classes_in_type(&self, node: SyntaxNode<'_>) -> Expr {
        self.named_by(node, MAX_DEPTH)
    }

    fn named_by(&self, node: SyntaxNode<'_>, depth: usize) -> Expr {
        let Some(depth) = depth.checked_sub(1) else {
            return Expr::unknown();
        };
        let children = self.children(node);
        let inner = |child: &SyntaxNode<'_>| self.named_by(*child, depth);
        match self.construct_of(node) {
            Construct::Name => self.class_named(&self.word(node)),
            Construct::This => self.this(),
            Construct::Member => self.qualified_name(node),
            // Python quotes a class that is defined further down.
            Construct::String if self.grammar.language == Language::Python => {
                self.class_named(&self.word(node))
            }
            Construct::String | Construct::Arguments | Construct::Function => Expr::unknown(),
            Construct::Call => children.first().map_or_else(Expr::unknown, inner),
            _ if node.kind() == "user_type" && self.is_dotted(&children) => {
                self.qualified_name(node)
            }
            Construct::Generic | Construct::Index => {
                let mut named: Vec<Expr> = children.iter().map(inner).collect();
                named.retain(|class| !class.is_unknown());
                if named.len() > 1 {
                    Expr::FirstOf(named)
                } else {
                    either(named)
                }
            }
            _ if matches!(node.kind(), "function_type" | "object_type") => Expr::unknown(),
            _ if node.kind() == "parameter_declaration" => self
                .field(node, &["type"])
                .as_ref()
                .map_or_else(Expr::unknown, inner),
            _ => either(children.iter().map(inner).collect()),
        }
    }

    fn is_dotted(&self, parts: &[SyntaxNode<'_>]) -> bool {
        parts
            .get(1)
            .is_some_and(|second| self.construct_of(*second) == Construct::Name)
    }

    /// Unknown for a type of the language's own. Go's private types are in lower case.
    fn class_named(&self, name: &str) -> Expr {
        let is_class = match self.grammar.language {
            Language::Go => !is_among(name, GO_BASIC_TYPES),
            _ => name.starts_with(char::is_uppercase) && !matches!(name, "String" | "None"),
        };
        match name {
            "Self" | "self" | "static" => self.this(),
            _ if is_class && name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
                self.global(name)
            }
            _ => Expr::unknown(),
        }
    }

    /// A name that is no local variable.
    fn global(&self, name: &str) -> Expr {
        let imported = self
            .globals
            .get(name)
            .filter(|value| matches!(value, Expr::Imported { .. }));
        imported.cloned().unwrap_or_else(|| Expr::Name(name.into()))
    }

    /// Such as `store.Orders`, `store::Order` or `\App\Order`.
    pub fn qualified_name(&self, node: SyntaxNode<'_>) -> Expr {
        let written = self
            .source(node)
            .split(['<', '[', '('])
            .next()
            .unwrap_or_default();
        let mut parts = written
            .split(['.', ':', '\\'])
            .map(str::trim)
            .filter(|part| !part.is_empty());
        let is_name = |part: &str| part.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !parts.clone().all(is_name) || parts.clone().count() > MAX_DEPTH * 2 {
            return Expr::unknown();
        }
        let start = match written.starts_with(['\\', ':']) {
            true => Expr::Imported {
                module: "".into(),
                name: "".into(),
            },
            false => self.global(parts.next().unwrap_or_default()),
        };
        parts.fold(start, |outer, name| member_of(outer, name.into()))
    }

    /// An alias with a literal of TypeScript's is an interface, whose bases are its other parts.
    pub fn type_alias(&mut self, node: SyntaxNode<'_>) {
        let [name, .., meant] = self.children(node)[..] else {
            return;
        };
        let name = self.word(self.field(node, &["name"]).unwrap_or(name));
        let (mut waiting, mut literals, mut others) = (vec![meant], Vec::new(), Vec::new());
        while let Some(part) = waiting.pop() {
            match part.kind() {
                "intersection_type" => waiting.extend(self.children(part)),
                "object_type" => literals.push(part),
                _ => others.push(self.classes_in_type(part)),
            }
        }
        let kind = if literals.is_empty() {
            SymbolKind::Alias
        } else {
            SymbolKind::Interface
        };
        let alias = self.symbols.declare(self.scope, &name, kind, Some(node));
        if literals.is_empty() {
            self.symbols[alias].details_mut().declared_type = Some(self.classes_in_type(meant));
            return;
        }
        self.symbols[alias].details_mut().bases = others
            .into_iter()
            .filter(|base| !base.is_unknown())
            .collect();
        let outer_functions = std::mem::take(&mut self.functions);
        for literal in literals {
            self.within_scope(alias, |walker| walker.value(literal));
            self.state_fields(literal, alias);
        }
        self.functions = outer_functions;
    }
}

/// A generic type without its arguments.
pub fn outermost(named: &Expr) -> &Expr {
    match named {
        Expr::FirstOf(all) => all.first().unwrap_or(named),
        _ => named,
    }
}
