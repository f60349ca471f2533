//! Prisma's schema: the database, its tables, and the names by which code reaches them.

use std::sync::LazyLock;

use regex::Regex;

use super::comments;
use crate::facts::{
    Binding, Effect, Expr, Facts, Handle, ImportMap, Language, Summary, SummaryPlaces, Symbol,
    SymbolId, SymbolKind, Unit, Verb,
};
use crate::graph::Basis;
use crate::problem::{Place, Result};
use crate::read::syntax::decode::Lines;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::{fixed_regex, path};

pub const READER: Reader = Reader {
    name: "Prisma",
    family: Family::Contract,
    wants: |path| path::extension(path) == "prisma",
    is_marked: |_, _| true,
    read,
};

const CLIENT_PACKAGE: &str = "@prisma/client";

fn read(file: &SourceFile, _: &dyn Neighbours) -> Result<Option<Facts>> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r#"\b(model|datasource)\s+(\w+)\s*\{((?:"(?:[^"\\\n]|\\.)*"|[^}"])*)"#)
    });
    let text = comments::without_slashed(&file.text);
    let mut facts = Facts::new(Basis::Contract);
    let mut lines = Lines::new(&text, &file.place);
    let mut client = Summary::new(Language::JavaScript);
    let mut models = Vec::new();
    for block in BLOCK.captures_iter(&text) {
        let (_, [keyword, name, body]) = block.extract();
        let place = lines.at_address(keyword.as_ptr().addr());
        if keyword == "model" {
            models.push((
                state_model(name, body, &mut client, &place, &mut facts),
                place,
            ));
        } else if let Some(act) = connection(body) {
            facts.add(act, &place);
        }
    }
    // The schema stands for the client that is generated from it, with a variable for each model.
    let map = ImportMap {
        within: None,
        pattern: CLIENT_PACKAGE.into(),
        targets: vec![file.path().into()],
    };
    facts.add(map, &file.place);
    let places = SummaryPlaces {
        bindings: client.complete(models),
        ..SummaryPlaces::without_spans(&file.place, &client)
    };
    facts.summarize(client, places);
    Ok(Some(facts))
}

/// Gives the value of the model's variable in the client.
fn state_model(
    name: &str,
    body: &str,
    client: &mut Summary,
    place: &Place,
    facts: &mut Facts,
) -> Binding {
    let mapped = line_of(body, "@@map").and_then(first_string);
    let table = Expr::text(mapped.unwrap_or(name));
    facts.add(
        Effect::new(Unit::Owner, Verb::Defines, table.clone()),
        place,
    );
    let (initial, rest) = name.split_at(name.ceil_char_boundary(1));
    let number = client.symbols.len() as u32;
    client.symbols.push(Symbol::new(
        &(initial.to_lowercase() + rest),
        SymbolKind::Variable,
        SymbolId::FILE,
    ));
    let handle = Handle {
        kind: "table".into(),
        value: table,
        number,
    };
    Binding {
        symbol: SymbolId(number),
        scope: SymbolId::FILE,
        value: Expr::Handle(handle.into()),
    }
}

fn connection(body: &str) -> Option<Effect> {
    let product = match first_string(line_of(body, "provider")?)? {
        "postgresql" | "postgres" => "postgresql",
        other @ ("mysql" | "sqlserver" | "mongodb" | "cockroachdb" | "sqlite") => other,
        _ => return None,
    };
    let url = line_of(body, "url").unwrap_or_default();
    let target = match first_string(url) {
        Some(key) if url.contains("env(") => Expr::setting(key, None),
        Some(address) => Expr::text(address),
        None => Expr::unknown(),
    };
    let mut act = Effect::new(Unit::Owner, Verb::Connects, target);
    act.product = Some(product.into());
    Some(act)
}

fn line_of<'a>(body: &'a str, start: &str) -> Option<&'a str> {
    let mut lines = body.lines().map(str::trim);
    lines.find(|line| line.starts_with(start))
}

fn first_string(line: &str) -> Option<&str> {
    line.split('"').nth(1)
}
