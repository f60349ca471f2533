//! One pass: brings every output folder up to date with the settings and the sources.
//! `build`, `check`, `status`, the hook and the daemon all run this.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::config::Output;
use crate::graph::Graph;
use crate::os::activity::Lookout;
use crate::output::engine::Engine;
use crate::output::folder::{Folder, Mode};
use crate::output::site;
use crate::problem::{LISTED_PROBLEMS, Problem, Result};
use crate::project::{Counting, Inputs, Project, Shelf};
use crate::text::{self, Text, path};

/// What a pass may do to each output, by its `dir`. One that is not listed is left alone.
pub type Modes = BTreeMap<String, Mode>;

/// The output folders.
#[derive(Default)]
pub struct Outputs {
    /// By their `dir`.
    folders: BTreeMap<String, KeptFolder>,
    /// There will be only one pass, which has what earlier ones did from the cache.
    is_for_one_command: bool,
}

/// An output folder, and what is remembered about it.
struct KeptFolder {
    folder: Folder,
    engine: Engine,
    needs_sweep: bool,
    /// Whether the last pass failed, or gave way to git.
    is_unfinished: bool,
    /// The stale files that the last pass had to leave.
    spared: Vec<String>,
    /// The last graph, and the same without its line numbers.
    lineless: Option<(Arc<Graph>, Arc<Graph>)>,
}

/// What a pass did, or would do. Paths are relative to the project.
#[derive(Default)]
pub struct Report {
    pub written: Vec<String>,
    pub removed: Vec<String>,
    /// How many stale files had to stay as they are.
    pub spared: usize,
    /// The names of the nodes that changed.
    pub changed: Vec<Text>,
    pub subjects: usize,
    pub problems: Vec<Problem>,
}

impl Outputs {
    pub fn for_one_command() -> Self {
        Self {
            is_for_one_command: true,
            ..Self::default()
        }
    }

    pub fn update(
        &mut self,
        project: &Project,
        inputs: &Inputs,
        modes: &Modes,
        lookout: Option<&Lookout>,
    ) -> Report {
        let mut old = std::mem::take(&mut self.folders);
        let mut report = Report::default();
        let cache = inputs
            .loaded
            .shelf
            .as_ref()
            .filter(|_| self.is_for_one_command);
        for output in inputs.config.output.iter() {
            let kept = old.remove(&output.dir);
            let Some(mode) = modes.get(&output.dir) else {
                continue;
            };
            let mut kept =
                kept.unwrap_or_else(|| KeptFolder::new(project.absolute(&output.dir), output));
            let before = report.problems.len();
            let outcome = kept
                .claim(project, output, mode)
                .and_then(|()| kept.update(inputs, output, mode, lookout, cache, &mut report));
            report.problems.extend(outcome.err());
            kept.is_unfinished =
                report.problems.len() > before || lookout.is_some_and(Lookout::has_seen_git);
            self.folders.insert(output.dir.clone(), kept);
        }
        for name in old.keys().map(|name| text::clean(name)) {
            tracing::info!("{name} is no longer an output; its files stay as they are");
        }
        report
    }

    /// Whether there is work for an update even if the graph is the same.
    pub fn need_mending(&self) -> bool {
        let mut folders = self.folders.values();
        folders.any(|kept| kept.is_unfinished || kept.needs_sweep)
    }

    /// Has the next update mend whatever others have done to the folders.
    pub fn audit(&mut self) {
        for kept in self.folders.values_mut() {
            let touched = kept.folder.audit();
            kept.forget(&touched);
        }
    }
}

impl KeptFolder {
    fn new(path: PathBuf, output: &Output) -> Self {
        Self {
            folder: Folder::new(path, &output.dir),
            engine: Engine::default(),
            needs_sweep: true,
            is_unfinished: false,
            spared: Vec::new(),
            lineless: None,
        }
    }

    /// The graph as this folder cites it.
    fn graph_for(&mut self, graph: &Arc<Graph>, output: &Output) -> Arc<Graph> {
        if output.lines {
            return graph.clone();
        }
        self.lineless
            .take_if(|(known, _)| !Arc::ptr_eq(known, graph));
        let (_, lineless) = self
            .lineless
            .get_or_insert_with(|| (graph.clone(), graph.without_lines().into()));
        lineless.clone()
    }

