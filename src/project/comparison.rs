//! A project at two points of its history, and the report of what differs. The command line and the
//! MCP server are two fronts on this.

use super::Project;
use super::inputs::{Counting, Inputs};
use super::load::Loader;
use super::loaded::Loaded;
use super::snapshot::Snapshot;
use super::workspace::Workspace;
use crate::budget::{Budget, fit_text};
use crate::os::git::Git;
use crate::os::paths::relative;
use crate::problem::Result;
use crate::render::Out;
use crate::render::{self, ChangesFormat, Frame};
use crate::select::Delta;
use crate::select::{DeltaScope, Unchecked};
use crate::select::{Revision, Revisions};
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

pub fn compare(
    project: &Project,
    request: &DiffRequest,
    workspace: &mut dyn Workspace,
) -> Result<DiffReport> {
    let comparison = Comparison::read(project, &request.revision, workspace)?;
    let mut delta = comparison.delta(request.scope);
    if request.format == ChangesFormat::Markdown {
        delta.sum_up();
    }
    let output = &comparison.new.config.output.first;
    let since = text::clean(&request.revision);
    let document = render::changes(
        &delta,
        (&since, &comparison.folder),
        request.format,
        output.mermaid,
    );
    let frame = Frame::with_rest("forge diff, with a larger --budget");
    // A tool that marks lines needs them all.
    let text = match request
        .budget
        .or((!request.format.is_for_reviews()).then_some(output.budget))
    {
        Some(budget) => fit_text(&*document, frame, budget, output.tokenizer)?,
        None => Out::collect(|out| document.write_whole(&frame, out)),
    };
    Ok(DiffReport {
        text,
        has_changes: !delta.changes.is_empty(),
        surely_breaks: delta.surely_breaks(),
    })
}

/// Both ends of a range.
pub struct Comparison {
    old: Inputs,
    pub new: Inputs,
    /// The project's, in its repository.
    folder: String,
}

impl Comparison {
    pub fn read(project: &Project, revision: &str, workspace: &mut dyn Workspace) -> Result<Self> {
        workspace.loader().expect_code_map();
        let git = Git::required(&project.root)?;
        let range = git.range(revision)?;
        // git lists the older commit meanwhile.
        let (new, listed) = std::thread::scope(|scope| {
            let listing = scope.spawn(|| Snapshot::new(&git, &project.root, Some(&range.base)));
            let new = match &range.end {
                Some(end) => Snapshot::new(&git, &project.root, Some(end)).and_then(|snapshot| {
                    inputs_in(project, workspace.loader_for(end), &snapshot, revision)
                }),
                None => workspace
                    .work_tree(project, Counting::Never)
                    .map(|inputs| inputs.with_current_hashes(workspace.loader())),
            };
            (
                new,
                listing
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        Ok(Self {
            new: new?.with_sources(project)?,
            old: inputs_in(
                project,
                workspace.loader_for(&range.base),
                &listed?,
                revision,
            )?,
            folder: relative(&git.top, &project.root),
        })
    }

    pub fn delta(&self, scope: DeltaScope) -> Delta<'_> {
        let revisions = revisions(&self.old.loaded, &self.new.loaded);
        let mut delta = query::diff(&revisions, &self.new.config.accepted, scope);
        match scope {
            DeltaScope::Breaking if revisions.takes_anything_away() => {
                delta.unchecked.extend(omissions(&self.new))
            }
            DeltaScope::Breaking => {}
            DeltaScope::All => delta.unchecked.clear(),
        }
        delta
    }
}

/// `revision` is what the user called it.
fn inputs_in(
    project: &Project,
    loader: &mut Loader,
    snapshot: &Snapshot,
    revision: &str,
) -> Result<Inputs> {
    let inputs = Inputs::read_snapshot(project, loader, snapshot, Counting::Never)
        .map(|inputs| inputs.with_current_hashes(loader));
    snapshot
        .missing_submodule()
        .map_or(inputs, Err)
        .map_err(|problem| problem.within(format_args!("at {revision}")))
}

fn revisions<'g>(old: &'g Loaded, new: &'g Loaded) -> Revisions<'g> {
    let changed = Vec::from_iter(
        new.inputs
            .changes_since(&old.inputs)
            .into_iter()
            .map(|(file, _)| file),
    );
    let unchanged = old
        .inputs
        .paths()
        .filter(|file| changed.binary_search(file).is_err())
        .collect();
    let revision =
        |loaded: &'g Loaded| Revision::new(&loaded.graph, &loaded.code_map().data, &loaded.facts);
    Revisions {
        old: revision(old),
        new: revision(new),
        unchanged,
        changed,
    }
}

/// What the search left out although it may use what was taken away.
fn omissions(inputs: &Inputs) -> Vec<Unchecked> {
    let omitted = inputs.loaded.omitted.iter();
    let hidden = omitted.filter(|(_, omission)| omission.may_hide_a_user());
    let entries = hidden.filter_map(|(path, omission)| {
        Some(Unchecked {
            file: text::clean(path),
            reason: omission.reason()?.into(),
        })
    });
    entries.collect()
}
