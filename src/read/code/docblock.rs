//! The annotations that PHP wrote in comments before it had attributes, such as `@Route("/a")`.

use std::sync::LazyLock;

use regex::Regex;

use super::sift;
use super::site::Site;
use crate::facts::{Argument, Expr};
use crate::text::fixed_regex;

/// `line` is the comment's first.
pub fn annotations(comment: &str, line: usize) -> Vec<Site> {
    static ANNOTATION: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r#"@([A-Z][\w\\]*)(?:\(((?:"[^"]*"|[^()"])*)\))?"#));
    let sites = ANNOTATION.captures_iter(comment).map(|found| Site {
        arguments: arguments(found.get(2).map_or("", |list| list.as_str())),
        ..Site::named(&found[1].replace('\\', "."), line)
    });
    sites.collect()
}

/// Each is a string or a list of strings, and may have a name.
fn arguments(list: &str) -> Vec<Argument> {
    static ARGUMENT: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r#"(?:(\w+)\s*=\s*)?("[^"]*"|\{(?:"[^"]*"|[^{}"])*\})"#));
    let arguments = ARGUMENT.captures_iter(list).map(|found| {
        let mut strings: Vec<Expr> = found[2]
            .split('"')
            .skip(1)
            .step_by(2)
            .map(sift::literal)
            .collect();
        Argument {
            name: found.get(1).map(|name| name.as_str().into()),
            value: if strings.len() == 1 {
                strings.remove(0)
            } else {
                Expr::Either(strings)
            },
        }
    });
    arguments.collect()
}
