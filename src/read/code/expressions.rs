//! The values of names, members, records, arguments and types.

use super::language::{Construct, Language};
use super::sift;
use super::site::{Site, Trigger};
use super::tree::SyntaxNode;
use super::walker::{Walker, either};
use crate::facts::{Argument, Expr};
use crate::text::{self, Text};

impl Walker<'_> {
    pub fn name(&mut self, node: SyntaxNode<'_>) -> Expr {
        let value = self.named(node);
        self.symbols.refer(self.scope, &value, node.line());
        // A handle stands in place of its variable, which is used all the same.
        if matches!(value, Expr::Handle(_)) && self.local(&self.word(node)).is_none() {
            self.symbols
                .refer(self.scope, &Expr::Name(self.word(node)), node.line());
        }
        value
    }

    /// As [`Self::name`], for a name that is called.
    pub fn named(&self, node: SyntaxNode<'_>) -> Expr {
        let name = self.word(node);
        match (self.grammar.language, node.parent()) {
            (Language::Ruby, _) if self.source(node).starts_with('@') => {
                Expr::Member(self.this().into(), name)
            }
            (Language::Php, Some(whole)) if whole.kind() == "qualified_name" => {
                self.qualified_name(whole)
            }
            (Language::Ruby, Some(whole))
                if self.source(whole).starts_with("::") && whole.child(1) == Some(node) =>
            {
                self.qualified_name(whole)
            }
            _ => self.variable(&name),
        }
    }

    pub fn variable(&self, name: &str) -> Expr {
        match self.local(name).or(self.globals.get(name)) {
            Some(known) => known.clone(),
            None if matches!(name, "self" | "this" | "cls" | "Self") => self.this(),
            None if name == "static" && self.grammar.language == Language::Php => self.this(),
            None => Expr::Name(name.into()),
        }
    }

    pub fn local(&self, name: &str) -> Option<&Expr> {
        let mut scopes = self.functions.iter().rev();
        scopes.find_map(|function| function.locals.get(name))
    }

    /// `object.name` or `object[key]`.
    pub fn member(&mut self, node: SyntaxNode<'_>) -> Expr {
        let callee = self.callee(node);
        let Some(object) = callee.object else {
            return callee
                .name
                .map_or_else(Expr::unknown, |name| self.name(name));
        };
        let object_path = self.path_of(object);
        let object = self.value(object);
        let key = match (callee.name, callee.key) {
            (Some(name), _) => Expr::Text(self.word(name)),
            (_, Some(key)) => self.value(key),
            _ => Expr::unknown(),
        };
        let name = key.as_text().filter(|_| !key.is_unknown()).map(Text::from);
        let site = Site {
            receiver: Some(object),
            ..Site::named(&self.path_of(node), node.line())
        }
        .with_value(key);
        let outcome = self.apply_rules(Trigger::Read, &site, None);
        let object = site.receiver.unwrap_or_else(Expr::unknown);
        match (outcome.value, name) {
            (Some(value), _) if outcome.is_settled => value,
            (_, Some(name)) if name == "class" => object,
            // As in `config["OrdersAddress"]`, of a file that the code has parsed itself.
            (None, Some(name))
                if object.is_unknown()
                    && callee.key.is_some()
                    && sift::is_an_address_key(&name) =>
            {
                self.symbols.summary.settings.push(name.clone());
                Expr::setting(&name, None)
            }
            (value, Some(name)) => {
                self.state_access(
                    &name,
                    (&object, &object_path),
                    false,
                    callee.name.unwrap_or(node).line(),
                );
                let member = member_of(object, name);
                self.symbols
                    .refer(self.scope, &member, callee.name.unwrap_or(node).line());
                or_else(value, member)
            }
            (value, None) => value.unwrap_or_else(Expr::unknown),
        }
    }

    pub fn record(&mut self, node: SyntaxNode<'_>) -> Expr {
        self.note_schema(node);
        let entries = self.arguments_in(node);
        if entries.iter().all(|entry| entry.name.is_none()) {
            return either(entries.into_iter().map(|entry| entry.value).collect());
        }
        if let Some(value) = self.note_record(&entries, node.line()) {
            return value;
        }
        // In `{...options, a: 1}`, a field may come from either.
        let (named, spread): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.name.is_some());
        let fields = named
            .into_iter()
            .filter_map(|entry| Some((entry.name?, entry.value)));
        let known = fields.filter(|(name, value)| {
            !value.is_unknown() && (!text::names_a_secret(name) || sift::is_a_plain_path(value))
        });
        let record = Expr::Record(known.collect());
        let others = spread.into_iter().map(|entry| entry.value);
        either(std::iter::once(record).chain(others).collect())
    }

    /// An argument or a field, with its name if it has one.
    pub fn argument(&mut self, node: SyntaxNode<'_>) -> Argument {
        let children = self.children(node);
        let is_initialiser = self.construct_of(node) == Construct::Assignment
            && self.grammar.language != Language::JavaScript;
        match children[..] {
            _ if node.kind().starts_with("shorthand_") => {
                let name = self.word(node);
                let value = self.variable(&name);
                self.symbols.refer(self.scope, &value, node.line());
                self.note_field(&name, &value, self.symbols.len(), node.line());
                Argument {
                    name: Some(name),
                    value,
                }
            }
            [key, ..] if node.kind() == "method_definition" => {
                let name = self.word(key);
                Argument {
                    value: self.field_function(node, &name),
                    name: Some(name),
                }
            }
            [key, .., value] if self.construct_of(node) == Construct::Pair || is_initialiser => {
                let name = self.word(key);
                let known = self.symbols.len();
                let value = match self.construct_of(value) {
                    Construct::Function => self.field_function(value, &name),
                    Construct::Annotation => self.nested_annotation(value),
                    _ if matches!(self.source(value), "true" | "True") => Expr::text("true"),
                    _ => self.value(value),
                };
                self.note_field(&name, &value, known, key.line());
                if node.kind() == "pair" {
                    self.note_key(&name, key.line());
                }
                Argument {
                    name: Some(name),
                    value,
                }
            }
            [only] if self.construct_of(node) == Construct::Pair => self.argument(only),
            [] if self.construct_of(node) == Construct::Pair => Argument {
                name: None,
                value: Expr::unknown(),
            },
            _ => Argument {
                name: None,
                value: self.value(node),
            },
        }
    }

    /// An annotation that is another's argument is a record.
    fn nested_annotation(&mut self, node: SyntaxNode<'_>) -> Expr {
        let (site, _) = self.site_of(node);
        let arguments = site.arguments.into_iter();
        let fields =
            arguments.map(|argument| (argument.name.unwrap_or("value".into()), argument.value));
        Expr::Record(fields.collect())
    }

    fn arguments_in(&mut self, list: SyntaxNode<'_>) -> Vec<Argument> {
        if list.kind() == "token_tree" {
            return self.macro_arguments(list);
        }
        self.children(list)
            .into_iter()
            .map(|child| self.argument(child))
            .collect()
    }

    /// A Rust macro's arguments are only tokens: between commas, a literal or a chain of names.
    pub fn macro_arguments(&mut self, tokens: SyntaxNode<'_>) -> Vec<Argument> {
        let all: Vec<SyntaxNode<'_>> = tokens.children().collect();
        let groups = all.split(|token| token.kind() == ",");
        let mut arguments: Vec<Argument> = groups.map(|group| self.macro_argument(group)).collect();
        let format = arguments.first().and_then(|first| first.value.as_text());
        let captured = self.captured_by(format.unwrap_or_default());
        arguments.extend(captured);
        arguments
    }

    fn macro_argument(&mut self, tokens: &[SyntaxNode<'_>]) -> Argument {
        let equals = tokens.iter().position(|token| token.kind() == "=");
        let (before, after) = tokens.split_at(equals.unwrap_or(0));
        let mut chain = after
            .iter()
            .filter(|token| token.is_named() && token.kind() != "token_tree");
        let mut value = chain
            .next()
            .map_or_else(Expr::unknown, |&first| self.value(first));
        for &member in chain {
            value = sift::bounded(member_of(value, self.word(member)));
        }
        if let Some(first) = after.first() {
            self.symbols.refer(self.scope, &value, first.line());
        }
        Argument {
            name: before.last().map(|&name| self.word(name)),
            value,
        }
    }

    /// The variables that a format string such as `"{host}/a"` takes from its scope.
    fn captured_by(&self, format: &str) -> Vec<Argument> {
        let holes = format
            .split('{')
            .skip(1)
            .filter_map(|rest| rest.split(['}', ':']).next());
        let names = holes.filter(|name| name.starts_with(char::is_alphabetic));
        names
            .map(|name| Argument {
                name: Some(name.into()),
                value: self.variable(name),
            })
            .collect()
    }
}

pub fn or_else(first: Option<Expr>, second: Expr) -> Expr {
    match first {
        Some(first) => Expr::FirstOf(vec![first, second]),
        None => second,
    }
}

pub fn member_of(object: Expr, name: Text) -> Expr {
    match object {
        Expr::Record(fields) => fields
            .into_iter()
            .find(|(key, _)| *key == name)
            .map_or_else(Expr::unknown, |(_, value)| value),
        Expr::Imported {
            module,
            name: imported,
        } if imported.is_empty() => Expr::Imported { module, name },
        Expr::Text(_) | Expr::Join(_) => Expr::unknown(),
        object => Expr::Member(object.into(), name),
    }
}
