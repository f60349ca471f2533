//! The languages whose code is read.

use serde::{Deserialize, Serialize};

/// A language that forge reads. TypeScript counts as JavaScript.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[serde(alias = "typescript")]
    JavaScript,
    Python,
    Go,
    Java,
    Kotlin,
    #[serde(alias = "c#")]
    CSharp,
    Rust,
    Ruby,
    Php,
}

impl Language {
    pub const ALL: [Self; 9] = [
        Self::JavaScript,
        Self::Python,
        Self::Go,
        Self::Java,
        Self::Kotlin,
        Self::CSharp,
        Self::Rust,
        Self::Ruby,
        Self::Php,
    ];

    /// Java and Kotlin can name each other's classes.
    pub fn family(self) -> Self {
        if self == Self::Kotlin {
            Self::Java
        } else {
            self
        }
    }

    /// Whether a class can have a field and a method of one name.
    pub fn has_a_namespace_for_methods(self) -> bool {
        matches!(self, Self::Java | Self::Kotlin | Self::Rust | Self::Php)
    }

    /// Whether assigning to a new name in a function makes a local variable.
    pub fn declares_by_assigning(self) -> bool {
        matches!(self, Self::Python | Self::Ruby | Self::Php)
    }
}
