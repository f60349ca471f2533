//! `CODEOWNERS`, by the rules of GitHub and GitLab.

use std::sync::LazyLock;

use regex::Regex;

use crate::facts::{Facts, OwnerRule};
use crate::graph::Basis;
use crate::problem::Result;
use crate::read::{Family, Neighbours, Reader, SourceFile};
use crate::text::{self, Text, fixed_regex, path};

pub const READER: Reader = Reader {
    name: "CODEOWNERS",
    family: Family::Project,
    wants: |path| path::name(path) == "CODEOWNERS",
    is_marked: |_, _| true,
    read,
};

/// Where the file may be in a repository. Only the first that exists counts.
const FOLDERS: [&str; 4] = [".github", ".", "docs", ".gitlab"];

fn read(file: &SourceFile, neighbours: &dyn Neighbours) -> Result<Option<Facts>> {
    let top = match path::name(file.folder()) {
        ".github" | ".gitlab" | "docs" => path::folder(file.folder()),
        _ => file.folder(),
    };
    let places = FOLDERS.map(|folder| path::join(top, &format!("{folder}/CODEOWNERS")));
    let mut earlier = places.iter().take_while(|place| *place != file.path());
    if earlier.any(|place| neighbours.is_candidate(place)) {
        return Ok(None);
    }
    let mut facts = Facts::new(Basis::Description);
    for (line, rule) in rules(&file.text, top) {
        facts.add(rule, &file.place.at(line, 0));
    }
    Ok(Some(facts))
}

/// Each rule, after its line.
fn rules(text: &str, top: &str) -> Vec<(usize, OwnerRule)> {
    static HEADING: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"^\^?\[([^\]]+)\](?:\[\d+\])?(\s.*|)$"));
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^((?:\\.|\S)+)(.*)$"));
    let mut sections = vec![String::new()];
    let mut section = 0;
    let mut default_owner = None;
    let mut rules = Vec::new();
    let lines = text.lines().map(str::trim).enumerate();
    for (index, line) in lines.filter(|(_, line)| !line.starts_with('#')) {
        if let Some(heading) = HEADING.captures(line) {
            section = number_of(heading[1].to_lowercase(), &mut sections);
            default_owner = first_owner(&heading[2]);
        } else if let Some(entry) = ENTRY.captures(line) {
            let excluded = entry[1].strip_prefix('!');
            let owner = first_owner(&entry[2]).or(default_owner.clone());
            let rule = OwnerRule {
                folder: top.into(),
                pattern: text::clean(excluded.unwrap_or(&entry[1])),
                owner: owner.filter(|_| excluded.is_none()),
                section,
            };
            rules.push((index + 1, rule));
        }
    }
    rules
}

/// Sections of one name are one section.
fn number_of(name: String, sections: &mut Vec<String>) -> u16 {
    let known = sections.iter().position(|section| *section == name);
    let position = known.unwrap_or(sections.len());
    if known.is_none() {
        sections.push(name);
    }
    u16::try_from(position).unwrap_or(u16::MAX)
}

fn first_owner(owners: &str) -> Option<Text> {
    let words = owners.split_whitespace();
    let mut words = words.take_while(|word| !word.starts_with('#'));
    words.find(|word| word.contains('@')).map(text::clean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_have_a_section_a_pattern_and_their_first_owner() {
        for (text, expected) in [
            (
                "# all\n* @a @b\n/pay/ b@x.org # not @c",
                "0 * @a, 0 /pay/ b@x.org",
            ),
            ("/pay/ # once @a", "0 /pay/ -"),
            (r"my\ docs/ @a", r"0 my\ docs/ @a"),
            (
                "[Web][2] @w\nui/\napi/ @a\n!ui/x",
                "1 ui/ @w, 1 api/ @a, 1 ui/x -",
            ),
            ("[A] @a\nx\n^[B c]\ny\n[a]\nz @z", "1 x @a, 2 y -, 1 z @z"),
            ("[Dd]ocs/ @a", "0 [Dd]ocs/ @a"),
        ] {
            let mut found = Vec::new();
            for (_, rule) in rules(text, ".") {
                let owner = rule.owner.as_deref().unwrap_or("-");
                found.push(format!("{} {} {owner}", rule.section, rule.pattern));
            }
            assert_eq!(found.join(", "), expected, "{text}");
        }
    }
}
