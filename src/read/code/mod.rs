//! Source code. Every language's tree is walked in the same terms, and rules say what the calls,
//! annotations and types in it mean.

mod actions;
mod annotations;
mod assignments;
mod callee;
mod calls;
mod classes;
mod data;
mod docblock;
mod effects;
mod excerpt;
mod expressions;
mod foundations;
mod functions;
pub mod graphql;
mod imports;
mod language;
mod migration;
mod parameters;
mod prefix;
mod rules;
mod selection;
mod sift;
mod site;
pub mod sql;
mod strings;
mod symbols;
#[cfg(test)]
mod tests;
mod tree;
mod types;
mod unfinished;
mod walker;

use std::ops::ControlFlow;

pub use data::kind_of;
use language::{Grammar, Language};
use rules::FileRules;
pub use rules::RuleBook;
use symbols::SymbolTable;
use tree_sitter::{ParseOptions, Parser, Tree};
use walker::Walker;

use super::{Family, Neighbours, Reader, SourceFile};
use crate::facts::{Facts, Foundations, SkippedCode, SymbolId, SymbolKind};
use crate::graph::Basis;
use crate::problem::{Place, Problem, Result};
use crate::text::redact;

pub const READER: Reader = Reader {
    name: "code",
    family: Family::Code,
    wants: selection::wants,
    is_marked: selection::is_worth_reading,
    read,
};

/// Larger files are data or bundles.
const MAX_BYTES: usize = 1 << 20;
/// The parser reports its progress every hundred steps. Ordinary code takes one report for some
/// hundred bytes, and hopeless text many more.
const BYTES_PER_REPORT: usize = 8;
fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    Ok(facts_of(
        &file.place,
        &file.text,
        neighbours.rules(),
        &file.foundations,
    ))
}

/// `None` if the file is in no language that forge reads.
fn facts_of(
    file: &Place,
    text: &str,
    rules: &RuleBook,
    foundations: &Foundations,
) -> Option<Facts> {
    let grammar = Grammar::of(&file.file)?;
    let whole = text;
    let script = excerpt::simplified(grammar.language, excerpt::script_of(&file.file, text));
    let text = excerpt::with_last_line_end(script);
    let mut words = excerpt::outside_comments(grammar.language, &text);
    let built_on = foundations.iter().flat_map(|(_, all)| all);
    words.extend(built_on.map(|foundation| foundation.path.as_str()));
    let rules = rules.for_file(grammar.language, &words);
    let mut facts = Facts::new(Basis::Code);
    let mut symbols = SymbolTable::new(grammar.language);
    symbols.summary.foundations.clone_from(foundations);
    let is_migration = selection::is_a_migration(&file.file);
    symbols.summary.is_generated =
        !is_migration && selection::is_generated(grammar.language, &file.file, &text);
    let program = CodeSource {
        grammar,
        file,
        rules: &rules,
    };
    if program.read(&text, &mut facts, &mut symbols).is_none() {
        let reason = "it is larger than 1 MiB, or too far from valid to parse";
        let problem = Problem::new(reason, "if it is generated, add it to `graph.exclude`");
        facts.leave_unread("code file", problem.at(file));
        facts.add(
            SkippedCode {
                reason: reason.into(),
            },
            file,
        );
    }

    data::state_template_accesses(file, whole, &mut facts);
    symbols.summary.is_entry = grammar.language == Language::Go && is_go_command(&symbols);
    symbols.summary.foundation_uses.complete(rules.dormant());
    symbols.finish(&mut facts, file);
    Some(if is_migration {
        migration::changes_in(&facts)
    } else {
        facts
    })
}

fn is_go_command(symbols: &SymbolTable) -> bool {
    let mut all = symbols.summary.symbols.iter();
    symbols[SymbolId::FILE].name == "main"
        && all.any(|symbol| {
            (&*symbol.name, symbol.kind, symbol.parent)
                == ("main", SymbolKind::Function, SymbolId::FILE)
        })
}

/// A file of code, with what is needed to read it.
struct CodeSource<'a> {
    grammar: &'static Grammar,
    file: &'a Place,
    rules: &'a FileRules<'a>,
}

impl CodeSource<'_> {
    /// `None` if it cannot be parsed.
    fn read(&self, text: &str, facts: &mut Facts, symbols: &mut SymbolTable) -> Option<()> {
        let tree = parse(self.grammar, text, None)?;
        // Around an error, the parser may take the inside of a string for names.
        facts.may_hide_a_credential = tree.root_node().has_error() && redact(text) != text;
        for block in unfinished::likely_error_blocks(text, &tree) {
            let (rest, edited) = unfinished::without(text, &tree, &block);
            let parsed = parse(self.grammar, &rest, Some(&edited));
            let Some(sound) = parsed.filter(|tree| !tree.root_node().has_error()) else {
                continue;
            };
            self.walk(&rest, &sound, facts, symbols);
            // Of the broken block itself, the first parse has what there is to be had.
            let mut recovered = Facts::default();
            let is_in_block =
                |place: &Place| block.contains(&(place.line as usize).saturating_sub(1));
            symbols.add_only(is_in_block, |symbols| {
                self.walk(text, &tree, &mut recovered, symbols)
            });
            for (fact, place) in recovered.iter().filter(|(_, place)| is_in_block(place)) {
                facts.add(fact.clone(), place);
            }
            return Some(());
        }
        self.walk(text, &tree, facts, symbols);
        Some(())
    }

    fn walk(&self, text: &str, tree: &Tree, facts: &mut Facts, symbols: &mut SymbolTable) {
        Walker::new(self.grammar, text, self.file, self.rules, facts, symbols).walk(tree);
    }
}

/// The syntax tree of a file of code, for a reader that follows it in its own way.
pub fn tree_of(file: &SourceFile) -> Option<Tree> {
    parse(Grammar::of(file.path())?, &file.text, None)
}

/// The work is bounded by counting it, since a clock would make the output depend on the machine.
fn parse(grammar: &Grammar, text: &str, earlier: Option<&Tree>) -> Option<Tree> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&grammar.load()).ok()?;
    let mut reports = 0;
    let mut count = |_: &tree_sitter::ParseState| {
        reports += 1;
        if reports > text.len() / BYTES_PER_REPORT + 100 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut count);
    parser.parse_with_options(
        &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
        earlier,
        Some(options),
    )
}
