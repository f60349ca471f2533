//! One walk over a file's tree. Each node gives its value, and states facts on the way.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::data::Literal;
use super::language::{Construct, Grammar, Language};
use super::prefix::RoutePrefix;
use super::rules::FileRules;
use super::sift;
use super::site::{Declared, Site};
use super::symbols::SymbolTable;
use super::tree::{FlatTree, SyntaxNode};
use crate::facts::{Binding, Expr, Facts, SkippedCode, Symbol, SymbolId, UNKNOWN_PART};
use crate::os::stack::with_enough_stack;
use crate::problem::Place;
use crate::text::{self, Text};

/// What lies deeper is not looked at. A chain of calls is as deep as it is long.
const MAX_DEPTH: usize = 2_000;
/// A value has at most this many lists, records and choices inside each other.
const MAX_NESTING: usize = 48;
const MAX_WORD_BYTES: usize = 100;

/// The children of a node, which are mostly few.
pub type Children<'t> = SmallVec<[SyntaxNode<'t>; 4]>;

/// A function that the walk is in.
pub struct FunctionScope {
    pub declaration: Declared,
    pub locals: HashMap<Text, Expr>,
    /// The keys that each local variable has been given.
    pub literals: HashMap<Text, Literal>,
    /// A function without a name returns its values to nobody whom forge can name.
    pub is_named: bool,
}

/// The state of the walk.
pub struct Walker<'a> {
    pub grammar: &'static Grammar,
    pub text: &'a str,
    pub file: &'a Place,
    pub rules: &'a FileRules<'a>,
    pub facts: &'a mut Facts,
    pub symbols: &'a mut SymbolTable,
    /// The innermost symbol around this point.
    pub scope: SymbolId,
    /// The imports, and the handles at the top of the file.
    pub globals: HashMap<Text, Expr>,
    /// The names of the packages that Go or Python has imported whole.
    pub packages: HashSet<Text>,
    /// The fields of each struct so far, in their order.
    pub fields: HashMap<Text, Vec<Text>>,
    pub functions: Vec<FunctionScope>,
    pub classes: Vec<Declared>,
    /// The paths that the calls around this point put before its routes.
    pub prefixes: Vec<RoutePrefix>,
    /// The modules in which those calls have the handlers of its routes looked for.
    pub handler_scopes: Vec<Expr>,
    /// Annotations that stand before what they are on.
    pub pending: Vec<Site>,
    /// The calls that follow this point in a chain.
    pub then: Vec<Site>,
    /// The calls among whose arguments this point is.
    pub within: Vec<Site>,
    /// The last number that was given to a handle.
    pub handles: u32,
    depth: usize,
    nesting: usize,
}

impl<'a> Walker<'a> {
    pub fn new(
        grammar: &'static Grammar,
        text: &'a str,
        file: &'a Place,
        rules: &'a FileRules<'a>,
        facts: &'a mut Facts,
        symbols: &'a mut SymbolTable,
    ) -> Self {
        Self {
            grammar,
            text,
            file,
            rules,
            facts,
            symbols,
            scope: SymbolId::FILE,
            globals: HashMap::default(),
            packages: HashSet::default(),
            fields: HashMap::default(),
            functions: Vec::new(),
            classes: Vec::new(),
            prefixes: Vec::new(),
            handler_scopes: Vec::new(),
            pending: Vec::new(),
            then: Vec::new(),
            within: Vec::new(),
            handles: 0,
            depth: 0,
            nesting: 0,
        }
    }

    pub fn walk(mut self, tree: &tree_sitter::Tree) {
        self.value(FlatTree::new(tree, self.grammar).root());
    }

    pub fn value(&mut self, node: SyntaxNode<'_>) -> Expr {
        if self.depth >= MAX_DEPTH {
            let reason = format!("it is nested more than {MAX_DEPTH} levels deep").into();
            self.facts
                .add(SkippedCode { reason }, &self.place(node.line()));
            return Expr::TooLarge;
        }
        let nests = matches!(
            self.construct_of(node),
            Construct::List | Construct::Record | Construct::Choice
        );
        self.depth += 1;
        self.nesting += usize::from(nests);
        let value = with_enough_stack(|| self.expression(node));
        if matches!(
            self.construct_of(node),
            Construct::Member | Construct::Index | Construct::Call
        ) {
            self.note_setting_read(node, &value);
        }
        self.nesting -= usize::from(nests);
        self.depth -= 1;
        if nests && self.nesting >= MAX_NESTING {
            Expr::TooLarge
        } else {
            value
        }
    }