    fn forget(&mut self, files: &[String]) {
        for file in files {
            self.needs_sweep = true;
            self.engine.forget(file);
        }
    }

    fn claim(&self, project: &Project, output: &Output, mode: &Mode) -> Result<()> {
        site::verify(project, output)?;
        if self.needs_sweep && *mode != Mode::Check {
            site::take(project, output);
        }
        Ok(())
    }

    fn update(
        &mut self,
        inputs: &Inputs,
        output: &Output,
        mode: &Mode,
        lookout: Option<&Lookout>,
        cache: Option<&Shelf>,
        report: &mut Report,
    ) -> Result<()> {
        let spared = std::mem::take(&mut self.spared);
        self.forget(&spared);
        let graph = &self.graph_for(&inputs.loaded.graph, output);
        let visit = self.folder.visit(mode, lookout)?;
        let select = &inputs.config.select;
        let update = self
            .engine
            .update_from(cache, graph, output, select, &visit);
        report.problems.extend(update.problems);
        if self.needs_sweep || update.may_have_leftovers {
            let problems = visit.sweep(&|file| self.engine.wants(file));
            self.needs_sweep = !problems.is_empty();
            report.problems.extend(problems);
        }
        let changed = visit.finish();
        if !changed.written.is_empty() {
            warn_if_no_kind_gets_files(graph, output);
        }
        report.written.extend(in_folder(output, &changed.written));
        report.removed.extend(in_folder(output, &changed.removed));
        report.spared += changed.spared.len();
        report.subjects = report.subjects.max(update.subjects);
        crate::graph::join(&mut report.changed, &update.changed);
        self.spared = changed.spared;
        Ok(())
    }
}

fn in_folder(output: &Output, files: &[String]) -> impl Iterator<Item = String> {
    files.iter().map(|file| path::join(&output.dir, file))
}

pub fn warn_if_no_kind_gets_files(graph: &Graph, output: &Output) {
    let mut kinds = graph.nodes().map(|node| &node.kind).peekable();
    let Some(example) = kinds.peek().map(|kind| kind.as_str()) else {
        return;
    };
    if !kinds.any(|kind| output.kinds.contains(kind)) {
        let cause = "no node is of a kind that gets files";
        let hint = format!("name the kinds that get files, as in `output.kinds = [\"{example}\"]`");
        tracing::warn!("{}", Problem::new(cause, hint));
    }
}

impl Report {
    pub fn is_quiet(&self) -> bool {
        self.files() == 0
    }

    /// How many files were written or removed.
    pub fn files(&self) -> usize {
        self.written.len() + self.removed.len()
    }

    /// Such as `7 files written, 3 removed`.
    pub fn summary(&self) -> String {
        let written = text::counted(self.written.len(), "file");
        format!("{written} written, {} removed", self.removed.len())
    }

    pub fn problem(&self) -> Option<Problem> {
        first_problem(&self.problems)
    }
}

/// The first problem, with a count of the others: a full disk fails every file in the same way.
pub fn first_problem(problems: &[Problem]) -> Option<Problem> {
    let (first, others) = problems.split_first()?;
    for other in others.iter().take(LISTED_PROBLEMS) {
        tracing::debug!("also: {other}");
    }
    let mut problem = first.clone();
    if !others.is_empty() {
        problem.cause += &format!(" (and {} more; -v lists them)", others.len());
    }
    Some(problem)
}

/// One pass from a cold start.
pub fn once(project: &Project, mode: &Mode) -> Result<(Inputs, Report)> {
    let inputs = Inputs::once(project, Counting::Soon)?.with_sources(project)?;
    if *mode == Mode::Write {
        inputs.announce_sources(None);
    }
    let outputs = inputs.config.output.iter();
    let modes = outputs.map(|output| (output.dir.clone(), mode.clone()));
    let report = Outputs::for_one_command().update(project, &inputs, &modes.collect(), None);
    Ok((inputs, report))
}
