//! What one file of code declares, imports and calls. It holds no line numbers, so it stays the
//! same when lines move, and a save that leaves it so links nothing.

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::data::NamingPolicy;
use super::expr::{Argument, Expr, SymbolId};
use super::foundation::{FoundationUses, Foundations};
use super::key::addresses_in;
use super::language::Language;
use crate::problem::Place;
use crate::text::{Text, path};

/// The symbols of one file, and what it does with names. Its effects are facts of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub language: Language,
    /// By id. The first is the file itself, which has the name of its package if it declares one.
    pub symbols: Vec<Symbol>,
    /// All symbols but the first, each after its parent, in the order of those and then of their names.
    pub by_scope: Vec<(SymbolId, SymbolId)>,
    /// In the order of their symbols.
    pub bindings: ThinVec<Binding>,
    /// The positions of the bindings that may hold an address.
    pub addresses: ThinVec<u32>,
    pub calls: ThinVec<Call>,
    pub references: ThinVec<NameUse>,
    /// The keys of the settings that it reads, in order.
    pub settings: ThinVec<Text>,
    /// The texts in it that look like the paths of routes, in order.
    pub paths: ThinVec<Text>,
    /// A program starts here, and its folder is that program's.
    pub is_entry: bool,
    /// A tool wrote it.
    pub is_generated: bool,
    /// What its reader was told of the names in it.
    pub foundations: Foundations,
    pub foundation_uses: FoundationUses,
}

impl Summary {
    pub fn new(language: Language) -> Self {
        Self {
            language,
            symbols: vec![Symbol::new("", SymbolKind::Module, SymbolId::FILE)],
            by_scope: Vec::new(),
            bindings: ThinVec::new(),
            addresses: ThinVec::new(),
            calls: ThinVec::new(),
            references: ThinVec::new(),
            settings: ThinVec::new(),
            paths: ThinVec::new(),
            is_entry: false,
            is_generated: false,
            foundations: Foundations::default(),
            foundation_uses: FoundationUses::default(),
        }
    }

    /// Takes in its bindings, and makes the tables for lookups. Gives the places of the bindings.
    pub fn complete(&mut self, mut bindings: Vec<(Binding, Place)>) -> ThinVec<Place> {
        self.symbols.shrink_to_fit();
        for symbol in &mut self.symbols {
            symbol
                .details
                .take_if(|details| **details == SymbolDetails::default());
        }
        let symbols = &self.symbols;
        self.by_scope = (1..symbols.len())
            .map(|id| (symbols[id].parent, SymbolId(id as u32)))
            .collect();
        self.by_scope
            .sort_by_key(|(parent, id)| (*parent, &symbols[id.index()].name));
        bindings.sort_by_key(|(binding, _)| binding.symbol);
        let with_addresses = (0..).zip(&bindings).filter(|(_, (binding, _))| {
            !addresses_in(&symbols[binding.symbol.index()].name, &binding.value).is_empty()
        });
        self.addresses = with_addresses.map(|(position, _)| position).collect();
        let places;
        (self.bindings, places) = unzip_exact(bindings.into_iter());
        places
    }

    pub fn symbols_with_ids(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId).zip(&self.symbols)
    }

    /// A scope and all around it, the file last.
    pub fn scopes_around(&self, scope: SymbolId) -> impl Iterator<Item = SymbolId> {
        let outer =
            |&id: &SymbolId| (id != SymbolId::FILE).then(|| self.symbols[id.index()].parent);
        std::iter::successors(Some(scope), outer)
    }

    /// The dotted name of a scope. In Go, a package is known by the folder of its file.
    pub fn qualified_name(&self, scope: SymbolId, file: &str) -> Text {
        if self.language == Language::Go {
            return path::folder(file).into();
        }
        let names = self
            .scopes_around(scope)
            .map(|id| self.symbols[id.index()].name.as_str());
        let mut names: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
        names.reverse();
        names.join(".").into()
    }

    /// The modules that it imports, as written.
    pub fn imports(&self) -> impl Iterator<Item = &Text> {
        let aliases = self
            .symbols
            .iter()
            .filter(|symbol| symbol.kind == SymbolKind::Alias);
        let named = aliases.filter_map(|alias| alias.declared_type());
        let globs = self.symbols.iter().flat_map(|symbol| symbol.glob_imports());
        named.chain(globs).filter_map(|import| match import {
            Expr::Imported { module, .. } => Some(module),
            _ => None,
        })
    }
}

