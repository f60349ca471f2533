//! Evaluates names and members, from the values that are assigned to their definitions.

use super::evaluator::Evaluator;
use super::value::{AbstractValue, EvalContext};
use crate::facts::{Binding, Expr, Symbol, SymbolKind};
use crate::link::resolve::{Definition, Resolution, SymbolRef};
use crate::text::{field_of_getter, is_among_in_any_case};

/// Members of a library's wrapper for a text that give the text itself.
const TEXT_MEMBERS: &str = "value Value getValue href origin toString";
/// Members of a section of settings that give the section itself.
const SECTION_MEMBERS: [&str; 2] = ["Value", "CurrentValue"];

/// A field that code in more places than this fills is only possibly any of their values.
const FEW_WRITERS: usize = 3;

/// A binding, with the scope that its value is written in.
type ScopedBinding<'f> = (&'f Binding, SymbolRef);

impl<'f> Evaluator<'_, 'f> {
    pub(super) fn named(&self, name: &'f Expr, from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        let Some(scope) = from.scope else {
            return Vec::new();
        };
        let mut resolution = self.names.resolve(name, scope);
        if matches!(name, Expr::Global(_)) {
            resolution.definitions.retain(|definition| {
                !matches!(definition, Definition::Symbol(symbol) if !self.program.has_file(symbol.file))
            });
        }
        // A member that is named without `this` may be a subclass's too.
        let first = resolution
            .symbols()
            .next()
            .filter(|&member| self.is_field_or_method(member));
        match (name, first) {
            (Expr::Name(name), Some(member)) => {
                self.in_class(self.index.class_of(self.index.parent(member)), name, from)
            }
            // It may be a field of the object that the module exports as a whole.
            (Expr::Imported { module, name }, _) if resolution.is_unknown() && !name.is_empty() => {
                let wholes = self.of_definitions(self.resolver.import(module, "", scope), from);
                let objects = wholes
                    .into_iter()
                    .filter(|whole| !matches!(whole, AbstractValue::Module(_)));
                objects
                    .flat_map(|object| self.member_of(object, name, from))
                    .collect()
            }
            _ => self.of_definitions(resolution, from),
        }
    }

    fn is_field_or_method(&self, symbol: SymbolRef) -> bool {
        let kind = self.index.symbol(symbol).kind;
        !kind.is_type() && self.index.symbol(self.index.parent(symbol)).kind.is_type()
    }

    pub(super) fn of_definitions(
        &self,
        resolution: Resolution<'f>,
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let from = from.clone().guessed_if(resolution.is_guess);
        let values = resolution
            .definitions
            .into_iter()
            .flat_map(|definition| match definition {
                Definition::Symbol(symbol) => self.of_symbol(symbol, &from),
                Definition::Namespace(_) => vec![AbstractValue::Module(definition)],
                Definition::Record(fields, scope) => {
                    vec![AbstractValue::Record(fields, self.with_scope(&from, scope))]
                }
                Definition::External(_) | Definition::Inherited(_) => Vec::new(),
            });
        values.collect()
    }

    fn of_symbol(&self, symbol: SymbolRef, from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        match self.index.symbol(symbol).kind {
            SymbolKind::Module => vec![AbstractValue::Module(Definition::Symbol(symbol))],
            SymbolKind::Constructor => {
                self.of_class(self.index.class_of(self.index.parent(symbol)), from)
            }
            kind if kind.is_type() => self.of_class(self.index.class_of(symbol), from),
            _ => {
                let mut values = self.of_members(&[symbol], from);
                let has_fields = self.index.parts(symbol).nth(1).is_some();
                values.extend(has_fields.then(|| AbstractValue::Object(symbol, from.clone())));
                values
            }
        }
    }

    /// A class is also what the rules make of it, or else of the nearest base: a table, a client.
    fn of_class(&self, class: SymbolRef, from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        let inside = from.as_instance_of(Some(class));
        let mut bindings = self
            .index
            .with_ancestors(class)
            .into_iter()
            .map(|class| Vec::from_iter(self.bindings_of(class)));
        let nearest = bindings
            .find(|bindings| !bindings.is_empty())
            .unwrap_or_default();
        let mut values = self.of_bindings(&nearest, &inside);
        values.push(AbstractValue::Object(class, from.clone()));
        values
    }

    /// What another program's code adds to a shared class says nothing of this one.
    fn bindings_of(&self, symbol: SymbolRef) -> impl Iterator<Item = ScopedBinding<'f>> {
        let parts = self
            .index
            .parts(symbol)
            .filter(|&part| self.is_in_program(part));
        parts.flat_map(|part| {
            let bindings = self.index.file(part.file).bindings_of(part.id).iter();
            bindings.map(move |binding| (binding, part.file.symbol(binding.scope)))
        })
    }

    fn is_in_program(&self, symbol: SymbolRef) -> bool {
        let is_added = |symbol: SymbolRef| self.index.class_of(symbol).file != symbol.file;
        self.program.has_file(symbol.file)
            || !is_added(symbol) && !is_added(self.index.parent(symbol))
    }

    pub(super) fn member(
        &self,
        whole: &'f Expr,
        (object, name): (&'f Expr, &'f str),
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let objects = self.values(object, from);
        if !objects.iter().any(AbstractValue::is_partly_known) {
            let resolution = from.scope.map(|scope| self.names.resolve(whole, scope));
            return self.of_definitions(resolution.unwrap_or_default(), from);
        }
        let (handles, others): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|object| matches!(object, AbstractValue::Handle(..)));
        let members = others
            .into_iter()
            .flat_map(|object| self.member_of(object, name, from));
        let mut values: Vec<AbstractValue<'f>> = members.collect();
        // What a handle's members give is mostly the handle again: a manager, a query.
        if !values.iter().any(AbstractValue::is_partly_known) {
            values.extend(handles);
        }
        values
    }

    fn member_of(
        &self,
        object: AbstractValue<'f>,
        name: &'f str,
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        match object {
            AbstractValue::Text(_) if is_among_in_any_case(name, TEXT_MEMBERS) => vec![object],
            AbstractValue::Section(_) if SECTION_MEMBERS.contains(&name) => vec![object],
            AbstractValue::Section(key) => vec![AbstractValue::Section(format!(
                "{key}.{}",
                field_of_getter(name).as_deref().unwrap_or(name)
            ))],
            AbstractValue::Record(fields, context) => {
                let field = fields.iter().find(|(field, _)| field == name);
                field.map_or(Vec::new(), |(_, value)| {
                    self.values(value, &context.called_from(from))
                })
            }
            AbstractValue::Module(module) => {
                let members = from
                    .scope
                    .map(|user| self.resolver.members(Resolution::of(module), name, user));
                self.of_definitions(members.unwrap_or_default(), from)
            }
            AbstractValue::Object(class, context) if name == Symbol::SUPER => {
                let context = context.as_instance_of(None);
                self.index
                    .bases(class)
                    .symbols()
                    .map(|base| AbstractValue::Object(base, context.clone()))
                    .collect()
            }
            AbstractValue::Object(class, context) => {
                self.in_class(class, name, &context.called_from(from))
            }
            AbstractValue::Text(_) | AbstractValue::Handle(..) => Vec::new(),
        }
    }

    /// A member that the class lacks is its base's, or else that of its subclasses.
    fn in_class(
        &self,
        class: SymbolRef,
        name: &'f str,
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let index = self.index;
        let subclass = from
            .subclass
            .filter(|&subclass| index.with_ancestors(subclass).contains(&class));
        let class = subclass.unwrap_or(class);
        let declared = |holder: SymbolRef, instance: SymbolRef| {
            let members = self.names.declared_member(holder, name);
            if members.is_unknown() {
                return Vec::new();
            }
            let inside = from.as_instance_of(Some(instance));
            let (fields, others): (Vec<_>, Vec<_>) = members.symbols().partition(|&member| {
                self.is_field_or_method(member)
                    && index.symbol(member).kind != SymbolKind::Constructor
            });
            let mut values = self.of_members(&fields, &inside);
            values.extend(
                others
                    .into_iter()
                    .flat_map(|other| self.of_symbol(other, from)),
            );
            values
        };
        let mut unknown = Vec::new();
        for holder in index.with_ancestors(class) {
            let values = declared(holder, class);
            if values.iter().any(AbstractValue::is_partly_known) {
                return values;
            }
            unknown.extend(values);
        }
        let subclasses = index.with_descendants(class).into_iter().skip(1);
        let in_use = subclasses.filter(|&subclass| self.program.runs(subclass));
        // An unknown value still tells which setting it lacks.
        in_use
            .flat_map(|subclass| declared(subclass, subclass))
            .chain(unknown)
            .collect()
    }

    fn of_members(&self, members: &[SymbolRef], from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        // A field that many places fill holds data, and which of it is meant here is not known.
        let is_added = |member: &&SymbolRef| {
            self.index.symbol(self.index.parent(**member)).kind == SymbolKind::Extension
        };
        let writers = members
            .iter()
            .filter(is_added)
            .filter(|&&member| self.index.symbol(member).kind == SymbolKind::Variable);
        if writers.count() <= FEW_WRITERS {
            return self.of_assigned(members, from);
        }
        // Such fields are copied from each other in circles, so one is not followed into the next.
        self.guard_recursion(self, 0, || {
            self.of_assigned(members, &from.clone().guessed_if(true))
        })
    }

    /// What a constructor, a setter or an option is given takes the place of a field's default. A
    /// declared type says the least.
    fn of_assigned(&self, members: &[SymbolRef], from: &EvalContext<'f>) -> Vec<AbstractValue<'f>> {
        let bindings = members.iter().flat_map(|&member| self.bindings_of(member));
        let (given, defaults): (Vec<_>, Vec<_>) =
            bindings.partition(|(binding, _)| matches!(binding.value, Expr::Parameter(_)));
        let mut values = self.of_bindings(&given, from);
        let is_given = values.iter().any(|value| match value {
            AbstractValue::Text(text) => text.whole().is_some(),
            AbstractValue::Handle(handle, _) => handle.value.as_text() != Some(""),
            _ => false,
        });
        if !is_given
            || members
                .iter()
                .all(|&member| self.index.symbol(member).kind.is_callable())
        {
            values.extend(self.of_bindings(&defaults, from));
        }
        if !values.iter().any(AbstractValue::is_partly_known) {
            for &member in members {
                let declared = self.index.symbol(member).declared_type().into_iter();
                values.extend(
                    declared
                        .flat_map(|written| self.values(written, &self.with_scope(from, member))),
                );
            }
        }
        values
    }

    fn of_bindings(
        &self,
        bindings: &[ScopedBinding<'f>],
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let values = bindings.iter().flat_map(|(binding, scope)| {
            self.values(&binding.value, &self.with_scope(from, *scope))
        });
        values.collect()
    }
}
