//! Bytes to facts. One folder a family, one file a format, and one registry.
//!
//! A reader sees one file, and resolves no names. `docs/architecture.md` shows how to add one.

mod cloud;
mod code;
mod contract;
mod deploy;
mod file;
mod graph;
#[cfg(test)]
mod no_files;
mod project;
mod settings;
mod syntax;

pub use code::RuleBook;
pub use file::{HEAD_BYTES, Neighbours, Notation, Origin, SourceFile};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
pub use syntax::decode::{content_hash, decode, is_conflict, is_emptiness, toml_problem};
use syntax::decode::{emptiness, is_blank};
pub use syntax::garbled::is_garbling;
pub use syntax::json_parts::ParsedParts;

use crate::facts::Facts;
use crate::problem::{Place, Problem, Result};
use crate::text::path;

/// Every format. The first reader that takes a file is its only one.
pub static READERS: &[Reader] = &[
    graph::export::READER,
    project::cargo::READER,
    project::codeowners::READER,
    project::composer::READER,
    project::dockerfile::READER,
    project::dotnet::READER,
    project::gemfile::READER,
    project::go::READER,
    project::gradle::READER,
    project::maven::READER,
    project::npm::READER,
    project::procfile::READER,
    project::python::READER,
    project::readme::READER,
    project::skaffold::READER,
    project::tsconfig::READER,
    graph::traces::READER,
    graph::forge_json::READER,
    graph::forge_toml::READER,
    graph::node_link::READER,
    graph::backstage::READER,
    cloud::serverless::READER,
    cloud::cloudformation::READER,
    cloud::terraform::READER,
    deploy::helm::READER,
    deploy::kustomize::READER,
    deploy::gitops::READER,
    deploy::kubernetes::READER,
    deploy::compose::READER,
    contract::asyncapi::READER,
    contract::graphql::READER,
    contract::migration::READER,
    contract::mybatis::READER,
    contract::openapi::READER,
    contract::prisma::READER,
    contract::protobuf::READER,
    project::nest::READER,
    settings::nginx::READER,
    settings::apache::READER,
    settings::caddy::READER,
    settings::haproxy::READER,
    settings::envoy::READER,
    settings::kong::READER,
    settings::traefik::READER,
    settings::logstash::READER,
    settings::rabbitmq::READER,
    settings::telemetry::READER,
    settings::spring::READER,
    settings::dotnet::READER,
    settings::dotenv::READER,
    settings::plain::READER,
    deploy::aspire::READER,
    code::READER,
];

/// How one format is known and read.
pub struct Reader {
    /// The format, as messages call it.
    pub name: &'static str,
    pub family: Family,
    /// Whether a file at this path may be in the format.
    pub wants: fn(path: &str) -> bool,
    /// Whether a file that nobody named is worth parsing, by the text that it starts with.
    pub is_marked: fn(path: &str, start: &str) -> bool,
    /// `None` if the file is in another format after all; an error if it is broken.
    pub read: fn(&SourceFile, &dyn Neighbours) -> Result<Option<Facts>>,
}

impl Reader {
    /// Messages name the formats by family, and then by name.
    fn order(&self) -> (Family, &str) {
        (self.family, self.name)
    }
}

impl PartialEq for Reader {
    fn eq(&self, other: &Self) -> bool {
        self.order() == other.order()
    }
}

impl Eq for Reader {}

impl PartialOrd for Reader {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Reader {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.order().cmp(&other.order())
    }
}

/// A group of readers that can be turned off together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// Graphs, catalogs and traces
    Graph,
    /// Compose and Kubernetes
    Deploy,
    /// Terraform, CloudFormation and the Serverless Framework
    Cloud,
    /// Project files, Dockerfiles, READMEs and CODEOWNERS
    Project,
    /// The settings of applications and proxies
    Settings,
    /// OpenAPI, AsyncAPI, Protobuf and schemas
    Contract,
    /// Program code
    Code,
}

/// What came of reading a file.
pub enum Outcome {
    Source(&'static Reader, Arc<Facts>),
    /// It has the marks of a format, and is broken.
    Broken(Problem),
    /// An env file, which says nothing by itself.
    Variables,
    /// It is in no format. The problem is for a user who said that it was.
    Foreign(Problem),
}

/// The readers that a search offers a file to.
pub fn readers_for<'a>(
    path: &'a str,
    off: &'a [Family],
) -> impl DoubleEndedIterator<Item = &'static Reader> + 'a {
    READERS
        .iter()
        .filter(move |reader| !off.contains(&reader.family) && (reader.wants)(path))
}

/// Whether any reader may want a file, by its path.
pub fn is_wanted(path: &str, off: &[Family]) -> bool {
    // Most files are code, whose reader comes last.
    readers_for(path, off).next_back().is_some()
}

/// Whether a file is of a sort that is read, by itself or as the variables of another.
pub fn may_be_a_source(path: &str) -> bool {
    is_wanted(path, &[]) || matches!(path::extension(path).as_str(), "env" | "tfvars")
}

/// Whether a file that nobody named deserves to be read whole, by its first bytes.
pub fn is_worth_parsing(path: &str, start: &[u8], off: &[Family]) -> bool {
    let text = decode(start);
    let may_have_been_emptied = is_data(path) && is_blank(&text);
    may_have_been_emptied
        || readers_for(path, off)
            .rev()
            .any(|reader| (reader.is_marked)(path, &text))
        || garbling(path, &text).is_some()
}

