//! Knows a key or a token by its look alone, where nothing around it gives it away.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::fixed_regex;
use super::words::is_among_in_any_case;

const SHORTEST_KEY: usize = 8;
const SHORT_WORDS: &str = "as at by db do id if in io is it me my no of ok on or to ui up";

/// The text with a replacement for each token: a stretch between separators that has a key in it.
pub fn without_keys<'t>(text: &'t str, replacement: &str) -> Cow<'t, str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"[A-Za-z0-9_+-]{8,}"));
    if text.len() < SHORTEST_KEY {
        return text.into();
    }
    TOKEN.replace_all(text, |found: &Captures<'_>| match has_key(&found[0]) {
        true => replacement.to_owned(),
        false => found[0].to_owned(),
    })
}

fn has_key(token: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16}")
    });
    KEY.is_match(token) || token.split(['_', '+', '-']).any(is_random)
}

/// Whether letters and digits fall into many short pieces, and few words.
fn is_random(run: &str) -> bool {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+"));
    static TERM: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r"(?i)^v[0-9]+(?:p[0-9]+)?(?:alpha|beta)[0-9]*$|ipv[46]|i18n|oauth2|pbkdf2")
    });
    if run.len() < SHORTEST_KEY || run.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return false;
    }
    let run = TERM.replace_all(run, "Term");
    let pieces: Vec<&str> = PIECE.find_iter(&run).map(|piece| piece.as_str()).collect();
    let odd: Vec<&&str> = pieces.iter().filter(|piece| !is_word(piece)).collect();
    let odd_percent = odd.iter().map(|piece| piece.len()).sum::<usize>() * 100 / run.len();
    let has_short_pieces = pieces.len() * 3 > run.len();
    match odd.len() {
        4.. if odd_percent >= 50 => true,
        6.. if odd_percent >= 33 => true,
        3.. if odd_percent >= 33 && has_short_pieces && run.len() >= 10 => true,
        2.. => odd_percent >= 70 && pieces.len() >= 3 && run.len() >= 12,
        _ => false,
    }
}

/// Whether a piece can be spoken: it has a vowel, and no more than three other letters in a row.
fn is_word(piece: &str) -> bool {
    let mut clusters = piece.split(|c| "aeiouyAEIOUY".contains(c));
    let has_vowel = clusters.clone().count() > 1;
    piece.len() > 2 && has_vowel && clusters.all(|cluster| cluster.len() <= 3)
        || is_among_in_any_case(piece, SHORT_WORDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_go_and_names_stay() {
        for key in [
            "Zq8Kd02LmP",
            "9f8e7d6c5b4a3928",
            "123e4567-e89b-12d3-a456-426614174000",
            "tk_x7k2m9q4w1z8",
            "pXwQzRtLmNvKsJdH",
        ] {
            assert_eq!(without_keys(&format!("/a/{key}/b"), "?"), "/a/?/b", "{key}");
        }
        for name in [
            "/apis/v1alpha1/v1p1beta1/oauth2callback",
            "getUserByIdV2/isValidIPv6/createI18n",
            "OrderStatusChangedToPaidIntegrationEvent",
            "s3-upload.sha256sum.x509cert",
            "HTTPSProxyURL",
            "2024-01-01",
        ] {
            assert_eq!(without_keys(name, "?"), name);
        }
    }
}
