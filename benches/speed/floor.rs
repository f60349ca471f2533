//! The least that any program must do, which is what forge is measured against.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use tree_sitter::{Language, Parser};

/// The fields that forge reads, borrowed where they can be. Attributes are skipped, which favours the floor.
#[derive(Deserialize)]
pub struct Graph<'a> {
    #[serde(borrow)]
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
}

#[derive(Deserialize)]
pub struct Node<'a> {
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub display_name: Cow<'a, str>,
    #[serde(rename = "business_context")]
    _context: Option<Context<'a>>,
}

#[derive(Deserialize)]
struct Text<'a>(
    #[serde(borrow)]
    #[expect(dead_code, reason = "only the cost of reading it matters")]
    Cow<'a, str>,
);

#[derive(Deserialize)]
struct Context<'a> {
    #[serde(borrow, rename = "purpose")]
    _purpose: Option<Text<'a>>,
    #[serde(rename = "owner")]
    _owner: Option<Text<'a>>,
    #[serde(rename = "gotchas")]
    _gotchas: Option<Vec<Text<'a>>>,
}

#[derive(Deserialize)]
pub struct Edge<'a> {
    #[serde(borrow)]
    pub source: Cow<'a, str>,
    #[serde(borrow)]
    pub target: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    #[serde(rename = "metadata")]
    _metadata: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(borrow, rename = "evidence")]
    _evidence: Option<Vec<Text<'a>>>,
    #[serde(rename = "endpoint_path")]
    _path: Option<Text<'a>>,
}

pub fn parse(file: &Path) {
    let text = fs::read_to_string(file).unwrap();
    black_box(serde_json::from_str::<Graph<'_>>(&text).unwrap());
}

/// Returned, so that freeing it is not part of the time.
pub fn load_tokenizer() -> impl Sized {
    tiktoken_rs::cl100k_base().unwrap()
}

pub fn write(folder: &Path, files: &HashMap<String, Vec<u8>>) {
    fs::create_dir_all(folder).unwrap();
    let temporary = folder.join("temporary");
    for (name, bytes) in files {
        fs::write(&temporary, bytes).unwrap();
        fs::rename(&temporary, folder.join(name)).unwrap();
    }
}

/// The grammar for a file of code.
pub fn grammar(file: &Path) -> Option<Language> {
    let language = match file.extension()?.to_str()? {
        "cs" => tree_sitter_c_sharp::LANGUAGE,
        "go" => tree_sitter_go::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "kt" => tree_sitter_kotlin_ng::LANGUAGE,
        "php" => tree_sitter_php::LANGUAGE_PHP,
        "py" => tree_sitter_python::LANGUAGE,
        "rb" => tree_sitter_ruby::LANGUAGE,
        "rs" => tree_sitter_rust::LANGUAGE,
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" | "js" | "jsx" | "mjs" | "cjs" | "vue" | "svelte" => {
            tree_sitter_typescript::LANGUAGE_TSX
        }
        _ => return None,
    };
    Some(language.into())
}

/// Parses files of code on all cores, and does nothing with their trees.
pub fn parse_code(files: &[PathBuf]) {
    files.par_iter().for_each_init(Parser::new, |parser, file| {
        if let Some((grammar, text)) = grammar(file).zip(fs::read_to_string(file).ok()) {
            parser.set_language(&grammar).unwrap();
            black_box(parser.parse(&*code_of(file, &text), None));
        }
    });
}

/// Of a component with markup, only the scripts.
fn code_of<'t>(file: &Path, text: &'t str) -> Cow<'t, str> {
    if !file
        .extension()
        .is_some_and(|extension| extension == "vue" || extension == "svelte")
    {
        return text.into();
    }
    let scripts = text.split("<script").skip(1);
    scripts
        .filter_map(|rest| rest.split_once(">\n")?.1.split("</script>").next())
        .collect()
}
