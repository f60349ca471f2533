//! The `${...}` variables of a `serverless.yml`.

use crate::facts::Facts;
use crate::problem::{Place, Problem, Result};
use crate::read::cloud::value::{self, UNKNOWN};
use crate::read::syntax::yaml::Yaml;
use crate::read::{Neighbours, SourceFile, is_yaml_or_json};
use crate::text::{self, path};

/// Variables that refer to each other more deeply go round in a circle.
const MAX_DEPTH: usize = 48;
/// How much the file may weigh, once its variables are filled in.
const MAX_WORK: usize = 3_000_000;

/// A `serverless.yml`, and the files that it takes in.
pub struct ServiceFile<'f> {
    file: &'f SourceFile,
    written: &'f Yaml,
    neighbours: &'f dyn Neighbours,
    pub facts: Facts,
    /// The variables that are being filled in.
    open: Vec<String>,
    depth: usize,
    work: usize,
}

impl<'f> ServiceFile<'f> {
    pub fn new(file: &'f SourceFile, written: &'f Yaml, neighbours: &'f dyn Neighbours) -> Self {
        Self {
            file,
            written,
            neighbours,
            facts: Facts::default(),
            open: Vec::new(),
            depth: 0,
            work: 0,
        }
    }

    pub fn resolved(&mut self) -> Result<Yaml> {
        let resolved = self.resolve(self.written);
        if self.work > MAX_WORK {
            let cause = "the service grows too large when its variables are filled in";
            return Err(Problem::new(cause, "split it into several").at(&self.file.place));
        }
        Ok(resolved)
    }

    pub fn stage(&mut self) -> String {
        let stage = self.lookup(self.written, "provider.stage");
        let stage = stage.as_ref().and_then(value::literal);
        stage.unwrap_or("dev").to_owned()
    }

    fn resolve(&mut self, written: &Yaml) -> Yaml {
        let place = written.place();
        if self.depth > MAX_DEPTH || self.work > MAX_WORK {
            return value::unknown(&place);
        }
        self.depth += 1;
        let mut result = match written.text() {
            Some(text) => self.filled(text, &place),
            None => value::map_children(written, |part| self.resolve(part)),
        };
        self.depth -= 1;
        result.tag = written.tag.clone().or(result.tag);
        self.work += value::weight(&result).unwrap_or(MAX_WORK + 1);
        result
    }

    fn filled(&mut self, text: &str, place: &Place) -> Yaml {
        let mut done = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            let Some(end) = outermost(after, '}').filter(|_| self.work <= MAX_WORK) else {
                break;
            };
            let inner = &after[..end];
            rest = &after[end + 1..];
            done += before;
            // The others are for CloudFormation's `Sub`.
            if !inner.contains([':', '(']) || inner.starts_with("AWS::") {
                done += &format!("${{{inner}}}");
                continue;
            }
            let found = self.first_of(inner, place);
            if done.is_empty() && rest.is_empty() {
                return if found.text().is_some() {
                    value::moved(&found, place)
                } else {
                    found
                };
            }
            self.work += value::weight(&found).unwrap_or(MAX_WORK);
            done += found
                .text()
                .filter(|_| found.tag.is_none())
                .unwrap_or(UNKNOWN);
        }
        value::scalar(place, done + rest)
    }

    /// The first of a variable's alternatives that has a value.
    fn first_of(&mut self, alternatives: &str, place: &Place) -> Yaml {
        let mut rest = alternatives;
        while !rest.is_empty() {
            let end = outermost(rest, ',').unwrap_or(rest.len());
            let source = self.resolve(&value::scalar(place, rest[..end].trim()));
            let found = match source.text() {
                Some(_) if rest.trim_start().starts_with("${") => Some(source),
                Some(text) => self.variable(text, place),
                None => Some(source),
            };
            if let Some(found) = found.filter(|found| !value::is_unknown(found)) {
                return found;
            }
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        value::unknown(place)
    }

    fn variable(&mut self, source: &str, place: &Place) -> Option<Yaml> {
        if self.open.iter().any(|open| open == source) {
            return None;
        }
        self.open.push(source.to_owned());
        let found = self.value_of(source, place);
        self.open.pop();
        let is_secret = text::names_a_secret(source.rsplit(['.', ':']).next()?);
        found.map(|found| {
            if is_secret {
                value::only_marks(&found)
            } else {
                found
            }
        })
    }

    fn value_of(&mut self, source: &str, place: &Place) -> Option<Yaml> {
        if source.starts_with(['\'', '"']) || !source.contains([':', '(']) {
            return Some(value::scalar(place, source.trim_matches(['\'', '"'])));
        }
        if let Some((file, keys)) = source.strip_prefix("file(").and_then(|s| s.split_once(')')) {
            let document = self.included(file.trim_matches(['\'', '"']), place)?;
            return self.lookup(&document, keys.trim_start_matches(':'));
        }
        match source.split_once(':')? {
            ("sls", "stage") | ("self", "provider.stage") => {
                Some(value::scalar(place, self.stage()))
            }
            ("self", "service.name") if self.written.get("service").text().is_some() => {
                self.lookup(self.written, "service")
            }
            ("self", keys) => self.lookup(self.written, keys),
            ("param", key) => {
                let stage = self.stage();
                let homes = [
                    format!("stages.{stage}.params.{key}"),
                    format!("params.{stage}.{key}"),
                    format!("stages.default.params.{key}"),
                    format!("params.default.{key}"),
                ];
                homes
                    .iter()
                    .find_map(|keys| self.lookup(self.written, keys))
            }
            ("ssm" | "cf", name) => Some(value::scalar(place, value::shared_mark(name))),
            _ => None,
        }
    }

    /// The value at keys joined by dots, any of which may itself hold a variable.
    fn lookup(&mut self, document: &Yaml, keys: &str) -> Option<Yaml> {
        let mut found = document.clone();
        for key in keys.split('.').filter(|key| !key.is_empty()) {
            if found.text().is_some() {
                found = self.resolve(&found);
            }
            found = found.get(key).clone();
        }
        (!found.is_null()).then(|| self.resolve(&found))
    }

    fn included(&mut self, written: &str, place: &Place) -> Option<Yaml> {
        let path = path::join(self.file.folder(), written);
        let is_readable = is_yaml_or_json(&path) && !path::is_outside(&path);
        // Files of secrets are taken in like this too, and git ignores those.
        let file = is_readable.then(|| match self.neighbours.is_candidate(&path) {
            true => self.neighbours.file(&path),
            false => self.neighbours.shared_file(&path),
        });
        let document = match file.unwrap_or(Ok(None)) {
            Ok(Some(file)) => file.documents().map(|all| all.first().cloned()),
            Ok(None) => Err(Problem::new(
                "a file that the service takes in is missing, or is a program",
                "commit it as YAML or JSON",
            )
            .at(place)),
            Err(problem) => Err(problem),
        };
        match document {
            Ok(document) => {
                self.facts
                    .absorbed
                    .extend((path != self.file.path()).then_some(path));
                document
            }
            Err(problem) => {
                self.facts.leave_unread_once("Serverless include", problem);
                None
            }
        }
    }
}

/// The position of the first such character that is in no inner variable.
fn outermost(text: &str, wanted: char) -> Option<usize> {
    let mut depth = 0;
    text.find(|c: char| {
        let is_found = c == wanted && depth == 0;
        depth += i32::from(c == '{') - i32::from(c == '}');
        is_found
    })
}
