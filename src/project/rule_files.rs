//! The project's own rules, which say what its in-house clients do.

use super::globbing::GlobSearch;
use super::tree::{Occupant, Tree};
use crate::problem::Result;
use crate::read::{RuleBook, decode};

const FOLDER: &str = ".forge/rules";

/// The rules in force.
#[derive(Default)]
pub struct RuleFiles {
    /// Each path with its text.
    files: Vec<(String, String)>,
    /// `None` while the project has no rules of its own.
    book: Option<RuleBook>,
}

impl RuleFiles {
    /// True if the rules have changed, so that all code must be read again.
    pub fn update(&mut self, tree: &dyn Tree) -> Result<bool> {
        let files = read_all(tree)?;
        if files == self.files {
            return Ok(false);
        }
        self.book = Some(RuleBook::new(files.clone())?);
        self.files = files;
        Ok(true)
    }

    pub fn files(&self) -> &[(String, String)] {
        &self.files
    }

    pub fn book(&self) -> &RuleBook {
        self.book.as_ref().unwrap_or(RuleBook::built_in())
    }
}

fn read_all(tree: &dyn Tree) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    if tree.occupant(FOLDER)? != Occupant::Folder {
        return Ok(files);
    }
    for path in GlobSearch::default().matching(tree, &format!("{FOLDER}/*.toml"))? {
        if let Occupant::File(version) = tree.occupant(&path)? {
            let text = decode(tree.read(&path, Some(&version))?);
            files.push((path, text));
        }
    }
    Ok(files)
}
