//! Decides whether a file that cannot be read stops a load.
//!
//! Going on without a source would take its services for removed. Stopping for every broken file
//! would let a snippet in the docs stop everything. So what counts is whether it was a source.

use std::fs;

use aho_corasick::AhoCorasick;

use super::Project;
use crate::config::Config;
use crate::facts::Unread;
use crate::problem::{Problem, Result};
use crate::read;
use crate::text::path;

/// A file or a folder that is broken, empty or unreadable.
pub struct Damaged<'a> {
    /// That of a folder ends with `/`.
    pub path: String,
    pub problem: &'a Problem,
    /// The user named it, or this process has read it as a source.
    pub is_surely_a_source: bool,
}

impl Damaged<'_> {
    /// Both sides of a merge had it, or it is the project's own `compose.yaml`.
    fn is_plainly_a_source(&self) -> bool {
        let is_at_the_top = path::folder(&self.path) == "." && read::is_known_by_name(&self.path);
        self.is_surely_a_source
            || read::is_conflict(self.problem)
            || is_at_the_top && !read::is_emptiness(self.problem)
    }

    pub fn unread(&self) -> Option<Unread> {
        let what = if self.path.ends_with('/') {
            "folder"
        } else {
            "file"
        };
        let has_no_marks = read::is_emptiness(self.problem) || read::is_garbling(self.problem);
        let is_worth_a_word = !has_no_marks || read::is_known_by_name(&self.path);
        is_worth_a_word.then(|| Unread {
            what: what.into(),
            problem: self.problem.clone(),
        })
    }
}

/// Fails if any of them is, or was, a source. Project files are spared.
pub fn check(damaged: &[Damaged<'_>], project: &Project, config: &Config) -> Result<()> {
    let damaged: Vec<&Damaged<'_>> = damaged
        .iter()
        .filter(|file| !read::is_project_file(&file.path))
        .collect();
    let plain = damaged.iter().find(|file| file.is_plainly_a_source());
    match plain.copied().or_else(|| cited(&damaged, project, config)) {
        Some(source) => Err(source.problem.clone()),
        None => Ok(()),
    }
}

/// The first that the output of an earlier build cites.
fn cited<'a>(
    damaged: &[&'a Damaged<'a>],
    project: &Project,
    config: &Config,
) -> Option<&'a Damaged<'a>> {
    if damaged.is_empty() {
        return None;
    }
    let finder = AhoCorasick::new(damaged.iter().map(|file| &file.path)).ok()?;
    let folders = config
        .output
        .iter()
        .filter_map(|output| fs::read_dir(project.absolute(&output.dir)).ok());
    let mut pages = folders
        .flatten()
        .flatten()
        .filter_map(|entry| fs::read(entry.path()).ok());
    let position = pages.find_map(|page| {
        let mut found = finder.find_overlapping_iter(&page);
        // A citation follows a quote, a backtick or a space; anything else is a longer path.
        found.find(|found| {
            found.start() > 0
                && b"\"` ".contains(&page[found.start() - 1])
                && !read::holds_settings(&damaged[found.pattern().as_usize()].path)
        })
    })?;
    damaged.get(position.pattern().as_usize()).copied()
}
