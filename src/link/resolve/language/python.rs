//! Python: a module is a file or a folder below a root of the import path. The roots are the
//! folders around the importer and those of its project's libraries.

use super::NameRules;
use crate::link::resolve::{Definition, Resolution, Resolver, SymbolIndex, SymbolRef};
use crate::text::path;

const PACKAGE_FILE: &str = "__init__.py";

/// The rules of Python.
pub struct Python;

impl NameRules for Python {
    fn in_scope<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        resolver.reexported(scope, name)
    }

    fn module<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        dotted: &str,
        user: SymbolRef,
    ) -> Resolution<'f> {
        resolver.module_by_path(dotted, user, find_module)
    }

    fn in_module<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        module: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        let file = resolver.index.file(module.file);
        resolver
            .reexported(module, name)
            .or_else(|| match path::name(file.path) {
                PACKAGE_FILE => self.in_namespace(resolver, file.folder(), name, module),
                _ => Resolution::default(),
            })
    }

    fn in_namespace<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        folder: &str,
        name: &str,
        _: SymbolRef,
    ) -> Resolution<'f> {
        at(resolver.index, &path::child(folder, name))
    }

    fn has_decorators(&self) -> bool {
        true
    }
}

fn find_module<'f>(index: &SymbolIndex<'f>, dotted: &str, user: SymbolRef) -> Resolution<'f> {
    let folder = index.file(user.file).folder();
    let name = dotted.trim_start_matches('.');
    let inner = name.replace('.', "/");
    if let Some(levels) = (dotted.len() - name.len()).checked_sub(1) {
        return at(
            index,
            &path::join(folder, &format!("{}{inner}", "../".repeat(levels))),
        );
    }
    // A package's own folder is on the path only if a script in it is run.
    let is_package = |folder: &&str| index.file_at(&path::child(folder, PACKAGE_FILE)).is_some();
    let (packages, around): (Vec<&str>, Vec<&str>) = path::ancestors(folder).partition(is_package);
    let libraries = index
        .libraries(user.file)
        .map(|library| library.folder.as_str());
    let roots = around.into_iter().chain(libraries).chain(packages);
    let paths = roots.flat_map(|root| {
        [
            path::child(root, &inner),
            path::join(root, &format!("src/{inner}")),
        ]
    });
    let mut found = paths.map(|path| at(index, &path));
    let is_itself = |module: &Resolution<'_>| {
        module
            .symbols()
            .any(|file| file.file == user.file && !name.contains('.'))
    };
    let module = found.find(|module| !module.is_unknown() && !is_itself(module));
    module.unwrap_or_else(|| Resolution::external(name))
}

/// A package, a module, or else a folder that is a namespace package.
fn at<'f>(index: &SymbolIndex<'f>, path: &str) -> Resolution<'f> {
    let file = index
        .file_at(&path::child(path, PACKAGE_FILE))
        .or_else(|| index.file_at(&format!("{path}.py")));
    match (file, index.files_in(path)) {
        (Some(file), _) => Resolution::of_symbols([file.root()]),
        (None, Some(_)) => Resolution::of(Definition::Namespace(path.into())),
        (None, None) => Resolution::default(),
    }
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn packages_relative_imports_and_members() {
        assert_resolves(
            r#"
=== api/shop/__init__.py
from . import jobs
=== api/shop/jobs.py
def run(): pass
=== api/shop/celery.py
from celery import Celery
app = Celery()  # => external celery.Celery
=== api/shop/data/__init__.py
from .orders import *
=== api/shop/data/orders.py
class Base:
    def save(self): pass
class Orders(Base):
    def save(self):
        super().save()  # => api/shop/data/orders.py save
class Repositories:
    @property
    def orders(self) -> "Orders | None": pass
    @property
    def base(self) -> Base: pass
    def flush(self): pass
=== worker/shop/jobs.py
def run(): pass
=== api/shop/web/views.py
import shop.jobs
from .. import jobs as tasks
from shop.data import Repositories

class View:
    def __init__(self, repositories: Repositories | None):
        self.repositories = repositories

    def get(self):
        shop.jobs.run()  # => api/shop/jobs.py run
        tasks.run()  # => api/shop/jobs.py run
        self.repositories.flush()  # => api/shop/data/orders.py flush
        self.repositories.base.save()  # => api/shop/data/orders.py save, api/shop/data/orders.py save
        get()  # => unknown
"#,
        );
    }
}
