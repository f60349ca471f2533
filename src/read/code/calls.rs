//! Calls: the site that rules see, the facts that a call gives, and its value.

use super::expressions::{member_of, or_else};
use super::language::{Construct, Language};
use super::sift;
use super::site::{Site, Trigger};
use super::tree::SyntaxNode;
use super::walker::Walker;
use crate::facts::{Argument, Call, Effect, Expr, SymbolKind, Verb};
use crate::text::{self, Text};

/// The kinds of node that hold statements which follow a call's arguments.
const TRAILING_BLOCKS: [&str; 4] = ["block", "do_block", "annotated_lambda", "class_body"];
/// The paths of `super(…)`, in which `super` counts as `this`, and of Python's form of it.
const BASE_CONSTRUCTORS: [&str; 2] = ["this", "super().__init__"];

impl Walker<'_> {
    pub fn call(&mut self, node: SyntaxNode<'_>) -> Expr {
        let (mut site, blocks) = self.site_of(node);
        let outcome = self.match_rules(Trigger::Call, &site, None);
        // The blocks come after the rules, which may put a prefix before the routes in them.
        let outer = (self.prefixes.len(), self.handler_scopes.len());
        self.prefixes.extend(outcome.prefix);
        self.handler_scopes.extend(outcome.handler_scope);
        self.walk_blocks(&mut site, blocks);
        self.prefixes.truncate(outer.0);
        self.handler_scopes.truncate(outer.1);
        let arguments = sift::arguments(site.name(), &site.arguments);
        self.state_effects(outcome.effects, &site, &arguments);

        if self.source(node).starts_with("super") && BASE_CONSTRUCTORS.contains(&&*site.path) {
            self.construct_bases(&site);
            return Expr::unknown();
        }
        if !outcome.is_settled && matches!(node.kind(), "composite_literal" | "struct_expression") {
            self.bind_fields(&site);
        }
        self.note_mixins(&site);
        self.note_serializer_call(node, &site);
        self.note_literal_arguments(node, &site);
        self.note_accesses_in_call(node, &site);
        self.state_call(&site, &arguments);
        let value = match outcome.value {
            Some(value) if outcome.is_settled => value,
            value => or_else(value, self.result_of(site, arguments, outcome.is_settled)),
        };
        sift::bounded(value)
    }

    fn walk_blocks(&mut self, site: &mut Site, blocks: Vec<SyntaxNode<'_>>) {
        if blocks.is_empty() {
            return;
        }
        let known = self.symbols.len();
        let then = std::mem::take(&mut self.then);
        self.within.push(std::mem::take(site));
        for block in blocks {
            self.value(block);
        }
        *site = self.within.pop().unwrap_or_default();
        self.then = then;
        site.closures
            .extend(self.symbols.closures_since(known, self.scope));
    }

    /// Applies the rules for a field. `known` is how many symbols there were before its value.
    pub fn note_field(&mut self, key: &str, value: &Expr, known: usize, line: usize) {
        if self.within.is_empty() {
            return;
        }
        let mut site = Site::named(key, line).with_value(value.clone());
        let outcome = self.match_rules(Trigger::Field, &site, None);
        if !outcome.effects.is_empty() {
            site.closures = self.symbols.closures_since(known, self.scope);
            self.state_effects(
                outcome.effects,
                &site,
                &sift::arguments(key, &site.arguments),
            );
        }
    }

    /// Applies the rules for a record with any of these fields. Gives the value that they give it.
    pub fn note_record(&mut self, fields: &[Argument], line: usize) -> Option<Expr> {
        if !self.rules.has_any(Trigger::Record) {
            return None;
        }
        let mut site = Site {
            arguments: fields.to_vec(),
            line,
            handle_number: Some(self.next_handle_number()),
            ..Site::default()
        };
        let mut value = None;
        for key in fields.iter().filter_map(|field| field.name.as_ref()) {
            site.path = key.to_string();
            let outcome = self.match_rules(Trigger::Record, &site, None);
            if !outcome.effects.is_empty() {
                self.state_effects(outcome.effects, &site, &sift::arguments(key, fields));
            }
            value = value.or(outcome.value);
        }
        value
    }

    /// PHP's `require` and `include` are calls to the rules.
    pub fn require(&mut self, node: SyntaxNode<'_>) {
        let file = self.values(node).pop().unwrap_or_else(Expr::unknown);
        let site = Site::named("require", node.line()).with_value(file);
        self.apply_rules(Trigger::Call, &site, None);
    }

    /// Unless a rule names its handler, a route or a subscription runs what the call is given.
    pub fn state_effects(&mut self, effects: Vec<Effect>, site: &Site, arguments: &[Argument]) {
        for mut effect in effects {
            if effect.verb.has_handlers() && effect.handlers.is_empty() {
                let given = arguments.iter().map(|argument| &argument.value);
                let named = given.filter(|value| value.has_part(sift::may_name_a_symbol));
                let written = site.closures.iter().copied().map(Expr::Function);
                let types = site.types.iter().cloned().map(Expr::Name);
                effect.handlers = named.cloned().chain(written).chain(types).collect();
            } else if effect.verb == Verb::Subscribes {
                // A lambda that names a job is run as that job, and not by whoever enqueues it.
                let written = site.closures.iter().copied().map(Expr::Function);
                effect.handlers.splice(..0, written);
            }
            self.state(effect, site.line, None);
        }
    }

    /// `super(x)` calls the constructor of whichever base has one. If that makes a handle, such as
    /// a client with its base URL, then so does this class.
    pub fn construct_bases(&mut self, call: &Site) {
        let bases = self.classes.last().map(|class| class.bases.clone());
        for base in bases.unwrap_or_default() {
            let site = Site {
                arguments: call.arguments.clone(),
                line: call.line,
                ..base
            };
            self.state_call(&site, &sift::arguments(site.name(), &site.arguments));
            if let Some(handle @ Expr::Handle(_)) =
                self.apply_rules(Trigger::Call, &site, None).value
                && handle.has_part(|part| part.as_text().is_some_and(|text| text.contains("://")))
            {
                self.bind_named(&self.this(), handle, site.line);
            }
        }
    }

    /// Ruby's `include` and its like add to the bases of the class around them.
    fn note_mixins(&mut self, site: &Site) {
        let is_mixin = self.grammar.language == Language::Ruby
            && matches!(site.path.as_str(), "include" | "extend" | "prepend");
        if let Some(class) = self.class_symbol().filter(|_| is_mixin) {
            let mixins = site
                .arguments
                .iter()
                .map(|argument| sift::without_arguments(&argument.value));
            self.symbols[class]
                .details_mut()
                .bases
                .extend(mixins.filter(sift::may_name_a_symbol));
        }
    }

    fn state_call(&mut self, site: &Site, arguments: &[Argument]) {
        if let Some(callee) = &site.callee {
            let closures = site.closures.iter().filter(|_| !arguments.is_empty());
            let closures = closures.map(|&closure| Argument {
                name: Some(Argument::CLOSURE.into()),
                value: Expr::Function(closure),
            });
            let call = Call {
                scope: self.scope,
                callee: sift::without_arguments(callee),
                arguments: arguments.iter().cloned().chain(closures).collect(),
            };
            let place = self.place(site.line);
            self.symbols.calls.push((call, place));
        }
    }

    /// What a call gives where no rule says so. `is_settled` means that a rule knows the call.
    fn result_of(&mut self, site: Site, mut arguments: Vec<Argument>, is_settled: bool) -> Expr {
        let function = Text::from(site.name());
        let property = self
            .property_of(&function)
            .filter(|_| site.arguments.is_empty());
        arguments.extend(site.types.first().map(|name| Argument {
            name: Some(Argument::TYPE.into()),
            value: self.variable(name),
        }));
        match (site.receiver, site.callee) {
            (Some(receiver), _) if let Some(property) = property => member_of(receiver, property),
            // What a handle's own methods give is mostly the handle again: a query, a builder.
            (Some(Expr::Handle(handle)), _) if handle.kind == "http" && is_settled => {
                Expr::unknown()
            }
            (Some(handle @ Expr::Handle(_)), _) if !is_settings(&handle) => handle,
            (Some(receiver), _) if receiver.is_unknown() && site.types.is_empty() => receiver,
            (Some(receiver), _) => Expr::Call(member_of(receiver, function).into(), arguments),
            (None, _) if function == "super" => self.super_object(),
            // An instance of a model is of the model's table.
            (None, Some(model @ Expr::Handle(_))) => model,
            (None, Some(callee)) => Expr::Call(callee.into(), arguments),
            (None, None) => Expr::unknown(),
        }
    }

    /// Go and Rust fill a struct's fields where they make it, having no constructors.
    fn bind_fields(&mut self, literal: &Site) {
        let Some(target) = literal.callee.as_ref().map(sift::without_arguments) else {
            return;
        };
        let class = match literal.name() {
            "Self" => self.class_name(),
            name => name.into(),
        };
        let fields = self.fields.get(&class).cloned().unwrap_or_default();
        for (position, Argument { name, value }) in literal.arguments.iter().enumerate() {
            if let Some(name) = name.as_ref().or(fields.get(position)) {
                self.bind_field((&class, &target), name, value.clone(), literal.line);
            }
        }
    }

    /// Gives a value to a field of an object, which is named and given as an expression.
    pub fn bind_field(&mut self, object: (&str, &Expr), field: &str, value: Expr, line: usize) {
        let is_passed_on = matches!(
            value,
            Expr::Parameter(_) | Expr::Call(..) | Expr::Name(_) | Expr::Record(_)
        );
        if is_passed_on || sift::may_refer_to_a_service(&value) {
            let class = self
                .symbols
                .extension(self.scope, object.0, object.1.clone());
            let field = self
                .symbols
                .declare(class, field, SymbolKind::Variable, None);
            self.bind(field, value, line);
        }
    }

    /// In Java, `getUrl()` stands for the field `url`, even where a tool writes that method.
    pub fn property_of(&self, method: &str) -> Option<Text> {
        (self.grammar.language == Language::Java).then(|| text::field_of_getter(method))?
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
        site.handle_number = Some(self.next_handle_number());

        let known = self.symbols.len();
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
                Construct::String if callee.object != Some(child) => {
                    site = site.with_value(self.value(child))
                }
                _ if TRAILING_BLOCKS.contains(&child.kind()) => blocks.push(child),
                _ => {}
            }
        }
        site.arguments.extend(key);
        site.has_block = !blocks.is_empty();
        self.within.pop();
        self.then = then;

        site.closures = self.symbols.closures_since(known, self.scope);

        if let Some(object) = callee.object {
            self.then.push(site);
            let receiver = Some(self.value(object));
            site = Site {
                receiver,
                ..self.then.pop().unwrap_or_default()
            };
        }
        site.callee = callee.name.map(|name| match &site.receiver {
            Some(module @ Expr::Imported { .. }) => member_of(module.clone(), self.word(name)),
            // Its name alone may still tell which method this is.
            Some(receiver) if !sift::may_name_a_symbol(receiver) => {
                Expr::Member(Expr::unknown().into(), self.word(name))
            }
            Some(receiver) => {
                Expr::Member(sift::without_arguments(receiver).into(), self.word(name))
            }
            None => self.named(name),
        });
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
            site.starts_with_closure |=
                site.arguments.is_empty() && self.construct_of(child) == Construct::Function;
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
