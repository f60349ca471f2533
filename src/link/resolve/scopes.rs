//! Looks a name up in the scopes around it, and follows imports and aliases.

use foldhash::HashSet;

use super::answers::Query;
use super::definition::{Definition, Resolution, SymbolRef};
use super::dependencies::Dependencies;
use super::index::SymbolIndex;
use super::language::{NameRules, rules_of};
use super::resolver::{Resolver, names_a_class};
use crate::facts::{Expr, SymbolId, SymbolKind};
use crate::os::mutex::locked;

impl<'f> Resolver<'_, 'f> {
    pub(super) fn rules(&self, scope: SymbolRef) -> &'static dyn NameRules {
        rules_of(self.index.file(scope.file).language())
    }

    /// A class that nothing declares is a library's. Any other such name may be a local variable.
    pub fn lookup(&self, name: &str, scope: SymbolRef) -> Resolution<'f> {
        let rules = self.rules(scope);
        let mut sees_members = true;
        for id in self.index.file(scope.file).scopes_around(scope.id) {
            let outer = scope.file.symbol(id);
            let found = self
                .declared_in(outer, name, sees_members || rules.has_implicit_receiver())
                .or_else(|| self.undeclared_in(outer, name));
            // In `Order Order { get; }`, the type is not the property.
            let is_itself = outer != scope
                && self.index.symbol(scope).kind == SymbolKind::Variable
                && found.symbols().any(|symbol| symbol == scope);
            if !found.is_unknown() && !is_itself {
                return found;
            }
            sees_members &= !self.index.symbol(outer).kind.is_callable();
        }
        match names_a_class(name) {
            true => Resolution::external(name),
            false => Resolution::default(),
        }
    }

    /// All the code of a file asks its outer scopes for the same few names.
    fn undeclared_in(&self, scope: SymbolRef, name: &str) -> Resolution<'f> {
        let find = || self.rules(scope).in_scope(self, scope, name);
        match self.index.symbol(scope).kind {
            SymbolKind::Module | SymbolKind::Namespace => {
                self.visit(scope, Query::Outer(name.into()), find)
            }
            _ => find(),
        }
    }

    fn declared_in(&self, scope: SymbolRef, name: &str, sees_members: bool) -> Resolution<'f> {
        let symbol = self.index.symbol(scope);
        match symbol.kind.is_type() {
            true if symbol.name == name => Resolution::of_symbols([self.index.class_of(scope)]),
            true if sees_members => self
                .class_member(self.index.class_of(scope), name)
                .in_repository(),
            true => Resolution::default(),
            false => {
                let in_file = self.through_aliases(self.index.named(scope, name));
                self.rules(scope)
                    .with_other_files(self, scope, name, in_file)
            }
        }
    }

    /// A framework may find a class or a constant wherever the program has it.
    pub(super) fn global(&self, name: &str, scope: SymbolRef) -> Resolution<'f> {
        let (namespace, last) = name.rsplit_once('.').unwrap_or(("", name));
        if !namespace.is_empty() {
            return self.import(namespace, last, scope).in_repository();
        }
        // A class comes before a member of the same name.
        let file = self.index.file(scope.file);
        let is_outermost = |id: &SymbolId| {
            matches!(
                file.symbol(*id).kind,
                SymbolKind::Module | SymbolKind::Namespace
            )
        };
        let outer = file
            .scopes_around(scope.id)
            .find(is_outermost)
            .unwrap_or(SymbolId::FILE);
        let found = self.lookup(name, scope.file.symbol(outer)).in_repository();
        found
            .or_else(|| self.lookup(name, scope).in_repository())
            .or_else(|| {
                // A library may ask for a constant that the program which uses it defines.
                let visible = match name.contains(char::is_lowercase) {
                    true => self.index.visible(name, scope.file),
                    false => self.index.anywhere(name, scope.file),
                }
                .into_iter();
                Resolution::of_symbols(visible.map(|symbol| self.index.class_of(symbol)))
            })
    }

    /// An empty name asks for the module itself.
    pub fn import(&self, module: &str, name: &str, scope: SymbolRef) -> Resolution<'f> {
        let rules = self.rules(scope);
        let modules = rules.module(self, module, scope);
        match name {
            "" => rules.module_value(self, modules),
            _ => self.members(modules, name, scope),
        }
    }

    /// For languages in which a path alone says which file a module is. Each file finds it once.
    pub(super) fn module_by_path(
        &self,
        path: &str,
        user: SymbolRef,
        find: fn(&SymbolIndex<'f>, &str, SymbolRef) -> Resolution<'f>,
    ) -> Resolution<'f> {
        let mut known = locked(&self.index.file(user.file).findings().modules);
        let module = known.entry(path.into());
        module
            .or_insert_with(|| find(self.index, path, user))
            .clone()
    }

    /// What each symbol is, or stands for if it is an alias.
    pub(super) fn through_aliases(
        &self,
        symbols: impl IntoIterator<Item = SymbolRef>,
    ) -> Resolution<'f> {
        let meanings = symbols.into_iter().map(|id| {
            let symbol = self.index.symbol(id);
            match (symbol.kind, symbol.declared_type()) {
                (SymbolKind::Alias, Some(meant)) => self.visit(id, Query::Target, || {
                    self.resolve(meant, self.index.parent(id))
                }),
                _ => Resolution::of_symbols([self.index.class_of(id)]),
            }
        });
        meanings.collect()
    }

    /// What others get from a module for a name.
    pub fn exported(&self, module: SymbolRef, name: &str) -> Resolution<'f> {
        self.through_aliases(self.index.named(module, name))
            .or_else(|| self.rules(module).in_module(self, module, name))
    }

    /// The modules all of whose names a scope imports, as written.
    pub(super) fn globs_of(
        &self,
        scope: SymbolRef,
    ) -> impl Iterator<Item = &'f str> + Clone + use<'f> {
        let globs = self.index.symbol(scope).glob_imports().iter();
        globs.filter_map(|glob| match glob {
            Expr::Imported { module, .. } => Some(module.as_str()),
            _ => None,
        })
    }

    /// What a file has for a name through `export *` or its like, at any depth. It is for languages
    /// in which a path alone says which file a module is.
    pub(super) fn reexported(&self, module: SymbolRef, name: &str) -> Resolution<'f> {
        if self.index.symbol(module).glob_imports().is_empty() {
            return Resolution::default();
        }
        let known = &self.index.file(module.file).findings().reexports;
        let cached = locked(known).get(name).map(|(found, dependencies)| {
            dependencies.note();
            found.clone()
        });
        let symbols = cached.unwrap_or_else(|| {
            let (found, dependencies) = Dependencies::of(|| self.search_globs(module, name));
            locked(known).insert(name.into(), (found.clone(), dependencies));
            found
        });
        self.through_aliases(symbols)
    }

    fn search_globs(&self, start: SymbolRef, name: &str) -> Vec<SymbolRef> {
        let mut seen = HashSet::from_iter([start]);
        let mut waiting = vec![start];
        while let Some(module) = waiting.pop() {
            for glob in self.globs_of(module) {
                for definition in self.rules(module).module(self, glob, module).definitions {
                    let Definition::Symbol(inner) = definition else {
                        continue;
                    };
                    let found = Vec::from_iter(self.index.named(inner, name));
                    if inner != start && !found.is_empty() {
                        return found;
                    }
                    waiting.extend(seen.insert(inner).then_some(inner));
                }
            }
        }
        Vec::new()
    }
}
