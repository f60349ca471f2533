//! Finds a member of a class, a module or an object, through bases and implementations.

use super::answers::Query;
use super::definition::{Definition, Resolution, SymbolRef};
use super::resolver::Resolver;
use crate::facts::{Expr, Language, Symbol, SymbolKind};
use crate::text;

impl<'f> Resolver<'_, 'f> {
    pub(super) fn member_of_expr(
        &self,
        object: &'f Expr,
        name: &str,
        scope: SymbolRef,
    ) -> Resolution<'f> {
        let objects = self.objects_of(object, scope);
        // `super.save()` runs the base's own method, whoever overrides it.
        if matches!(object, Expr::Member(_, inner) if inner == Symbol::SUPER) {
            return objects
                .symbols()
                .map(|base| self.inherited_member(base, name))
                .collect();
        }
        let found = self.members(objects.clone(), name, scope);
        if found.is_in_repository() {
            return found;
        }
        self.extension_function(&objects, name, scope)
            .or_else(|| found)
            .or_else(|| match objects.is_unknown() {
                true => self.guess_member(name, scope),
                false => Resolution::default(),
            })
    }

    /// `user` is where the member is named.
    pub fn members(&self, objects: Resolution<'f>, name: &str, user: SymbolRef) -> Resolution<'f> {
        objects.and_then(|object| match object {
            Definition::Symbol(symbol) if self.index.symbol(symbol).kind == SymbolKind::Module => {
                self.exported(symbol, name)
            }
            Definition::Symbol(class) if name == Symbol::SUPER => self.index.bases(class),
            Definition::Symbol(class) => self.class_member(self.index.class_of(class), name),
            Definition::Namespace(namespace) => {
                self.rules(user).in_namespace(self, &namespace, name, user)
            }
            Definition::Record(fields, scope) => {
                let values = fields.iter().filter(|(key, _)| key == name);
                values
                    .map(|(_, value)| {
                        let field = Query::Field(std::ptr::from_ref(value).addr());
                        self.visit(scope, field, || self.resolve(value, scope))
                    })
                    .collect()
            }
            Definition::External(path) => Resolution::of(Definition::External(path + "." + name)),
            Definition::Inherited(_) => Resolution::default(),
        })
    }

    /// A class's member, with the methods of its subclasses that may run in its place.
    pub(super) fn class_member(&self, class: SymbolRef, name: &str) -> Resolution<'f> {
        self.visit(class, Query::Member(name.into()), || {
            self.find_class_member(class, name)
        })
    }

    fn find_class_member(&self, class: SymbolRef, name: &str) -> Resolution<'f> {
        let found = self.inherited_member(class, name);
        let is_method =
            |symbol: &SymbolRef| self.index.symbol(*symbol).kind == SymbolKind::Function;
        let may_be_overridden =
            found.is_unknown() || found.symbols().any(|symbol| is_method(&symbol));
        if !may_be_overridden {
            return found;
        }
        let subclasses = self.index.with_descendants(class).into_iter().skip(1);
        // A type of Go's may have an interface's method from one that it embeds.
        let is_interface = self.index.symbol(class).kind == SymbolKind::Interface;
        let overriding = subclasses.flat_map(|subclass| match is_interface {
            true => self.inherited_member(subclass, name).symbols().collect(),
            false => self.index.own_members(subclass, name),
        });
        [found, Resolution::of_symbols(overriding.filter(is_method))]
            .into_iter()
            .collect()
    }

    /// The member of the class itself, or else of the nearest base that has one.
    pub fn inherited_member(&self, class: SymbolRef, name: &str) -> Resolution<'f> {
        for holder in self.index.with_ancestors(class) {
            let found = self.declared_member(holder, name);
            if !found.is_unknown() {
                return found;
            }
        }
        match self.index.has_external_base(class) {
            true => Resolution::of(Definition::Inherited(class)),
            false => Resolution::default(),
        }
    }

    /// What a class has for a name without its bases.
    pub fn declared_member(&self, class: SymbolRef, name: &str) -> Resolution<'f> {
        let written = self.through_aliases(self.index.own_members(class, name));
        [written, self.rules(class).in_class(self, class, name)]
            .into_iter()
            .collect()
    }

    /// Kotlin and C# can declare a method for a type outside that type.
    fn extension_function(
        &self,
        objects: &Resolution<'f>,
        name: &str,
        user: SymbolRef,
    ) -> Resolution<'f> {
        if !self.rules(user).has_extension_functions() {
            return Resolution::default();
        }
        let mut candidates = self.index.visible(name, user.file);
        candidates.retain(|&function| {
            let symbol = self.index.symbol(function);
            symbol.kind == SymbolKind::Function && !symbol.bases().is_empty()
        });
        let classes: Vec<SymbolRef> = objects
            .symbols()
            .flat_map(|class| self.index.with_ancestors(class))
            .collect();
        let is_for = |function: &SymbolRef| {
            let extended = self.visit(*function, Query::Target, || {
                self.objects_of(&self.index.symbol(*function).bases()[0], *function)
            });
            !extended.is_in_repository() || extended.symbols().any(|class| classes.contains(&class))
        };
        if !objects.is_unknown() {
            candidates.retain(is_for);
        }
        // One in the same file is the nearer, and Kotlin's in a class are seen only inside that.
        let is_beside = |function: &SymbolRef| function.file == user.file;
        if candidates.iter().any(is_beside) {
            candidates.retain(is_beside);
        } else if self.index.file(user.file).language() == Language::Kotlin {
            let around = self.index.file(user.file).scopes_around(user.id);
            let holders = around.flat_map(|id| self.index.with_ancestors(user.file.symbol(id)));
            let holders = Vec::from_iter(holders);
            candidates.retain(|&function| {
                let holder = self.index.parent(function);
                !self.index.symbol(holder).kind.is_type() || holders.contains(&holder)
            });
        }
        let is_ambiguous = candidates
            .iter()
            .any(|other| other.file != candidates[0].file);
        if is_ambiguous && objects.is_unknown() {
            return Resolution::default();
        }
        Resolution::of_symbols(candidates).guessed_if(is_ambiguous)
    }

    /// For an object of an unknown type: the member of the only family of classes that has one with
    /// this name. A name of one word is too likely to be a library's.
    fn guess_member(&self, name: &str, user: SymbolRef) -> Resolution<'f> {
        let index = self.index;
        if text::words(name).len() < 2 {
            return Resolution::default();
        }
        let mut members = index.visible(name, user.file);
        members.retain(|&member| {
            index.symbol(index.parent(member)).kind.is_type()
                || index.symbol(member).kind == SymbolKind::Method
        });
        let Some(&first) = members.first() else {
            return Resolution::default();
        };
        let holder = |member: SymbolRef| index.class_of(index.parent(member));
        let mut ancestors = index.with_ancestors(holder(first)).into_iter();
        let top = ancestors.rfind(|&class| !index.own_members(class, name).is_empty());
        let top = top.unwrap_or(holder(first));
        let is_one_family = members
            .iter()
            .all(|&member| index.with_ancestors(holder(member)).contains(&top));
        Resolution::of_symbols(members.into_iter().filter(|_| is_one_family)).guessed_if(true)
    }
}
