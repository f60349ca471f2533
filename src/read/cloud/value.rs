//! Values that have been worked out as far as they can be before a deployment.
//!
//! They are [`Yaml`] trees. What only a deployment can tell stands in their text as a mark, so
//! that it survives joining, formatting and being written into a JSON policy.

use crate::problem::Place;
use crate::read::syntax::yaml::{Content, Pair, Yaml};
use crate::read::syntax::yaml_parser::parse_yaml;
use crate::text::path;

const OPEN: char = '\u{e000}';
const CLOSE: char = '\u{e001}';
/// Stands for text that is not known.
pub const UNKNOWN: &str = "\u{e002}";
/// Starts the mark of a value that another stack shares.
const SHARED: char = '=';
/// Stands for the project's folder at the start of a path.
pub const PROJECT: &str = "\u{e003}";

const MAX_WEIGHT: usize = 50_000;
const MAX_DEPTH: usize = 48;
/// Text weighs one more for each this many bytes.
const BYTES_PER_WEIGHT: usize = 16;

/// A stretch of a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextPiece<'t> {
    Literal(&'t str),
    /// The name, the id or the address of the resource with this id.
    Resource(&'t str),
    /// The export or the stored parameter of this name.
    Shared(&'t str),
}

pub fn resource_mark(id: &str) -> String {
    format!("{OPEN}{}{CLOSE}", id.replace([OPEN, CLOSE], ""))
}

pub fn shared_mark(name: &str) -> String {
    format!("{OPEN}{SHARED}{}{CLOSE}", without_marks(name))
}

pub fn pieces(text: &str) -> Vec<TextPiece<'_>> {
    let mut stretches = text.split(OPEN);
    let mut pieces = Vec::from_iter(stretches.next().map(TextPiece::Literal));
    for stretch in stretches {
        let (mark, rest) = stretch.split_once(CLOSE).unwrap_or(("", UNKNOWN));
        let shared = mark.strip_prefix(SHARED).map(TextPiece::Shared);
        pieces.push(shared.unwrap_or(TextPiece::Resource(mark)));
        pieces.push(TextPiece::Literal(rest));
    }
    pieces.retain(|piece| !matches!(piece, TextPiece::Literal("") | TextPiece::Resource("")));
    pieces
}

pub fn has_marks(text: &str) -> bool {
    text.contains(OPEN)
}

/// The text with an unknown part in place of each mark.
pub fn without_marks(text: &str) -> String {
    let parts = pieces(text).into_iter().map(|piece| match piece {
        TextPiece::Literal(literal) => literal,
        _ => UNKNOWN,
    });
    parts.collect()
}

/// What may be kept of a secret: the resources that it names, and none of its text.
pub fn only_marks(value: &Yaml) -> Yaml {
    let content = match &value.content {
        Content::Null => Content::Null,
        Content::Scalar(text) => {
            let first = pieces(text).into_iter().find_map(|piece| match piece {
                TextPiece::Literal(_) => None,
                TextPiece::Resource(id) => Some(resource_mark(id)),
                TextPiece::Shared(name) => Some(shared_mark(name)),
            });

            Content::Scalar(first.as_deref().unwrap_or(UNKNOWN).into())
        }
        _ => return map_children(value, only_marks),
    };
    Yaml::new(&value.place(), content)
}

pub fn null(place: &Place) -> Yaml {
    Yaml::new(place, Content::Null)
}

pub fn scalar(place: &Place, text: impl AsRef<str>) -> Yaml {
    Yaml::new(place, Content::Scalar(text.as_ref().into()))
}

pub fn unknown(place: &Place) -> Yaml {
    scalar(place, UNKNOWN)
}

pub fn boolean(place: &Place, truth: Option<bool>) -> Yaml {
    truth.map_or_else(|| unknown(place), |truth| scalar(place, truth.to_string()))
}

pub fn list(place: &Place, items: impl IntoIterator<Item = Yaml>) -> Yaml {
    Yaml::new(place, Content::List(items.into_iter().collect()))
}

/// Of several entries with one key, the last counts.
pub fn map<K: AsRef<str>>(place: &Place, entries: impl IntoIterator<Item = (K, Yaml)>) -> Yaml {
    let by_key: std::collections::BTreeMap<_, _> = entries
        .into_iter()
        .map(|(key, value)| (crate::text::Text::from(key.as_ref()), value))
        .collect();
    let pairs = by_key.into_iter().map(|(key, value)| Pair {
        key,
        line: value.line,
        value,
    });
    Yaml::new(place, Content::Map(pairs.collect()))
}

pub fn entries(value: &Yaml) -> impl Iterator<Item = (&str, Yaml)> {
    let pairs = value.pairs().iter();
    pairs.map(|pair| (pair.key.as_str(), pair.value.clone()))
}

/// The map with one more entry.
pub fn with(value: &Yaml, key: &str, added: Yaml) -> Yaml {
    map(&value.place(), entries(value).chain([(key, added)]))
}

/// The same list or map, with each of its values changed.
pub fn map_children(value: &Yaml, mut change: impl FnMut(&Yaml) -> Yaml) -> Yaml {
    let content = match &value.content {
        Content::List(items) => Content::List(items.iter().map(change).collect()),
        Content::Map(pairs) => {
            let changed = pairs.iter().map(|pair| Pair {
                key: pair.key.clone(),
                line: pair.line,
                value: change(&pair.value),
            });
            Content::Map(changed.collect())
        }
        other => other.clone(),
    };
    Yaml {
        content,
        ..value.clone()
    }
}

/// The same value, as if it were written at another place.
pub fn moved(value: &Yaml, place: &Place) -> Yaml {
    Yaml {
        file: Some(place.file.clone()),
        line: place.line,
        ..value.clone()
    }
}

fn moved_whole(value: &Yaml, place: &Place) -> Yaml {
    moved(&map_children(value, |part| moved_whole(part, place)), place)
}

/// The items of a list, or the values of a map.
pub fn children(value: &Yaml) -> Vec<&Yaml> {
    match &value.content {
        Content::List(items) => items.iter().collect(),
        _ => value.pairs().iter().map(|pair| &pair.value).collect(),
    }
}

pub fn is_list(value: &Yaml) -> bool {
    matches!(value.content, Content::List(_))
}

/// Its text, if all of that is known.
pub fn literal(value: &Yaml) -> Option<&str> {
    value.text().filter(|text| is_literal(text))
}

fn is_literal(text: &str) -> bool {
    !text.contains(|c| ('\u{e000}'..='\u{e003}').contains(&c))
}

pub fn is_unknown(value: &Yaml) -> bool {
    value.text() == Some(UNKNOWN)
}

pub fn truth(value: &Yaml) -> Option<bool> {
    literal(value)?.to_lowercase().parse().ok()
}

/// `None` if it depends on the deployment.
pub fn are_equal(one: &Yaml, other: &Yaml) -> Option<bool> {
    if is_unknown(one) || is_unknown(other) {
        return None;
    }
    let is_blank = |value: &Yaml| value.is_null() || value.text() == Some("");
    let is_open = |value: &Yaml| value.text().is_some() && literal(value).is_none();
    if (is_open(one) || is_open(other)) && !is_blank(one) && !is_blank(other) {
        return None;
    }
    Some(one.is_null() == other.is_null() && as_text(one) == as_text(other))
}

/// Text as it is, and anything else as JSON.
pub fn as_text(value: &Yaml) -> String {
    match &value.content {
        Content::Null => String::new(),
        Content::Scalar(text) => text.to_string(),
        _ => as_json(value).to_string(),
    }
}

fn as_json(value: &Yaml) -> serde_json::Value {
    match &value.content {
        Content::Null => serde_json::Value::Null,
        Content::Scalar(text) => (**text).into(),
        Content::List(items) => items.iter().map(as_json).collect(),
        Content::Map(pairs) => {
            let entries = pairs.iter();
            let entries = entries.map(|pair| (pair.key.to_string(), as_json(&pair.value)));
            entries.collect()
        }
    }
}

/// What a text in JSON or YAML holds; any other value stays as it is.
pub fn decoded(value: &Yaml) -> Yaml {
    let Some(text) = value.text() else {
        return value.clone();
    };
    let place = value.place();
    let documents = parse_yaml(text, &place).unwrap_or_default();
    match documents.first().filter(|first| weight(first).is_some()) {
        Some(document) => moved_whole(document, &place),
        None => unknown(&place),
    }
}

/// How much work it is to go through a value; `None` if it is too much. Values that hold each
/// other twice can double at every step.
pub fn weight(value: &Yaml) -> Option<usize> {
    let mut total = 0;
    let mut waiting = vec![(value, 0)];
    while let Some((value, depth)) = waiting.pop() {
        total += 1 + value.text().map_or(0, str::len) / BYTES_PER_WEIGHT;
        if total > MAX_WEIGHT || depth > MAX_DEPTH {
            return None;
        }
        waiting.extend(children(value).into_iter().map(|child| (child, depth + 1)));
    }
    Some(total)
}

/// The values at any of several paths, which spaces divide. A path is keys joined by dots, where
/// `*` is any key and `**` any depth. It leads through lists and through JSON in text, and
/// `function_name` also finds `FunctionName`.
pub fn select(value: &Yaml, paths: &str) -> Vec<Yaml> {
    let mut found = Vec::new();
    for path in paths.split_whitespace() {
        let keys: Vec<&str> = path.split('.').collect();
        descend(value, &keys, &mut found);
    }
    found
}

pub fn first(value: &Yaml, paths: &str) -> Option<Yaml> {
    select(value, paths).into_iter().next()
}

/// The first text at any of the paths that is wholly known.
pub fn first_literal(value: &Yaml, paths: &str) -> Option<String> {
    let found = select(value, paths);
    found.iter().find_map(literal).map(str::to_owned)
}

fn descend(value: &Yaml, keys: &[&str], found: &mut Vec<Yaml>) {
    match (&value.content, keys) {
        (Content::Null, _) => {}
        (Content::List(items), _) => items.iter().for_each(|item| descend(item, keys, found)),
        (_, []) => found.push(value.clone()),
        (Content::Scalar(text), _) if text.trim_start().starts_with(['{', '[']) => {
            let inner = decoded(value);
            if inner.text().is_none() {
                descend(&inner, keys, found);
            }
        }
        (Content::Scalar(_), _) => {}
        (Content::Map(pairs), ["**", rest @ ..]) => {
            descend(value, rest, found);
            for pair in pairs.iter() {
                descend(&pair.value, keys, found);
            }
        }
        (Content::Map(pairs), [key, rest @ ..]) => {
            let fitting = pairs.iter();
            for pair in fitting.filter(|pair| *key == "*" || are_one_key(key, &pair.key)) {
                descend(&pair.value, rest, found);
            }
        }
    }
}

fn are_one_key(one: &str, other: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        let kept = key.bytes().filter(|byte| *byte != b'_');
        kept.map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

/// Where a written path leads from a folder, if that is known and in the project.
pub fn project_path(folder: &str, written: &str) -> Option<String> {
    let path = match written.strip_prefix(PROJECT) {
        Some(in_project) => path::join(".", in_project.trim_start_matches('/')),
        None => path::join(folder, written),
    };
    (is_literal(&path) && !path.contains(':') && !path::is_outside(&path)).then_some(path)
}
