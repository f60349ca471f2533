//! What the files of code say, by their homes.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::facts::{Act, Binding, Fact, Facts, Invocation, Module};
use crate::graph::Basis;
use crate::link::collect::{Collected, Said};
use crate::link::homes::Homes;
use crate::text::path;

/// Files that stand for their folder when it is imported.
const FOLDER_FILES: [&str; 3] = ["index", "__init__", "mod"];

/// What one file of code says.
#[derive(Clone, Default)]
pub struct CodeFile<'f> {
    pub path: &'f str,
    pub module: Option<&'f Module>,
    pub bindings: Vec<Said<'f, Binding>>,
    pub invocations: Vec<Said<'f, Invocation>>,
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
    pub fn module_path(&self) -> &'f str {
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

    pub fn at(&self, home: &str) -> &[CodeFile<'f>] {
        self.home(home).map_or(&[], |(_, files)| files)
    }

    /// A home that has any files, with those.
    pub fn home(&self, home: &str) -> Option<(&str, &[CodeFile<'f>])> {
        let (home, files) = self.0.get_key_value(home)?;
        Some((home, files))
    }
}
