//! What is known of frameworks. It is data, in `rules/` and in a project's `.forge/rules/`.

mod filter;
mod rule;
mod template;

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub use filter::{camel_case, formatted, type_name};
use regex::RegexSet;
use rule::RuleFile;
pub use rule::{Effect, Rule};

use super::excerpt;
use super::language::Language;
use super::site::{Site, Surroundings, Trigger};
use crate::facts::Facts;
use crate::problem::{Place, Result};

/// The files in `rules/`, by their names.
macro_rules! built_in {
    ($($name:literal),+ $(,)?) => {
        [$((
            concat!($name, ".toml"),
            include_str!(concat!("../../../../rules/", $name, ".toml")),
        )),+]
    };
}

const BUILT_IN: [(&str, &str); 10] = built_in![
    "common",
    "csharp",
    "go",
    "javascript",
    "jvm",
    "php",
    "python",
    "ruby",
    "rust",
    "cloud"
];

/// All rules. The project's own come first, so that their values win.
pub struct RuleBook {
    own_files: Vec<(String, String)>,
    contents: OnceLock<Contents>,
}

/// The rules, parsed. A project without code never needs them.
struct Contents {
    rules: Vec<Rule>,
    marks: Vec<(Language, String)>,
    chapters: [OnceLock<Chapter>; Language::ALL.len()],
    dependencies: OnceLock<TriggerRules>,
}

/// The rules of one language, ready to be matched.
struct Chapter {
    /// The marks, and then the words that rules need.
    words: Option<AhoCorasick>,
    /// For each word, the rule that needs it.
    needed_by: Vec<Option<usize>>,
    by_trigger: Vec<TriggerRules>,
}

/// The rules with one trigger.
struct TriggerRules {
    positions: Vec<usize>,
    patterns: RegexSet,
}

impl RuleBook {
    pub fn built_in() -> &'static Self {
        static BOOK: LazyLock<RuleBook> = LazyLock::new(|| RuleBook::unchecked(Vec::new()));
        &BOOK
    }

    /// `own_files` are paths, each with its text.
    pub fn new(own_files: Vec<(String, String)>) -> Result<Self> {
        for (path, text) in &own_files {
            check(path, text)?;
        }
        Ok(Self::unchecked(own_files))
    }

    fn unchecked(own_files: Vec<(String, String)>) -> Self {
        Self {
            own_files,
            contents: OnceLock::new(),
        }
    }

    /// The rules that can apply to a file. `None` if nothing in it is worth a parse.
    pub fn for_file(&self, language: Language, text: &str) -> Option<FileRules<'_>> {
        let contents = self.contents();
        let chapter =
            contents.chapters[language as usize].get_or_init(|| contents.chapter(language));
        let mut is_active: Vec<bool> = contents
            .rules
            .iter()
            .map(|rule| rule.needs.is_empty())
            .collect();
        let words = chapter.words.as_ref()?;
        let mut found = excerpt::outside_comments(language, text)
            .into_iter()
            .flat_map(|code| words.find_overlapping_iter(code))
            .peekable();
        found.peek()?;
        for position in found.filter_map(|word| chapter.needed_by[word.pattern()]) {
            is_active[position] = true;
        }
        Some(FileRules {
            rules: &contents.rules,
            chapter,
            is_active,
        })
    }

    /// States what follows from a project's need for a package, such as `pg` or `group:artifact`.
    pub fn state_dependency(&self, name: &str, place: &Place, facts: &mut Facts) {
        let contents = self.contents();
        let rules = contents
            .dependencies
            .get_or_init(|| contents.with_trigger(Trigger::Dependency, None));
        let site = Site::named(name, place.line as usize);
        let around = Surroundings {
            file: &place.file,
            class: None,
            subject: None,
            then: &[],
            within: &[],
        };
        for position in rules.matching(name) {
            if let Some(act) = contents.rules[position]
                .apply(name, &site, around)
                .and_then(|effect| effect.act)
            {
                facts.add(act, place);
            }
        }
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| {
            let mut contents = Contents {
                rules: Vec::new(),
                marks: Vec::new(),
                chapters: Default::default(),
                dependencies: OnceLock::new(),
            };
            let own = self
                .own_files
                .iter()
                .map(|(path, text)| (path.as_str(), text.as_str()));
            // The project's files have been checked, and a test checks the others.
            for file in own
                .chain(BUILT_IN)
                .filter_map(|(path, text)| RuleFile::parse(text, &Place::file(path)).ok())
            {
                contents
                    .rules
                    .extend(file.rules().filter_map(|(_, rule)| rule.ok()));
                for language in &file.languages {
                    contents
                        .marks
                        .extend(file.marks.iter().map(|mark| (*language, mark.clone())));
                }
            }
            contents
        })
    }
}

