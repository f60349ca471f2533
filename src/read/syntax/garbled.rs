//! Tells YAML or JSON that has lost its meaning from a file that is merely about something else.

use serde::de::IgnoredAny;

use super::yaml::Yaml;
use super::yaml_parser::parse_yaml;
use crate::problem::{Place, Problem};

const GARBLED: &str = "the file is no longer in any format that forge reads";
/// A longer file that starts as data does would have kept the marks of its format.
const PARSED_BYTES: usize = 1_024;
/// The keys that a manifest has before it says anything.
const HEADER_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The problem of a YAML or JSON file that no reader takes, if it is garbage or only begun.
pub fn garbling(text: &str, file: &Place) -> Option<Problem> {
    if text.len() > PARSED_BYTES && starts_as_data(text) || is_json_data(text) {
        return None;
    }
    let start = &text[..text.floor_char_boundary(PARSED_BYTES)];
    let is_garbled = match parse_yaml(start, file) {
        Ok(documents) => documents.iter().any(is_a_fragment),
        Err(_) => true,
    };
    let hint = "restore its content, or delete it";
    is_garbled.then(|| Problem::new(GARBLED, hint).at(&file.at(1, 1)))
}

pub fn is_garbling(problem: &Problem) -> bool {
    problem.cause == GARBLED
}

/// Whether its first line of content opens a map or a list.
fn starts_as_data(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_none_or(|line| {
        line.starts_with(['{', '[', '-', '%', '/'])
            || line.ends_with(':')
            || line.matches(": ").count() == 1
    })
}

/// JSON that is whole was not cut short, whatever its keys are.
fn is_json_data(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Bare text, or a manifest that ends before its name.
fn is_a_fragment(document: &Yaml) -> bool {
    let mut keys = document.pairs().iter().map(|pair| pair.key.as_str());
    let is_only_a_header = document.is_map()
        && !document.pairs().is_empty()
        && keys.all(|key| HEADER_KEYS.contains(&key))
        && !document.get("metadata").has("name");
    document.text().is_some() || is_only_a_header
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn garbage_and_beginnings_are_told_from_other_data() {
        let long_prose = "it went wrong\n".repeat(200);
        let long_data = "key: value\n".repeat(200);
        for (text, expected) in [
            ("apiVers", true),
            ("apiVersion: apps/v1\nkind: Dep", true),
            ("Error: no such chart: shop", true),
            ("[{\"par", true),
            (&long_prose, true),
            (&long_data, false),
            ("replicas: 3", false),
            ("# nothing is deployed", false),
            ("{}", false),
            ("{\"kind\": \"note\"}", false),
        ] {
            let problem = garbling(text, &Place::file("a.yaml"));
            assert_eq!(problem.is_some(), expected, "{text}");
        }
    }
}
