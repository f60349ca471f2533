//! A value as a file writes it, with the names in it still to be filled in.

use serde::{Deserialize, Serialize};

use crate::text::{self, Text};

/// Stands in text for a part that is not known. It is never the empty string, which would turn
/// `postgres://${HOST}/web` into an address of `web`.
pub const UNKNOWN_PART: char = '\u{1}';

/// No address is longer, and values that refer to each other can double at every step.
const MAX_BYTES: usize = 16_384;

/// A value that the linker can work out, wholly or in part.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    /// It may have unknown parts, and has no credentials.
    Text(Text),
    Join(Vec<Expr>),
    /// A base URL and a path, as a client puts them together.
    Url(UrlJoin, Box<[Expr; 2]>),
    /// A setting of the unit, or else the default.
    Setting {
        key: Text,
        default: Option<Box<Expr>>,
    },
    /// One value of a bundle of settings.
    InBundle {
        /// Boxed, which makes every expression smaller.
        bundle: Box<str>,
        key: Text,
    },
    /// The name, the id or the address of another unit of the same realm.
    Resource(Text),
    /// Any of these.
    Either(Vec<Expr>),
    /// The first of these that is known.
    FirstOf(Vec<Expr>),
    /// A variable, a constant, a function or a class of the code.
    Name(Text),
    /// A name in another module; the module itself if the name is empty.
    Imported {
        module: Text,
        name: Text,
    },
    Member(Box<Expr>, Text),
    Record(Vec<(Text, Expr)>),
    /// What a function of the code returns, or an instance of a class.
    Call(Box<Expr>, Vec<Argument>),
    Parameter(Box<Parameter>),
    Handle(Box<Handle>),
    /// The value if it is a handle of this kind, and otherwise none at all.
    Only(Text, Box<Expr>),
    /// The setting whose key is the value of the first, or else the second.
    Lookup(Box<Expr>, Option<Box<Expr>>),
    /// A function that is written in this place.
    Function(SymbolId),
    /// A class or a constant that a framework finds by its name, wherever the program has it.
    Global(Text),
    /// A value that a limit has kept from being followed.
    TooLarge,
}

/// How a client makes one URL of a base and a path. A path that is a whole URL stays as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UrlJoin {
    /// With one slash between them.
    Append,
    /// As RFC 3986 does: the path replaces the base's last segment, or from a `/` all of them.
    Resolve,
    /// The base is taken out of the path.
    Remove,
}

/// A symbol's position among those of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SymbolId(pub u32);

impl SymbolId {
    /// The file itself.
    pub const FILE: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One argument of a call.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Argument {
    pub name: Option<Text>,
    pub value: Expr,
}

impl Argument {
    /// The name under which a call has its type argument.
    pub const TYPE: &str = "<type>";
    /// The name under which it has each function that is written among its arguments.
    pub const CLOSURE: &str = "<closure>";
}

/// A parameter of a function, whose values are the arguments of its calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parameter {
    /// A class, if the parameter is one of its primary constructor.
    pub function: SymbolId,
    /// `None` for the object that an extension method is called on.
    pub position: Option<u8>,
    pub name: Text,
    /// Its default or its type, for when no call says more.
    pub fallback: Option<Expr>,
}

impl Parameter {
    /// What a call gives it: by its name, by its position, or as the object of an extension method.
    pub fn argument_in<'e>(&self, callee: &'e Expr, arguments: &'e [Argument]) -> Option<&'e Expr> {
        let Some(position) = self.position else {
            return match callee {
                Expr::Member(object, _) => Some(object),
                _ => None,
            };
        };
        let by_name = arguments
            .iter()
            .find(|argument| argument.name.as_ref() == Some(&self.name));
        let by_position = arguments
            .get(usize::from(position))
            .filter(|argument| argument.name.is_none());
        by_name.or(by_position).map(|argument| &argument.value)
    }
}

/// An object that a rule knows: a client with its base URL, a router with its prefix, a model
/// with its table.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handle {
    pub kind: Text,
    pub value: Expr,
    /// Tells it from the others of its file.
    pub number: u32,
}

impl Expr {
    pub fn text(raw: &str) -> Self {
        let bounded = &raw[..raw.floor_char_boundary(MAX_BYTES)];
        Self::Text(text::redact(bounded).as_ref().into())
    }

    pub fn unknown() -> Self {
        Self::Text(std::iter::once(UNKNOWN_PART).collect())
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Text(text) if text.chars().eq([UNKNOWN_PART]))
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether it is a name, or one with the names of types after it.
    pub fn is_a_dotted_name(&self) -> bool {
        match self {
            Self::Name(_) | Self::Imported { .. } => true,
            Self::Member(outer, name) => {
                name.starts_with(char::is_uppercase) && outer.is_a_dotted_name()
            }
            _ => false,
        }
    }

