//! What the project's own names are built on, which only the linker can tell a reader.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::expr::{Argument, Expr};
use super::language::Language;
use crate::text::Text;

/// For the names in one file that stand for the project's own subclasses, re-exports and
/// annotations: what of other people's libraries each is built on.
pub type Foundations = Vec<(Expr, Vec<Foundation>)>;

/// One thing from a library that a name of the project's is built on.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Foundation {
    pub relation: Relation,
    /// With `.` between its parts, as `fastapi.APIRouter`.
    pub path: Text,
    pub arguments: Vec<Argument>,
}

/// How a name is built on something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Relation {
    /// It is that thing under another name.
    Is,
    Extends,
    /// It or one of its bases has that annotation, or it is a decorator that applies it.
    IsAnnotatedWith,
}

/// Where a name stands when a reader asks for its foundations.
#[derive(Clone, Copy, Hash)]
pub enum NameRole {
    /// It is a class's base, or an annotation.
    Declaring,
    Called,
    Type,
    /// One of its members is used.
    Receiver,
}

/// All the ways in which foundations could have had a say in what a file was found to do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FoundationUses {
    /// The hashes of the names that were asked about, each with its role, in order.
    asked: ThinVec<u32>,
    /// The positions of the rules that were passed over since the file lacks their words, in order.
    pub dormant_rules: ThinVec<u32>,
}

/// What the rules for frameworks make of foundations.
pub trait FoundationRules: Sync {
    /// Whether any rule could make something of one.
    fn concern(&self, language: Language, foundation: &Foundation) -> bool;

    /// Whether a file that was read without any could come out otherwise with these.
    fn may_change(&self, language: Language, uses: &FoundationUses, all: &Foundations) -> bool;
}

impl FoundationUses {
    pub fn note(&mut self, name: &Expr, role: NameRole) {
        self.asked.push(Self::hash(name, role));
    }

    /// Once all are noted.
    pub fn complete(&mut self, dormant_rules: Vec<u32>) {
        self.asked.sort_unstable();
        self.asked.dedup();
        self.asked.shrink_to_fit();
        self.dormant_rules = dormant_rules.into();
    }

    /// It may rarely be true of a name that was not.
    pub fn was_asked(&self, name: &Expr, role: NameRole) -> bool {
        self.asked.binary_search(&Self::hash(name, role)).is_ok()
    }

    fn hash(name: &Expr, role: NameRole) -> u32 {
        FixedState::default().hash_one((name, role)) as u32
    }
}
