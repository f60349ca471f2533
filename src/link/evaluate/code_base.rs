//! The code that one component has, and the ways from a name to its values and its calls.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::facts::{Act, Binding, Expr, Fact, Facts, Invocation, Module};
use crate::graph::Basis;
use crate::link::collect::{Collected, Said};
use crate::link::homes::{Holdings, Homes};
use crate::text::{Text, has_word, path};

/// Files that stand for their folder when it is imported.
const FOLDER_FILES: [&str; 3] = ["index", "__init__", "mod"];

/// Every list has these, so a call of one does not lead to a library's method of that name.
const COLLECTION_METHODS: &str = "Add Remove Clear Contains Find Insert Count";

/// What one file of code says.
#[derive(Clone, Default)]
pub struct CodeFile<'f> {
    pub path: &'f str,
    pub module: Option<&'f Module>,
    pub bindings: Vec<Said<'f, Binding>>,
    invocations: Vec<Said<'f, Invocation>>,
    pub acts: Vec<Said<'f, Act>>,
}

impl<'f> CodeFile<'f> {
    fn of(facts: &'f Facts) -> Self {
        let basis = facts.basis;
        let mut file = Self::default();
        for (fact, place) in facts.iter() {
            file.path = &place.file;
            match fact {
                Fact::Holds(module) => file.module = Some(module),
                Fact::Binds(fact) => file.bindings.push(Said { fact, place, basis }),
                Fact::Invokes(fact) => file.invocations.push(Said { fact, place, basis }),
                Fact::Does(fact) if basis == Basis::Code => {
                    file.acts.push(Said { fact, place, basis })
                }
                _ => {}
            }
        }
        file
    }

    /// In Go, a folder is one module.
    pub fn shares_its_folder(&self) -> bool {
        self.path.ends_with(".go")
    }

    pub fn is_one_module_with(&self, other: &str) -> bool {
        self.path == other
            || self.shares_its_folder() && path::folder(self.path) == path::folder(other)
    }

    /// The path by which it is imported.
    fn module_path(&self) -> &'f str {
        if self.shares_its_folder() || FOLDER_FILES.contains(&path::stem(self.path)) {
            return path::folder(self.path);
        }
        path::without_extension(self.path)
    }
}

/// The files of each home.
#[derive(Clone)]
pub struct CodeFiles<'f>(HashMap<&'f str, Arc<Vec<CodeFile<'f>>>>);

impl<'f> CodeFiles<'f> {
    pub fn new(facts: &Collected<'f>, homes: &Homes) -> Self {
        let housed = facts.code.par_iter().filter_map(|facts| {
            let file = CodeFile::of(facts);
            Some((homes.folder_of(file.path)?, file))
        });
        let mut by_home: HashMap<&str, Vec<CodeFile<'f>>> = HashMap::default();
        for (home, file) in housed.collect::<Vec<_>>() {
            by_home.entry(home).or_default().push(file);
        }
        by_home
            .par_iter_mut()
            .for_each(|(_, files)| files.sort_by_key(|file| file.path));
        let shared = by_home.into_iter().map(|(home, all)| (home, Arc::new(all)));
        Self(shared.collect())
    }

    /// Puts a file in the place of its older self, and gives its home if it has one.
    pub fn replace(&mut self, facts: &'f Facts, homes: &Homes) -> Option<&'f str> {
        let file = CodeFile::of(facts);
        let home = homes.folder_of(file.path)?;
        let files = Arc::make_mut(self.0.get_mut(home)?);
        let old = files.iter_mut().find(|old| old.path == file.path)?;
        *old = file;
        Some(home)
    }

    fn at(&self, home: &str) -> &[CodeFile<'f>] {
        self.0.get(home).map_or(&[], |files| files)
    }
}

/// One component's own files and its libraries'.
#[derive(Default)]
pub struct CodeBase<'c, 'f> {
    /// The files whose acts are the component's.
    pub running: Vec<&'c CodeFile<'f>>,
    by_path: HashMap<&'f str, &'c CodeFile<'f>>,
    /// By the last part of the path by which they are imported.
    by_module: HashMap<&'f str, Vec<&'c CodeFile<'f>>>,
    definitions: HashMap<&'f str, Vec<&'c CodeFile<'f>>>,
    bindings: HashMap<&'f str, Vec<Said<'f, Binding>>>,
    containers: HashSet<&'f str>,
    bases: HashMap<&'f str, Vec<&'f str>>,
    heirs: HashMap<&'f str, Vec<&'f str>>,
    invocations: HashMap<&'f str, Vec<Said<'f, Invocation>>>,
}

impl<'c, 'f> CodeBase<'c, 'f> {
    pub fn new(files: &'c CodeFiles<'f>, holdings: &Holdings) -> Self {
        let mut code = Self::default();
        let mut own: Vec<&CodeFile<'f>> = holdings
            .folders
            .iter()
            .flat_map(|home| files.at(home))
            .collect();
        let borrowed: Vec<&CodeFile<'f>> = holdings
            .libraries
            .iter()
            .flat_map(|home| files.at(home))
            .collect();
        for file in own.iter().chain(&borrowed) {
            code.index(file);
        }
        let layers = holdings.layers.iter();
        let layers = layers.filter(|layer| !holdings.folders.contains(layer));
        own.extend(layers.flat_map(|layer| files.at(layer)));
        if let Some(entry) = &holdings.entry {
            own.extend(borrowed.iter().filter(|file| {
                file.module_path() == entry || path::without_extension(file.path) == entry
            }));
        }
        code.running = if borrowed.is_empty() {
            own
        } else {
            code.reached_from(own)
        };
        for file in code.running.clone() {
            code.index_calls(file);
        }
        code
    }

