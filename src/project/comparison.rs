//! A project at two points of its history, and the report of what differs. The command line and the
//! MCP server are two fronts on this.

use foldhash::HashSet;

use super::Project;
use super::inputs::Inputs;
use super::load::Loader;
use super::snapshot::Snapshot;
use crate::budget::{Budget, fit};
use crate::os::git::Git;
use crate::problem::Result;
use crate::render::{self, ChangesFormat, Frame};
use crate::select::{DeltaScope, Unchecked};
use crate::{query, text};

/// What a front asks of `diff`.
pub struct DiffRequest {
    /// `A`, `A..B` or `A...B`.
    pub revision: String,
    pub scope: DeltaScope,
    pub format: ChangesFormat,
    /// `None` for the output's own.
    pub budget: Option<Budget>,
}

/// The text of a difference, and what is true of the whole of it, whatever a budget left out.
pub struct DiffReport {
    pub text: String,
    pub has_changes: bool,
    pub surely_breaks: bool,
}

/// `work_tree` is called only if the range has no end of its own. The loader reads both ends, so
/// that what they share is read once.
pub fn compare(
    project: &Project,
    request: &DiffRequest,
    loader: &mut Loader,
    work_tree: impl FnOnce(&mut Loader) -> Result<Inputs>,
) -> Result<DiffReport> {
    let git = Git::required(&project.root)?;
    let revision = request.revision.as_str();
    let range = git.range(revision)?;

    let old = inputs_at(project, loader, &git, &range.base, revision);
    let new = match &range.end {
        Some(end) => inputs_at(project, loader, &git, end, revision)?,
        None => work_tree(loader)?,
    };
    let new = new.with_sources(project)?;
    let old = old?;
    let unchanged = unchanged_files(&old, &new);
    let mut delta = query::diff(
        &old.loaded.graph,
        &new.loaded.graph,
        &unchanged,
        request.scope,
    );
    if request.scope == DeltaScope::Breaking {
        delta.unchecked = unchecked(&new);
    }
    if request.format == ChangesFormat::Markdown {
        delta.sum_up();
    }
    let output = &new.config.output.first;
    let since = text::clean(revision);
    let document = render::changes(&delta, &since, request.format, output.mermaid);
    let frame = Frame::with_rest("forge diff, with a larger --budget");
    let budget = request.budget.unwrap_or(output.budget);
    Ok(DiffReport {
        text: fit(&*document, frame, budget, output.tokenizer)?.text,
        has_changes: !delta.changes.is_empty(),
        surely_breaks: delta.surely_breaks(),
    })
}

/// `revision` is what the user called it.
fn inputs_at(
    project: &Project,
    loader: &mut Loader,
    git: &Git,
    commit: &str,
    revision: &str,
) -> Result<Inputs> {
    let snapshot = Snapshot::new(git, &project.root, Some(commit))?;
    let inputs = Inputs::read_snapshot(project, loader, &snapshot);
    snapshot
        .missing_submodule()
        .map_or(inputs, Err)
        .map_err(|problem| problem.within(format_args!("at {revision}")))
}

fn unchanged_files<'a>(old: &'a Inputs, new: &Inputs) -> HashSet<&'a str> {
    let changes = new.loaded.inputs.changes_since(&old.loaded.inputs);
    let changed: HashSet<&str> = changes.into_iter().map(|(file, _)| file).collect();
    let files = old.loaded.inputs.paths();
    files.filter(|file| !changed.contains(file)).collect()
}

/// What the search left out although it may use what was taken away.
fn unchecked(inputs: &Inputs) -> Vec<Unchecked> {
    let omitted = inputs.loaded.omitted.iter();
    let hidden = omitted.filter(|(_, omission)| omission.may_hide_a_user());
    let entries = hidden.filter_map(|(path, omission)| {
        Some(Unchecked {
            file: text::clean(path),
            reason: omission.reason()?,
        })
    });
    entries.collect()
}
