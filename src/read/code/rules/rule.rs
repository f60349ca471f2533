//! One rule, as a file writes it and as it is applied.

use std::sync::OnceLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::filter::setting_named;
use super::template::{Template, TemplateContext};
use crate::facts::{Effect, Expr, Unit, Verb};
use crate::problem::{Place, Problem, Result};
use crate::read::code::actions;
use crate::read::code::language::Language;
use crate::read::code::site::{Site, SiteContext, Trigger};
use crate::read::syntax::decode::toml_problem;
use crate::text::Text;

/// A file of rules.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    pub languages: Vec<Language>,
    /// Version 1 of the format has words here that make a file worth a parse. All files are.
    #[serde(default, rename = "marks")]
    _marks: IgnoredAny,
    #[serde(default, rename = "rule")]
    rules: Vec<Spanned<WrittenRule>>,
}

/// A rule as its file has it. `docs/rules.md` describes each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    id: Option<Text>,
    #[serde(default, rename = "example")]
    _example: IgnoredAny,
    #[serde(default, rename = "near_miss")]
    _near_miss: IgnoredAny,
    call: Option<String>,
    read: Option<String>,
    annotation: Option<String>,
    extends: Option<String>,
    #[serde(rename = "type")]
    declared_type: Option<String>,
    assign: Option<String>,
    function: Option<String>,
    field: Option<String>,
    record: Option<String>,
    dependency: Option<String>,
    #[serde(default)]
    needs: Vec<String>,
    file: Option<String>,
    when: Option<String>,
    unless: Option<String>,
    yields: Option<String>,
    setting: Option<String>,
    handle: Option<Text>,
    names: Option<String>,
    default: Option<String>,
    does: Option<Verb>,
    target: Option<String>,
    detail: Option<String>,
    extra: Option<String>,
    #[serde(default)]
    handler: Vec<String>,
    #[serde(default)]
    fallback: bool,
    product: Option<Text>,
}

/// A rule that has been checked.
pub struct Rule {
    pub id: Option<Text>,
    pub languages: Vec<Language>,
    pub trigger: Trigger,
    /// Matches the end of a site's path, from the start of one of its parts.
    pub pattern: Pattern,
    /// A file must have one of these words.
    pub needs: Vec<String>,
    file: Option<Pattern>,
    when: Option<Template>,
    unless: Option<Template>,
    yields: Option<Template>,
    /// The key of a setting whose value it yields.
    setting: Option<Template>,
    pub handle: Option<Text>,
    names: Option<Template>,
    default: Option<Template>,
    does: Option<(Verb, Template)>,
    detail: Option<Template>,
    extra: Option<Template>,
    /// The first that names something counts.
    handlers: Vec<Template>,
    pub is_fallback: bool,
    product: Option<Text>,
}

/// A regular expression that is compiled when it is first needed; most never are.
pub struct Pattern {
    pub source: String,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    fn new(source: String) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }

    /// Whether it has groups that a template could ask for.
    fn has_names(&self) -> bool {
        self.source.contains("(?<") || self.source.contains("(?P<")
    }

    fn captures<'t>(&self, text: &'t str) -> Option<Captures<'t>> {
        self.compiled
            .get_or_init(|| Regex::new(&self.source).ok())
            .as_ref()?
            .captures(text)
    }
}

/// What a rule makes of a site.
pub struct RuleMatch {
    pub value: Option<Expr>,
    /// The class or the member that gets the value, in place of the site.
    pub named: Option<Expr>,
    pub effect: Option<Effect>,
}

impl RuleFile {
    pub fn parse(text: &str, file: &Place) -> Result<Self> {
        toml::from_str(text).map_err(|error| {
            let problem = toml_problem(&error, text, file);
            Problem {
                hint: "docs/rules.md lists the keys and their values".into(),
                ..problem
            }
        })
    }

    /// Each rule, with the offset at which the text has it.
    pub fn rules(&self) -> impl Iterator<Item = (usize, Result<Rule>)> {
        self.rules.iter().map(|rule| {
            (
                rule.span().start,
                Rule::new(rule.get_ref(), &self.languages),
            )
        })
    }
}

impl Rule {
    fn new(written: &WrittenRule, languages: &[Language]) -> Result<Self> {
        let (trigger, pattern) = written.trigger()?;
        let does = match (written.does, template(&written.target)?) {
            (Some(verb), Some(target)) => Some((verb, target)),
            (Some(verb), None) => Some((verb, Template::parse("")?)),
            (None, None) if written.yields.is_some() || written.setting.is_some() => None,
            (None, _) => {
                let hint = "give it `does` with a `target`, or `yields`";
                return Err(Problem::new(
                    "the rule does not say what the code does",
                    hint,
                ));
            }
        };
        Ok(Self {
            id: written.id.clone(),
            languages: languages.to_vec(),
            trigger,
            pattern: Pattern::new(format!(r"(?:^|[.:/])(?:{})$", ascii(pattern))),
            needs: written.needs.clone(),
            file: written
                .file
                .as_deref()
                .map(|file| Pattern::new(ascii(file))),
            when: template(&written.when)?,
            unless: template(&written.unless)?,
            yields: template(&written.yields)?,
            setting: template(&written.setting)?,
            handle: written.handle.clone(),
            names: template(&written.names)?,
            default: template(&written.default)?,
            does,
            detail: template(&written.detail)?,
            extra: template(&written.extra)?,
            handlers: (written.handler.iter())
                .map(|text| Template::parse(text))
                .collect::<Result<_>>()?,
            is_fallback: written.fallback,
            product: written.product.clone(),
        })
    }

