//! Bytes to text, and the faults that any text file can have.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use rayon::prelude::*;

use crate::problem::{Place, Problem, Result};

/// A larger file is hashed on all cores.
const PIECE_BYTES: usize = 1 << 20;
const EMPTY: &str = "the file is empty";
const CONFLICT: &str = "the file has merge conflict markers";

/// Reads UTF-8, with or without a mark, and the UTF-16 that PowerShell writes.
pub fn decode(mut bytes: Vec<u8>, file: &Place) -> Result<String> {
    match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => return utf16(rest, u16::from_le_bytes, file),
        [0xfe, 0xff, rest @ ..] => return utf16(rest, u16::from_be_bytes, file),
        [1..=0x7f, 0, ..] => return utf16(&bytes, u16::from_le_bytes, file),
        [0, 1..=0x7f, ..] => return utf16(&bytes, u16::from_be_bytes, file),
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
        // What a crash can leave of a file.
        [0, ..] if bytes.iter().all(|byte| *byte == 0) => bytes.clear(),
        _ => {}
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        let place = file.at_offset(&valid, valid.len());
        Problem::new("the file is not UTF-8 text", "save it as UTF-8").at(&place)
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, file: &Place) -> Result<String> {
    let (pairs, odd) = bytes.as_chunks();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect() {
        Ok(text) if odd.is_empty() => Ok(text),
        _ => Err(Problem::new("the file is broken UTF-16 text", "save it as UTF-8").at(file)),
    }
}

/// Tells, within one run, whether bytes are the same as before.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let hash = |bytes: &[u8]| FixedState::default().hash_one(bytes);
    if bytes.len() <= PIECE_BYTES {
        return hash(bytes);
    }
    let pieces: Vec<u64> = bytes.par_chunks(PIECE_BYTES).map(hash).collect();
    FixedState::default().hash_one(pieces)
}

pub fn emptiness(file: &Place) -> Problem {
    let hint = concat!(
        r#"restore its content, or delete it; "#,
        r#"a source with no nodes is `{"nodes":[]}` in JSON, or one comment"#
    );
    Problem::new(EMPTY, hint).at(&file.at(1, 1))
}

pub fn is_emptiness(problem: &Problem) -> bool {
    problem.cause == EMPTY
}

pub fn is_conflict(problem: &Problem) -> bool {
    problem.cause == CONFLICT
}

/// The better explanation of a syntax error, if the file has conflict markers.
pub fn conflict(text: &str, file: &Place) -> Option<Problem> {
    let line = text
        .lines()
        .position(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>"))?;
    let problem = Problem::new(CONFLICT, "resolve the conflict and save");
    Some(problem.at(&file.at(line + 1, 1)))
}

pub fn toml_problem(error: &toml::de::Error, text: &str, file: &Place) -> Problem {
    let place = error
        .span()
        .map_or(file.at(1, 1), |span| file.at_offset(text, span.start));
    conflict(text, file).unwrap_or_else(|| {
        Problem::new(
            format!("invalid TOML: {}", error.message()),
            "fix the line and save",
        )
        .at(&place)
    })
}

/// A finder of the lines of slices of one text. Asked in order, it reads the text only once.
pub struct Lines<'a> {
    text: &'a str,
    file: &'a Place,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, file: &'a Place) -> Self {
        Self {
            text,
            file,
            offset: 0,
            line: 1,
        }
    }

    /// The place of the byte at this address in memory. One outside the text gets the place before.
    pub fn at_address(&mut self, address: usize) -> Place {
        let offset = address
            .checked_sub(self.text.as_ptr().addr())
            .filter(|&offset| offset <= self.text.len());
        self.at_offset(offset.unwrap_or(self.offset))
    }

    /// As [`Self::at_offset`], with the column too.
    pub fn at_column(&mut self, offset: usize) -> Place {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        let place = self.at_offset(offset);
        place.at(self.line, column)
    }

    pub fn at_offset(&mut self, offset: usize) -> Place {
        let between = self
            .text
            .as_bytes()
            .get(self.offset.min(offset)..self.offset.max(offset))
            .unwrap_or_default();
        let breaks = memchr::memchr_iter(b'\n', between).count();
        self.line = if offset < self.offset {
            self.line - breaks
        } else {
            self.line + breaks
        };
        self.offset = offset;
        self.file.at(self.line, 0)
    }
}
