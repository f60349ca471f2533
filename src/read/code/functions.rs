//! Functions: their parameters, their bodies and what they return.

use foldhash::HashMap;

use super::language::Language;
use super::sift;
use super::site::{Declared, Site, Trigger};
use super::tree::SyntaxNode;
use super::walker::{FunctionScope, Walker, either};
use crate::facts::{Expr, SymbolId, SymbolKind};
use crate::text::Text;

const CONSTRUCTORS: [&str; 5] = [
    "constructor",
    "__init__",
    "initialize",
    "__construct",
    "new",
];

impl Walker<'_> {
    /// A function that is declared, or that is only a value. `given_name` is that of the variable
    /// that it is put in. Gives the value of its body.
    pub fn function(&mut self, node: SyntaxNode<'_>, given_name: Option<&str>) -> Expr {
        let own_name = self.field(node, &["name"]).map(|name| self.word(name));
        let name = given_name.map(Text::from).or(own_name).unwrap_or_default();
        let is_constructor = !self.classes.is_empty()
            && (CONSTRUCTORS.contains(&name.as_str()) || node.kind().contains("constructor"));
        let kind = match () {
            () if is_constructor => SymbolKind::Constructor,
            () if name.is_empty() => SymbolKind::Closure,
            () => SymbolKind::Function,
        };
        let outer_classes = self.classes.len();
        let receiver = self.enter_receiver(node);
        let parent = match receiver {
            Some(_) => self.class_symbol().unwrap_or(self.scope),
            None => self.scope,
        };
        let symbol = self.symbols.declare(parent, &name, kind, Some(node));
        let value = self.walk_function(node, symbol, receiver.flatten());
        self.classes.truncate(outer_classes);
        value
    }

    /// A function under a key of an object literal. Its value is both its result, for rules, and
    /// the function itself, for the linker.
    pub fn field_function(&mut self, node: SyntaxNode<'_>, key: &str) -> Expr {
        let is_callback = !self.functions.is_empty() || !self.within.is_empty();
        let kind = if is_callback {
            SymbolKind::Closure
        } else {
            SymbolKind::Method
        };
        let symbol = self.symbols.declare(self.scope, key, kind, Some(node));
        either(vec![
            self.walk_function(node, symbol, None),
            Expr::Function(symbol),
        ])
    }

    /// `this_name` is the variable by which a method of Go's knows its object.
    fn walk_function(
        &mut self,
        node: SyntaxNode<'_>,
        symbol: SymbolId,
        this_name: Option<Text>,
    ) -> Expr {
        let name = match self.symbols[symbol].kind {
            SymbolKind::Constructor => self.class_name(),
            _ => self.symbols[symbol].name.clone(),
        };
        let mut locals = HashMap::from_iter(this_name.map(|name| (name, self.this())));
        if node.kind() == "lambda_literal" {
            locals.insert("it".into(), Expr::unknown());
        }
        self.within_scope(symbol, |walker| {
            let annotations = walker.annotations(node);
            walker.refer_to_annotations(&annotations);
            walker.functions.push(FunctionScope {
                is_named: !name.is_empty(),
                declaration: Declared {
                    name,
                    annotations,
                    symbol: Some(symbol),
                    is_function: true,
                    ..Declared::default()
                },
                locals,
                literals: HashMap::default(),
            });
            walker.signature(node);
            walker.construct_bases_in_header(node);
            let value = walker.body(node);
            walker.returns(value.clone(), node);
            walker.functions.pop();
            value
        })
    }

    fn signature(&mut self, node: SyntaxNode<'_>) {
        let types = self.parameters(node, false);
        self.note_types(node);
        let result = self.symbols[self.scope].declared_type().cloned();
        let subject = self.functions.last_mut().map(|function| {
            function.declaration.result = result;
            function.declaration.parameter_types = types;
            function.declaration.clone()
        });
        if let Some(subject) = subject.filter(|subject| !subject.name.is_empty()) {
            let annotated = self.annotate(&subject);
            let site = Site::named(&subject.name, node.line());
            let ruled = self
                .apply_rules(Trigger::Function, &site, Some(&subject))
                .value;
            self.returns(annotated.or(ruled).unwrap_or_else(Expr::unknown), node);
        }
    }

    /// The type of a function's result, and the one that a function of Kotlin's extends.
    fn note_types(&mut self, node: SyntaxNode<'_>) {
        let mut result = self.field(node, &["return_type", "returns", "result", "type"]);
        if self.grammar.language == Language::Kotlin {
            let name = self.field(node, &["name"]).map(SyntaxNode::start);
            for written in self.children(node) {
                match written.kind().ends_with("_type") {
                    true if Some(written.start()) < name => self.extends_type(written),
                    true => result = Some(written),
                    false => {}
                }
            }
        }
        let result = result.map(|written| self.type_of(written));
        self.symbols[self.scope].details_mut().declared_type =
            result.filter(|named| !named.is_unknown());
    }

    fn extends_type(&mut self, written: SyntaxNode<'_>) {
        let extended = self.type_of(written);
        if let Some(function) = self.functions.last_mut() {
            function.locals.insert("this".into(), extended.clone());
        }
        self.symbols[self.scope].details_mut().bases = [extended].into();
    }

    fn body(&mut self, function: SyntaxNode<'_>) -> Expr {
        if let Some(body) = self.field(function, &["body"]) {
            let value = self.value(body);
            self.state_result(body);
            return value;
        }
        let mut parts = self.children(function);
        parts.retain(|part| {
            matches!(part.kind(), "function_body" | "block") || function.kind() == "lambda_literal"
        });
        let values = parts.into_iter().map(|part| self.value(part));
        values.last().unwrap_or_else(Expr::unknown)
    }

    /// A method of Go's is in the class of its receiver. Gives that variable's name, if it has one.
    fn enter_receiver(&mut self, function: SyntaxNode<'_>) -> Option<Option<Text>> {
        let receiver = self.field(function, &["receiver"])?.named_child(0)?;
        let name = Text::from(self.type_site(self.field(receiver, &["type"])?).name());
        let class = self
            .symbols
            .extension(self.scope, &name, Expr::Name(name.clone()));
        self.classes.push(Declared {
            name,
            symbol: Some(class),
            ..Declared::default()
        });
        Some(self.field(receiver, &["name"]).map(|name| self.word(name)))
    }

    pub fn returns(&mut self, value: Expr, node: SyntaxNode<'_>) {
        let function = self.functions.last().filter(|function| function.is_named);
        let Some(symbol) = function.and_then(|function| function.declaration.symbol) else {
            return;
        };
        if self.symbols[symbol].kind == SymbolKind::Constructor {
            return;
        }
        if value.as_text().is_some() || sift::may_refer_to_a_service(&value) {
            self.bind(symbol, sift::bounded(value), node.line());
        } else if value.has_part(sift::may_name_a_symbol) {
            self.bind(
                symbol,
                sift::without_literals(&sift::bounded(value)),
                node.line(),
            );
        }
    }
}
