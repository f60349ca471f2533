//! An output's files as the staged graph gives them. Only those are kept that git's index or the
//! work tree lacks, which after most edits are few.

use std::collections::BTreeSet;
use std::fs;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;

use super::engine::{Engine, Sink};
use super::folder::{Folder, Mode, has_content};
use super::{pass, site};
use crate::config::Output;
use crate::os::blob::BlobId;
use crate::os::mutex::locked;
use crate::os::progress::Progress;
use crate::problem::{Problem, Result};
use crate::project::{Inputs, Project, Snapshot};
use crate::text::path;

/// The result of one render.
pub struct Rendering<'a> {
    pub output: &'a Output,
    engine: Engine,
    /// The names of the files in the scratch folder.
    pub new_files: BTreeSet<String>,
    scratch: TempDir,
}

/// Sorts the files as they are made.
struct Sorter<'a> {
    index: &'a Snapshot,
    output: &'a Output,
    work_tree: PathBuf,
    scratch: &'a Path,
    new_files: Mutex<BTreeSet<String>>,
    progress: Progress,
}

impl<'a> Rendering<'a> {
    pub fn new(
        project: &Project,
        index: &Snapshot,
        inputs: &Inputs,
        output: &'a Output,
    ) -> Result<Self> {
        let scratch = tempfile::tempdir()
            .map_err(|error| Problem::io("make a folder", &std::env::temp_dir(), &error))?;
        let sorter = Sorter {
            index,
            output,
            work_tree: project.absolute(&output.dir),
            scratch: scratch.path(),
            new_files: Mutex::default(),
            progress: Progress::new("writing"),
        };
        let mut graph = inputs.loaded.graph.clone();
        if !output.lines {
            graph = graph.without_lines().into();
        }
        let cache = inputs.loaded.shelf.as_ref();
        let mut engine = Engine::default();
        let update = engine.update_from(cache, &graph, output, &inputs.config.select, &sorter);
        pass::warn_if_no_kind_gets_files(&graph, output);
        if let Some(problem) = pass::first_problem(&update.problems) {
            return Err(problem);
        }

        let new_files = take(&mut *locked(&sorter.new_files));
        Ok(Self {
            output,
            engine,
            new_files,
            scratch,
        })
    }

    pub fn wants(&self, file: &str) -> bool {
        self.engine.wants(file)
    }

    /// Where one of the new files is.
    pub fn path_of(&self, file: &str) -> PathBuf {
        self.scratch.path().join(file)
    }

    pub fn copy_to_work_tree(&self, project: &Project) -> Result<()> {
        site::verify(project, self.output)?;
        site::take(project, self.output);
        let folder = Folder::new(project.absolute(&self.output.dir), &self.output.dir);
        let visit = folder.visit(&Mode::Write, None)?;
        for file in &self.new_files {
            let path = self.path_of(file);
            let text = fs::read_to_string(&path)
                .map_err(|error| Problem::io("read the file", &path, &error))?;
            visit.put(file, &text)?;
        }
        let problems = visit.sweep(&|file| self.wants(file));
        problems.into_iter().next().map_or(Ok(()), Err)
    }
}

impl Sink for Sorter<'_> {
    fn put(&self, file: &str, text: &str) -> Result<()> {
        if !self.has(file, BlobId::of(text.as_bytes())) {
            let path = self.scratch.join(file);
            fs::write(&path, text).map_err(|error| Problem::io("write the file", &path, &error))?;
            locked(&self.new_files).insert(file.to_owned());
        }

        Ok(())
    }

    fn has(&self, file: &str, blob: BlobId) -> bool {
        let staged = self.index.blob(&path::join(&self.output.dir, file));
        staged == Some(blob) && has_content(&self.work_tree.join(file), blob)
    }

    fn advance(&self, subjects: usize) {
        self.progress.advance(1, subjects);
    }
}
