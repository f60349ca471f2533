//! A file of settings as a flat list of keys and values, whatever its notation.

use super::yaml::{Content, Yaml};
use super::yaml_parser::parse_yaml;
use crate::problem::Place;
use crate::text::path;

/// A file with more values than this holds data, not settings.
pub const MAX_VALUES: usize = 5_000;

/// One value, under its keys joined by dots.
pub struct FlatValue {
    pub key: String,
    pub value: String,
    pub place: Place,
}

/// The keys that the items of a list get.
#[derive(Clone, Copy)]
pub enum ItemKeys {
    /// All have the list's own.
    Shared,
    /// Each has its position below the list's.
    Numbered,
}

/// The values in a text whose notation the name tells. `None` if the name is not a file's.
pub fn flatten_file(name: &str, text: &str, file: &Place) -> Option<Vec<FlatValue>> {
    match path::extension(name).as_str() {
        "yaml" | "yml" | "json" => {
            let documents = parse_yaml(text, file).ok()?;
            let values = documents
                .iter()
                .flat_map(|tree| flatten(tree, ItemKeys::Shared));
            Some(values.collect())
        }
        "properties" | "ini" | "toml" | "cfg" | "env" => Some(flatten_lines(text, file)),
        _ => None,
    }
}

pub fn flatten(tree: &Yaml, item_keys: ItemKeys) -> Vec<FlatValue> {
    let mut values = Vec::new();
    collect(tree, "", item_keys, &mut values);
    values
}

fn collect(tree: &Yaml, key: &str, item_keys: ItemKeys, values: &mut Vec<FlatValue>) {
    match &tree.content {
        _ if values.len() >= MAX_VALUES => {}
        Content::Null => {}
        Content::Scalar(value) => values.push(FlatValue {
            key: key.to_owned(),
            value: value.to_string(),
            place: tree.place(),
        }),
        Content::List(items) => {
            for (position, item) in items.iter().enumerate() {
                let key = match item_keys {
                    ItemKeys::Shared => key.to_owned(),
                    ItemKeys::Numbered => below(key, &position.to_string()),
                };
                collect(item, &key, item_keys, values);
            }
        }
        Content::Map(pairs) => {
            for pair in pairs.iter() {
                collect(&pair.value, &below(key, &pair.key), item_keys, values);
            }
        }
    }
}

/// Lines of `key = value`, below headers of `[section]`: properties, INI and simple TOML.
pub fn flatten_lines(text: &str, file: &Place) -> Vec<FlatValue> {
    let mut values = Vec::new();
    let mut section = "";
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if line.starts_with(['#', ';', '!']) || values.len() >= MAX_VALUES {
            continue;
        }
        if line.starts_with('[') && line.ends_with(']') {
            section = line.trim_matches(['[', ']']);
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            let value = value.split(" #").next().unwrap_or_default().trim();
            values.push(FlatValue {
                key: below(section, key.trim()),
                value: value.trim_matches(['"', '\'']).replace("\\:", ":"),
                place: file.at(number, 0),
            });
        }
    }
    values
}

fn below(parent: &str, key: &str) -> String {
    if parent.is_empty() {
        key.to_owned()
    } else {
        format!("{parent}.{key}")
    }
}
