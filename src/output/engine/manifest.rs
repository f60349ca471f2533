//! The manifest: which files each subject and view has, and what each costs.

use super::names::{MANIFEST, file_name};
use super::publish::{Published, PublishedFile, Sink};
use crate::budget::Tokenizer;
use crate::render::{Format, JSON_MARKER, ObjectWriter, Out};

/// `lines` are from [`manifest_line`].
pub fn publish_manifest<'l>(
    lines: impl Iterator<Item = &'l String>,
    tokenizer: Tokenizer,
    sink: &dyn Sink,
) -> Published {
    let name = file_name(MANIFEST, 1, Format::Json);
    let mut out = Out::unclipped();
    ObjectWriter::write(&mut out, |object| {
        object.key("version").raw("1");
        object.key(JSON_MARKER).json_exact(&name);
        object.key("tokenizer").show(serde_json::json!(tokenizer));
        object
            .key("subjects")
            .raw("[")
            .list(lines, ",", |out, line| out.raw("\n").raw(line))
            .raw("\n]");
    });
    out.end_line();

    let mut published = Published::default();
    match sink.put(&name, &out.into_text()) {
        // It has no budget, and nothing lists its cost.
        Ok(()) => published.files.push(PublishedFile { name, tokens: 0 }),
        Err(problem) => published.problems.push(problem),
    }
    published
}

/// One subject or view, with what each of its files costs.
pub fn manifest_line(id: &str, name: &str, published: &Published) -> String {
    let files = published.files.iter();
    let costs = files.map(|file| (file.name.as_str(), file.tokens));
    let mut out = Out::unclipped();
    ObjectWriter::write(&mut out, |object| {
        object.key("id").json_exact(id);
        object.key("name").json_exact(name);
        object.key("files").json_map(costs, Out::show);
    });
    out.into_text()
}
