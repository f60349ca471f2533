//! Decides which values are worth keeping as facts. Facts are cached, so nothing that could be a
//! secret may be among them: only what is written as a name, a path or an address.

use std::sync::LazyLock;

use regex::Regex;

use crate::facts::{Argument, Expr, UNKNOWN_PART, without_keys_in_path};
use crate::graph::http_method;
use crate::text::{self, fixed_regex};

/// Longer text is prose, markup or data.
const MAX_LITERAL_BYTES: usize = 300;
/// A run of letters and digits this long is a key or a hash.
const KEY_LENGTH: usize = 20;
/// A longer segment of a path is no word.
const MAX_SEGMENT_LETTERS: usize = 31;
/// An expression with more parts than this is a computation, not an address.
const MAX_PARTS: usize = 80;
/// Words of functions whose first argument is a name, even if it looks like any other word.
const NAMING_WORDS: &str = "publish publisher send emit produce producer dispatch enqueue \
    subscribe subscriber consume consumer listen listener topic queue collection table env \
    getenv config request call fetch post";

/// The text of a literal, or an unknown part if it is no name, path or address.
pub fn literal(text: &str) -> Expr {
    let is_connection_string = text.len() <= MAX_LITERAL_BYTES && text.contains('=') && {
        let lower = text.to_ascii_lowercase();
        ["host=", "server=", "data source=", "port=", "dbname="]
            .iter()
            .any(|key| lower.contains(key))
    };
    let is_route = text
        .split_once(" /")
        .is_some_and(|(method, _)| method.bytes().all(|byte| byte.is_ascii_uppercase()));
    let text = without_alias(text);
    let is_plain = !text.contains(char::is_whitespace)
        || has_spaces_only_in_braces(text)
        || is_connection_string
        || is_route;
    if text.len() > MAX_LITERAL_BYTES || !is_plain {
        return Expr::unknown();
    }
    let redacted = text::redact(text);
    let pieces = redacted.split_inclusive(|c: char| !c.is_ascii_alphanumeric());
    let kept: String = pieces.flat_map(without_key).collect();
    Expr::Text(without_keys_in_path(&kept).into())
}

/// Query builders write a table with its alias as `orders as o`.
fn without_alias(text: &str) -> &str {
    let is_name = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
    };
    let parts = text.split_once(" as ");
    parts
        .filter(|(table, alias)| is_name(table) && is_name(alias))
        .map_or(text, |(table, _)| table)
}

/// As a route with a pattern has them, in `/orders/{id: \d+}`.
fn has_spaces_only_in_braces(text: &str) -> bool {
    static ROUTE: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"^(?:[\w/.-]|\{\w+ ?(?:: ?[^\s{}]+)?\})+$"));
    text.contains('{') && ROUTE.is_match(text)
}

fn without_key(piece: &str) -> impl Iterator<Item = char> {
    let is_key = piece.len() > KEY_LENGTH && piece.bytes().filter(u8::is_ascii_digit).count() > 1;
    let kept = if is_key {
        piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric())
    } else {
        piece
    };
    is_key
        .then_some(UNKNOWN_PART)
        .into_iter()
        .chain(kept.chars())
}

/// The value itself, unless it has grown too large to be worth following. The literals of a list
/// that is written out do not count, and a call gives up its arguments first.
pub fn bounded(value: Expr) -> Expr {
    fn size(value: &Expr) -> usize {
        let parts = value.parts();
        usize::from(value.as_text().is_none()) + parts.map(size).sum::<usize>()
    }
    let most = match value {
        Expr::Either(_) | Expr::Record(_) => MAX_PARTS * 8,
        _ => MAX_PARTS,
    };
    if size(&value) <= most {
        return value;
    }
    match value {
        Expr::Call(callee, _) if size(&callee) < most => Expr::Call(callee, Vec::new()),
        // A long chain of calls is most often a builder, whose methods give it back.
        Expr::Call(callee, _) => start_of_chain(*callee),
        _ => Expr::TooLarge,
    }
}

fn start_of_chain(chain: Expr) -> Expr {
    match chain {
        Expr::Member(object, _) => bounded(*object),
        _ => Expr::TooLarge,
    }
}

/// A chain of names and calls, with only as much of each call as tells its type.
pub fn without_arguments(chain: &Expr) -> Expr {
    match chain {
        Expr::Member(object, name) => Expr::Member(without_arguments(object).into(), name.clone()),
        Expr::Call(callee, arguments) => {
            let first = arguments
                .first()
                .filter(|first| may_name_a_symbol(&first.value));
            let first = first.map(|first| Argument {
                name: first.name.clone(),
                value: without_arguments(&first.value),
            });
            Expr::Call(without_arguments(callee).into(), Vec::from_iter(first))
        }
        other => other.clone(),
    }
}

/// What tells the type of a value that may be a secret, and nothing of the value itself.
pub fn without_literals(value: &Expr) -> Expr {
    // The model `UserCredential` has the name of a table, and the router `secrets` a path.
    if matches!(value, Expr::Handle(handle) if handle.kind == "table" || handle.kind == "router") {
        return value.clone();
    }
    let bare = without_arguments(value);
    let has_literal = bare.has_part(|part| part.as_text().is_some());
    if has_literal { Expr::unknown() } else { bare }
}

