//! Token counts, and the largest rendering that fits. Only measured text is published.

mod ceiling;
mod count;
mod fit;
mod search;

pub use ceiling::Budget;
pub use count::Tokenizer;
pub use fit::{FittedPage, fit, fit_by, fit_text, paginate};
