//! Lookups in the facts and the scopes of a file of code.

use crate::facts::{Expr, Fact, FieldAccess, Payload, SymbolId, SymbolKind};
use crate::graph::{Basis, Citation};
use crate::link::resolve::{FileId, SymbolIndex, SymbolRef};
use crate::problem::Place;
use crate::text::{self, Text, is_among_in_any_case};

/// The words in a type's name that say how it is used, and not what it is.
const ROLE_WORDS: &str = "i t dto response request out in read write serializer resource model schema type data \
    payload list lite detail details base entity view result results api current selected new";

/// One step towards the start of a chain: `a.b` of `a.b()`, and `a` of that.
pub fn inner_value(value: &Expr) -> Option<&Expr> {
    match value {
        Expr::Member(inner, _) | Expr::Call(inner, _) | Expr::Only(_, inner) => Some(inner),
        Expr::FirstOf(all) | Expr::Either(all) => all.first(),
        _ => None,
    }
}

/// The function or the variable that a scope lies in, without the callbacks around it.
pub fn named_scope(index: &SymbolIndex<'_>, scope: SymbolRef) -> SymbolRef {
    let file = index.file(scope.file);
    let around = Vec::from_iter(file.scopes_around(scope.id));
    let named = around
        .iter()
        .position(|&id| file.symbol(id).kind != SymbolKind::Closure)
        .unwrap_or(0);
    // A callback at the top of a file has no function around it.
    let position = if around[named] == SymbolId::FILE {
        named.saturating_sub(1)
    } else {
        named
    };
    scope.file.symbol(around[position])
}

pub fn accesses_in<'f>(
    index: &SymbolIndex<'f>,
    file: FileId,
) -> impl Iterator<Item = (&'f FieldAccess, &'f Place)> + use<'f> {
    let code = index.file(file);
    let facts = (!code.summary.is_generated)
        .then_some(code.facts)
        .into_iter()
        .flat_map(|facts| facts.iter());
    facts.filter_map(|(fact, place)| match fact {
        Fact::Accesses(access) => Some((&**access, place)),
        _ => None,
    })
}

pub fn cite(index: &SymbolIndex<'_>, scope: SymbolRef, place: &Place) -> Citation {
    let function = named_scope(index, scope);
    let name = (function.id != SymbolId::FILE).then(|| index.symbol(function).name.as_str());
    Citation::of(place, Basis::Code, name)
}

pub fn payloads_at<'f>(
    citation: &Citation,
    index: &SymbolIndex<'f>,
) -> impl Iterator<Item = &'f Payload> + use<'f> {
    let line = citation.line();
    let file = index
        .file_at(citation.file())
        .map(|file| index.file(file).facts);
    file.into_iter()
        .flat_map(|facts| facts.iter())
        .filter_map(move |(fact, place)| match fact {
            Fact::Sends(payload) if Some(place.line) == line => Some(&**payload),
            _ => None,
        })
}

/// What a type or a variable is named after: `order` for `OrderDto` and for `selectedOrders`.
pub fn stem(name: &str) -> Text {
    let words = text::words(name)
        .into_iter()
        .filter(|word| !is_among_in_any_case(word, ROLE_WORDS));
    let whole = String::from_iter(words.map(String::from));
    // Singular and plural get one stem, as `category` and `categories` do.
    let singular = ["ies", "y", "es", "e", "s"]
        .into_iter()
        .find_map(|ending| whole.strip_suffix(ending));
    singular.unwrap_or(&whole).trim_end_matches('s').into()
}
