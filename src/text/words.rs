//! The words in an identifier, whatever its style.

use super::{Text, lowered};

/// The lower-case words of `DB_HOST`, `db.host` or `DBHost`, without numbers.
pub fn words(name: &str) -> Vec<Text> {
    let mut words = Vec::new();
    for run in name.split(|c: char| !c.is_ascii_alphabetic()) {
        let mut start = 0;
        for end in 1..=run.len() {
            if starts_a_word(run.as_bytes(), end) {
                words.push(lowered(&run[start..end]));
                start = end;
            }
        }
    }
    words
}

fn starts_a_word(letters: &[u8], at: usize) -> bool {
    let Some(letter) = letters.get(at) else {
        return true;
    };
    let follows_lower = letters[at - 1].is_ascii_lowercase();
    // The `H` of `DBHost`, but not the `L` of `URLs`.
    let opens_lower = letters.len() > at + 2 && letters[at + 1].is_ascii_lowercase();
    letter.is_ascii_uppercase() && (follows_lower || opens_lower)
}

/// Only the letters and digits, in lower case: what `cart-api`, `CART_API` and `CartApi` share.
pub fn squashed(name: &str) -> Text {
    let mut kept = Text::default();
    name.split(|c: char| !c.is_alphanumeric())
        .for_each(|run| kept.push_str(run));
    kept.make_ascii_lowercase();
    kept
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    match chars.next() {
        Some(first) => first.to_uppercase().chain(chars).collect(),
        None => String::new(),
    }
}

/// The field that a getter is named after: `baseUrl` for `getBaseUrl`.
pub fn field_of_getter(method: &str) -> Option<Text> {
    let mut letters = method.strip_prefix("get")?.chars();
    let first = letters.next().filter(|first| first.is_uppercase())?;
    Some(first.to_lowercase().chain(letters).collect())
}

/// As `Iterator::all`, but without an early end, so that many bytes are tested at once.
#[inline]
pub fn all_bytes(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |all, byte| all & test(byte))
}

/// Whether a word is among those of a list with spaces between them, in the same case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// Whether a word is among those of a list with spaces between them, in any case.
pub fn is_among_in_any_case(word: &str, list: &str) -> bool {
    let mut words = list.split_ascii_whitespace();
    words.any(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_of_a_list_counts() {
        for (word, expected) in [
            ("host", true),
            ("URL", true),
            ("addr", true),
            ("hos", false),
            ("rl", false),
            ("host url", false),
            ("addrs", false),
            ("", false),
        ] {
            assert_eq!(
                is_among_in_any_case(word, "host url addr"),
                expected,
                "{word}"
            );
        }
    }

    #[test]
    fn every_style_gives_the_same_words() {
        for name in ["DB_HOST", "db.host", "DbHost", "DBHost", "db2-host"] {
            assert_eq!(words(name), ["db", "host"], "{name}");
        }
        assert_eq!(words("baseURLs"), ["base", "urls"]);
    }
}
