//! Collects the symbols of one file into its summary.

use foldhash::HashMap;

use super::sift;
use super::tree::SyntaxNode;
use crate::facts::{
    Binding, Call, Expr, Facts, Language, NameUse, Span, Summary, SummaryPlaces, Symbol, SymbolId,
    SymbolKind, unzip_exact,
};
use crate::problem::Place;
use crate::text::Text;

/// A summary while its file is walked.
pub struct SymbolTable {
    pub summary: Summary,
    spans: Vec<Span>,
    ids: HashMap<SymbolKey, SymbolId>,
    pub bindings: Vec<(Binding, Place)>,
    pub calls: Vec<(Call, Place)>,
    /// Each with its position among them, and its line.
    references: HashMap<NameUse, (usize, usize)>,
}

/// What makes two declarations one symbol. Broken code is walked twice, and a variable may be
/// assigned in many places.
#[derive(PartialEq, Eq, Hash)]
struct SymbolKey {
    parent: SymbolId,
    name: Text,
    kind: SymbolKind,
    /// The line and the column, for the kinds of which a scope can have several with one name.
    start: Option<(usize, usize)>,
}

impl SymbolTable {
    pub fn new(language: Language) -> Self {
        Self {
            summary: Summary::new(language),
            spans: vec![Span {
                first: 1,
                last: u32::MAX,
            }],
            ids: HashMap::default(),
            bindings: Vec::new(),
            calls: Vec::new(),
            references: HashMap::default(),
        }
    }

    /// `node` is the declaration, if the symbol is declared here and not only given a value.
    pub fn declare(
        &mut self,
        parent: SymbolId,
        name: &str,
        kind: SymbolKind,
        node: Option<SyntaxNode<'_>>,
    ) -> SymbolId {
        let is_one_of_several = kind != SymbolKind::Variable;
        let start = node.filter(|_| is_one_of_several).map(SyntaxNode::start);
        let key = SymbolKey {
            parent,
            name: name.into(),
            kind,
            start,
        };
        let symbols = &mut self.summary.symbols;
        let id = *self.ids.entry(key).or_insert_with(|| {
            symbols.push(Symbol::new(name, kind, parent));
            self.spans.push(Span::default());
            SymbolId(symbols.len() as u32 - 1)
        });
        if let Some(node) = node {
            self.extend_span(id, node.line(), node.last_line());
        }
        id
    }

    /// Has a symbol's span include these lines. A variable keeps that of its first declaration.
    pub fn extend_span(&mut self, id: SymbolId, first: usize, last: usize) {
        let is_variable = self[id].kind == SymbolKind::Variable;
        let (first, last) = (first as u32, last as u32);
        let span = &mut self.spans[id.index()];
        if *span == Span::default() {
            *span = Span { first, last };
        } else if !is_variable {
            span.first = span.first.min(first);
            span.last = span.last.max(last);
        }
    }

    /// The scope that adds members to the type of an expression, which is looked up in `scope`.
    pub fn extension(&mut self, scope: SymbolId, name: &str, target: Expr) -> SymbolId {
        let id = self.declare(scope, name, SymbolKind::Extension, None);
        self[id].details_mut().declared_type.get_or_insert(target);
        id
    }

    /// Notes that a scope uses a name or a member. A parameter leads somewhere only by its fallback.
    pub fn refer(&mut self, scope: SymbolId, expr: &Expr, line: usize) {
        let is_open = matches!(expr, Expr::Parameter(parameter) if parameter.fallback.is_none());
        if sift::may_name_a_symbol(expr) && !is_open {
            let (name, position) = (sift::without_arguments(expr), self.references.len());
            self.references
                .entry(NameUse { scope, name })
                .or_insert((position, line));
        }
    }

    /// Of the bindings and the calls that a walk adds, keeps those whose places pass a test.
    pub fn add_only(&mut self, is_kept: impl Fn(&Place) -> bool, walk: impl FnOnce(&mut Self)) {
        let (bindings, calls) = (self.bindings.len(), self.calls.len());
        walk(self);
        self.bindings
            .extract_if(bindings.., |(_, place)| !is_kept(place))
            .for_each(drop);
        self.calls
            .extract_if(calls.., |(_, place)| !is_kept(place))
            .for_each(drop);
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// The closures that a scope has got since the table had this length.
    pub fn closures_since(&self, length: usize, scope: SymbolId) -> Vec<SymbolId> {
        let ids = (length..self.len()).map(|id| SymbolId(id as u32));
        ids.filter(|&id| self[id].kind == SymbolKind::Closure && self[id].parent == scope)
            .collect()
    }

    pub fn finish(mut self, facts: &mut Facts, file: &Place) {
        self.summary.settings.sort_unstable();
        self.summary.settings.dedup();
        self.summary.paths.sort_unstable();
        self.summary.paths.dedup();
        let mut references = Vec::from_iter(self.references);
        references.sort_unstable_by_key(|(_, (position, _))| *position);
        let references = references
            .into_iter()
            .map(|(used, (_, line))| (used, file.at(line, 0)));
        self.spans.shrink_to_fit();
        let bindings = self.summary.complete(self.bindings);
        let (calls, call_places) = unzip_exact(self.calls.into_iter());
        let (references, reference_places) = unzip_exact(references);
        (self.summary.calls, self.summary.references) = (calls, references);
        let places = SummaryPlaces {
            file: file.clone(),
            spans: self.spans,
            bindings,
            calls: call_places,
            references: reference_places,
        };
        facts.summarize(self.summary, places);
    }
}

impl std::ops::Index<SymbolId> for SymbolTable {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.summary.symbols[id.index()]
    }
}

impl std::ops::IndexMut<SymbolId> for SymbolTable {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.summary.symbols[id.index()]
    }
}
