//! Takes the daemon's uncommitted pages out of the way of a checkout, a merge or a stash.
//!
//! Git refuses to overwrite a changed file, also if it could carry over the edit that the page
//! comes from. So the pages go back to what the index has, and the daemon writes them again later.

use std::fs;

use crate::os::git::Git;
use crate::output::folder::remove_generated;
use crate::output::merge::ATTRIBUTE;
use crate::output::tracking::MANIFEST;
use crate::problem::Result;
use crate::render::is_generated;
use crate::text::path;

/// The output folders in the index, of every project that has the hook.
pub fn tracked_folders(git: &Git) -> Result<Vec<String>> {
    let pattern = format!(":(glob,attr:{ATTRIBUTE})**/{MANIFEST}");
    let manifests = git.paths(&["ls-files", "-z", &pattern])?;
    let folders = manifests.iter().map(|file| path::folder(file).to_owned());
    Ok(folders.collect())
}

/// Makes a folder's generated files as the index has them. It takes no lock on the index, since
/// the command that is waiting may hold that.
pub fn put_back(git: &Git, folder: &str) -> Result<()> {
    remove_untracked(git, folder)?;
    let changed = git.files_in(folder, &["--modified"])?;
    if changed.is_empty() {
        return Ok(());
    }
    let conflicts = git.conflicts_in(folder)?;
    let mut objects = git.objects()?;
    let mut ours = String::new();
    for file in changed.difference(&conflicts) {
        let on_disk = git.top.join(file);
        let content = match on_disk.symlink_metadata() {
            Ok(_) => fs::read(on_disk),
            Err(_) => objects.read(&format!(":0:{file}"), u64::MAX),
        };
        let is_ours = content.is_ok_and(|content| is_generated(path::name(file), &content));
        if is_ours && path::folder(file) == folder {
            ours += &format!("{file}\0");
        }
    }
    let arguments = ["checkout-index", "--force", "-z", "--stdin"];
    git.run(&arguments, ours.as_bytes()).map(drop)
}

fn remove_untracked(git: &Git, folder: &str) -> Result<()> {
    for file in git.files_in(folder, &["--others", "--exclude-standard"])? {
        if path::folder(&file) == folder {
            remove_generated(&git.top.join(&file))?;
        }
    }
    Ok(())
}
