//! Text without its comments.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::fixed_regex;

/// Of a notation with `//` and `/* */`. Every line keeps its number.
pub fn without_slashed(text: &str) -> Cow<'_, str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r#"("(?:[^"\\\n]|\\.)*")|//.*|(?s:/\*.*?\*/)"#));
    PATTERN.replace_all(text, kept_or_line_breaks)
}

/// Of SQL, whose `--` comments stay, since tools give them a meaning.
pub fn without_blocks(sql: &str) -> Cow<'_, str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"('[^']*'|--.*)|(?s:/\*.*?\*/)"));
    PATTERN.replace_all(sql, kept_or_line_breaks)
}

fn kept_or_line_breaks(found: &Captures<'_>) -> String {
    match found.get(1) {
        Some(kept) => kept.as_str().to_owned(),
        None => found[0].matches('\n').collect::<String>() + " ",
    }
}
