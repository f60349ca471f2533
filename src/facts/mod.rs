//! What a file can say: the only thing that `read` and `link` share.
//!
//! A fact holds names as they were written. Only the linker decides what they refer to.

mod browser;
mod data;
mod effect;
mod expr;
mod foundation;
mod key;
mod language;
mod package;
mod product;
mod setting;
mod stated;
mod summary;
mod unit;
mod usage;

pub use browser::{has_markup, is_a_browser_framework, is_a_browser_setting, is_a_ui_component};
pub use data::{
    ColumnMention, Field, FieldAccess, FieldKind, FieldOwner, IfUnset, NamingPolicy, Payload,
    SchemaChange, SchemaStep, SettingRead,
};
pub use effect::{Effect, Verb};
pub use expr::{
    Argument, Expr, Handle, Parameter, SymbolId, UNKNOWN_PART, UrlJoin, without_keys_in_path,
};
pub use foundation::{
    Foundation, FoundationRules, FoundationUses, Foundations, NameRole, Relation,
};
pub use key::{KeySense, addresses_in};
pub use language::Language;
pub use package::{ImportMap, Nature, OwnerRule, Package};
pub use product::{KindClaim, Product, Strength, without_tag};
use serde::{Deserialize, Serialize};
pub use setting::{Channel, Holder, Import, Setting};
pub use stated::{Naming, StatedEdge, StatedGraph};
pub use summary::{
    Annotation, Binding, Call, NameUse, SkippedCode, Span, Summary, SummaryPlaces, Symbol,
    SymbolKind, unzip_exact,
};
pub use unit::{Behind, Declaration, Front, Host, Platform, Realm, Unit, UnitName};
pub use usage::{Forward, How, Reference, Target, Use};

use crate::graph::Basis;
use crate::problem::{Place, Problem};
use crate::text::Text;
use thin_vec::ThinVec;

/// One thing that a file says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fact {
    Builds(Box<Package>),
    Assigns(Box<OwnerRule>),
    Does(Box<Effect>),

    Skips(Box<SkippedCode>),
    MapsImports(Box<ImportMap>),
    Has(Box<Field>),
    Accesses(Box<FieldAccess>),
    Sends(Box<Payload>),
    Queries(Box<ColumnMention>),
    Migrates(Box<SchemaChange>),
    Needs(Box<SettingRead>),
    // Those below have values from deployments and settings. Any of them may be a secret that
    // nothing gives away, so they cannot be serialized. Variants that are skipped must come last.
    #[serde(skip)]
    Declares(Box<Declaration>),
    #[serde(skip)]
    Fronts(Box<Front>),
    #[serde(skip)]
    Sets(Box<Setting>),
    #[serde(skip)]
    Imports(Box<Import>),
    #[serde(skip)]
    Uses(Box<Use>),
    #[serde(skip)]
    Forwards(Box<Forward>),
}

/// Lets `Facts::add` take each sort of fact as it is.
macro_rules! into_fact {
    ($($sort:ident => $variant:ident),+ $(,)?) => {
        $(impl From<$sort> for Fact {
            fn from(fact: $sort) -> Self {
                Self::$variant(Box::new(fact))
            }
        })+
    };
}

into_fact! {
    Declaration => Declares,
    Front => Fronts,
    Setting => Sets,
    Import => Imports,
    Use => Uses,
    Forward => Forwards,
    Package => Builds,
    OwnerRule => Assigns,
    Effect => Does,
    SkippedCode => Skips,
    ImportMap => MapsImports,
    Field => Has,
    FieldAccess => Accesses,
    Payload => Sends,
    ColumnMention => Queries,
    SchemaChange => Migrates,
    SettingRead => Needs,
}

