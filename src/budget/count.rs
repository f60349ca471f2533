//! Exact token counts, fast enough to search with.
//!
//! Both tokenizers split text with a regular expression, and merge only within the pieces. So text
//! may be cut wherever that expression is sure to split, and the counts of the parts add up. Parts
//! repeat across documents, and each thread remembers theirs.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hasher};
use std::sync::Once;

use foldhash::quality::RandomState;
use tiktoken_rs::CoreBPE;

/// A memo takes half a megabyte. The bits of the hash that choose a slot make room in it for the
/// count.
const SLOT_BITS: u32 = u16::BITS;
const TOKENIZERS: usize = 2;

/// The vocabulary by which tokens are counted.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
pub enum Tokenizer {
    /// GPT-4 and GPT-3.5
    #[default]
    #[value(name = "cl100k_base")]
    #[serde(rename = "cl100k_base")]
    Cl100k,
    /// GPT-4o and later
    #[value(name = "o200k_base")]
    #[serde(rename = "o200k_base")]
    O200k,
}

thread_local! {
    /// By tokenizer, once this thread has counted with it.
    static MEMOS: RefCell<[Option<Memo>; TOKENIZERS]> = RefCell::default();
}

impl Tokenizer {
    /// Loads the vocabulary on another thread, so that it is ready when the graph is.
    pub fn preload(self) {
        static STARTED: [Once; TOKENIZERS] = [const { Once::new() }; TOKENIZERS];
        STARTED[self as usize].call_once(|| {
            // If no thread can be had, the first count loads it instead.
            let _ = std::thread::Builder::new().spawn(move || self.vocabulary());
        });
    }

    pub fn count(self, text: &str) -> usize {
        MEMOS.with_borrow_mut(|memos| {
            let memo = memos[self as usize].get_or_insert_default();
            let words = split_lines(text).flat_map(split_words);
            memo.sum(words, |word| self.vocabulary().count_ordinary(word))
        })
    }

    fn vocabulary(self) -> &'static CoreBPE {
        match self {
            Self::Cl100k => tiktoken_rs::cl100k_base_singleton(),
            Self::O200k => tiktoken_rs::o200k_base_singleton(),
        }
    }
}

/// Cuts after a newline that is followed by a visible character.
fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let starts = memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1);
    split_at(text, starts.filter(|&start| starts_afresh(&bytes[start..])))
}

/// Whether no token joins this line to the one before. `o200k_base` joins a `/` to a newline.
fn starts_afresh(line: &[u8]) -> bool {
    let first = line.iter().find(|byte| **byte != b' ');
    first.is_some_and(|byte| byte.is_ascii_graphic() && *byte != b'/')
}

/// Cuts where ASCII letters or digits end.
fn split_words(text: &str) -> impl Iterator<Item = &str> {
    let pairs = text.as_bytes().windows(2).zip(1..);
    split_at(
        text,
        pairs.filter_map(|(pair, at)| ends_word(pair[0], pair[1]).then_some(at)),
    )
}

/// An apostrophe may begin a contraction, which belongs to its word.
fn ends_word(last: u8, next: u8) -> bool {
    last.is_ascii_alphanumeric()
        && next.is_ascii()
        && !next.is_ascii_alphanumeric()
        && next != b'\''
}

fn split_at(text: &str, cuts: impl Iterator<Item = usize>) -> impl Iterator<Item = &str> {
    let mut start = 0;
    cuts.chain([text.len()]).map(move |end| {
        let part = &text[start..end];
        start = end;
        part
    })
}

/// A table of the counts of recent texts.
///
/// Each text has one slot, chosen by a randomly seeded hash, and takes it from whatever was there.
/// A lookup thus touches one word of memory, which holds the count and the rest of the hash.
/// Keeping the text would cost more than the rest of a count, and a lookup meets a wrong entry less
/// than once in 10^14 times.
struct Memo {
    slots: Box<[u64]>,
    hasher: RandomState,
}

impl Default for Memo {
    fn default() -> Self {
        Self {
            slots: vec![0; 1 << SLOT_BITS].into(),
            hasher: RandomState::default(),
        }
    }
}

impl Memo {
    /// The tokens of all the parts. `count` is asked about those that are not remembered.
    fn sum<'t>(
        &mut self,
        parts: impl Iterator<Item = &'t str>,
        mut count: impl FnMut(&str) -> usize,
    ) -> usize {
        parts.map(|part| self.get(part, &mut count)).sum()
    }

    fn get(&mut self, text: &str, count: impl FnOnce(&str) -> usize) -> usize {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(text.as_bytes());
        let hash = hasher.finish();
        let slot = &mut self.slots[(hash >> (u64::BITS - SLOT_BITS)) as usize];
        let tag = hash << SLOT_BITS;
        // If the tags are equal, only the count is left.
        if let Ok(known) = u16::try_from(*slot ^ tag) {
            return known.into();
        }
        let tokens = count(text);
        *slot = u16::try_from(tokens).map_or(0, |tokens| tag | u64::from(tokens));
        tokens
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_of_parts_add_up_to_the_count_of_the_whole() {
        let pieces = [
            "\n",
            "\n\n",
            " ",
            "    ",
            "\t",
            "\r\n",
            "/",
            "//",
            "'s",
            "'LL",
            "'",
            "\"",
            "\":\"",
            "},",
            "- ",
            "#",
            "`",
            "_",
            ".",
            "orders",
            "Table",
            "HTTP",
            "a",
            "1",
            "2024",
            "00017",
            "é",
            "e\u{301}",
            "支付",
            "🙂",
            "\u{a0}",
            "٣",
            "<|endoftext|>",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for tokenizer in [Tokenizer::Cl100k, Tokenizer::O200k] {
            for _ in 0..20_000 {
                let text: String = (0..random.usize(..16))
                    .map(|_| pieces[random.usize(..pieces.len())])
                    .collect();
                assert_eq!(
                    tokenizer.count(&text),
                    tokenizer.vocabulary().count_ordinary(&text),
                    "{tokenizer:?} {text:?}"
                );
            }
        }
    }
}
