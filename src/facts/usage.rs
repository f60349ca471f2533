//! What a unit depends on, and where it passes requests on to.

use super::expr::Expr;
use super::unit::{Unit, UnitName};
use crate::graph::{EdgeKind, NodeKind};
use crate::text::Text;

/// A unit depends on something.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub by: Unit,
    pub target: Target,
    pub how: How,
}

/// What is depended on.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Unit(Reference),
    /// A URL or a host name.
    Address(Expr),
}

/// A mention of a unit, which may or may not be declared.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub name: UnitName,
    /// What is meant if nothing has that name.
    pub fallback: Option<UnitName>,
    /// What it is if neither is declared, where the mention says so.
    pub kind: Option<NodeKind>,
}

impl Reference {
    pub fn to(name: UnitName) -> Self {
        Self {
            name,
            fallback: None,
            kind: None,
        }
    }
}

/// What a dependency amounts to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum How {
    /// It calls a service, or uses a store.
    Needs,
    /// The other way round: the target needs the unit.
    IsNeededBy,
    /// It waits for the target to start, which may be all that it does with it.
    StartsAfter,
    /// It is allowed to do this, which only its code can show that it does.
    MayDo(EdgeKind),
    /// Traces show messages going from the unit to the target, perhaps with their number.
    Traced(Option<u64>),
    Exactly(EdgeKind),
}

/// A route of a proxy, a gateway or an Ingress.
#[derive(Clone, Debug, PartialEq)]
pub struct Forward {
    pub by: Unit,
    /// The paths that it takes, as written; `None` is all.
    pub path: Option<Text>,
    /// What takes the place of that path when a request is passed on; `None` leaves it as it is.
    pub rewrite: Option<Text>,
    /// A URL or a host name.
    pub to: Expr,
}