/// The problem of a file in no format, if it may be what is left of a source.
fn garbling(path: &str, text: &str) -> Option<Problem> {
    is_yaml_or_json(path).then(|| syntax::garbled::garbling(text, &Place::file(path)))?
}

/// Whether a file's name alone shows it to be a source, as that of `compose.yaml` does.
pub fn is_known_by_name(path: &str) -> bool {
    is_data(path) && family_by_name(path).is_some_and(|family| family != Family::Settings)
}

/// Whether a file's name alone shows it to hold settings, without which a build can go on.
pub fn holds_settings(path: &str) -> bool {
    family_by_name(path) == Some(Family::Settings)
}

/// Whether a file only tells of its folder, as a `package.json` does. No fault in it stops a load.
pub fn is_project_file(path: &str) -> bool {
    family_by_name(path) == Some(Family::Project)
}

fn family_by_name(path: &str) -> Option<Family> {
    let reader = readers_for(path, &[]).find(|reader| (reader.is_marked)(path, ""));
    reader.map(|reader| reader.family)
}

pub fn read(file: &SourceFile, off: &[Family], neighbours: &dyn Neighbours) -> Outcome {
    let path = file.path();
    let mut readers: Vec<&Reader> = readers_for(path, off).collect();
    if file.origin == Origin::Named && file.notation() == Notation::Env {
        return Outcome::Variables;
    }
    if is_blank(&file.text) && (readers.is_empty() || is_data(path)) && !is_project_file(path) {
        return Outcome::Broken(emptiness(&file.place));
    }
    // Any data would pass for settings, so those need their marks even in a file that was named.
    let is_trusted =
        |reader: &Reader| file.origin == Origin::Named && reader.family != Family::Settings;
    // A large file is searched for a reader's marks only once those before it have declined.
    let is_offered = |reader: &&Reader| is_trusted(reader) || (reader.is_marked)(path, &file.text);
    let has_trusted = readers.iter().any(|reader| is_trusted(reader));
    if file.origin == Origin::Named && !has_trusted && !readers.iter().any(is_offered) {
        let by_notation = readers_for(name_by_notation(file), off);
        readers = by_notation.filter(|reader| is_trusted(reader)).collect();
    }
    let mut first_problem = None;
    for reader in readers.into_iter().filter(is_offered) {
        match (reader.read)(file, neighbours) {
            // A reader that bears with broken files must not claim half of another format's.
            Ok(Some(facts))
                if facts.is_empty()
                    && !facts.unread.is_empty()
                    && !(reader.is_marked)(path, &file.text) =>
            {
                let unread = facts.unread.into_iter().next();
                first_problem = first_problem.or(unread.map(|unread| unread.problem));
            }
            Ok(Some(facts)) => return Outcome::Source(reader, facts.into()),
            Ok(None) => {}
            // A parser's complaint about a file in another format is of no help.
            Err(problem) if (reader.is_marked)(path, &file.text) => {
                return Outcome::Broken(file.explain(problem));
            }
            Err(problem) => first_problem = first_problem.or(Some(file.explain(problem))),
        }
    }
    match garbling(path, &file.text).filter(|_| file.origin != Origin::Named) {
        Some(problem) => Outcome::Broken(problem),
        None => Outcome::Foreign(first_problem.unwrap_or_else(|| in_no_format(file))),
    }
}

/// For standard input, and for files whose names say nothing.
fn name_by_notation(file: &SourceFile) -> &'static str {
    match file.notation() {
        Notation::Json => "named.json",
        Notation::Toml => "named.toml",
        Notation::Yaml | Notation::Env => "named.yaml",
    }
}

fn in_no_format(file: &SourceFile) -> Problem {
    let hint = "docs/sources.md lists the formats";
    Problem::new("the file is in no format that forge reads", hint).at(&file.place.at(1, 1))
}

/// Whether a file is YAML, JSON or TOML, any of which may describe a system.
pub fn is_data(path: &str) -> bool {
    is_yaml_or_json(path) || path::extension(path) == "toml"
}

fn is_yaml(path: &str) -> bool {
    matches!(path::extension(path).as_str(), "yaml" | "yml")
}

fn is_json(path: &str) -> bool {
    path::extension(path) == "json"
}

fn is_yaml_or_json(path: &str) -> bool {
    is_yaml(path) || is_json(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tests of secrets and of damage go through the fixtures, and so cover only their formats.
    #[test]
    fn every_format_is_in_a_fixture() {
        let top = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/read");
        let mut missing: Vec<&str> = READERS.iter().map(|reader| reader.name).collect();
        for entry in ignore::WalkBuilder::new(top)
            .standard_filters(false)
            .build()
            .flatten()
        {
            let path = entry.path().to_string_lossy()[top.len()..].replace('\\', "/");
            let text = std::fs::read_to_string(entry.path()).unwrap_or_default();
            for reader in readers_for(&path, &[]).filter(|_| !text.is_empty()) {
                missing.retain(|name| *name != reader.name || !(reader.is_marked)(&path, &text));
            }
        }
        assert!(missing.is_empty(), "{missing:?}");
    }
}
