//! What came of reading one file, kept for as long as it and all that it asked for stay the same.

use std::io::Read;
use std::sync::Arc;

use super::candidates::{STDIN, missing};
use super::neighbours::{Answers, Inquirer, Neighbourhood};
use super::tree::{Occupant, Proofs, Touched, Version, limited};
use crate::facts::{Facts, Foundations};
use crate::os::blob::BlobId;
use crate::os::mutex::locked;
use crate::problem::{Problem, Result};
use crate::read::{self, Family, HEAD_BYTES, Origin, Outcome, ParsedParts, Reader, SourceFile};
use crate::render::is_generated;
use crate::text::{self, path};

/// What a file turned out to be.
#[derive(Clone)]
pub enum Verdict {
    Source(&'static Reader, Arc<Facts>),
    /// Variables that the user has named for Compose files.
    Variables,
    /// It may be a source, and is broken, empty or unreadable.
    Broken(Arc<Problem>),
    Nothing,
}

/// One file, as it was last read.
#[derive(Clone)]
pub struct Reading {
    pub origin: Origin,
    pub proofs: Proofs,
    /// Of the bytes.
    pub hash: u64,
    pub verdict: Verdict,
    /// It has been a source while this process ran.
    pub was_a_source: bool,
    pub answers: Answers,
    /// Only a large graph has any.
    parts: Option<Box<ParsedParts>>,
}

impl Reading {
    /// Whether what the reader asked about other files still holds.
    pub fn has_current_answers(
        &self,
        neighbourhood: &Neighbourhood<'_>,
        touched: &Touched,
    ) -> bool {
        let mut at_risk = self
            .answers
            .iter()
            .filter(|(inquiry, _)| inquiry.is_reached_by(touched));
        at_risk.all(|(inquiry, answer)| neighbourhood.answer(inquiry) == *answer)
    }

    pub fn facts(&self) -> Option<&Arc<Facts>> {
        match &self.verdict {
            Verdict::Source(_, facts) => Some(facts),
            _ => None,
        }
    }

    pub fn foundations(&self) -> Option<&Foundations> {
        Some(&self.facts()?.summary()?.0.foundations)
    }

    pub fn new(origin: Origin, verdict: Verdict) -> Self {
        Self {
            origin,
            proofs: Proofs::default(),
            hash: 0,
            verdict,
            was_a_source: false,
            answers: Answers::default(),
            parts: None,
        }
    }
}

/// What was read of a file.
enum FileBytes {
    Wanted(Vec<u8>),
    /// Its start, which shows that no reader wants it.
    Unwanted(Vec<u8>),
}

/// How a file's reading has changed.
pub enum Reread {
    Same,
    Gone,
    New(Box<Reading>),
}

/// The readings of earlier runs.
pub trait Recall: Sync {
    fn recall(&self, path: &str, origin: Origin, version: &Version) -> Option<Reading>;

    fn keep(&self, path: &str, reading: &Reading);
}

/// Reads the files of one load.
pub struct FileReader<'a> {
    pub neighbourhood: &'a Neighbourhood<'a>,
    pub disabled: &'a [Family],
    pub touched: &'a Touched,
    pub cache: Option<&'a dyn Recall>,
    /// Whether facts that have only moved to other lines count as new.
    pub lines_matter: bool,
}

