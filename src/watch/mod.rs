//! Which files have changed, by the system's events, so that a load need not look at all of them.

mod fence;
mod interest;
mod lookout;
mod watcher;

pub use lookout::Lookout;
pub use watcher::{Hearing, Watcher};
