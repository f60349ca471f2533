//! The projects that files belong to, and which others each can see.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::definition::FileId;
use crate::facts::{ImportMap, Language};
use crate::link::collect::Collected;
use crate::link::ownership::{Libraries, Packages};
use crate::text::{Text, path};

/// A folder that is built as one: it has a project file, or an image is built from it.
pub struct CodeProject<'f> {
    pub folder: &'f str,
    pub files: Range<FileId>,
    /// The positions of the projects that it depends on, directly or not.
    libraries: OnceLock<Vec<usize>>,
}

/// All projects, and what their files say of where imports lead.
pub struct Projects<'f> {
    all: Vec<CodeProject<'f>>,
    by_folder: HashMap<&'f str, usize>,
    packages: &'f Packages<'f>,
    libraries: Libraries<'f, 'f>,
    /// The folders of Go modules and Rust crates, by the names that code imports them under.
    named: HashMap<(Language, Text), Vec<&'f str>>,
    /// By the folder for which they hold.
    pub path_aliases: HashMap<&'f str, Vec<&'f ImportMap>>,
    /// By the name of the package.
    pub package_exports: HashMap<&'f str, Vec<&'f ImportMap>>,
}

impl<'f> Projects<'f> {
    pub fn new(facts: &Collected<'f>, packages: &'f Packages<'f>) -> Self {
        let manifests = packages.iter().filter(|package| package.has_manifest());
        let mut by_folder = HashMap::from_iter(manifests.map(|package| (package.folder, 0)));
        // An image that is built inside a project is part of it.
        let images = packages.iter().map(|package| package.folder);
        let builds = facts
            .declarations
            .iter()
            .filter_map(|declared| declared.fact.folder.as_deref());
        let mut others: Vec<&str> = images.chain(builds).collect();
        others.retain(|folder| !path::ancestors(folder).any(|above| by_folder.contains_key(above)));
        let mut folders: Vec<&str> = by_folder
            .keys()
            .copied()
            .chain(others)
            .chain(["."])
            .collect();
        folders.sort_unstable();
        folders.dedup();
        by_folder = folders.iter().copied().zip(0..).collect();
        let all = folders.into_iter().map(|folder| CodeProject {
            folder,
            files: FileId(0)..FileId(0),
            libraries: OnceLock::new(),
        });
        let mut projects = Self {
            all: all.collect(),
            by_folder,
            packages,
            libraries: Libraries::new(packages),
            named: HashMap::default(),
            path_aliases: HashMap::default(),
            package_exports: HashMap::default(),
        };
        projects.note_names(facts);
        projects
    }

    fn note_names(&mut self, facts: &Collected<'f>) {
        for package in &facts.packages {
            let key = match (package.language.as_deref(), &package.name) {
                (Some("go"), Some(name)) => (Language::Go, name.clone()),
                (Some("rust"), Some(name)) => (Language::Rust, name.replace('-', "_").into()),
                _ => continue,
            };
            self.named
                .entry(key)
                .or_default()
                .push(&package.fact.folder);
        }
        for map in facts.import_maps.iter().map(|located| located.fact) {
            match &map.within {
                Some(folder) => self.path_aliases.entry(folder),
                None => self.package_exports.entry(package_of(&map.pattern)),
            }
            .or_default()
            .push(map);
        }
    }

    /// The position of the project that holds a file.
    pub fn position_of(&self, file: &str) -> usize {
        let mut folders = path::ancestors(path::folder(file)).chain(["."]);
        let found = folders.find_map(|folder| self.by_folder.get(folder));
        found.copied().unwrap_or_default()
    }

    /// Files must be added in the order of their projects.
    pub fn add_file(&mut self, project: usize, file: FileId) {
        let files = &mut self.all[project].files;
        if files.start == files.end {
            files.start = file;
        }
        files.end = FileId(file.0 + 1);
    }

    pub fn get(&self, position: usize) -> &CodeProject<'f> {
        &self.all[position]
    }

    pub fn libraries_of(&self, position: usize) -> impl Iterator<Item = &CodeProject<'f>> {
        let project = &self.all[position];
        let libraries = project.libraries.get_or_init(|| {
            let package = self.packages.at(project.folder).into_iter();
            let folders = package.flat_map(|package| self.libraries.of(package));
            folders
                .filter_map(|folder| self.by_folder.get(folder.as_str()).copied())
                .collect()
        });
        libraries.iter().map(|&library| &self.all[library])
    }

    /// The folder of the module or the crate with this name that is nearest to a file.
    pub fn folder_named(&self, language: Language, name: &str, user: &str) -> Option<&'f str> {
        let folders = self.named.get(&(language, name.into()))?;
        let around =
            path::ancestors(user).find(|above| folders.len() > 1 && self.is_named(above, name));
        let around = around.and_then(|folder| Some(self.all[*self.by_folder.get(folder)?].folder));
        around.or_else(|| {
            folders
                .iter()
                .copied()
                .max_by_key(|folder| path::shared_depth(folder, user))
        })
    }

    fn is_named(&self, folder: &str, name: &str) -> bool {
        let package = self.packages.at(folder);
        package.is_some_and(|package| package.stated(|stated| &stated.name) == Some(name))
    }

    /// Whether a file lies in a project that has a name of its own.
    pub fn has_manifest(&self, position: usize) -> bool {
        let package = self.packages.at(self.all[position].folder);
        package.is_some_and(|package| package.has_manifest())
    }
}

/// The package in a specifier such as `@scope/name/inner`.
pub fn package_of(specifier: &str) -> &str {
    let slashes = usize::from(specifier.starts_with('@'));
    let end = specifier.match_indices('/').nth(slashes);
    end.map_or(specifier, |(end, _)| &specifier[..end])
}
