//! The symbols of all files, by path, by name and by namespace. Each lookup is noted as a dependency.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::definition::{Definition, FileId, Resolution, SymbolRef};
use super::dependencies::Dependency;
use super::file::CodeFile;
use super::projects::{CodeProject, Projects};
use super::tables::{SymbolTables, SymbolsOfName};
use crate::facts::{Language, Symbol, SymbolKind};
use crate::link::collect::SummarizedFile;
use crate::text::Text;

/// A class with its relatives, which are mostly few.
pub type Classes = SmallVec<[SymbolRef; 4]>;

/// Everything that names are looked up in.
pub struct SymbolIndex<'f> {
    pub(super) files: Vec<CodeFile<'f>>,
    pub(super) tables: &'f SymbolTables,
    pub projects: &'f Projects,
    pub(super) hierarchy: Hierarchy,
    /// For each class that has a base, itself and all above it, once that is asked.
    pub(super) ancestors: HashMap<SymbolRef, OnceLock<Classes>>,
}

/// How the classes hang together. A class that is declared in parts goes by its first.
#[derive(Clone, Default)]
pub struct Hierarchy {
    pub class_of_part: HashMap<SymbolRef, SymbolRef>,
    pub other_parts: HashMap<SymbolRef, Vec<SymbolRef>>,
    pub bases: HashMap<SymbolRef, Vec<Definition<'static>>>,
    pub subclasses: HashMap<SymbolRef, Vec<SymbolRef>>,
    /// The members of the other parts of each class, by name.
    pub added_members: HashMap<SymbolRef, HashMap<Text, Vec<SymbolRef>>>,
}

impl Hierarchy {
    /// The files whose classes have other relatives in the one than in the other.
    pub fn differences<'h>(&'h self, other: &'h Self) -> impl Iterator<Item = FileId> + 'h {
        differing(&self.class_of_part, &other.class_of_part)
            .chain(differing(&self.other_parts, &other.other_parts))
            .chain(differing(&self.bases, &other.bases))
            .chain(differing(&self.subclasses, &other.subclasses))
            .chain(differing(&self.added_members, &other.added_members))
    }
}

fn differing<'m, T: PartialEq>(
    one: &'m HashMap<SymbolRef, T>,
    other: &'m HashMap<SymbolRef, T>,
) -> impl Iterator<Item = FileId> + 'm {
    let changed = one
        .iter()
        .filter(|(class, value)| other.get(class) != Some(value));
    let new = other.keys().filter(|class| !one.contains_key(class));
    changed
        .map(|(class, _)| class)
        .chain(new)
        .map(|class| class.file)
}

impl<'f> SymbolIndex<'f> {
    /// `tables` are those of `code`. Its hierarchy is still empty.
    pub(super) fn of_files(code: &[SummarizedFile<'f>], tables: &'f SymbolTables) -> Self {
        let sources = tables.source_of.par_iter().enumerate();
        let files =
            sources.map(|(id, &source)| CodeFile::new(FileId(id as u32), &code[source as usize]));
        Self {
            files: files.collect(),
            tables,
            projects: &tables.projects,
            hierarchy: Hierarchy::default(),
            ancestors: HashMap::default(),
        }
    }

    pub fn file_ids(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn file(&self, id: FileId) -> &CodeFile<'f> {
        Dependency::Declarations(id).note();
        &self.files[id.index()]
    }

    pub fn file_at(&self, path: &str) -> Option<FileId> {
        self.tables.by_path.get(path).copied()
    }

    /// `None` if there is no code in the folder or below it.
    pub fn files_in(&self, folder: &str) -> Option<&[FileId]> {
        self.tables.by_folder.get(folder).map(Vec::as_slice)
    }

    pub fn symbol(&self, symbol: SymbolRef) -> &'f Symbol {
        self.file(symbol.file).symbol(symbol.id)
    }

    pub fn parent(&self, symbol: SymbolRef) -> SymbolRef {
        symbol.file.symbol(self.symbol(symbol).parent)
    }

    pub fn children(&self, parent: SymbolRef) -> impl Iterator<Item = SymbolRef> {
        let children = self.file(parent.file).children(parent.id);
        children.map(move |id| parent.file.symbol(id))
    }

    /// The symbols that code can name in one scope of one file.
    pub fn named(&self, parent: SymbolRef, name: &str) -> impl Iterator<Item = SymbolRef> {
        let named = self.file(parent.file).named(parent.id, name);
        named.map(move |id| parent.file.symbol(id))
    }

    pub fn has_namespace(&self, language: Language, name: &str) -> bool {
        self.tables
            .namespaces
            .contains(&(language.family(), name.into()))
    }