/// All that one source says. Most of its lists are empty in most sources, so each is one pointer.
#[derive(Debug, Default)]
pub struct Facts {
    pub basis: Basis,
    statements: ThinVec<Fact>,
    /// One for each statement. They lie apart, so that moved lines leave the statements equal.
    places: ThinVec<Place>,
    /// Only a file of code has one, or a schema that stands for generated code.
    summary: Option<(Summary, SummaryPlaces)>,
    /// Nodes and edges that the source names itself.
    pub graph: Option<Box<StatedGraph>>,
    pub warnings: ThinVec<Problem>,
    /// What the reader saw but could not read.
    pub unread: ThinVec<Unread>,
    /// Files that this source has taken in, and that are therefore no sources of their own.
    pub absorbed: ThinVec<String>,
    /// Whether a credential may be among the statements in pieces, which no longer look like one.
    pub may_hide_a_credential: bool,
}

/// Something that may hold part of the system, and that forge cannot read.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    /// A noun for one of its sort, such as `Helm template`.
    pub what: Text,
    /// Where it is, why it was not read, and what to do about that.
    pub problem: Problem,
}

impl Facts {
    pub fn new(basis: Basis) -> Self {
        Self {
            basis,
            ..Self::default()
        }
    }

    pub fn add(&mut self, fact: impl Into<Fact>, place: &Place) {
        self.statements.push(fact.into());
        self.places.push(place.clone());
    }

    pub fn leave_unread(&mut self, what: &str, problem: Problem) {
        let what = what.into();
        self.unread.push(Unread { what, problem });
    }

    /// For a reader that may come upon the same thing again.
    pub fn leave_unread_once(&mut self, what: &str, problem: Problem) {
        if self.unread.iter().all(|known| known.problem != problem) {
            self.leave_unread(what, problem);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Fact, &Place)> {
        self.statements.iter().zip(&self.places)
    }

    /// The file of its first statement. Code and contracts have all of theirs in that one.
    pub fn file(&self) -> Option<&str> {
        let of_summary = self.summary().map(|(_, places)| &places.file);
        Some(&of_summary.or(self.places.first())?.file)
    }

    /// The names of its fields, and of its constants that are text.
    pub fn declared_names(&self) -> impl Iterator<Item = (&Text, &Place)> {
        let fields = self.iter().filter_map(|(fact, place)| match fact {
            Fact::Has(field) if !matches!(field.owner, FieldOwner::Parameters(_)) => {
                Some((field.wire_name.as_ref().unwrap_or(&field.name), place))
            }
            _ => None,
        });
        let constants = self.summary().into_iter().flat_map(|(summary, places)| {
            let bindings = summary.bindings.iter().zip(&places.bindings);
            bindings.filter_map(|(binding, place)| {
                let symbol = &summary.symbols[binding.symbol.index()];
                let is_text =
                    symbol.kind == SymbolKind::Variable && binding.value.as_text().is_some();
                is_text.then_some((&symbol.name, place))
            })
        });
        fields.chain(constants)
    }

    pub fn summary(&self) -> Option<(&Summary, &SummaryPlaces)> {
        let (summary, places) = self.summary.as_ref()?;
        Some((summary, places))
    }

    /// The last thing that a reader does. What it has gathered is kept for long, so spare room goes.
    pub fn summarize(&mut self, summary: Summary, places: SummaryPlaces) {
        self.statements.shrink_to_fit();
        self.places.shrink_to_fit();
        self.summary = Some((summary, places));
    }

    /// Whether the linker has anything to infer from.
    pub fn has_statements(&self) -> bool {
        !self.statements.is_empty() || self.summary.is_some()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_statements() && self.graph.is_none()
    }

    /// Whether both say the same in the same files, though perhaps on other lines.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let is_in_same_file = |(place, other): (&Place, &Place)| place.file == other.file;
        self.statements == other.statements
            && self.summary().map(|(summary, _)| summary)
                == other.summary().map(|(summary, _)| summary)
            && self.places.iter().zip(&other.places).all(is_in_same_file)
            && self.absorbed == other.absorbed
            && self.warnings == other.warnings
            && self.unread == other.unread
            && self.graph == other.graph
    }

    pub fn has_the_same_lines_as(&self, other: &Self) -> bool {
        self.places == other.places
            && self.summary().map(|(_, places)| places) == other.summary().map(|(_, places)| places)
    }
}
