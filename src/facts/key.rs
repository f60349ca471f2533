//! What the name of a setting or a constant says of its value.

use super::expr::Expr;
use crate::text::{self, Text};

/// What the keys of addresses end with.
const ADDRESS_WORDS: [&str; 24] = [
    "host",
    "hosts",
    "hostname",
    "addr",
    "addrs",
    "address",
    "addresses",
    "url",
    "urls",
    "uri",
    "uris",
    "endpoint",
    "endpoints",
    "server",
    "servers",
    "broker",
    "brokers",
    "nodes",
    "connect",
    "connection",
    "connectionstring",
    "dsn",
    "upstream",
    "backend",
];
/// Words of keys that say who may call, or what the program itself is called.
const INWARD_WORDS: &str = "allowed cors origin origins advertised listen listeners bind redirect \
    callback virtual";

/// What a key says of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeySense {
    /// The value is no address that the program connects to, even if it looks like one.
    Inward,
    Host,
    Address,
    Other,
}

impl KeySense {
    pub fn of(key: &str) -> Self {
        let words = text::words(key);
        let has = |list: &str| {
            words
                .iter()
                .any(|word| text::is_among_in_any_case(word, list))
        };
        let last = words.last().map_or("", Text::as_str);
        // `redis:7` as an image and `app:1000` as a user only look like a host with a port, and
        // a broker's virtual host is no host.
        let is_lookalike = matches!(last, "image" | "user" | "vhost");
        if text::names_a_secret(key)
            || is_lookalike
            || has(INWARD_WORDS)
            || key.eq_ignore_ascii_case("no_proxy")
        {
            Self::Inward
        } else if words.concat().starts_with("connectionstring") {
            Self::Address
        } else if !ADDRESS_WORDS.iter().any(|known| last.ends_with(known)) {
            Self::Other
        } else if has("host hostname addr") {
            Self::Host
        } else {
            Self::Address
        }
    }

    pub fn names_an_address(self) -> bool {
        matches!(self, Self::Host | Self::Address)
    }
}

/// The parts of a value that a name or a key calls an address, each with that name or key.
pub fn addresses_in<'f>(name: &'f str, value: &'f Expr) -> Vec<(&'f str, &'f Expr)> {
    let key = value.find(&|part| match part {
        Expr::Setting { key, .. } => Some(key.as_str()),
        _ => None,
    });
    match value {
        Expr::Record(fields) => fields
            .iter()
            .flat_map(|(field, value)| addresses_in(field, value))
            .collect(),
        _ if is_a_path(value) => Vec::new(),
        Expr::Text(_)
        | Expr::Join(_)
        | Expr::Setting { .. }
        | Expr::FirstOf(_)
        | Expr::Either(_)
        | Expr::Call(..) => {
            let mut names = key.into_iter().chain([name]);
            Vec::from_iter(
                names
                    .find(|name| KeySense::of(name) != KeySense::Other)
                    .map(|name| (name, value)),
            )
        }
        _ => Vec::new(),
    }
}

/// What starts with one slash has no host, whatever it is called.
fn is_a_path(value: &Expr) -> bool {
    let start = match value {
        Expr::Join(parts) => parts.first().and_then(Expr::as_text),
        _ => value.as_text(),
    };
    let rest = start.and_then(|start| start.strip_prefix('/'));
    rest.is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}
