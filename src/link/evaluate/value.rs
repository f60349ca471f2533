//! What an expression can turn out to be, and where it is looked at from.

use std::rc::Rc;

use crate::facts::{Argument, Expr, Handle, Setting, UNKNOWN_PART, without_keys_in_path};
use crate::link::collect::Located;
use crate::link::system::ComponentId;
use crate::link::url::{self, UrlStart};
use crate::text::Text;

/// A value has at most this many alternatives, since each part of it can multiply them.
pub(super) const MAX_ALTERNATIVES: usize = 32;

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
    /// It comes from one of several exports or stored parameters that fit a name.
    pub is_one_of_several: bool,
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
    pub fn says_something(&self) -> bool {
        self.resource.is_some() || !self.text.chars().eq([UNKNOWN_PART])
    }

    /// Why a link to it is no more than possible, if it is.
    pub fn doubt(&self) -> Option<Text> {
        let reason = "several exports or stored parameters fit its name";
        self.is_one_of_several.then(|| reason.into())
    }

    /// The text, if it is all there.
    pub fn whole(&self) -> Option<&str> {
        Some(self.text.as_str()).filter(|text| !text.is_empty() && !text.contains(UNKNOWN_PART))
    }

    pub fn followed_by(&self, end: &Self) -> Self {
        Self {
            text: format!("{}{}", self.text, end.text),
            resource: self.resource.or(end.resource),
            setting: self.setting.or(end.setting),
            unset_key: self.unset_key.clone().or(end.unset_key.clone()),
            is_one_of_several: self.is_one_of_several || end.is_one_of_several,
            opaque_values: [&self.opaque_values[..], &end.opaque_values].concat(),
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
pub enum Value<'f> {
    Text(StringValue<'f>),
    Handle(&'f Handle, EvalContext<'f>),
    /// The settings whose keys start with this, or the one that has it as its key.
    Section(String),
    /// A class or an instance of it.
    Object(&'f str, EvalContext<'f>),
    Record(&'f [(Text, Expr)], EvalContext<'f>),
    /// A file of code.
    Module(&'f str),
}

impl Value<'_> {
    pub fn says_something(&self) -> bool {
        !matches!(self, Self::Text(known) if !known.says_something())
    }
}

/// The file in which an expression stands, and the calls through which it was reached.
#[derive(Clone)]
pub struct EvalContext<'f> {
    pub file: &'f str,
    /// The innermost is the last.
    pub calls: Vec<Rc<CallFrame<'f>>>,
    /// The class that `this` is an instance of, where that is a subclass of the one in the file.
    pub subclass: Option<&'f str>,
}

/// One call of a function.
pub struct CallFrame<'f> {
    pub function: &'f str,
    pub arguments: &'f [Argument],
    pub caller: EvalContext<'f>,
}

impl<'f> EvalContext<'f> {
    pub fn of(file: &'f str) -> Self {
        Self {
            file,
            calls: Vec::new(),
            subclass: None,
        }
    }

    pub fn moved_to(&self, file: &'f str) -> Self {
        Self {
            file,
            ..self.clone()
        }
    }

    pub fn within(&self, call: CallFrame<'f>) -> Self {
        let mut inner = self.clone();
        inner.calls.push(Rc::new(call));
        inner
    }

    /// An object's own context, with the calls that lead to one of its members.
    pub fn called_from(&self, user: &Self) -> Self {
        let mut inner = self.clone();
        let is_new =
            |call: &&Rc<CallFrame<'f>>| !self.calls.iter().any(|own| Rc::ptr_eq(own, call));
        inner
            .calls
            .extend(user.calls.iter().filter(is_new).cloned());
        inner
    }

    pub fn call_of(&self, function: &str) -> Option<&CallFrame<'f>> {
        self.calls
            .iter()
            .rev()
            .map(Rc::as_ref)
            .find(|call| call.function == function)
    }
}
