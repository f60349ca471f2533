//! The text being written, and the one place where long values are shortened.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::io;

use serde_json::Value;

use crate::text;

/// When streaming, text is handed on in pieces of about this size.
const PIECE: usize = 64 * 1024;

/// A document's text as it is written. Most methods return it again, so that they chain.
pub struct Out<'a> {
    text: String,
    /// Values are shortened to this many bytes.
    clip: usize,
    /// The length of the longest value so far, before shortening.
    longest: usize,
    stream: Option<OutStream<'a>>,
}

/// Where text goes if it is not kept.
struct OutStream<'a> {
    writer: &'a mut dyn io::Write,
    /// After the first error, nothing more is written.
    result: io::Result<()>,
}

impl<'a> Out<'a> {
    pub fn new(clip: usize) -> Self {
        Self {
            text: String::new(),
            clip,
            longest: 0,
            stream: None,
        }
    }

    /// One that shortens nothing.
    pub fn unclipped() -> Self {
        Self::new(usize::MAX)
    }

    /// The text that `write` writes, with nothing shortened.
    pub fn collect(write: impl FnOnce(&mut Self)) -> String {
        let mut out = Self::unclipped();
        write(&mut out);
        out.text
    }

    /// Writes to a stream as it goes, instead of keeping the text.
    pub fn stream(writer: &'a mut dyn io::Write, write: impl FnOnce(&mut Self)) -> io::Result<()> {
        let mut out = Self::unclipped();
        out.stream = Some(OutStream {
            writer,
            result: Ok(()),
        });
        write(&mut out);
        out.hand_on();
        out.stream.map_or(Ok(()), |stream| stream.result)
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// The length of the longest value that was written, before shortening.
    pub fn longest_value(&self) -> usize {
        self.longest
    }

    /// Text of our own, which needs no escaping.
    #[inline]
    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    /// One character that needs no escaping.
    pub fn raw_char(&mut self, c: char) -> &mut Self {
        self.text.push(c);
        self
    }

    /// A value that needs no escaping, such as a number.
    pub fn show(&mut self, value: impl fmt::Display) -> &mut Self {
        // Writing to a `String` cannot fail.
        let _ = write!(self.text, "{value}");
        self
    }

    /// The value with a label before it, if there is a value.
    pub fn labelled(&mut self, label: &str, value: Option<impl fmt::Display>) -> &mut Self {
        if let Some(value) = value {
            self.raw(label).show(value);
        }
        self
    }

    /// `+N more`, if a list showed fewer items than there are.
    pub fn more(&mut self, shown: usize, all: usize) -> &mut Self {
        if all > shown {
            self.raw(" +").show(all - shown).raw(" more");
        }
        self
    }

    pub fn end_line(&mut self) {
        self.raw_char('\n').pause();
    }

    /// A point at which a stream may take what has been written.
    pub fn pause(&mut self) -> &mut Self {
        if self.text.len() > PIECE {
            self.hand_on();
        }
        self
    }

    pub fn current_line(&self) -> &str {
        let start = memchr::memrchr(b'\n', self.text.as_bytes()).map_or(0, |at| at + 1);
        &self.text[start..]
    }

    /// A user's value, shortened if it has to be.
    pub fn clipped<'v>(&mut self, value: &'v str) -> Cow<'v, str> {
        self.longest = self.longest.max(value.len());
        text::shorten(value, self.clip)
    }

    /// A JSON string that is never shortened.
    pub fn json_exact(&mut self, value: &str) -> &mut Self {
        if text::all_bytes(value, is_plain_in_json) {
            self.raw("\"").raw(value).raw("\"")
        } else {
            self.show(Value::from(value))
        }
    }

    /// A user's value as a JSON string.
    pub fn json_text(&mut self, value: &str) -> &mut Self {
        let value = self.clipped(value);
        self.json_exact(&value)
    }

    pub fn json_value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::String(text) => self.json_text(text),
            other => self.show(other),
        }
    }

    pub fn json_array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.raw("[").list(items, ",", write).raw("]")
    }

    /// A JSON object with the user's keys.
    pub fn json_map<'k, V>(
        &mut self,
        members: impl IntoIterator<Item = (&'k str, V)>,
        mut write: impl FnMut(&mut Self, V) -> &mut Self,
    ) -> &mut Self {
        self.raw("{");
        self.list(members, ",", |out, (key, value)| {
            write(out.json_exact(key).raw(":"), value)
        });
        self.raw("}")
    }

    /// Writes the items with a separator between them.
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.raw(separator);
            }
            write(self, item);
        }
        self
    }

    fn hand_on(&mut self) {
        if let Some(stream) = &mut self.stream {
            if stream.result.is_ok() {
                stream.result = stream.writer.write_all(self.text.as_bytes());
            }
            self.text.clear();
        }
    }
}

/// Without branches, so that many bytes are tested at once.
#[inline]
fn is_plain_in_json(byte: u8) -> bool {
    byte >= b' ' && byte != b'"' && byte != b'\\'
}