/// Whether the linker could find a symbol for it.
pub fn may_name_a_symbol(expr: &Expr) -> bool {
    match expr {
        Expr::Name(name) => !name.is_empty(),
        Expr::Imported { .. } | Expr::Function(_) | Expr::Global(_) | Expr::Parameter(_) => true,
        Expr::Member(inner, _) | Expr::Call(inner, _) => may_name_a_symbol(inner),
        Expr::Either(all) | Expr::FirstOf(all) => all.iter().any(may_name_a_symbol),
        _ => false,
    }
}

/// Whether the value itself shows that it has to do with other services.
pub fn may_refer_to_a_service(value: &Expr) -> bool {
    value.has_part(|part| match part {
        Expr::Text(text) => looks_like_a_name(text),
        Expr::Setting { .. } | Expr::Lookup(..) | Expr::Handle(_) => true,
        Expr::Name(name) | Expr::Imported { name, .. } | Expr::Member(_, name) => {
            names_an_address(name)
        }
        Expr::Parameter(parameter) => names_an_address(&parameter.name),
        _ => false,
    })
}

/// A path, a URL, or lower-case words with signs between them, as in `order.created`.
fn looks_like_a_name(text: &str) -> bool {
    let is_dotted = text.contains(['.', ':', '-', '_'])
        && text
            .chars()
            .all(|c| c.is_ascii_lowercase() || ".:-_*#".contains(c));
    text.contains('/') && text.len() > 1 || is_dotted && text.len() > 4 || is_a_usual_method(text)
}

/// `head` and `options` are far more often words than methods.
fn is_a_usual_method(text: &str) -> bool {
    http_method(text).is_some_and(|method| !matches!(method, "HEAD" | "OPTIONS"))
}

pub fn is_an_address_key(name: &str) -> bool {
    let words = text::words(name);
    words.len() > 1
        && words
            .last()
            .is_some_and(|last| text::is_among_in_any_case(last, "address addr host url uri"))
}

pub fn names_an_address(name: &str) -> bool {
    const WORDS: &str = "url uri host addr endpoint path topic queue subject exchange route \
        channel dsn prefix routingkey bindingkey broker dbsource datasource connstr \
        connectionstring";
    static ANY_WORD: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!("(?i-u){}", WORDS.replace(' ', "|"));
        fixed_regex(&pattern)
    });
    ANY_WORD.is_match(name)
}

fn takes_a_name(function: &str) -> bool {
    let words = text::words(function);
    words
        .iter()
        .any(|word| text::is_among_in_any_case(word, NAMING_WORDS))
}

/// The arguments of a class's annotation, which name things even if they are plain words.
pub fn without_secrets(arguments: &[Argument]) -> Vec<Argument> {
    let is_secret =
        |argument: &&Argument| argument.name.as_deref().is_some_and(text::names_a_secret);
    arguments
        .iter()
        .filter(|argument| !is_secret(argument))
        .cloned()
        .collect()
}

/// The arguments of a function that no rule knows, with the others made unknown.
pub fn arguments(function: &str, arguments: &[Argument]) -> Vec<Argument> {
    let mut kept = Vec::new();
    for (position, Argument { name, value }) in arguments.iter().enumerate() {
        let is_secret = name.as_deref().is_some_and(text::names_a_secret);
        let is_kept = match value {
            _ if is_secret => false,
            Expr::Text(text) => {
                text.is_empty()
                    || may_refer_to_a_service(value)
                    || name.is_some()
                    || position == 0 && takes_a_name(function)
            }
            _ => true,
        };
        kept.push(Argument {
            name: name.clone(),
            value: if is_kept {
                value.clone()
            } else {
                Expr::unknown()
            },
        });
    }
    while kept
        .pop_if(|argument| argument.value.is_unknown())
        .is_some()
    {}
    kept
}

/// Whether all its text is the plain words of a path, as that of a route such as `/reset-password`.
pub fn is_a_plain_path(value: &Expr) -> bool {
    let has_text = |test: fn(&str) -> bool| value.has_part(|part| part.as_text().is_some_and(test));
    has_text(|text| text.len() > 1 && text.starts_with('/'))
        && !has_text(|text| {
            text.contains(|c: char| !c.is_ascii_lowercase() && !"/-_\u{1}".contains(c))
                && !is_a_plain_route(text)
        })
}

/// Whether text is a path of plain words and parameters, as a router takes it.
pub fn is_a_plain_route(text: &str) -> bool {
    static ROUTE: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"^(?:/(?:v[0-9]|[a-z][a-z_-]+|[:{<][\w:]+[}>]?))+/?$"));
    let is_short =
        |segment: &str| segment.trim_end_matches(['}', '>']).chars().count() <= MAX_SEGMENT_LETTERS;
    text.starts_with('/') && text.split('/').all(is_short) && ROUTE.is_match(text)
}
