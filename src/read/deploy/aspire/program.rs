//! Follows an AppHost's statements in order, through variables, chains and its own methods.

use std::collections::BTreeMap;

use tree_sitter::{Node, Tree};

use super::model::{AppModel, BuilderCall, HostValue};
use crate::facts::Expr;
use crate::read::{SourceFile, code};

/// A chain nests once for each of its calls.
const MAX_DEPTH: usize = 200;
/// Methods that call each other can double the work at every step.
const MAX_STEPS: usize = 200_000;
const MAX_STRING_PARTS: usize = 32;

/// A file with its syntax tree.
pub struct CSharpFile<'a> {
    source: &'a SourceFile,
    tree: Tree,
}

impl<'a> CSharpFile<'a> {
    pub fn parse(source: &'a SourceFile) -> Option<Self> {
        let tree = code::tree_of(source)?;
        Some(Self { source, tree })
    }
}

/// A node, with the file that it is in.
#[derive(Clone, Copy)]
struct Syntax<'a> {
    node: Node<'a>,
    file: &'a SourceFile,
}

impl<'a> Syntax<'a> {
    fn top_of(file: &'a CSharpFile<'a>) -> Self {
        Self {
            node: file.tree.root_node(),
            file: file.source,
        }
    }

    fn text(self) -> &'a str {
        let range = self.node.byte_range();
        self.file.text.get(range).unwrap_or_default()
    }

    fn field(self, name: &str) -> Option<Self> {
        let node = self.node.child_by_field_name(name)?;
        Some(Self { node, ..self })
    }

    fn children(self) -> Vec<Self> {
        let mut cursor = self.node.walk();
        let nodes = self.node.named_children(&mut cursor);
        let nodes = nodes.filter(|node| node.kind() != "comment");
        nodes.map(|node| Self { node, ..self }).collect()
    }

    fn is_method(self) -> bool {
        let kind = self.node.kind();
        kind == "method_declaration" || kind == "local_function_statement"
    }
}

/// Works an AppHost out without running it.
pub struct Interpreter<'a> {
    model: &'a mut AppModel,
    methods: BTreeMap<&'a str, Syntax<'a>>,
    variables: BTreeMap<&'a str, HostValue>,
    /// The value of the last `return`.
    returned: HostValue,
    depth: usize,
    steps: usize,
}

