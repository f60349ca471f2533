//! The escaping that keeps a label literal. Mermaid interprets much even inside quotes, but shows
//! numeric entities as they are.

use crate::render::out::Out;
use crate::text;

/// A label is shortened to this many bytes.
const MAX_LABEL: usize = 60;
/// The most characters that an entity takes.
const ENTITY: usize = 6;
/// An invisible character, as an entity.
const WORD_JOINER: &str = "#8288;";

impl Out<'_> {
    /// A user's text, for the inside of quotes.
    pub(super) fn label(&mut self, text: &str) -> &mut Self {
        let text = self.clipped(text);
        let text = text::shorten(&text, MAX_LABEL);
        if !text.starts_with('-') && text.bytes().all(is_plain) {
            return self.raw(&text);
        }
        for (at, c) in text.char_indices() {
            let after = &text[at + c.len_utf8()..];
            let c = if c.is_whitespace() { ' ' } else { c };
            if is_active(&text[..at], c, after) {
                self.raw("#").show(u32::from(c)).raw(";");
            } else {
                self.raw_char(c);
            }
            // In a label of two lines, Mermaid 11 decodes entities before it looks for maths and
            // icons.
            if text[at..].starts_with("$$") || text[at..].starts_with(":fa-") {
                self.raw(WORD_JOINER);
            }
        }
        self
    }
}

/// How many characters a label may take once it is escaped.
pub fn most_characters(text: &str) -> usize {
    let bytes = text.bytes().take(MAX_LABEL);
    bytes
        .map(|byte| {
            if byte.is_ascii_alphanumeric() {
                1
            } else {
                ENTITY
            }
        })
        .sum()
}

/// Without branches, so that many bytes are tested at once.
#[inline]
fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'/')
}

/// Whether the character would mean something to Mermaid, or to its Markdown, in this place.
fn is_active(before: &str, c: char, after: &str) -> bool {
    match c {
        '_' => {
            !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
        }
        '-' | '+' | '=' => before.is_empty(),
        '.' | ')' => {
            let is_number = !before.is_empty() && before.bytes().all(|byte| byte.is_ascii_digit());
            is_number || before.ends_with("www")
        }
        ' ' => before.ends_with("direction"),
        _ => "\"#$%&*:;<>@[]\\`~|".contains(c),
    }
}
