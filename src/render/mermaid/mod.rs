//! Mermaid flowcharts: what one shows, of a view or of a difference, and its text.

mod flows;
mod folding;
mod label;
mod of_delta;
mod of_view;
mod picture;
mod tiers;
mod write;

pub use picture::Picture;
