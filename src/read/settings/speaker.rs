//! Turns what a file of settings says into facts.

use super::keys::{KeyTree, is_below};
use super::route::PathMapping;
use crate::facts::{Channel, Effect, Expr, Facts, Holder, Setting, Unit, Verb};
use crate::graph::Basis;
use crate::problem::{Place, Result};
use crate::read::{Origin, SourceFile};

/// Longer values are certificates, queries or prose, and never an address or a name.
const MAX_VALUE_BYTES: usize = 400;

/// States the facts of one file.
pub struct Speaker {
    /// Whom the next facts are about.
    pub unit: Unit,
    /// How the next settings reach it.
    pub channel: Channel,
    file: Place,
    facts: Facts,
}

/// Reads a file with `state`. A fault is an error only if the user has named the file.
pub fn read_with(
    file: &SourceFile,
    state: impl FnOnce(&mut Speaker) -> Result<()>,
) -> Result<Option<Facts>> {
    let mut speaker = Speaker {
        unit: Unit::Owner,
        channel: Channel::File,
        file: file.place.clone(),
        facts: Facts::new(Basis::Settings),
    };
    let outcome = state(&mut speaker);
    let mut facts = speaker.facts;
    match outcome {
        Err(problem) if file.origin == Origin::Named => return Err(problem),
        Err(problem) => facts.leave_unread("settings file", file.explain(problem)),
        Ok(()) if facts.is_empty() => return Ok(None),
        Ok(()) => {}
    }
    Ok(Some(facts))
}

impl Speaker {
    /// A tool's file among a program's sources is the tool's, and says nothing of that program.
    pub fn speak_for_tool(&mut self, tool: &str) {
        if self.file.file.contains("src/main/") {
            self.unit = Unit::Called(tool.into());
        }
    }

    pub fn set(&mut self, key: &str, value: Expr, line: u32) {
        let holder = Holder::Unit(self.unit.clone());
        let setting = Setting::new(holder, key, value, self.channel);
        self.facts.add(setting, &self.place(line));
    }

    /// States each short value, but for those below the keys that are left out.
    pub fn set_all(&mut self, tree: &KeyTree, left_out: &[&str]) {
        for leaf in tree.leaves() {
            if is_short(&leaf.value) && !left_out.iter().any(|key| is_below(&leaf.key, key)) {
                self.set(&leaf.key, Expr::with_placeholders(&leaf.value), leaf.line);
            }
        }
    }

    /// `anchor` is the key that says so.
    pub fn act(&mut self, verb: Verb, target: Expr, anchor: &str, line: u32) {
        self.act_with(None, verb, target, anchor, line);
    }

    /// The same, through the client of a product.
    pub fn act_with(
        &mut self,
        product: Option<&str>,
        verb: Verb,
        target: Expr,
        anchor: &str,
        line: u32,
    ) {
        let act = Effect {
            product: product.map(Into::into),
            ..Effect::new(self.unit.clone(), verb, target)
        };
        self.state(act, anchor, line);
    }

    /// Any act at all.
    pub fn state(&mut self, mut act: Effect, anchor: &str, line: u32) {
        act.anchor = crate::text::clean_some(anchor);
        self.facts.add(act, &self.place(line));
    }

    /// `to` may have placeholders.
    pub fn forward(&mut self, mapping: &PathMapping, to: &str, line: u32) {
        let forward = mapping.forward(self.unit.clone(), Expr::with_placeholders(to));
        self.facts.add(forward, &self.place(line));
    }

    fn place(&self, line: u32) -> Place {
        self.file.at(line as usize, 0)
    }
}

/// Whether a value may be an address or a name. What Spring has encrypted is neither.
pub fn is_short(value: &str) -> bool {
    (1..=MAX_VALUE_BYTES).contains(&value.len())
        && !value.contains('\n')
        && !value.starts_with("{cipher}")
}