    /// Whether it is a value even if the linker finds no handle that it asks for.
    pub fn is_certain(&self) -> bool {
        match self {
            Self::Only(..) => false,
            Self::Handle(handle) => handle.value.is_certain(),
            Self::Join(parts) => parts.iter().all(Self::is_certain),
            Self::Url(_, parts) => parts.iter().all(Self::is_certain),
            Self::FirstOf(parts) | Self::Either(parts) => parts.iter().any(Self::is_certain),
            _ => true,
        }
    }

    /// The expressions that this one is made of.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        (0..).map_while(|position| self.part(position))
    }

    fn part(&self, position: usize) -> Option<&Self> {
        let only = |inner| (position == 0).then_some(inner);
        match self {
            Self::Text(_)
            | Self::InBundle { .. }
            | Self::Resource(_)
            | Self::Name(_)
            | Self::Function(_)
            | Self::Global(_)
            | Self::TooLarge
            | Self::Imported { .. } => None,
            Self::Join(parts) | Self::Either(parts) | Self::FirstOf(parts) => parts.get(position),
            Self::Url(_, parts) => parts.get(position),
            Self::Setting { default, .. } => only(default.as_deref()?),
            Self::Lookup(key, default) => *[Some(&**key), default.as_deref()].get(position)?,
            Self::Member(inner, _) | Self::Only(_, inner) => only(inner),
            Self::Record(fields) => Some(&fields.get(position)?.1),
            Self::Call(callee, arguments) if position == arguments.len() => Some(callee),
            Self::Call(_, arguments) => Some(&arguments.get(position)?.value),
            Self::Parameter(parameter) => only(parameter.fallback.as_ref()?),
            Self::Handle(handle) => only(&handle.value),
        }
    }

    /// The first of itself and all that it is made of for which the test gives something.
    pub fn find<'a, T>(&'a self, test: &impl Fn(&'a Self) -> Option<T>) -> Option<T> {
        test(self).or_else(|| self.parts().find_map(|part| part.find(test)))
    }

    /// Whether it, or anything that it is made of, passes the test.
    pub fn has_part(&self, test: impl Fn(&Self) -> bool) -> bool {
        self.find(&|part| test(part).then_some(())).is_some()
    }

    /// Text in which `${key}` or `${key:default}` stands for a setting, as in Spring.
    pub fn with_placeholders(text: &str) -> Self {
        placeholders(&text::redact(text), 0)
    }

    pub fn setting(key: &str, default: Option<Self>) -> Self {
        Self::Setting {
            key: key.into(),
            default: default.filter(|_| !text::names_a_secret(key)).map(Box::new),
        }
    }

    /// The parts one after another, as simply as they can be written.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut joined: Vec<Self> = Vec::new();
        for part in parts {
            match (joined.last_mut(), part) {
                (_, Self::Text(text)) if text.is_empty() => {}
                (Some(Self::Text(last)), Self::Text(text)) => last.push_str(&text),
                (_, Self::Join(inner)) => joined.extend(inner),
                (_, part) => joined.push(part),
            }
        }
        match joined.as_slice() {
            [] => Self::text(""),
            // Credentials may show only now that their parts stand together.
            [Self::Text(only)] => Self::text(only),
            [_] => joined.swap_remove(0),
            _ => Self::Join(joined),
        }
    }
}

/// A URL, a path or a name, with an unknown part for each key in it. A host stays, since clouds
/// give theirs random names.
pub fn without_keys_in_path(text: &str) -> String {
    let host_start = text.find("://").map_or(0, |scheme| scheme + "://".len());
    let host_end = text[host_start..].find(['/', '?']);
    let host_end = host_end.map_or(text.len(), |length| host_start + length);
    let host = &text[host_start..host_end];
    let has_host = host_start > 0 || host.matches('.').count() > 2 || host.contains('=');
    let (start, rest) = text.split_at(if has_host { host_end } else { 0 });
    start.to_owned() + &text::without_keys(rest, UNKNOWN_PART.encode_utf8(&mut [0; 4]))
}

fn placeholders(text: &str, nesting: usize) -> Expr {
    const MAX_NESTING: usize = 8;
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        let Some(end) = closing_brace(after).filter(|_| nesting < MAX_NESTING) else {
            return Expr::unknown();
        };
        let setting = match after[..end].split_once(':') {
            Some((key, default)) => Expr::setting(
                key,
                Some(placeholders(default.trim_start_matches('-'), nesting + 1)),
            ),
            None => Expr::setting(&after[..end], None),
        };
        parts.extend([Expr::text(before), setting]);
        rest = &after[end + 1..];
    }
    Expr::join(parts.into_iter().chain([Expr::text(rest)]))
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}
