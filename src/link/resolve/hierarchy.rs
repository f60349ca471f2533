//! Puts the parts of each class together, and finds its bases and its subclasses.

use std::sync::OnceLock;

use foldhash::HashSet;
use rayon::prelude::*;
use smallvec::smallvec;

use super::definition::{Definition, Resolution, SymbolRef};
use super::dependencies::Dependency;
use super::file::CodeFile;
use super::index::{Classes, Hierarchy, SymbolIndex};
use super::resolver::Resolver;
use super::tables::SymbolTables;
use crate::facts::{Language, SymbolKind};
use crate::link::collect::SummarizedFile;

impl<'f> SymbolIndex<'f> {
    /// `tables` are those of `code`.
    pub fn new(code: &[SummarizedFile<'f>], tables: &'f SymbolTables) -> Self {
        let mut index = Self::of_files(code, tables);
        let types = &tables.related_types;
        let (extensions, classes): (Vec<_>, Vec<_>) =
            (types.iter()).partition(|&&part| index.symbol(part).kind == SymbolKind::Extension);
        index.join_parts(&classes, Self::first_declaration);
        index.join_parts(&extensions, Self::extended_by);
        index.add_bases(types, Self::declared_bases);
        index.add_bases(&classes, Self::implementers_in_go);
        index
    }

    fn join_parts(
        &mut self,
        parts: &[SymbolRef],
        whole: fn(&Self, SymbolRef) -> Option<SymbolRef>,
    ) {
        let pairs = parts
            .par_iter()
            .filter_map(|&part| Some((part, whole(self, part)?)));
        for (part, class) in pairs
            .filter(|(part, class)| part != class)
            .collect::<Vec<_>>()
        {
            self.hierarchy.class_of_part.insert(part, class);
            let file = &self.files[part.file.index()];
            for id in file.children(part.id).filter(|&id| file.can_be_named(id)) {
                let namesakes = self
                    .hierarchy
                    .added_members
                    .entry(class)
                    .or_default()
                    .entry(file.symbol(id).name.clone());
                namesakes.or_default().push(part.file.symbol(id));
            }
            self.hierarchy
                .other_parts
                .entry(class)
                .or_default()
                .push(part);
        }
        self.forget_answers();
    }

    /// They were given by a hierarchy that has grown since.
    fn forget_answers(&mut self) {
        self.files.iter_mut().for_each(CodeFile::forget_answers);
        let with_bases = self.hierarchy.bases.keys();
        self.ancestors = with_bases.map(|&class| (class, OnceLock::new())).collect();
    }

    /// C# has partial classes, and Ruby can open one again.
    fn first_declaration(&self, part: SymbolRef) -> Option<SymbolRef> {
        let (file, symbol) = (self.file(part.file), self.symbol(part));
        if !matches!(file.language(), Language::CSharp | Language::Ruby) {
            return None;
        }
        let namespace = file.qualified_name(symbol.parent);
        let parts = self.declared(&symbol.name, part.file, |other| other == namespace);
        parts
            .symbols()
            .find(|&other| self.symbol(other).kind.is_type())
    }

    /// A class, or else a variable whose object gets further fields.
    fn extended_by(&self, extension: SymbolRef) -> Option<SymbolRef> {
        let target = self.symbol(extension).declared_type()?;
        let resolver = Resolver::new(self);
        let named = resolver.resolve(target, self.parent(extension));
        // Inside an `impl`, the name of its type first leads to that block.
        let is_outer = |other: &SymbolRef| {
            self.symbol(*other).kind == SymbolKind::Extension
                && other.file == extension.file
                && other.id < extension.id
        };
        if let Some(outer) = named.symbols().find(is_outer) {
            return self.extended_by(outer);
        }
        let is_class = |symbol: &SymbolRef| {
            matches!(
                self.symbol(*symbol).kind,
                SymbolKind::Class | SymbolKind::Interface
            )
        };
        let objects = resolver.objects(named.clone());
        let class = objects
            .symbols()
            .find(is_class)
            .filter(|_| !objects.is_guess);
        let is_variable = |symbol: &SymbolRef| self.symbol(*symbol).kind == SymbolKind::Variable;
        Some(self.class_of(class.or_else(|| named.symbols().find(is_variable))?))
    }

    /// `find` gives pairs of a class and its base.
    fn add_bases(
        &mut self,
        types: &[SymbolRef],
        find: fn(&Self, SymbolRef) -> Vec<(SymbolRef, Definition<'static>)>,
    ) {
        let pairs: Vec<_> = types
            .par_iter()
            .flat_map_iter(|&part| find(self, part))
            .collect();
        for (class, base) in pairs {
            if let Definition::Symbol(base) = base {
                self.hierarchy
                    .subclasses
                    .entry(base)
                    .or_default()
                    .push(class);
            }
            self.hierarchy.bases.entry(class).or_default().push(base);
        }
        self.forget_answers();
    }

    fn declared_bases(&self, part: SymbolRef) -> Vec<(SymbolRef, Definition<'static>)> {
        let (resolver, class) = (Resolver::new(self), self.class_of(part));
        // Ruby's mixins are named inside the class, and all other bases outside it.
        let is_ruby = self.file(part.file).language() == Language::Ruby;
        let bases = self.symbol(part).bases().iter().flat_map(|base| {
            let outside = resolver.objects(resolver.resolve(base, self.parent(part)));
            match is_ruby && !outside.is_in_repository() {
                true => resolver.resolve(base, part).definitions,
                false => outside.definitions,
            }
        });
        let bases = bases.filter_map(|base| match base {
            Definition::Symbol(base)
                if self.symbol(base).kind.is_type() && self.class_of(base) != class =>
            {
                Some(Definition::Symbol(self.class_of(base)))
            }
            Definition::External(path) => Some(Definition::External(path)),
            _ => None,
        });
        bases.map(|base| (class, base)).collect()
    }

    /// In Go, a type has an interface if it has all its methods.
    fn implementers_in_go(&self, interface: SymbolRef) -> Vec<(SymbolRef, Definition<'static>)> {
        let is_go = self.file(interface.file).language() == Language::Go;
        if !is_go || self.symbol(interface).kind != SymbolKind::Interface {
            return Vec::new();
        }
        let names_of = |class| {
            HashSet::from_iter(
                self.methods(class)
                    .into_iter()
                    .map(|method| &self.symbol(method).name),
            )
        };
        let wanted = names_of(interface);
        let namesakes = wanted
            .iter()
            .map(|name| (self.visible(name, interface.file), name));
        let rarest = namesakes.min_by_key(|(methods, name)| (methods.len(), *name));
        let holders = rarest.into_iter().flat_map(|(methods, _)| methods);
        let holders = holders.map(|method| self.class_of(self.parent(method)));
        let mut classes: Vec<SymbolRef> = holders
            .flat_map(|class| self.with_descendants(class))
            .collect();
        classes.sort_unstable();
        classes.dedup();
        classes.retain(|&class| {
            self.symbol(class).kind == SymbolKind::Class && wanted.is_subset(&names_of(class))
        });
        classes
            .into_iter()
            .map(|class| (class, Definition::Symbol(interface)))
            .collect()
    }

    pub fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    /// The hierarchy, for a look at what it has of one class.
    fn around(&self, class: SymbolRef) -> &Hierarchy {
        Dependency::Declarations(class.file).note();
        &self.hierarchy
    }

    /// The whole class that a declaration is part of.
    pub fn class_of(&self, part: SymbolRef) -> SymbolRef {
        self.around(part)
            .class_of_part
            .get(&part)
            .copied()
            .unwrap_or(part)
    }

    pub fn parts(&self, class: SymbolRef) -> impl Iterator<Item = SymbolRef> {
        let others = self
            .around(class)
            .other_parts
            .get(&class)
            .into_iter()
            .flatten();
        std::iter::once(class).chain(others.copied())
    }

    fn direct_bases(&self, class: SymbolRef) -> &[Definition<'static>] {
        self.around(class)
            .bases
            .get(&class)
            .map_or(&[], Vec::as_slice)
    }

    pub fn bases(&self, class: SymbolRef) -> Resolution<'f> {
        Resolution {
            definitions: self.direct_bases(class).to_vec(),
            is_guess: false,
        }
    }

    /// A class and all above it, the nearest first.
    pub fn with_ancestors(&self, class: SymbolRef) -> Classes {
        let known = self.ancestors.get(&class);
        let all = match known {
            Some(known) => known.get_or_init(|| self.find_ancestors(class)).clone(),
            None => smallvec![class],
        };
        all.iter()
            .for_each(|class| Dependency::Declarations(class.file).note());
        all
    }

    fn find_ancestors(&self, class: SymbolRef) -> Classes {
        closure(class, |class| {
            self.direct_bases(class)
                .iter()
                .filter_map(|base| match base {
                    Definition::Symbol(base) => Some(*base),
                    _ => None,
                })
        })
    }

    /// A class and all below it, the nearest first.
    pub fn with_descendants(&self, class: SymbolRef) -> Classes {
        closure(class, |class| {
            self.around(class)
                .subclasses
                .get(&class)
                .into_iter()
                .flatten()
                .copied()
        })
    }

    pub fn has_external_base(&self, class: SymbolRef) -> bool {
        let ancestors = self.with_ancestors(class).into_iter();
        let mut bases = ancestors.flat_map(|class| self.direct_bases(class));
        bases.any(|base| !base.is_in_repository())
    }

    /// The members of a name that a class declares itself.
    pub fn own_members(&self, class: SymbolRef, name: &str) -> Vec<SymbolRef> {
        let added = self
            .around(class)
            .added_members
            .get(&class)
            .and_then(|members| members.get(name));
        self.named(class, name)
            .chain(added.into_iter().flatten().copied())
            .collect()
    }

    /// A class's own and inherited methods, without those that it overrides.
    pub fn methods(&self, class: SymbolRef) -> Vec<SymbolRef> {
        let mut methods = Vec::new();
        let mut hidden = HashSet::default();
        for class in self.with_ancestors(class) {
            let start = methods.len();
            let members = self.parts(class).flat_map(|part| self.children(part));
            methods.extend(members.filter(|&member| {
                let symbol = self.symbol(member);
                symbol.kind == SymbolKind::Function && !hidden.contains(&symbol.name)
            }));
            hidden.extend(
                methods[start..]
                    .iter()
                    .map(|&method| &self.symbol(method).name),
            );
        }
        methods
    }

    /// What runs when a class is instantiated: its constructors, or else those of the nearest base
    /// that has any. The class stands for its primary constructor.
    pub fn constructors(&self, class: SymbolRef) -> Vec<SymbolRef> {
        let declared = self.with_ancestors(class).into_iter().map(|class| {
            let members = self.parts(class).flat_map(|part| self.children(part));
            Vec::from_iter(
                members.filter(|&member| self.symbol(member).kind == SymbolKind::Constructor),
            )
        });
        let nearest = declared.into_iter().find(|found| !found.is_empty());
        self.parts(class)
            .chain(nearest.unwrap_or_default())
            .collect()
    }
}

fn closure<I: Iterator<Item = SymbolRef>>(
    start: SymbolRef,
    step: impl Fn(SymbolRef) -> I,
) -> Classes {
    let mut found: Classes = smallvec![start];
    let mut seen = HashSet::default();
    let mut next = 0;
    while let Some(&class) = found.get(next) {
        found.extend(step(class).filter(|other| *other != start && seen.insert(*other)));
        next += 1;
    }
    found
}
