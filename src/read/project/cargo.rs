//! `Cargo.toml`.

use super::lenient;
use super::manifest::ProjectFile;
use crate::facts::{Facts, Nature};
use crate::problem::Result;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::path;

pub const READER: Reader = Reader {
    name: "Cargo.toml",
    family: Family::Project,
    wants: |path| path::name(path) == "Cargo.toml",
    is_marked: |_, _| true,
    read,
};

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    let mut manifest = ProjectFile::new(file, "rust");
    let toml = lenient::toml(file, &mut manifest.facts);
    manifest.name(toml.at("package.name").text());
    manifest.describe(toml.at("package.description").text());
    for dependency in toml.get("dependencies").pairs() {
        let real_name = dependency.value.get("package").text();
        manifest.need(real_name.unwrap_or(&dependency.key), dependency.place());
        if let Some(folder) = dependency.value.get("path").text() {
            manifest.need_folder(folder);
        }
    }
    let has_main = neighbours.is_candidate(&path::child(file.folder(), "src/main.rs"));
    let is_virtual = toml.has("workspace") && !toml.has("package");
    manifest.raise_to(
        Nature::Program,
        has_main || toml.has("bin") || toml.at("package").has("default-run"),
    );
    manifest.raise_to(Nature::NoService, is_virtual);
    Ok(Some(manifest.finish(neighbours)))
}
