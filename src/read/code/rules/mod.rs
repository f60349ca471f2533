//! Loads the rules for frameworks, and indexes them by language and by what they match.

mod filter;
mod pattern_set;
mod rule;
mod template;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
pub use filter::{camel_case, formatted, type_name};
use foldhash::HashSet;
use rule::RuleFile;
pub use rule::{Rule, RuleMatch};

use super::language::Language;
use super::site::{Site, SiteContext, Trigger, with_bare_name};
use crate::facts::{
    Expr, Facts, Foundation, FoundationRules, FoundationUses, Foundations, NameRole, Relation,
};
use crate::problem::{Place, Result};
use crate::text::Text;
use pattern_set::PatternSet;

/// The files in `rules/`, each with its text.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// All rules. The project's own come first, so that their values win.
#[derive(Clone)]
pub struct RuleBook {
    own_files: Arc<[(String, String)]>,
    built_in: &'static [(&'static str, &'static str)],
    contents: Arc<OnceLock<Contents>>,
    /// The id of a rule that does not apply, by which tests see what it does.
    silenced: Option<Text>,
}

/// The rules, parsed. A project without code never needs them.
struct Contents {
    rules: Vec<Rule>,
    by_language: [OnceLock<LanguageRules>; Language::ALL.len()],
    dependencies: OnceLock<TriggerRules>,
}

/// The rules of one language, ready to be matched.
struct LanguageRules {
    /// The words that rules need.
    words: Option<AhoCorasick>,
    by_trigger: Vec<TriggerRules>,
    /// The annotations and bases of a class that templates draw on.
    class_annotations: HashSet<Text>,
}

/// The rules with one trigger.
struct TriggerRules {
    positions: Vec<usize>,
    patterns: PatternSet,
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
            own_files: own_files.into(),
            built_in: BUILT_IN,
            contents: Arc::default(),
            silenced: None,
        }
    }

    /// A book of nothing but these files.
    #[cfg(test)]
    pub fn of_only(files: Vec<(String, String)>) -> Result<Self> {
        Ok(Self {
            built_in: &[],
            ..Self::new(files)?
        })
    }

    #[cfg(test)]
    pub fn without(&self, id: &str) -> Self {
        Self {
            silenced: Some(id.into()),
            ..self.clone()
        }
    }

    fn is_silenced(&self, rule: &Rule) -> bool {
        self.silenced.is_some() && self.silenced == rule.id
    }

    /// The rules for a file that has these texts in it.
    pub fn for_file<'b>(&'b self, language: Language, texts: &'b [&'b str]) -> FileRules<'b> {
        FileRules {
            book: self,
            language_rules: self.of_language(language),
            texts,
            checked: RefCell::default(),
        }
    }

    fn of_language(&self, language: Language) -> &LanguageRules {
        let contents = self.contents();
        contents.by_language[language as usize].get_or_init(|| contents.language_rules(language))
    }

    /// States what follows from a project's need for a package, such as `pg` or `group:artifact`.
    pub fn state_dependency(&self, name: &str, place: &Place, facts: &mut Facts) {
        let contents = self.contents();
        let rules = contents
            .dependencies
            .get_or_init(|| contents.with_trigger(Trigger::Dependency, None));
        let site = Site::named(name, place.line as usize);
        let around = SiteContext {
            file: &place.file,
            class: None,
            subject: None,
            then: &[],
            within: &[],
            handler_scopes: &[],
        };
        for position in rules.matching(name) {
            let rule = &contents.rules[position];
            let found = rule
                .apply(name, &site, around)
                .and_then(|found| found.effect);
            if let Some(effect) = found.filter(|_| !self.is_silenced(rule)) {
                facts.add(effect, place);
            }
        }
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| {
            let mut contents = Contents {
                rules: Vec::new(),
                by_language: Default::default(),
                dependencies: OnceLock::new(),
            };
            let own_files = self
                .own_files
                .iter()
                .map(|(path, text)| (path.as_str(), text.as_str()));
            // The project's files have been checked, and a test checks the others.
            for file in own_files
                .chain(self.built_in.iter().copied())
                .filter_map(|(path, text)| RuleFile::parse(text, &Place::file(path)).ok())
            {
                contents
                    .rules
                    .extend(file.rules().filter_map(|(_, rule)| rule.ok()));
            }
            contents
        })
    }
}

impl FoundationRules for RuleBook {
    fn concern(&self, language: Language, foundation: &Foundation) -> bool {
        let rules = self.of_language(language);
        let path = foundation
            .path
            .strip_suffix("Attribute")
            .unwrap_or(&foundation.path);
        let name = path.rsplit(['.', '/']).next().unwrap_or(path);
        let triggers: &[Trigger] = match foundation.relation {
            Relation::IsAnnotatedWith => &[Trigger::Annotation],
            _ => &[
                Trigger::Annotation,
                Trigger::Call,
                Trigger::Extends,
                Trigger::Type,
            ],
        };
        let mut patterns = triggers
            .iter()
            .map(|trigger| &rules.by_trigger[*trigger as usize].patterns);
        let is_needed = || {
            rules
                .words
                .as_ref()
                .is_some_and(|words| words.is_match(path))
        };
        rules.class_annotations.contains(name)
            || foundation.relation == Relation::Is && is_needed()
            || patterns.any(|set| set.is_match(path) || set.is_match(name))
    }

