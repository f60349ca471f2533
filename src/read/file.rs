//! What a reader is given: one file, and a way to ask for others.

use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};

use super::code::RuleBook;
use super::syntax::json_parts::ParsedParts;
use super::syntax::yaml::Yaml;
use super::syntax::yaml_parser::parse_yaml;
use super::syntax::{decode, env, json};
use crate::facts::Foundations;
use crate::graph::NodeKind;
use crate::problem::{Place, Problem, Result};
use crate::text::path;

/// The start of a file that nobody named decides whether the rest is worth reading.
pub const HEAD_BYTES: usize = 256 * 1024;

/// Why a file is read, which decides how sure its format must be, and what happens if it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// By its own path: anything but a source is an error.
    Named,
    /// By a folder or a glob: anything but a source is skipped.
    Matched,
    /// By the search: graphs in forge's own formats are skipped too, being most likely exports.
    Found,
}

/// The notation of a file, by its name or else by its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Json,
    Toml,
    Yaml,
    Env,
}

/// The text of one file.
pub struct SourceFile {
    pub place: Place,
    pub text: String,
    pub origin: Origin,
    /// The project's absolute path, which paths in a graph may start with.
    pub root: Arc<str>,
    /// What of a large graph need not be parsed again, handed on from one version to the next.
    pub parsed_parts: Mutex<ParsedParts>,
    /// For code, what the linker has found the project's own names in it to be built on.
    pub foundations: Foundations,
    documents: OnceLock<Result<Vec<Yaml>>>,
}

impl SourceFile {
    pub fn new(path: &str, bytes: impl AsRef<[u8]>, origin: Origin, root: &Arc<str>) -> Self {
        Self {
            text: decode::decode(bytes),
            place: Place::file(path),
            origin,
            root: root.clone(),
            parsed_parts: Mutex::default(),
            foundations: Foundations::default(),
            documents: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &str {
        &self.place.file
    }

    pub fn name(&self) -> &str {
        path::name(self.path())
    }

    pub fn folder(&self) -> &str {
        path::folder(self.path())
    }

    pub fn head(&self) -> &str {
        &self.text[..self.text.floor_char_boundary(HEAD_BYTES)]
    }

    pub fn notation(&self) -> Notation {
        match path::extension(self.path()).as_str() {
            "json" => Notation::Json,
            _ if json::starts(self.text.trim_start()) => Notation::Json,
            "toml" => Notation::Toml,
            "yaml" | "yml" => Notation::Yaml,
            _ if env::is_env_file(self.path(), &self.text) => Notation::Env,
            _ if Self::has_a_graphs_tables(&self.text) => Notation::Toml,
            _ => Notation::Yaml,
        }
    }

    /// Whether a text has a header such as `[service.orders]`.
    pub fn has_a_graphs_tables(text: &str) -> bool {
        let headers = text
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix('['));
        let mut kinds = headers.filter_map(|header| header.split_once('.'));
        kinds.any(|(kind, _)| NodeKind::KNOWN.contains(&NodeKind::parse(kind)))
    }

    /// Its YAML documents, or its JSON value. They are parsed once, for all readers.
    pub fn documents(&self) -> Result<&[Yaml]> {
        let parsed = self.documents.get_or_init(|| {
            parse_yaml(&self.text, &self.place).map_err(|problem| self.explain(problem))
        });
        parsed.as_deref().map_err(Clone::clone)
    }

    /// Conflict markers are the better explanation of any syntax error.
    pub fn explain(&self, problem: Problem) -> Problem {
        decode::conflict(&self.text, &self.place).unwrap_or(problem)
    }
}

/// The other files of the project, for formats that span several. What a reader asks for is
/// remembered, and it reads again when an answer changes. Paths are relative to the project.
pub trait Neighbours {
    /// `None` if it is missing.
    fn file(&self, path: &str) -> Result<Option<Arc<SourceFile>>>;

    /// Only a file that every checkout has, or that the user has named. Env files often are not.
    fn shared_file(&self, path: &str) -> Result<Option<Arc<SourceFile>>>;

    /// Whether the file is among those that the search has found, or the user has chosen.
    fn is_candidate(&self, path: &str) -> bool;

    /// What is known of frameworks, with the project's own rules if it has any.
    fn rules(&self) -> &RuleBook {
        RuleBook::built_in()
    }

    /// The files that a path or a glob names, in order.
    fn matching(&self, pattern: &str) -> Result<Arc<[String]>>;

    /// The values files that the user has named for the Helm chart in a folder.
    fn helm_values(&self, _chart: &str) -> Vec<String> {
        Vec::new()
    }
}
