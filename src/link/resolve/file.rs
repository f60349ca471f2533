//! One file's summary and facts, as one link looks things up in them.

use std::sync::{Mutex, OnceLock};

use foldhash::HashMap;

use super::answers::SharedAnswers;
use super::definition::{FileId, Resolution, SymbolRef};
use super::dependencies::{Dependencies, Dependency};
use crate::facts::{
    Binding, Call, Effect, Fact, Facts, Language, NameUse, SkippedCode, Span, Summary,
    SummaryPlaces, Symbol, SymbolId, SymbolKind,
};
use crate::graph::Basis;
use crate::link::collect::{Located, SummarizedFile};
use crate::link::sorted::equal_range;
use crate::problem::Place;
use crate::text::{Text, path};

/// What one file of code says.
pub struct CodeFile<'f> {
    id: FileId,
    pub path: &'f str,
    pub summary: &'f Summary,
    places: &'f SummaryPlaces,
    pub facts: &'f Facts,
    pub effects: Box<[Located<'f, Effect>]>,
    findings: OnceLock<Box<FileFindings<'f>>>,
}

/// What this link has found out about the names of one file.
#[derive(Default)]
pub(super) struct FileFindings<'f> {
    /// What each name means through its glob imports.
    pub reexports: Mutex<HashMap<Text, (Vec<SymbolRef>, Dependencies)>>,
    /// What each module that it imports is, where the paths of files alone say that.
    pub modules: Mutex<HashMap<Text, Resolution<'f>>>,
    pub answers: SharedAnswers<'f>,
    /// Those of resolvers that know what parameters are given.
    pub answers_with_arguments: SharedAnswers<'f>,
}

impl<'f> CodeFile<'f> {
    pub fn new(id: FileId, code: &SummarizedFile<'f>) -> Self {
        let basis = code.facts.basis;
        let effects = code.facts.iter().filter_map(|(fact, place)| match fact {
            Fact::Does(fact) if basis == Basis::Code => Some(Located {
                fact: &**fact,
                place,
                basis,
            }),
            _ => None,
        });
        Self {
            id,
            path: code.path(),
            summary: code.summary,
            places: code.places,
            facts: code.facts,
            effects: effects.collect(),
            findings: OnceLock::new(),
        }
    }

    pub(super) fn findings(&self) -> &FileFindings<'f> {
        self.findings.get_or_init(Box::default)
    }

    pub(super) fn forget_answers(&mut self) {
        if let Some(findings) = self.findings.get_mut() {
            findings.answers = SharedAnswers::default();
        }
    }

    pub fn language(&self) -> Language {
        self.summary.language
    }

    /// False for a schema from which code is generated.
    pub fn is_code(&self) -> bool {
        self.facts.basis == Basis::Code
    }

    pub fn folder(&self) -> &'f str {
        path::folder(self.path)
    }

    /// By symbol.
    pub fn spans(&self) -> &'f [Span] {
        &self.places.spans
    }

    pub fn calls(&self) -> impl Iterator<Item = Located<'f, Call>> + use<'f> {
        Dependency::Calls(self.id).note();
        self.located(&self.summary.calls, &self.places.calls)
    }

    pub fn call(&self, position: u32) -> Located<'f, Call> {
        Dependency::Calls(self.id).note();
        self.located_at(&self.summary.calls, &self.places.calls, position)
    }

    pub fn references(&self) -> impl Iterator<Item = Located<'f, NameUse>> + use<'f> {
        self.located(&self.summary.references, &self.places.references)
    }

    /// The bindings that may hold an address.
    pub fn addresses(&self) -> impl Iterator<Item = Located<'f, Binding>> {
        let positions = self.summary.addresses.iter();
        positions.map(|&position| {
            self.located_at(&self.summary.bindings, &self.places.bindings, position)
        })
    }

    pub fn skipped(&self) -> impl Iterator<Item = Located<'f, SkippedCode>> + use<'f> {
        let basis = self.facts.basis;
        self.facts
            .iter()
            .filter_map(move |(fact, place)| match fact {
                Fact::Skips(fact) => Some(Located {
                    fact: &**fact,
                    place,
                    basis,
                }),
                _ => None,
            })
    }

    fn located<T>(
        &self,
        all: &'f [T],
        places: &'f [Place],
    ) -> impl Iterator<Item = Located<'f, T>> + use<'f, T> {
        let basis = self.facts.basis;
        all.iter()
            .zip(places)
            .map(move |(fact, place)| Located { fact, place, basis })
    }

    fn located_at<T>(&self, all: &'f [T], places: &'f [Place], position: u32) -> Located<'f, T> {
        Located {
            fact: &all[position as usize],
            place: &places[position as usize],
            basis: self.facts.basis,
        }
    }

    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &'f Symbol)> + use<'f> {
        self.summary.symbols_with_ids()
    }

    pub fn symbol(&self, id: SymbolId) -> &'f Symbol {
        &self.summary.symbols[id.index()]
    }

    pub fn children(&self, parent: SymbolId) -> impl Iterator<Item = SymbolId> {
        equal_range(&self.summary.by_scope, parent, |child| child.0)
            .iter()
            .map(|child| child.1)
    }

    /// The symbols that code can name in a scope.
    pub fn named(&self, parent: SymbolId, name: &str) -> impl Iterator<Item = SymbolId> {
        let all = &self.summary.by_scope;
        let name_of = |id| self.symbol(id).name.as_str();
        let start = all.partition_point(|&(scope, id)| {
            scope < parent || scope == parent && name_of(id) < name
        });
        let namesakes = all[start..]
            .iter()
            .take_while(move |&&(scope, id)| scope == parent && name_of(id) == name);
        namesakes
            .map(|child| child.1)
            .filter(|&id| self.can_be_named(id))
    }

    pub fn can_be_named(&self, id: SymbolId) -> bool {
        use SymbolKind::{Closure, Extension, Method, Namespace};
        !matches!(
            self.symbol(id).kind,
            Closure | Extension | Method | Namespace
        )
    }

    pub fn bindings_of(&self, symbol: SymbolId) -> &'f [Binding] {
        equal_range(&self.summary.bindings, symbol, |binding| binding.symbol)
    }

    /// A scope and all around it, the file last.
    pub fn scopes_around(&self, scope: SymbolId) -> impl Iterator<Item = SymbolId> {
        self.summary.scopes_around(scope)
    }

    pub fn qualified_name(&self, scope: SymbolId) -> Text {
        self.summary.qualified_name(scope, self.path)
    }
}
