//! Evaluates a setting from the first channel that gives it a value: argument, variable, image or
//! file.

use super::evaluator::Evaluator;
use super::value::{AbstractValue, EvalContext, StringValue};
use crate::facts::{Channel, Expr, Holder, Setting, Unit};
use crate::link::collect::Located;
use crate::link::url;
use crate::text::{self, Text};

impl<'f> Evaluator<'_, 'f> {
    /// The first channel that knows the value gives it. A value from an example file does not
    /// replace the default, but is returned with it.
    pub(super) fn setting(
        &self,
        key: &str,
        default: Option<&'f Expr>,
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let mut settings = self.settings_with(key);
        // `a.b: ${A_B:x}` and `--cart=$(CART)` mean the variable, and not themselves.
        settings.retain(|setting| {
            let is_asking = setting.channel == Channel::Argument
                || setting.channel >= Channel::Image && *setting.place.file == *from.file;
            !(is_asking && refers_to_its_key(setting))
        });
        settings.sort_by_key(|setting| setting.channel);
        let mut values = Vec::new();
        for channel in settings.chunk_by(|setting, other| setting.channel == other.channel) {
            let found = self.of_settings(channel);
            if channel[0].channel < Channel::Example
                && found.iter().any(AbstractValue::is_partly_known)
            {
                return found;
            }
            values.extend(found);
        }
        values.extend(
            default
                .into_iter()
                .flat_map(|default| self.values(default, from)),
        );
        if settings.is_empty() && !values.iter().any(AbstractValue::is_partly_known) {
            return vec![AbstractValue::Text(StringValue {
                unset_key: Some(key.into()),
                ..StringValue::unknown()
            })];
        }
        values
    }

    pub(super) fn in_bundle(
        &self,
        bundle: &str,
        key: &str,
        from: &EvalContext<'f>,
    ) -> Vec<AbstractValue<'f>> {
        let Some(realm) = self.realm_of(from.file) else {
            return Vec::new();
        };
        let meanings = self.environments.in_bundle(&bundle.into(), key, realm);
        let mut values = self.of_settings(&meanings.concat());
        for value in &mut values {
            if let AbstractValue::Text(known) = value {
                let reason = "several exports or stored parameters fit its name";
                known.doubt = known.doubt.or((meanings.len() > 1).then_some(reason));
            }
        }
        values
    }

    pub(super) fn has_setting(&self, key: &str) -> bool {
        !self.settings_with(key).is_empty()
    }

    /// Whether a key has no value, but further keys below it.
    pub(super) fn is_a_section(&self, key: &str) -> bool {
        let sections = self
            .sections
            .get_or_init(|| self.environments.sections(self.component));
        !sections.is_empty() && sections.contains(&text::squashed(key)) && !self.has_setting(key)
    }

    fn settings_with(&self, key: &str) -> Vec<Located<'f, Setting>> {
        self.keys_read.borrow_mut().insert(text::squashed(key));
        self.environments.reaching(self.component, key, self.system)
    }

    fn of_settings(&self, settings: &[Located<'f, Setting>]) -> Vec<AbstractValue<'f>> {
        let texts = settings.iter().flat_map(|&setting| {
            let texts = match (&setting.fact.holder, &setting.fact.value) {
                // What a stack shares is a resource of that stack, whoever asks.
                (Holder::Bundle { name, .. }, Expr::Resource(shared)) => vec![StringValue {
                    resource: self.system.named(&name.realm.name(shared)),
                    ..StringValue::unknown()
                }],
                (_, value) => self.texts(value, &self.context_of(setting)),
            };
            texts.into_iter().map(move |mut known| {
                if known.setting.is_none() {
                    known.opaque_values = opaque_parts(&setting.key, &known.text);
                }
                known.setting.get_or_insert(setting);
                known
            })
        });
        texts.map(AbstractValue::Text).collect()
    }

    /// A unit's setting is evaluated in the file that declares the unit, even if an env file sets
    /// it.
    pub fn context_of(&self, setting: Located<'f, Setting>) -> EvalContext<'f> {
        let declared_in = match &setting.holder {
            Holder::Unit(Unit::Named(name)) => self.unit_files.get(name).copied(),
            _ => None,
        };
        EvalContext::of(declared_in.unwrap_or(&setting.place.file))
    }
}

fn refers_to_its_key(setting: &Setting) -> bool {
    let own_key = text::squashed(&setting.key);
    setting.value.has_part(
        |part| matches!(part, Expr::Setting { key, .. } if text::squashed(key) == own_key),
    )
}

/// What of a setting's value may be a credential, if it ends up in a path: all of it, or the
/// segments of its path that are no plain words.
fn opaque_parts(key: &str, value: &str) -> Vec<Text> {
    const SHORTEST: usize = 10;
    if is_opaque(key, value) {
        return vec![value.into()];
    }
    let is_plain = |c: char| c.is_ascii_lowercase() || !c.is_alphanumeric();
    let segments = url::segments(url::split(value).1);
    let odd = segments.filter(|word| word.len() >= SHORTEST && !word.chars().all(is_plain));
    odd.map(Text::from).collect()
}

/// Whether neither a setting's key nor its value shows it to be an address or a piece of a path.
fn is_opaque(key: &str, value: &str) -> bool {
    const PLAIN_KEYS: &str = "addr address base context endpoint host hostname name path port \
        prefix root route service stage uri url version";
    let words = text::words(key);
    let is_plain = words
        .last()
        .is_some_and(|word| text::is_among_in_any_case(word, PLAIN_KEYS))
        && !words.iter().any(|word| text::names_a_secret(word));
    !is_plain && !value.is_empty() && !value.starts_with('/') && !value.contains("://")
}
