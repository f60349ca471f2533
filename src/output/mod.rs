//! From a graph to the files of each output folder, on disk or in git's index.

pub mod aside;
pub mod commit;
mod engine;
pub mod folder;
pub mod merge;
pub mod pass;
mod rendering;
mod site;
pub mod tracking;
