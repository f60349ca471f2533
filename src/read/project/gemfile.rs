//! Bundler's `Gemfile`.

use super::frameworks::matches_any;
use super::manifest::ProjectFile;
use crate::facts::{Facts, Nature};
use crate::problem::Result;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::path;

pub const READER: Reader = Reader {
    name: "Gemfile",
    family: Family::Project,
    wants: |path| path::name(path) == "Gemfile",
    is_marked: |_, _| true,
    read,
};

/// Servers and workers that are no frameworks.
const RUNNERS: &str = "puma unicorn thin falcon grpc sidekiq resque sneakers karafka racecar";

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    let mut manifest = ProjectFile::new(file, "ruby");
    let mut is_in_side_group = false;
    let mut is_a_gem = false;
    for (index, line) in file.text.lines().enumerate() {
        let code = line.split('#').next().unwrap_or(line);
        match code.trim_start().split([' ', '(']).next() {
            Some("group") => is_in_side_group = names_side_group(code),
            Some("end") if code.starts_with("end") => is_in_side_group = false,
            Some("gemspec") => is_a_gem = true,
            Some("gem") if !is_in_side_group && !names_side_group(code) => {
                let name = first_string(code).unwrap_or_default();
                manifest.need(name, file.place.at(index + 1, 0));
                if let Some(folder) = code.split("path:").nth(1).and_then(first_string) {
                    manifest.need_folder(folder);
                }
            }
            _ => {}
        }
    }
    let runs =
        manifest.framework().is_some() || manifest.needs_any(|name| matches_any(name, RUNNERS));
    manifest.raise_to(Nature::Program, runs && !is_a_gem);
    Ok(Some(manifest.finish(neighbours)))
}

fn first_string(code: &str) -> Option<&str> {
    code.split(['"', '\'']).nth(1)
}

fn names_side_group(code: &str) -> bool {
    code.split_once("group").is_some_and(|(_, groups)| {
        (groups.contains("development") || groups.contains("test"))
            && !groups.contains("production")
    })
}
