//! The commands that run one pass over the folder.

use std::time::Instant;

use serde_json::Value;

use super::outcome::{Status, print};
use crate::daemon::{self, DaemonSighting};
use crate::output::folder::Mode;
use crate::output::pass::{self, Report};
use crate::output::tracking;
use crate::problem::Result;
use crate::project::{Disk, Project};
use crate::render;
use crate::text::{self, counted};

pub fn build(project: &Project) -> Result<Status> {
    let started = Instant::now();
    let (inputs, report) = pass::once(project, &Mode::Write)?;
    let took = started.elapsed().as_millis();
    let outputs = inputs.config.output.iter();
    let folders: Vec<&String> = outputs.map(|output| &output.dir).collect();
    let folders = text::first_few(&folders, folders.len());
    tracing::info!("{folders}: {} in {took} ms", report.summary());
    tracking::hint_at_lines(project, &inputs.config);

    report.problem().map_or(Ok(Status::Done), Err)
}

pub fn check(project: &Project) -> Result<Status> {
    let report = dry_pass(project)?;
    if report.is_quiet() {
        tracing::info!("every file is fresh");
        return Ok(Status::Done);
    }
    print(&list("write", &report.written))?;
    print(&list("remove", &report.removed))?;
    let files = counted(report.files(), "file");
    tracing::info!("`forge build` would change {files}");
    Ok(Status::Stale)
}

fn list(verb: &str, files: &[String]) -> String {
    let files = files.iter().map(|file| text::clean(file));
    files.map(|file| format!("{verb} {file}\n")).collect()
}

pub fn status(project: &Project, as_json: bool) -> Result<Status> {
    let config = project.config(&Disk::new(&project.root)).ok();
    let folder = config.map(|(config, _)| project.absolute(&config.output.first.dir));
    let DaemonSighting { record, is_running } =
        daemon::find_record(&project.root, folder.as_deref()).unwrap_or_default();
    let stale = dry_pass(project).map(|report| report.files());
    let is_fresh = stale == Ok(0);
    let error = match &stale {
        Err(problem) => Some(problem.to_string()),
        // Only a daemon knows of a write that failed.
        Ok(_) => record.error.filter(|_| is_running),
    };
    let fields: [(&str, Value); 6] = [
        ("running", is_running.into()),
        ("pid", is_running.then_some(record.pid).into()),
        ("last_success", record.last_success.into()),
        ("fresh", is_fresh.into()),
        ("stale_files", stale.ok().into()),
        ("error", error.into()),
    ];
    print(&render::fields(&fields, as_json))?;
    Ok(Status::stale_if(!is_fresh))
}

fn dry_pass(project: &Project) -> Result<Report> {
    let (_, report) = pass::once(project, &Mode::Check)?;
    report.problem().map_or(Ok(report), Err)
}
