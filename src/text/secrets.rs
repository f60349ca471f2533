//! Knows credentials, by the name of their key or by their place in a URL or a sentence.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::words::{all_bytes, words};
use super::{Text, fixed_regex};

pub const REDACTED: &str = "REDACTED";

/// What the key of a credential ends with, once its separators are gone.
const ENDINGS: [&str; 19] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "secretkey",
    "accesskey",
    "privatekey",
    "secretkeybase",
    "accountkey",
    "signingkey",
    "encryptionkey",
    "masterkey",
    "licensekey",
    "authkey",
    "credential",
    "credentials",
    "authorization",
];
/// Words that are too short to tell by an ending: `bypass` holds no password.
const LAST_WORDS: [&str; 4] = ["pass", "pwd", "pw", "salt"];
/// Words that may follow without making the value any less secret.
const FORMS: [&str; 6] = ["value", "hash", "base", "b", "pem", "json"];

/// How a sentence leads up to a credential.
const SPOKEN_KEY: &str = r#"\b(?:password|passphrase|secret|token|api key)(?: is| of)? ["'`]?"#;
/// The forms in which AWS, GitHub, GitLab, Slack, Stripe, Google, npm, OpenAI and Telegram issue
/// their keys, and that of a JSON Web Token.
const ISSUED: &str = concat!(
    r"(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|",
    r"xox[abprs]-[\w-]{10,}|[rs]k_(?:live|test)_\w{10,}|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|",
    r"sk-(?:[a-z]+-)?[A-Za-z0-9_]{20}[\w-]*|[0-9]{8,10}:AA[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
);
/// None of those is shorter.
const SHORTEST_ISSUED: usize = 15;

/// Whether a key of this name holds a credential, however it is spelt.
pub fn names_a_secret(key: &str) -> bool {
    let mut words = words(key);
    while words
        .pop_if(|word| FORMS.contains(&word.as_str()))
        .is_some()
    {}
    let joined = Text::from_iter(words.iter().map(Text::as_str));
    let singular = joined.strip_suffix('s').unwrap_or(&joined);
    let mut endings = ENDINGS.into_iter();
    // `max_tokens` counts, and `passwords` holds.
    endings.any(|end| joined.ends_with(end) || end != "token" && singular.ends_with(end))
        || words
            .last()
            .is_some_and(|word| LAST_WORDS.contains(&word.as_str()))
}

/// Each pattern keeps what its groups `before` and `after` match. Lengths are bounded where a
/// match can fail late, so that the time stays linear.
fn credential_patterns() -> Vec<String> {
    let endings = ENDINGS
        .join("|")
        .replace("key", "[-_]?key")
        .replace("base", "[-_]?base");
    let key = format!("(?:{endings}|pwd|signature)");
    let short_key = format!(r"(?:\b|_)(?:{})", LAST_WORDS.join("|"));
    let value = r#"(?u:"[^"]*"|'[^']*'|\{[^{}]*\}|[^\s;&]+)"#;
    vec![
        format!(r"(?i-u)(?<before>{key}=|{short_key}=|[?&](?:key|sig|auth|code)=){value}"),
        format!(r#"(?i-u)(?<before>{key}\\?["'] ?[:=] ?\\?["'])(?u:[^"'\\]+)"#),
        // In a sentence, only a word with a digit or a sign in it is taken for a credential.
        format!(r"(?i-u)(?<before>{key}(?:: ?| = ))(?u:[^\s/@]*[0-9_+!#%][^\s@]*)(?<after>\s|$)"),
        format!(r"(?i-u)(?<before>--[\w-]{{0,40}}{key} +)(?u:(?:[^\s-]\S*)?[0-9_+!#%]\S*)"),
        r"(?i-u)(?<before>authorization:? (?:bearer|basic|token) )[\w.+/=~-]{8,}".into(),
        r"(?-u)(?<before>Bearer )[\w.+/=~-]*[0-9][\w.+/=~-]{8,}".into(),
        // A password may hold `/` and `@`; a lone user name is often a token.
        r"(?<before>://)(?:[^\s/:]*:(?:[^\s0-9]|[0-9]+[^\s0-9/])\S*|[^\s/?#]+)(?<after>@)".into(),
        // Such a token may hold `/` too. The `@` and the host after it give it away.
        r"(?<before>://)[^\s/?#.:@]+/[^\s?#@]*[^\s?#@/](?<after>@[A-Za-z])".into(),
        // A URL that was taken for a path has lost a slash, or its scheme.
        r"(?<before>[a-z]:/)[^\s/:@]*:[^\s@]+(?<after>@[A-Za-z])".into(),
        r"(?<before>/)[\w.-]+:[^\s@/][^\s@]*(?<after>@[A-Za-z][\w-]*\.[A-Za-z])".into(),
        r"(?<before>^|\s)[^\s:/@]+:\S+(?<after>@(?:tcp|unix)\()".into(),
        r"(?<before>^)[\w.-]+:[^\s/@][^\s@]*(?<after>@[\w.-]+:[0-9]+(?:$|[/,?]))".into(),
        r"(?<before>jdbc:oracle:[a-z]+:)\S+(?<after>@)".into(),
        format!(
            r"(?i-u)(?<before>{SPOKEN_KEY})(?u:[^\s\d]*[A-Za-z]\d\S{{2,}}|\d+[A-Za-z]\S{{4,}}|\S{{4,}}\d)"
        ),
        format!(r"(?-u)(?<before>\b|bot)(?:{ISSUED})"),
    ]
}

/// Whether the text has anything that a credential is told by. Most text has not.
fn may_hold_a_credential(text: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r#"(?i-u)[@=]|--|bearer |"#,
            r#"(?:word|wd|phrase|secret|token|key|ture|tial|tion)\\?["']? ?:"#
        );
        fixed_regex(pattern)
    });
    let bytes = text.as_bytes();
    let is_after_a_key =
        |colon: usize| bytes[..colon].ends_with(b"\"") || bytes[..colon].ends_with(b"word");
    let has_sign = !all_bytes(text, |byte| !matches!(byte, b'@' | b'=' | b' '))
        || memchr::memchr_iter(b':', bytes).any(is_after_a_key);
    static KNOWN_FORMS: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(&format!("(?-u){ISSUED}|(?i:{SPOKEN_KEY})")));
    has_sign && SIGNS.is_match(text) || text.len() >= SHORTEST_ISSUED && KNOWN_FORMS.is_match(text)
}

