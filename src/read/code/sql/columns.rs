//! The columns that a query names, and those that a statement adds or takes away.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::{Captures, Regex};
use sqlparser::ast::{AlterTableOperation, ObjectType, RenameTableNameKind, Statement};

use super::fragment::common_expressions;
use super::parsed::{dotted, offset_of, parse};
use super::{statements, tables};
use crate::facts::{ColumnMention, Facts, SchemaChange, SchemaStep, Verb};
use crate::problem::Place;
use crate::text::{self, Text, fixed_regex, is_among_in_any_case};

/// No database has longer names.
const MAX_NAME_LETTERS: usize = 64;
const KEYWORDS: &str = "select from where and or not null is in as on join left right inner outer full cross \
    insert into values update set delete order by group having limit offset distinct case when then else end \
    asc desc returning with union all exists like ilike between true false conflict do nothing using for";

/// `place_of` gives the place of an offset in the text.
pub fn state_columns(sql: &str, facts: &mut Facts, mut place_of: impl FnMut(usize) -> Place) {
    static SCHEMA: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"(?i-u)\b(?:create|alter|drop|rename)\s+table\s"));
    for (start, statement) in statements(sql) {
        if SCHEMA.is_match(statement) {
            for change in parse(statement).iter().flatten().flat_map(changes_of) {
                let name = match &change.step {
                    SchemaStep::AddColumn(name)
                    | SchemaStep::DropColumn(name)
                    | SchemaStep::RenameColumn(name, _) => name,
                    _ => &change.table,
                };
                let place = place_of(start + offset_of(name, statement));
                facts.add(change, &place);
            }
        } else {
            for (mention, offset) in mentions(statement) {
                facts.add(mention, &place_of(start + offset));
            }
        }
    }
}

fn changes_of(statement: &Statement) -> Vec<SchemaChange> {
    let changes = |table: &str, steps: Vec<SchemaStep>| {
        Vec::from_iter(steps.into_iter().map(|step| SchemaChange {
            table: table.into(),
            step,
        }))
    };
    match statement {
        Statement::CreateTable(create) if !create.temporary => {
            let columns = create
                .columns
                .iter()
                .map(|column| SchemaStep::AddColumn(column.name.value.as_str().into()));
            changes(
                &dotted(&create.name),
                [SchemaStep::Create].into_iter().chain(columns).collect(),
            )
        }
        Statement::Drop {
            object_type: ObjectType::Table,
            names,
            ..
        } => names
            .iter()
            .flat_map(|name| changes(&dotted(name), vec![SchemaStep::Drop]))
            .collect(),
        Statement::RenameTable(renames) => renames
            .iter()
            .flat_map(|rename| {
                changes(
                    &dotted(&rename.old_name),
                    vec![SchemaStep::Rename(dotted(&rename.new_name).into())],
                )
            })
            .collect(),
        Statement::AlterTable(alter) => changes(
            &dotted(&alter.name),
            alter.operations.iter().flat_map(steps_of).collect(),
        ),
        _ => Vec::new(),
    }
}

fn steps_of(operation: &AlterTableOperation) -> Vec<SchemaStep> {
    match operation {
        AlterTableOperation::AddColumn { column_def, .. } => {
            vec![SchemaStep::AddColumn(column_def.name.value.as_str().into())]
        }
        AlterTableOperation::DropColumn { column_names, .. } => column_names
            .iter()
            .map(|name| SchemaStep::DropColumn(name.value.as_str().into()))
            .collect(),
        AlterTableOperation::RenameColumn {
            old_column_name: old,
            new_column_name: new,
        }
        | AlterTableOperation::ChangeColumn {
            old_name: old,
            new_name: new,
            ..
        } => {
            vec![SchemaStep::RenameColumn(
                old.value.as_str().into(),
                new.value.as_str().into(),
            )]
        }
        AlterTableOperation::RenameTable {
            table_name: RenameTableNameKind::To(name) | RenameTableNameKind::As(name),
        } => {
            vec![SchemaStep::Rename(dotted(name).into())]
        }
        _ => Vec::new(),
    }
}

