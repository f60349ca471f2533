//! `forge restore`: takes the generated files out of git's way, and loses nothing of the user's.

use std::collections::BTreeMap;
use std::fs;

use super::commit::{IndexUpdates, position, update_index};
use super::folder::{self, remove_generated};
use super::tracking::output_folders;
use crate::os::activity::RESTORED;
use crate::os::git::{Git, Objects};
use crate::os::replace::replace;
use crate::problem::{Problem, Result};
use crate::project::Project;
use crate::render::is_generated;
use crate::text::path;

/// Makes the generated files as HEAD has them, in the index and in the work tree. That also
/// resolves their conflicts. Gives their number.
pub fn to_head(project: &Project) -> Result<usize> {
    let git = Git::required(&project.root)?;
    hold_daemon_back(&git)?;
    let committed = git.entries(Some("HEAD")).unwrap_or_default();
    let committed: BTreeMap<_, _> = committed.into_iter().collect();
    let mut objects = git.objects()?;
    let mut updates = IndexUpdates::new();
    for folder in output_folders(&git, project)? {
        folder::await_pass(&git.top.join(&folder));
        for file in git.changed_in(&folder)? {
            if path::folder(&file) == folder && is_ours(&git, &mut objects, &file) {
                let object = committed.get(&file).map(|entry| entry.object.clone());
                updates.insert(file, object);
            }
        }
    }
    update_index(&git, &updates)?;
    let mut kept = String::new();
    for (file, object) in &updates {
        match object {
            Some(_) => kept += &format!("{file}\0"),
            None => remove_generated(&git.top.join(file))?,
        }
    }
    let checkout = ["checkout-index", "--force", "--index", "-z", "--stdin"];
    git.run(&checkout, kept.as_bytes())?;
    Ok(updates.len())
}

/// By its content on disk, or in git if it has been deleted.
fn is_ours(git: &Git, objects: &mut Objects, file: &str) -> bool {
    let on_disk = git.top.join(file);
    let content = match on_disk.symlink_metadata() {
        Ok(_) => fs::read(on_disk).ok(),
        Err(_) => [":0", "HEAD", ":1"]
            .iter()
            .find_map(|version| objects.read(&format!("{version}:{file}"), u64::MAX).ok()),
    };
    content.is_some_and(|content| is_generated(path::name(file), &content))
}

fn hold_daemon_back(git: &Git) -> Result<()> {
    let file = git.own_file(RESTORED);
    let written = replace(&file, &state_of(git), None).map(drop);
    written.map_err(|error| Problem::io("write the file", &file, &error))
}

/// Whether the files have been restored, and git has not moved on since.
pub fn is_in_force(git: &Git) -> bool {
    fs::read_to_string(git.own_file(RESTORED)).is_ok_and(|noted| noted == state_of(git))
}

/// A text that every checkout, commit, merge and stash changes.
fn state_of(git: &Git) -> String {
    let reflog = fs::metadata(git.own_file("logs/HEAD")).map_or(0, |log| log.len());
    let stash = git.commit("refs/stash").unwrap_or_default();
    format!("{} {reflog} {stash}", position(git))
}
