//! What is known about one node, and how two accounts of it merge.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::kind::NodeKind;
use super::provenance::{Coverage, Gap, Provenance};
use super::role::Role;
use super::small_map::SmallMap;
use crate::text::{self, Text};

/// Attributes that say what a node is built from.
const STACK: [&str; 5] = [
    "language",
    "framework",
    "db_type",
    "queue_type",
    "resource_type",
];
/// Pointers of this many digits stay unique far beyond the largest real graphs.
const POINTER_DIGITS: usize = 10;

/// How well a node is known.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Standing {
    #[default]
    Declared,
    /// Only the end of an edge names it.
    Undeclared,
    /// A placeholder for something that a survey could not name.
    Unresolved,
}

/// A service, an API, a store or anything else that a graph holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    pub id: Text,
    pub kind: NodeKind,
    pub name: Text,
    pub standing: Standing,
    #[serde(with = "super::as_json")]
    pub attributes: SmallMap<Value>,
    pub purpose: Option<Text>,
    pub owner: Option<Text>,
    pub history: Option<Text>,
    pub gotchas: Vec<Text>,
    pub notes: SmallMap<Text>,
    pub location: Option<Location>,
    pub provenance: Option<Box<Provenance>>,
}

/// Where a node is defined.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: Text,
    pub line: Option<u32>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

impl Node {
    pub fn new(kind: NodeKind, namespace: &str, name: &str) -> Self {
        let name = text::clean(name);
        let id = clean_id(&format!("{}:{namespace}:{name}", kind.as_str()));
        Self {
            id,
            kind,
            name,
            ..Self::default()
        }
    }

    /// A node of which only the id is known. An id of the form `kind:namespace:name` says more.
    pub fn from_id(id: &Text, otherwise: NodeKind) -> Self {
        let (kind, name) = match split_id(id) {
            Some((kind, _, name)) => (NodeKind::parse(kind), name),
            None => (otherwise, id.as_str()),
        };
        Self {
            id: id.clone(),
            kind,
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn set_attribute(&mut self, key: &str, value: impl Into<Value>) {
        let mut value = value.into();
        clean_value(key, &mut value);
        if !value.is_null() {
            self.attributes.set(text::clean(key), value);
        }
    }

    pub fn set_note(&mut self, key: &str, mut value: Value) {
        clean_value(key, &mut value);
        match value {
            Value::Null => {}
            Value::String(note) => self.notes.set(text::clean(key), note.into()),
            other => self
                .notes
                .set(text::clean(key), text::clean(&other.to_string())),
        }
    }

    /// A text attribute, unless it says nothing.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes
            .get(key)
            .filter(|value| is_known(value))?
            .as_str()
    }

    pub fn role(&self) -> Option<Role> {
        Role::parse(self.attributes.get("role")?.as_str()?)
    }

    /// Whether it is an endpoint, a table or a topic, rather than what holds those.
    pub fn is_part(&self) -> bool {
        self.kind == NodeKind::Api || self.role().is_some_and(|role| !role.is_plumbing())
    }

    /// Whether it is a part that forge found itself, which comes and goes with the code.
    pub fn is_found_part(&self) -> bool {
        self.provenance.is_some() && self.is_part()
    }

    /// Whether it is marked as outside the system.
    pub fn is_external(&self) -> bool {
        self.attributes.get("external").is_some()
    }

    /// The id of the server, database or broker that holds it.
    pub fn whole_id(&self) -> Option<&str> {
        self.attribute("part_of")
    }

    /// The names and ids that lead to it beside its own.
    pub fn other_names(&self) -> &[Text] {
        self.provenance
            .as_ref()
            .map_or(&[], |known| &known.other_names)
    }

    /// Which of its files were read, if forge found it itself.
    pub fn coverage(&self) -> Option<Coverage> {
        self.provenance.as_ref()?.coverage
    }

    /// Its references that did not resolve.
    pub fn gaps(&self) -> &[Gap] {
        self.provenance.as_ref().map_or(&[], |known| &known.gaps)
    }

    /// Language and framework, or the type of store.
    pub fn stack(&self) -> impl Iterator<Item = &str> {
        STACK.iter().filter_map(|key| self.attribute(key))
    }

    pub fn pointer(&self) -> Text {
        text::stable_hash(&self.id, POINTER_DIGITS)
    }

    /// A word that names the node in a command without quotes: its name if that will do, or else
    /// its pointer.
    pub fn handle(&self, has_namesake: bool) -> Text {
        let is_plain = self.name.len() <= 60
            && self.name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && self
                .name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        if is_plain && !has_namesake {
            self.name.clone()
        } else {
            self.pointer()
        }
    }

    /// An order among accounts of one node that owes nothing to their order in a file.
    pub fn content(&self) -> impl Ord {
        let attributes: Vec<_> = self
            .attributes
            .iter()
            .map(|(key, value)| (key, value.to_string()))
            .collect();
        let notes: Vec<_> = self.notes.iter().collect();
        let texts = [&self.purpose, &self.owner, &self.history];
        (
            &self.id,
            &self.kind,
            &self.name,
            self.standing,
            attributes,
            texts,
            &self.gotchas,
            notes,
            &self.location,
        )
    }

    /// Later accounts win on single values; lists are joined.
    pub fn absorb(&mut self, later: &Self) {
        if later.standing == Standing::Declared {
            self.standing = Standing::Declared;
        }
        for (key, value) in later.attributes.iter() {
            let merged = match (self.attributes.get(key), value) {
                (Some(Value::Array(old)), Value::Array(new)) => {
                    let mut all = old.clone();
                    join(&mut all, new);
                    Value::Array(all)
                }
                _ => value.clone(),
            };
            self.attributes.set(key.into(), merged);
        }
        later
            .notes
            .iter()
            .for_each(|(key, note)| self.notes.set(key.into(), note.clone()));
        join(&mut self.gotchas, &later.gotchas);
        replace(&mut self.purpose, later.purpose.as_ref());
        replace(&mut self.owner, later.owner.as_ref());
        replace(&mut self.history, later.history.as_ref());
        replace(&mut self.location, later.location.as_ref());
        match (&mut self.provenance, &later.provenance) {
            (Some(known), Some(later)) => known.absorb(later),
            (known, later) => replace(known, later.as_ref()),
        }
    }
}

/// Whether an attribute says what a node is built from.
pub fn is_stack(key: &str) -> bool {
    STACK.contains(&key)
}

/// Surveys write `unknown` where they found nothing.
pub fn is_known(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty() && !text.eq_ignore_ascii_case("unknown"),
        Value::Array(items) => items.iter().any(is_known),
        Value::Object(fields) => fields.values().any(is_known),
        other => !other.is_null(),
    }
}