/// A query is often put together from pieces that no parser takes, so its names are taken one by one.
fn mentions(query: &str) -> Vec<(ColumnMention, usize)> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let skipped =
            r#"--[^\n]*|'[^']*'|[:@$%#]+\(?\w+|[#$]?\{[^{}]*\}|(?i:\bas\s+)["`]?(?<alias>\w+)"#;
        fixed_regex(&format!(
            r#"{skipped}|(?:\b(?<owner>\w+)["`\]]?\.["`\[]?)?\b(?<name>[A-Za-z_]\w*)\b(?<call>\()?"#
        ))
    });
    let used = tables(query)
        .into_iter()
        .filter(|used| matches!(used.verb, Verb::Reads | Verb::Writes));
    let mut all = Vec::from_iter(used.map(|used| Text::from(used.table)));
    all.sort_unstable();
    all.dedup();
    let owners = owners_in(query, &all);
    let (mut aliases, mut found) = (HashSet::default(), Vec::new());
    let queries = common_expressions(query);
    let (query, redacted) = (&without_quoted_values(query), text::redact(query));
    for word in NAME.captures_iter(query) {
        aliases.extend(word.name("alias").map(|alias| alias.as_str()));
        let Some(name) = word.name("name").filter(|name| {
            word.name("call").is_none() && name.as_str().chars().count() <= MAX_NAME_LETTERS
        }) else {
            continue;
        };
        let is_a_word = is_among_in_any_case(name.as_str(), KEYWORDS)
            || aliases.contains(name.as_str())
            || queries.contains(&name.as_str().to_lowercase())
            || owners.contains_key(name.as_str());
        let tables = match word.name("owner") {
            Some(owner) => Vec::from_iter(owners.get(owner.as_str()).copied().cloned()),
            None if is_a_word => continue,
            None => all.clone(),
        };
        if !tables.is_empty()
            && (matches!(redacted, Cow::Borrowed(_)) || redacted.contains(name.as_str()))
        {
            found.push((
                ColumnMention {
                    tables,
                    name: name.as_str().into(),
                },
                name.start(),
            ));
        }
    }
    found
}

/// MySQL and SQLite take double quotes for a value too. Each that is no plain name, or that a secret is
/// set to, becomes spaces.
fn without_quoted_values(query: &str) -> Cow<'_, str> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r#"--[^\n]*|'[^']*'|"([^"]*)""#));
    let is_in_a_name = |c: char| c.is_alphanumeric() || c == '_';
    QUOTED.replace_all(query, |found: &Captures<'_>| {
        let is_a_value = found.get(1).is_some_and(|inside| {
            let compared = query[..inside.start() - 1].trim_end().strip_suffix('=');
            let key = compared.and_then(|before| before.split_whitespace().next_back());
            !inside.as_str().chars().all(is_in_a_name) || key.is_some_and(text::names_a_secret)
        });
        match is_a_value {
            true => " ".repeat(found[0].len()),
            false => found[0].to_owned(),
        }
    })
}

/// The table that each of its names and aliases in a query stands for.
fn owners_in<'q>(query: &'q str, tables: &'q [Text]) -> HashMap<&'q str, &'q Text> {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(
            r#"(?i)(?:\bfrom|\bjoin|\bupdate|\binto|,)\s+(?:["`]?\w+["`]?\.)?["`]?(\w+)["`]?(?:[ \t]+as)?[ \t]+["`]?(\w+)"#,
        )
    });
    let mut owners = HashMap::from_iter(
        tables
            .iter()
            .map(|table| (table.rsplit('.').next().unwrap_or(table), table)),
    );
    let mut rest = query;
    while let Some(found) = SOURCE.captures(rest) {
        let (_, [table, alias]) = found.extract();
        if let Some(&table) = owners
            .get(table)
            .filter(|_| !is_among_in_any_case(alias, KEYWORDS))
        {
            owners.insert(alias, table);
        }
        rest = &rest[found.get(1).map_or(rest.len(), |table| table.end())..];
    }
    owners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_belongs_to_its_alias_or_to_any_table_of_its_query() {
        for (query, expected) in [
            (
                "SELECT l.id FROM lamps l JOIN shops AS s ON s.lamp = l.id",
                "lamps.id shops.lamp lamps.id",
            ),
            (
                "SELECT count(*) AS total FROM lamps WHERE lit = :lit ORDER BY total",
                "lamps.lit",
            ),
            (
                "SELECT name FROM lamps, shops WHERE 'status' = $1",
                "lamps+shops.name",
            ),
            ("UPDATE lamps SET lit = %s -- status", "lamps.lit"),
            (
                r#"UPDATE lamps SET "lit" = "not yet", password = "hunter2", pwd=hunter3"#,
                "lamps.lit lamps.password lamps.pwd",
            ),
        ] {
            let found = mentions(query)
                .into_iter()
                .map(|(mention, _)| format!("{}.{}", mention.tables.join("+"), mention.name));
            assert_eq!(Vec::from_iter(found).join(" "), expected);
        }
    }
}
