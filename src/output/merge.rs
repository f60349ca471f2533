//! Generated files in a merge, a rebase or a cherry-pick.
//!
//! Git merges one file at a time, before the merged sources exist. So nothing here can be sure of
//! the right page; it keeps git going, and a hook then says whether the folder is stale.

use std::fs;
use std::path::{Path, PathBuf};

use crate::os::git::Git;
use crate::problem::{Problem, Result};
use crate::project::Project;
use crate::render::{is_generated, is_generated_as_any};
use crate::text::path;

/// What `forge install hook` gives to the files in an output folder.
pub const ATTRIBUTE: &str = "merge=forge";

/// The temporary files in which git gives the driver the versions of a file.
pub struct MergeFiles {
    pub base: PathBuf,
    /// This one gets the result.
    pub ours: PathBuf,
    pub theirs: PathBuf,
}

/// The versions of a generated file in a merge. The base is empty if both sides added it.
struct PageVersions {
    file: String,
    base: String,
    ours: String,
    theirs: String,
}

/// `None` for a person's file.
fn page_text(version: &[u8]) -> Option<String> {
    (version.is_empty() || is_generated_as_any(version))
        .then(|| String::from_utf8_lossy(version).replace("\r\n", "\n"))
}

/// The driver. False if it leaves the files as they are, for git to merge in its own way.
pub fn resolve(git: &Git, files: &MergeFiles, file: &str) -> Result<bool> {
    let Some(versions) = PageVersions::read(files, file)? else {
        return Ok(false);
    };
    let [base_is_named, ours_is_named, theirs_is_named] = versions.bear_the_name();
    // Git takes a removed page and a like new one for a rename. The result will have the new name,
    // so it must be the side that is named otherwise than the base.
    let page = match (ours_is_named, theirs_is_named) {
        (true, true) => versions.merge(git, files)?,
        // Git stops in any case. With conflict markers, each file has its own mark.
        (false, false) => return Ok(false),
        _ if ours_is_named == base_is_named => versions.theirs,
        _ => versions.ours,
    };
    write(&files.ours, &page)?;
    Ok(true)
}

impl PageVersions {
    /// `None` if either side is a person's file.
    fn read(files: &MergeFiles, file: &str) -> Result<Option<Self>> {
        let base = page_text(&read(&files.base)?).unwrap_or_default();
        let ours = page_text(&read(&files.ours)?);
        let theirs = page_text(&read(&files.theirs)?);
        Ok(ours.zip(theirs).map(|(ours, theirs)| Self {
            file: file.to_owned(),
            base,
            ours,
            theirs,
        }))
    }

    /// Whether the base, ours and theirs were generated under the file's name.
    fn bear_the_name(&self) -> [bool; 3] {
        let name = path::name(&self.file);
        [&self.base, &self.ours, &self.theirs].map(|text| is_generated(name, text.as_bytes()))
    }

    /// Line by line if it can be, or else one side, whole. Merged by line, a picked commit keeps
    /// its patch, by which a later rebase knows it as applied.
    fn merge(self, git: &Git, files: &MergeFiles) -> Result<String> {
        write(&files.base, &self.base)?;
        write(&files.ours, &self.ours)?;
        write(&files.theirs, &self.theirs)?;
        let paths = [&files.ours, &files.base, &files.theirs].map(|path| path.to_string_lossy());
        let [ours, base, theirs] = &paths;
        let merged = git.run(&["merge-file", "--stdout", ours, base, theirs], b"");
        Ok(match merged {
            Ok(page) => page,
            // A commit whose sources are there already then has nothing left, and goes.
            Err(_) if drops_empty_commits(git) => self.ours,
            // Git would stop on a commit that has only pages, if it were left empty.
            Err(_) => self.theirs,
        })
    }
}

/// As a rebase does, unless it is interactive.
fn drops_empty_commits(git: &Git) -> bool {
    git.own_file("rebase-merge/drop_redundant_commits").exists()
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).map_err(|error| Problem::io("read the file", file, &error))
}

fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).map_err(|error| Problem::io("write the file", file, &error))
}

/// Whether git has just finished making commits that the pre-commit hook did not see.
pub fn has_just_ended(project: &Project) -> Result<bool> {
    let git = Git::required(&project.root)?;
    let last_step = git.line(&["reflog", "-1", "--format=%gs"]);
    let last_step = last_step.unwrap_or_default();
    if git.own_file("rebase-merge").exists() {
        return Ok(last_step.contains("(finish)"));
    }
    // The list still has the pick that was just made.
    let picks = fs::read_to_string(git.own_file("sequencer/todo")).unwrap_or_default();
    let has_more_to_do = picks.lines().count() > 1 || git.own_file("SQUASH_MSG").exists();
    Ok(!has_more_to_do && !last_step.starts_with("commit"))
}
