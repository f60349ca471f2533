//! A question is put to the project's daemon first, which runs the same code on what it has read.

use std::io::{self, Write};

use clap::Parser;

use super::args::{Cli, Command, HookStep, QuestionCommand};
use super::outcome::{Status, print, write_out};
use super::questions::{self, Destination, QuestionContext};
use crate::agent::{self, Agent};
use crate::daemon::{self, CommandOutput, DaemonReply, Invocation};
use crate::problem::Result;
use crate::project::{Flags, Loader, Notice, Project, Workspace};

/// Answers here or in the daemon.
pub fn ask(question: QuestionCommand, flags: Flags) -> Result<Status> {
    let project = Project::locate(flags)?;
    let delegated = (!question.writes_a_file()).then(|| ask_daemon(&project, ""));
    delegated
        .flatten()
        .unwrap_or_else(|| questions::answer(question, here(&project)))
}

pub fn answer_hook(agent: Agent, flags: Flags) -> Result<Status> {
    let input = io::read_to_string(io::stdin()).unwrap_or_default();
    let Some(project) = agent::project_of(agent, &input, flags) else {
        return print(agent.silence());
    };
    ask_daemon(&project, &input)
        .unwrap_or_else(|| questions::answer_hook(agent, &input, here(&project)))
}

fn here(project: &Project) -> QuestionContext<'_> {
    QuestionContext {
        project,
        workspace: Loader::for_one_command(),
        to: Destination::User,
    }
}

/// `None` if no daemon has answered.
fn ask_daemon(project: &Project, input: &str) -> Option<Result<Status>> {
    // `-v` tells of the work, so that is done here.
    if tracing::enabled!(tracing::Level::DEBUG) {
        return None;
    }
    let arguments = std::env::args_os().map(|argument| argument.into_string().ok());
    let invocation = Invocation {
        arguments: arguments.collect::<Option<_>>()?,
        folder: project.current.clone(),
        input: input.into(),
    };
    let DaemonReply { output, notices } = daemon::ask(project, &invocation)?;
    notices.iter().for_each(Notice::log);
    let printed = write_out(None, |to: &mut dyn Write| to.write_all(&output.printed));
    Some(printed.map(|_| Status::stale_if(output.is_stale)))
}

/// The daemon's side.
pub fn answer(invocation: &Invocation, workspace: &mut dyn Workspace) -> Option<CommandOutput> {
    let cli = Cli::try_parse_from(&invocation.arguments).ok()?;
    let project = Project::locate_from(invocation.folder.clone(), cli.flags()).ok()?;
    let mut printed = Vec::new();
    let context = QuestionContext {
        project: &project,
        workspace,
        to: Destination::Caller(&mut printed),
    };
    let status = match cli.command {
        Command::Ask(question) => questions::answer(*question, context),
        Command::Hook {
            step: Some(HookStep::Agent { agent }),
        } => questions::answer_hook(agent, &invocation.input, context),
        _ => return None,
    };
    Some(CommandOutput {
        printed,
        is_stale: matches!(status.ok()?, Status::Stale),
    })
}
