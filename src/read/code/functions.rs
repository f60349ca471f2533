//! Functions: their parameters, their bodies and what they return.

use foldhash::HashMap;

use super::language::Construct;
use super::rules::type_name;
use super::sift;
use super::site::{Declared, Site, Trigger};
use super::tree::SyntaxNode;
use super::walker::{FunctionScope, Walker};
use crate::facts::{Expr, Parameter};
use crate::text::{self, Text};

const CONSTRUCTORS: [&str; 5] = [
    "constructor",
    "__init__",
    "initialize",
    "__construct",
    "new",
];

impl Walker<'_> {
    /// `given_name` is that of the variable or the key that a function without a name is put in.
    pub fn function(&mut self, node: SyntaxNode<'_>, given_name: Option<&str>) -> Expr {
        let own_name = self.field(node, &["name"]).map(|name| self.word(name));
        let mut name = own_name.or(given_name.map(Text::from)).unwrap_or_default();
        if CONSTRUCTORS.contains(&name.as_str()) && !self.classes.is_empty() {
            name = self.class_name();
        }
        let outer_classes = self.classes.len();
        let receiver = self.enter_receiver(node);
        let declaration = Declared {
            name: name.clone(),
            annotations: self.annotations(node),
            is_function: true,
            ..Declared::default()
        };
        self.module
            .defines
            .extend((!name.is_empty() && self.functions.is_empty()).then(|| name.clone()));
        self.functions.push(FunctionScope {
            declaration,
            locals: HashMap::from_iter(receiver),
            is_named: !name.is_empty(),
        });
        let types = self.parameters(node, &name);
        let subject = self.functions.last_mut().map(|function| {
            function.declaration.parameter_types = types;
            function.declaration.clone()
        });
        if let Some(subject) = subject.filter(|subject| !subject.name.is_empty()) {
            let annotated = self.annotate(&subject);
            let ruled = self
                .consult(
                    Trigger::Function,
                    &Site::named(&name, node.line()),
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

    fn body(&mut self, function: SyntaxNode<'_>) -> Expr {
        if let Some(body) = self.field(function, &["body"]) {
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
    fn enter_receiver(&mut self, function: SyntaxNode<'_>) -> Option<(Text, Expr)> {
        let receiver = self.field(function, &["receiver"])?.named_child(0)?;
        let name = self
            .type_site(self.field(receiver, &["type"])?)
            .name()
            .into();
        self.classes.push(Declared {
            name,
            ..Declared::default()
        });
        Some((self.word(self.field(receiver, &["name"])?), self.own()))
    }

    pub fn returns(&mut self, value: Expr, node: SyntaxNode<'_>) {
        let Some(function) = self.functions.last().filter(|function| function.is_named) else {
            return;
        };
        let method = &function.declaration.name;
        let property = self
            .property_of(method)
            .filter(|_| function.declaration.parameter_types.is_empty());
        let name = property.unwrap_or(method.clone());
        if matches!(&value, Expr::Name(own) | Expr::Member(_, own) if *own == name) {
            return;
        }
        let is_alias = matches!(value, Expr::Member(..) | Expr::Name(_) | Expr::Text(_))
            || type_name(&value).is_some();
        if name != self.class_name() && (is_alias || sift::is_telling(&value)) {
            self.bind(&self.class_name(), &name, value, node.line());
        }
    }

    /// Declares the parameters of a function or of a class, and gives the names of their types.
    pub fn parameters(&mut self, node: SyntaxNode<'_>, function: &Text) -> Vec<Text> {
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
            only => Vec::from_iter(only.or(self.field(node, &["parameter"]))),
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
            if self.construct_of(parameter) == Construct::Modifiers {
                self.pending = self.annotations(parameter);
            } else {
                types.extend(self.parameter(parameter, function, types.len()));
            }
        }
        types
    }

    fn parameter(&mut self, node: SyntaxNode<'_>, function: &Text, position: usize) -> Vec<Text> {
        let children = self.children(node);
        let first_name = children
            .iter()
            .copied()
            .find(|child| self.construct_of(*child) == Construct::Name);
        let target = self
            .field(node, &["name", "pattern", "left"])
            .or(first_name)
            .unwrap_or(node);
        let type_node = self.field(node, &["type"]).or(children
            .iter()
            .copied()
            .find(|child| child.kind().ends_with("_type")));
        let owner = Declared {
            name: self.word(target),
            ..Declared::default()
        };
        let declared = type_node
            .map(|declared| self.declared_type(declared, Some(&owner)))
            .filter(|declared| !declared.is_unknown());
        let default = self
            .field(node, &["value", "default_value", "right"])
            .map(|default| self.value(default));

        // Go gives several names one type.
        let mut targets = node.fields("name");
        if targets.is_empty() {
            targets.push(target);
        }
        let annotations = self.annotations(node);
        for (position, &target) in (position..).zip(&targets) {
            let name = if self.construct_of(target) == Construct::Name {
                self.word(target)
            } else {
                Text::default()
            };
            let subject = Declared {
                name: name.clone(),
                annotations: annotations.clone(),
                parameter_types: self.arguments_of_type(type_node, &annotations),
                ..Declared::default()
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
                    class: self.class_name(),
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
                self.bind(function, &name, value.clone(), node.line());
            }
            self.assign_variable(name, value, true, node.line());
        }
        vec![
            type_node
                .map(|declared| self.type_site(declared).name().into())
                .unwrap_or_default();
            targets.len()
        ]
    }
}
