//! What the operating system and other programs provide: git, paths, file stamps, writing by
//! rename, the folders for state.

pub mod activity;
pub mod blob;
pub mod git;
pub mod mutex;
pub mod paths;
pub mod progress;
pub mod replace;
pub mod stack;
pub mod stamp;
pub mod state;
