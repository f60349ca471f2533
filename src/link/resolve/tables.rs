//! The files of code by their paths, and their symbols by their names. These tables are kept from one
//! link to the next, and take in only the files that have changed.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::definition::{FileId, SymbolRef};
use super::dependencies::{CodeChanges, Dependency};
use super::projects::Projects;
use crate::facts::{Expr, Facts, Language, Summary, Symbol, SymbolId, SymbolKind};
use crate::link::collect::SummarizedFile;
use crate::text::{Text, path};

/// All that names are looked up in, but for the files themselves and the hierarchy of classes.
#[derive(Default)]
pub struct SymbolTables {
    /// What they were made from, in the order of the sources.
    sources: Vec<(Arc<Facts>, FileId)>,
    /// By file, its position among those.
    pub(super) source_of: Vec<u32>,
    pub(super) projects: Projects,
    /// By file.
    pub(super) project_of: Vec<usize>,
    /// By project, its first file; and then the number of all files.
    pub(super) first_files: Vec<FileId>,
    pub(super) by_path: HashMap<Arc<str>, FileId>,
    /// The files that lie directly in each folder. The folders above those are here too.
    pub(super) by_folder: HashMap<Box<str>, Vec<FileId>>,
    /// What is declared outside any function, by its name.
    pub(super) by_name: HashMap<Text, SymbolsOfName>,
    /// Every namespace that a file declares, with those around it.
    pub(super) namespaces: HashSet<(Language, Text)>,
    /// The namespaces that all files of a project import, by the project's position.
    pub(super) global_imports: HashMap<usize, Vec<Text>>,
    /// The types that may have bases, other parts or implementations, in order.
    pub(super) related_types: Vec<SymbolRef>,
}

/// The symbols with one name, in order.
#[derive(Clone, Default, PartialEq)]
pub(super) struct SymbolsOfName {
    /// Types, and whatever lies directly in a file or a namespace, each with that namespace.
    pub declared: Vec<(SymbolRef, Arc<str>)>,
    pub members: Vec<SymbolRef>,
}

/// A file that has changed, as it was and as it is.
struct EditedFile<'a, 'f> {
    id: FileId,
    old: &'a Summary,
    new: &'a SummarizedFile<'f>,
}