/// The kind, the namespace and the name in an id.
pub fn split_id(id: &str) -> Option<(&str, &str, &str)> {
    let (kind, rest) = id.split_once(':')?;
    let (namespace, name) = rest.split_once(':')?;
    (!kind.is_empty() && !namespace.is_empty() && !name.is_empty())
        .then_some((kind, namespace, name))
}

/// Outputs never shorten an id, so an absurd one is shortened here, and kept distinct.
pub fn clean_id(raw: &str) -> Text {
    const MAX_BYTES: usize = 1000;
    let id = text::clean(raw);
    if id.len() <= MAX_BYTES {
        return id;
    }
    format!(
        "{}{}",
        text::shorten(&id, 100),
        text::stable_hash(raw.trim(), 16)
    )
    .into()
}

fn clean_value(key: &str, value: &mut Value) {
    match value {
        Value::Null | Value::Bool(_) => {}
        _ if text::names_a_secret(key) => *value = text::REDACTED.into(),
        Value::Number(_) => {}
        Value::String(raw) => {
            let cleaned = text::clean(raw);
            if cleaned != *raw {
                *raw = cleaned.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| clean_value(key, item)),
        Value::Object(fields) => clean_fields(fields),
    }
}

fn clean_fields(fields: &mut serde_json::Map<String, Value>) {
    // In `{name = "DB_PASSWORD", value = "…"}`, the value's true key is the name.
    let label = fields.get("name").or(fields.get("key"));
    let label = label.and_then(Value::as_str).map(Text::from);
    for (key, mut value) in std::mem::take(fields) {
        let true_key = label
            .as_deref()
            .filter(|_| key.eq_ignore_ascii_case("value"));
        clean_value(true_key.unwrap_or(&key), &mut value);
        fields.insert(text::clean(&key).into(), value);
    }
    fields.sort_keys();
}

/// Takes the new value, if there is one.
pub fn replace<T: Clone>(old: &mut Option<T>, new: Option<&T>) {
    if new.is_some() {
        *old = new.cloned();
    }
}

/// Appends what is not there yet.
pub fn join<T: Clone + Eq + std::hash::Hash>(all: &mut Vec<T>, more: &[T]) {
    let mut seen: foldhash::HashSet<&T> = all.iter().collect();
    let new: Vec<T> = more
        .iter()
        .filter(|item| seen.insert(item))
        .cloned()
        .collect();
    all.extend(new);
}
