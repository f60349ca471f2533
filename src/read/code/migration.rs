//! A migration that is written as code says what it does to the schema, and nothing else.

use crate::facts::{Effect, Expr, Fact, Facts, SchemaChange, SchemaStep, Unit, Verb};
use crate::graph::Basis;
use crate::text::{self, Text};

/// The words in the names of functions that undo a migration.
const UNDO_WORDS: &str = "down downgrade rollback revert";

/// `code` is all that the file would say as ordinary code, with its summary.
pub fn changes_in(code: &Facts) -> Facts {
    let mut changes = Facts::new(Basis::Contract);
    let symbols = code.summary().into_iter();
    let undoing = symbols
        .flat_map(|(summary, places)| summary.symbols.iter().zip(&places.spans))
        .filter(|(symbol, _)| symbol.kind.is_callable() && undoes(&symbol.name));
    let undoing = Vec::from_iter(undoing.map(|(_, span)| span.first..=span.last));
    for (fact, place) in code
        .iter()
        .filter(|(_, place)| !undoing.iter().any(|lines| lines.contains(&place.line)))
    {
        match fact {
            Fact::Migrates(_) => changes.add(fact.clone(), place),
            Fact::Does(effect) if let Some(table) = effect.target.as_text() => {
                if matches!(effect.verb, Verb::Defines | Verb::Drops) {
                    changes.add(
                        Effect::new(Unit::Owner, effect.verb, effect.target.clone()),
                        place,
                    );
                }
                // SQL has stated its own steps.
                for step in steps_of(effect)
                    .into_iter()
                    .filter(|_| effect.product.is_none())
                {
                    changes.add(
                        SchemaChange {
                            table: table.into(),
                            step,
                        },
                        place,
                    );
                }
            }
            _ => {}
        }
    }
    changes
}

fn steps_of(effect: &Effect) -> Vec<SchemaStep> {
    let new_name = texts(effect.extra.as_ref()).pop();
    let columns = texts(effect.detail.as_ref()).into_iter();
    match (effect.verb, new_name) {
        (Verb::Defines, _) => vec![SchemaStep::Create],
        (Verb::Drops, Some(new)) => vec![SchemaStep::Rename(new)],
        (Verb::Drops, None) => vec![SchemaStep::Drop],
        (Verb::AddsColumn, _) => columns.map(SchemaStep::AddColumn).collect(),
        (Verb::DropsColumn, Some(new)) => columns
            .map(|old| SchemaStep::RenameColumn(old, new.clone()))
            .collect(),
        (Verb::DropsColumn, None) => columns.map(SchemaStep::DropColumn).collect(),
        _ => Vec::new(),
    }
}

fn texts(value: Option<&Expr>) -> Vec<Text> {
    match value {
        Some(Expr::Either(all)) => all.iter().flat_map(|one| texts(Some(one))).collect(),
        Some(one @ Expr::Text(text)) if !one.is_unknown() => vec![text.clone()],
        _ => Vec::new(),
    }
}

fn undoes(function: &str) -> bool {
    let words = text::words(function);
    words.len() < 3
        && words
            .iter()
            .any(|word| text::is_among_in_any_case(word, UNDO_WORDS))
}
