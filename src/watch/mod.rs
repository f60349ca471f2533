//! Which files have changed, by the system's events, so that a load need not look at all of them.

mod fence;
mod interest;
mod on_demand;
mod watcher;

pub use on_demand::OnDemandLoader;
pub use watcher::{Hearing, Watcher};
