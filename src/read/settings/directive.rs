//! The notation of nginx, Caddy and Logstash: words, and perhaps a block of more in braces.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::fixed_regex;

const MAX_DEPTH: usize = 32;

/// One statement of such a file.
#[derive(Default)]
pub struct Directive {
    pub name: String,
    pub arguments: Vec<String>,
    pub block: Vec<Directive>,
    pub line: u32,
}

/// What ends a directive that has no block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terminator {
    Semicolon,
    Newline,
}

impl Directive {
    /// The whole text as the block of one directive. Stray braces are passed over.
    pub fn parse(text: &str, terminator: Terminator) -> Self {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let quoted = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#;
            // Braces are part of a word in `${HOST}`, `{$HOST}` and `{path}`.
            let word = r"(?:\{\{[^{}\n]*\}\}|\{[^\s{};]+\}|[^\s{};])+";
            fixed_regex(&format!(r"#.*|{quoted}|{word}|[{{}};\n]"))
        });
        let mut builder = DirectiveBuilder::default();
        let mut line = 1;
        for token in TOKEN.find_iter(text).map(|token| token.as_str()) {
            match token {
                "\n" if terminator == Terminator::Semicolon => {}
                "\n" | ";" => builder.end(),
                "{" => builder.open(line),
                "}" => builder.close(),
                comment if comment.starts_with('#') => {}
                word => builder.add_word(word.trim_matches(['"', '\'']), line),
            }
            line += u32::from(token == "\n");
        }
        builder.finish()
    }

    pub fn argument(&self, position: usize) -> &str {
        self.arguments.get(position).map_or("", String::as_str)
    }

    /// The directives of a name in its own block.
    pub fn each<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.block.iter().filter(move |inner| inner.name == name)
    }

    /// The same, at any depth.
    pub fn find_all(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        for inner in &self.block {
            found.extend((inner.name == name).then_some(inner));
            found.extend(inner.find_all(name));
        }
        found
    }
}

/// Puts words together into directives.
#[derive(Default)]
struct DirectiveBuilder {
    top: Directive,
    /// Those whose blocks have not ended yet.
    open: Vec<Directive>,
    current: Option<Directive>,
}

impl DirectiveBuilder {
    fn add_word(&mut self, word: &str, line: u32) {
        match &mut self.current {
            Some(directive) => directive.arguments.push(word.to_owned()),
            None => {
                self.current = Some(Directive {
                    name: word.to_owned(),
                    line,
                    ..Directive::default()
                });
            }
        }
    }

    fn end(&mut self) {
        let parent = self.open.last_mut().unwrap_or(&mut self.top);
        parent.block.extend(self.current.take());
    }

    fn open(&mut self, line: u32) {
        if self.open.len() < MAX_DEPTH {
            let nameless = Directive {
                line,
                ..Directive::default()
            };
            self.open.push(self.current.take().unwrap_or(nameless));
        }
    }

    fn close(&mut self) {
        self.end();
        self.current = self.open.pop();
        self.end();
    }

    fn finish(mut self) -> Directive {
        for _ in 0..=self.open.len() {
            self.close();
        }
        self.top
    }
}

/// Whether the path is that of a `.conf` file, or of a template for one.
pub fn is_conf(path: &str) -> bool {
    let mut extensions = crate::text::path::name(path).split('.').skip(1);
    let is_template = |extension| matches!(extension, "template" | "tmpl" | "tpl" | "envsubst");
    extensions.any(|extension| extension == "conf" || is_template(extension))
}

/// Whether a line starts with one of these words.
pub fn has_directive(text: &str, names: &[&str]) -> bool {
    let mut firsts = text
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    firsts.any(|first| names.contains(&first))
}
