//! The paths that a route takes, and what its filters make of them.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use crate::facts::{Expr, Forward, UNKNOWN_PART, Unit};
use crate::text::{self, fixed_regex};

/// Stands for the rest of a request's path while a regular expression is tried on it.
const REST: &str = "/restofthepath";
const MAX_REGEX_BYTES: usize = 1 << 20;
const MAX_PATH_BYTES: usize = 1_000;

/// A prefix of paths as it comes in, and as it is passed on. Neither ends with `/`.
#[derive(Clone, Default)]
pub struct PathMapping {
    taken: String,
    sent: String,
}

impl PathMapping {
    /// From a prefix, or from a pattern such as `/orders/**` or `/orders/{*rest}`.
    pub fn of_pattern(pattern: &str) -> Self {
        let taken = prefix_of(pattern);
        Self {
            sent: taken.clone(),
            taken,
        }
    }

    /// From the plain text with which a regular expression starts.
    pub fn of_regex(regex: &str) -> Self {
        let regex = regex.trim_start_matches('^').replace("\\/", "/");
        let plain = regex.split(|c| "\\.+*?()|[{$".contains(c)).next();
        Self::of_pattern(plain.unwrap_or_default())
    }

    /// The part of these paths that a pattern matches, after all that was done to them so far.
    pub fn narrowed(&self, pattern: &str) -> Self {
        let sent = prefix_of(pattern);
        match sent.strip_prefix(&self.sent) {
            Some(rest) => Self {
                taken: format!("{}{rest}", self.taken),
                sent,
            },
            None => self.clone(),
        }
    }

    /// Puts a prefix in the place of all that was matched.
    pub fn replace(&mut self, pattern: &str) {
        self.sent = prefix_of(pattern);
    }

    pub fn add_prefix(&mut self, prefix: &str) {
        self.sent.insert_str(0, &prefix_of(prefix));
    }

    pub fn strip_prefix(&mut self, prefix: &str) {
        let rest = self.sent.strip_prefix(&prefix_of(prefix));
        if let Some(rest) = rest.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            self.sent = rest.to_owned();
        }
    }

    pub fn strip_parts(&mut self, count: usize) {
        let parts: Vec<&str> = self.sent.split('/').skip(1).collect();
        self.sent = match parts.get(count..) {
            Some(kept) => prefix_of(&kept.join("/")),
            None => UNKNOWN_PART.into(),
        };
    }

    /// Groups may be written `$1`, `\1`, `${name}` or `$\{name}` in the replacement.
    pub fn rewrite(&mut self, regex: &str, replacement: &str) {
        static NUMBERED: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"[$\\]([0-9])"));
        let regex = RegexBuilder::new(regex).size_limit(MAX_REGEX_BYTES).build();
        let is_short = self.sent.len().max(replacement.len()) < MAX_PATH_BYTES;
        let Some(regex) = regex.ok().filter(|_| is_short) else {
            self.sent = UNKNOWN_PART.into();
            return;
        };
        let replacement = replacement.replace("$\\{", "${");
        let replacement = NUMBERED.replace_all(&replacement, "$${$1}");
        let request = format!("{}{REST}", self.sent);
        let rewritten = regex.replace(&request, replacement.as_ref());
        let path = rewritten.split('?').next().unwrap_or_default();
        self.sent = match path.strip_suffix(&REST[1..]) {
            Some(prefix) => prefix_of(prefix),
            None => UNKNOWN_PART.into(),
        };
    }

    pub fn forward(&self, by: Unit, to: Expr) -> Forward {
        let is_rewritten = self.sent != self.taken;
        let shown = |prefix: &str| text::clean_some(prefix).unwrap_or("/".into());
        let rewrite = match self.sent.contains([UNKNOWN_PART, '$']) {
            true => std::iter::once(UNKNOWN_PART).collect(),
            false => shown(&self.sent),
        };
        Forward {
            by,
            path: (is_rewritten || !self.taken.is_empty()).then(|| shown(&self.taken)),
            rewrite: is_rewritten.then_some(rewrite),
            to,
        }
    }
}

/// A URL's scheme and host, and its path if it has one.
pub fn split_url(url: &str) -> (&str, Option<&str>) {
    let host_start = url.find("://").map_or(0, |at| at + "://".len());
    let mut depth = 0;
    let path_start = url[host_start..].bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b'/' && depth == 0
    });
    match path_start.map(|at| url.split_at(host_start + at)) {
        Some((origin, path)) => (origin, Some(path)),
        None => (url, None),
    }
}

/// A pattern up to its first wildcard, without the parameters at its end.
fn prefix_of(pattern: &str) -> String {
    let fixed = pattern.trim().split(['*', '?']).next().unwrap_or_default();
    let mut parts: Vec<&str> = fixed.split('/').filter(|part| !part.is_empty()).collect();
    while parts.pop_if(|part| part.starts_with('{')).is_some() {}
    parts.iter().flat_map(|part| ["/", part]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regular_expression_is_reduced_to_what_it_does_to_the_prefix() {
        for (pattern, regex, replacement, expected) in [
            ("/a/**", "/a/(?<rest>.*)", "/$\\{rest}", Some("/")),
            ("/a/", "^/a(/.*)$", "/v1$1", Some("/v1")),
            ("/a/{*rest}", "^/a/(.*)", "/b/\\1", Some("/b")),
            ("/a", "^/other/(.*)", "/$1", None),
            ("/a", "^/a/.*", "/index.html", Some("\u{1}")),
            ("/a", "(", "/", Some("\u{1}")),
        ] {
            let mut mapping = PathMapping::of_pattern(pattern);
            mapping.rewrite(regex, replacement);
            let forward = mapping.forward(Unit::Owner, Expr::unknown());
            assert_eq!(forward.path.as_deref(), Some("/a"), "{regex}");
            assert_eq!(forward.rewrite.as_deref(), expected, "{regex}");
        }
    }
}
