//! From a graph to the files of each output folder, on disk or in git's index.

pub mod commit;
mod engine;
pub mod folder;
pub mod merge;
pub mod pass;
pub mod rebase;
mod rendering;
pub mod restore;
mod site;
pub mod tracking;
