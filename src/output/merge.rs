//! Generated files in a merge, a rebase or a cherry-pick.
//!
//! Git merges one file at a time, before the merged sources exist. So nothing here can give the
//! right page; it keeps git going, and a hook then says whether the folder is stale.
//!
//! Git asks the merge driver about a page that both sides changed. It asks no driver about one that
//! a side removed, but lets the removal win if the filter shows the other side's change to be none.

use std::fs;
use std::io;
use std::path::Path;

use crate::os::git::Git;
use crate::problem::{Problem, Result};
use crate::project::Project;
use crate::render::{is_generated, is_generated_as_any};
use crate::text::path;

/// What `forge install hook` gives to the files in an output folder.
pub const ATTRIBUTE: &str = "merge=forge";
/// The file in git's folder with the last version that the filter replaced. Git cleans the incoming
/// version last, just before it calls the driver.
pub const INCOMING: &str = "forge-incoming";

/// The filter: makes every version of a generated file the one in the work tree, or empty if there
/// is none. What git reads from the work tree thus stays as it is, and so does a person's file.
pub fn level(git: &Git, file: &str, version: Vec<u8>) -> Vec<u8> {
    let name = path::name(file);
    if !is_generated(name, &version) {
        return version;
    }
    let current = match fs::read(git.top.join(file)) {
        Ok(current) if current != version && is_generated(name, &current) => current,
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        _ => return version,
    };
    match fs::write(git.own_file(INCOMING), &version) {
        Ok(()) => current,
        Err(_) => version,
    }
}

/// The driver: leaves one side's version in `ours`, whole. False if either side is a person's file.
pub fn resolve(ours: &Path, theirs: &Path, file: &str) -> Result<bool> {
    let our_text = read(ours)?;
    let mut incoming = read(theirs)?;
    let sides = [&our_text, &incoming];
    if sides
        .iter()
        .any(|side| !side.is_empty() && !is_generated_as_any(side))
    {
        return Ok(false);
    }
    let is_levelled = our_text == incoming || sides.iter().any(|side| side.is_empty());
    if is_levelled {
        incoming = read(&Git::here()?.own_file(INCOMING)).unwrap_or_default();
    }
    // The incoming side, so that a picked commit does not end up empty. But where git takes two
    // pages for one that was renamed, only one of them bears the name that the file will have.
    if !is_generated(path::name(file), &incoming) {
        return Ok(is_generated_as_any(&our_text));
    }
    fs::write(ours, incoming).map_err(|error| Problem::io("write the file", ours, &error))?;
    Ok(true)
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).map_err(|error| Problem::io("read the file", file, &error))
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