impl SymbolTables {
    /// Makes them those of `code`, and tells what that has changed.
    pub fn update(&mut self, code: &[SummarizedFile<'_>], projects: Projects) -> CodeChanges {
        let replaced = (projects == self.projects)
            .then(|| self.replace_sources(code))
            .flatten();
        let Some(replaced) = replaced else {
            // First, or two sets of tables would be in memory together.
            *self = Self::default();
            *self = Self::new(code, projects);
            return CodeChanges::Everything(code.len());
        };
        let edited = Vec::from_iter(replaced.iter().filter_map(|(old, position)| {
            Some(EditedFile {
                id: self.sources[*position].1,
                old: old.summary()?.0,
                new: &code[*position],
            })
        }));
        let changes = CodeChanges::Only {
            files: edited.iter().map(|file| file.id).collect(),
            dependencies: self.take_in(&edited),
        };
        replaced.into_par_iter().for_each(drop);
        changes
    }

    fn new(code: &[SummarizedFile<'_>], projects: Projects) -> Self {
        let placed = code.par_iter().enumerate();
        let mut order: Vec<_> = placed
            .map(|(position, file)| {
                (
                    projects.position_of(file.path()),
                    file.path(),
                    position as u32,
                )
            })
            .collect();
        order.par_sort_unstable();
        let first_file = |project| FileId(order.partition_point(|file| file.0 < project) as u32);
        let mut tables = Self {
            sources: code
                .iter()
                .map(|file| (file.facts.clone(), FileId(0)))
                .collect(),
            source_of: order.iter().map(|file| file.2).collect(),
            project_of: order.iter().map(|file| file.0).collect(),
            first_files: (0..=projects.len()).map(first_file).collect(),
            projects,
            ..Self::default()
        };
        for (id, (project, _, position)) in (0..).map(FileId).zip(order) {
            let file = &code[position as usize];
            tables.sources[position as usize].1 = id;
            tables.add_path(id, &file.places.file.file);
            tables.add_namespaces(project, file);
            tables.add_symbols(id, file);
        }
        for namesakes in tables.by_name.values_mut() {
            namesakes.declared.shrink_to_fit();
            namesakes.members.shrink_to_fit();
        }
        tables
    }

    /// Gives the facts that are no longer sources, each with its position. `None`, and no change, if
    /// anything but the symbols of files is different.
    fn replace_sources(&mut self, code: &[SummarizedFile<'_>]) -> Option<Vec<(Arc<Facts>, usize)>> {
        let pairs = self.sources.iter().zip(code).enumerate();
        let changed = pairs.filter(|(_, ((old, _), new))| !Arc::ptr_eq(old, new.facts));
        let changed = Vec::from_iter(changed.map(|(position, _)| position));
        let keeps_its_place =
            |&position: &usize| keeps_its_place(&self.sources[position].0, &code[position]);
        if code.len() != self.sources.len() || !changed.par_iter().all(keeps_its_place) {
            return None;
        }
        let replaced = changed.into_iter().map(|position| {
            (
                std::mem::replace(&mut self.sources[position].0, code[position].facts.clone()),
                position,
            )
        });
        Some(replaced.collect())
    }

    /// Gives what is different now.
    fn take_in(&mut self, edited: &[EditedFile<'_, '_>]) -> HashSet<Dependency> {
        let redeclared = edited
            .iter()
            .filter(|file| file.old.symbols != file.new.summary.symbols);
        let mut changed = self.replace_symbols(&Vec::from_iter(redeclared));
        for &EditedFile { id, old, new } in edited {
            let declares_otherwise =
                old.symbols != new.summary.symbols || old.bindings != new.summary.bindings;
            changed.extend(declares_otherwise.then_some(Dependency::Declarations(id)));
            changed.extend((old.calls != new.summary.calls).then_some(Dependency::Calls(id)));
        }
        changed
    }

    /// Gives the names that have other symbols now.
    fn replace_symbols(&mut self, edited: &[&EditedFile<'_, '_>]) -> HashSet<Dependency> {
        let ids = HashSet::from_iter(edited.iter().map(|file| file.id));
        let summaries = edited.iter().flat_map(|file| [file.old, file.new.summary]);
        let mut before: HashMap<&Text, SymbolsOfName> = HashMap::default();
        for (_, symbol) in summaries.flat_map(listed_symbols) {
            before.entry(&symbol.name).or_insert_with(|| {
                let namesakes = self.by_name.entry(symbol.name.clone()).or_default();
                let old = namesakes.clone();
                namesakes
                    .declared
                    .retain(|(symbol, _)| !ids.contains(&symbol.file));
                namesakes
                    .members
                    .retain(|symbol| !ids.contains(&symbol.file));
                old
            });
        }
        self.related_types
            .retain(|symbol| !ids.contains(&symbol.file));
        edited
            .iter()
            .for_each(|file| self.add_symbols(file.id, file.new));
        self.related_types.sort();
        let mut changed = HashSet::default();
        for (name, old) in before {
            let Some(mut new) = self.by_name.remove(name) else {
                continue;
            };
            new.declared.sort_by_key(|(symbol, _)| *symbol);
            new.members.sort();
            changed.extend((new != old).then(|| Dependency::on_name(name)));
            self.by_name
                .extend((new != SymbolsOfName::default()).then(|| (name.clone(), new)));
        }
        changed
    }

    fn add_path(&mut self, id: FileId, file: &Arc<str>) {
        self.by_path.insert(file.clone(), id);
        let folder = path::folder(file);
        if let Some(files) = self.by_folder.get_mut(folder) {
            return files.push(id);
        }
        for above in path::ancestors(folder).skip(1) {
            self.by_folder.entry(above.into()).or_default();
        }
        self.by_folder.insert(folder.into(), vec![id]);
    }

    fn add_namespaces(&mut self, project: usize, file: &SummarizedFile<'_>) {
        for name in namespaces_of(file.summary, file.path()) {
            let outer = name.match_indices('.').map(|(end, _)| &name[..end]);
            for namespace in outer.chain([name.as_str()]) {
                self.namespaces
                    .insert((file.summary.language.family(), namespace.into()));
            }
        }
        for module in global_imports_of(file.summary) {
            self.global_imports
                .entry(project)
                .or_default()
                .push(module.clone());
        }
    }

    fn add_symbols(&mut self, id: FileId, file: &SummarizedFile<'_>) {
        let summary = file.summary;
        // The symbols of one scope mostly follow each other.
        let mut last: Option<(SymbolId, Arc<str>)> = None;
        for (position, symbol) in listed_symbols(summary) {
            let namesakes = self.by_name.entry(symbol.name.clone()).or_default();
            let is_member = summary.symbols[symbol.parent.index()].kind.is_type()
                || symbol.kind == SymbolKind::Method;
            if is_member && !symbol.kind.is_type() {
                namesakes.members.push(id.symbol(position));
                continue;
            }
            last.take_if(|(scope, _)| *scope != symbol.parent);
            let (_, namespace) = last.get_or_insert_with(|| {
                (
                    symbol.parent,
                    summary
                        .qualified_name(symbol.parent, file.path())
                        .as_str()
                        .into(),
                )
            });
            namesakes
                .declared
                .push((id.symbol(position), namespace.clone()));
            if may_be_related(symbol, summary.language) {
                self.related_types.push(id.symbol(position));
            }
        }
    }
}

/// Whether a file is a version of another that adds the same to the tables, but for its symbols.
fn keeps_its_place(old: &Facts, new: &SummarizedFile<'_>) -> bool {
    old.summary().is_some_and(|(summary, places)| {
        *places.file.file == *new.path()
            && summary.language == new.summary.language
            && namespaces_of(summary, new.path()).eq(namespaces_of(new.summary, new.path()))
            && global_imports_of(summary).eq(global_imports_of(new.summary))
    })
}

fn opens_a_namespace(symbol: &Symbol) -> bool {
    matches!(symbol.kind, SymbolKind::Module | SymbolKind::Namespace)
}

fn namespaces_of<'s>(summary: &'s Summary, file: &'s str) -> impl Iterator<Item = Text> + 's {
    let symbols = summary.symbols_with_ids();
    symbols
        .filter(|(_, symbol)| opens_a_namespace(symbol))
        .map(move |(id, symbol)| match summary.language {
            Language::Go => symbol.name.clone(),
            _ => summary.qualified_name(id, file),
        })
}

fn global_imports_of(summary: &Summary) -> impl Iterator<Item = &Text> {
    summary
        .symbols
        .iter()
        .filter_map(|symbol| match symbol.declared_type() {
            Some(Expr::Imported { module, .. }) if symbol.name == Symbol::GLOBAL_IMPORT => {
                Some(module)
            }
            _ => None,
        })
}

/// Those that other files may find by their names.
fn listed_symbols(summary: &Summary) -> impl Iterator<Item = (SymbolId, &Symbol)> {
    summary.symbols_with_ids().filter(|(_, symbol)| {
        let is_unnamed = matches!(symbol.kind, SymbolKind::Alias | SymbolKind::Closure);
        let is_local =
            summary.symbols[symbol.parent.index()].kind.is_callable() && !symbol.kind.is_type();
        !opens_a_namespace(symbol) && !is_unnamed && !is_local
    })
}

/// C# has partial classes, Ruby can open one again, and Go's interfaces are implemented without a word.
fn may_be_related(symbol: &Symbol, language: Language) -> bool {
    symbol.kind.is_type()
        && (!symbol.bases().is_empty()
            || symbol.kind == SymbolKind::Extension
            || matches!(language, Language::CSharp | Language::Ruby | Language::Go))
}
