//! Finds nodes by words in their names, purposes and attributes, and by the values of their fields.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde_json::Value;

use crate::graph::{Graph, Ix, Node, may_name_an_endpoint};
use crate::text;

/// The fields that every node has, beside its attributes.
pub const FIELDS: [&str; 6] = ["type", "name", "id", "owner", "purpose", "source_file"];

/// Where a node has a word, with the score for that.
#[derive(Clone, Copy)]
enum WordMatch {
    WholeName = 16,
    StartOfName = 8,
    InName = 4,
    InPurpose = 2,
    InAttribute = 1,
}

/// The nodes that match every word, the best first. Without words, all of them, by kind and name.
pub fn search(graph: &Graph, among: Vec<Ix>, text: &str) -> Vec<Ix> {
    // An endpoint is found however its parameters are spelt.
    let endpoints = if may_name_an_endpoint(text) {
        graph.endpoints_called(text)
    } else {
        Vec::new()
    };
    let text = text::clean(text).to_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut found: Vec<(usize, Ix)> = among
        .into_par_iter()
        .filter_map(|ix| {
            let as_endpoint = endpoints.contains(&ix).then_some(usize::MAX);
            Some((as_endpoint.or_else(|| score(graph.node(ix), &words))?, ix))
        })
        .collect();
    found.par_sort_unstable_by_key(|&(score, ix)| (Reverse(score), listing_order(graph, ix)));
    found.into_iter().map(|(_, ix)| ix).collect()
}

/// The key by which nodes that are otherwise equal are listed: kind, name and id.
pub fn listing_order(graph: &Graph, ix: Ix) -> impl Ord + Send {
    let node = graph.node(ix);
    (&node.kind, &node.name, ix)
}

/// `None` unless the node has every word.
fn score(node: &Node, words: &[&str]) -> Option<usize> {
    words
        .iter()
        .map(|word| best_match(node, word).map(|found| found as usize))
        .sum()
}

fn best_match(node: &Node, word: &str) -> Option<WordMatch> {
    let name = node.name.to_lowercase();
    if name == word {
        Some(WordMatch::WholeName)
    } else if name.starts_with(word) {
        Some(WordMatch::StartOfName)
    } else if name.contains(word) {
        Some(WordMatch::InName)
    } else if node
        .purpose
        .as_ref()
        .is_some_and(|purpose| mentions(purpose, word))
    {
        Some(WordMatch::InPurpose)
    } else {
        let mut values = node.attributes.iter().map(|(_, value)| value);
        let is_there = values.any(|value| any_text(value, &|text| mentions(text, word)));
        is_there.then_some(WordMatch::InAttribute)
    }
}

fn mentions(text: &str, word: &str) -> bool {
    text.to_lowercase().contains(word)
}

/// Whether the field, or one item of it, passes the test. An attribute stands in for a field that
/// the node lacks.
pub fn field_passes(node: &Node, key: &str, test: &dyn Fn(&str) -> bool) -> bool {
    match own_field(node, key) {
        Some(text) => test(text),
        None => node
            .attributes
            .get(key)
            .is_some_and(|value| any_text(value, test)),
    }
}

fn own_field<'n>(node: &'n Node, key: &str) -> Option<&'n str> {
    match key {
        "type" => Some(node.kind.as_str()),
        "name" => Some(&node.name),
        "id" => Some(&node.id),
        "owner" => node.owner.as_deref(),
        "purpose" => node.purpose.as_deref(),
        "source_file" => Some(&node.location.as_ref()?.file),
        _ => None,
    }
}

/// Whether any of the plain values inside this one passes the test.
fn any_text(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(fields) => fields.values().any(|field| any_text(field, test)),
        other => test(&other.to_string()),
    }
}
