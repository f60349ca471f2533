//! Calls: the site that rules see, the facts that a call gives, and its value.

use super::expressions::{member_of, or_else};
use super::language::{Construct, Language};
use super::sift;
use super::site::{Site, Trigger};
use super::tree::SyntaxNode;
use super::walker::Walker;
use crate::facts::{Argument, Expr, Invocation};
use crate::text::Text;

/// The kinds of node that hold statements which follow a call's arguments.
const TRAILING_BLOCKS: [&str; 4] = ["block", "do_block", "annotated_lambda", "class_body"];
/// The paths of `super(…)`, in which `super` counts as `this`, and of Python's form of it.
const BASE_CONSTRUCTORS: [&str; 2] = ["this", "super().__init__"];

impl Walker<'_> {
    pub fn call(&mut self, node: SyntaxNode<'_>) -> Expr {
        let (site, blocks) = self.site_of(node);
        let outcome = self.consult(Trigger::Call, &site, None);
        // The blocks come after the rules, which may put a prefix before the routes in them.
        let outer_prefixes = self.prefixes.len();
        self.prefixes.extend(outcome.prefix);
        self.walk_blocks(&site, blocks);
        self.prefixes.truncate(outer_prefixes);

        if self.source(node).starts_with("super") && BASE_CONSTRUCTORS.contains(&&*site.path) {
            self.construct_bases(&site);
            return Expr::unknown();
        }
        if !outcome.is_settled && matches!(node.kind(), "composite_literal" | "struct_expression") {
            self.bind_fields(&site);
        }
        let function = site.name();
        if site.receiver.is_none() || function.starts_with(char::is_uppercase) {
            self.module.mentions.push(function.into());
        }
        if self.may_call_a_declared_client(&site) {
            self.module.methods_called.push(function.into());
        }
        let arguments = sift::arguments(function, &site.arguments);
        // A rule may take one of the code's own constructors for a library's.
        if !outcome.is_settled || matches!(outcome.value, Some(Expr::Handle(_))) {
            self.state_invocation(&site, &arguments);
        }
        let value = match outcome.value {
            Some(value) if outcome.is_settled => value,
            value => or_else(value, self.result_of(site, arguments, outcome.is_settled)),
        };
        sift::bounded(value)
    }

    /// Such a client is an instance, and is seldom the result of another call.
    fn may_call_a_declared_client(&self, site: &Site) -> bool {
        let has_declared_clients = matches!(
            self.grammar.language,
            Language::Java | Language::Kotlin | Language::CSharp
        );
        has_declared_clients && site.receiver.is_some() && !site.path.contains("()")
    }

    fn walk_blocks(&mut self, site: &Site, blocks: Vec<SyntaxNode<'_>>) {
        let then = std::mem::take(&mut self.then);
        self.within.push(site.clone());
        for block in blocks {
            self.value(block);
        }
        self.within.pop();
        self.then = then;
    }

    /// `super(x)` calls the constructor of whichever base has one.
    fn construct_bases(&mut self, site: &Site) {
        let bases = self.classes.last().map(|class| class.bases.clone());
        for base in bases.unwrap_or_default() {
            let arguments = sift::arguments(&base, &site.arguments);
            self.state_invocation(&Site::named(&base, site.line), &arguments);
        }
    }

    /// So that the linker can follow the arguments into the function.
    fn state_invocation(&mut self, site: &Site, arguments: &[Argument]) {
        if sift::is_worth_following(site.name(), arguments) {
            let invocation = Invocation {
                function: site.name().into(),
                receiver: site.receiver.clone(),
                arguments: arguments.to_vec(),
                anchor: self.anchor(),
            };
            self.facts.add(invocation, &self.place(site.line));
        }
    }

    /// What a call gives where no rule says so. `is_settled` means that a rule knows the call.
    fn result_of(&mut self, site: Site, arguments: Vec<Argument>, is_settled: bool) -> Expr {
        let function = Text::from(site.name());
        let property = self
            .property_of(&function)
            .filter(|_| site.arguments.is_empty());
        match site.receiver {
            Some(receiver) if let Some(property) = property => member_of(receiver, property),
            // What a handle's own methods give is mostly the handle again: a query, a builder.
            Some(Expr::Handle(handle)) if handle.kind == "http" && is_settled => Expr::unknown(),
            Some(handle @ Expr::Handle(_)) if !is_settings(&handle) => handle,
            Some(receiver) if receiver.is_unknown() => receiver,
            Some(receiver) => Expr::Call(member_of(receiver, function).into(), arguments),
            None => match self.variable(&function) {
                // An instance of a model is of the model's table.
                model @ Expr::Handle(_) => model,
                callee => Expr::Call(callee.into(), arguments),
            },
        }
    }

    /// Go and Rust fill a struct's fields where they make it, having no constructors.
    fn bind_fields(&mut self, literal: &Site) {
        let class = match literal.name() {
            "Self" => self.class_name(),
            name => name.into(),
        };
        let fields = self.fields.get(&class).cloned().unwrap_or_default();
        for (position, Argument { name, value }) in literal.arguments.iter().enumerate() {
            if let Some(name) = name.as_ref().or(fields.get(position))
                && (sift::is_telling(value) || sift::is_a_given_client(value))
            {
                self.bind(&class, name, value.clone(), literal.line);
            }
        }
    }

    /// In Java, `getUrl()` stands for the field `url`, even where a tool writes that method.
    pub fn property_of(&self, method: &str) -> Option<Text> {
        let property = method.strip_prefix("get")?;
        if self.grammar.language != Language::Java || !property.starts_with(char::is_uppercase) {
            return None;
        }
        let (first, rest) = property.split_at_checked(1)?;
        Some((first.to_lowercase() + rest).into())
    }

    /// A call or an annotation as a site, and the functions and blocks that it is given.
    pub fn site_of<'t>(&mut self, mut node: SyntaxNode<'t>) -> (Site, Vec<SyntaxNode<'t>>) {
        let mut blocks = Vec::new();
        // Kotlin's `route("/a") { }` is a call of a call.
        if let [inner, block] = self.children(node)[..]
            && block.kind() == "annotated_lambda"
            && self.construct_of(inner) == Construct::Call
        {
            blocks.push(block);
            node = inner;
        }
        let callee = self.callee(node);
        let mut site = Site::named(&self.path_of(node), callee.name.unwrap_or(node).line());
        site.types = callee.types;

        let then = std::mem::take(&mut self.then);
        self.within.push(site.clone());
        let key = callee.key.map(|key| Argument {
            name: Some("key".into()),
            value: self.value(key),
        });
        for child in self.children(node) {
            match self.construct_of(child) {
                Construct::Arguments | Construct::Record => {
                    self.add_arguments(child, &mut site, &mut blocks)
                }
                Construct::String => site = site.with_value(self.value(child)),
                _ if TRAILING_BLOCKS.contains(&child.kind()) => blocks.push(child),
                _ => {}
            }
        }
        site.arguments.extend(key);
        self.within.pop();
        self.then = then;

        self.then.push(site.clone());
        site.receiver = callee.object.map(|object| self.value(object));
        self.then.pop();
        (site, blocks)
    }

    fn add_arguments<'t>(
        &mut self,
        list: SyntaxNode<'t>,
        site: &mut Site,
        blocks: &mut Vec<SyntaxNode<'t>>,
    ) {
        if list.kind() == "token_tree" {
            return site.arguments.extend(self.macro_arguments(list));
        }
        for child in self.children(list) {
            if let Some(block) = self.block_in(child) {
                blocks.push(block);
                site.arguments.push(Argument {
                    name: None,
                    value: Expr::unknown(),
                });
                continue;
            }
            let argument = self.argument(child);
            if let Some(outer) = self.within.last_mut() {
                outer.arguments.push(argument.clone());
            }
            site.arguments.push(argument);
        }
    }

    /// The function that an argument is, if it has statements. One of a single expression is a
    /// value too, as in `unwrap_or_else(|| "a")`.
    fn block_in<'t>(&self, argument: SyntaxNode<'t>) -> Option<SyntaxNode<'t>> {
        let value = match self.construct_of(argument) {
            Construct::Pair => self.children(argument).pop()?,
            _ => argument,
        };
        if self.construct_of(value) != Construct::Function {
            return None;
        }
        let body = self.field(value, &["body"])?;
        matches!(
            self.construct_of(body),
            Construct::Other | Construct::Assignment
        )
        .then_some(value)
    }
}

fn is_settings(value: &Expr) -> bool {
    matches!(value, Expr::Handle(handle) if handle.kind == "settings")
}
