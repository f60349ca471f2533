//! What git has of an output folder, and so what may be written without getting in its way.
//!
//! A generated file that differs from HEAD stops a checkout, a merge or a rebase, and so does an
//! untracked one that another branch has. Someone who only visits a commit must get neither.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::{Config, Output};
use crate::os::git::Git;
use crate::os::paths;
use crate::output::folder::Mode;
use crate::output::merge::ATTRIBUTE;
use crate::problem::Result;
use crate::project::{Disk, Inputs, Project, is_git_pattern_file};
use crate::text::{self, path};

/// The file that every output folder has, whatever its formats.
pub const MANIFEST: &str = "manifest.json";

/// An output folder inside a work tree.
pub struct GitFolder<'a> {
    git: &'a Git,
    project: &'a Project,
    /// From the top of the work tree.
    pub path: String,
}

impl<'a> GitFolder<'a> {
    /// `None` if the folder is outside the work tree.
    pub fn new(git: &'a Git, project: &'a Project, output: &Output) -> Option<Self> {
        let folder = project.absolute(&output.dir);
        folder.starts_with(&git.top).then(|| Self {
            git,
            project,
            path: paths::relative(&git.top, &folder),
        })
    }

    /// From the top of the work tree.
    pub fn file(&self, name: &str) -> String {
        path::join(&self.path, name)
    }

    /// Whether HEAD or the index has the folder.
    pub fn is_tracked(&self) -> Result<bool> {
        self.git.has_file(&["HEAD", ":0"], &self.file(MANIFEST))
    }

    pub fn is_on_disk(&self) -> bool {
        self.git.top.join(self.file(MANIFEST)).exists()
    }

    /// Whether a sparse checkout leaves the folder out of the work tree.
    pub fn is_left_out(&self) -> Result<bool> {
        if !self.git.may_be_sparse() {
            return Ok(false);
        }
        let tagged = self.git.files_in(&self.file(MANIFEST), &["-t"])?;
        Ok(tagged.iter().any(|line| line.starts_with("S ")))
    }

    /// Whether a rule ignores the whole folder, and nothing in it is tracked all the same.
    pub fn is_ignored(&self) -> bool {
        // No rule is about this name alone, as one may be about `*.json`.
        let any_file = std::iter::once(self.file("any"));
        if self.git.ignored(any_file).unwrap_or_default().is_empty() {
            return false;
        }
        let tracked = self.git.files_in(&self.path, &[]);
        tracked.is_ok_and(|files| files.is_empty())
    }

    /// Whether this branch is from before the folder was committed on another.
    pub fn is_of_other_branches(&self) -> Result<bool> {
        if self.is_tracked()? || self.is_ignored() {
            return Ok(false);
        }
        if self.git.any_branch_has(&self.file(MANIFEST))? {
            return Ok(true);
        }
        // Without the config, there is no telling which folder the other branches have.
        let config = self.project.absolute(&self.project.config_file);
        let from_top = paths::relative(&self.git.top, &config);
        Ok(!config.exists() && self.git.any_branch_has(&from_top)?)
    }

    /// How to write when no source has been edited: what is as HEAD has it stays so, stale or not.
    pub fn mode_for_visitor(&self) -> Result<Mode> {
        let uncommitted = self.git.uncommitted_in(&self.path)?;
        let names = uncommitted.iter().map(|file| path::name(file).to_owned());
        Ok(Mode::WriteOnly(names.collect()))
    }
}

/// The output folders of this project and of any other that has the hook, from the top of the work
/// tree. A config that is in conflict names none.
pub fn output_folders(git: &Git, project: &Project) -> Result<BTreeSet<String>> {
    let pattern = format!(":(glob,attr:{ATTRIBUTE})**/{MANIFEST}");
    let manifests = git.paths(&["ls-files", "-z", &pattern])?;
    let hooked = manifests.iter().map(|file| path::folder(file).to_owned());
    let config = project.config(&Disk::new(&project.root));
    let outputs = config.iter().flat_map(|(config, _)| config.output.iter());
    let configured = outputs.filter_map(|output| Some(GitFolder::new(git, project, output)?.path));
    Ok(configured.chain(hooked).collect())
}

/// Says so if git tracks a folder that cites lines, since branches then conflict in it.
pub fn hint_at_lines(project: &Project, config: &Config) {
    let Some(git) = Git::around(&project.root) else {
        return;
    };
    for output in config.output.iter().filter(|output| output.lines) {
        let folder = GitFolder::new(&git, project, output);
        if folder.is_some_and(|folder| folder.is_tracked() == Ok(true)) {
            let folder = text::clean(&output.dir);
            return tracing::info!(
                "hint: git tracks {folder}; with `output.lines = false`, \
                a moved line changes no page"
            );
        }
    }
}

/// Whether the settings or the sources are other than HEAD has them.
pub fn has_edits(git: &Git, project: &Project, inputs: &Inputs) -> Result<bool> {
    let modified = git.modified()?;
    let entries = git.entries(None)?.into_iter();
    let tracked: BTreeSet<String> = entries.map(|(path, _)| path).collect();
    let config = inputs.has_config_file.then_some(&project.config_file);
    let mut files = inputs
        .loaded
        .inputs
        .paths()
        .chain(config.map(String::as_str));
    let has_edited_file = files.any(|file| {
        let file = paths::relative(&git.top, &behind_link(&project.absolute(file)));
        // Git has a submodule as one entry.
        let entry = path::ancestors(&file).find(|entry| tracked.contains(*entry));
        entry.is_none_or(|entry| modified.contains(entry))
    });
    let mut modified = modified.iter().map(|file| git.top.join(file));
    Ok(has_edited_file || modified.any(|file| may_hide_source(project, inputs, &file)))
}

/// Git has the file that a link leads to under that file's own name.
fn behind_link(file: &Path) -> PathBuf {
    paths::real(file).unwrap_or_else(|_| file.to_owned())
}

/// Whether a change to a file that is no source now may have taken a source away.
fn may_hide_source(project: &Project, inputs: &Inputs, file: &Path) -> bool {
    let mut outputs = inputs.config.output.iter();
    let is_output = outputs.any(|output| file.parent() == Some(&project.absolute(&output.dir)));
    let is_deleted = file.starts_with(&project.root) && !file.exists();
    is_git_pattern_file(file) || is_deleted && !is_output
}
