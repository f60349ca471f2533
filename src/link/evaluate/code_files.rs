//! What the files of code say, by their source roots.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::facts::{Binding, Effect, Fact, Facts, Invocation, Module};
use crate::graph::Basis;
use crate::link::collect::{Collected, Located};
use crate::link::source_roots::SourceRoots;
use crate::text::path;

/// Files that stand for their folder when it is imported.
const FOLDER_FILES: [&str; 3] = ["index", "__init__", "mod"];

/// What one file of code says.
#[derive(Clone, Default)]
pub struct CodeFile<'f> {
    pub path: &'f str,
    pub module: Option<&'f Module>,
    pub bindings: Vec<Located<'f, Binding>>,
    pub invocations: Vec<Located<'f, Invocation>>,
    pub stated_effects: Vec<Located<'f, Effect>>,
}

impl<'f> CodeFile<'f> {
    fn of(facts: &'f Facts) -> Self {
        let basis = facts.basis;
        let mut file = Self::default();
        for (fact, place) in facts.iter() {
            file.path = &place.file;
            match fact {
                Fact::Holds(module) => file.module = Some(module),
                Fact::Binds(fact) => file.bindings.push(Located { fact, place, basis }),
                Fact::Invokes(fact) => file.invocations.push(Located { fact, place, basis }),
                Fact::Does(fact) if basis == Basis::Code => {
                    file.stated_effects.push(Located { fact, place, basis })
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
    pub fn module_path(&self) -> &'f str {
        if self.shares_its_folder() || FOLDER_FILES.contains(&path::stem(self.path)) {
            return path::folder(self.path);
        }
        path::without_extension(self.path)
    }
}

/// The files of each source root.
#[derive(Clone)]
pub struct CodeFiles<'f>(HashMap<&'f str, Arc<Vec<CodeFile<'f>>>>);

impl<'f> CodeFiles<'f> {
    pub fn new(facts: &Collected<'f>, source_roots: &SourceRoots) -> Self {
        let housed = facts.code.par_iter().filter_map(|facts| {
            let file = CodeFile::of(facts);
            Some((source_roots.folder_of(file.path)?, file))
        });
        let mut by_root: HashMap<&str, Vec<CodeFile<'f>>> = HashMap::default();
        for (root, file) in housed.collect::<Vec<_>>() {
            by_root.entry(root).or_default().push(file);
        }
        by_root
            .par_iter_mut()
            .for_each(|(_, files)| files.sort_by_key(|file| file.path));
        let shared = by_root.into_iter().map(|(root, all)| (root, Arc::new(all)));
        Self(shared.collect())
    }

    pub fn at(&self, root: &str) -> &[CodeFile<'f>] {
        self.root(root).map_or(&[], |(_, files)| files)
    }

    /// A source root that has any files, with those.
    pub fn root(&self, root: &str) -> Option<(&str, &[CodeFile<'f>])> {
        let (root, files) = self.0.get_key_value(root)?;
        Some((root, files))
    }
}
