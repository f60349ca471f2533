//! Tells which of many patterns match the end of a name.

use std::sync::OnceLock;

use regex::RegexSet;
use regex_automata::hybrid::dfa::{Cache, DFA, OverlappingState};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::{pool::Pool, syntax};
use regex_automata::{Anchored, Input, MatchKind};

/// Enough for the automaton of all of a language's rules, which would otherwise be thrown away and built again.
const AUTOMATON_BYTES: usize = 16 << 20;

/// Patterns that are tried together. Each ends with `$`.
pub struct PatternSet {
    sources: Vec<String>,
    /// `None` if a pattern needs Unicode's tables.
    for_ascii: OnceLock<Option<ReverseDfa>>,
    for_any: OnceLock<RegexSet>,
}

/// An automaton that reads an ASCII name from its end, and so gives up on most after a letter or two.
struct ReverseDfa {
    automaton: DFA,
    states: Pool<Option<Cache>>,
}

impl PatternSet {
    pub fn new(sources: Vec<String>) -> Self {
        Self {
            sources,
            for_ascii: OnceLock::new(),
            for_any: OnceLock::new(),
        }
    }

    /// Their positions, in order.
    pub fn matching(&self, name: &str) -> Vec<usize> {
        let reverse = self
            .for_ascii
            .get_or_init(|| ReverseDfa::new(&self.sources));
        let found = reverse.as_ref().filter(|_| name.is_ascii());
        found
            .and_then(|reverse| reverse.matching(name))
            .unwrap_or_else(|| {
                let set = self
                    .for_any
                    .get_or_init(|| RegexSet::new(&self.sources).unwrap_or_default());
                set.matches(name).into_iter().collect()
            })
    }

    pub fn is_match(&self, name: &str) -> bool {
        !self.matching(name).is_empty()
    }
}

impl ReverseDfa {
    fn new(sources: &[String]) -> Option<Self> {
        let automaton = DFA::builder()
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(
                thompson::Config::new()
                    .reverse(true)
                    .utf8(false)
                    .which_captures(WhichCaptures::None),
            )
            .configure(
                DFA::config()
                    .match_kind(MatchKind::All)
                    .cache_capacity(AUTOMATON_BYTES),
            )
            .build_many(sources);
        Some(Self {
            automaton: automaton.ok()?,
            states: Pool::new(|| None),
        })
    }

    fn matching(&self, name: &str) -> Option<Vec<usize>> {
        let mut states = self.states.get();
        let states = states.get_or_insert_with(|| self.automaton.create_cache());
        let input = Input::new(name).anchored(Anchored::Yes);
        let (mut search, mut found) = (OverlappingState::start(), Vec::new());
        loop {
            self.automaton
                .try_search_overlapping_rev(states, &input, &mut search)
                .ok()?;
            let Some(next) = search.get_match() else {
                break;
            };
            found.push(next.pattern().as_usize());
        }
        found.sort_unstable();
        found.dedup();
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_matches_as_it_does_each_pattern_alone() {
        let patterns = [
            "get|post",
            r"[a-z]+\.get",
            r"http\..*",
            r"\bget",
            "(?i)GET",
            "[^.]*é",
            "",
        ];
        let sources = Vec::from_iter(patterns.map(|pattern| format!("(?:^|[.:/])(?:{pattern})$")));
        for sources in [&sources[..5], &sources[..]] {
            let (set, plain) = (
                PatternSet::new(sources.into()),
                RegexSet::new(sources).unwrap(),
            );
            for name in [
                "",
                "get",
                "forget",
                "a.get",
                "a.http.get",
                "get.a",
                "é.get",
                "a.café",
                "a.",
            ] {
                assert_eq!(
                    set.matching(name),
                    Vec::from_iter(plain.matches(name)),
                    "{name}"
                );
            }
            assert_eq!(set.matching("http.get"), [0, 1, 2, 3, 4]);
        }
    }
}