    fn expression(&mut self, node: SyntaxNode<'_>) -> Expr {
        match self.construct_of(node) {
            Construct::Name => self.name(node),
            Construct::This => self.self_keyword(node),
            _ if node.kind() == "crate" => Expr::Name("crate".into()),
            Construct::Number => Expr::text(
                Some(self.source(node))
                    .filter(|number| number.len() <= 5)
                    .unwrap_or("0"),
            ),
            Construct::String | Construct::Binary => self.string(node),
            Construct::Choice => self.choice(node),
            Construct::List => either(self.values(node)),
            Construct::Record => self.record(node),
            Construct::Pair => self.argument(node).value,
            Construct::Member | Construct::Index => sift::bounded(self.member(node)),
            Construct::Call => self.call(node),
            Construct::Generic => self.declared_type(node, None),
            Construct::First => self.first_value(node).unwrap_or_else(Expr::unknown),
            Construct::Last => self.last_value(node).unwrap_or_else(Expr::unknown),
            Construct::Function => self.function(node, None),
            Construct::Pattern => sift::literal(&plain_pattern(self.source(node))),
            _ => self.statement(node),
        }
    }

    fn statement(&mut self, node: SyntaxNode<'_>) -> Expr {
        match self.construct_of(node) {
            Construct::Assignment | Construct::Declarator => self.assignment(node, None),
            Construct::Declaration => self.declaration(node),
            Construct::Class => self.class(node),
            Construct::Annotation => {
                let annotation = self.annotation(node);
                self.pending.push(annotation);
            }
            Construct::Return => {
                self.state_result(node);
                let value = self.first_value(node);
                self.returns(value.unwrap_or_else(Expr::unknown), node);
            }
            Construct::Alias => self.alias(node),
            Construct::Each => self.each(node),
            Construct::Namespace => self.namespace(node),
            Construct::TypeAlias => self.type_alias(node),
            Construct::Require => self.require(node),
            Construct::Import => self.import(node),
            Construct::Export => self.export(node),
            Construct::Ignored
            | Construct::Modifiers
            | Construct::Parameters
            | Construct::Bases => {}
            _ => return self.block(node),
        }
        Expr::unknown()
    }

    /// In Ruby, Rust and Kotlin a block has the value of its last statement.
    fn block(&mut self, node: SyntaxNode<'_>) -> Expr {
        // Ruby's braces are a block only after a call.
        if self.grammar.language == Language::Ruby && node.kind() == "block" {
            return self.function(node, None);
        }
        let last = self.last_value(node);
        let has_value = matches!(
            self.grammar.language,
            Language::Ruby | Language::Rust | Language::Kotlin
        );
        last.filter(|_| has_value).unwrap_or_else(Expr::unknown)
    }

    pub fn values(&mut self, node: SyntaxNode<'_>) -> Vec<Expr> {
        self.children(node)
            .into_iter()
            .map(|child| self.value(child))
            .collect()
    }

    /// Walks all children, and gives the value of the first.
    fn first_value(&mut self, node: SyntaxNode<'_>) -> Option<Expr> {
        node.children_without_comments()
            .map(|child| self.value(child))
            .reduce(|first, _| first)
    }

    /// Walks all children, and gives the value of the last.
    fn last_value(&mut self, node: SyntaxNode<'_>) -> Option<Expr> {
        node.children_without_comments()
            .map(|child| self.value(child))
            .reduce(|_, last| last)
    }

