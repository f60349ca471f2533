//! What forge tells a coding agent through that agent's hooks.

mod event;
mod memory;
mod protocol;

use std::path::Path;

use event::{AgentEvent, EventKind};
use memory::AgentMemory;
pub use protocol::Agent;

use crate::budget::{Budget, fit_text};
use crate::problem::Result;
use crate::project::{Comparison, Counting, Flags, Project, Workspace};
use crate::query;
use crate::read;
use crate::render::{self, ChangesFormat, Frame};
use crate::select::{Breakage, Certainty, Change, DeltaScope};
use crate::text::Text;

/// The project that a hook's input is about.
pub fn project_of(agent: Agent, input: &str, flags: Flags) -> Option<Project> {
    let event = AgentEvent::parse(agent, input)?;
    // The agent may have moved into a subfolder of the project.
    let mut around = event.folder.ancestors();
    let top = around.find(|folder| agent.is_installed_in(folder));
    Project::locate_from(top.unwrap_or(&event.folder).to_owned(), flags).ok()
}

/// The hook's output for its input. Whatever goes wrong, that is silence.
pub fn answer(
    agent: Agent,
    input: &str,
    project: &Project,
    workspace: &mut dyn Workspace,
) -> String {
    let said = AgentEvent::parse(agent, input).and_then(|event| {
        let text = text_for(&event, project, workspace)
            .inspect_err(|problem| tracing::debug!("{problem}"));
        Some(agent.reply(event.kind == EventKind::EndOfTurn, &text.ok()??))
    });
    said.unwrap_or_else(|| agent.silence().into())
}

fn text_for(
    event: &AgentEvent,
    project: &Project,
    workspace: &mut dyn Workspace,
) -> Result<Option<String>> {
    let mut memory = AgentMemory::open(&project.root, &event.conversation)?;
    match &event.kind {
        EventKind::Read(files) => brief(project, workspace, files, &mut memory),
        EventKind::Edit | EventKind::EndOfTurn => breaks(project, workspace, &mut memory),
    }
}

/// For the first of some files that is new to the agent and that other programs depend on.
fn brief(
    project: &Project,
    workspace: &mut dyn Workspace,
    files: &[impl AsRef<Path>],
    memory: &mut AgentMemory,
) -> Result<Option<String>> {
    let mut files = Vec::from_iter(files.iter().map(|file| project.path_of(file.as_ref())));
    files.retain(|file| {
        read::may_be_a_source(file)
            && !crate::text::path::is_outside(file)
            && !memory.has_read(file)
    });
    if files.is_empty() {
        return Ok(None);
    }
    workspace.loader().expect_code_map();
    let inputs = workspace.work_tree(project, Counting::Soon)?;
    for file in files {
        let text = query::brief(
            &file,
            &inputs.loaded.graph,
            &inputs.codebase(project),
            inputs.config.output.first.tokenizer,
        )?;
        memory.note_read(file)?;
        if text.is_some() {
            return Ok(text);
        }
    }
    Ok(None)
}

/// The certain breaks among the uncommitted changes that the agent has not been told of.
fn breaks(
    project: &Project,
    workspace: &mut dyn Workspace,
    memory: &mut AgentMemory,
) -> Result<Option<String>> {
    let comparison = Comparison::read(project, "HEAD", workspace)?;
    let mut delta = comparison.delta(DeltaScope::Breaking);
    let standing = Vec::from_iter(delta.changes.iter().filter_map(key_of));
    delta
        .changes
        .retain(|change| key_of(change).is_some_and(|key| !memory.knows_of(&key)));
    delta.unchecked.clear();
    delta.stale.clear();
    let is_news = !delta.changes.is_empty();
    memory.note_breaks(standing)?;
    if !is_news {
        return Ok(None);
    }
    let output = &comparison.new.config.output.first;
    let document = render::changes(
        &delta,
        ("HEAD", "."),
        ChangesFormat::Markdown,
        output.mermaid,
    );
    let text = fit_text(
        &*document,
        Frame::with_rest("forge-context diff --breaking"),
        Budget::PLACES,
        output.tokenizer,
    )?;
    Ok(Some(format!(
        "forge compared the uncommitted changes with the code that depends on them.\n\n{text}"
    )))
}

/// What stays the same of a certain break while lines move, and while its users are mended one by one.
fn key_of(change: &Change<'_>) -> Option<Text> {
    let key = |breakage: &Breakage<'_>| {
        format!(
            "{} {} {}",
            breakage.loss.as_str(),
            breakage.name(),
            breakage.user.id
        )
        .into()
    };
    match change {
        Change::Breaks(breakage) if breakage.certainty() == Certainty::Certain => {
            Some(key(breakage))
        }
        _ => None,
    }
}
