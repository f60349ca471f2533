//! The escaping that keeps users' text plain in CommonMark, MDX and Python-Markdown.

use crate::render::out::Out;
use crate::text::all_bytes;

/// Python-Markdown takes a backslash only before these.
const BACKSLASH_ESCAPES: &str = "\\`*_[]{}#+-.!)>";

impl Out<'_> {
    /// A user's text, on one line, escaped only where it would otherwise mean something.
    pub(super) fn prose(&mut self, text: &str) -> &mut Self {
        let text = self.clipped(text);
        let opens_block = block_marker(&text).filter(|_| self.is_at_start_of_block());
        if opens_block.is_none() && all_bytes(&text, is_plain) {
            return self.raw(&text);
        }
        for (at, c) in text.char_indices() {
            let before = &text[..at];
            let after = &text[at + c.len_utf8()..];
            match c {
                '\n' | '\t' => self.raw(" "),
                '<' => self.raw("&lt;"),
                _ if opens_block == Some(at) || self.is_markup(before, c, after) => self.escaped(c),
                _ => self.raw_char(c),
            };
        }
        self
    }

    /// A user's text as a code span.
    pub(super) fn code(&mut self, text: &str) -> &mut Self {
        let text = self.clipped(text);
        self.code_exact(&text)
    }

    /// A code span that is never shortened.
    pub(super) fn code_exact(&mut self, text: &str) -> &mut Self {
        if !text.is_empty() && !text.contains(['`', '\n']) {
            return self.raw("`").raw(text).raw("`");
        }
        let longest_run = text.split(|c| c != '`').map(str::len).max();
        let fence = "`".repeat(longest_run.unwrap_or(0) + 1);
        let text = text.replace('\n', " ");
        self.show(format_args!("{fence} {text} {fence}"))
    }

    /// Whether the line has nothing yet but indentation and bullets.
    fn is_at_start_of_block(&self) -> bool {
        self.current_line()
            .bytes()
            .all(|byte| matches!(byte, b' ' | b'-'))
    }

    /// Whether the character would mean something in this place within a line.
    fn is_markup(&self, before: &str, c: char, after: &str) -> bool {
        match c {
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            '*' => !(before.ends_with(' ') && after.starts_with(' ')),
            '&' => after
                .split_once(';')
                .is_some_and(|(entity, _)| !entity.contains(' ')),
            '$' | '~' => before.contains(c) || after.contains(c),
            '#' => after.is_empty(),
            '|' => self.current_line().starts_with('|'),
            _ => "\\`[]{}".contains(c),
        }
    }

    fn escaped(&mut self, c: char) -> &mut Self {
        if BACKSLASH_ESCAPES.contains(c) {
            self.raw("\\").raw_char(c)
        } else {
            self.raw("&#").show(u32::from(c)).raw(";")
        }
    }
}

/// Without branches, so that many bytes are tested at once.
#[inline]
fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b' ' | b',' | b'-' | b'.' | b'/' | b':' | b';')
}

/// Where the character is by which text at the start of a line would open a list, a heading, a
/// quote, an admonition or an MDX statement.
fn block_marker(text: &str) -> Option<usize> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let opens_block = if digits > 0 {
        let rest = text[digits..].strip_prefix(['.', ')'])?;
        rest.is_empty() || rest.starts_with([' ', '\t', '\n'])
    } else {
        text.starts_with(['#', '-', '+', '*', '>', '=', ':', '!', '|', '~', '?'])
            || is_mdx_statement(text)
    };
    opens_block.then_some(digits)
}

fn is_mdx_statement(text: &str) -> bool {
    let rest = text
        .strip_prefix("import")
        .or_else(|| text.strip_prefix("export"));
    rest.is_some_and(|rest| rest.starts_with(char::is_whitespace))
}
