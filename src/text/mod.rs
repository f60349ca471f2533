//! Users' text, made safe once on the way in: composed, bounded, and free of
//! control characters, invisible characters and credentials.
//! Escaping for a format is `render`'s job.

mod keys;
pub mod path;
mod secrets;
mod words;

use std::borrow::{Borrow, Cow};
use std::sync::LazyLock;

pub use keys::without_keys;
use regex::Regex;
pub use secrets::{REDACTED, is_a_short_name, names_a_secret, redact};
use unicode_normalization::UnicodeNormalization;
pub use words::{
    all_bytes, capitalised, field_of_getter, is_among, is_among_in_any_case, squashed, words,
};

/// A string that needs no allocation while it is short.
pub type Text = compact_str::CompactString;

/// Tokenizers are quadratic in the length of one word, and no fact needs more.
const MAX_BYTES: usize = 4000;

/// How much of a long text is searched for credentials: well beyond where it is cut.
const SEARCHED_BYTES: usize = 4 * MAX_BYTES;

pub fn clean(raw: &str) -> Text {
    let raw = raw.trim();
    let is_printable = all_bytes(raw, |byte| (b' '..=b'~').contains(&byte));
    if raw.len() <= MAX_BYTES && is_printable {
        return redact(raw).as_ref().into();
    }
    // Credentials go before the cut, which could otherwise hide the `@` that gives one away.
    let shown = without_invisible(&raw[..raw.floor_char_boundary(SEARCHED_BYTES)]);
    let redacted = redact(&shown);
    let composed = redacted.nfc().filter_map(visible);
    let visible: String = composed.take(MAX_BYTES + 1).collect();
    shorten(visible.trim(), MAX_BYTES).into()
}

/// As [`clean`], with blank text as `None`.
pub fn clean_some(raw: &str) -> Option<Text> {
    Some(clean(raw)).filter(|text| !text.is_empty())
}

/// At most `limit` bytes, and an ellipsis if anything went.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", text[..text.floor_char_boundary(limit)].trim_end()).into()
}

/// With its ASCII letters in lower case.
pub fn lowered(text: &str) -> Text {
    let mut lowered = Text::new(text);
    lowered.make_ascii_lowercase();
    lowered
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b and c".
pub fn in_prose<T: Borrow<str>>(items: &[T]) -> String {
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => {
            format!("{} and {}", others.join(", "), last.borrow())
        }
        _ => items.concat(),
    }
}

/// "a, b, c and 4 more".
pub fn first_few(items: &[impl AsRef<str>], limit: usize) -> String {
    let named: Vec<Text> = items
        .iter()
        .take(limit)
        .map(|item| clean(item.as_ref()))
        .collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// One word for the shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./@".contains(c));
    if is_plain && !word.is_empty() {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// For a pattern that is part of the program, and has nothing of the user's.
pub fn fixed_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

/// A hash that is the same in every release and on every machine.
pub fn stable_hash(text: &str, digits: usize) -> Text {
    blake3::hash(text.as_bytes()).to_hex()[..digits].into()
}

/// People cannot see these characters, and models can read them.
fn without_invisible(text: &str) -> Cow<'_, str> {
    static INVISIBLE: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"[\p{Default_Ignorable_Code_Point}\p{Format}]"));
    INVISIBLE.replace_all(text, "")
}

fn visible(c: char) -> Option<char> {
    match c {
        '\n' | '\t' => Some(c),
        '\u{2028}' | '\u{2029}' => Some('\n'),
        '\r' => None,
        _ if c.is_control() => Some(char::REPLACEMENT_CHARACTER),
        _ => Some(c),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_composed_bounded_and_inert() {
        assert_eq!(clean(" cafe\u{301}\r\n\u{1b}[0m "), "café\n\u{fffd}[0m");
        assert_eq!(
            clean(&"é".repeat(1_000_000)).len(),
            MAX_BYTES + '…'.len_utf8()
        );
    }
}
