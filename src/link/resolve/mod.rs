//! Name resolution: what a name, an import or a member means, by its language's own rules.
//!
//! The answer is exact, guessed, outside the repository, or unknown. [`SymbolIndex`] has the
//! summaries of all files, and a [`Resolver`] answers questions from it.

mod answers;
mod definition;
mod dependencies;
mod file;
mod foundations;
mod hierarchy;
mod index;
mod language;
mod members;
mod projects;
mod resolver;
mod scopes;
mod tables;
#[cfg(test)]
mod testing;

pub use definition::{Definition, FileId, Resolution, SymbolRef};
pub use dependencies::{CodeChanges, Dependencies, Dependency, Validity};
pub use index::{Hierarchy, SymbolIndex};
pub use projects::Projects;
pub use resolver::Resolver;
pub use tables::SymbolTables;
