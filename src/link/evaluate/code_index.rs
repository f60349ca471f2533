//! The names that some files of code define, and the ways to the nearest that has one.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;

use super::code_files::{CodeFile, CodeFiles};
use crate::facts::{Binding, Expr};
use crate::link::collect::Located;
use crate::os::mutex::locked;
use crate::text::{Text, path};

/// A name is looked up in each of a component's indices, so it shares no more than this many.
const MAX_SHARED: usize = 8;

/// Something that stands in one file.
pub trait InFile: Copy {
    fn path(&self) -> &str;
}

impl InFile for &CodeFile<'_> {
    fn path(&self) -> &str {
        self.path
    }
}

impl InFile for Located<'_, Binding> {
    fn path(&self) -> &str {
        &self.place.file
    }
}

/// The names in some files. Each list is in the order of the files' paths.
#[derive(Default)]
pub struct CodeIndex<'c, 'f> {
    pub files: Vec<&'c CodeFile<'f>>,
    /// By each ending of the path by which they are imported.
    pub modules: HashMap<&'f str, Vec<&'c CodeFile<'f>>>,
    pub definitions: HashMap<&'f str, Vec<&'c CodeFile<'f>>>,
    pub bindings: HashMap<&'f str, Vec<Located<'f, Binding>>>,
    /// By their containers and their names.
    pub members: HashMap<&'f str, HashMap<&'f str, Vec<Located<'f, Binding>>>>,
    pub bases: HashMap<&'f str, Vec<&'f str>>,
}

impl<'c, 'f> CodeIndex<'c, 'f> {
    fn new(mut files: Vec<&'c CodeFile<'f>>) -> Self {
        files.sort_by_key(|file| file.path);
        let mut index = Self::default();
        for file in &files {
            index.add(file);
        }
        Self { files, ..index }
    }

    fn add(&mut self, file: &'c CodeFile<'f>) {
        for ending in endings(file.module_path()) {
            self.modules.entry(ending).or_default().push(file);
        }
        for name in file.module.iter().flat_map(|module| &module.defines) {
            self.definitions.entry(name).or_default().push(file);
        }
        for &binding in &file.bindings {
            let Binding {
                container,
                name,
                value,
            } = binding.fact;
            let members = self.members.entry(container).or_default();
            match value {
                Expr::Name(base) if name == Binding::BASE => {
                    self.bases.entry(container).or_default().push(base)
                }
                _ => {
                    self.bindings.entry(name).or_default().push(binding);
                    members.entry(name).or_default().push(binding);
                }
            }
        }
    }
}

/// An index that is made by whoever first needs it.
type AwaitedIndex<'c, 'f> = Arc<OnceLock<Arc<CodeIndex<'c, 'f>>>>;

/// The indices of the libraries, each made once for all the components that need it.
pub struct CodeShelf<'c, 'f> {
    pub files: &'c CodeFiles<'f>,
    libraries: Mutex<HashMap<&'c str, AwaitedIndex<'c, 'f>>>,
}

impl<'c, 'f> CodeShelf<'c, 'f> {
    pub fn new(files: &'c CodeFiles<'f>) -> Self {
        Self {
            files,
            libraries: Mutex::default(),
        }
    }

    /// One index for each of a component's largest libraries, and one for all its other code.
    pub fn indices_of(
        &self,
        mut own: Vec<&'c CodeFile<'f>>,
        mut libraries: Vec<&Text>,
    ) -> Vec<Arc<CodeIndex<'c, 'f>>> {
        libraries.sort_by_cached_key(|root| (Reverse(self.files.at(root).len()), *root));
        libraries.dedup();
        let (largest, others) = libraries.split_at(libraries.len().min(MAX_SHARED));
        own.extend(others.iter().flat_map(|root| self.files.at(root)));
        let mut indices = vec![CodeIndex::new(own).into()];
        indices.extend(largest.iter().filter_map(|root| self.library(root)));
        indices
    }

    /// `None` if it has no code.
    fn library(&self, root: &str) -> Option<Arc<CodeIndex<'c, 'f>>> {
        let (root, files) = self.files.root(root)?;
        let awaited = locked(&self.libraries).entry(root).or_default().clone();
        let index = awaited.get_or_init(|| CodeIndex::new(files.iter().collect()).into());
        Some(index.clone())
    }
}

/// `a/b/c`, `b/c` and `c`.
pub fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1))
}

/// Of things in the order of their paths, those whose paths start with a text.
pub fn starting_with<'t, T: InFile>(all: &'t [T], start: &str) -> &'t [T] {
    let rest = &all[all.partition_point(|own| own.path() < start)..];
    &rest[..rest.partition_point(|own| own.path().starts_with(start))]
}

/// Of things in the order of their paths, those of one file.
pub fn in_file<'t, T: InFile>(all: &'t [T], file: &str) -> &'t [T] {
    let rest = &all[all.partition_point(|own| own.path() < file)..];
    &rest[..rest.partition_point(|own| own.path() == file)]
}

/// Of things in the order of their paths, the wanted ones that share the most folders with a user.
pub fn nearest<T: InFile>(all: &[T], user: &str, is_wanted: impl Fn(&T) -> bool) -> Vec<T> {
    let wanted = |some: &[T]| Vec::from_iter(some.iter().copied().filter(&is_wanted));
    if all.len() < 2 {
        return wanted(all);
    }
    let folders = path::ancestors(user).map(|folder| starting_with(all, &format!("{folder}/")));
    let ever_wider = [in_file(all, user)].into_iter().chain(folders).chain([all]);
    let mut found = ever_wider.map(wanted);
    found.find(|some| !some.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    impl InFile for &str {
        fn path(&self) -> &str {
            self
        }
    }

    #[test]
    fn the_nearest_are_those_below_the_deepest_folder_that_has_any() {
        let all = ["a-b/x", "a/b/x", "a/b/y", "a/c/x", "a/cd/x", "z"];
        for (user, unwanted, expected) in [
            ("a/b/x", "", "a/b/x"),
            ("a/b/x", "a/b/x", "a/b/y"),
            ("a/b", "", "a/b/x a/b/y"),
            ("a/c/new", "", "a/c/x"),
            ("a/c/new", "a/c/x", "a/b/x a/b/y a/cd/x"),
            ("../other", "z", "a-b/x a/b/x a/b/y a/c/x a/cd/x"),
        ] {
            let found = nearest(&all, user, |own| *own != unwanted);
            assert_eq!(found.join(" "), expected, "{user} without {unwanted}");
        }
    }
}
