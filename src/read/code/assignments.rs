//! What gives variables and fields their values: declarations, assignments and loops.

use super::expressions::member_of;
use super::language::{Construct, Language};
use super::sift;
use super::site::{Declared, Site, Trigger};
use super::tree::SyntaxNode;
use super::walker::{Walker, either};
use crate::facts::{Expr, SymbolId, SymbolKind};
use crate::text::{self, Text};

/// What a declaration says of all the names in it.
#[derive(Clone, Default)]
pub struct DeclarationHeader {
    declared: Option<Expr>,
    /// The classes that the type names, whatever a rule makes of it.
    classes: Option<Expr>,
    annotations: Vec<Site>,
    /// The arguments of the type, as `Line` in `List<Line>`.
    types: Vec<Text>,
}

impl Walker<'_> {
    /// Fields and variables that share a type.
    pub fn declaration(&mut self, node: SyntaxNode<'_>) {
        let annotations = self.annotations(node);
        let inner = self
            .child_that_is(node, Construct::Declaration)
            .unwrap_or(node);
        let type_node = self.field(inner, &["type"]);
        let mut header = DeclarationHeader {
            declared: type_node.map(|declared| self.declared_type(declared, None)),
            classes: type_node.map(|declared| self.type_of(declared)),
            types: self.arguments_of_type(type_node, &annotations),
            annotations,
        };
        let declarators: Vec<SyntaxNode<'_>> = self
            .children(inner)
            .into_iter()
            .filter(|child| self.construct_of(*child) == Construct::Declarator)
            .collect();
        for declarator in &declarators {
            self.assignment(*declarator, Some(header.clone()));
        }
        if let Some(name) = self
            .field(inner, &["name"])
            .filter(|_| declarators.is_empty())
        {
            let word = self.word(name);
            self.fields.entry(self.class_name()).or_default().push(word);
            header
                .annotations
                .extend(self.field(inner, &["tag"]).map(|tag| self.go_tag(tag)));
            self.declare_variable(node, name, &header);
            self.assign(name, None, header, true);
        } else if let Some(embedded) = self
            .field(inner, &["type"])
            .filter(|_| declarators.is_empty())
        {
            self.extend(embedded);
        }
    }

    pub fn assignment(&mut self, node: SyntaxNode<'_>, outer: Option<DeclarationHeader>) {
        let children = self.children(node);
        let is_declaration = self.construct_of(node) == Construct::Declarator;
        let mut header = outer.unwrap_or_default();
        if is_declaration {
            header.annotations.extend(self.annotations(node));
        }
        // Kotlin wraps a name with its type, and PHP a property with its value.
        let wrapper = self.child_that_is(node, Construct::Declaration);
        let declared = self
            .field(node, &["type"])
            .or(wrapper.and_then(|wrapper| wrapper.named_child(1)));
        if let Some(declared) = declared {
            let subject = Declared {
                name: self
                    .field(node, &["name"])
                    .map(|name| self.word(name))
                    .unwrap_or_default(),
                ..Declared::default()
            };
            header.declared = Some(self.declared_type(declared, Some(&subject)));
            header.classes = Some(self.type_of(declared));
            header.types = self.arguments_of_type(Some(declared), &header.annotations);
        }
        if let Some(inner) = self.child_that_is(node, Construct::Declarator) {
            return self.assignment(inner, Some(header));
        }
        let named = self
            .field(node, &["left", "name", "pattern"])
            .or(wrapper.and_then(|wrapper| wrapper.named_child(0)));
        let Some(target) = named.or(children.first().copied()) else {
            return;
        };
        let is_value = |last: &SyntaxNode<'_>| {
            last.byte_range().start >= target.byte_range().end
                && Some(*last) != declared
                && Some(*last) != wrapper
        };
        let source = self
            .field(node, &["right", "value", "default_value"])
            .or(children.last().copied().filter(is_value));
        for (target, source) in self.paired(target, source) {
            let is_function =
                source.is_some_and(|value| self.construct_of(value) == Construct::Function);
            let variable = (!is_function).then(|| self.declare_variable(node, target, &header));
            let value = source.map(|source| {
                self.within_scope(variable.flatten().unwrap_or(self.scope), |walker| {
                    walker.assigned_value(target, source, header.declared.as_ref())
                })
            });
            source
                .into_iter()
                .for_each(|source| self.note_literal(target, source));
            self.assign(target, value, header.clone(), is_declaration);
        }
    }

    /// The symbol for a name that is declared outside any function.
    fn declare_variable(
        &mut self,
        declaration: SyntaxNode<'_>,
        target: SyntaxNode<'_>,
        header: &DeclarationHeader,
    ) -> Option<SymbolId> {
        if !self.functions.is_empty() || self.construct_of(target) != Construct::Name {
            return None;
        }
        let (parent, name) = (self.holder_of_variables(), self.word(target));
        let variable = self
            .symbols
            .declare(parent, &name, SymbolKind::Variable, Some(declaration));
        if let Some(classes) = header
            .classes
            .clone()
            .filter(|classes| !classes.is_unknown())
        {
            self.symbols[variable].details_mut().declared_type = Some(classes);
        }
        Some(variable)
    }

    /// The nearest scope that is no function and no variable.
    fn holder_of_variables(&self) -> SymbolId {
        let mut scope = self.scope;
        while self.symbols[scope].kind.is_callable()
            || self.symbols[scope].kind == SymbolKind::Variable
        {
            scope = self.symbols[scope].parent;
        }
        scope
    }

    /// The name that a parameter or a pattern such as `Some(order)` declares, if it is one.
    pub fn bound_name(&self, target: SyntaxNode<'_>) -> Text {
        match self.construct_of(target) {
            Construct::Name => self.word(target),
            _ if matches!(
                target.kind(),
                "tuple_struct_pattern" | "mut_pattern" | "expression_list"
            ) =>
            {
                let last = self.children(target).pop();
                last.map(|inner| self.word(inner)).unwrap_or_default()
            }
            _ if target.kind() == "variable_declaration" => target
                .named_child(0)
                .map(|name| self.word(name))
                .unwrap_or_default(),
            _ => Text::default(),
        }
    }

    /// Only the rules for annotations can ask for them.
    pub fn arguments_of_type(
        &self,
        declared: Option<SyntaxNode<'_>>,
        annotations: &[Site],
    ) -> Vec<Text> {
        let declared = declared.filter(|_| !annotations.is_empty());
        declared.map_or(Vec::new(), |declared| self.type_site(declared).types)
    }

    pub fn alias(&mut self, node: SyntaxNode<'_>) {
        if let [source, target] = self.children(node)[..] {
            let value = self.value(source);
            self.assign_variable(self.word(target), value, true, node.line());
        }
    }

    /// A list has the value of any of its items, and so has the variable of a loop over it.
    pub fn each(&mut self, node: SyntaxNode<'_>) {
        // Kotlin has no fields here, and PHP has the list first.
        let children = self.children(node);
        let [first, second] = [0, 1].map(|position| children.get(position).copied());
        let (target, list) = match self.grammar.language {
            Language::Kotlin => (first, second),
            Language::Php => (second, first),
            _ => (
                self.field(node, &["left", "name", "pattern"]),
                self.field(node, &["right", "value"]),
            ),
        };
        let name = target
            .map(|target| self.bound_name(target))
            .unwrap_or_default();
        let Some(list) = list.filter(|_| !name.is_empty()) else {
            self.values(node);
            return;
        };
        let declared = self
            .field(node, &["type"])
            .map(|written| self.type_of(written));
        let items = match (self.value(list), declared) {
            (items, Some(declared)) if !declared.is_unknown() => {
                Expr::FirstOf(vec![items, declared])
            }
            (items, _) => items,
        };
        self.assign_variable(name, items, true, node.line());
        for child in children {
            if child.byte_range().start >= list.byte_range().end && Some(child) != target {
                self.value(child);
            }
        }
    }

    /// Of `a, b = x, y`, each name with its value; of `a, err = f()`, the first.
    fn paired<'t>(
        &self,
        target: SyntaxNode<'t>,
        source: Option<SyntaxNode<'t>>,
    ) -> Vec<(SyntaxNode<'t>, Option<SyntaxNode<'t>>)> {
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
        target: SyntaxNode<'_>,
        source: SyntaxNode<'_>,
        declared: Option<&Expr>,
    ) -> Expr {
        match self.construct_of(source) {
            Construct::Function => {
                let name = Text::from(self.path_of(target).rsplit('.').next().unwrap_or_default());
                if self.construct_of(target) != Construct::Name {
                    return self.field_function(source, &name);
                }
                self.function(source, Some(&name));
                Expr::Name(name)
            }
            // In `a = b = c`, both get the one value.
            Construct::Assignment => {
                self.value(source);
                let inner = self
                    .field(source, &["left"])
                    .filter(|inner| self.construct_of(*inner) != Construct::Index);
                inner.map_or_else(Expr::unknown, |inner| self.value(inner))
            }
            // The constant of an enum, as in `CREATED("order.created")`.
            Construct::Arguments => self
                .values(source)
                .into_iter()
                .next()
                .unwrap_or_else(Expr::unknown),
            _ => match (self.value(source), declared) {
                (value, Some(declared)) if value.is_unknown() => declared.clone(),
                (value @ (Expr::Call(..) | Expr::Member(..)), Some(declared))
                    if !declared.is_unknown() =>
                {
                    Expr::FirstOf(vec![value, declared.clone()])
                }
                (value, _) => value,
            },
        }
    }

    fn assign(
        &mut self,
        target: SyntaxNode<'_>,
        value: Option<Expr>,
        header: DeclarationHeader,
        is_declaration: bool,
    ) {
        if target.kind() == "object_pattern" {
            return self.destructure(target, &value.unwrap_or_else(Expr::unknown));
        }
        if matches!(target.kind(), "tuple_struct_pattern" | "mut_pattern") {
            let value = value.unwrap_or_else(Expr::unknown);
            return self.assign_variable(self.bound_name(target), value, true, target.line());
        }
        let mut path = self.path_of(target);
        if self.construct_of(target) == Construct::Index
            && let Some(key) = self.children(target).pop()
        {
            path = path.replace("[]", &self.word(key));
        }
        let name = Text::from(path.rsplit('.').next().unwrap_or_default());
        if name.is_empty() {
            return;
        }
        let value = match text::names_a_secret(&name) {
            true => value.map(|value| sift::without_literals(&value)),
            false => value,
        };
        let line = target.line();
        let subject = Declared {
            name: name.clone(),
            annotations: header.annotations,
            parameter_types: header.types,
            ..Declared::default()
        };
        let is_global = self.functions.is_empty() && self.classes.is_empty();
        if let (None, Some(router @ Expr::Handle(handle))) = (&value, &header.declared)
            && is_global
            && handle.kind == "router"
        {
            // Its path comes with the value that it is given elsewhere.
            let given = Expr::FirstOf(vec![Expr::Name(name.clone()), router.clone()]);
            self.globals.insert(name, given);
            return;
        }
        let written = value.or(header.declared).unwrap_or_else(Expr::unknown);
        let value = self.annotate(&subject).unwrap_or(written);
        let site = Site::named(&path, line).with_value(value.clone());
        let value = self.apply_assignment_rules(&site).unwrap_or(value);
        let is_plain =
            self.construct_of(target) == Construct::Name && !self.source(target).starts_with('@');
        if is_plain {
            return self.assign_variable(name, value, is_declaration, line);
        }
        match path.rsplit('.').nth(1) {
            Some("module") if name == "exports" => self.export_whole(value, line),
            Some("exports") => self.bind_variable(SymbolId::FILE, &name, value, line),
            Some("this" | "self") | None => {
                let class = self.class_symbol().unwrap_or(self.holder_of_variables());
                let field = self
                    .symbols
                    .declare(class, &name, SymbolKind::Variable, None);
                if let Some(classes) = header.classes.filter(|classes| !classes.is_unknown()) {
                    self.symbols[field].details_mut().declared_type = Some(classes);
                }
                self.bind(field, value, line);
            }
            Some(_) => {
                let object = path.rsplit_once('.').map_or("", |(object, _)| object);
                let known = if object.contains('.') {
                    Expr::unknown()
                } else {
                    self.variable(object)
                };
                self.state_access(&name, (&known, object), true, line);
                self.assign_member(&path, value, line);
            }
        }
    }

    /// A member's member, as in `config.server.prefix`, is given as a record.
    fn assign_member(&mut self, path: &str, value: Expr, line: usize) {
        let names = Vec::from_iter(path.split('.'));
        let is_of_package = names.len() > 2 && self.packages.contains(names[0]);
        let (holder, fields) = names.split_at(1 + usize::from(is_of_package));
        let start = sift::without_arguments(&self.variable(holder[0]));
        let target = holder[1..]
            .iter()
            .fold(start, |object, name| member_of(object, (*name).into()));
        let is_wanted = names.len() == 2
            || fields
                .last()
                .is_some_and(|field| sift::names_an_address(field));
        if is_wanted && sift::may_name_a_symbol(&target) {
            let inner = fields[1..].iter().rev();
            let value = inner.fold(value, |value, name| {
                Expr::Record(vec![((*name).into(), value)])
            });
            self.bind_field((&holder.join("."), &target), fields[0], value, line);
        }
    }

    /// What is assigned is the handler of any route that the rules make of it.
    pub fn apply_assignment_rules(&mut self, site: &Site) -> Option<Expr> {
        let outcome = self.match_rules(Trigger::Assign, site, None);
        if !outcome.effects.is_empty() {
            let arguments = sift::arguments(site.name(), &site.arguments);
            self.state_effects(outcome.effects, site, &arguments);
        }
        outcome.value
    }

    pub fn bind_variable(&mut self, parent: SymbolId, name: &str, value: Expr, line: usize) {
        if value != Expr::Name(name.into()) {
            let variable = self
                .symbols
                .declare(parent, name, SymbolKind::Variable, None);
            self.bind(variable, value, line);
        }
    }

    pub fn assign_variable(&mut self, name: Text, value: Expr, is_declaration: bool, line: usize) {
        let known = self
            .functions
            .iter_mut()
            .rev()
            .find_map(|function| function.locals.get_mut(&name));
        if let Some(known) = known.filter(|_| !is_declaration) {
            let extends_itself = value.has_part(|part| part == known);
            // It may be set in only one branch, so the earlier value may still hold.
            *known = sift::bounded(match extends_itself {
                true => value,
                false => either(vec![value, known.clone()]),
            });
            return;
        }
        let is_local = is_declaration || self.grammar.language.declares_by_assigning();
        match self.functions.last_mut() {
            Some(function) if is_local => _ = function.locals.insert(name, sift::bounded(value)),
            _ if value == Expr::Name(name.clone()) => {}
            _ => {
                if self.classes.is_empty()
                    && matches!(value, Expr::Handle(_) | Expr::Imported { .. })
                {
                    self.globals.insert(name.clone(), value.clone());
                }
                self.bind_variable(self.holder_of_variables(), &name, value, line);
            }
        }
    }

    /// `const {a, b: c} = value`.
    pub fn destructure(&mut self, pattern: SyntaxNode<'_>, value: &Expr) {
        for entry in self.children(pattern) {
            let key = self.field(entry, &["key", "left"]).unwrap_or(entry);
            let name = self.field(entry, &["value"]).unwrap_or(key);
            self.state_access(&self.word(key), (value, ""), false, key.line());
            let mut member = match value {
                Expr::Handle(handle)
                    if handle.kind == "settings" && handle.value.as_text() == Some("") =>
                {
                    Expr::setting(&self.word(key), None)
                }
                _ => member_of(value.clone(), self.word(key)),
            };
            if let Some(default) = self.field(entry, &["right"]) {
                member = Expr::FirstOf(vec![member, self.value(default)]);
            }
            if self.functions.is_empty() {
                let site = Site::named(&self.word(name), entry.line());
                self.apply_assignment_rules(&site.with_value(member.clone()));
            }
            self.assign_variable(self.word(name), member, true, entry.line());
        }
    }
}
