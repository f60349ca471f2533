//! The values that a program is given.

use super::expr::Expr;
use super::unit::{Unit, UnitName};
use crate::text::{self, Text};

/// A key and its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub holder: Holder,
    pub key: Text,
    pub value: Expr,
    pub channel: Channel,
}

impl Setting {
    /// The value of a key that names a secret is dropped here, for every reader.
    pub fn new(holder: Holder, key: &str, value: Expr, channel: Channel) -> Self {
        let is_secret = text::names_a_secret(key);
        Self {
            holder,
            key: key.into(),
            value: if is_secret { Expr::unknown() } else { value },
            channel,
        }
    }
}

/// Who has a setting.
#[derive(Clone, Debug, PartialEq)]
pub enum Holder {
    Unit(Unit),
    /// A named set that units import, such as a ConfigMap. `entry` is the key in the bundle,
    /// which differs from the setting's if the entry is a whole file of settings.
    Bundle {
        name: UnitName,
        entry: Text,
    },
}

impl Holder {
    pub fn named(unit: &UnitName) -> Self {
        Self::Unit(Unit::Named(unit.clone()))
    }
}

/// How a setting reaches a program. Of several with one key, the first of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Channel {
    /// A word of the command line; the key is its flag.
    Argument,
    /// The environment of a deployment.
    Variable,
    /// The `ENV` of an image, or an env file beside the code.
    Image,
    /// A file of settings.
    File,
    /// An example, or a profile for development: what the value may look like.
    Example,
}

/// A unit takes a bundle of settings whole, as variables or as files.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub by: UnitName,
    pub bundle: Text,
    /// What comes before each key.
    pub prefix: Text,
    /// The entries that it takes; empty means all.
    pub entries: Vec<Text>,
}