    /// The children that say something.
    pub fn children<'t>(&self, node: SyntaxNode<'t>) -> Children<'t> {
        node.children_without_comments().collect()
    }

    pub fn child_that_is<'t>(
        &self,
        node: SyntaxNode<'t>,
        construct: Construct,
    ) -> Option<SyntaxNode<'t>> {
        node.children_without_comments()
            .find(|child| self.construct_of(*child) == construct)
    }

    /// What the node is to forge, in this language.
    pub fn construct_of(&self, node: SyntaxNode<'_>) -> Construct {
        match node.construct() {
            // The only names on which the grammars disagree.
            Construct::Class if node.parent().is_none() => Construct::Other,
            Construct::Import if node.kind() == "import" && node.child(0).is_none() => {
                Construct::Name
            }
            Construct::Member
                if self.grammar.language != Language::Python && node.kind() == "attribute" =>
            {
                Construct::Annotation
            }
            other => other,
        }
    }

    /// The child under the first of these fields that the node has.
    pub fn field<'t>(&self, node: SyntaxNode<'t>, names: &[&str]) -> Option<SyntaxNode<'t>> {
        names.iter().find_map(|name| node.field(name))
    }

    pub fn source(&self, node: SyntaxNode<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// A name without the signs that languages put before one.
    pub fn word(&self, node: SyntaxNode<'_>) -> Text {
        let word = self
            .source(node)
            .trim_matches(['$', '@', '#', ':', '"', '\'', '!']);
        // In code that is half typed, a string may stand where a name should.
        let word = text::redact(&word[..word.floor_char_boundary(MAX_WORD_BYTES * 10)]);
        word[..word.floor_char_boundary(MAX_WORD_BYTES)].into()
    }

    pub fn place(&self, line: usize) -> Place {
        self.file.at(line, 0)
    }

    /// The innermost function that has a name.
    pub fn named_function(&self) -> Option<&Declared> {
        let function = self.functions.iter().rfind(|function| function.is_named)?;
        Some(&function.declaration)
    }

    pub fn anchor(&self) -> Option<Text> {
        self.named_function()
            .or(self.classes.last())
            .map(|declaration| declaration.name.clone())
    }

    /// States that a symbol has a value, if that is one worth knowing.
    pub fn bind(&mut self, symbol: SymbolId, value: Expr, line: usize) {
        let value = match text::names_a_secret(&self.symbols[symbol].name) {
            true => sift::without_literals(&value),
            false => value,
        };
        if !value.is_unknown() {
            let binding = Binding {
                symbol,
                scope: self.scope,
                value,
            };
            let place = self.place(line);
            self.symbols.bindings.push((binding, place));
        }
    }

    /// Does some of the walk inside a symbol.
    pub fn within_scope<T>(&mut self, scope: SymbolId, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = walk(self);
        self.scope = outer;
        result
    }

    pub fn class_name(&self) -> Text {
        self.classes
            .last()
            .map(|class| class.name.clone())
            .unwrap_or_default()
    }

    /// The class around this point.
    pub fn class_symbol(&self) -> Option<SymbolId> {
        self.classes.last()?.symbol
    }

    /// The object whose method this point is in.
    pub fn this(&self) -> Expr {
        Expr::Name(self.class_name())
    }

    pub fn super_object(&self) -> Expr {
        Expr::Member(self.this().into(), Symbol::SUPER.into())
    }

    /// `this`, `super` or one of their like. In Rust's paths they name modules.
    fn self_keyword(&mut self, node: SyntaxNode<'_>) -> Expr {
        let is_in_path = node
            .parent()
            .is_some_and(|path| path.kind().starts_with("scoped_"));
        match self.source(node) {
            word if is_in_path && self.grammar.language == Language::Rust => {
                Expr::Name(word.into())
            }
            "super" | "base" | "parent" => self.super_object(),
            _ => self.variable("this"),
        }
    }
}

/// The text with which a regular expression such as `/^\/api/` makes a path start, if it is no more.
fn plain_pattern(literal: &str) -> String {
    let inner = literal
        .strip_prefix("/^")
        .and_then(|rest| rest.strip_suffix('/'));
    let text = inner.unwrap_or_default().replace("\\/", "/");
    match text.starts_with('/')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "/-_".contains(c))
    {
        true => text,
        false => UNKNOWN_PART.into(),
    }
}

/// Any of the values that are known.
pub fn either(mut values: Vec<Expr>) -> Expr {
    values.retain(|value| !value.is_unknown());
    values.dedup();
    if values.len() > 1 {
        Expr::Either(values)
    } else {
        values.pop().unwrap_or_else(Expr::unknown)
    }
}
