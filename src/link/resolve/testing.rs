//! Tests of resolution. A line `=== PATH` starts a file, and a comment `=> ANSWER` says what the
//! last call on its line resolves to.

use super::{Definition, Projects, Resolution, Resolver, SymbolIndex, SymbolTables};
use crate::facts::SymbolKind;
use crate::link::collect::Collected;
use crate::link::memory_tests::assert_keeps_up;
use crate::link::ownership::Packages;
use crate::link::tests::{sources_of, split_files};
use crate::read::RuleBook;

pub fn assert_resolves(fixture: &str) {
    assert_keeps_up(fixture);
    let files = split_files(fixture);
    let sources = sources_of(&files, RuleBook::built_in());
    let facts = Collected::from(&sources[..]);
    let packages = Packages::new(&facts);
    let mut tables = SymbolTables::default();
    tables.update(&facts.code, Projects::new(&facts, &packages));
    let index = SymbolIndex::new(&facts.code, &tables);
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    for (path, text) in files {
        for (line, code) in (1..).zip(text.lines()) {
            let Some((code, answer)) = code.split_once(" => ") else {
                continue;
            };
            let file = index.file_at(path).unwrap();
            let call = index
                .file(file)
                .calls()
                .filter(|call| call.place.line == line)
                .last();
            let resolution = call.map(|call| {
                Resolver::new(&index).callees(&call.fact.callee, file.symbol(call.scope))
            });
            let said = resolution.map_or("no call".into(), |found| describe(&found, &index));
            found.push(format!("{code} {said}"));
            expected.push(format!("{code} {answer}"));
        }
    }
    assert!(!expected.is_empty());
    assert_eq!(
        found.join("\n"),
        expected.join("\n"),
        "\n{}",
        found.join("\n")
    );
}

fn describe(resolution: &Resolution<'_>, index: &SymbolIndex<'_>) -> String {
    let names = resolution
        .definitions
        .iter()
        .filter_map(|definition| match definition {
            Definition::Symbol(symbol) if index.symbol(*symbol).kind == SymbolKind::Variable => {
                None
            }
            Definition::Symbol(symbol) => Some(format!(
                "{} {}",
                index.file(symbol.file).path,
                index.symbol(*symbol).name
            )),
            Definition::External(path) => Some(format!("external {path}")),
            other => Some(format!("{other:?}")),
        });
    match (Vec::from_iter(names).join(", "), resolution.is_guess) {
        (names, _) if names.is_empty() => "unknown".into(),
        (names, true) => format!("possibly {names}"),
        (names, false) => names,
    }
}
