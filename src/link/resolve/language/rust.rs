//! Rust: a path starts at `crate`, `self`, `super`, a name in scope or a crate of the repository,
//! and a module that is not written inline is a file beside or below its parent's.

use super::NameRules;
use crate::facts::{Language, SymbolKind};
use crate::link::resolve::answers::Query;
use crate::link::resolve::{FileId, Resolution, Resolver, SymbolIndex, SymbolRef};
use crate::text::path;

const CRATE_FILES: [&str; 2] = ["lib.rs", "main.rs"];
const FOLDER_FILE: &str = "mod.rs";

/// The rules of Rust.
pub struct Rust;

impl NameRules for Rust {
    fn in_scope<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        if resolver.index.symbol(scope).kind != SymbolKind::Module {
            return self.through_globs(resolver, scope, name);
        }
        self.in_module(resolver, scope, name).or_else(|| {
            let index = resolver.index;
            let folder =
                index
                    .projects
                    .folder_named(Language::Rust, name, index.file(scope.file).path);
            let library =
                folder.and_then(|folder| index.file_at(&path::join(folder, "src/lib.rs")));
            Resolution::of_symbols(library.map(FileId::root))
        })
    }

    fn module<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        path: &str,
        user: SymbolRef,
    ) -> Resolution<'f> {
        let mut parts = path.split("::").filter(|part| !part.is_empty());
        let Some(first) = parts.next() else {
            return Resolution::of_symbols([user.file.root()]);
        };
        let start = resolver
            .lookup(first, user)
            .or_else(|| Resolution::external(first));
        parts.fold(start, |outer, name| resolver.members(outer, name, user))
    }

    fn in_module<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        module: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        let index = resolver.index;
        let file = index.file(module.file).path;
        match name {
            "self" => Resolution::of_symbols([module]),
            "super" if module != module.file.root() => {
                Resolution::of_symbols([index.parent(module)])
            }
            "super" => Resolution::of_symbols(modules_of_folder(
                index,
                path::folder(folder_of_modules(file)),
            )),
            "crate" => {
                let mut roots =
                    path::ancestors(path::folder(file)).map(|folder| crate_roots(index, folder));
                Resolution::of_symbols(roots.find(|roots| !roots.is_empty()).unwrap_or_default())
            }
            _ => {
                let inline = index
                    .file(module.file)
                    .qualified_name(module.id)
                    .replace('.', "/");
                let folder = path::join(folder_of_modules(file), &format!("./{inline}/{name}"));
                Resolution::of_symbols(module_file(index, &folder))
                    .or_else(|| self.through_globs(resolver, module, name))
            }
        }
    }
}

impl Rust {
    fn through_globs<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        if resolver.index.symbol(scope).glob_imports().is_empty() {
            return Resolution::default();
        }
        resolver.visit(scope, Query::Export(name.into()), || {
            let modules = resolver
                .globs_of(scope)
                .map(|glob| self.module(resolver, glob, scope));
            let mut found =
                modules.map(|module| resolver.members(module, name, scope).in_repository());
            found.find(|found| !found.is_unknown()).unwrap_or_default()
        })
    }
}

/// Where the files of a file's inner modules lie.
fn folder_of_modules(file: &str) -> &str {
    let name = path::name(file);
    match name == FOLDER_FILE || CRATE_FILES.contains(&name) {
        true => path::folder(file),
        false => path::without_extension(file),
    }
}

fn module_file(index: &SymbolIndex<'_>, folder: &str) -> Option<SymbolRef> {
    let file = index
        .file_at(&format!("{folder}.rs"))
        .or_else(|| index.file_at(&path::child(folder, FOLDER_FILE)));
    file.map(FileId::root)
}

fn crate_roots(index: &SymbolIndex<'_>, folder: &str) -> Vec<SymbolRef> {
    let files = CRATE_FILES
        .iter()
        .filter_map(|name| index.file_at(&path::child(folder, name)));
    files.map(FileId::root).collect()
}

/// The modules whose inner ones lie in a folder.
fn modules_of_folder(index: &SymbolIndex<'_>, folder: &str) -> Vec<SymbolRef> {
    module_file(index, folder).map_or_else(|| crate_roots(index, folder), |module| vec![module])
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn modules_uses_crates_and_impls() {
        assert_resolves(
            r#"
=== data/Cargo.toml
[package]
name = "shop-data"
=== data/src/lib.rs
mod orders;
pub use self::orders::*;
=== data/src/orders.rs
pub struct Orders;
pub trait Saved { fn save(&self); }
=== data/src/orders/sql.rs
use super::{Orders, Saved};
impl Orders { pub fn open() -> Self { Orders } }
impl Saved for Orders { fn save(&self) {} }
=== api/Cargo.toml
[package]
name = "api"
=== api/src/main.rs
mod web;
fn start() {}
=== api/src/web/mod.rs
pub fn render() {}
=== api/src/web/orders.rs
use shop_data::{self, Orders as Store};
use std::sync::Arc;
fn show(State(shared): State<Arc<Store>>) {
    let store = Store::open(); // => data/src/orders/sql.rs open
    store.save(); // => data/src/orders/sql.rs save
    shared.save(); // => data/src/orders/sql.rs save
    super::render(); // => api/src/web/mod.rs render
    crate::start(); // => api/src/main.rs start
    Arc::new(1); // => external std.sync.Arc.new
}
"#,
        );
    }
}
