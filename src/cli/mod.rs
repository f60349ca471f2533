//! The command line. Results go to standard output, and all else to standard error.

mod args;
mod building;
mod delegation;
mod generate;
mod hooking;
mod installing;
mod log;
mod outcome;
mod questions;
mod starting;

use std::process::ExitCode;

use clap::Parser;

use crate::install::Action;
use crate::problem::{Problem, Result};
use crate::project::Project;
use crate::{daemon, mcp};
use args::{Cli, Command, HookStep};
use outcome::{Status, write_out};

const FAILED: u8 = 2;

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    log::start(&cli.global);
    match dispatch(cli) {
        Ok(status) => ExitCode::from(status as u8),
        Err(problem) => {
            tracing::error!("{problem}");
            ExitCode::from(FAILED)
        }
    }
}

fn dispatch(cli: Cli) -> Result<Status> {
    if let Some(folder) = &cli.global.folder {
        std::env::set_current_dir(folder)
            .map_err(|error| Problem::io("enter the folder", folder, &error))?;
    }
    let (flags, command) = (cli.flags(), cli.command);
    match command {
        Command::Demo { dir } => starting::demo(&dir, flags),
        Command::Init => starting::init(flags),
        Command::Watch { .. } => {
            daemon::run(Project::locate(flags)?, delegation::answer, &|_| ()).map(done)
        }
        Command::Build(_) => building::build(&Project::locate(flags)?),
        Command::Check(_) => building::check(&Project::locate(flags)?),
        Command::Status { json, .. } => building::status(&Project::locate(flags)?, json),
        Command::Ask(question) => delegation::ask(*question, flags),
        Command::Hook {
            step: Some(HookStep::Agent { agent }),
        } => delegation::answer_hook(agent, flags),
        Command::Explain { nodes, .. } => questions::explain(&Project::locate(flags)?, &nodes),
        Command::Schema { format, .. } => questions::schema(&Project::locate(flags)?, format),
        Command::Export { output, .. } => {
            questions::export(&Project::locate(flags)?, output.as_deref())
        }
        Command::Mcp(_) => mcp::serve(Project::locate(flags)?).map(done),
        Command::Install(args) => installing::run(&Project::locate(flags)?, &args, Action::Install),
        Command::Uninstall(args) => {
            installing::run(&Project::locate(flags)?, &args, Action::Uninstall)
        }
        Command::Restore => hooking::restore(&Project::locate(flags)?),
        Command::Hook { step: None } => hooking::before_commit(&Project::locate(flags)?),
        Command::Hook {
            step: Some(HookStep::Git(step)),
        } => hooking::run(&Project::locate(flags)?, step),
        Command::Generate { what } => write_out(None, |to| generate::write(what, to)),
    }
}

fn done((): ()) -> Status {
    Status::Done
}
