//! Tells the parameters that a wrapper passes on as an address from those that are ids in a path.

use crate::facts::{Expr, Parameter};
use crate::text;

/// The parameters that may give an address, a path or a name. One that follows a slash in a longer
/// text is an id in a path, and one after a `?` is a query: both are better left open.
pub fn open_parameters(expr: &Expr) -> Vec<&Parameter> {
    match expr {
        Expr::Parameter(parameter) => vec![parameter],
        Expr::Join(parts) => (0..parts.len())
            .filter(|&position| !is_an_id(&parts[position], &parts[..position]))
            .flat_map(|position| open_parameters(&parts[position]))
            .collect(),
        Expr::Only(..) => Vec::new(),
        _ => expr.parts().flat_map(open_parameters).collect(),
    }
}

/// Whether a part of a text is a segment of a path, or lies in its query.
pub fn is_an_id(part: &Expr, before: &[Expr]) -> bool {
    let mut texts = before.iter().filter_map(Expr::as_text);
    texts.clone().any(|text| text.contains('?'))
        || texts.any(ends_within_a_path) && !is_named_as_a_path(part)
}

fn ends_within_a_path(text: &str) -> bool {
    text.ends_with(['/', '=']) && text.len() > 1 && !text.ends_with("//")
}

fn is_named_as_a_path(expr: &Expr) -> bool {
    let Expr::Parameter(parameter) = expr else {
        return false;
    };
    let words = text::words(&parameter.name);
    words
        .iter()
        .any(|word| text::is_among_in_any_case(word, "path url uri endpoint route resource"))
}

pub fn may_be_a_whole_target(value: &Expr) -> bool {
    let Expr::Parameter(parameter) = value else {
        return true;
    };
    let fallback = parameter.fallback.as_ref();
    fallback.is_none_or(|default| default.as_text().is_some())
}
