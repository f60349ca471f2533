//! Files of GraphQL: schemas, and the operations of clients.

use crate::facts::{Facts, Language, Summary, SummaryPlaces, SymbolId};
use crate::graph::Basis;
use crate::problem::Result;
use crate::read::code::graphql::GraphqlDocument;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::{is_among_in_any_case, path};

pub const READER: Reader = Reader {
    name: "GraphQL",
    family: Family::Contract,
    wants: |path| is_among_in_any_case(&path::extension(path), "graphql graphqls gql"),
    is_marked: |_, _| true,
    read,
};

fn read(file: &SourceFile, _: &dyn Neighbours) -> Result<Option<Facts>> {
    let mut facts = Facts::new(Basis::Contract);
    let document = GraphqlDocument::parse(&file.text);
    for (effect, lines_before) in document.effects() {
        facts.add(effect, &file.place.at(lines_before + 1, 0));
    }
    for (fact, lines_before) in document.fields(SymbolId::FILE) {
        facts.add(fact, &file.place.at(lines_before + 1, 0));
    }
    if facts.is_empty() {
        return Ok(None);
    }
    // With a summary, the fields that it selects are traced as those of code are.
    let summary = Summary::new(Language::JavaScript);
    let places = SummaryPlaces::without_spans(&file.place, &summary);
    facts.summarize(summary, places);
    Ok(Some(facts))
}
