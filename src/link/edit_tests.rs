//! Seeded edits of the fixtures' code: a linker that has seen the earlier states must infer what a
//! new one does.

use std::sync::Arc;

use fastrand::Rng;

use super::Linker;
use super::tests::CaseFiles;
use crate::facts::Facts;
use crate::graph::Basis;
use crate::read::{Origin, Outcome, SourceFile, read};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/read");

fn files_of(fixture: &str) -> Vec<(String, String)> {
    let top = format!("{FIXTURES}/{fixture}");
    let mut walk = ignore::WalkBuilder::new(&top);
    let entries = walk.standard_filters(false).build().flatten();
    let files = entries.filter_map(|entry| {
        let text = std::fs::read_to_string(entry.path()).ok()?;
        let path = entry.path().to_string_lossy()[top.len() + 1..].replace('\\', "/");
        Some((path, text))
    });
    let mut files: Vec<_> = files.collect();
    files.sort();
    files
}

fn facts_of(path: &str, text: &str, others: &CaseFiles<'_>) -> Option<Arc<Facts>> {
    let file = SourceFile::new(path, text, Origin::Found, &"/".into());
    match read(&file, &[], others) {
        Outcome::Source(_, facts) => Some(facts.into()),
        _ => None,
    }
}

fn edited(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let row = random.usize(..lines.len());
    match random.u8(..4) {
        0 => _ = lines.remove(row),
        1 => lines.insert(row, String::new()),
        2 => lines[row] = lines[row].replace('/', "/v2/"),
        _ => return text.replace(['0', '1'], "7"),
    }
    lines.join("\n")
}

#[test]
fn a_kept_groundwork_changes_no_inference() {
    let mut random = Rng::with_seed(1);
    let mut changes = 0;
    for fixture in "csharp go java javascript kotlin php python ruby rust".split(' ') {
        let files = files_of(&format!("code-{fixture}"));
        let case = Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text)));
        let others = CaseFiles(&case);
        let mut sources = Vec::new();
        let mut code = Vec::new();
        for &(path, text) in &case {
            if let Some(facts) = facts_of(path, text, &others) {
                code.extend((facts.basis == Basis::Code).then_some((sources.len(), path, text)));
                sources.push(facts);
            }
        }
        let mut linker = Linker::default();
        let mut last = linker.infer(&sources).graph;
        for _ in 0..60 {
            let (position, path, text) = code[random.usize(..code.len())];
            let text = edited(text, &mut random);
            let Some(facts) = facts_of(path, &text, &others) else {
                continue;
            };
            sources[position] = facts;
            let is_partial = linker.infer_from_edits(&sources).is_some();
            let graph = linker.infer(&sources).graph;
            let expected = Linker::default().infer(&sources).graph;
            assert!(graph == expected, "{fixture}, {path}:\n{text}");
            changes += usize::from(is_partial && graph != last);
            last = graph;
        }
    }
    assert!(changes > 150, "only {changes} edits were put to the test");
}
