//! JSON, TOML and XML as [`Yaml`] trees, as far as they can be made out. A project file that is
//! broken in the middle of an edit thus keeps its service.

use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use xmlparser::{ElementEnd, Token, Tokenizer};

use crate::facts::Facts;
use crate::problem::{Place, Problem};
use crate::read::SourceFile;
use crate::read::syntax::decode::{Lines, toml_problem};
use crate::read::syntax::json;
use crate::read::syntax::yaml::{Content, Pair, Yaml};
use crate::text::fixed_regex;

/// No project file nests deeper.
const MAX_DEPTH: usize = 64;

/// An array is a map whose keys are its strings.
pub fn json(file: &SourceFile, facts: &mut Facts) -> Yaml {
    // A string ends with its line, so that a missing quote spoils nothing else.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r#"(?<string>"(?:[^"\\\n]|\\.)*")(?<colon>\s*:)?|[{}\[\]]|true"#)
    });
    if let Err(problem) = json::parse::<IgnoredAny>(file, &file.text) {
        admit(problem, file, facts);
    }
    let mut lines = Lines::new(&file.text, &file.place);
    let mut tree = Nest::new(&file.place);
    let mut key: Option<String> = None;
    for token in TOKEN.captures_iter(&file.text) {
        let place = lines.at_address(token[0].as_ptr().addr());
        let string = serde_json::from_str(&token[0][..token.name("string").map_or(0, |s| s.len())]);
        let string: String = string.unwrap_or_else(|_| token[0].to_owned());
        match &token[0] {
            "{" | "[" => tree.open(&key.take().unwrap_or_default(), place),
            "}" | "]" => tree.close(),
            _ if token.name("colon").is_some() => key = Some(string),
            _ => tree.add(key.take().as_ref().unwrap_or(&string), &string, &place),
        }
    }
    tree.finish().get("").clone()
}

pub fn toml(file: &SourceFile, facts: &mut Facts) -> Yaml {
    let (table, errors) = DeTable::parse_recoverable(&file.text);
    if let Some(error) = errors.first() {
        admit(toml_problem(error, &file.text, &file.place), file, facts);
    }
    let top = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    from_toml(&top, &mut Lines::new(&file.text, &file.place), 0)
}

fn from_toml(value: &Spanned<DeValue<'_>>, lines: &mut Lines<'_>, depth: usize) -> Yaml {
    let place = lines.at_offset(value.span().start);
    let content = match value.get_ref() {
        _ if depth > MAX_DEPTH => Content::Null,
        DeValue::String(text) => Content::Scalar(text.as_ref().into()),
        DeValue::Boolean(flag) => Content::Scalar(flag.to_string().into()),
        DeValue::Array(items) => {
            let items = items.iter().map(|item| from_toml(item, lines, depth + 1));
            Content::List(items.collect())
        }
        DeValue::Table(table) => {
            let pairs = table
                .iter()
                .map(|(key, value)| pair(key.get_ref(), from_toml(value, lines, depth + 1)));
            Content::Map(pairs.collect())
        }
        _ => Content::Null,
    };
    Yaml::new(&place, content)
}

/// An element is a map of its attributes and children, or else its text. Keys may repeat.
pub fn xml(file: &SourceFile, facts: &mut Facts) -> Yaml {
    let mut lines = Lines::new(&file.text, &file.place);
    let mut tree = Nest::new(&file.place);
    for token in Tokenizer::from(file.text.trim_start()) {
        match token {
            Ok(Token::ElementStart { local, .. }) => {
                tree.open(&local, lines.at_address(local.as_ptr().addr()));
            }
            Ok(Token::Attribute { local, value, .. }) => {
                let place = lines.at_address(local.as_ptr().addr());
                tree.add(&local, &unescaped(&value), &place);
            }
            Ok(Token::ElementEnd { end, .. }) if end != ElementEnd::Open => tree.close(),
            Ok(Token::Text { text }) => tree.write(&unescaped(&text)),
            Ok(Token::Cdata { text, .. }) => tree.write(&text),
            Ok(_) => {}
            Err(error) => {
                let problem = Problem::new("invalid XML", "fix the line and save");
                let place = file.place.at(error.pos().row as usize, 0);
                admit(problem.at(&place), file, facts);
                break;
            }
        }
    }
    tree.finish()
}

fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&quot;", "\"")
        .replace("&apos;", "'")
        .replace("&amp;", "&")
}

/// The values at keys joined by dots, where any of the keys may repeat.
pub fn every<'a>(tree: &'a Yaml, keys: &str) -> Vec<&'a Yaml> {
    keys.split('.').fold(vec![tree], |parents, key| {
        let pairs = parents.into_iter().flat_map(Yaml::pairs);
        let matching = pairs.filter(|pair| pair.key == key);
        matching.map(|pair| &pair.value).collect()
    })
}

fn admit(problem: Problem, file: &SourceFile, facts: &mut Facts) {
    facts.leave_unread("project file", file.explain(problem));
}

fn pair(key: &str, value: Yaml) -> Pair {
    Pair {
        key: key.into(),
        line: value.line,
        value,
    }
}

/// A tree in the making, which bears unbalanced ends.
struct Nest {
    top: OpenMap,
    open: Vec<OpenMap>,
    /// How many maps are open beyond the greatest depth.
    excess: usize,
}

/// A map that has not ended yet.
struct OpenMap {
    key: String,
    place: Place,
    pairs: Vec<Pair>,
    text: String,
}

impl OpenMap {
    fn new(key: &str, place: Place) -> Self {
        Self {
            key: key.to_owned(),
            place,
            pairs: Vec::new(),
            text: String::new(),
        }
    }

    fn into_pair(self) -> Pair {
        let content = match self.text.trim() {
            "" => Content::Map(self.pairs.into()),
            text => Content::Scalar(text.into()),
        };
        pair(&self.key, Yaml::new(&self.place, content))
    }
}

impl Nest {
    fn new(file: &Place) -> Self {
        Self {
            top: OpenMap::new("", file.clone()),
            open: Vec::new(),
            excess: 0,
        }
    }

    fn innermost(&mut self) -> &mut OpenMap {
        self.open.last_mut().unwrap_or(&mut self.top)
    }

    fn open(&mut self, key: &str, place: Place) {
        if self.open.len() < MAX_DEPTH {
            self.open.push(OpenMap::new(key, place));
        } else {
            self.excess += 1;
        }
    }

    fn add(&mut self, key: &str, text: &str, place: &Place) {
        let value = Yaml::new(place, Content::Scalar(text.into()));
        self.innermost().pairs.push(pair(key, value));
    }

    /// Stray text among the lines of a map is dropped when it closes.
    fn write(&mut self, text: &str) {
        self.innermost().text.push_str(text);
    }

    fn close(&mut self) {
        if self.excess > 0 {
            self.excess -= 1;
        } else if let Some(mut map) = self.open.pop() {
            if map.pairs.iter().any(|pair| pair.line > map.place.line) {
                map.text.clear();
            }
            self.innermost().pairs.push(map.into_pair());
        }
    }

    fn finish(mut self) -> Yaml {
        while !self.open.is_empty() {
            self.close();
        }
        Yaml::new(&self.top.place, Content::Map(self.top.pairs.into()))
    }
}
