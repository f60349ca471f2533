//! Names, members, records and calls.

use tree_sitter::Node;

use super::language::{Construct, Language};
use super::sift;
use super::site::{Enclosure, Site, Trigger};
use super::walker::{Walker, either, line_of};
use crate::facts::{Argument, Expr, Invocation};
use crate::text::{self, Text};

/// How many parts of a chain of calls a rule can see.
const PATH_PARTS: usize = 6;
const MAX_FIELDS: usize = 200;
/// How the names of Go's own types start.
const GO_BASIC_TYPES: [&str; 8] = [
    "string", "int", "uint", "float", "bool", "byte", "error", "any",
];

/// The two halves of `object.name`, or a name alone.
struct Callee<'t> {
    object: Option<Node<'t>>,
    name: Option<Node<'t>>,
    /// In `object[key]`.
    key: Option<Node<'t>>,
    types: Vec<Text>,
}

impl Walker<'_> {
    pub fn name(&mut self, node: Node<'_>) -> Expr {
        let name = self.word(node);
        if self.grammar.language == Language::Ruby && self.source(node).starts_with('@') {
            return Expr::Member(self.own().into(), name);
        }
        self.variable(&name)
    }

    pub fn variable(&mut self, name: &str) -> Expr {
        let locals = self.functions.iter().rev().map(|function| &function.locals);
        if let Some(known) = locals
            .chain([&self.globals])
            .find_map(|scope| scope.get(name))
        {
            return known.clone();
        }
        if matches!(name, "self" | "this" | "cls" | "Self") {
            return self.own();
        }
        if name.starts_with(char::is_uppercase) {
            self.module.mentions.push(name.into());
        }
        Expr::Name(name.into())
    }

    pub fn own(&self) -> Expr {
        Expr::Name(self.class_name())
    }

    /// Whose field `variable.field = …` sets. Go has no other way to say `this`.
    pub fn holder_of_field(&self, variable: &str) -> Text {
        let mut locals = self.functions.iter().rev().map(|function| &function.locals);
        let declared = match locals.find_map(|scope| scope.get(variable)) {
            Some(Expr::Parameter(parameter)) => parameter.fallback.as_ref(),
            value => value,
        };
        match declared {
            Some(Expr::Name(class)) if self.grammar.language == Language::Go => class.clone(),
            _ => variable.into(),
        }
    }

    /// `object.name` or `object[key]`.
    pub fn member(&mut self, node: Node<'_>) -> Expr {
        let callee = self.callee(node);
        let Some(object) = callee.object else {
            return callee
                .name
                .map_or_else(Expr::unknown, |name| self.name(name));
        };
        let object = self.value(object);
        let key = match (callee.name, callee.key) {
            (Some(name), _) => Expr::Text(self.word(name)),
            (_, Some(key)) => self.value(key),
            _ => Expr::unknown(),
        };
        let name = key.as_text().filter(|_| !key.is_unknown()).map(Text::from);
        let site = Site {
            receiver: Some(object.clone()),
            ..Site::named(&self.path_of(node), line_of(node))
        };
        let ruling = self.consult(Trigger::Read, &site.with_value(key.clone()), None);
        match (ruling.value, name) {
            (Some(value), _) if ruling.is_settled => value,
            (_, Some(name)) if name == "class" => object,
            // As in `config["OrdersAddress"]`, of a file that the code has parsed itself.
            (None, Some(name))
                if object.is_unknown()
                    && callee.key.is_some()
                    && sift::is_an_address_key(&name) =>
            {
                self.module.settings.push(name.clone());
                Expr::setting(&name, None)
            }
            (value, Some(name)) => or_else(value, member_of(object, name)),
            (value, None) => value.unwrap_or_else(Expr::unknown),
        }
    }

    pub fn record(&mut self, node: Node<'_>) -> Expr {
        let entries = self.arguments_in(node);
        if entries.iter().all(|entry| entry.name.is_none()) {
            return either(entries.into_iter().map(|entry| entry.value).collect());
        }
        // In `{...options, a: 1}`, a field may come from either.
        let (named, spread): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.name.is_some());
        let fields = named
            .into_iter()
            .filter_map(|entry| Some((entry.name?, entry.value)));
        let known =
            fields.filter(|(name, value)| !value.is_unknown() && !text::names_a_secret(name));
        let record = sift::bounded(Expr::Record(known.take(MAX_FIELDS).collect()));
        let others = spread.into_iter().map(|entry| entry.value);
        either(std::iter::once(record).chain(others).collect())
    }

    /// An argument or a field, with its name if it has one.
    pub fn argument(&mut self, node: Node<'_>) -> Argument {
        let children = self.children(node);
        let is_initialiser = self.syntax(node) == Construct::Assignment
            && self.grammar.language != Language::JavaScript;
        match children[..] {
            _ if node.kind().starts_with("shorthand_") => {
                let name = self.word(node);
                Argument {
                    value: self.variable(&name),
                    name: Some(name),
                }
            }
            [key, .., value] if self.syntax(node) == Construct::Pair || is_initialiser => {
                let name = self.word(key);
                let value = match self.syntax(value) {
                    Construct::Function => self.function(value, Some(&name)),
                    Construct::Annotation => self.nested_annotation(value),
                    _ => self.value(value),
                };
                Argument {
                    name: Some(name),
                    value,
                }
            }
            [only] if self.syntax(node) == Construct::Pair => self.argument(only),
            [] if self.syntax(node) == Construct::Pair => Argument {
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
    fn nested_annotation(&mut self, node: Node<'_>) -> Expr {
        let arguments = self.site_of(node).0.arguments.into_iter();
        let fields =
            arguments.map(|argument| (argument.name.unwrap_or("value".into()), argument.value));
        Expr::Record(fields.collect())
    }

    fn arguments_in(&mut self, list: Node<'_>) -> Vec<Argument> {
        if list.kind() == "token_tree" {
            return self.macro_arguments(list);
        }
        self.children(list)
            .into_iter()
            .map(|child| self.argument(child))
            .collect()
    }

    /// A Rust macro's arguments are only tokens: between commas, a literal or a chain of names.
    fn macro_arguments(&mut self, tokens: Node<'_>) -> Vec<Argument> {
        let mut cursor = tokens.walk();
        let all: Vec<Node<'_>> = tokens.children(&mut cursor).collect();
        let mut arguments = Vec::new();
        for group in all.split(|token| token.kind() == ",") {
            let equals = group.iter().position(|token| token.kind() == "=");
            let name = equals
                .and_then(|equals| group[..equals].last())
                .map(|name| self.word(*name));
            let mut value: Option<Expr> = None;
            for &token in group[equals.unwrap_or(0)..]
                .iter()
                .filter(|token| token.is_named() && token.kind() != "token_tree")
            {
                value = Some(match value {
                    Some(object) => sift::bounded(member_of(object, self.word(token))),
                    None => self.value(token),
                });
            }
            arguments.push(Argument {
                name,
                value: value.unwrap_or_else(Expr::unknown),
            });
        }
        let captured = self.captured_by(
            arguments
                .first()
                .and_then(|format| format.value.as_text())
                .unwrap_or_default(),
        );
        arguments.extend(captured);
        arguments
    }

    /// The variables that a format string such as `"{host}/a"` takes from its scope.
    fn captured_by(&mut self, format: &str) -> Vec<Argument> {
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

    pub fn call(&mut self, node: Node<'_>) -> Expr {
        let (mut site, blocks) = self.site_of(node);
        let ruling = self.consult(Trigger::Call, &site, None);
        // The blocks come after the rules, which may put a prefix before the routes in them.
        let outer_prefixes = self.prefixes.len();
        self.prefixes.extend(ruling.prefix);
        let then = std::mem::take(&mut self.then);
        self.within.push(site.clone());
        for block in blocks {
            self.value(block);
        }
        self.within.pop();
        self.then = then;
        self.prefixes.truncate(outer_prefixes);
        // A rule may take one of the code's own constructors for a library's.
        let is_followed = !ruling.is_settled || matches!(ruling.value, Some(Expr::Handle(_)));
        let function = Text::from(site.name());
        if !ruling.is_settled && matches!(node.kind(), "composite_literal" | "struct_expression") {
            self.bind_fields(&site);
        }
        let arguments = sift::arguments(&function, &site.arguments);
        if site.receiver.is_none() || function.starts_with(char::is_uppercase) {
            self.module.mentions.push(function.clone());
        }
        if is_followed && sift::is_worth_following(&function, &arguments) {
            let invocation = Invocation {
                function: function.clone(),
                receiver: site.receiver.clone(),
                arguments: arguments.clone(),
                anchor: self.anchor(),
            };
            self.facts.add(invocation, &self.place(site.line));
        }
        if ruling.is_settled
            && let Some(value) = ruling.value
        {
            return sift::bounded(value);
        }
        let property = self
            .property_of(&function)
            .filter(|_| site.arguments.is_empty());
        let value = match site.receiver.take() {
            Some(receiver) if let Some(property) = property => member_of(receiver, property),
            // What a handle's own methods give is mostly the handle again: a query, a builder.
            Some(Expr::Handle(handle)) if handle.kind == "http" && ruling.is_settled => {
                Expr::unknown()
            }
            Some(handle @ Expr::Handle(_)) if !is_settings(&handle) => handle,
            Some(receiver) if receiver.is_unknown() => receiver,
            Some(receiver) => Expr::Call(member_of(receiver, function).into(), arguments),
            None => match self.variable(&function) {
                // An instance of a model is of the model's table.
                model @ Expr::Handle(_) => model,
                callee => Expr::Call(callee.into(), arguments),
            },
        };
        sift::bounded(or_else(ruling.value, value))
    }

    /// Go and Rust fill a struct's fields where they make it, having no constructors.
    fn bind_fields(&mut self, literal: &Site) {
        let class = match literal.name() {
            "Self" => self.class_name(),
            name => name.into(),
        };
        let fields = self.fields.get(&class).cloned().unwrap_or_default();
        for (position, Argument { name, value }) in literal.arguments.iter().enumerate() {
            if let Some(name) = name
                .as_ref()
                .or(fields.get(position))
                .filter(|_| sift::is_telling(value) || sift::is_a_given_client(value))
            {
                self.bind(&class, name, value.clone(), literal.line);
            }
        }
    }

    /// In Java, `getUrl()` stands for the field `url`, even where a tool writes that method.
    pub fn property_of(&self, method: &str) -> Option<Text> {
        let rest = method
            .strip_prefix("get")
            .filter(|_| self.grammar.language == Language::Java)?;
        let (first, rest) = rest
            .split_at_checked(1)
            .filter(|_| rest.starts_with(char::is_uppercase))?;
        Some((first.to_lowercase() + rest).into())
    }

    /// A call or an annotation as a site, and the functions and blocks that it is given.
    pub fn site_of<'t>(&mut self, node: Node<'t>) -> (Site, Vec<Node<'t>>) {
        let mut blocks = Vec::new();
        let mut node = node;
        // Kotlin's `route("/a") { }` is a call of a call.
        if let [inner, block] = self.children(node)[..]
            && block.kind() == "annotated_lambda"
            && self.syntax(inner) == Construct::Call
        {
            blocks.push(block);
            node = inner;
        }
        let callee = self.callee(node);
        let mut site = Site::named(&self.path_of(node), line_of(callee.name.unwrap_or(node)));
        site.types = callee.types;
        let then = std::mem::take(&mut self.then);
        self.within.push(site.clone());
        if let Some(key) = callee.key {
            site.arguments.push(Argument {
                name: Some("key".into()),
                value: self.value(key),
            });
        }
        for child in self.children(node) {
            match self.syntax(child) {
                Construct::Arguments | Construct::Record => {
                    self.add_arguments(child, &mut site, &mut blocks)
                }
                Construct::String => site = site.with_value(self.value(child)),
                _ if ["block", "do_block", "annotated_lambda", "class_body"]
                    .contains(&child.kind()) =>
                {
                    blocks.push(child)
                }
                _ => {}
            }
        }
        site.arguments
            .rotate_left(usize::from(callee.key.is_some()));
        self.within.pop();
        self.then = then;
        self.then.push(site.clone());
        site.receiver = callee.object.map(|object| self.value(object));
        self.then.pop();
        (site, blocks)
    }

    fn add_arguments<'t>(&mut self, list: Node<'t>, site: &mut Site, blocks: &mut Vec<Node<'t>>) {
        if list.kind() == "token_tree" {
            return site.arguments.extend(self.macro_arguments(list));
        }
        for child in self.children(list) {
            let inner = if self.syntax(child) == Construct::Pair {
                self.children(child).pop().unwrap_or(child)
            } else {
                child
            };
            // A function of one expression is a value too, as in `unwrap_or_else(|| "a")`.
            let has_statements = self.field(inner, &["body"]).is_some_and(|body| {
                matches!(self.syntax(body), Construct::Other | Construct::Assignment)
            });
            if self.syntax(inner) == Construct::Function && has_statements {
                blocks.push(inner);
                site.arguments.push(Argument {
                    name: None,
                    value: Expr::unknown(),
                });
            } else {
                let argument = self.argument(child);
                if let Some(outer) = self.within.last_mut() {
                    outer.arguments.push(argument.clone());
                }
                site.arguments.push(argument);
            }
        }
    }

    /// What is called, read or named by a node, however the grammar spells that.
    fn callee<'t>(&self, node: Node<'t>) -> Callee<'t> {
        let mut callee = Callee {
            object: None,
            name: None,
            key: None,
            types: Vec::new(),
        };
        let mut current = Some(node);
        for step in 0..PATH_PARTS {
            let Some(inner) = current.take() else { break };
            if self.syntax(inner) == Construct::Name {
                callee.name = Some(inner);
                break;
            }
            let children = self.children(inner);
            callee.types.extend(self.type_arguments(&children));
            match self.syntax(inner) {
                Construct::Call | Construct::Annotation if step == 0 => {
                    callee.object = self.field(inner, &["object", "receiver", "scope"]);
                    current = self
                        .field(
                            inner,
                            &["function", "constructor", "macro", "method", "name", "type"],
                        )
                        .or(children.first().copied());
                }
                Construct::Member
                    if inner.kind() != "qualified_name"
                        || self.grammar.language != Language::Php =>
                {
                    callee.object = children
                        .first()
                        .copied()
                        .filter(|_| children.len() > 1)
                        .or(inner.child(0).filter(|own| own.kind() == "this"));
                    current = children.last().copied();
                }
                Construct::Member => current = children.last().copied(),
                Construct::Index => {
                    callee.object = children.first().copied();
                    callee.key = children.last().map(|key| {
                        if key.kind() == "bracketed_argument_list" {
                            key.named_child(0).unwrap_or(*key)
                        } else {
                            *key
                        }
                    });
                }
                Construct::Generic if inner.kind() == "user_type" => {
                    current = children
                        .into_iter()
                        .rfind(|child| self.syntax(*child) == Construct::Name)
                }
                Construct::Generic | Construct::First => current = children.first().copied(),
                Construct::Arguments | Construct::Record => {}
                _ => callee.object = callee.object.or(Some(inner).filter(|_| step > 0)),
            }
        }
        callee
    }

    fn type_arguments(&self, children: &[Node<'_>]) -> Vec<Text> {
        let lists = children
            .iter()
            .filter(|child| child.kind().starts_with("type_argument"));
        lists
            .flat_map(|list| self.children(*list))
            .map(|argument| self.type_site(argument).name().into())
            .collect()
    }

    /// A type as a site, with the names of its arguments.
    pub fn type_site(&self, mut node: Node<'_>) -> Site {
        while matches!(self.syntax(node), Construct::First | Construct::Last)
            || node.kind().ends_with("_base_type")
        {
            let children = self.children(node);
            let Some(inner) = (if self.syntax(node) == Construct::Last {
                children.last()
            } else {
                children.first()
            }) else {
                break;
            };
            node = *inner;
        }
        // The arguments of arguments are of no interest, and may nest without end.
        let is_argument = node.parent().is_some_and(|parent| {
            parent.kind().starts_with("type_argument") || parent.kind() == "type_projection"
        });
        if is_argument {
            let name = self
                .source(node)
                .split(['<', '['])
                .next()
                .unwrap_or_default();
            return Site::named(&name.replace("::", "."), line_of(node));
        }
        Site {
            types: self.callee(node).types,
            ..Site::named(&self.path_of(node), line_of(node))
        }
    }

    /// The dotted name of what a node calls or reads, as `db.collection().find`.
    pub fn path_of(&self, node: Node<'_>) -> String {
        let mut parts: Vec<String> = Vec::new();
        let mut current = Some(node);
        while let Some(inner) = current.filter(|_| parts.len() < PATH_PARTS) {
            let callee = self.callee(inner);
            let mut part = match (callee.name, callee.key) {
                (Some(name), _) => self.word(name).to_string(),

                (_, Some(_)) => "[]".to_owned(),
                _ if inner.kind() == "implicit_object_creation_expression" => "new".to_owned(),
                _ if self.syntax(inner) == Construct::Own => "this".to_owned(),
                _ => String::new(),
            };
            if self.syntax(inner) == Construct::Call && !parts.is_empty() {
                part.push_str("()");
            }
            parts.push(part);
            current = callee.object;
        }
        parts.retain(|part| !part.is_empty());
        parts.reverse();
        parts.join(".")
    }

    /// What a variable of this type is: a handle if a rule knows the type, or else an instance.
    pub fn declared_type(&mut self, node: Node<'_>, subject: Option<&Enclosure>) -> Expr {
        let site = self.type_site(node);
        let name = Text::from(site.name());
        let is_class = name.starts_with(char::is_uppercase) && name != "String"
            || self.grammar.language == Language::Go
                && !GO_BASIC_TYPES.iter().any(|basic| name.starts_with(basic));
        let instance = if is_class {
            Expr::Name(name.clone())
        } else {
            Expr::unknown()
        };
        self.module.mentions.extend(is_class.then_some(name));
        let ruling = self.consult(Trigger::Type, &site, subject);
        match ruling.value {
            Some(value) if ruling.is_settled => value,
            value => or_else(value, instance),
        }
    }
}

fn is_settings(value: &Expr) -> bool {
    matches!(value, Expr::Handle(handle) if handle.kind == "settings")
}

fn or_else(first: Option<Expr>, second: Expr) -> Expr {
    match first {
        Some(first) => Expr::FirstOf(vec![first, second]),
        None => second,
    }
}

pub fn member_of(object: Expr, name: Text) -> Expr {
    match object {
        Expr::Record(fields) => fields
            .into_iter()
            .find(|(own, _)| *own == name)
            .map_or_else(Expr::unknown, |(_, value)| value),
        Expr::Imported { module, name: own } if own.is_empty() => Expr::Imported { module, name },
        Expr::Text(_) | Expr::Join(_) => Expr::unknown(),
        object => Expr::Member(object.into(), name),
    }
}
