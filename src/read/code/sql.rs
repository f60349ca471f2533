//! The tables that a statement of SQL reads, writes or defines. Their names are all that is needed.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::{Match, Regex};

use crate::facts::{UNKNOWN_PART, Verb};
use crate::text::{fixed_regex, has_word};

/// Words that follow `FROM` or `UPDATE` without being tables.
const KEYWORDS: &str =
    "select set values lateral only unnest dual of skip nowait the a an your this";
const SYSTEM_SCHEMAS: [&str; 5] = ["information_schema", "pg_", "sys.", "system.", "sqlite_"];

/// Whether text is a statement, rather than a sentence that starts with the same word.
pub fn is_sql(text: &str) -> bool {
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        let forms = concat!(
            r"SELECT\s.*\bFROM\s|(?i:",
            r"select\s+(?:distinct\s+)?(?:\*|[^\s,]+(?:,|\(|\s+as\s|\s+from\s)).*",
            r"|insert\s+(?:ignore\s+)?into\s|replace\s+into\s|merge\s+into\s",
            r"|update\s+\S+\s+(?:\S+\s+)?set\s|delete\s+from\s",
            r"|with\s+(?:recursive\s+)?\w+(?:\s*\([\w\s,]*\))?\s+as\s*\(",
            r"|create\s+table\s|alter\s+table\s|truncate\s+table\s)",
        );
        fixed_regex(&format!(r"(?s)^(?:\s|\(|--[^\n]*\n)*(?:{forms})"))
    });
    text.len() > 12 && text.contains([' ', '\n']) && STATEMENT.is_match(text)
}

/// Each table, with what is done to it and the offset of its name.
pub fn tables(sql: &str) -> Vec<(Verb, String, usize)> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        let defines =
            r"(?:create|alter)\s+table(?:\s+if\s+(?:not\s+)?exists)?(?:\s+only)?|rename\s+to";
        let writes =
            r"(?:insert|replace|merge)\s+(?:ignore\s+)?into|delete\s+from|truncate\s+table|update";
        let skipped = concat!(
            r"--[^\n]*|'[^']*'|\b(?:extract|substring|trim)\s*\([^()]*\)",
            r"|\b(?:do|for|key|on)\s+update\b|\bdistinct\s+from\b|\bjoin\s+fetch\b",
        );
        let name = r#"[\w."`\[\]\x01]+"#;
        let verb = format!("(?<defines>{defines})|(?<writes>{writes})|from|join");
        let pattern = format!(r"(?i){skipped}|\b(?:{verb})\s+(?<name>{name})(?<call>\()?");
        fixed_regex(&pattern)
    });
    let words: HashSet<&str> = sql.split_whitespace().collect();
    let own_names = common_expressions(sql);
    let mut tables = Vec::new();
    for mention in MENTION.captures_iter(sql) {
        let Some(written) = mention.name("name") else {
            continue;
        };
        let verb = match (mention.name("defines"), mention.name("writes")) {
            (Some(_), _) => Verb::Defines,
            (_, Some(_)) => Verb::Writes,
            _ if mention.name("call").is_some() => continue,
            _ => Verb::Reads,
        };
        let further = listed_after(sql, written.end()).filter(|_| verb == Verb::Reads);
        for written in std::iter::once(written).chain(further) {
            let name = written.as_str().replace(['"', '`', '[', ']'], "");
            if is_a_table(&name.to_lowercase(), &own_names) && !starts_with_an_alias(&name, &words)
            {
                tables.push((verb, name, written.start()));
            }
        }
    }
    tables
}

/// The further tables of `FROM a x, b y`, from the end of the first name.
fn listed_after(sql: &str, mut end: usize) -> impl Iterator<Item = Match<'_>> {
    static NEXT: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r#"(?i)(?:(?:\s+as)?\s+\w+)?\s*,\s*(?<name>[\w."`]+)(?<call>\s*\()?|"#)
    });
    std::iter::from_fn(move || {
        let next = NEXT.captures_at(sql, end)?;
        let name = next.name("name").filter(|_| next.name("call").is_none())?;
        end = name.end();
        Some(name)
    })
}

/// The names that `WITH` gives to queries.
fn common_expressions(sql: &str) -> Vec<String> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r"(?i)\b(\w+)(?:\s*\([\w\s,]*\))?\s+as\s*(?:(?:not\s+)?materialized\s*)?\(")
    });
    NAMED
        .captures_iter(sql)
        .map(|found| found[1].to_lowercase())
        .collect()
}

/// In JPA's `FROM Order o JOIN o.items`, the join is of a field.
fn starts_with_an_alias(name: &str, words: &HashSet<&str>) -> bool {
    name.split_once('.')
        .is_some_and(|(first, _)| words.contains(first))
}

fn is_a_table(name: &str, own_names: &[String]) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        // In Cosmos DB, one letter stands for whatever is queried.
&& name.len() > 1 && !name.contains(UNKNOWN_PART)
        && !name.ends_with('.')
        && !has_word(KEYWORDS, name)
        && !SYSTEM_SCHEMAS.iter().any(|schema| name.starts_with(schema))
        && !own_names.iter().any(|known| known == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_are_found_with_what_is_done_to_them() {
        for (text, expected) in [
            (
                "SELECT a FROM orders o JOIN \"shop\".items i ON 1",
                "Reads orders, Reads shop.items",
            ),
            (
                "insert into log(a) select a from tab on conflict do update set a = 1",
                "Writes log, Reads tab",
            ),
            ("DELETE FROM carts WHERE note = 'from x'", "Writes carts"),
            (
                "WITH r AS (SELECT 1 FROM ab) SELECT extract(day from b) FROM r",
                "Reads ab",
            ),
            ("CREATE TABLE IF NOT EXISTS votes (id int)", "Defines votes"),
            ("SELECT o FROM Sale o JOIN o.items i", "Reads Sale"),
            (
                "SELECT 1 FROM ab x, cd AS y, unnest(z) ORDER BY a, bc",
                "Reads ab, Reads cd",
            ),
            (
                "WITH late (id) AS (SELECT id FROM ab) SELECT * FROM late",
                "Reads ab",
            ),
            (
                "ALTER TABLE bills RENAME TO dues",
                "Defines bills, Defines dues",
            ),
            ("Select one item from the list", ""),
            ("update failed, try again", ""),
        ] {
            let found = if is_sql(text) {
                tables(text)
            } else {
                Vec::new()
            };
            let found: Vec<String> = found
                .iter()
                .map(|(verb, name, _)| format!("{verb:?} {name}"))
                .collect();
            assert_eq!(found.join(", "), expected, "{text}");
        }
    }
}
