//! Has git call forge about the generated files, in this clone only: the merge driver, the filter,
//! and the step before a command.

use super::block::{MarkedBlock, Placement};
use super::edit::{Action, Edit};
use super::setting::{GitKey, GitSetting};
use super::shell;
use crate::config::Config;
use crate::os::git::Git;
use crate::os::{activity, filter, paths};
use crate::output::folder::EXTENSIONS;
use crate::output::merge::{self, ATTRIBUTE};
use crate::output::tracking::GitFolder;
use crate::problem::Result;
use crate::project::Project;

const DRIVER: GitKey = GitKey {
    name: "merge.forge.driver",
    purpose: "a merge does not stop on a page that both sides changed",
};
const FILTER: GitKey = GitKey {
    name: "filter.forge.process",
    purpose: "a merge does not stop on a page that one side removed",
};
const RENORMALIZE: GitKey = GitKey {
    name: "merge.renormalize",
    purpose: "a merge runs filters: forge's on the pages, and any of yours on your files",
};
/// The only command that git runs before it decides whether a checkout would overwrite a file.
const MONITOR: GitKey = GitKey {
    name: "core.fsmonitor",
    purpose: "the daemon's uncommitted pages do not stop a checkout",
};

/// Not in `.gitattributes`, which older branches lack and other clones could not use.
pub fn attributes(git: &Git, project: &Project, config: &Config, action: Action) -> Result<Edit> {
    let mut lines = Vec::new();
    let outputs = config.output.iter();
    for folder in outputs.filter_map(|output| GitFolder::new(git, project, output)) {
        for extension in EXTENSIONS {
            let mut line = format!("{} {ATTRIBUTE}", pattern(&folder.path, extension));
            if !has_other_filter(git, &folder.file(&format!("any{extension}")))? {
                line += " filter=forge";
            }
            lines.push(line);
        }
    }
    let name = paths::relative(&git.top, &project.root);
    let block = MarkedBlock::of_project(&name, &lines.join("\n"), Placement::Start);
    block.edit(&git.shared_file("info/attributes")?, action)
}

/// A file has one filter at most, and the user's may encrypt it.
fn has_other_filter(git: &Git, file: &str) -> Result<bool> {
    let answer = git.line(&["check-attr", "filter", "--", file])?;
    Ok(!answer.ends_with(": unspecified") && !answer.ends_with(": forge"))
}

/// Whether any project in the repository has the attributes, after this edit of them.
pub fn are_in_use(attributes: &Edit) -> bool {
    attributes
        .after
        .as_ref()
        .is_some_and(|text| text.contains(ATTRIBUTE))
}

/// Once forge is gone, each of these commands leaves git to do as it would without.
pub fn settings(git: &Git, are_in_use: bool) -> Result<Vec<GitSetting>> {
    let find_program = shell::find_program()?.join("; ");
    let driver = are_in_use.then(|| driver_command(&find_program));
    let filter = are_in_use.then(|| filter_command(&find_program));
    let monitor = are_in_use.then(|| monitor_command(&find_program));
    let renormalize = are_in_use.then(|| "true".to_owned());
    let mut settings = Vec::new();
    settings.extend(GitSetting::change(git, DRIVER, driver));
    settings.extend(GitSetting::change(git, FILTER, filter));

    settings.extend(GitSetting::borrow(git, RENORMALIZE, renormalize));

    settings.extend(GitSetting::borrow(git, MONITOR, monitor));
    Ok(settings)
}

/// Removes the files that those commands leave in git's folder.
pub fn clean_up(git: &Git) -> Vec<Edit> {
    let files = [activity::BEGUN, merge::HANDOVER].map(|file| git.own_file(file));
    let removals = files
        .iter()
        .filter_map(|file| Edit::of(file, |_| None).ok());
    removals.filter(Edit::is_change).collect()
}

/// A person's file is merged as git would merge it.
fn driver_command(find_program: &str) -> String {
    let find_program = find_program.replace('%', "%%");
    format!(
        "{find_program}; \"$forge_program\" hook merge -- %O %A %B %P || \
        git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
    )
}

/// Git dies if a filter does not answer its greeting.
fn filter_command(find_program: &str) -> String {
    let greeting = filter::IDLE_GREETING;
    format!(
        "{find_program}; \"$forge_program\" hook filter 2>/dev/null || \
        {{ printf '{greeting}'; cat >/dev/null; }}"
    )
}

/// Its answer, in either version of the protocol, is that any file may have changed. The last word
/// takes the arguments that git appends.
fn monitor_command(find_program: &str) -> String {
    format!(r#"{find_program}; "$forge_program" hook before >/dev/null 2>&1; printf '/\0/\0'; :"#)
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