    fn may_change(&self, language: Language, uses: &FoundationUses, all: &Foundations) -> bool {
        let is_dormant =
            |position: usize| uses.dormant_rules.binary_search(&(position as u32)).is_ok();
        let finds_a_rule = |name: &Expr, path: &str, trigger: Trigger| {
            let rules = &self.of_language(language).by_trigger[trigger as usize];
            trigger
                .role_of_name()
                .is_some_and(|role| uses.was_asked(name, role))
                && !with_bare_name(path)
                    .flat_map(|spelling| rules.matching(&spelling))
                    .all(is_dormant)
        };
        let mut dormant = uses
            .dormant_rules
            .iter()
            .map(|&position| &self.contents().rules[position as usize]);
        let paths = Vec::from_iter(
            all.iter()
                .flat_map(|(_, found)| found)
                .map(|found| found.path.as_str()),
        );
        let mut pairs = all
            .iter()
            .flat_map(|(name, found)| found.iter().map(move |one| (name, one)));
        dormant.any(|rule| rule.has_its_words_in(&paths))
            || pairs.any(|(name, Foundation { relation, path, .. })| {
                uses.was_asked(name, NameRole::Declaring)
                    || *relation == Relation::Is && uses.was_asked(name, NameRole::Receiver)
                    || *relation != Relation::IsAnnotatedWith
                        && Trigger::ALL
                            .into_iter()
                            .any(|trigger| finds_a_rule(name, path, trigger))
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
    fn language_rules(&self, language: Language) -> LanguageRules {
        let rules = self
            .rules
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.languages.contains(&language));
        let class_annotations = rules.clone().flat_map(|(_, rule)| rule.class_annotations());
        let class_annotations = class_annotations.cloned().collect();
        LanguageRules {
            words: AhoCorasick::new(rules.flat_map(|(_, rule)| &rule.needs)).ok(),
            class_annotations,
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
        let sources = positions
            .iter()
            .map(|&position| self.rules[position].pattern.source.clone());
        TriggerRules {
            patterns: PatternSet::new(sources.collect()),
            positions,
        }
    }
}

impl TriggerRules {
    fn matching(&self, path: &str) -> Vec<usize> {
        self.patterns
            .matching(path)
            .into_iter()
            .map(|matched| self.positions[matched])
            .collect()
    }
}

/// The rules for one file of code.
pub struct FileRules<'b> {
    book: &'b RuleBook,
    language_rules: &'b LanguageRules,
    texts: &'b [&'b str],
    /// Whether the file has the words of each rule, by its position. Only those are searched for that come up.
    checked: RefCell<BTreeMap<usize, bool>>,
}

impl<'b> FileRules<'b> {
    fn rule(&self, position: usize) -> &'b Rule {
        &self.book.contents().rules[position]
    }

    fn is_active(&self, position: usize) -> bool {
        let rule = self.rule(position);
        let has_its_words = || {
            *self
                .checked
                .borrow_mut()
                .entry(position)
                .or_insert_with(|| rule.has_its_words_in(self.texts))
        };
        !self.book.is_silenced(rule) && (rule.needs.is_empty() || has_its_words())
    }

    /// The positions of the rules that have come up, and whose words the file lacks.
    pub fn dormant(&self) -> Vec<u32> {
        let checked = self.checked.borrow();
        let lacking = checked.iter().filter(|(_, has_its_words)| !**has_its_words);
        lacking.map(|(position, _)| *position as u32).collect()
    }

    pub fn has_any(&self, trigger: Trigger) -> bool {
        let mut positions = self.language_rules.by_trigger[trigger as usize]
            .positions
            .iter();
        positions.any(|&position| self.is_active(position))
    }

    /// The rules that match any spelling of a site's path, each with that spelling.
    pub fn matching<'p>(
        &self,
        trigger: Trigger,
        paths: impl Iterator<Item = &'p str>,
    ) -> Vec<(&'b Rule, &'p str)> {
        let rules = &self.language_rules.by_trigger[trigger as usize];
        let mut found: Vec<(usize, &str)> = paths
            .flat_map(|path| {
                rules
                    .matching(path)
                    .into_iter()
                    .map(move |position| (position, path))
            })
            .collect();
        found.retain(|(position, _)| self.is_active(*position));
        found.sort_by_key(|(position, _)| *position);
        found.dedup_by(|later, first| {
            // A guess by a name goes by what that name was imported as, if it can.
            if later.0 == first.0 && self.rule(first.0).is_fallback {
                first.1 = later.1;
            }
            later.0 == first.0
        });
        found
            .into_iter()
            .map(|(position, path)| (self.rule(position), path))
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