impl<'a> Interpreter<'a> {
    pub fn run(main: &'a CSharpFile<'a>, others: &'a [CSharpFile<'a>], model: &'a mut AppModel) {
        let mut interpreter = Self {
            model,
            methods: BTreeMap::new(),
            variables: BTreeMap::new(),
            returned: HostValue::Unknown,
            depth: 0,
            steps: 0,
        };
        for file in others.iter().chain([main]) {
            interpreter.note_methods(Syntax::top_of(file));
        }
        interpreter.value(Syntax::top_of(main));
        if let Some(entry) = interpreter.methods.get("Main").copied() {
            interpreter.inline(entry, Vec::new());
        }
    }

    fn note_methods(&mut self, top: Syntax<'a>) {
        let mut pending = vec![top];
        while let Some(syntax) = pending.pop() {
            match syntax.field("name").filter(|_| syntax.is_method()) {
                Some(name) => self.methods.extend([(name.text(), syntax)]),
                None => pending.extend(syntax.children()),
            }
        }
    }

    fn value(&mut self, syntax: Syntax<'a>) -> HostValue {
        self.steps += 1;
        if self.depth >= MAX_DEPTH || self.steps >= MAX_STEPS || syntax.is_method() {
            return HostValue::Unknown;
        }
        self.depth += 1;
        let value = self.value_by_kind(syntax);
        self.depth -= 1;
        value.unwrap_or_default()
    }

    fn value_by_kind(&mut self, syntax: Syntax<'a>) -> Option<HostValue> {
        match syntax.node.kind() {
            "identifier" => self.variables.get(syntax.text()).cloned(),
            "boolean_literal" => (syntax.text() == "false").then_some(HostValue::False),
            "string_literal" | "verbatim_string_literal" => {
                let text = syntax.text().trim_start_matches('@').trim_matches('"');
                Some(HostValue::Text(Expr::text(text)))
            }
            "interpolated_string_expression" => Some(self.interpolate(syntax)),
            "invocation_expression" => self.call(syntax),
            "member_access_expression" => self.member(syntax),
            "variable_declarator" => self.assign(syntax.field("name")?, *syntax.children().get(1)?),
            "assignment_expression" => self.assign(syntax.field("left")?, syntax.field("right")?),
            "if_statement" => self.branch(syntax),
            "return_statement" => {
                self.returned = self.value(*syntax.children().first()?);
                None
            }
            _ => self.last_child(syntax),
        }
    }

    /// Works out every child. Only what merely wraps an expression has that one's value.
    fn last_child(&mut self, syntax: Syntax<'a>) -> Option<HostValue> {
        let mut last = None;
        for child in syntax.children() {
            last = Some(self.value(child));
        }
        let is_wrapper = matches!(
            syntax.node.kind(),
            "argument" | "parenthesized_expression" | "arrow_expression_clause"
        );
        last.filter(|value| is_wrapper || matches!(value, HostValue::Resource(_)))
    }

    fn assign(&mut self, name: Syntax<'a>, value: Syntax<'a>) -> Option<HostValue> {
        let value = self.value(value);
        self.variables.insert(name.text(), value);
        None
    }

    /// A property of a resource stands for the resource. Any other may be a constant of this file.
    fn member(&mut self, access: Syntax<'a>) -> Option<HostValue> {
        match self.value(access.field("expression")?) {
            resource @ HostValue::Resource(_) => Some(resource),
            _ => self.variables.get(access.field("name")?.text()).cloned(),
        }
    }

    /// Both branches count, unless the condition is plainly false.
    fn branch(&mut self, statement: Syntax<'a>) -> Option<HostValue> {
        if !matches!(self.value(statement.field("condition")?), HostValue::False) {
            self.value(statement.field("consequence")?);
        }
        self.value(statement.field("alternative")?);
        None
    }

    fn interpolate(&mut self, string: Syntax<'a>) -> HostValue {
        let mut parts = Vec::new();
        for part in string.children() {
            match part.node.kind() {
                "string_content" => parts.push(Expr::text(part.text())),
                "interpolation" => {
                    let mut inside = part.children().into_iter();
                    let inner = inside.find(|it| it.node.kind() != "interpolation_brace");
                    let value = inner.map(|inner| self.value(inner)).unwrap_or_default();
                    parts.push(self.model.expr_of(&value));
                }
                _ => {}
            }
        }
        let joined = Expr::join(parts);
        // Strings that are made of each other can double at every step.
        match joined.parts().count() {
            ..=MAX_STRING_PARTS => HostValue::Text(joined),
            _ => HostValue::Unknown,
        }
    }

    fn call(&mut self, invocation: Syntax<'a>) -> Option<HostValue> {
        let function = invocation.field("function")?;
        let name = function.field("name").unwrap_or(function);
        let receiver = function.field("expression").map(|inner| self.value(inner));
        let (method, type_argument) = match name.text().split_once('<') {
            Some((method, rest)) => (method, rest.strip_suffix('>')),
            None => (name.text(), None),
        };
        let mut arguments = Vec::new();
        for argument in invocation.field("arguments")?.children() {
            arguments.push(self.argument(argument, receiver.as_ref()));
        }
        if let Some(declaration) = self.methods.get(method).copied() {
            let parameters = declaration.field("parameters")?.text();
            let is_extension = parameters
                .trim_start_matches(['(', ' ', '\r', '\n'])
                .starts_with("this ");
            let this = receiver.filter(|_| is_extension);
            return self.inline(declaration, this.into_iter().chain(arguments).collect());
        }
        Some(self.model.apply(&BuilderCall {
            receiver: receiver.unwrap_or_default(),
            method,
            type_argument,
            arguments,
            place: name.file.place.at(name.node.start_position().row + 1, 0),
        }))
    }

    /// The parameter of a lambda that configures a resource stands for that resource.
    fn argument(&mut self, argument: Syntax<'a>, receiver: Option<&HostValue>) -> HostValue {
        let lambda = argument.children().pop();
        let Some(lambda) = lambda.filter(|last| last.node.kind() == "lambda_expression") else {
            return self.value(argument);
        };
        let parameter = lambda.field("parameters").map_or("", Syntax::text);
        let parameter = parameter.trim_matches(['(', ')']);
        let outer = self.variables.remove(parameter);
        self.variables
            .extend(receiver.map(|receiver| (parameter, receiver.clone())));
        let value = lambda.field("body").map(|body| self.value(body));
        self.variables.extend(outer.map(|outer| (parameter, outer)));
        value.unwrap_or_default()
    }

    fn inline(&mut self, method: Syntax<'a>, arguments: Vec<HostValue>) -> Option<HostValue> {
        let body = method.field("body")?;
        let parameters = method.field("parameters")?.children().into_iter();
        let names = parameters.filter_map(|parameter| Some(parameter.field("name")?.text()));
        let outer = self.variables.clone();
        self.variables.extend(names.zip(arguments));
        let value = self.value(body);
        self.variables = outer;
        let returned = std::mem::take(&mut self.returned);
        Some(if body.node.kind() == "block" {
            returned
        } else {
            value
        })
    }
}
