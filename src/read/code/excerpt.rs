//! The parts of a file of code that are worth a search, or a parse.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::language::Language;
use crate::facts::has_markup;
use crate::text::fixed_regex;

/// Of a component with markup, the scripts, on the lines where they stand.
pub fn script_of<'t>(file: &str, text: &'t str) -> Cow<'t, str> {
    static SCRIPT: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r#"(?s)<script(?:"[^"]*"|[^>"])*>(.*?)(?:</script>|\z)"#));
    if !has_markup(file) {
        return text.into();
    }
    let (mut scripts, mut end) = (String::new(), 0);
    for script in SCRIPT.captures_iter(text).filter_map(|found| found.get(1)) {
        scripts += &line_ends_of(&text[end..script.start()]);
        scripts += script.as_str();
        end = script.end();
    }
    scripts.into()
}

/// The same code on the same lines, without the forms that its grammar cannot read.
pub fn simplified(language: Language, text: Cow<'_, str>) -> Cow<'_, str> {
    static MULTI_DOLLAR: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r#"\$\$+("[^"\n]+")"#));
    static LAST_TYPE_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r",(\r?\n[ \t]*>)"));
    match language {
        Language::Kotlin => {
            let escaped = |found: &Captures<'_>| found[1].replace('$', "\\$");
            let text = MULTI_DOLLAR
                .replace_all(&text, escaped)
                .replace("$\"\"\"", "\"\"\"");
            LAST_TYPE_ARGUMENT
                .replace_all(&text, "$1")
                .into_owned()
                .into()
        }
        // A macro's arguments are only tokens, and those of `join!` are expressions.
        Language::Rust if text.contains("join!(") => text.replace("join!(", "join(").into(),
        _ => text,
    }
}

/// The text between the comments that start a line. A licence has an address and words such as
/// "publish", and would otherwise switch on the rules that need them.
pub fn outside_comments(language: Language, text: &str) -> Vec<&str> {
    static SLASHED: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"(?m)^[ \t]*(?://.*|/\*+\s(?s:.*?)(?:\*/|\z))"));
    static HASHED: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?m)^[ \t]*#[ \t].*"));
    match language {
        // It has annotations in its comments.
        Language::Php => vec![text],
        Language::Python | Language::Ruby => HASHED.split(text).collect(),
        _ => SLASHED.split(text).collect(),
    }
}

/// To Go's grammar, a type that ends a file without a line end is an error.
pub fn with_last_line_end(mut text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    text
}

fn line_ends_of(text: &str) -> String {
    "\n".repeat(text.matches('\n').count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_that_start_a_line_are_left_out() {
        for (language, text, expected) in [
            (Language::Go, "/*\nno\n*/\na\n\t// no\nb", "\na\n\nb"),
            (Language::Java, "  /** no */ a /* b */", " a /* b */"),
            (Language::Java, "a\r\n/*\r\n no\r\n */\r\nb", "a\r\n\r\nb"),
            (Language::Java, "a\n/* no end", "a\n"),
            (Language::CSharp, "/// no\nf(\"a://b\")", "\nf(\"a://b\")"),
            (Language::JavaScript, "`\n/**/*.js\n`", "`\n/**/*.js\n`"),
            (Language::Rust, "#[get(\"/a\")]", "#[get(\"/a\")]"),
            (Language::Python, "# no\na = (b\n// c)", "\na = (b\n// c)"),
            (Language::Ruby, "<<A\n#{url}\nA", "<<A\n#{url}\nA"),
            (Language::Php, "/** @Route */", "/** @Route */"),
        ] {
            let kept = outside_comments(language, text).concat();
            assert_eq!(kept, expected, "{text}");
        }
    }
}
