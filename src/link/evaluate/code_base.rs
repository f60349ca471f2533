//! The code that one component has, and the ways from a name to its values and its calls.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::code_files::CodeFile;
use super::code_index::{CodeIndex, CodeShelf, InFile, endings, in_file, nearest, starting_with};
use crate::facts::{Binding, Expr, Invocation};
use crate::link::collect::Located;
use crate::link::source_roots::CodeRoots;
use crate::text::{Text, has_word, path};

/// Every list has these, so a call of one does not lead to a library's method of that name.
const COLLECTION_METHODS: &str = "Add Remove Clear Contains Find Insert Count";

/// One component's own files and its libraries'.
#[derive(Default)]
pub struct CodeBase<'c, 'f> {
    /// The files whose effects are the component's.
    pub running: Vec<&'c CodeFile<'f>>,
    indices: Vec<Arc<CodeIndex<'c, 'f>>>,
    subclasses: HashMap<&'f str, Vec<&'f str>>,
    invocations: HashMap<&'f str, Vec<Located<'f, Invocation>>>,
}

impl<'c, 'f> CodeBase<'c, 'f> {
    pub fn new(shelf: &CodeShelf<'c, 'f>, roots: &CodeRoots) -> Self {
        let is_foreign = |root: &&Text| !roots.folders.contains(root);
        let folders = roots.folders.iter();
        let mut own = Vec::from_iter(folders.flat_map(|root| shelf.files.at(root)));
        let libraries = Vec::from_iter(roots.libraries.iter().filter(is_foreign));
        let has_libraries = libraries
            .iter()
            .any(|root| !shelf.files.at(root).is_empty());
        let mut code = Self {
            indices: shelf.indices_of(own.clone(), libraries),
            ..Self::default()
        };

        let layers = roots.layers.iter().filter(is_foreign);
        own.extend(layers.flat_map(|layer| shelf.files.at(layer)));
        own.extend(roots.entry.iter().flat_map(|entry| code.starting_at(entry)));
        code.running = if has_libraries {
            code.reached_from(own)
        } else {
            own
        };
        for file in code.running.clone() {
            code.index_calls(file);
        }
        code
    }

    /// The files of a path without an extension.
    fn starting_at(&self, entry: &str) -> Vec<&'c CodeFile<'f>> {
        let start = if entry == "." { "" } else { entry };
        let near = self
            .indices
            .iter()
            .flat_map(|index| starting_with(&index.files, start));
        let files = near.filter(|file| {
            file.module_path() == entry || path::without_extension(file.path) == entry
        });
        files.copied().collect()
    }

    /// Only code that runs gives a parameter its values, or a base class its subclasses.
    fn index_calls(&mut self, file: &'c CodeFile<'f>) {
        for &invocation in &file.invocations {
            self.invocations
                .entry(&invocation.fact.function)
                .or_default()
                .push(invocation);
        }
        for binding in file
            .bindings
            .iter()
            .filter(|binding| binding.name == Binding::BASE)
        {
            if let Expr::Name(base) = &binding.fact.value {
                self.subclasses
                    .entry(base)
                    .or_default()
                    .push(&binding.fact.container);
            }
        }
    }

    /// The files themselves, and all that their imports and their mentions lead to.
    fn reached_from(&self, mut files: Vec<&'c CodeFile<'f>>) -> Vec<&'c CodeFile<'f>> {
        let mut seen: HashSet<&str> = files.iter().map(|file| file.path).collect();
        let mut next = 0;
        while let Some(&file) = files.get(next) {
            next += 1;
            let Some(module) = file.module else { continue };
            let imported = module
                .imports
                .iter()
                .flat_map(|name| self.imported(name, file.path));
            // Go's imports say it all, and its names are short.
            let names = module.mentions.iter().filter(|_| !file.shares_its_folder());
            let mentioned = names
                .filter(|name| !has_word(COLLECTION_METHODS, name))
                .flat_map(|name| [name.as_str()].into_iter().chain(self.implementation(name)))
                .flat_map(|name| self.defining(name, file.path));
            let onward: Vec<&CodeFile<'f>> = imported.chain(mentioned).collect();
            files.extend(onward.into_iter().filter(|other| seen.insert(other.path)));
        }
        files
    }

