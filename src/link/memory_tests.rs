//! A link that goes on from the last must find what a first link finds.

use std::convert::Infallible;
use std::fmt::Write;
use std::sync::Arc;

use super::code::CallEdge;
use super::memory::LinkMemory;
use super::passes;
use super::tests::{facts_of, split_files};
use crate::facts::Facts;
use crate::read::RuleBook;

/// Takes away each line of a fixture, and puts it back only after the next has gone too.
pub fn assert_keeps_up(fixture: &str) {
    let files = split_files(fixture);
    let read = |path, text: &str| facts_of((path, text), Vec::new(), &files, RuleBook::built_in());
    let whole = Vec::from_iter(files.iter().map(|(path, text)| read(path, text).unwrap()));
    let (mut memory, mut sources) = (LinkMemory::default(), whole.clone());
    let mut states = foldhash::HashSet::default();
    for (position, (path, text)) in files.iter().enumerate() {
        let lines = Vec::from_iter(text.lines());
        for gone in 0..lines.len() {
            let edited = [&lines[..gone], &lines[gone + 1..]].concat().join("\n");
            let Some(facts) = read(path, &edited) else {
                continue;
            };
            let mut both = std::mem::replace(&mut sources, whole.clone());
            both[position] = facts.clone();
            sources[position] = facts;
            for state in [&both, &sources] {
                let fresh = resolved(state, &mut LinkMemory::default());
                assert_eq!(
                    resolved(state, &mut memory),
                    fresh,
                    "{path} without line {}",
                    gone + 1
                );
                states.insert(fresh);
            }
        }
    }
    assert!(states.len() > 1, "no edit has changed anything");
}

/// All that the memory holds for the passes after it.
fn resolved(sources: &[Arc<Facts>], memory: &mut LinkMemory) -> String {
    let mut foundations = Vec::new();
    let Ok(edges) = passes::run_checked::<_, Infallible>(
        sources,
        memory,
        |index, resolved| {
            foundations = resolved.changed_foundations(index, RuleBook::built_in());
            Ok(())
        },
        |linked| {
            let (graph, mut text) = (linked.call_graph, String::new());
            for file in graph.index.file_ids() {
                for (id, _) in graph.index.file(file).symbols() {
                    let symbol = file.symbol(id);
                    let edges: [&[CallEdge]; 2] =
                        [graph.edges_from(symbol), graph.edges_to(symbol)];
                    let unresolved = Vec::from_iter(graph.unresolved_in(symbol));
                    writeln!(text, "{edges:?} {unresolved:?}").unwrap();
                }
            }
            text
        },
    );
    format!("{foundations:?}\n{edges}")
}

#[test]
fn a_parameter_has_the_type_that_its_callers_give_it_now() {
    assert_keeps_up(
        "
=== store.py
class Orders:
    def save(self): pass
class Carts:
    def save(self): pass
=== work.py
def keep(store):
    store.save()
=== main.py
from store import Orders, Carts
from work import keep
keep(Orders())
keep(Carts())
",
    );
}

#[test]
fn a_call_reaches_the_subclasses_and_the_namesakes_that_there_are_now() {
    assert_keeps_up(
        "
=== base.ts
export class Store { save() {} }
=== orders.ts
import { Store } from './base';
export class Orders extends Store { save() {} }
=== mail.ts
export class Mailer { sendReceipt() {} }
=== printer.ts
export class Printer { sendReceipt() {} }
=== index.ts
export * from './base';
=== main.ts
import { Store } from './index';
export function keep(store: Store, anything) { store.save(); anything.sendReceipt(); }
",
    );
}

#[test]
fn a_foundation_follows_the_base_of_a_base() {
    assert_keeps_up(
        "
=== base.py
from django.db.models import Model
class Record(Model): pass
=== dated.py
from base import Record
class Dated(Record): pass
=== orders.py
from dated import Dated
class Order(Dated): pass
",
    );
}
