//! A reading in the form in which it is kept between runs.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use crate::facts::{Fact, Facts, Span, Summary, SummaryPlaces};
use crate::graph::Basis;
use crate::problem::Place;
use crate::project::neighbours::Answers;
use crate::project::reading::{Reading, Verdict};
use crate::project::tree::Proofs;
use crate::read::{Origin, READERS};
use crate::text;

/// What came of reading one content of a file.
#[derive(Serialize, Deserialize)]
pub struct ReadingRecord {
    pub origin: Origin,
    pub proofs: Proofs,
    hash: u64,
    answers: Answers,
    /// `None` if the file is no source.
    source: Option<SourceRecord>,
}

/// What a reader found.
#[derive(Serialize, Deserialize)]
struct SourceRecord {
    /// The position in the registry.
    reader: usize,
    basis: Basis,
    absorbed: ThinVec<String>,
    /// The facts, encoded, since most records are never looked at twice.
    facts: Bytes,
}

/// A line and a column.
type Position = (u32, u32);

/// A file's facts, with the places of its statements and of its summary's items.
#[derive(Serialize, Deserialize)]
struct FactsRecord<F, S> {
    statements: Vec<(F, Position)>,
    summary: Option<(S, Vec<Span>, [Vec<u32>; 3])>,
}

impl ReadingRecord {
    /// `None` if the reading must not be kept.
    pub fn of(path: &str, reading: &Reading) -> Option<Self> {
        let source = match &reading.verdict {
            Verdict::Nothing => None,
            Verdict::Source(reader, facts) => Some(SourceRecord {
                reader: READERS
                    .iter()
                    .position(|known| std::ptr::eq(known, *reader))?,
                basis: facts.basis,
                absorbed: facts.absorbed.clone(),
                facts: encode(path, facts)?.into(),
            }),
            Verdict::Variables | Verdict::Broken(_) => return None,
        };
        Some(Self {
            origin: reading.origin,
            proofs: reading.proofs,
            hash: reading.hash,
            answers: reading.answers.clone(),
            source,
        })
    }

    pub fn to_reading(&self, path: &str) -> Option<Reading> {
        let verdict = match &self.source {
            None => Verdict::Nothing,
            Some(source) => Verdict::Source(READERS.get(source.reader)?, source.decode(path)?),
        };
        let mut reading = Reading::new(self.origin, verdict);
        reading.proofs = self.proofs;
        reading.hash = self.hash;
        reading.answers.clone_from(&self.answers);
        Some(reading)
    }
}

/// Messages may quote a file, and a graph is read as quickly as its copy would be. Facts that hold
/// the values of settings refuse to be encoded.
fn encode(path: &str, facts: &Facts) -> Option<Vec<u8>> {
    let is_plain = facts.graph.is_none() && facts.warnings.is_empty() && facts.unread.is_empty();
    let is_of_other_files = facts.iter().any(|(_, place)| *place.file != *path);
    if !is_plain || is_of_other_files || facts.may_hide_a_credential {
        return None;
    }
    let statements = facts
        .iter()
        .map(|(fact, place)| (fact, (place.line, place.column)));
    let summary = facts.summary().map(|(summary, places)| {
        let lists = [&places.bindings, &places.calls, &places.references];
        let lines = lists.map(|list| list.iter().map(|place| place.line).collect());
        (summary, places.spans.clone(), lines)
    });
    let record = FactsRecord {
        statements: statements.collect(),
        summary,
    };
    postcard::serialize_with_flavor(&record, Screened::default()).ok()
}

/// Encoded bytes, among which no text has a credential. Names and descriptions are cleaned only
/// on their way into the graph, so a fact may still hold one.
#[derive(Default)]
struct Screened(Vec<u8>);

impl Flavor for Screened {
    type Output = Vec<u8>;

    /// Each text comes here whole.
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        let has_credential =
            |text| matches!(text::redact(text), Cow::Owned(clean) if clean != text);
        if !text::is_a_short_name(bytes) && str::from_utf8(bytes).is_ok_and(has_credential) {
            return Err(postcard::Error::SerdeSerCustom);
        }
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

impl SourceRecord {
    fn decode(&self, path: &str) -> Option<Arc<Facts>> {
        let record: FactsRecord<Fact, Summary> = postcard::from_bytes(&self.facts).ok()?;
        let file = Place::file(path);
        let mut facts = Facts::new(self.basis);
        facts.absorbed.clone_from(&self.absorbed);
        for (fact, (line, column)) in record.statements {
            facts.add(fact, &file.at(line as usize, column as usize));
        }
        if let Some((summary, spans, lines)) = record.summary {
            let [bindings, calls, references] =
                lines.map(|list| list.iter().map(|&line| file.at(line as usize, 0)).collect());
            facts.summarize(
                summary,
                SummaryPlaces {
                    file,
                    spans,
                    bindings,
                    calls,
                    references,
                },
            );
        }
        Some(facts.into())
    }
}