/// Whether text is a short name, as most is. No credential fits into one.
pub fn is_a_short_name(text: &[u8]) -> bool {
    text.len() < SHORTEST_ISSUED
        && text
            .iter()
            .all(|byte| !matches!(byte, b'@' | b'=' | b' ' | b':'))
}

#[inline]
pub fn redact(text: &str) -> Cow<'_, str> {
    match is_a_short_name(text.as_bytes()) {
        true => text.into(),
        false => without_credentials(text),
    }
}

fn without_credentials(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let alternatives = credential_patterns().into_iter().map(|pattern| {
            format!("(?:{pattern})")
                .replace("?<before>", "?:")
                .replace("?<after>", "?:")
        });
        fixed_regex(&Vec::from_iter(alternatives).join("|"))
    });
    static EACH: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        credential_patterns()
            .iter()
            .map(|pattern| fixed_regex(pattern))
            .collect()
    });
    if !may_hold_a_credential(&text) || !ANY.is_match(&text) {
        return text;
    }
    for pattern in EACH.iter() {
        if let Cow::Owned(replaced) = pattern.replace_all(&text, replacement) {
            text = replaced.into();
        }
    }
    text
}

fn replacement(found: &Captures<'_>) -> String {
    if &found[0] == "://git@" {
        return found[0].to_owned();
    }
    let after = found.name("after").map_or("", |after| after.as_str());
    format!("{}{REDACTED}{after}", &found["before"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_key_is_known_however_it_is_spelt() {
        let secret = "DB_PASSWORD secretAccessKey api-key SECRET_KEY_BASE db_pass pwd \
            credentials clientSecret PASSWORD_2 private_key_pem apiKeys";
        for key in secret.split_whitespace() {
            assert!(names_a_secret(key), "{key}");
        }
        for key in [
            "bypass",
            "max_tokens",
            "TOKEN_URL",
            "partition_key",
            "secretName",
        ] {
            assert!(!names_a_secret(key), "{key}");
        }
    }

    #[test]
    fn credentials_go_and_the_rest_stays() {
        for (raw, expected) in [
            (
                "postgres://app:hunter2@db:5432/x",
                "postgres://REDACTED@db:5432/x",
            ),
            ("lib/redis:/:a1@cache", "lib/redis:/REDACTED@cache"),
            ("/app:a1@git.example/x", "/REDACTED@git.example/x"),
            ("hub/app:1@sha256:ab", "hub/app:1@sha256:ab"),
            ("amqp://app:a/b@c@mq/", "amqp://REDACTED@mq/"),
            ("redis://:1234@cache", "redis://REDACTED@cache"),
            (
                "https://ghp_abc@git.example/x",
                "https://REDACTED@git.example/x",
            ),
            ("nats://tok/en@nats:4222", "nats://REDACTED@nats:4222"),
            (
                "smtp://a@example.com:p/x@mail:587",
                "smtp://REDACTED@mail:587",
            ),
            ("app:hunter2@tcp(db:3306)/x", "REDACTED@tcp(db:3306)/x"),
            ("app:hunter2@docs:27017", "REDACTED@docs:27017"),
            (
                "Host=db;Password='a b';User=x",
                "Host=db;Password=REDACTED;User=x",
            ),
            (
                "/x?a=1&access_token=abc&b=2",
                "/x?a=1&access_token=REDACTED&b=2",
            ),
            ("log in, password: hunter2", "log in, password: REDACTED"),
            (
                "DB_PASS=a SECRET_KEY_BASE=b",
                "DB_PASS=REDACTED SECRET_KEY_BASE=REDACTED",
            ),
            (
                "run --api-key k3y --port 80",
                "run --api-key REDACTED --port 80",
            ),
            (
                "with the password hunter2x9 to",
                "with the password REDACTED to",
            ),
            (concat!("key AKIA", "ABCDEFGH23456789."), "key REDACTED."),
            (r#"{"password":"a b"}"#, r#"{"password":"REDACTED"}"#),
            (
                "Authorization: Bearer abcdefgh",
                "Authorization: Bearer REDACTED",
            ),
        ] {
            assert_eq!(redact(raw), expected);
        }
        for plain in [
            "ssh://git@host/repo",
            "Give --token to log in, or bypass=1",
            "https://host:8080/@scope/name",
            "mail ops@example.com, key=value",
            "Sends password reset mails, and refreshes the token every 5 minutes",
            "Needs a token: ask the platform team",
        ] {
            assert_eq!(redact(plain), plain);
        }
    }
}
