//! Lefthook writes its hook files anew whenever its config changes, so forge goes into its local
//! config instead. That is TOML, since a marked block of tables can be added to any TOML file.

use std::collections::BTreeMap;

use super::block::{MarkedBlock, Placement};
use super::edit::{Action, Edit};
use super::shell::{HOOK_ARGUMENTS, step_of};
use crate::os::git::Git;
use crate::problem::{Place, Problem, Result};

/// What the names of its configs start with.
const PREFIXES: [&str; 3] = ["", ".", ".config/"];
const EXTENSIONS: [&str; 5] = ["toml", "yml", "yaml", "json", "jsonc"];

/// Whether lefthook wrote this hook file.
pub fn wrote(script: &str) -> bool {
    script.contains("call_lefthook")
}

/// Whether the repository has a config of lefthook's.
pub fn is_configured(git: &Git) -> bool {
    find(git, "lefthook").is_some()
}

/// The changes that make lefthook run exactly these scripts, by the names of their hooks.
pub fn edits(git: &Git, project: &str, scripts: &BTreeMap<&str, String>) -> Result<Vec<Edit>> {
    let file = local_config(git);
    if !file.ends_with(".toml") {
        for hook in scripts.keys() {
            warn_of_other_format(&file, hook);
        }
        return Ok(Vec::new());
    }
    let action = if scripts.is_empty() {
        Action::Uninstall
    } else {
        Action::Install
    };
    let name = toml::Value::from(format!("forge {project}"));
    let mut tables = Vec::new();
    for (hook, script) in scripts {
        let script = toml::Value::from(with_placeholder(script));
        tables.push(format!("[{hook}.commands.{name}]\nrun = {script}"));
    }
    let config = MarkedBlock::of_project(project, &tables.join("\n"), Placement::End);
    let exclusion = MarkedBlock::of_project(project, &format!("/{file}"), Placement::End);
    let mut edits = vec![
        config.edit(&git.top.join(&file), action)?,
        exclusion.edit(&git.shared_file("info/exclude")?, action)?,
    ];
    edits.retain(|edit| action == Action::Install || edit.is_change());
    Ok(edits)
}

/// Lefthook passes on git's arguments only where its placeholder stands.
fn with_placeholder(script: &str) -> String {
    script.replace(HOOK_ARGUMENTS, "{0}")
}

/// The one that exists, or else a new one that is named as the main config is.
fn local_config(git: &Git) -> String {
    find(git, "lefthook-local").unwrap_or_else(|| {
        let main = find(git, "lefthook").unwrap_or_default();
        let prefix = main.split("lefthook").next().unwrap_or_default();
        format!("{prefix}lefthook-local.toml")
    })
}

fn find(git: &Git, stem: &str) -> Option<String> {
    PREFIXES
        .iter()
        .flat_map(|prefix| EXTENSIONS.map(|extension| format!("{prefix}{stem}.{extension}")))
        .find(|file| git.top.join(file).exists())
}

fn warn_of_other_format(file: &str, hook: &str) {
    let command = with_placeholder(&step_of(hook));
    let cause = format!("forge is not in lefthook's {hook} hook, since it edits only TOML");
    let hint = format!("add a command there that runs `forge-context hook{command}`");
    tracing::warn!("{}", Problem::new(cause, hint).at(&Place::file(file)));
}
