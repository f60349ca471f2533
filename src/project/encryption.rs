//! Tells which files git stores encrypted, as git-crypt, transcrypt and SOPS have it do.
//!
//! The attribute `filter` shows only that git changes a file when it stores it. Formatters use it
//! too, so the stored bytes decide.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use foldhash::HashSet;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::bytes::Regex;

use crate::read::decode;

pub const GITATTRIBUTES: &str = ".gitattributes";

/// The patterns of an attributes file that give a filter or take it away, for paths in `folder`.
/// `None` if it has none.
pub fn filter_patterns(file: &Path, folder: &Path) -> Option<Gitignore> {
    let text = decode(fs::read(file).ok()?);
    let mut macros = Vec::new();
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.lines().map(str::trim) {
        let (pattern, attributes) = match line.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"'),
            None => line.split_once([' ', '\t']),
        }
        .unwrap_or_default();
        let mut attributes = attributes.split_whitespace().rev();
        let has_filter = attributes.find_map(|attribute| match attribute {
            "-filter" | "!filter" | "filter=" => Some(false),
            _ => (attribute.starts_with("filter=") || macros.contains(&attribute)).then_some(true),
        });
        match (pattern.strip_prefix("[attr]"), has_filter) {
            (Some(name), Some(true)) => macros.push(name),
            (None, Some(true)) => _ = builder.add_line(None, pattern),
            (None, Some(false)) => _ = builder.add_line(None, &format!("!{pattern}")),
            _ => {}
        }
    }
    builder.build().ok().filter(|patterns| !patterns.is_empty())
}

/// Whether what git stores of a filtered file hides its content: it is binary, has a long run of
/// Base64 or hex, or lacks most of the words of the file that is checked out.
pub fn hides_content(stored: &[u8], checked_out: Option<&[u8]>) -> bool {
    static ENCODED: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u)\x00|[A-Za-z0-9+/]{44}").ok());
    if ENCODED.as_ref().is_some_and(|run| run.is_match(stored)) {
        return true;
    }
    let stored: HashSet<&[u8]> = words(stored).collect();
    let shown = words(checked_out.unwrap_or_default());
    let (kept, lost): (Vec<_>, Vec<_>) = shown.partition(|word| stored.contains(word));
    lost.len() > kept.len()
}

fn words(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let runs = bytes.split(|byte| !byte.is_ascii_alphanumeric());
    runs.filter(|run| !run.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ciphertext_is_told_from_formatted_text() {
        let plain = "DB_URL=postgres://ledger-db/ledger\n";
        let armoured = "U2FsdGVkX1+2Zm9vYmFyYmF6cXV4cXV1eGNvcmdlZ3JhdWx0Z2FycGx5\n";
        for (stored, checked_out, expected) in [
            ("\0GITCRYPT\0abc", None, true),
            (armoured, Some(armoured), true),
            ("QO_HEY=cbfgterf://yrqtre-qo/yrqtre\n", Some(plain), true),
            (
                "DB_URL = postgres://ledger-db/ledger\r\n",
                Some(plain),
                false,
            ),
            (plain, None, false),
        ] {
            let found = hides_content(stored.as_bytes(), checked_out.map(str::as_bytes));
            assert_eq!(found, expected, "{stored}");
        }
    }
}
