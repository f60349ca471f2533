//! Go: a package is a folder, and an import is a module's name from its `go.mod` with the path
//! below that.

use super::NameRules;
use crate::facts::{Expr, Language, SymbolKind};
use crate::link::resolve::{Definition, Resolution, Resolver, SymbolRef};
use crate::text::path;

/// The rules of Go.
pub struct Go;

impl NameRules for Go {
    fn in_scope<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        if scope != scope.file.root() {
            return Resolution::default();
        }
        self.in_namespace(
            resolver,
            resolver.index.file(scope.file).folder(),
            name,
            scope,
        )
        .or_else(|| {
            let dotted = resolver
                .globs_of(scope)
                .map(|path| self.module(resolver, path, scope));
            resolver
                .members(dotted.collect(), name, scope)
                .in_repository()
        })
        .or_else(|| self.package_named_unlike_its_folder(resolver, scope, name))
    }

    /// One file may declare a variable of the package, and another set it.
    fn with_other_files<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
        in_file: Resolution<'f>,
    ) -> Resolution<'f> {
        let index = resolver.index;
        let is_variable = |symbol: SymbolRef| {
            symbol.file == scope.file && index.symbol(symbol).kind == SymbolKind::Variable
        };
        match scope == scope.file.root() && in_file.symbols().any(is_variable) {
            true => self.in_namespace(resolver, index.file(scope.file).folder(), name, scope),
            false => in_file,
        }
    }

    fn module<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        path: &str,
        user: SymbolRef,
    ) -> Resolution<'f> {
        let index = resolver.index;
        let file = index.file(user.file).path;
        let in_module = path::ancestors(path).find_map(|module| {
            let folder = index.projects.folder_named(Language::Go, module, file)?;
            Some(path::join(
                folder,
                path.get(module.len() + 1..).unwrap_or("."),
            ))
        });
        let package = match in_module {
            Some(folder) => package_at(resolver, &folder),
            None if index.project(user.file).has_manifest => Resolution::default(),
            None => without_module(resolver, path, file),
        };
        package.or_else(|| Resolution::external(path))
    }

    fn in_namespace<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        folder: &str,
        name: &str,
        _: SymbolRef,
    ) -> Resolution<'f> {
        let index = resolver.index;
        let files = index.files_in(folder).unwrap_or_default().iter();
        let files = files.filter(|&&file| index.file(file).language() == Language::Go);
        let symbols = files.flat_map(|file| index.named(file.root(), name));
        // A file's imports are its own.
        let is_import = |symbol: &SymbolRef| {
            let meant = index.symbol(*symbol).declared_type();
            matches!(meant, Some(Expr::Imported { name, .. }) if name.is_empty())
        };
        resolver.through_aliases(symbols.filter(|symbol| !is_import(symbol)))
    }

    /// An embedded type is a field too, under its own name.
    fn in_class<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        class: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        let bases = resolver.index.bases(class);
        Resolution::of_symbols(
            bases
                .symbols()
                .filter(|&base| resolver.index.symbol(base).name == name),
        )
    }
}

impl Go {
    fn package_named_unlike_its_folder<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        file: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        let index = resolver.index;
        if !index.has_namespace(Language::Go, name) {
            return Resolution::default();
        }
        let imports = index
            .children(file)
            .filter(|&symbol| index.symbol(symbol).kind == SymbolKind::Alias);
        let mut packages = resolver.through_aliases(imports);
        packages.definitions.retain(|package| {
            let Definition::Namespace(folder) = package else {
                return false;
            };
            let mut files = index.files_in(folder).unwrap_or_default().iter();
            files.any(|file| index.symbol(file.root()).name == name)
        });
        packages
    }
}

fn package_at<'f>(resolver: &Resolver<'_, 'f>, folder: &str) -> Resolution<'f> {
    let mut files = resolver.index.files_in(folder).unwrap_or_default().iter();
    match files.any(|&file| resolver.index.file(file).language() == Language::Go) {
        true => Resolution::of(Definition::Namespace(folder.into())),
        false => Resolution::default(),
    }
}

/// Before there were modules, an import ended with the name of the repository's folder and the path
/// below that.
fn without_module<'f>(resolver: &Resolver<'_, 'f>, import: &str, user: &str) -> Resolution<'f> {
    let mut packages = path::ancestors(path::folder(user)).filter_map(|folder| {
        let start =
            path::ancestors(import).find(|start| path::name(start) == path::name(folder))?;
        Some(package_at(
            resolver,
            &path::join(folder, import.get(start.len() + 1..).unwrap_or(".")),
        ))
    });
    packages
        .find(|package| !package.is_unknown())
        .unwrap_or_else(|| {
            // Hosting sites put an owner and a repository before the path.
            let below = path::parts(import).skip(3).collect::<Vec<_>>().join("/");
            package_at(resolver, &below).guessed_if(true)
        })
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn packages_methods_and_interfaces() {
        assert_resolves(
            r#"
=== go.mod
module example.test/shop
=== internal/grpc/serve.go
package grpc
func Dial() {}
=== internal/store/store.go
package store
type Store interface { Find() *Order; Close() }
type Order struct{}
func (o *Order) Pay() {}
=== internal/sql/open.go
package database
type base struct{}
func (b base) Close() {}
type sqlStore struct { base }
func Open() *sqlStore { return &sqlStore{} }
=== internal/sql/find.go
package database
import "example.test/shop/internal/store"
func (s *sqlStore) Find() *store.Order { return nil }
=== main.go
package main
import (
    "google.golang.org/grpc"
    "example.test/shop/internal/sql"
    "example.test/shop/internal/store"
)
func run(store store.Store) {
    grpc.Dial() // => external google.golang.org/grpc.Dial
    database.Open() // => internal/sql/open.go Open
    order := store.Find() // => internal/store/store.go Find, internal/sql/find.go Find
    order.Pay() // => internal/store/store.go Pay
    store.Close() // => internal/store/store.go Close, internal/sql/open.go Close
}
"#,
        );
    }
}
