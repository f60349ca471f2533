//! What gives names their values: assignments, functions, classes and imports.

use foldhash::HashMap;
use tree_sitter::Node;

use super::expressions::member_of;
use super::language::{Construct, Language};
use super::rules::{camel_case, type_name};
use super::site::{Enclosure, Site, Trigger};
use super::walker::{FunctionScope, Walker, either, field, line_of};
use super::{docblock, sift};
use crate::facts::{Act, Argument, Binding, Expr, Parameter, Unit, Verb};
use crate::text::{self, Text, path};

const CONSTRUCTORS: [&str; 5] = [
    "constructor",
    "__init__",
    "initialize",
    "__construct",
    "new",
];

/// What a declaration says of all the names in it.
#[derive(Clone, Default)]
pub struct Preamble {
    declared: Option<Expr>,
    annotations: Vec<Site>,
}

impl Walker<'_> {
    pub fn annotation(&mut self, node: Node<'_>) -> Site {
        let inner = self
            .children(node)
            .into_iter()
            .find(|child| matches!(self.syntax(*child), Construct::Call | Construct::Annotation));
        let mut site = self.site_of(inner.unwrap_or(node)).0;
        // Kotlin's grammar may take the arguments for an expression that is annotated.
        if let Some(list) = node
            .next_named_sibling()
            .filter(|next| next.kind() == "parenthesized_expression")
        {
            for child in self.children(list) {
                site.arguments.push(self.argument(child));
            }
        }
        // On the JVM, `@A(value = x)` is the long form of `@A(x)`.
        if matches!(self.grammar.language, Language::Java | Language::Kotlin) {
            for argument in &mut site.arguments {
                argument.name.take_if(|name| name == "value");
            }
        }
        site
    }

    /// The annotations on a declaration: those before it, and those among its children.
    fn annotations(&mut self, node: Node<'_>) -> Vec<Site> {
        let mut found = std::mem::take(&mut self.pending);
        if self.grammar.language == Language::Php
            && let Some(comment) = node
                .prev_named_sibling()
                .filter(|before| before.kind() == "comment")
        {
            found.extend(docblock::annotations(
                self.source(comment),
                line_of(comment),
            ));
        }
        let mut waiting = self.children(node);
        waiting.reverse();
        while let Some(child) = waiting.pop() {
            match self.syntax(child) {
                Construct::Annotation => found.push(self.annotation(child)),
                Construct::Modifiers => waiting.extend(self.children(child).into_iter().rev()),
                _ => {}
            }
        }
        found
    }

    /// Applies the rules for annotations, and gives the value that they give their subject.
    fn annotate(&mut self, subject: &Enclosure) -> Option<Expr> {
        let values: Vec<Expr> = subject
            .annotations
            .iter()
            .filter_map(|site| self.consult(Trigger::Annotation, site, Some(subject)).value)
            .collect();
        values.into_iter().next()
    }

    /// Fields and variables that share a type.
    pub fn declaration(&mut self, node: Node<'_>) {
        let annotations = self.annotations(node);
        let own = self
            .child_that_is(node, Construct::Declaration)
            .unwrap_or(node);
        let declared = field(own, &["type"]).map(|declared| self.declared_type(declared, None));
        let mut preamble = Preamble {
            declared,
            annotations,
        };
        let declarators: Vec<Node<'_>> = self
            .children(own)
            .into_iter()
            .filter(|child| self.syntax(*child) == Construct::Declarator)
            .collect();
        for declarator in &declarators {
            self.assignment(*declarator, Some(preamble.clone()));
        }
        if let Some(name) = field(own, &["name"]).filter(|_| declarators.is_empty()) {
            let word = self.word(name);
            self.fields.entry(self.class_name()).or_default().push(word);
            preamble
                .annotations
                .extend(field(own, &["tag"]).map(|tag| self.go_tag(tag)));
            self.assign(name, None, preamble, true);
        } else if let Some(embedded) = field(own, &["type"]).filter(|_| declarators.is_empty()) {
            self.extend(embedded);
        }
    }

    /// A struct's tag is an annotation `tag`, whose arguments are its keys.
    fn go_tag(&self, tag: Node<'_>) -> Site {
        let mut site = Site::named("tag", line_of(tag));
        for entry in self.source(tag).trim_matches('`').split("\" ") {
            if let Some((key, value)) = entry.split_once(":\"") {
                let value = value
                    .trim_end_matches('"')
                    .split(',')
                    .next()
                    .unwrap_or_default();
                site.arguments.push(Argument {
                    name: Some(key.trim().into()),
                    value: sift::literal(value),
                });
            }
        }
        site
    }

    pub fn assignment(&mut self, node: Node<'_>, outer: Option<Preamble>) {
        let children = self.children(node);
        let is_declaration = self.syntax(node) == Construct::Declarator;
        let mut preamble = outer.unwrap_or_default();
        if is_declaration {
            preamble.annotations.extend(self.annotations(node));
        }
        // Kotlin wraps a name with its type, and PHP a property with its value.
        let wrapper = self.child_that_is(node, Construct::Declaration);
        let declared =
            field(node, &["type"]).or(wrapper.and_then(|wrapper| wrapper.named_child(1)));
        if let Some(declared) = declared {
            let subject = Enclosure {
                name: field(node, &["name"])
                    .map(|name| self.word(name))
                    .unwrap_or_default(),
                ..Enclosure::default()
            };
            preamble.declared = Some(self.declared_type(declared, Some(&subject)));
        }
        if let Some(inner) = self.child_that_is(node, Construct::Declarator) {
            return self.assignment(inner, Some(preamble));
        }
        let named = field(node, &["left", "name", "pattern"])
            .or(wrapper.and_then(|wrapper| wrapper.named_child(0)));
        let Some(target) = named.or(children.first().copied()) else {
            return;
        };
        let is_value = |last: &Node<'_>| {
            last.start_byte() >= target.end_byte()
                && Some(*last) != declared
                && Some(*last) != wrapper
        };
        let source = field(node, &["right", "value", "default_value"])
            .or(children.last().copied().filter(is_value));
        for (target, source) in self.paired(target, source) {
            let value = source
                .map(|source| self.assigned_value(target, source, preamble.declared.as_ref()));
            self.assign(target, value, preamble.clone(), is_declaration);
        }
    }

    pub fn alias(&mut self, node: Node<'_>) {
        if let [source, target] = self.children(node)[..] {
            let value = self.value(source);
            self.assign_variable(self.word(target), value, true, line_of(node));
        }
    }

    /// A list has the value of any of its items, and so has the variable of a loop over it.
    pub fn each(&mut self, node: Node<'_>) {
        let target = field(node, &["left", "name", "pattern"])
            .filter(|target| self.syntax(*target) == Construct::Name);
        let (Some(target), Some(list), Some(body)) = (
            target,
            field(node, &["right", "value"]),
            field(node, &["body"]),
        ) else {
            self.values(node);
            return;
        };
        let items = self.value(list);
        if !self.functions.is_empty() {
            self.assign_variable(self.word(target), items, true, line_of(node));
        }
        self.value(body);
    }

    /// Of `a, b = x, y`, each name with its value; of `a, err = f()`, the first.
    fn paired<'t>(
        &self,
        target: Node<'t>,
        source: Option<Node<'t>>,
    ) -> Vec<(Node<'t>, Option<Node<'t>>)> {
        match source {
            Some(source)
                if target.kind() == "expression_list" && source.kind() == "expression_list" =>
            {
                self.children(target)
                    .into_iter()
                    .zip(self.children(source).into_iter().map(Some))
                    .collect()
            }
            _ => vec![(target, source)],
        }
    }

    fn assigned_value(
        &mut self,
        target: Node<'_>,
        source: Node<'_>,
        declared: Option<&Expr>,
    ) -> Expr {
        match self.syntax(source) {
            Construct::Function => {
                let name = Text::from(self.path_of(target).rsplit('.').next().unwrap_or_default());
                self.function(source, Some(&name));
                Expr::Name(name)
            }
            // The constant of an enum, as in `CREATED("order.created")`.
            Construct::Arguments => self
                .values(source)
                .into_iter()
                .next()
                .unwrap_or_else(Expr::unknown),
            _ => match (self.value(source), declared) {
                (value, Some(declared)) if value.is_unknown() => declared.clone(),
                (value @ Expr::Call(..), Some(declared)) if !declared.is_unknown() => {
                    Expr::FirstOf(vec![value, declared.clone()])
                }
                (value, _) => value,
            },
        }
    }

    fn assign(
        &mut self,
        target: Node<'_>,
        value: Option<Expr>,
        preamble: Preamble,
        is_declaration: bool,
    ) {
        if target.kind() == "object_pattern" {
            return self.destructure(target, &value.unwrap_or_else(Expr::unknown));
        }
        let mut path = self.path_of(target);
        if self.syntax(target) == Construct::Index
            && let Some(key) = self.children(target).pop()
        {
            path = path.replace("[]", &self.word(key));
        }
        let name = Text::from(path.rsplit('.').next().unwrap_or_default());
        if name.is_empty() || text::names_a_secret(&name) {
            return;
        }
        let line = line_of(target);
        let subject = Enclosure {
            name: name.clone(),
            annotations: preamble.annotations,
            ..Enclosure::default()
        };
        let written = value.or(preamble.declared).unwrap_or_else(Expr::unknown);
        let value = self.annotate(&subject).unwrap_or(written);
        let site = Site::named(&path, line).with_value(value.clone());
        let value = self
            .consult(Trigger::Assign, &site, None)
            .value
            .unwrap_or(value);
        let is_plain =
            self.syntax(target) == Construct::Name && !self.source(target).starts_with('@');
        if is_plain {
            return self.assign_variable(name, value, is_declaration, line);
        }
        match path.rsplit('.').nth(1) {
            Some("module") if name == "exports" => self.export_whole(value, line),
            Some("exports") => self.bind("", &name, value, line),
            Some("this" | "self") | None => self.bind(&self.class_name(), &name, value, line),
            Some(object) if sift::is_telling(&value) => {
                self.bind(&self.holder_of_field(object), &name, value, line)
            }
            Some(_) => {}
        }
    }

    fn assign_variable(&mut self, name: Text, value: Expr, is_declaration: bool, line: usize) {
        let known = self
            .functions
            .iter_mut()
            .rev()
            .find_map(|function| function.locals.get_mut(&name));
        if let Some(known) = known.filter(|_| !is_declaration) {
            let extends_itself = value.find(&|part| (part == known).then_some(())).is_some();
            // It may be set in only one branch, so the earlier value may still hold.
            *known = if extends_itself {
                value
            } else {
                either(vec![value, known.clone()])
            };
            return;
        }
        let is_local = is_declaration || self.grammar.language.declares_by_assigning();
        match self.functions.last_mut() {
            Some(function) if is_local => _ = function.locals.insert(name, value),
            _ if value == Expr::Name(name.clone()) => {}
            _ => {
                if self.classes.is_empty()
                    && matches!(value, Expr::Handle(_) | Expr::Imported { .. })
                {
                    self.globals.insert(name.clone(), value.clone());
                }
                self.bind(&self.class_name(), &name, value, line);
            }
        }
    }

    /// `const {a, b: c} = value`.
    fn destructure(&mut self, pattern: Node<'_>, value: &Expr) {
        for entry in self.children(pattern) {
            let key = field(entry, &["key", "left"]).unwrap_or(entry);
            let name = field(entry, &["value"]).unwrap_or(key);
            let mut member = match value {
                Expr::Handle(handle)
                    if handle.kind == "settings" && handle.value.as_text() == Some("") =>
                {
                    Expr::setting(&self.word(key), None)
                }
                _ => member_of(value.clone(), self.word(key)),
            };
            if let Some(default) = field(entry, &["right"]) {
                member = Expr::FirstOf(vec![member, self.value(default)]);
            }
            self.assign_variable(self.word(name), member, true, line_of(entry));
        }
    }

    /// `given_name` is that of the variable or the key that a function without a name is put in.
    pub fn function(&mut self, node: Node<'_>, given_name: Option<&str>) -> Expr {
        let own_name = field(node, &["name"]).map(|name| self.word(name));
        let mut name = own_name.or(given_name.map(Text::from)).unwrap_or_default();
        if CONSTRUCTORS.contains(&name.as_str()) && !self.classes.is_empty() {
            name = self.class_name();
        }
        let outer_classes = self.classes.len();
        let receiver = self.enter_receiver(node);
        let enclosure = Enclosure {
            name: name.clone(),
            annotations: self.annotations(node),
            is_function: true,
            ..Enclosure::default()
        };
        self.module
            .defines
            .extend((!name.is_empty() && self.functions.is_empty()).then(|| name.clone()));
        self.functions.push(FunctionScope {
            enclosure,
            locals: HashMap::from_iter(receiver),
            is_named: !name.is_empty(),
        });
        let types = self.parameters(node, &name);
        let subject = self.functions.last_mut().map(|function| {
            function.enclosure.parameter_types = types;
            function.enclosure.clone()
        });
        if let Some(subject) = subject.filter(|subject| !subject.name.is_empty()) {
            let annotated = self.annotate(&subject);
            let ruled = self
                .consult(
                    Trigger::Function,
                    &Site::named(&name, line_of(node)),
                    Some(&subject),
                )
                .value;
            self.returns(annotated.or(ruled).unwrap_or_else(Expr::unknown), node);
        }
        let value = self.body(node);
        self.returns(value.clone(), node);
        self.functions.pop();
        self.classes.truncate(outer_classes);
        value
    }

    fn body(&mut self, function: Node<'_>) -> Expr {
        if let Some(body) = field(function, &["body"]) {
            return self.value(body);
        }
        let mut parts = self.children(function);
        parts.retain(|part| part.kind() == "function_body" || function.kind() == "lambda_literal");
        parts
            .into_iter()
            .map(|part| self.value(part))
            .last()
            .unwrap_or_else(Expr::unknown)
    }

    /// A method of Go's is in the class of its receiver, whose variable is its `this`.
    fn enter_receiver(&mut self, function: Node<'_>) -> Option<(Text, Expr)> {
        let receiver = field(function, &["receiver"])?.named_child(0)?;
        let name = self.type_site(field(receiver, &["type"])?).name().into();
        self.classes.push(Enclosure {
            name,
            ..Enclosure::default()
        });
        Some((self.word(field(receiver, &["name"])?), self.own()))
    }

    pub fn returns(&mut self, value: Expr, node: Node<'_>) {
        let Some(function) = self.functions.last().filter(|function| function.is_named) else {
            return;
        };
        let method = &function.enclosure.name;
        let property = self
            .property_of(method)
            .filter(|_| function.enclosure.parameter_types.is_empty());
        let name = property.unwrap_or(method.clone());
        if matches!(&value, Expr::Name(own) | Expr::Member(_, own) if *own == name) {
            return;
        }
        let is_alias = matches!(value, Expr::Member(..) | Expr::Name(_) | Expr::Text(_))
            || type_name(&value).is_some();
        if name != self.class_name() && (is_alias || sift::is_telling(&value)) {
            self.bind(&self.class_name(), &name, value, line_of(node));
        }
    }

    /// Declares the parameters of a function or of a class, and gives the names of their types.
    fn parameters(&mut self, node: Node<'_>, function: &Text) -> Vec<Text> {
        let holder = self
            .children(node)
            .into_iter()
            .find(|child| child.kind() == "primary_constructor")
            .unwrap_or(node);
        let list = field(holder, &["parameters"])
            .or_else(|| self.child_that_is(holder, Construct::Parameters));
        let mut parameters = match list {
            Some(list) if self.syntax(list) != Construct::Name => self.children(list),
            only => Vec::from_iter(only.or(field(node, &["parameter"]))),
        };
        parameters.retain(|parameter| {
            !matches!(
                self.source(*parameter),
                "self" | "cls" | "&self" | "&mut self"
            )
        });
        let mut types = Vec::new();
        for parameter in parameters {
            // Kotlin puts a parameter's annotations beside it.
            if self.syntax(parameter) == Construct::Modifiers {
                self.pending = self.annotations(parameter);
            } else {
                types.extend(self.parameter(parameter, function, types.len()));
            }
        }
        types
    }

    fn parameter(&mut self, node: Node<'_>, function: &Text, position: usize) -> Vec<Text> {
        let children = self.children(node);
        let first_name = children
            .iter()
            .copied()
            .find(|child| self.syntax(*child) == Construct::Name);
        let target = field(node, &["name", "pattern", "left"])
            .or(first_name)
            .unwrap_or(node);
        let type_node = field(node, &["type"]).or(children
            .iter()
            .copied()
            .find(|child| child.kind().ends_with("_type")));
        let owner = Enclosure {
            name: self.word(target),
            ..Enclosure::default()
        };
        let declared = type_node
            .map(|declared| self.declared_type(declared, Some(&owner)))
            .filter(|declared| !declared.is_unknown());
        let default =
            field(node, &["value", "default_value", "right"]).map(|default| self.value(default));
        let mut cursor = node.walk();
        // Go gives several names one type.
        let mut targets: Vec<Node<'_>> = node.children_by_field_name("name", &mut cursor).collect();
        if targets.is_empty() {
            targets.push(target);
        }
        let annotations = self.annotations(node);
        for (position, &target) in (position..).zip(&targets) {
            let name = if self.syntax(target) == Construct::Name {
                self.word(target)
            } else {
                Text::default()
            };
            let subject = Enclosure {
                name: name.clone(),
                annotations: annotations.clone(),
                ..Enclosure::default()
            };
            let fallback = declared
                .clone()
                .or(default.clone())
                .filter(|_| !text::names_a_secret(&name));
            let value = match self.annotate(&subject) {
                Some(annotated) => annotated,
                None if function.is_empty() => fallback.unwrap_or_else(Expr::unknown),
                None => Expr::Parameter(Box::new(Parameter {
                    function: function.clone(),
                    position: position as u8,
                    name: name.clone(),
                    fallback,
                })),
            };
            if target.kind() == "object_pattern" {
                self.destructure(target, &value);
                continue;
            }
            // A constructor's parameters often are the fields too.
            if *function == self.class_name()
                && !function.is_empty()
                && !self.functions.is_empty()
                && !self.grammar.language.declares_by_assigning()
                || node.kind() == "property_promotion_parameter"
            {
                self.bind(function, &name, value.clone(), line_of(node));
            }
            self.assign_variable(name, value, true, line_of(node));
        }
        vec![
            type_node
                .map(|declared| self.type_site(declared).name().into())
                .unwrap_or_default();
            targets.len()
        ]
    }

    pub fn class(&mut self, node: Node<'_>) {
        let Some(name_node) = field(node, &["name", "type"]) else {
            self.values(node);
            return;
        };
        let name = Text::from(self.type_site(name_node).name());
        let class = Enclosure {
            name: name.clone(),
            annotations: self.annotations(node),
            ..Enclosure::default()
        };
        self.module.defines.push(name.clone());
        // What is assigned in a class is a field, even if the class is in a function.
        let outer_functions = std::mem::take(&mut self.functions);
        self.classes.push(class.clone());
        for base in self.bases(node) {
            self.extend(base);
        }
        if let Some(value) = self.annotate(&class) {
            self.give(&self.own(), value, line_of(node));
        }
        self.parameters(node, &name);
        let rest = self
            .children(node)
            .into_iter()
            .filter(|child| *child != name_node && child.kind() != "primary_constructor");
        for child in rest.collect::<Vec<_>>() {
            if self.syntax(child) == Construct::Other {
                self.value(child);
            }
        }
        if let Some((meaning, line)) = self
            .classes
            .last_mut()
            .and_then(|class| class.meaning.take())
        {
            self.state_meaning(&name, meaning, line);
        }
        self.classes.pop();
        self.functions = outer_functions;
    }

    /// A class that stands for a table gives it its schema.
    fn state_meaning(&mut self, class: &str, meaning: Expr, line: usize) {
        if let Expr::Handle(handle) = &meaning
            && handle.kind == "table"
            && handle.value.as_text().is_some()
        {
            self.act(
                Act::new(Unit::Owner, Verb::Defines, handle.value.clone()),
                line,
                None,
            );
        }
        self.bind("", class, meaning, line);
    }

    fn bases<'t>(&self, class: Node<'t>) -> Vec<Node<'t>> {
        let mut waiting: Vec<Node<'t>> = self
            .children(class)
            .into_iter()
            .filter(|child| self.syntax(*child) == Construct::Bases)
            .collect();
        waiting.extend(field(class, &["superclass", "trait"]));
        waiting.extend(
            field(class, &["superclasses"])
                .into_iter()
                .flat_map(|list| self.children(list)),
        );
        let mut bases = Vec::new();
        while let Some(node) = waiting.pop() {
            match self.syntax(node) {
                Construct::Bases => waiting.extend(self.children(node)),
                _ if node.kind().starts_with("type_argument")
                    || self.syntax(node) == Construct::Arguments => {}
                _ => bases.push(node),
            }
        }
        bases
    }

    fn extend(&mut self, base: Node<'_>) {
        let mut site = self.type_site(base);
        // TypeScript puts the arguments beside the base, and Python has `table=True` as one.
        if let Some(list) = base
            .next_named_sibling()
            .filter(|next| next.kind() == "type_arguments")
        {
            site.types = self
                .children(list)
                .into_iter()
                .map(|argument| self.type_site(argument).name().into())
                .collect();
        } else if self.syntax(base) == Construct::Pair {
            site.path = self.source(base).replace(' ', "");
        }
        let class = self.class_name();
        if let Some(value) = self.consult(Trigger::Extends, &site, None).value {
            self.give(&self.own(), value, site.line);
        }
        if let Some(class) = self.classes.last_mut() {
            class.annotations.push(site.clone());
        }
        self.module.mentions.push(site.name().into());
        self.bind(
            &class,
            Binding::BASE,
            Expr::Name(site.name().into()),
            site.line,
        );
    }

    pub fn import(&mut self, node: Node<'_>) {
        let module = field(node, &["source", "module_name"]);
        let mut waiting = self.children(node);
        waiting.retain(|child| Some(*child) != module);
        let module = module.map(|module| Text::from(self.source(module).trim_matches(['"', '\''])));
        self.module.imports.extend(module.clone());
        while let Some(item) = waiting.pop() {
            if matches!(item.kind(), "import_clause" | "named_imports") {
                waiting.extend(self.children(item));
                continue;
            }
            let written = field(item, &["name"])
                .or(item
                    .named_child(0)
                    .filter(|_| item.kind() == "namespace_import"))
                .unwrap_or(item);
            let local = self.word(field(item, &["alias"]).unwrap_or(written));
            let is_whole =
                self.grammar.language == Language::JavaScript && item.kind() != "import_specifier";
            let value = match &module {
                Some(module) if is_whole => Expr::Imported {
                    module: module.clone(),
                    name: Text::default(),
                },
                Some(module) => Expr::Imported {
                    module: module.clone(),
                    name: self.word(written),
                },
                None => Expr::Imported {
                    module: self.word(written),
                    name: Text::default(),
                },
            };
            self.module
                .imports
                .extend(module.is_none().then(|| self.word(written)));
            self.module.mentions.push(self.word(written));
            if module.is_none() {
                self.packages.insert(local.clone());
            }
            self.globals.insert(local, value);
        }
    }

    pub fn import_package(&mut self, node: Node<'_>) {
        if let Some(name) = field(node, &["name", "path"]) {
            self.packages.insert(path::name(&self.word(name)).into());
        }
    }

    pub fn export(&mut self, node: Node<'_>) {
        if let Some(module) = field(node, &["source"]) {
            return self
                .module
                .imports
                .push(self.source(module).trim_matches(['"', '\'']).into());
        }
        match field(node, &["value"]) {
            // Its importers are likely to call a function without a name as its file is called.
            Some(whole) if self.syntax(whole) == Construct::Function => {
                let name = camel_case(path::stem(&self.file.file));
                self.function(whole, Some(&name));
                self.export_whole(Expr::Name(name.into()), line_of(node));
            }
            Some(whole) => {
                let value = self.value(whole);
                self.export_whole(value, line_of(node));
            }
            None => {
                self.values(node);
                let name =
                    field(node, &["declaration"]).and_then(|declared| field(declared, &["name"]));
                if let Some(name) = name.filter(|_| self.source(node).starts_with("export default"))
                {
                    self.export_whole(Expr::Name(self.word(name)), line_of(node));
                }
            }
        }
    }

    /// What a file exports as a whole has its fields under their own names too.
    fn export_whole(&mut self, value: Expr, line: usize) {
        if let Expr::Record(fields) = &value {
            for (name, field) in fields
                .iter()
                .filter(|(name, field)| *field != Expr::Name(name.clone()))
            {
                self.bind("", name, field.clone(), line);
            }
        }
        self.bind("", Binding::DEFAULT_EXPORT, value, line);
    }
}
