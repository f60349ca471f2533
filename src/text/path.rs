//! Paths as sources write them: text with `/`, relative to the project.

use super::{Text, lowered};

pub fn name(path: &str) -> &str {
    split_at_last(path, b'/').map_or(path, |(_, name)| name)
}

/// The name without its last extension.
pub fn stem(path: &str) -> &str {
    without_extension(name(path))
}

pub fn without_extension(path: &str) -> &str {
    split_at_last(path, b'.').map_or(path, |(rest, _)| rest)
}

/// What follows the last dot of a name such as `client.get`, or else all of it.
pub fn last_name(dotted: &str) -> &str {
    split_at_last(dotted, b'.').map_or(dotted, |(_, name)| name)
}

/// In lower case; empty if there is none.
pub fn extension(path: &str) -> Text {
    let ending = split_at_last(name(path), b'.').map_or("", |(_, ending)| ending);
    lowered(ending)
}

pub fn folder(path: &str) -> &str {
    match split_at_last(path, b'/') {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None => ".",
    }
}

/// As `rsplit_once`, which takes several times as long over a few bytes. Every reader asks this of
/// every path.
fn split_at_last(text: &str, sign: u8) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == sign)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The path of a name in a folder.
pub fn child(folder: &str, name: &str) -> String {
    match folder {
        "." => name.to_owned(),
        "/" => format!("/{name}"),
        _ => format!("{folder}/{name}"),
    }
}

/// The path itself, and each folder above it up to the project's.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |&path| {
        let is_top = matches!(name(path), "" | "." | "..");
        (!is_top).then(|| folder(path))
    })
}

/// The names that a path is made of.
pub fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

/// How many leading parts two paths share.
pub fn shared_depth(one: &str, other: &str) -> usize {
    let pairs = parts(one).zip(parts(other));
    pairs.take_while(|(one, other)| one == other).count()
}

/// Whether the path is the folder or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    if folder == "." {
        return !is_outside(path);
    }
    let rest = path.strip_prefix(folder);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether the path leaves the project.
pub fn is_outside(path: &str) -> bool {
    path == ".." || path.starts_with("../") || path.starts_with('/')
}

/// Joins, and resolves `.` and `..` without asking the disk.
pub fn join(folder: &str, path: &str) -> String {
    let folder = if path.starts_with('/') { "/" } else { folder };
    let mut kept: Vec<&str> = Vec::new();
    for part in parts(folder).chain(parts(path)) {
        let goes_back = part == ".." && kept.last().is_some_and(|last| *last != "..");
        if goes_back {
            kept.pop();
        } else {
            kept.push(part);
        }
    }
    if folder.starts_with('/') {
        format!("/{}", kept.join("/"))
    } else if kept.is_empty() {
        ".".to_owned()
    } else {
        kept.join("/")
    }
}

/// Makes a path under `root` relative, so that output is the same in every checkout.
pub fn relative(path: Text, root: &str) -> Text {
    let rest = path.strip_prefix(root);
    match rest.and_then(|rest| rest.strip_prefix(['/', '\\'])) {
        Some(rest) => rest.into(),
        None => path,
    }
}