/// Items and their places, in lists without spare room.
pub fn unzip_exact<T>(
    placed: impl ExactSizeIterator<Item = (T, Place)>,
) -> (ThinVec<T>, ThinVec<Place>) {
    let mut lists = (
        ThinVec::with_capacity(placed.len()),
        ThinVec::with_capacity(placed.len()),
    );
    lists.extend(placed);
    lists
}

/// Where the items of a summary are written. Each list goes with that of its name.
#[derive(Debug, PartialEq)]
pub struct SummaryPlaces {
    pub file: Place,
    /// By symbol.
    pub spans: Vec<Span>,
    pub bindings: ThinVec<Place>,
    pub calls: ThinVec<Place>,
    pub references: ThinVec<Place>,
}

impl SummaryPlaces {
    /// For a summary that stands for code which is not there.
    pub fn without_spans(file: &Place, summary: &Summary) -> Self {
        Self {
            file: file.clone(),
            spans: vec![Span::default(); summary.symbols.len()],
            bindings: ThinVec::new(),
            calls: ThinVec::new(),
            references: ThinVec::new(),
        }
    }
}

/// Something that code declares. Local variables are none: the reader puts in their values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: Text,
    pub kind: SymbolKind,
    /// The scope that it is declared in.
    pub parent: SymbolId,
    /// Most have none.
    details: Option<Box<SymbolDetails>>,
    /// That of a class which sets one for itself and its subclasses.
    pub naming: Option<NamingPolicy>,
}

/// What a symbol's declaration says of other names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SymbolDetails {
    /// A variable's type, a function's return type, or what an alias or an extension stands for.
    pub declared_type: Option<Expr>,
    /// A class's supertypes and mixins, or the type that an extension function is for.
    pub bases: ThinVec<Expr>,
    /// Only those of classes are kept, since subclasses inherit them.
    pub annotations: ThinVec<Annotation>,
    /// The modules all of whose names are visible in it.
    pub glob_imports: ThinVec<Expr>,
}

impl Symbol {
    /// The name of what a module exports as a whole.
    pub const DEFAULT_EXPORT: &str = "default";
    /// The member of a class that stands for its bases, as `super` does.
    pub const SUPER: &str = "<super>";

    /// The name of each of C#'s `global using`s, which hold in a whole project.
    pub const GLOBAL_IMPORT: &str = "<global>";

    pub fn new(name: &str, kind: SymbolKind, parent: SymbolId) -> Self {
        Self {
            name: name.into(),
            kind,
            parent,
            details: None,
            naming: None,
        }
    }

    pub fn details_mut(&mut self) -> &mut SymbolDetails {
        self.details.get_or_insert_default()
    }

    pub fn declared_type(&self) -> Option<&Expr> {
        self.details.as_ref()?.declared_type.as_ref()
    }

    pub fn bases(&self) -> &[Expr] {
        self.details.as_ref().map_or(&[], |details| &details.bases)
    }

    pub fn annotations(&self) -> &[Annotation] {
        self.details
            .as_ref()
            .map_or(&[], |details| &details.annotations)
    }

    pub fn glob_imports(&self) -> &[Expr] {
        self.details
            .as_ref()
            .map_or(&[], |details| &details.glob_imports)
    }
}

/// What sort of thing a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SymbolKind {
    /// A file, or a module that is written inside one.
    Module,
    /// A block that adds to a namespace which other files add to as well.
    Namespace,
    Class,
    Interface,
    /// It adds members to a type that is declared elsewhere, as Rust's `impl` does.
    Extension,
    Function,
    Constructor,
    /// A function in an object literal at the top of a file or a class. No scope has its name.
    Method,
    /// Any other function that is only a value, such as a callback.
    Closure,
    /// A constant, a field or a property.
    Variable,
    /// An import, a re-export or a type alias.
    Alias,
}

impl SymbolKind {
    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Extension)
    }

    pub fn is_callable(self) -> bool {
        matches!(
            self,
            Self::Function | Self::Constructor | Self::Method | Self::Closure
        )
    }
}

/// The first and the last line of a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

/// An annotation, a decorator or an attribute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub name: Expr,
    pub arguments: Vec<Argument>,
}

/// A value that a variable is given or a function returns, or that a rule gives a class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub symbol: SymbolId,
    /// Where the value is written.
    pub scope: SymbolId,
    pub value: Expr,
}

/// A call of a function or a constructor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub scope: SymbolId,
    pub callee: Expr,
    /// Without the literals that are no names, paths or addresses.
    pub arguments: Vec<Argument>,
}

/// The first place in a scope that uses a name or a member without calling it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NameUse {
    pub scope: SymbolId,
    pub name: Expr,
}

/// Code that a limit has kept from being read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkippedCode {
    pub reason: Text,
}
