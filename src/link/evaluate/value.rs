//! Abstract values, and the context in which an expression is evaluated.

use std::rc::Rc;

use crate::facts::{Argument, Expr, Handle, Setting, UNKNOWN_PART, UrlJoin, without_keys_in_path};
use crate::link::collect::Located;
use crate::link::resolve::{Definition, SymbolRef};
use crate::link::system::ComponentId;
use crate::link::url::{self, UrlStart};
use crate::text::Text;

/// Why a link is no more than possible when a name on the way to it was guessed.
pub const GUESSED_NAME: &str = "a name on the way to it was matched by its spelling alone";

/// A text, as far as it is known, with where it came from.
#[derive(Clone, Default)]
pub struct StringValue<'f> {
    pub text: String,
    /// The unit that a deployment put there, whose name stands in the text as an unknown part.
    pub resource: Option<ComponentId>,
    /// The setting that gave its first part.
    pub setting: Option<Located<'f, Setting>>,
    /// The key of a setting that has no value anywhere, if it rests on one.
    pub unset_key: Option<Text>,
    /// Why a link to it is no more than possible, if it is.
    pub doubt: Option<&'static str>,
    /// The values that settings gave it, where nothing shows them to be an address or a path.
    pub opaque_values: Vec<Text>,
}

impl<'f> StringValue<'f> {
    pub fn of(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..Self::default()
        }
    }

    pub fn unknown() -> Self {
        Self::of(UNKNOWN_PART.encode_utf8(&mut [0; 4]))
    }

    /// Whether anything at all is known of it.
    pub fn is_partly_known(&self) -> bool {
        self.resource.is_some() || !self.text.chars().eq([UNKNOWN_PART])
    }

    pub fn doubt(&self) -> Option<Text> {
        self.doubt.map(Text::from)
    }

    /// The text, if it is all there.
    pub fn whole(&self) -> Option<&str> {
        Some(self.text.as_str()).filter(|text| !text.is_empty() && !text.contains(UNKNOWN_PART))
    }

    pub fn followed_by(&self, end: &Self) -> Self {
        Self {
            text: [self.text.as_str(), &end.text].concat(),
            resource: self.resource.or(end.resource),
            setting: self.setting.or(end.setting),
            unset_key: self.unset_key.clone().or(end.unset_key.clone()),
            doubt: self.doubt.or(end.doubt),
            opaque_values: [&self.opaque_values[..], &end.opaque_values].concat(),
        }
    }

    /// This base URL with a path.
    pub fn with_path(&self, join: UrlJoin, path: &Self) -> Self {
        let is_whole = path.text.contains("://") && !path.text.starts_with('/');
        if is_whole && join != UrlJoin::Remove || path.resource.is_some() {
            return path.clone();
        }
        Self {
            text: url::joined(&self.text, join, &path.text),
            ..self.followed_by(path)
        }
    }

    /// Makes an unknown part of whatever in a URL's path may be a credential. Webhooks and bots are
    /// often guarded by nothing but a secret in their path, which a variable supplies.
    pub fn hide_secrets_in_path(&mut self) {
        let start = match url::split(&self.text) {
            (UrlStart::Server(server), _) => server.len(),
            _ => self.text.find('/').unwrap_or(0),
        };
        let mut path = self.text.split_off(start);
        for value in &self.opaque_values {
            path = path.replace(value.as_str(), UNKNOWN_PART.encode_utf8(&mut [0; 4]));
        }
        self.text += &without_keys_in_path(&path);
    }
}

/// One thing that an expression may be.
#[derive(Clone)]
pub enum AbstractValue<'f> {
    Text(StringValue<'f>),
    Handle(&'f Handle, EvalContext<'f>),
    /// The settings whose keys start with this, or the one that has it as its key.
    Section(String),
    /// A class or an instance of it.
    Object(SymbolRef, EvalContext<'f>),
    Record(&'f [(Text, Expr)], EvalContext<'f>),
    /// A module or a namespace.
    Module(Definition<'f>),
}

impl AbstractValue<'_> {
    pub fn is_partly_known(&self) -> bool {
        !matches!(self, Self::Text(known) if !known.is_partly_known())
    }
}

/// Where an expression stands, and the calls through which it was reached.
#[derive(Clone)]
pub struct EvalContext<'f> {
    pub file: &'f str,
    /// `None` outside code.
    pub scope: Option<SymbolRef>,
    /// The innermost is the last.
    calls: Option<Rc<[Rc<CallFrame<'f>>]>>,
    /// The class that `this` is an instance of, where that is a subclass of the one in the file.
    pub subclass: Option<SymbolRef>,
    /// It was reached by way of a guessed name.
    pub is_guess: bool,
}

/// One call, with the functions that it may run.
pub struct CallFrame<'f> {
    pub functions: Vec<SymbolRef>,
    pub callee: &'f Expr,
    pub arguments: &'f [Argument],
    pub caller: EvalContext<'f>,
}

impl<'f> EvalContext<'f> {
    pub fn of(file: &'f str) -> Self {
        Self {
            file,
            scope: None,
            calls: None,
            subclass: None,
            is_guess: false,
        }
    }

    pub fn guessed_if(mut self, is_guess: bool) -> Self {
        self.is_guess |= is_guess;
        self
    }

    pub fn calls(&self) -> &[Rc<CallFrame<'f>>] {
        self.calls.as_deref().unwrap_or_default()
    }

    pub fn within(&self, call: CallFrame<'f>) -> Self {
        let calls = self.calls().iter().cloned().chain([Rc::new(call)]);
        Self {
            calls: Some(calls.collect()),
            ..*self
        }
    }

    /// An object's own context, with the calls that lead to one of its members.
    pub fn called_from(mut self, user: &Self) -> Self {
        let (own, others) = (self.calls(), user.calls());
        let shared = own
            .iter()
            .zip(others)
            .take_while(|(one, other)| Rc::ptr_eq(one, other))
            .count();
        if shared == own.len() {
            self.calls.clone_from(&user.calls);
        } else if shared < others.len() {
            let is_new = |call: &&Rc<CallFrame<'f>>| {
                !own[shared..].iter().any(|known| Rc::ptr_eq(known, call))
            };
            self.calls = Some(
                own.iter()
                    .chain(others[shared..].iter().filter(is_new))
                    .cloned()
                    .collect(),
            );
        }
        self.guessed_if(user.is_guess)
    }

    pub fn as_instance_of(&self, subclass: Option<SymbolRef>) -> Self {
        Self {
            subclass,
            ..self.clone()
        }
    }

    pub fn in_scope(&self, file: &'f str, scope: SymbolRef) -> Self {
        Self {
            file,
            scope: Some(scope),
            ..self.clone()
        }
    }

    pub fn call_of(&self, function: SymbolRef) -> Option<&CallFrame<'f>> {
        let mut calls = self.calls().iter().rev().map(Rc::as_ref);
        calls.find(|call| call.functions.contains(&function))
    }
}
