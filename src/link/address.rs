//! Parses the addresses in a setting's value. Only host, port, product and database name are kept.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::facts::{KeySense, Product, UNKNOWN_PART};
use crate::graph::NodeKind;
use crate::text::{self, Text, fixed_regex};

/// Schemes whose URLs name no host.
const HOSTLESS_SCHEMES: [&str; 4] = ["file", "unix", "sqlite", "classpath"];
/// Schemes whose URLs name a bucket where others name a host.
const BUCKET_SCHEMES: [&str; 3] = ["s3", "s3a", "gs"];
const LONGEST_DATABASE: usize = 64;

/// Where a value points.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// In lower case.
    pub host: Text,
    pub port: Option<u16>,
    /// What the scheme says is there.
    pub product: Option<Product>,
    /// The logical database that a connection string names.
    pub database: Option<Text>,
    pub form: AddressForm,
}

/// How certain it is that a text is an address, and what sort of host it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressForm {
    /// Surely an address, even if nothing declares its host.
    Certain,
    /// An address if something has that name, and otherwise any other word.
    Possible,
    /// Surely an address, but its host is not known.
    Unknown,
    /// The machine that the program runs on.
    Local,
    Bucket,
}

/// The addresses in one setting.
pub fn in_setting(sense: KeySense, value: &str) -> Vec<Address> {
    let mut found = Vec::new();
    if sense == KeySense::Inward || sense == KeySense::Other && !value.contains([':', '=']) {
        return found;
    }
    for line in value
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'))
    {
        let in_line = in_text(&text::redact(line), sense);
        if sense.names_an_address() && (in_line.is_empty() || is_host_list(line)) {
            found.extend(in_list(line, sense));
        } else {
            found.extend(in_line);
        }
    }
    found
}

fn is_host_list(line: &str) -> bool {
    !line.contains([' ', ';', '=', '/', '@'])
}

/// Hosts with commas between them, and perhaps options after them: `cache,abortConnect=false`.
fn in_list(line: &str, sense: KeySense) -> impl Iterator<Item = Address> {
    let items = line.split(',').take_while(|item| is_host_list(item));
    items.filter_map(move |item| {
        let mut address = host_and_port(item, AddressForm::Certain)?;
        // One bare word could be anything: `DB_CONNECTION=mysql`, `SERVER=true`.
        let is_more =
            address.port.is_some() || address.host.contains('.') && sense == KeySense::Host;
        if !is_more && address.form == AddressForm::Certain {
            address.form = AddressForm::Possible;
        }
        Some(address)
    })
}

/// URLs, connection strings and `host:port` pairs.
fn in_text(text: &str, sense: KeySense) -> Vec<Address> {
    static FORMS: LazyLock<Regex> = LazyLock::new(|| {
        let url = concat!(
            r"(?<scheme>[a-z][a-z0-9+.-]*)://(?<slash>/)?(?:[^\s/@]*@)?",
            r"(?<hosts>[\w.:,$\x01-]*)(?<rest>[^\s,;]*)"
        );
        let keyed =
            r"\b(?:host|server|data source|addr|address) ?= ?(?:tcp:)?(?<keyed>[\w.:\x01-]+)";
        let pair = r"(?<pair>[\w.\x01-]+:[0-9]+)\b(?<more>:[0-9])?";
        fixed_regex(&format!("(?i){url}|{keyed}|{pair}"))
    });
    let mut found = Vec::new();
    if !text.contains([':', '=']) {
        return found;
    }
    for form in FORMS.captures_iter(text) {
        if form.name("scheme").is_some() {
            found.extend(in_url(&form, sense));
        } else if let Some(host) = form.name("keyed").or(form.name("pair")) {
            // In `orders:5:1`, the numbers are partitions and replicas.
            let address = host_and_port(host.as_str(), AddressForm::Possible)
                .filter(|_| form.name("more").is_none());
            let rest = &text[host.end()..];
            found.extend(address.map(|address| Address {
                database: keyed_database(text, rest),
                ..address
            }));
        }
    }
    found
}

fn in_url(url: &Captures<'_>, sense: KeySense) -> Vec<Address> {
    let scheme = url["scheme"].to_ascii_lowercase();
    // Only gRPC puts a host after three slashes.
    let is_path = url.name("slash").is_some() && !matches!(scheme.as_str(), "dns" | "xds");
    if is_path || HOSTLESS_SCHEMES.contains(&scheme.as_str()) {
        return Vec::new();
    }
    let is_bucket = BUCKET_SCHEMES.contains(&scheme.as_str());
    let any_bucket = is_bucket.then(|| Product::unnamed(NodeKind::CloudResource));
    let product = Product::in_phrase(&scheme).or(any_bucket);
    let form = if is_bucket {
        AddressForm::Bucket
    } else if sense.names_an_address() || product.is_some() {
        AddressForm::Certain
    } else {
        AddressForm::Possible
    };
    let database = product
        .as_ref()
        .filter(|product| product.kind == NodeKind::Database)
        .and_then(|_| database_in_path(&url["rest"]));
    let mut hosts = url["hosts"].to_owned();
    // In `cart.[REGION].internal`, the host goes on after a placeholder.
    if hosts.ends_with(['.', '-']) && url["rest"].starts_with(['[', '<', '{', '%']) {
        hosts.push(UNKNOWN_PART);
    }
    let hosts = hosts
        .split(',')
        .filter_map(|host| host_and_port(host, form));
    hosts
        .map(|address| Address {
            product: product.clone(),
            database: database.clone(),
            ..address
        })
        .collect()
}

