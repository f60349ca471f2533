//! A .NET Aspire AppHost: the C# program that declares the others, and what each refers to.

mod catalog;
mod model;
mod program;

use std::sync::{Arc, LazyLock};

use model::AppModel;
use program::{CSharpFile, Interpreter};
use regex::Regex;

use crate::facts::{Facts, Platform, Realm};
use crate::problem::{Problem, Result};
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::{fixed_regex, path};

pub const READER: Reader = Reader {
    name: "Aspire AppHost",
    family: Family::Deploy,
    wants: |path| path::extension(path) == "cs",
    is_marked: |_, start| start.contains("DistributedApplication.CreateBuilder("),
    read,
};

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    if !(READER.is_marked)(file.path(), &file.text) {
        return Ok(None);
    }
    let Some(main) = CSharpFile::parse(file) else {
        let mut facts = Facts::default();
        let cause = "it is larger than 1 MiB, or too far from valid to parse";
        let problem = Problem::new(cause, "check that the AppHost builds");
        facts.leave_unread("Aspire AppHost", problem.at(&file.place));
        return Ok(Some(facts));
    };
    // Extension methods often hold a part of the model.
    let mut others = files_beside(file, "**/*.cs", neighbours);
    others.retain(|other| other.path() != file.path() && other.text.contains("Builder"));
    let others: Vec<CSharpFile<'_>> = others
        .iter()
        .filter_map(|other| CSharpFile::parse(other))
        .collect();
    let realm = Realm::new(Platform::AppHost, file.folder());
    let mut model = AppModel::new(realm, referenced_projects(file, neighbours));
    Interpreter::run(&main, &others, &mut model);
    Ok(Some(model.finish()))
}

fn files_beside(
    file: &SourceFile,
    glob: &str,
    neighbours: &dyn Neighbours,
) -> Vec<Arc<SourceFile>> {
    // An AppHost of a single file may lie at the top, above all the services' code.
    let glob = match file.folder() {
        "." => glob.trim_start_matches("**/"),
        _ => glob,
    };
    let paths = neighbours.matching(&path::child(file.folder(), glob));
    paths
        .unwrap_or_default()
        .iter()
        .filter_map(|path| neighbours.file(path).ok().flatten())
        .collect()
}

/// The paths of the project files that the AppHost's own refers to.
fn referenced_projects(file: &SourceFile, neighbours: &dyn Neighbours) -> Vec<String> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r#"<ProjectReference\s[^>]*?Include="([^"]+)""#));
    let mut paths = Vec::new();
    for project in files_beside(file, "*.csproj", neighbours) {
        for found in REFERENCE.captures_iter(&project.text) {
            paths.push(path::join(file.folder(), &found[1].replace('\\', "/")));
        }
    }
    paths
}
