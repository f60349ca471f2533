//! The parameters of functions and of primary constructors.

use super::language::{Construct, Language};
use super::site::Declared;
use super::tree::SyntaxNode;
use super::walker::Walker;
use crate::facts::{Expr, Parameter, SymbolKind};
use crate::text::{self, Text};

impl Walker<'_> {
    /// Declares the parameters of a function or of a class, and gives the names of their types.
    pub fn parameters(&mut self, node: SyntaxNode<'_>, is_of_class: bool) -> Vec<Text> {
        let holder = self
            .children(node)
            .into_iter()
            .find(|child| child.kind() == "primary_constructor")
            .unwrap_or(node);
        let list = self
            .field(holder, &["parameters"])
            .or_else(|| self.child_that_is(holder, Construct::Parameters));
        let mut parameters = match list {
            Some(list) if self.construct_of(list) != Construct::Name => self.children(list),
            only => only
                .or(self.field(node, &["parameter"]))
                .into_iter()
                .collect(),
        };
        parameters.retain(|parameter| {
            !matches!(
                self.source(*parameter),
                "self" | "cls" | "&self" | "&mut self"
            )
        });
        let mut types = Vec::new();
        let mut position = 0;
        for parameter in parameters {
            // Kotlin puts a parameter's annotations beside it.
            if self.construct_of(parameter) == Construct::Modifiers {
                self.pending = self.annotations(parameter);
            } else if self.is_extended_object(parameter) {
                types.extend(self.parameter(parameter, None, false));
            } else {
                let declared = self.parameter(parameter, Some(position), is_of_class);
                position += declared.len();
                types.extend(declared);
            }
        }
        types
    }

    /// C# marks the object of an extension method with `this`.
    fn is_extended_object(&self, parameter: SyntaxNode<'_>) -> bool {
        self.grammar.language == Language::CSharp && self.source(parameter).starts_with("this ")
    }

    fn parameter(
        &mut self,
        node: SyntaxNode<'_>,
        position: Option<usize>,
        is_of_class: bool,
    ) -> Vec<Text> {
        let (targets, type_node) = self.names_and_type(node);
        let owner = Declared {
            name: self.word(targets[0]),
            ..Declared::default()
        };
        let declared = type_node
            .map(|declared| self.declared_type(declared, Some(&owner)))
            .filter(|declared| !declared.is_unknown());
        let default = self
            .field(node, &["value", "default_value", "right"])
            .map(|default| self.value(default));
        if position.is_none() {
            let extended = type_node.map(|written| self.type_of(written));
            self.symbols[self.scope].details_mut().bases = extended.into_iter().collect();
        }
        let annotations = self.annotations(node);
        for (offset, &target) in targets.iter().enumerate() {
            let subject = Declared {
                name: self.bound_name(target),
                annotations: annotations.clone(),
                parameter_types: self.arguments_of_type(type_node, &annotations),
                ..Declared::default()
            };
            let default = default
                .clone()
                .filter(|_| !text::names_a_secret(&subject.name));
            let fallback = declared.clone().or(default);
            let position = position.map(|first| (first + offset) as u8);
            let value = (self.annotate(&subject))
                .unwrap_or_else(|| self.value_of_parameter(&subject.name, position, fallback));
            if !is_of_class {
                self.state_parameter(node, &subject.name, type_node);
            }
            if target.kind() == "object_pattern" {
                self.destructure(target, &value);
            } else {
                self.declare_parameter(node, subject.name, value, is_of_class);
            }
        }
        let type_name = type_node.map(|declared| self.type_site(declared).name().into());
        vec![type_name.unwrap_or_default(); targets.len()]
    }

    /// There is at least one name. Go gives several one type.
    fn names_and_type<'t>(
        &self,
        node: SyntaxNode<'t>,
    ) -> (Vec<SyntaxNode<'t>>, Option<SyntaxNode<'t>>) {
        let children = self.children(node);
        let first_name = children
            .iter()
            .find(|child| self.construct_of(**child) == Construct::Name);
        let unnamed_type = children
            .iter()
            .find(|child| child.kind().ends_with("_type"));
        let mut names = node.fields("name");
        if names.is_empty() {
            let pattern = self.field(node, &["pattern", "left"]);
            names.push(pattern.or(first_name.copied()).unwrap_or(node));
        }
        (names, self.field(node, &["type"]).or(unnamed_type.copied()))
    }

    /// The callers of an anonymous function are never known, so its parameters have only their
    /// fallbacks.
    fn value_of_parameter(
        &self,
        name: &Text,
        position: Option<u8>,
        fallback: Option<Expr>,
    ) -> Expr {
        let function = &self.symbols[self.scope];
        if function.kind == SymbolKind::Closure && function.name.is_empty() {
            return fallback.unwrap_or_else(Expr::unknown);
        }
        Expr::Parameter(Box::new(Parameter {
            function: self.scope,
            position,
            name: name.clone(),
            fallback,
        }))
    }

    /// Those of a primary constructor are fields, and so are those that TypeScript and PHP promote.
    fn declare_parameter(
        &mut self,
        node: SyntaxNode<'_>,
        name: Text,
        value: Expr,
        is_of_class: bool,
    ) {
        let is_promoted = node.kind() == "property_promotion_parameter"
            || self.symbols[self.scope].kind == SymbolKind::Constructor
                && node
                    .children()
                    .any(|word| matches!(word.kind(), "accessibility_modifier" | "readonly"));
        if let Some(class) = self.class_symbol().filter(|_| is_of_class || is_promoted) {
            let field = self
                .symbols
                .declare(class, &name, SymbolKind::Variable, None);
            self.bind(field, value.clone(), node.line());
        }
        if let Some(function) = self.functions.last_mut() {
            function.locals.insert(name, value);
        }
    }
}