fn database_in_path(path: &str) -> Option<Text> {
    let name = path.strip_prefix('/')?.split(['?', '/']).next()?;
    let is_plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    (is_plain && (1..=LONGEST_DATABASE).contains(&name.len())).then(|| name.into())
}

/// The database of `Server=db;Database=shop`, or of Go's `tcp(db:3306)/shop`.
fn keyed_database(text: &str, after_host: &str) -> Option<Text> {
    static KEYED: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r"(?i)\b(?:database|dbname|initial catalog) ?= ?([\w-]+)(?:$|[\s;])")
    });
    let keyed = KEYED.captures(text).map(|found| Text::from(&found[1]));
    let keyed = keyed.filter(|name| name.chars().count() <= LONGEST_DATABASE);
    keyed.or_else(|| database_in_path(after_host.strip_prefix(')')?))
}

fn host_and_port(text: &str, form: AddressForm) -> Option<Address> {
    let (host, port) = match text.split_once(':') {
        Some((host, port)) if port.is_empty() || port.starts_with(['$', UNKNOWN_PART]) => {
            (host, None)
        }
        Some((host, port)) => (host, Some(port.parse().ok()?)),
        None => (text, None),
    };
    let form = form_of_host(host, form)?;
    let host = Text::from_str_to_lowercase(host.trim_end_matches('.'));
    Some(Address {
        host,
        port,
        product: None,
        database: None,
        form,
    })
}

/// `None` if the text is no host at all.
fn form_of_host(host: &str, form: AddressForm) -> Option<AddressForm> {
    if host.contains([UNKNOWN_PART, '$']) {
        return (form == AddressForm::Certain).then_some(AddressForm::Unknown);
    }
    let lower = host.to_ascii_lowercase();
    if matches!(lower.as_str(), "localhost" | "127.0.0.1") || lower.ends_with(".localhost") {
        return Some(AddressForm::Local);
    }
    let is_name = host.len() <= 253
        && host.starts_with(|c: char| c.is_ascii_alphanumeric())
        && host.contains(|c: char| c.is_ascii_alphabetic())
        && host
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    // Such as `YOUR_HOST`, which someone has yet to fill in.
    let is_placeholder = host.contains('_') && !host.contains(|c: char| c.is_ascii_lowercase());
    match form {
        _ if !is_name || host == text::REDACTED => None,
        AddressForm::Certain if is_placeholder => Some(AddressForm::Possible),
        form => Some(form),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(address: &Address) -> String {
        let port = address
            .port
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        let database = address
            .database
            .as_ref()
            .map(|name| format!("/{name}"))
            .unwrap_or_default();
        format!(
            "{:?} {}{port}{database}",
            address.form,
            address.host.replace(UNKNOWN_PART, "?")
        )
    }

    #[test]
    fn addresses_are_found_by_their_form_and_their_key() {
        for (key, value, expected) in [
            ("CART_URL", "http://Cart:80/v1", "Certain cart:80"),
            ("NOTE", "see http://cart", "Possible cart"),
            ("DB", "postgres://u:p@db/shop?ssl=1", "Certain db/shop"),
            ("DB_HOST", "db", "Possible db"),
            ("DB_HOST", "db.example.com", "Certain db.example.com"),
            ("BROKERS", "a:9092,b:9092", "Certain a:9092, Certain b:9092"),
            ("DSN", "u:p@tcp(db:3306)/shop", "Possible db:3306/shop"),
            ("X", "Server=db;Database=shop", "Possible db/shop"),
            (
                "ConnectionStrings__Redis",
                "cache,ssl=false",
                "Possible cache",
            ),
            ("TARGET", "dns:///cart:50051", "Possible cart:50051"),
            ("EXPORT", "s3://orders/daily", "Bucket orders"),
            ("API_URL", "http://localhost:8080", "Local localhost:8080"),
            ("API_URL", "https://api.\u{1}/v1", "Unknown api.?"),
            ("DB_URL", "postgres://\u{1}/web", "Unknown ?/web"),
            ("API_URL", "http://api.[ZONE].internal", "Unknown api.?"),
            ("DB_URL", "postgres:///web", ""),
            ("TOPICS", "order:5:1", ""),
            ("ALLOWED_ORIGINS", "http://web", ""),
            ("API_TOKEN", "abc:1234", ""),
        ] {
            let found: Vec<String> = in_setting(KeySense::of(key), value)
                .iter()
                .map(describe)
                .collect();
            assert_eq!(found.join(", "), expected, "{key}={value}");
        }
    }
}
