//! Reads the arrays of a JSON object in parts: on all cores, and only those parts that were not
//! read before.
//!
//! It guesses where items begin, reads from each guess at once, and keeps a part only if the one
//! before ends exactly where it begins. Everything here gives `None` for text that is not valid;
//! the caller then has serde read it whole, which words the error.

use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem::Finder;
use rayon::prelude::*;
use serde::Deserialize;

use super::decode::fingerprint;
use crate::facts::StatedEdge;
use crate::graph::Node;

/// Small enough to share out evenly, and large enough that sharing out costs nothing.
const PART_BYTES: usize = 256 * 1024;
/// A part begins at the most distinctive of this many items, so that an edit before them seldom
/// moves it.
const CANDIDATES: usize = 64;
/// How much of an item tells it from its neighbours.
const SIGNATURE_BYTES: usize = 128;

/// What a graph said when it was last read. Of a large one, an edit leaves most parts as they were.
#[derive(Clone, Default)]
pub struct ParsedParts {
    pub nodes: Vec<ArrayPart<Arc<Node>>>,
    pub edges: Vec<ArrayPart<Arc<StatedEdge>>>,
}

impl ParsedParts {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.edges.is_empty()
    }
}

/// A run of an array's items.
#[derive(Clone)]
pub struct ArrayPart<T> {
    /// Each with the number of line breaks between the part's start and its own.
    items: Arc<[(T, usize)]>,
    first_line: usize,
    line_breaks: usize,
    /// Of the text; `None` for the last part, whose end is not known before it is read.
    hash: Option<u64>,
}

impl<T> ArrayPart<T> {
    /// Each with its line in the file.
    pub fn items(&self) -> impl Iterator<Item = (&T, usize)> {
        self.items
            .iter()
            .map(|(item, line_breaks)| (item, self.first_line + line_breaks))
    }
}

/// A position in the text, always at the start of a token.
#[derive(Clone, Copy)]
pub struct JsonCursor<'a> {
    text: &'a str,
    at: usize,
    line: usize,
}

/// Calls `member` for each key of the object that the text is; `member` must read the value.
pub fn each_member<'a>(
    text: &'a str,
    mut member: impl FnMut(&str, &mut JsonCursor<'a>) -> Option<()>,
) -> Option<()> {
    let mut cursor = JsonCursor {
        text,
        at: 0,
        line: 1,
    };
    cursor.skip(0);
    let mut before_key = b'{';
    while cursor.eat(before_key) {
        let key: String = cursor.value()?;
        cursor.eat(b':').then_some(())?;
        member(&key, &mut cursor)?;
        before_key = b',';
    }
    (before_key == b',' && cursor.eat(b'}') && cursor.at == text.len()).then_some(())
}