impl FileReader<'_> {
    /// `old` spares the parse, or even the read.
    pub fn reread(&self, path: &str, old: Option<&Reading>) -> Reread {
        let origin = self
            .neighbourhood
            .candidates
            .candidacy(path)
            .map(|candidacy| candidacy.origin);
        let is_wanted =
            |origin: &Origin| *origin == Origin::Named || read::is_wanted(path, self.disabled);
        let Some(origin) = origin.filter(is_wanted) else {
            return Reread::Gone;
        };
        let mut new = match self.read(path, origin, old.filter(|old| old.origin == origin)) {
            Ok(Reread::New(new)) => new,
            Ok(unchanged) => return unchanged,
            Err(problem) => Box::new(Reading::new(origin, Verdict::Broken(problem.into()))),
        };
        new.was_a_source = match &new.verdict {
            Verdict::Source(reader, facts) => {
                reader.family != Family::Settings && !facts.is_empty()
            }
            Verdict::Broken(_) => old.is_some_and(|old| old.was_a_source),
            Verdict::Variables | Verdict::Nothing => false,
        };
        Reread::New(new)
    }

    /// Reads a file of code again, with what its names are built on. `None` if it is gone.
    pub fn reread_with(
        &self,
        path: &str,
        old: &Reading,
        foundations: Foundations,
    ) -> Option<Reading> {
        let bytes = self.neighbourhood.tree.read(path, None).ok()?;
        let (hash, blob) = (
            read::content_hash(&bytes),
            Version::Blob(BlobId::of(&bytes)),
        );
        let mut new = self.parse(path, bytes, (old.origin, foundations), None);
        new.hash = hash;
        new.was_a_source = old.was_a_source;
        if hash == old.hash {
            new.proofs = old.proofs;
        }
        new.proofs.add(&blob);
        if let Some(cache) = self.cache_for(old.origin) {
            cache.keep(path, &new);
        }
        Some(new)
    }

    fn read(&self, path: &str, origin: Origin, old: Option<&Reading>) -> Result<Reread> {
        if path == STDIN {
            return Ok(match old {
                Some(_) => Reread::Same,
                None => Reread::New(
                    self.understand("stdin", read_stdin()?, origin, None, None)
                        .into(),
                ),
            });
        }
        let Some(version) = self.version(path, origin)? else {
            return Ok(Reread::Gone);
        };
        let current = old.filter(|old| old.has_current_answers(self.neighbourhood, self.touched));
        if current.is_some_and(|old| old.proofs.fit(&version)) {
            return Ok(Reread::Same);
        }
        if let Some(known) = self.recall(path, origin, &version, old) {
            return Ok(Reread::New(known.into()));
        }
        // From before the read, since the file may change again within one tick of the clock.
        let lasting = version.if_lasting();
        let mut new = match self.bytes(path, origin, &version)? {
            FileBytes::Wanted(bytes) => self.understand(path, bytes, origin, current, old),
            FileBytes::Unwanted(head) => {
                let mut nothing = Reading::new(origin, Verdict::Nothing);
                if head.len() < HEAD_BYTES {
                    nothing.proofs.add(&Version::Blob(BlobId::of(&head)));
                }
                nothing
            }
        };
        if let Some(version) = lasting {
            new.proofs.add(&version);
        }
        // Where lines do not matter, facts that were kept from the old reading have its lines.
        let has_true_lines = self.lines_matter || old.is_none();
        if let Some(cache) = self.cache_for(origin).filter(|_| has_true_lines) {
            cache.keep(path, &new);
        }
        Ok(Reread::New(new.into()))
    }

    /// Parses bytes, unless they have been parsed before. `current` is `old`, if its answers hold.
    fn understand(
        &self,
        path: &str,
        bytes: Vec<u8>,
        origin: Origin,
        current: Option<&Reading>,
        old: Option<&Reading>,
    ) -> Reading {
        let hash = read::content_hash(&bytes);
        if let Some(same) = current.filter(|old| old.hash == hash) {
            return same.clone();
        }
        let blob = (origin != Origin::Named).then(|| Version::Blob(BlobId::of(&bytes)));
        let known = blob.and_then(|blob| self.recall(path, origin, &blob, old));
        let mut new = known.unwrap_or_else(|| {
            // Most saves leave them as they were.
            let foundations = old
                .and_then(Reading::foundations)
                .cloned()
                .unwrap_or_default();
            self.parse(path, bytes, (origin, foundations), old)
        });
        new.hash = hash;
        if let Some(blob) = &blob {
            new.proofs.add(blob);
        }
        new
    }

    fn cache_for(&self, origin: Origin) -> Option<&dyn Recall> {
        self.cache.filter(|_| origin != Origin::Named)
    }

    fn recall(
        &self,
        path: &str,
        origin: Origin,
        version: &Version,
        old: Option<&Reading>,
    ) -> Option<Reading> {
        let mut known = self.cache_for(origin)?.recall(path, origin, version)?;
        match &mut known.verdict {
            Verdict::Source(_, facts) => *facts = self.old_if_equal(facts.clone(), old),
            // `-v` says why such a file is skipped, which the cache does not keep.
            _ if tracing::enabled!(tracing::Level::DEBUG) && read::is_data(path) => return None,
            _ => {}
        }
        let is_current = known.has_current_answers(self.neighbourhood, &Touched::Anything);
        is_current.then_some(known)
    }

    fn version(&self, path: &str, origin: Origin) -> Result<Option<Version>> {
        let tree = self.neighbourhood.tree;
        match origin {
            Origin::Named => match tree.occupant(path)? {
                Occupant::File(version) => Ok(Some(version)),
                _ => Err(missing(path)),
            },
            _ => match tree.version(path) {
                // A file that may not be looked at is not gone.
                None => tree.occupant(path).map(|_| None),
                version => Ok(version),
            },
        }
    }

    fn bytes(&self, path: &str, origin: Origin, version: &Version) -> Result<FileBytes> {
        let tree = self.neighbourhood.tree;
        if origin == Origin::Named {
            return tree.read(path, Some(version)).map(FileBytes::Wanted);
        }
        let head = tree
            .read_start(path, HEAD_BYTES as u64)
            .map_err(|error| Problem::io("read the file", path.as_ref(), &error))?;
        let is_ours = path::extension(path) == "json" && is_generated(path::name(path), &head);
        if is_ours || !read::is_worth_parsing(path, &head, self.disabled) {
            if read::is_data(path) {
                tracing::debug!(
                    "skipping {}: it has no marks of a source",
                    text::clean(path)
                );
            }
            return Ok(FileBytes::Unwanted(head));
        }
        if head.len() < HEAD_BYTES {
            return Ok(FileBytes::Wanted(head));
        }
        tree.read(path, Some(version)).map(FileBytes::Wanted)
    }

    fn parse(
        &self,
        path: &str,
        bytes: Vec<u8>,
        (origin, foundations): (Origin, Foundations),
        old: Option<&Reading>,
    ) -> Reading {
        tracing::debug!("parsing {}", text::clean(path));
        let mut file = SourceFile::new(path, &bytes, origin, self.neighbourhood.root);
        file.foundations = foundations;
        if let Some(parts) = old.and_then(|old| old.parts.as_deref()) {
            locked(&file.parsed_parts).clone_from(parts);
        }
        let inquirer = Inquirer::new(self.neighbourhood);
        let verdict = match read::read(&file, self.disabled, &inquirer) {
            Outcome::Source(reader, facts) => {
                Verdict::Source(reader, self.old_if_equal(facts, old))
            }
            Outcome::Variables => Verdict::Variables,
            Outcome::Foreign(why) if origin != Origin::Named => {
                tracing::debug!(
                    "skipping {}: {}",
                    text::clean(path),
                    text::clean(&why.cause)
                );
                Verdict::Nothing
            }
            Outcome::Broken(problem) | Outcome::Foreign(problem) => Verdict::Broken(problem.into()),
        };
        let parts = std::mem::take(&mut *locked(&file.parsed_parts));
        Reading {
            answers: inquirer.into_answers(),
            parts: (!parts.is_empty()).then(|| parts.into()),
            ..Reading::new(origin, verdict)
        }
    }

    /// The very facts of last time if they are equal, which shows that nothing needs linking.
    fn old_if_equal(&self, facts: Arc<Facts>, old: Option<&Reading>) -> Arc<Facts> {
        match old.map(|old| &old.verdict) {
            Some(Verdict::Source(_, old))
                if old.says_the_same_as(&facts)
                    && (!self.lines_matter || old.has_the_same_lines_as(&facts)) =>
            {
                old.clone()
            }
            _ => facts,
        }
    }
}

fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    limited("stdin", |limit| {
        std::io::stdin()
            .take(limit)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    })
}
