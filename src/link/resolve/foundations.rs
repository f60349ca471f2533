//! Finds the library types and annotations that the project's own extend, re-export or apply, so
//! that the rules for those libraries apply to them.

use foldhash::HashSet;

use super::definition::{Definition, FileId, SymbolRef};
use super::resolver::Resolver;
use crate::facts::{Argument, Expr, Foundation, Foundations, Relation, SymbolKind};
use crate::text::Text;

impl<'f> Resolver<'_, 'f> {
    /// For each name that a file uses.
    pub fn foundations(
        &self,
        file: FileId,
        is_wanted: impl Fn(&Foundation) -> bool,
    ) -> Foundations {
        let code = self.index.file(file);
        let referred = code.references().map(|used| (&used.fact.name, used.scope));
        let called = code.calls().map(|call| (&call.fact.callee, call.scope));
        let mut seen = HashSet::default();
        let mut all = Foundations::new();
        for (name, scope) in referred.chain(called) {
            let name = match name {
                Expr::FirstOf(generic) => generic.first().unwrap_or(name),
                _ => name,
            };
            if name.is_a_dotted_name() && seen.insert(name) {
                let mut found = self.foundations_of(name, file.symbol(scope));
                found.retain(&is_wanted);
                found.dedup();
                all.extend((!found.is_empty()).then(|| (name.clone(), found)));
            }
        }
        all.sort_by_cached_key(|(name, _)| format!("{name:?}"));
        all
    }

    fn foundations_of(&self, name: &'f Expr, scope: SymbolRef) -> Vec<Foundation> {
        let meaning = self.resolve(name, scope);
        let mut found = Vec::new();
        for definition in meaning
            .definitions
            .into_iter()
            .filter(|_| !meaning.is_guess)
        {
            match definition {
                Definition::External(path) if self.is_reexport(name, scope) => {
                    found.push(built(Relation::Is, &path, Vec::new()))
                }
                Definition::Symbol(symbol) => match self.index.symbol(symbol).kind {
                    kind if kind.is_type() => found.extend(self.of_class(symbol)),
                    // Inside a subclass, the name of its base is that of an inherited constructor.
                    SymbolKind::Constructor => {
                        found.extend(self.of_class(self.index.parent(symbol)))
                    }
                    SymbolKind::Variable => found.extend(self.of_variable(symbol)),
                    SymbolKind::Function => found.extend(self.of_decorator(symbol)),
                    _ => {}
                },
                _ => {}
            }
        }
        found
    }

    /// Whether a library's name reaches a file by way of another of the project's.
    fn is_reexport(&self, name: &Expr, scope: SymbolRef) -> bool {
        matches!(name, Expr::Imported { module, .. }
            if self.rules(scope).module(self, module, scope).is_in_repository())
    }

    /// An annotation of the project's own may in turn have others.
    fn of_class(&self, class: SymbolRef) -> Vec<Foundation> {
        let mut annotations = Vec::new();
        let found = self.of_class_alone(class, &mut annotations);
        self.with_inner_annotations(found, annotations)
    }

    /// Adds the project's own annotations that the class has to `project_annotations`.
    fn of_class_alone(
        &self,
        class: SymbolRef,
        project_annotations: &mut Vec<SymbolRef>,
    ) -> Vec<Foundation> {
        let mut found = Vec::new();
        for class in self.index.with_ancestors(self.index.class_of(class)) {
            for base in self.index.bases(class).definitions {
                if let Definition::External(path) = base {
                    found.push(built(Relation::Extends, &path, Vec::new()));
                }
            }
            for part in self.index.parts(class) {
                for annotation in self.index.symbol(part).annotations() {
                    found.extend(self.applied(
                        &annotation.name,
                        &annotation.arguments,
                        part,
                        project_annotations,
                    ));
                }
            }
        }
        found
    }

    fn with_inner_annotations(
        &self,
        mut found: Vec<Foundation>,
        mut waiting: Vec<SymbolRef>,
    ) -> Vec<Foundation> {
        let mut seen = HashSet::default();
        while let Some(annotation) = waiting.pop() {
            if seen.insert(annotation) {
                let inner = self.of_class_alone(annotation, &mut waiting).into_iter();
                found.extend(inner.filter(|inner| inner.relation == Relation::IsAnnotatedWith));
            }
        }
        found
    }

    /// A library's annotation is a foundation, and one of the project's is added to `project_annotations`.
    fn applied(
        &self,
        name: &'f Expr,
        arguments: &'f [Argument],
        scope: SymbolRef,
        project_annotations: &mut Vec<SymbolRef>,
    ) -> Vec<Foundation> {
        let mut found = Vec::new();
        for definition in self.resolve(name, scope).definitions {
            match definition {
                Definition::External(path) => {
                    let arguments = arguments
                        .iter()
                        .map(|argument| self.with_constant_inlined(argument, scope));
                    found.push(built(Relation::IsAnnotatedWith, &path, arguments.collect()));
                }
                Definition::Symbol(annotation) if self.index.symbol(annotation).kind.is_type() => {
                    project_annotations.push(annotation);
                }
                _ => {}
            }
        }
        found
    }

    /// An argument as it can stand in another file: with the text of a constant for its name.
    fn with_constant_inlined(&self, argument: &'f Argument, scope: SymbolRef) -> Argument {
        let constants = self.resolve(&argument.value, scope);
        let mut values = constants
            .symbols()
            .flat_map(|constant| self.index.file(constant.file).bindings_of(constant.id));
        let text = values.find(|binding| binding.value.as_text().is_some());
        Argument {
            name: argument.name.clone(),
            value: text
                .map_or(&argument.value, |binding| &binding.value)
                .clone(),
        }
    }

    /// As in `export const http = axios`.
    fn of_variable(&self, variable: SymbolRef) -> Vec<Foundation> {
        let [binding] = self.index.file(variable.file).bindings_of(variable.id) else {
            return Vec::new();
        };
        let is_global = self.index.symbol(self.index.parent(variable)).kind == SymbolKind::Module;
        let name = Some(&binding.value).filter(|value| is_global && value.is_a_dotted_name());
        let meanings = name
            .into_iter()
            .flat_map(|name| self.resolve(name, variable).definitions);
        let external = meanings.filter_map(|meaning| match meaning {
            Definition::External(path) => Some(built(Relation::Is, &path, Vec::new())),
            _ => None,
        });
        external.collect()
    }

    /// A function that gives a library's decorator, or several combined.
    fn of_decorator(&self, function: SymbolRef) -> Vec<Foundation> {
        let file = self.index.file(function.file);
        if !self.rules(function).has_decorators() {
            return Vec::new();
        }
        let returns_a_call = file
            .bindings_of(function.id)
            .iter()
            .any(|binding| matches!(binding.value, Expr::Call(..)));
        let calls = file
            .calls()
            .filter(|call| returns_a_call && call.scope == function.id);
        let of_libraries = calls.filter(|call| matches!(call.callee, Expr::Imported { .. }));
        let mut project_annotations = Vec::new();
        let found = of_libraries
            .flat_map(|call| {
                self.applied(
                    &call.fact.callee,
                    &call.fact.arguments,
                    function,
                    &mut project_annotations,
                )
            })
            .collect();
        self.with_inner_annotations(found, project_annotations)
    }
}

fn built(relation: Relation, path: &str, arguments: Vec<Argument>) -> Foundation {
    let path = Text::from(path.strip_suffix(".default").unwrap_or(path));
    Foundation {
        relation,
        path,
        arguments,
    }
}
