//! YAML as a tree that knows its places. Scalars stay text, and an alias shares its anchor's
//! memory.

use std::sync::Arc;

use crate::problem::Place;
use crate::text::Text;

/// A value of a YAML or JSON document.
#[derive(Clone, Debug)]
pub struct Yaml {
    /// `None` only for what is not there.
    pub file: Option<Arc<str>>,
    pub line: u32,
    /// Without its `!`, as in `reset` or `Ref`.
    pub tag: Option<Arc<str>>,
    pub content: Content,
}

/// What a value holds.
#[derive(Clone, Debug)]
pub enum Content {
    Null,
    Scalar(Arc<str>),
    List(Arc<[Yaml]>),
    Map(Arc<[Pair]>),
}

/// A key of a map, with its line and its value.
#[derive(Clone, Debug)]
pub struct Pair {
    pub key: Text,
    pub line: u32,
    pub value: Yaml,
}

static ABSENT: Yaml = Yaml {
    file: None,
    line: 0,
    tag: None,
    content: Content::Null,
};

impl Yaml {
    /// A value without a tag, as if it were written at a place.
    pub fn new(place: &Place, content: Content) -> Self {
        Self {
            file: Some(place.file.clone()),
            line: place.line,
            tag: None,
            content,
        }
    }

    /// Null if there is no such key, so that lookups chain. Of two equal keys, the last counts.
    pub fn get(&self, key: &str) -> &Self {
        let pair = self.pairs().iter().rfind(|pair| pair.key == key);
        pair.map_or(&ABSENT, |pair| &pair.value)
    }

    /// The value at keys joined by dots.
    pub fn at(&self, keys: &str) -> &Self {
        keys.split('.').fold(self, Self::get)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(text) => Some(text),
            _ => None,
        }
    }

    pub fn pairs(&self) -> &[Pair] {
        match &self.content {
            Content::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// The items of a list; any other value but null counts as a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.content {
            Content::List(items) => items,
            Content::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The items that are text.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Self::text)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.content, Content::Map(_))
    }

    pub fn place(&self) -> Place {
        Place {
            file: self.file.clone().unwrap_or_default(),
            line: self.line,
            column: 0,
        }
    }
}

impl Pair {
    /// The place of the key, which for an alias or a block is not that of the value.
    pub fn place(&self) -> Place {
        Place {
            line: self.line,
            ..self.value.place()
        }
    }
}