fn check(path: &str, text: &str) -> Result<()> {
    let place = Place::file(path);
    for (offset, rule) in RuleFile::parse(text, &place)?.rules() {
        rule.and_then(|rule| rule.check())
            .map_err(|problem| problem.at(&place.at_offset(text, offset)))?;
    }
    Ok(())
}

impl Contents {
    fn chapter(&self, language: Language) -> Chapter {
        let marks = self
            .marks
            .iter()
            .filter(|(own, _)| *own == language)
            .map(|(_, mark)| (mark, None));
        let rules = self
            .rules
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.languages.contains(&language));
        let needs = rules
            .flat_map(|(position, rule)| rule.needs.iter().map(move |word| (word, Some(position))));
        let (words, needed_by): (Vec<&String>, Vec<Option<usize>>) = marks.chain(needs).unzip();
        Chapter {
            words: AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::DFA))
                .build(words)
                .ok(),
            needed_by,
            by_trigger: Trigger::ALL
                .into_iter()
                .map(|trigger| self.with_trigger(trigger, Some(language)))
                .collect(),
        }
    }

    fn with_trigger(&self, trigger: Trigger, language: Option<Language>) -> TriggerRules {
        let mut positions: Vec<usize> = (0..self.rules.len()).collect();
        positions.retain(|&position| {
            let rule = &self.rules[position];
            rule.trigger == trigger
                && language.is_none_or(|language| rule.languages.contains(&language))
        });
        let patterns = RegexSet::new(
            positions
                .iter()
                .map(|&position| &self.rules[position].pattern.source),
        );
        TriggerRules {
            positions,
            patterns: patterns.unwrap_or_else(|_| RegexSet::empty()),
        }
    }
}

impl TriggerRules {
    fn matching(&self, path: &str) -> Vec<usize> {
        self.patterns
            .matches(path)
            .into_iter()
            .map(|own| self.positions[own])
            .collect()
    }
}

/// The rules for one file of code.
pub struct FileRules<'b> {
    rules: &'b [Rule],
    chapter: &'b Chapter,
    is_active: Vec<bool>,
}

impl<'b> FileRules<'b> {
    /// The rules that match any spelling of a site's path, each with that spelling.
    pub fn matching<'p>(&self, trigger: Trigger, paths: &[&'p str]) -> Vec<(&'b Rule, &'p str)> {
        let rules = &self.chapter.by_trigger[trigger as usize];
        let mut found: Vec<(usize, &str)> = paths
            .iter()
            .flat_map(|path| {
                rules
                    .matching(path)
                    .into_iter()
                    .map(move |position| (position, *path))
            })
            .collect();
        found.retain(|(position, _)| self.is_active[*position]);
        found.sort_by_key(|(position, _)| *position);
        found.dedup_by_key(|(position, _)| *position);
        found
            .into_iter()
            .map(|(position, path)| (&self.rules[position], path))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_is_valid() {
        for (path, text) in BUILT_IN {
            check(path, text).unwrap_or_else(|problem| panic!("{problem}"));
        }
    }
}