    fn index(&mut self, file: &'c CodeFile<'f>) {
        if self.by_path.insert(file.path, file).is_some() {
            return;
        }
        self.by_module
            .entry(path::name(file.module_path()))
            .or_default()
            .push(file);
        for name in file.module.iter().flat_map(|module| &module.defines) {
            self.definitions.entry(name).or_default().push(file);
        }
        for &binding in &file.bindings {
            let Binding {
                container,
                name,
                value,
            } = binding.fact;
            self.containers.insert(container);
            match value {
                Expr::Name(base) if name == Binding::BASE => {
                    self.bases.entry(container).or_default().push(base)
                }
                _ => self.bindings.entry(name).or_default().push(binding),
            }
        }
    }

    /// Only code that runs gives a parameter its values, or a base class its heirs.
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
                self.heirs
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
        self.bases.get(class)?.contains(&interface).then_some(class)
    }

    pub fn file(&self, path: &str) -> Option<&'c CodeFile<'f>> {
        self.by_path.get(path).copied()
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
        let candidates = self
            .by_module
            .get(path::name(wanted))
            .into_iter()
            .flatten()
            .copied();
        let fitting = candidates.filter(|file| {
            if is_relative {
                file.module_path() == wanted
            } else {
                may_be_imported_as(file, wanted, importer)
            }
        });
        best_by(fitting.collect(), |file| {
            (
                shared_ending(file.module_path(), wanted),
                path::shared_depth(file.path, importer),
            )
        })
    }

    /// The nearest files that define a class or a function.
    pub fn defining(&self, name: &str, user: &str) -> Vec<&'c CodeFile<'f>> {
        let files = self.definitions.get(name).cloned().unwrap_or_default();
        best_by(files, |file| path::shared_depth(file.path, user))
    }

    pub fn calls_method(&self, name: &Text) -> bool {
        let mut modules = self.running.iter().filter_map(|file| file.module);
        modules.any(|module| module.methods_called.binary_search(name).is_ok())
    }

    pub fn defines(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn is_container(&self, name: &str) -> bool {
        self.containers.contains(name) || self.heirs.contains_key(name)
    }

    /// Every value of a name, in any file and any class.
    pub fn bindings(&self, name: &str) -> &[Said<'f, Binding>] {
        self.bindings.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn invocations(&self, function: &str) -> &[Said<'f, Invocation>] {
        self.invocations.get(function).map_or(&[], Vec::as_slice)
    }

    /// The classes above a class, the nearest first.
    pub fn bases_of(&self, class: &str) -> Vec<&'f str> {
        relatives(&self.bases, class)
    }

    pub fn heirs_of(&self, class: &str) -> Vec<&'f str> {
        relatives(&self.heirs, class)
    }
}

fn relatives<'f>(steps: &HashMap<&'f str, Vec<&'f str>>, class: &str) -> Vec<&'f str> {
    const MAX_RELATIVES: usize = 64;
    let mut found: Vec<&str> = steps.get(class).cloned().unwrap_or_default();
    let mut next = 0;
    while let Some(relative) = found.get(next).filter(|_| found.len() < MAX_RELATIVES) {
        let onward = steps.get(relative).into_iter().flatten();
        found.extend(
            onward
                .filter(|other| !found.contains(other))
                .collect::<Vec<_>>(),
        );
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