    pub fn global_imports(&self, file: FileId) -> &'f [Text] {
        let imports = self
            .tables
            .global_imports
            .get(&self.tables.project_of[file.index()]);
        imports.map_or(&[], Vec::as_slice)
    }

    /// Each folder that has code, with the files that lie directly in it.
    pub fn folders(&self) -> impl Iterator<Item = (&'f str, &'f [FileId])> + use<'f> {
        self.tables
            .by_folder
            .iter()
            .map(|(folder, files)| (&**folder, files.as_slice()))
    }

    pub fn project(&self, file: FileId) -> &'f CodeProject {
        self.projects.get(self.tables.project_of[file.index()])
    }

    pub fn libraries(&self, file: FileId) -> impl Iterator<Item = &'f CodeProject> {
        self.project(file)
            .libraries
            .iter()
            .map(|&library| self.projects.get(library))
    }

    /// The files of a file's own project, and then those of each of its libraries.
    fn visible_files(&self, user: FileId) -> impl Iterator<Item = Range<FileId>> {
        let own = self.tables.project_of[user.index()];
        let projects = std::iter::once(own).chain(self.project(user).libraries.iter().copied());
        projects
            .map(|project| self.tables.first_files[project]..self.tables.first_files[project + 1])
    }

    fn namesakes(&self, name: &str) -> Option<&'f SymbolsOfName> {
        Dependency::on_name(name).note();
        self.tables.by_name.get(name)
    }

    /// What a file gets for a name in the namespaces that pass a test: that of its own project, or
    /// else of its libraries. One in a project that it is not known to depend on is a guess.
    pub fn declared(
        &self,
        name: &str,
        user: FileId,
        is_in_scope: impl Fn(&str) -> bool,
    ) -> Resolution<'f> {
        let Some(namesakes) = self.namesakes(name) else {
            return Resolution::default();
        };
        let fitting = |all: &[(SymbolRef, Arc<str>)]| -> Vec<SymbolRef> {
            let fitting = all.iter().filter(|(symbol, namespace)| {
                is_in_scope(namespace)
                    && self.can_reference(symbol.file, user)
                    && self.symbol(*symbol).kind != SymbolKind::Extension
            });
            fitting.map(|(symbol, _)| *symbol).collect()
        };
        let projects = self.visible_files(user);
        let mut visible =
            projects.map(|project| fitting(within(&namesakes.declared, &project, |entry| entry.0)));
        if let Some(found) = visible.find(|found| !found.is_empty()) {
            return Resolution::of_symbols(found);
        }
        let elsewhere = fitting(&namesakes.declared);
        let is_only_one = elsewhere
            .iter()
            .all(|other| other.file == elsewhere[0].file);
        Resolution::of_symbols(elsewhere.into_iter().filter(|_| is_only_one)).guessed_if(true)
    }

    /// All that has a name in a file's own project and in its libraries, members too.
    pub fn visible(&self, name: &str, user: FileId) -> Vec<SymbolRef> {
        self.each_visible(name, user).collect()
    }

    pub fn sees(&self, name: &str, user: FileId) -> bool {
        self.each_visible(name, user).next().is_some()
    }

    fn each_visible(&self, name: &str, user: FileId) -> impl Iterator<Item = SymbolRef> {
        let found = self.namesakes(name).into_iter().flat_map(move |namesakes| {
            let projects = self.visible_files(user);
            projects.flat_map(|project| {
                let declared = within(&namesakes.declared, &project, |entry| entry.0).iter();
                let members = within(&namesakes.members, &project, |member| *member).iter();
                declared.map(|entry| entry.0).chain(members.copied())
            })
        });
        found.filter(move |symbol| self.can_reference(symbol.file, user))
    }

    /// What a file can see of a name, or else all that any project declares by it.
    pub fn anywhere(&self, name: &str, user: FileId) -> Vec<SymbolRef> {
        let mut found = self.visible(name, user);
        if found.is_empty() {
            let declared = self
                .namesakes(name)
                .into_iter()
                .flat_map(|all| &all.declared);
            found.extend(
                declared
                    .map(|entry| entry.0)
                    .filter(|symbol| self.can_reference(symbol.file, user)),
            );
        }
        found
    }

    /// Whether code in the one file can name what the other declares. No edit changes a file's language.
    fn can_reference(&self, one: FileId, other: FileId) -> bool {
        self.files[one.index()].language().family() == self.files[other.index()].language().family()
    }
}

/// Of things in the order of their files, those in one project.
fn within<'t, T>(all: &'t [T], files: &Range<FileId>, symbol: impl Fn(&T) -> SymbolRef) -> &'t [T] {
    let rest = &all[all.partition_point(|item| symbol(item).file < files.start)..];
    &rest[..rest.partition_point(|item| symbol(item).file < files.end)]
}
