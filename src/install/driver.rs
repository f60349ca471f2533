//! Has git call forge to merge the generated files, in this clone only.

use super::block::{MarkedBlock, Placement};
use super::edit::{Action, Edit};
use super::setting::{GitKey, GitSetting};
use super::shell;
use crate::config::Config;
use crate::os::git::Git;
use crate::os::paths;
use crate::output::folder::EXTENSIONS;
use crate::output::merge::ATTRIBUTE;
use crate::output::tracking::GitFolder;
use crate::problem::Result;
use crate::project::Project;

const DRIVER: GitKey = GitKey {
    name: "merge.forge.driver",
    purpose: "a merge does not stop on a page that both sides changed",
};
/// Not `.gitattributes`, which older branches lack and other clones could not use.
pub const ATTRIBUTES_FILE: &str = "info/attributes";

pub fn attributes(git: &Git, project: &Project, config: &Config, action: Action) -> Result<Edit> {
    let mut lines = Vec::new();
    let outputs = config.output.iter();
    for folder in outputs.filter_map(|output| GitFolder::new(git, project, output)) {
        for extension in EXTENSIONS {
            lines.push(format!("{} {ATTRIBUTE}", pattern(&folder.path, extension)));
        }
    }
    let name = paths::relative(&git.top, &project.root);
    let block = MarkedBlock::of_project(&name, &lines.join("\n"), Placement::Start);
    block.edit(&git.shared_file(ATTRIBUTES_FILE)?, action)
}

/// The driver stays for as long as any project in the repository has the attribute.
pub fn setting(git: &Git, attributes: &Edit) -> Result<Option<GitSetting>> {
    let find_program = shell::find_program()?.join("; ");
    let text = attributes.after.as_deref().unwrap_or_default();
    let command = text
        .contains(ATTRIBUTE)
        .then(|| driver_command(&find_program));
    Ok(GitSetting::change(git, DRIVER, command))
}

/// A person's file is merged as git would merge it, and so is any file once forge is gone.
fn driver_command(find_program: &str) -> String {
    let find_program = find_program.replace('%', "%%");
    format!(
        "{find_program}; \"$forge_program\" hook merge -- %O %A %B %P || \
        git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
    )
}

/// Matches the files in a folder that end in this way.
fn pattern(folder: &str, extension: &str) -> String {
    let mut pattern = String::from("/");
    if folder != "." {
        for character in folder.chars() {
            // Escaped once for the glob, and once more for the quotes.
            match character {
                '*' | '?' | '[' => pattern.extend(['\\', '\\', character]),
                '\\' => pattern += r"\\\\",
                '"' => pattern += "\\\"",
                '\n' => pattern += r"\n",
                _ => pattern.push(character),
            }
        }
        pattern.push('/');
    }
    format!("\"{pattern}*{extension}\"")
}
