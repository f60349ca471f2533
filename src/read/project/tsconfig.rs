//! `tsconfig.json` and `jsconfig.json`, for where their `paths` and `baseUrl` lead an import.

use jsonc_parser::ParseOptions;
use serde_json::Value;

use crate::facts::{Facts, ImportMap};
use crate::graph::Basis;
use crate::problem::{Problem, Result};
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::{self, Text, path};

pub const READER: Reader = Reader {
    name: "tsconfig.json",
    family: Family::Project,
    wants: |path| {
        let name = path::name(path);
        (name.starts_with("tsconfig.") || name.starts_with("jsconfig.")) && name.ends_with(".json")
    },
    is_marked: |_, _| true,
    read,
};

/// Files extend each other no further than this, unless they go round in a circle.
const MAX_EXTENDS: usize = 16;

/// The options that bear on imports, each with its paths relative to the project.
#[derive(Default)]
struct ImportOptions {
    base: Option<String>,
    /// With the folder of the file that has them, which counts if there is no base.
    paths: Option<(String, serde_json::Map<String, Value>)>,
}

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    let mut options = ImportOptions::default();
    options.take_from(file, neighbours, &mut (0..MAX_EXTENDS));
    let mut facts = Facts::new(Basis::Settings);
    if parse(file).is_none() {
        let problem = Problem::new(
            "it is not valid JSON, so its aliases are not followed",
            "mend it",
        );
        facts.leave_unread("tsconfig file", problem.at(&file.place));
    }
    let mut add = |pattern: &str, targets: Vec<Text>| {
        let within = Some(file.folder().into());
        facts.add(
            ImportMap {
                within,
                pattern: text::clean(pattern),
                targets,
            },
            &file.place,
        );
    };
    if let Some((folder, paths)) = &options.paths {
        let base = options.base.as_ref().unwrap_or(folder);
        for (pattern, targets) in paths {
            let targets = targets
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            add(
                pattern,
                targets
                    .map(|target| text::clean(&path::join(base, target)))
                    .collect(),
            );
        }
    }
    if let Some(base) = &options.base {
        add("*", vec![text::clean(&path::child(base, "*"))]);
    }
    Ok(Some(facts))
}

fn parse(file: &SourceFile) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(&file.text, &ParseOptions::default()).ok()
}

impl ImportOptions {
    /// Keeps what it has, since a file's own options win over those that it extends.
    fn take_from(
        &mut self,
        file: &SourceFile,
        neighbours: &dyn Neighbours,
        allowance: &mut impl Iterator,
    ) {
        let Some(json) = parse(file) else { return };
        let options = &json["compilerOptions"];
        let base = options["baseUrl"]
            .as_str()
            .map(|base| path::join(file.folder(), base));
        let paths = options["paths"]
            .as_object()
            .map(|paths| (file.folder().to_owned(), paths.clone()));
        self.base = self.base.take().or(base);
        self.paths = self.paths.take().or(paths);
        let extended = json["extends"]
            .as_array()
            .map_or(std::slice::from_ref(&json["extends"]), Vec::as_slice);
        for written in extended.iter().rev().filter_map(Value::as_str) {
            let path = path::join(file.folder(), written.trim_end_matches(".json")) + ".json";
            if written.starts_with('.')
                && allowance.next().is_some()
                && let Ok(Some(other)) = neighbours.file(&path)
            {
                self.take_from(&other, neighbours, allowance);
            }
        }
    }
}
