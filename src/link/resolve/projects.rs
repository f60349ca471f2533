//! The projects that files belong to, and which others each can see.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::facts::{ImportMap, Language};
use crate::link::collect::Collected;
use crate::link::ownership::{Libraries, Packages};
use crate::text::{Text, path};

/// A folder that is built as one: it has a project file, or an image is built from it.
#[derive(PartialEq)]
pub struct CodeProject {
    pub folder: Text,
    name: Option<Text>,
    /// A file says what it is called and what it needs.
    pub has_manifest: bool,
    /// The positions of the projects that it depends on, directly or not.
    pub libraries: Vec<usize>,
}

/// All projects, and what their files say of where imports lead.
#[derive(Default, PartialEq)]
pub struct Projects {
    all: Vec<CodeProject>,
    by_folder: HashMap<Text, usize>,
    /// The folders of Go modules and Rust crates, by the names that code imports them under.
    named: HashMap<(Language, Text), Vec<Text>>,
    /// By the folder for which they hold.
    pub path_aliases: HashMap<Text, Vec<ImportMap>>,
    /// By the name of the package.
    pub package_exports: HashMap<Text, Vec<ImportMap>>,
}

impl Projects {
    pub fn new<'f>(facts: &Collected<'f>, packages: &Packages<'f>) -> Self {
        let folders = project_folders(facts, packages);
        let by_folder =
            HashMap::from_iter(folders.iter().map(|&folder| Text::from(folder)).zip(0..));
        let libraries = Libraries::new(packages);
        let all = folders.into_par_iter().map(|folder| {
            let package = packages.at(folder);
            let needed = package
                .into_iter()
                .flat_map(|package| libraries.of(package));
            CodeProject {
                folder: folder.into(),
                name: package
                    .and_then(|package| package.stated(|stated| &stated.name))
                    .map(Text::from),
                has_manifest: package.is_some_and(|package| package.has_manifest()),
                libraries: needed
                    .filter_map(|library| by_folder.get(&library).copied())
                    .collect(),
            }
        });
        let mut projects = Self {
            all: all.collect(),
            by_folder,
            ..Self::default()
        };
        projects.note_names(facts);
        projects
    }

    fn note_names(&mut self, facts: &Collected<'_>) {
        for package in &facts.packages {
            let key = match (package.language.as_deref(), &package.name) {
                (Some("go"), Some(name)) => (Language::Go, name.clone()),
                (Some("rust"), Some(name)) => (Language::Rust, name.replace('-', "_").into()),
                _ => continue,
            };
            self.named
                .entry(key)
                .or_default()
                .push(package.folder.clone());
        }
        for map in facts.import_maps.iter().map(|located| located.fact) {
            match &map.within {
                Some(folder) => self.path_aliases.entry(folder.clone()),
                None => self.package_exports.entry(package_of(&map.pattern).into()),
            }
            .or_default()
            .push(map.clone());
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// The position of the project that holds a file.
    pub fn position_of(&self, file: &str) -> usize {
        let mut folders = path::ancestors(path::folder(file)).chain(["."]);
        let found = folders.find_map(|folder| self.by_folder.get(folder));
        found.copied().unwrap_or_default()
    }

    pub fn get(&self, position: usize) -> &CodeProject {
        &self.all[position]
    }

    /// The folder of the module or the crate with this name that is nearest to a file.
    pub fn folder_named(&self, language: Language, name: &str, user: &str) -> Option<&str> {
        let folders = self.named.get(&(language, name.into()))?;
        let above = path::ancestors(user).filter(|_| folders.len() > 1);
        let mut around = above.filter_map(|folder| Some(self.get(*self.by_folder.get(folder)?)));
        let own = around.find(|project| project.name.as_deref() == Some(name));
        let nearest = || {
            folders
                .iter()
                .max_by_key(|folder| path::shared_depth(folder, user))
        };
        own.map(|project| &project.folder)
            .or_else(nearest)
            .map(Text::as_str)
    }
}

/// In order. An image that is built inside a project is part of it.
fn project_folders<'f>(facts: &Collected<'f>, packages: &Packages<'f>) -> Vec<&'f str> {
    let has_manifest = |folder: &str| {
        packages
            .at(folder)
            .is_some_and(|package| package.has_manifest())
    };
    let builds = facts
        .declarations
        .iter()
        .filter_map(|declared| declared.fact.folder.as_deref());
    let all = packages.iter().map(|package| package.folder).chain(builds);
    let outermost =
        all.filter(|folder| has_manifest(folder) || !path::ancestors(folder).any(has_manifest));
    let mut folders = Vec::from_iter(outermost.chain(["."]));
    folders.sort_unstable();
    folders.dedup();
    folders
}

/// The package in a specifier such as `@scope/name/inner`.
pub fn package_of(specifier: &str) -> &str {
    let slashes = usize::from(specifier.starts_with('@'));
    let end = specifier.match_indices('/').nth(slashes);
    end.map_or(specifier, |(end, _)| &specifier[..end])
}
