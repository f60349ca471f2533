//! The little of a file of code that bears on more than the components that run it.
//!
//! The passes that lay out the system see only this of code. So a save that leaves it as it was
//! cannot change what they found.

use crate::facts::{Effect, Fact, Facts, Unit, Verb};
use crate::graph::Basis;
use crate::problem::Place;
use crate::text::Text;

/// How the products of config servers are named in rules.
const CONFIG_SERVER: &str = "config";

/// What a file of code says of the package that it lies in.
#[derive(PartialEq)]
pub struct Outline<'f> {
    pub place: &'f Place,
    pub language: &'f str,
    /// A program starts here.
    pub is_entry: bool,
    /// Only in Go can an import make one package need another.
    pub go_imports: &'f [Text],
    pub serves: bool,
    pub calls: bool,
}

impl<'f> Outline<'f> {
    pub fn of(facts: &'f Facts) -> Option<Self> {
        let (module, place) = facts.iter().find_map(|(fact, place)| match fact {
            Fact::Holds(module) => Some((module, place)),
            _ => None,
        })?;
        let does = |is_meant: fn(Verb) -> bool| {
            facts.iter().any(|(fact, _)| {
                matches!(fact, Fact::Does(stated) if stated.by == Unit::Owner && is_meant(stated.verb))
            })
        };
        let is_go = module.language == "go";
        Some(Self {
            place,
            language: &module.language,
            is_entry: module.is_entry,
            go_imports: if is_go { &module.imports } else { &[] },
            serves: does(shows_a_server),
            calls: does(|verb| verb == Verb::Calls),
        })
    }
}

/// Whether only a program that answers requests or consumes messages does so.
pub fn shows_a_server(verb: Verb) -> bool {
    matches!(
        verb,
        Verb::Serves
            | Verb::ServesRpc
            | Verb::ExposesRpc
            | Verb::Subscribes
            | Verb::Is
            | Verb::Registers
    )
}

pub fn connects_to_a_config_server(stated: &Effect) -> bool {
    let product = stated.product.as_deref().unwrap_or_default();
    stated.verb == Verb::Connects && product.contains(CONFIG_SERVER)
}

/// A source's facts, without those that concern only the components that run its code.
pub fn public_facts(facts: &Facts) -> impl Iterator<Item = (&Fact, &Place)> {
    facts.iter().filter(|(fact, _)| match fact {
        Fact::Binds(_) | Fact::Invokes(_) | Fact::Holds(_) => false,
        Fact::Does(stated) if facts.basis == Basis::Code => {
            matches!(stated.verb, Verb::Registers | Verb::Is)
                || stated.verb.is_of_an_rpc_contract()
                || connects_to_a_config_server(stated)
        }
        _ => true,
    })
}
