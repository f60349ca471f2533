//! Files of SQL: the tables that migrations and schemas define, and that sqlc's queries use.

use foldhash::HashSet;

use super::comments;
use crate::facts::{Effect, Expr, Facts, Unit, Verb};
use crate::graph::Basis;
use crate::problem::Result;
use crate::read::code::sql;
use crate::read::syntax::decode::Lines;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::path;

pub const READER: Reader = Reader {
    name: "SQL",
    family: Family::Contract,
    wants,
    is_marked,
    read,
};

/// What starts the part that undoes a migration, for goose, dbmate, sql-migrate and Play.
const UNDO_MARKS: [&str; 4] = ["+goose Down", "migrate:down", "+migrate Down", "!Downs"];
const QUERY_MARK: &str = "-- name:";

fn wants(path: &str) -> bool {
    let undoes = path::stem(path).rsplit(['.', '_', '-']).next() == Some("down");
    path::extension(path) == "sql" && !undoes
}

fn is_marked(_: &str, start: &str) -> bool {
    let lower = start.to_ascii_lowercase();
    start.contains(QUERY_MARK) || lower.contains("create table") || lower.contains("rename to")
}

fn read(file: &SourceFile, _: &dyn Neighbours) -> Result<Option<Facts>> {
    let marks = UNDO_MARKS.iter().filter_map(|mark| file.text.find(mark));
    let text = comments::without_blocks(&file.text[..marks.min().unwrap_or(file.text.len())]);
    // What a migration reads and writes is its own affair, and none of the running service.
    let has_queries = text.contains(QUERY_MARK);
    let mut facts = Facts::new(Basis::Contract);
    let mut lines = Lines::new(&text, &file.place);
    let mut stated = HashSet::default();
    for (verb, table, offset) in sql::tables(&text) {
        let counts = match verb {
            Verb::Defines => stated.insert(table.clone()),
            _ => has_queries,
        };
        if counts {
            let act = Effect::new(Unit::Owner, verb, Expr::text(&table));
            facts.add(act, &lines.at_offset(offset));
        }
    }
    Ok((!facts.is_empty()).then_some(facts))
}