impl<'a> JsonCursor<'a> {
    pub fn value<T: Deserialize<'a>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        let value = values.next()?.ok()?;
        self.skip(values.byte_offset());
        Some(value)
    }

    pub fn is_at_null(&self) -> bool {
        self.peek() == Some(b'n')
    }

    /// `finish` makes each item from what was read. A part whose text is that of an earlier one
    /// gets that one's items.
    pub fn array<W: Deserialize<'a>, T: Clone + Send + Sync>(
        &mut self,
        earlier: &[ArrayPart<T>],
        finish: impl Fn(W) -> T + Sync,
    ) -> Option<Vec<ArrayPart<T>>> {
        self.eat(b'[').then_some(())?;
        let known: HashMap<u64, &ArrayPart<T>> = earlier
            .iter()
            .filter_map(|part| Some((part.hash?, part)))
            .collect();
        let starts = self.likely_starts();
        let text = self.text;
        let read =
            |at: usize, stop: Option<usize>| Self { text, at, line: 0 }.part(stop, &known, &finish);
        let guess =
            |(number, &at): (usize, &usize)| (at, read(at, starts.get(number + 1).copied()));
        let mut guesses = starts
            .par_iter()
            .enumerate()
            .map(guess)
            .collect::<Vec<_>>()
            .into_iter();
        let mut all = Vec::new();
        while !self.eat(b']') {
            // After a wrong guess, the rest is one part.
            let right = guesses.next().filter(|(start, _)| *start == self.at);
            let (part, end) = right.map_or_else(|| read(self.at, None), |(_, part)| part)?;
            let first_line = self.line;
            self.at = end;
            self.line += part.line_breaks;
            all.push(ArrayPart { first_line, ..part });
        }
        Some(all)
    }

    /// The items up to the one at `stop`, or to the end of the array, and where they end.
    fn part<W: Deserialize<'a>, T: Clone>(
        mut self,
        stop: Option<usize>,
        known: &HashMap<u64, &ArrayPart<T>>,
        finish: impl Fn(W) -> T,
    ) -> Option<(ArrayPart<T>, usize)> {
        let hash = stop.map(|stop| fingerprint(&self.text.as_bytes()[self.at..stop]));
        if let Some((&old, stop)) = hash.and_then(|hash| known.get(&hash)).zip(stop) {
            return Some((old.clone(), stop));
        }
        let mut items = Vec::new();
        loop {
            let line_breaks = self.line;
            items.push((finish(self.value()?), line_breaks));
            let has_more = self.eat(b',');
            (has_more != (self.peek() == Some(b']'))).then_some(())?;
            if !has_more || stop.is_some_and(|stop| self.at >= stop) {
                let hash = hash.filter(|_| stop == Some(self.at));
                return Some((
                    ArrayPart {
                        items: items.into(),
                        first_line: 0,
                        line_breaks: self.line,
                        hash,
                    },
                    self.at,
                ));
            }
        }
    }

    /// This item's start, and then places that look like the joint between it and the second.
    fn likely_starts(&self) -> Vec<usize> {
        let mut second = *self;
        let joint = second
            .value::<serde::de::IgnoredAny>()
            .filter(|_| second.eat(b','))
            .and_then(|_| {
                let from = self.text[..second.at].rfind('}')?;
                Some((
                    &self.text[from..=second.at + self.text[second.at..].find(':')?],
                    second.at - from,
                ))
            });
        let Some((joint, offset)) = joint else {
            return vec![self.at];
        };
        let finder = Finder::new(joint);
        let bytes = self.text.as_bytes();
        let signature =
            |&at: &usize| fingerprint(&bytes[at..bytes.len().min(at + SIGNATURE_BYTES)]);
        let next = |&start: &usize| {
            let window = bytes.get(start + PART_BYTES..)?;
            let joints = finder
                .find_iter(&window[..window.len().min(PART_BYTES)])
                .take(CANDIDATES);
            joints
                .map(|at| start + PART_BYTES + at + offset)
                .min_by_key(signature)
        };
        std::iter::successors(Some(self.at), next).collect()
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.skip(usize::from(is_next));
        is_next
    }

    /// So many bytes, and the white space after them.
    fn skip(&mut self, bytes: usize) {
        let start = self.at;
        self.at += bytes;
        while matches!(self.peek(), Some(b' ' | b'\n' | b'\r' | b'\t')) {
            self.at += 1;
        }
        self.line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[start..self.at]).count();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn items(parts: &[ArrayPart<Value>]) -> Value {
        parts
            .iter()
            .flat_map(ArrayPart::items)
            .map(|(item, _)| item.clone())
            .collect()
    }

    fn read(text: &str) -> Option<Value> {
        let mut object = json!({});
        each_member(text, |key, cursor| {
            cursor
                .array(&[], |item| item)
                .map(|parts| object[key] = items(&parts))
        })?;
        Some(object)
    }

    #[test]
    fn an_edit_leaves_the_other_parts_as_they_were_read() {
        let read = |all: &[Value], earlier: &[ArrayPart<Value>]| {
            let text = format!("{:#}", json!(all));
            let parts = JsonCursor {
                text: &text,
                at: 0,
                line: 1,
            }
            .array(earlier, |item| item)
            .unwrap();
            assert_eq!(items(&parts), json!(all));
            let starts = text
                .lines()
                .zip(1..)
                .filter(|(line, _)| *line == "  {")
                .map(|(_, number)| number);
            assert!(
                parts
                    .iter()
                    .flat_map(ArrayPart::items)
                    .map(|(_, line)| line)
                    .eq(starts)
            );
            parts
        };
        let mut all: Vec<Value> = (0..9000)
            .map(|n| json!({ "id": n, "text": "x".repeat(300) }))
            .collect();
        let before = read(&all, &[]);
        all.insert(10, json!({ "id": "new" }));
        all[5000]["text"] = "y".repeat(300).into();
        let after = read(&all, &before);
        let is_new = |part: &&ArrayPart<Value>| {
            !before
                .iter()
                .any(|old| Arc::ptr_eq(&old.items, &part.items))
        };
        // The two that were edited, and the last.
        assert_eq!(
            (after.len() > 10, after.iter().filter(is_new).count()),
            (true, 3)
        );
    }

    #[test]
    fn the_parts_are_the_whole_or_nothing() {
        let plain: Vec<Value> = (0..30_000)
            .map(|n| json!({ "id": n, "text": "é},{\"id\":" }))
            .collect();
        let nested: Vec<Value> = (0..600)
            .map(|n| json!({ "id": n, "inner": &plain[..50] }))
            .collect();
        let whole = json!({ "a": plain, "b": nested, "c": [1], "d\n": [] });
        let text = whole.to_string();
        assert!(text.len() > 4 * PART_BYTES);
        assert_eq!(
            (read(&text).as_ref(), read(&format!("{whole:#}\n")).as_ref()),
            (Some(&whole), Some(&whole))
        );
        for broken in [
            text.replace("}],", "},],"),
            text.replace("{\"id\":20000", "{\"id\":"),
            text.clone() + "x",
        ] {
            assert_eq!(read(&broken), None);
        }
    }
}