    /// The annotations and bases of a class that its templates draw on.
    pub fn class_annotations(&self) -> impl Iterator<Item = &Text> {
        let optional = [
            &self.when,
            &self.unless,
            &self.yields,
            &self.setting,
            &self.detail,
        ];
        let target = self.does.iter().map(|(_, target)| target);
        optional
            .into_iter()
            .flatten()
            .chain(target)
            .flat_map(Template::class_annotations)
    }

    /// Whether any of the words that it needs is in one of the texts.
    pub fn has_its_words_in(&self, texts: &[&str]) -> bool {
        self.needs
            .iter()
            .any(|word| texts.iter().any(|text| text.contains(word.as_str())))
    }

    /// Compiles the patterns now, to tell of any fault in them.
    pub fn check(&self) -> Result<()> {
        for pattern in std::iter::once(&self.pattern).chain(&self.file) {
            if let Err(error) = Regex::new(&pattern.source) {
                let cause = format!(
                    "the pattern is not valid: {}",
                    error.to_string().lines().last().unwrap_or_default()
                );
                return Err(Problem::new(
                    cause,
                    r"write a regular expression in single quotes, such as 'client\.get'",
                ));
            }
        }
        Ok(())
    }

    fn handlers_in(&self, context: &TemplateContext<'_>) -> Vec<Expr> {
        let written = self
            .handlers
            .iter()
            .filter_map(|handler| handler.fill(context));
        let scopes = context.around.handler_scopes;
        let candidates =
            Vec::from_iter(written.filter_map(|named| actions::handler(named, scopes)));
        Vec::from_iter((!candidates.is_empty()).then_some(Expr::FirstOf(candidates)))
    }

    /// `path` is the spelling of the site's that its pattern has matched. `None` if the rule does not apply.
    pub fn apply(&self, path: &str, site: &Site, around: SiteContext<'_>) -> Option<RuleMatch> {
        let mut captures = Vec::new();
        if self.pattern.has_names() {
            captures.push(self.pattern.captures(path)?);
        }
        if let Some(file) = &self.file {
            captures.push(file.captures(around.file)?);
        }
        let mut context = TemplateContext {
            site,
            around,
            captures: &captures,
            default: None,
            setting: None,
        };
        let default = self
            .default
            .as_ref()
            .and_then(|default| default.fill(&context))
            .filter(|default| !default.is_unknown());
        context.default = default.as_ref();
        let key = self.setting.as_ref().and_then(|key| key.fill(&context));
        let setting = key.map(|key| setting_named(key, default.as_ref()));
        context.setting = setting.as_ref();
        let is_met = self
            .when
            .as_ref()
            .is_none_or(|when| when.fill(&context).is_some());
        if !is_met
            || self
                .unless
                .as_ref()
                .is_some_and(|unless| unless.is_written(&context))
        {
            return None;
        }
        let effect = self.does.as_ref().and_then(|(verb, target)| {
            Some(Effect {
                detail: self
                    .detail
                    .as_ref()
                    .and_then(|detail| detail.fill(&context)),
                extra: self.extra.as_ref().and_then(|extra| extra.fill(&context)),
                is_fallback: self.is_fallback,
                product: self.product.clone(),
                handlers: self.handlers_in(&context),
                ..Effect::new(Unit::Owner, *verb, target.fill(&context)?)
            })
        });
        let named = match &self.names {
            Some(names) => Some(names.fill(&context)?),
            None => None,
        };
        Some(RuleMatch {
            named,
            value: self
                .yields
                .as_ref()
                .and_then(|yields| yields.fill(&context))
                .or(setting.clone()),
            effect,
        })
    }
}

impl WrittenRule {
    fn trigger(&self) -> Result<(Trigger, &str)> {
        let patterns = [
            &self.call,
            &self.read,
            &self.annotation,
            &self.extends,
            &self.declared_type,
            &self.assign,
            &self.function,
            &self.field,
            &self.record,
            &self.dependency,
        ];
        let mut given = Trigger::ALL
            .into_iter()
            .zip(patterns)
            .filter_map(|(trigger, pattern)| Some((trigger, pattern.as_deref()?)));
        match (given.next(), given.next()) {
            (Some(only), None) => Ok(only),
            _ => Err(Problem::new(
                "a rule matches exactly one thing",
                "give it one of call, read, annotation, extends, type, assign, function, field, \
                 record and dependency",
            )),
        }
    }
}

/// Unicode's `\w` would make each pattern a hundred times as large.
fn ascii(pattern: &str) -> String {
    // A long pattern may be spread over lines.
    let joined: String = pattern.lines().map(str::trim).collect();
    joined.replace(r"\w", "[0-9A-Za-z_]")
}

fn template(text: &Option<String>) -> Result<Option<Template>> {
    text.as_deref().map(Template::parse).transpose()
}
