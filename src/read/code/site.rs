//! A call, an annotation or a type that rules are matched against, and what lies around it.

use crate::facts::{Argument, Expr, NameRole, SymbolId};
use crate::text::Text;
use crate::text::path;

/// What a rule can match. Each is a key of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trigger {
    Call,
    /// A member or an element is read, as in `process.env.PORT`.
    Read,
    Annotation,
    /// A class extends another.
    Extends,
    /// A variable, a field or a parameter is declared with a type.
    Type,
    /// A name is given a value.
    Assign,
    Function,
    /// A key of a record among the arguments of a call is given a value.
    Field,
    /// A record has a key.
    Record,
    /// A project file names a package.
    Dependency,
}

impl Trigger {
    pub const ALL: [Self; 10] = [
        Self::Call,
        Self::Read,
        Self::Annotation,
        Self::Extends,
        Self::Type,
        Self::Assign,
        Self::Function,
        Self::Field,
        Self::Record,
        Self::Dependency,
    ];

    /// The role of the name at such a site, if it also goes by what it is built on.
    pub fn role_of_name(self) -> Option<NameRole> {
        match self {
            Self::Call => Some(NameRole::Called),
            Self::Type => Some(NameRole::Type),
            _ => None,
        }
    }
}

/// A call, or anything else that has a dotted name and perhaps arguments.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// As written, with `.` between its parts and `()` for the calls among them.
    pub path: String,
    pub receiver: Option<Expr>,
    /// What is called, without the arguments of the calls before it; or what the name of an annotation or a type stands for.
    pub callee: Option<Expr>,
    /// The functions that are written among its arguments.
    pub closures: Vec<SymbolId>,
    /// Its first argument is one of those.
    pub starts_with_closure: bool,
    /// It is given a function that has statements.
    pub has_block: bool,
    /// It is not written here, but comes with one of the project's own base classes.
    pub is_inherited: bool,
    pub arguments: Vec<Argument>,
    /// The names of its type arguments.
    pub types: Vec<Text>,
    pub line: usize,
    /// For a call, the number of the handle that it makes if it makes one.
    pub handle_number: Option<u32>,
}

impl Site {
    pub fn named(path: &str, line: usize) -> Self {
        Self {
            path: path.to_owned(),
            line,
            ..Self::default()
        }
    }

    pub fn with_value(mut self, value: Expr) -> Self {
        self.arguments.push(Argument { name: None, value });
        self
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        path::last_name(&self.path)
    }

    pub fn positional(&self, position: usize) -> Option<&Expr> {
        let mut unnamed = self
            .arguments
            .iter()
            .filter(|argument| argument.name.is_none());
        unnamed.nth(position).map(|argument| &argument.value)
    }

    /// A named argument, or the field of a record among the arguments.
    pub fn keyword(&self, key: &str) -> Option<&Expr> {
        self.arguments
            .iter()
            .find_map(|Argument { name, value }| match name {
                Some(name) => name.eq_ignore_ascii_case(key).then_some(value),
                None => field(value, key),
            })
    }
}

/// A field of a record, or an argument of a call by its name or its position.
pub fn field<'a>(record: &'a Expr, key: &str) -> Option<&'a Expr> {
    match record {
        Expr::Record(fields) => fields
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map(|(_, value)| value),
        Expr::Call(_, arguments) if let Ok(position) = key.parse::<usize>() => {
            let mut unnamed = arguments.iter().filter(|argument| argument.name.is_none());
            unnamed.nth(position).map(|argument| &argument.value)
        }
        Expr::Call(_, arguments) => {
            let mut named = arguments.iter().filter(|argument| {
                argument
                    .name
                    .as_ref()
                    .is_some_and(|name| name.eq_ignore_ascii_case(key))
            });
            named.next().map(|argument| &argument.value)
        }
        Expr::Either(items) => items.iter().find_map(|item| field(item, key)),
        _ => None,
    }
}

/// A class or a function around a site.
#[derive(Clone, Default)]
pub struct Declared {
    pub name: Text,
    /// A class has its bases among them.
    pub annotations: Vec<Site>,
    pub symbol: Option<SymbolId>,
    /// A class's own bases.
    pub bases: Vec<Site>,
    /// What the rules say that a class is, and on which line. The last word counts.
    pub meaning: Option<(Expr, usize)>,
    /// The names of the types of a function's parameters, or of the arguments of a field's type.
    pub parameter_types: Vec<Text>,
    /// The type that a function is declared to give.
    pub result: Option<Expr>,
    pub is_function: bool,
}

/// What lies around a site.
#[derive(Clone, Copy)]
pub struct SiteContext<'a> {
    pub file: &'a str,
    pub class: Option<&'a Declared>,
    /// The function, the field or the parameter that an annotation is on; otherwise the function
    /// that the site is in.
    pub subject: Option<&'a Declared>,
    /// The calls that follow the site in a chain, the nearest last.
    pub then: &'a [Site],
    /// The calls among whose arguments the site stands, the nearest last.
    pub within: &'a [Site],
    /// The modules in which those calls have handlers looked for, the outermost first.
    pub handler_scopes: &'a [Expr],
}

/// A qualified name, and its last part, as code that imports it would write it.
pub fn with_bare_name(path: &str) -> impl Iterator<Item = String> {
    let bare = path.rsplit_once('.').map(|(_, name)| name);
    std::iter::once(path).chain(bare).map(str::to_owned)
}