    /// By .NET's convention, `Stock` is what is injected for `IStock`.
    fn implementation<'n>(&self, interface: &'n str) -> Option<&'n str> {
        let class = interface.strip_prefix('I')?;
        self.parents_of(class).contains(&interface).then_some(class)
    }

    pub fn file(&self, path: &str) -> Option<&'c CodeFile<'f>> {
        let mut indices = self.indices.iter();
        indices.find_map(|index| in_file(&index.files, path).first().copied())
    }

    /// The files that an import means: those whose paths end most like it, and then the nearest.
    pub fn imported(&self, module: &str, importer: &str) -> Vec<&'c CodeFile<'f>> {
        let is_relative =
            module.starts_with("./") || module.starts_with("../") || matches!(module, "." | "..");
        let written = match module {
            _ if is_relative => path::join(path::folder(importer), module),
            _ if module.contains('/') => module.to_owned(),
            _ => module.replace(['.', '\\', ':'], "/"),
        };
        let wanted = [".js", ".ts", ".mjs", ".cjs", ".jsx", ".php", "/index"]
            .iter()
            .fold(written.as_str(), |rest, ending| {
                rest.strip_suffix(ending).unwrap_or(rest)
            });
        if is_relative {
            return self.nearest(
                |index| index.modules.get(wanted),
                importer,
                |file| file.module_path() == wanted,
            );
        }
        let files = self.ending_most_like(wanted, importer);
        best_by(files, |file| {
            (
                shared_ending(file.module_path(), wanted),
                path::shared_depth(file.path, importer),
            )
        })
    }

    /// The best of each index.
    fn ending_most_like(&self, wanted: &str, importer: &str) -> Vec<&'c CodeFile<'f>> {
        let is_importable = |file: &&CodeFile<'f>| may_be_imported_as(file, wanted, importer);
        let tidy = Vec::from_iter(path::parts(wanted)).join("/");
        let mut found = Vec::new();
        for index in &self.indices {
            let Some(alike) = endings(&tidy).find_map(|ending| index.modules.get(ending)) else {
                continue;
            };
            // All of them end alike, and only in Go does more than that count.
            if importer.ends_with(".go") || alike.first().is_some_and(is_importable) {
                found.extend(nearest(alike, importer, is_importable));
            }
        }
        found
    }

    /// Of a list that each index has, the wanted things that share the most folders with a user.
    fn nearest<'i, T: InFile + 'i>(
        &'i self,
        list: impl Fn(&'i CodeIndex<'c, 'f>) -> Option<&'i Vec<T>>,
        user: &str,
        is_wanted: impl Fn(&T) -> bool,
    ) -> Vec<T> {
        let lists = self.indices.iter().filter_map(|index| list(index));
        let found = lists.flat_map(|all| nearest(all, user, &is_wanted));
        best_by(found.collect(), |own| path::shared_depth(own.path(), user))
    }

    /// The nearest files that define a class or a function.
    pub fn defining(&self, name: &str, user: &str) -> Vec<&'c CodeFile<'f>> {
        self.nearest(|index| index.definitions.get(name), user, |_| true)
    }

    pub fn calls_method(&self, name: &Text) -> bool {
        let mut modules = self.running.iter().filter_map(|file| file.module);
        modules.any(|module| module.methods_called.binary_search(name).is_ok())
    }

    pub fn defines(&self, name: &str) -> bool {
        self.indices
            .iter()
            .any(|index| index.definitions.contains_key(name))
    }

    pub fn is_container(&self, name: &str) -> bool {
        self.subclasses.contains_key(name)
            || self
                .indices
                .iter()
                .any(|index| index.members.contains_key(name))
    }

    /// Every value of a name, in any file and any class.
    pub fn bindings(&self, name: &str) -> impl Iterator<Item = Located<'f, Binding>> {
        let lists = self
            .indices
            .iter()
            .filter_map(move |index| index.bindings.get(name));
        lists.flatten().copied()
    }

    pub fn bindings_in(&self, file: &str, name: &str) -> Vec<Located<'f, Binding>> {
        let lists = self
            .indices
            .iter()
            .filter_map(|index| index.bindings.get(name));
        lists.flat_map(|all| in_file(all, file)).copied().collect()
    }

    pub fn nearest_bindings(
        &self,
        name: &str,
        user: &str,
        is_wanted: impl Fn(&Located<'f, Binding>) -> bool,
    ) -> Vec<Located<'f, Binding>> {
        self.nearest(|index| index.bindings.get(name), user, is_wanted)
    }

    /// The values of a class's member, from the nearest class of that name.
    pub fn members(&self, class: &str, name: &str, user: &str) -> Vec<Located<'f, Binding>> {
        self.nearest(|index| index.members.get(class)?.get(name), user, |_| true)
    }

    pub fn invocations(&self, function: &str) -> &[Located<'f, Invocation>] {
        self.invocations.get(function).map_or(&[], Vec::as_slice)
    }

    /// The classes above a class, the nearest first.
    pub fn bases_of(&self, class: &str) -> Vec<&'f str> {
        relatives(class, |own| self.parents_of(own))
    }

    pub fn subclasses_of(&self, class: &str) -> Vec<&'f str> {
        relatives(class, |own| {
            self.subclasses.get(own).cloned().unwrap_or_default()
        })
    }

    fn parents_of(&self, class: &str) -> Vec<&'f str> {
        let lists = self
            .indices
            .iter()
            .filter_map(|index| index.bases.get(class));
        lists.flatten().copied().collect()
    }
}

fn relatives<'f>(class: &str, step: impl Fn(&str) -> Vec<&'f str>) -> Vec<&'f str> {
    const MAX_RELATIVES: usize = 64;
    let mut found = step(class);
    let mut next = 0;
    while let Some(relative) = found.get(next).filter(|_| found.len() < MAX_RELATIVES) {
        let mut onward = step(relative);
        onward.retain(|other| !found.contains(other));
        found.extend(onward);
        next += 1;
    }
    found
}

/// `redis` in JavaScript, or `github.com/go-redis/redis` in Go, is not the file of that name.
fn may_be_imported_as(file: &CodeFile<'_>, wanted: &str, importer: &str) -> bool {
    let shared = shared_ending(file.module_path(), wanted);
    let own_parts = path::parts(wanted)
        .filter(|part| !matches!(*part, "@" | "~" | "$lib" | "crate" | "super"))
        .count();
    match path::extension(importer).as_str() {
        "go" => {
            shared > 1
                || path::shared_depth(path::folder(file.module_path()), importer)
                    == path::parts(path::folder(file.module_path())).count()
        }
        "py" | "rb" | "rs" => shared == own_parts,
        _ => wanted.contains('/') && (shared == own_parts || shared > 1),
    }
}

fn shared_ending(one: &str, other: &str) -> usize {
    let pairs = path::parts(one).rev().zip(path::parts(other).rev());
    pairs.take_while(|(one, other)| one == other).count()
}

/// All that have the greatest key.
pub fn best_by<T, K: Ord>(mut items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    if let Some(best) = items.iter().map(&key).max() {
        items.retain(|item| key(item) == best);
    }
    items
}
