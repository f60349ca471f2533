//! What a name, an import or a member means in a code base.

use super::code_base::best_by;
use super::code_files::CodeFile;
use super::evaluator::Evaluator;
use super::value::{EvalContext, Value};
use crate::facts::{Binding, Expr};
use crate::link::collect::Located;
use crate::text::{self, has_word, path};

/// Members that give the text itself.
const TEXT_MEMBERS: &str = "value Value getValue href origin toString";
/// Members of a section of settings that give the section itself.
const SECTION_MEMBERS: [&str; 2] = ["Value", "CurrentValue"];
/// Members that so many objects have that one cannot be found by its name alone.
const COMMON_MEMBERS: &str = "url uri host path name value id key type data port address topic \
    queue subject channel route method default client";

impl<'f> Evaluator<'_, 'f> {
    pub(super) fn named(&self, name: &'f str, from: &EvalContext<'f>) -> Vec<Value<'f>> {
        let mut bindings = self.code.bindings_in(from.file, name);
        let is_class = self.code.is_container(name)
            || name.starts_with(char::is_uppercase) && self.code.defines(name);
        if bindings.is_empty() || is_class {
            let is_visible = |own: &Located<'f, Binding>| self.is_visible(own, from.file, is_class);
            bindings = self.code.nearest_bindings(name, from.file, is_visible);
        }
        let mut values = self.of_bindings(&bindings, from);
        if is_class {
            values.push(Value::Object(name, from.clone()));
        }
        if values.is_empty() {
            values.extend(self.packages_called(name, from.file));
        }
        values
    }

    /// Whether a file can name something of another without an import that forge follows.
    fn is_visible(&self, binding: &Located<'f, Binding>, user: &str, is_class: bool) -> bool {
        let is_beside = path::folder(&binding.place.file) == path::folder(user);
        let file = self.code.file(user);
        if binding.container.is_empty() {
            return is_class
                || binding.name.starts_with(char::is_uppercase)
                || is_beside && file.is_some_and(|file| file.shares_its_folder())
                || is_rust(user) && matches!(binding.value, Expr::Handle(_));
        }
        let mut classes = file
            .and_then(|file| file.module)
            .into_iter()
            .flat_map(|module| &module.defines);
        let is_constant = !binding.name.contains(char::is_lowercase);
        !is_class
            && (is_constant
                || classes.any(|class| {
                    self.code
                        .bases_of(class)
                        .contains(&binding.container.as_str())
                }))
    }

    /// In Go, `config.Load` starts with the last part of an import.
    fn packages_called(&self, name: &str, user: &str) -> Vec<Value<'f>> {
        let imports = self
            .code
            .file(user)
            .and_then(|file| file.module)
            .into_iter()
            .flat_map(|module| &module.imports);
        let files = imports
            .filter(|import| path::name(import) == name)
            .flat_map(|import| self.code.imported(import, user));
        files.map(|file| Value::Module(file.path)).collect()
    }

    pub(super) fn imported(
        &self,
        module: &str,
        name: &'f str,
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let files = self.code.imported(module, from.file);
        let mut values: Vec<Value<'f>> = files
            .iter()
            .flat_map(|file| self.in_module(file.path, name, from))
            .collect();
        if values.is_empty() && !name.is_empty() {
            let inner = self.code.imported(&format!("{module}.{name}"), from.file);
            values.extend(inner.iter().map(|file| Value::Module(file.path)));
        }
        if values.is_empty() && !name.is_empty() {
            values = self.passed_on(name, from);
        }
        values
    }

    /// A name that reaches its importer through an index file or a package's name.
    fn passed_on(&self, name: &'f str, from: &EvalContext<'f>) -> Vec<Value<'f>> {
        let nearest = self.code.nearest_bindings(name, from.file, |binding| {
            binding.container.is_empty() && *binding.place.file != *from.file
        });
        let is_in_one_file = nearest
            .iter()
            .all(|binding| binding.place.file == nearest[0].place.file);
        let mut values = if is_in_one_file {
            self.of_bindings(&nearest, from)
        } else {
            Vec::new()
        };
        if self.code.is_container(name) {
            values.push(Value::Object(name, from.clone()));
        }
        values
    }

    /// An empty name asks for the module itself, and what it exports as a whole.
    fn in_module(&self, file: &'f str, name: &'f str, from: &EvalContext<'f>) -> Vec<Value<'f>> {
        let inside = from.moved_to(file);
        let wanted = if name.is_empty() {
            Binding::DEFAULT_EXPORT
        } else {
            name
        };
        let mut own = self.code.bindings_in(file, wanted);
        own.retain(|binding| binding.container.is_empty());
        let mut values = self.of_bindings(&own, from);
        let defines = self
            .code
            .file(file)
            .and_then(|own| own.module)
            .is_some_and(|module| module.defines.iter().any(|own| own == name));
        if name.is_empty() {
            values.push(Value::Module(file));
        } else if defines && (self.code.is_container(name) || name.starts_with(char::is_uppercase))
        {
            values.push(Value::Object(name, inside));
        } else if values.is_empty() && !defines {
            let mut whole = self.in_module(file, "", from);
            whole.retain(|value| !matches!(value, Value::Module(_)));
            values = self.members_of(whole, name, from);
        }
        values
    }

    pub(super) fn member(
        &self,
        object: &'f Expr,
        name: &'f str,
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let objects = self.values(object, from);
        let is_unknown = !objects.iter().any(Value::says_something);
        if !is_unknown {
            return self.members_of(objects, name, from);
        }
        let mut values = self.in_rust_module(object, name, from);
        if values.is_empty() {
            values = self.only_member_called(name, from);
        }
        values
    }

    /// In `api::users::routes`, `users` is a file, and needs no import.
    fn in_rust_module(
        &self,
        object: &'f Expr,
        name: &'f str,
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let Some(module) = is_rust(from.file).then(|| module_path(object)).flatten() else {
            return Vec::new();
        };
        let files = self.code.imported(&module, from.file).into_iter();
        files
            .flat_map(|file| self.in_module(file.path, name, from))
            .collect()
    }

    fn members_of(
        &self,
        objects: Vec<Value<'f>>,
        name: &'f str,
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let (handles, others): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|object| matches!(object, Value::Handle(..)));
        let mut values: Vec<Value<'f>> = self.one_step_deeper(|| {
            others
                .into_iter()
                .flat_map(|object| self.member_of(object, name, from))
                .collect()
        });
        // What a handle's members give is mostly the handle again: a manager, a query.
        if !values.iter().any(Value::says_something) {
            values.extend(handles);
        }
        values
    }

    fn member_of(
        &self,
        object: Value<'f>,
        name: &'f str,
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        match object {
            Value::Text(_) if has_word(TEXT_MEMBERS, name) => vec![object],
            Value::Section(_) if SECTION_MEMBERS.contains(&name) => vec![object],
            Value::Section(key) => vec![Value::Section(format!("{key}.{}", without_getter(name)))],
            Value::Record(fields, own) => {
                let field = fields.iter().find(|(field, _)| field == name);
                field.map_or(Vec::new(), |(_, value)| {
                    self.values(value, &own.called_from(from))
                })
            }
            Value::Module(file) => self.in_module(file, name, from),
            Value::Object(class, own) => self.in_class(class, name, &own.called_from(from)),
            Value::Text(_) | Value::Handle(..) => Vec::new(),
        }
    }

    /// A member that the class lacks is its base's, or else that of its subclasses.
    fn in_class(&self, class: &'f str, name: &'f str, from: &EvalContext<'f>) -> Vec<Value<'f>> {
        let subclass = from
            .subclass
            .filter(|subclass| self.code.bases_of(subclass).contains(&class));
        let class = subclass.unwrap_or(class);
        let inside = EvalContext {
            subclass: Some(class),
            ..from.clone()
        };
        for own in std::iter::once(class).chain(self.code.bases_of(class)) {
            let values = self.of_field(self.fields(own, name, from.file), &inside);
            if values.iter().any(Value::says_something) {
                return values;
            }
        }
        let subclasses = self.code.subclasses_of(class).into_iter();
        subclasses
            .flat_map(|subclass| self.of_bindings(&self.fields(subclass, name, from.file), from))
            .collect()
    }

    /// What a constructor, a setter or an option is given takes the place of a field's default.
    fn of_field(
        &self,
        bindings: Vec<Located<'f, Binding>>,
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let (given, defaults): (Vec<_>, Vec<_>) = bindings
            .into_iter()
            .partition(|binding| matches!(binding.value, Expr::Parameter(_)));
        let mut values = self.of_bindings(&given, from);
        let is_given = values.iter().any(|value| match value {
            Value::Text(known) => known.whole().is_some(),
            Value::Handle(handle, _) => handle.value.as_text() != Some(""),
            _ => false,
        });
        if !is_given {
            values.extend(self.of_bindings(&defaults, from));
        }
        values
    }

    fn fields(&self, class: &str, name: &str, user: &str) -> Vec<Located<'f, Binding>> {
        let field = without_getter(name);
        let names = std::iter::once(name).chain((field != name).then_some(field.as_str()));
        let is_spread = self
            .code
            .file(user)
            .is_some_and(CodeFile::shares_its_folder);
        let root = if is_spread { path::folder(user) } else { user };
        let all = names.flat_map(|name| self.code.members(class, name, root));
        best_by(all.collect(), |binding| {
            path::shared_depth(&binding.place.file, root)
        })
    }

    /// For an object that is not known, the one class that has a member of so telling a name.
    fn only_member_called(&self, name: &'f str, from: &EvalContext<'f>) -> Vec<Value<'f>> {
        let is_telling = !has_word(COMMON_MEMBERS, name) && text::words(name).len() > 1;
        let mut classes = self.code.bindings(name).map(|own| &own.fact.container);
        let first = classes.next();
        if is_telling && classes.all(|class| Some(class) == first) {
            return self.of_bindings(&Vec::from_iter(self.code.bindings(name)), from);
        }
        if self.code.is_container(name) {
            return vec![Value::Object(name, from.clone())];
        }
        Vec::new()
    }

    fn of_bindings(
        &self,
        bindings: &[Located<'f, Binding>],
        from: &EvalContext<'f>,
    ) -> Vec<Value<'f>> {
        let values = bindings.iter().flat_map(|binding| {
            self.values(&binding.fact.value, &from.moved_to(&binding.place.file))
        });
        values.collect()
    }
}

fn is_rust(file: &str) -> bool {
    file.ends_with(".rs")
}

/// A chain of names, with slashes between them.
fn module_path(chain: &Expr) -> Option<String> {
    match chain {
        Expr::Name(name) => Some(name.to_string()),
        // What comes first may be `crate` or `super`, which have no value.
        Expr::Member(outer, name) if outer.is_unknown() => Some(name.to_string()),
        Expr::Member(outer, name) => Some(format!("{}/{name}", module_path(outer)?)),
        _ => None,
    }
}

/// `getBaseUrl` as `baseUrl`.
fn without_getter(name: &str) -> String {
    let Some(field) = name
        .strip_prefix("get")
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
    else {
        return name.to_owned();
    };
    field[..1].to_ascii_lowercase() + &field[1..]
}
