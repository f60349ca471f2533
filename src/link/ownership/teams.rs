//! Finds the team that owns a path, from the CODEOWNERS files.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::facts::OwnerRule;
use crate::link::collect::Located;
use crate::link::namesakes;
use crate::text::{Text, path};

/// The rules of one section of one file.
struct OwnerSection<'f> {
    repository: &'f str,
    patterns: Gitignore,
    /// The last rule with each pattern, and its position.
    owners: HashMap<&'f str, (usize, &'f OwnerRule)>,
}

/// The rules of each repository.
pub struct Teams<'f>(HashMap<&'f str, Vec<OwnerSection<'f>>>);

impl<'f> Teams<'f> {
    pub fn new(rules: &[Located<'f, OwnerRule>]) -> Self {
        let mut grouped: BTreeMap<(&str, u16), Vec<&OwnerRule>> = BTreeMap::new();
        for Located { fact: rule, .. } in rules {
            grouped
                .entry((&rule.folder, rule.section))
                .or_default()
                .push(rule);
        }
        let sections = grouped
            .into_iter()
            .map(|((repository, _), rules)| (repository, OwnerSection::new(repository, &rules)));
        Self(namesakes::grouped(sections, |all| all))
    }

    /// The outermost rules that name an owner win.
    pub fn owner_of(&self, file: &str) -> Option<&'f Text> {
        let above = Vec::from_iter(path::ancestors(file));
        let repositories = above.iter().rev().filter_map(|folder| self.0.get(folder));
        repositories
            .flatten()
            .find_map(|section| section.owner_of(file))
    }
}

impl<'f> OwnerSection<'f> {
    fn new(repository: &'f str, rules: &[&'f OwnerRule]) -> Self {
        let mut patterns = GitignoreBuilder::new("");
        for rule in rules {
            // Git hosts also skip a line that they cannot parse.
            _ = patterns.add_line(None, &rule.pattern);
        }
        Self {
            repository,
            patterns: patterns.build().unwrap_or_else(|_| Gitignore::empty()),
            owners: rules
                .iter()
                .enumerate()
                .map(|(position, rule)| (rule.pattern.as_str(), (position, *rule)))
                .collect(),
        }
    }

    /// The last rule wins, whether it matches the file or a folder above it.
    fn owner_of(&self, file: &str) -> Option<&'f Text> {
        let inner = match self.repository {
            "." if !path::is_outside(file) => file,
            repository => file.strip_prefix(repository)?.strip_prefix('/')?,
        };
        let above = path::ancestors(inner).filter(|above| *above != ".");
        let matching = above.filter_map(|above| {
            Some(
                self.patterns
                    .matched(above, above != inner)
                    .inner()?
                    .original(),
            )
        });
        let (_, last) = matching
            .filter_map(|pattern| self.owners.get(pattern))
            .max_by_key(|(position, _)| *position)?;
        last.owner.as_ref()
    }
}
