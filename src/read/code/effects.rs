//! Applies the rules to a site, and states the effects and the values that they give.

use super::prefix::{Nesting, RoutePrefix};
use super::rules::{RuleMatch, type_name};
use super::sift;
use super::site::{Declared, Site, SiteContext, Trigger, with_bare_name};
use super::walker::Walker;
use crate::facts::{Effect, Expr, Handle, NameRole, Relation, SymbolId, SymbolKind, Verb};
use crate::text::Text;

/// What the rules made of a site.
#[derive(Default)]
pub struct RuleOutcome {
    pub value: Option<Expr>,
    /// For the routes inside a call: their prefix, and the module of their handlers.
    pub prefix: Option<RoutePrefix>,
    pub handler_scope: Option<Expr>,
    /// A rule is sure of what the site is.
    pub is_settled: bool,
    /// They are yet to be stated.
    pub effects: Vec<Effect>,
}

impl Walker<'_> {
    /// Applies the rules to a site, and states its effects. `subject` is what an annotation is on.
    pub fn apply_rules(
        &mut self,
        trigger: Trigger,
        site: &Site,
        subject: Option<&Declared>,
    ) -> RuleOutcome {
        let mut outcome = self.match_rules(trigger, site, subject);
        for mut effect in std::mem::take(&mut outcome.effects) {
            effect.is_declared = trigger == Trigger::Annotation && effect.verb == Verb::Calls;
            if effect.verb.has_handlers() && effect.handlers.is_empty() {
                let declared = subject.or(self.classes.last());
                let symbol = declared.and_then(|declared| declared.symbol);
                effect.handlers.extend(symbol.map(Expr::Function));
            }
            self.state(effect, site.line, subject);
        }
        outcome
    }

    /// As [`Self::apply_rules`], but leaves the effects to the caller.
    pub fn match_rules(
        &mut self,
        trigger: Trigger,
        site: &Site,
        subject: Option<&Declared>,
    ) -> RuleOutcome {
        let mut outcome = RuleOutcome::default();

        let spellings = self.other_spellings(trigger, site);
        let others = spellings.iter().map(String::as_str);
        let paths = std::iter::once(site.path.as_str()).chain(others);
        for (rule, path) in self.rules.matching(trigger, paths) {
            let Some(RuleMatch {
                value,
                named,
                effect,
            }) = rule.apply(path, site, self.context(subject))
            else {
                continue;
            };
            if let Some(value) = value {
                let value = self.yielded(value, rule.handle.as_ref(), site);
                match named {
                    Some(named) => self.bind_named(&named, value, site.line),
                    None => {
                        outcome.is_settled |= value.is_certain();
                        outcome.value = first_of(outcome.value.take(), value);
                    }
                }
            }
            outcome.add(effect);
        }
        if !outcome.effects.is_empty() {
            self.drop_redundant_guesses(&mut outcome.effects, site);
        }
        outcome
    }

    fn context<'s>(&'s self, subject: Option<&'s Declared>) -> SiteContext<'s> {
        SiteContext {
            file: &self.file.file,
            // Python says things of a class in one that is nested in it.
            class: (self.classes.iter())
                .rfind(|class| !matches!(class.name.as_str(), "Meta" | "Config")),
            then: &self.then,
            within: &self.within,
            subject: subject.or(self.named_function()),
            handler_scopes: &self.handler_scopes,
        }
    }

    /// A site's path by the kind of its handle, by what was imported, and by what the project's
    /// own name for it is built on.
    fn other_spellings(&mut self, trigger: Trigger, site: &Site) -> Vec<String> {
        let mut spellings = Vec::from_iter(match (&site.receiver, self.globals.get(site.name())) {
            (Some(Expr::Handle(handle)), _) => Some(format!("<{}>.{}", handle.kind, site.name())),
            (Some(Expr::Imported { module, name }), _) if name.is_empty() => {
                Some(format!("{module}.{}", site.name()))
            }
            (None, Some(Expr::Imported { module, name })) if !name.is_empty() => {
                Some(format!("{module}.{name}"))
            }
            _ => None,
        });
        if let Some(role) = trigger.role_of_name() {
            for foundation in self.foundations_of(site.callee.as_ref(), role) {
                if foundation.relation != Relation::IsAnnotatedWith {
                    spellings.extend(with_bare_name(&foundation.path));
                }
            }
        }
        let of_receiver = self
            .foundations_of(site.receiver.as_ref(), NameRole::Receiver)
            .iter();
        for foundation in of_receiver.filter(|foundation| foundation.relation == Relation::Is) {
            let objects = with_bare_name(&foundation.path);
            spellings.extend(objects.map(|object| format!("{object}.{}", site.name())));
        }
        spellings
    }

    /// A fallback, or an effect that needs the linker to find a handle, adds nothing to a sure one
    /// with its verb; and a package's function is no method of a handle.
    fn drop_redundant_guesses(&self, effects: &mut Vec<Effect>, site: &Site) {
        let sure =
            (effects.iter()).filter(|effect| !effect.is_fallback && effect.target.is_certain());
        let sure_verbs: Vec<Verb> = sure.map(|effect| effect.verb).collect();
        let object = site.path.rsplit_once('.').map_or("", |(object, _)| object);
        let is_of_package = self.packages.contains(object);
        let is_receiver = |part: &Expr| matches!(part, Expr::Only(_, inner) if Some(&**inner) == site.receiver.as_ref());
        effects.retain(|effect| {
            let asks_package = is_of_package && effect.target.has_part(is_receiver);
            effect.target.is_certain() && !effect.is_fallback
                || !asks_package && !sure_verbs.contains(&effect.verb)
        });
        effects.retain(|effect| !effect.verb.is_mounting() || !effect.target.is_unknown());
    }

    /// Gives a value to the class or the member that a rule names.
    pub fn bind_named(&mut self, named: &Expr, value: Expr, line: usize) {
        let symbol = match named {
            Expr::Text(constant) if !constant.contains(char::is_lowercase) => {
                self.symbols
                    .declare(SymbolId::FILE, constant, SymbolKind::Variable, None)
            }
            Expr::Name(name)
            | Expr::Text(name)
            | Expr::Global(name)
            | Expr::Imported { name, .. } => {
                if let Some(class) = self.classes.iter_mut().rfind(|class| class.name == *name) {
                    class.meaning = Some((value, line));
                    return;
                }
                self.extension_of(name, named)
            }
            Expr::Member(object, name) => {
                let Some(class) = type_name(object).or(object.as_text()) else {
                    return;
                };
                let class = self.extension_of(class, object);
                self.symbols
                    .declare(class, name, SymbolKind::Variable, None)
            }
            Expr::FirstOf(candidates) => {
                return candidates
                    .first()
                    .into_iter()
                    .for_each(|first| self.bind_named(first, value.clone(), line));
            }
            _ => return,
        };
        self.bind(symbol, value, line);
    }

    fn extension_of(&mut self, name: &str, named: &Expr) -> SymbolId {
        let target = match named {
            Expr::Text(name) => Expr::Name(name.clone()),
            other => sift::without_arguments(other),
        };
        self.symbols.extension(self.scope, name, target)
    }

    fn yielded(&mut self, value: Expr, handle: Option<&Text>, site: &Site) -> Expr {
        self.note_settings(&value);
        let Some(kind) = handle else { return value };
        Expr::Handle(Box::new(Handle {
            kind: kind.clone(),
            value,
            number: site
                .handle_number
                .unwrap_or_else(|| self.next_handle_number()),
        }))
    }

    pub fn next_handle_number(&mut self) -> u32 {
        self.handles += 1;
        self.handles
    }

    pub fn note_settings(&mut self, value: &Expr) {
        if let Expr::Setting { key, .. } = value {
            self.symbols.summary.settings.push(key.clone());
        }
        for part in value.parts() {
            self.note_settings(part);
        }
    }

    pub fn state(&mut self, mut effect: Effect, line: usize, subject: Option<&Declared>) {
        self.note_settings(&effect.target);
        let is_of_http = matches!(effect.verb, Verb::Calls | Verb::Serves | Verb::Mounts);
        if self.symbols.summary.is_generated && !is_of_http {
            return;
        }
        let nesting = Nesting::of(&effect);
        if effect.verb == Verb::Serves {
            effect.target = self.below_prefixes(effect.target, nesting);
        } else if effect.verb.is_mounting() {
            effect.detail = effect.detail.map(|path| self.below_prefixes(path, nesting));
        }
        effect.scope = self.scope;
        effect.anchor = subject
            .map(|subject| subject.name.clone())
            .or_else(|| self.anchor());
        self.facts.add(effect, &self.place(line));
    }

    fn below_prefixes(&self, path: Expr, nesting: Nesting) -> Expr {
        let mut is_shallow = nesting == Nesting::Shallow;
        let mut parts = vec![path];
        for prefix in self.prefixes.iter().rev() {
            if !is_shallow || prefix.nesting == Nesting::Plain {
                parts.extend([Expr::text("/"), prefix.path.clone()]);
            }
            is_shallow |= prefix.nesting == Nesting::Shallow;
        }
        Expr::join(parts.into_iter().rev())
    }
}

impl RuleOutcome {
    fn add(&mut self, effect: Option<Effect>) {
        let Some(effect) = effect else { return };
        self.is_settled |= effect.target.is_certain() && !effect.is_fallback;
        if effect.verb == Verb::Nests {
            self.prefix = Some(RoutePrefix {
                nesting: Nesting::of(&effect),
                path: effect.target,
            });
            self.handler_scope = effect.detail;
        } else {
            self.effects.push(effect);
        }
    }
}

/// The value of the first rule, and that of the next in case the first turns out not to apply.
fn first_of(first: Option<Expr>, next: Expr) -> Option<Expr> {
    match first {
        Some(first) if !first.is_certain() => Some(Expr::FirstOf(vec![first, next])),
        first => first.or(Some(next)),
    }
}
