//! A service's own `config.yaml` or `config/production.json`, whose keys only its code knows.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::keys::{KeyTree, has_top_key};
use super::profile;
use super::speaker::{Speaker, read_with};
use crate::facts::{Channel, Expr, Facts, Product, Verb};
use crate::problem::Result;
use crate::read::{Family, Neighbours, Reader, SourceFile, is_data};
use crate::text::{fixed_regex, path};

pub const READER: Reader = Reader {
    name: "service settings",
    family: Family::Settings,
    wants,
    is_marked,
    read,
};

/// Larger files are data.
const MAX_BYTES: usize = 64 * 1024;
const FOLDERS: [&str; 4] = ["config", "configs", "conf", "configuration"];
/// Files in such a folder that are known to hold settings, even when they are empty.
const KNOWN_NAMES: [&str; 5] = ["database", "cable", "mongoid", "redis", "storage"];
/// Keys that show a file to be a manifest, a contract or a graph.
const FOREIGN_KEYS: [&str; 7] = [
    "apiVersion",
    "openapi",
    "swagger",
    "asyncapi",
    "AWSTemplateFormatVersion",
    "edges",
    "panels",
];
/// node-config's file that names the variable for each key.
const VARIABLE_NAMES: &str = "custom-environment-variables";

fn wants(path: &str) -> bool {
    let folder = path::folder(path);
    let is_in_folder = FOLDERS.contains(&path::name(folder)) || folder.ends_with("config/packages");
    (is_data(path) || path::extension(path) == "ini") && (is_in_folder || has_own_name(path))
}

/// Such as `config.json`, `settings.prod.toml` or `config-docker.yml`.
fn has_own_name(path: &str) -> bool {
    let mut words = path::stem(path).split(['.', '-', '_']);
    matches!(words.next(), Some("config" | "settings")) && words.all(profile::is_well_known)
}

fn is_marked(path: &str, start: &str) -> bool {
    let stem = path::stem(path);
    let is_known =
        has_own_name(path) || KNOWN_NAMES.contains(&stem) || profile::is_well_known(stem);
    let is_template = start.contains("{{") && !path.ends_with(".json");
    (is_known || !start.trim().is_empty())
        && start.len() <= MAX_BYTES
        && !is_template
        && !has_top_key(start, &FOREIGN_KEYS)
}

fn read(file: &SourceFile, _: &dyn Neighbours) -> Result<Option<Facts>> {
    let stem = path::stem(file.path());
    let Some(least) = profile::channel_of(stem) else {
        return Ok(None);
    };
    read_with(file, |speaker| {
        for tree in KeyTree::documents(file, &with_plain_placeholders(&file.text))? {
            speaker.channel = least;
            if stem == VARIABLE_NAMES {
                state_variable_names(&tree, speaker);
            } else if has_environments(&tree) {
                state_environments(&tree, least, speaker);
            } else if !FOREIGN_KEYS.iter().any(|key| tree.has(key)) {
                speaker.set_all(&tree, &["schema"]);
            }
        }
        Ok(())
    })
}

fn has_environments(tree: &KeyTree) -> bool {
    let section = tree.first_of(&["production", "development"]);
    !section.children.is_empty()
}

fn state_variable_names(tree: &KeyTree, speaker: &mut Speaker) {
    for leaf in tree.leaves() {
        if !leaf.key.ends_with("__format") {
            let key = leaf.key.trim_end_matches(".__name");
            speaker.set(key, Expr::setting(&leaf.value, None), leaf.line);
        }
    }
}

/// A file with a section for each environment, as Rails and Sequelize have it.
fn state_environments(tree: &KeyTree, least: Channel, speaker: &mut Speaker) {
    // `default` is there to be merged into the others, which may overrule it.
    for section in tree.children.iter().filter(|it| !it.is_named("default")) {
        if let Some(channel) = profile::channel_of(&section.name) {
            speaker.channel = channel.max(least);
            speaker.set_all(section, &[]);
            if speaker.channel == Channel::File || !tree.has("production") {
                state_adapter(section, speaker);
            }
        }
    }
}

fn state_adapter(section: &KeyTree, speaker: &mut Speaker) {
    let adapter = section.first_of(&["adapter", "dialect"]);
    let name = adapter.text().unwrap_or_default();
    let Some(product) = Product::named(name.trim_end_matches(char::is_numeric)) else {
        return;
    };
    let address = match section.get("host").text() {
        Some(host) if !section.has("url") => format!("{name}://{host}"),
        _ => section
            .get("url")
            .text()
            .unwrap_or("${DATABASE_URL}")
            .into(),
    };
    let target = Expr::with_placeholders(&address);
    speaker.act_with(product.name, Verb::Connects, target, name, adapter.line);
}

/// Writes ERB's `<%= ENV["A"] %>` and Symfony's `%env(A)%` as `${A}`. The lines stay as they are.
fn with_plain_placeholders(text: &str) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"(?s)<%(?<code>.*?)%>|%env\((?:[\w.]*:)*(?<name>\w+)\)%"));
    let replaced = TAG.replace_all(text, |tag: &Captures<'_>| {
        let code = tag.name("code").map_or("", |code| code.as_str());
        let value = match tag.name("name") {
            Some(name) => format!("${{{}}}", name.as_str()),
            None => code.strip_prefix('=').map(erb_value).unwrap_or_default(),
        };
        value + &"\n".repeat(code.matches('\n').count())
    });
    replaced.into_owned()
}

fn erb_value(code: &str) -> String {
    static LOOKUP: LazyLock<Regex> = LazyLock::new(|| {
        let default = r#"(?:["'](?<text>[^"'#{}\s]*)["']|(?<number>[0-9]+))"#;
        let lookup = r#"^\s*ENV(?:\[|\.fetch[( ])\s*["'](?<name>\w+)["']"#;
        fixed_regex(&format!(r"{lookup}[\])\s]*(?:(?:,|\|\||\{{)\s*{default})?"))
    });
    let Some(found) = LOOKUP.captures(code) else {
        // No setting has this name, so the value is unknown.
        return "${erb-expression}".to_owned();
    };
    match found.name("text").or(found.name("number")) {
        Some(default) => format!("${{{}:{}}}", &found["name"], default.as_str()),
        None => format!("${{{}}}", &found["name"]),
    }
}
