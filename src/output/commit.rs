//! `forge hook`: makes the pages in a commit match the graph in that commit, whatever the work tree
//! holds.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Output;
use crate::os::git::Git;
use crate::output::folder::{Mode, in_the_way, remove_generated};
use crate::output::pass::{Modes, Outputs};
use crate::output::rendering::Rendering;
use crate::output::tracking::{GitFolder, MANIFEST};
use crate::problem::{Problem, Result};
use crate::project::{Counting, Disk, Inputs, Loader, Project, Snapshot, Tree};
use crate::render::is_generated;
use crate::text::{counted, first_few, path};

/// The git setting in which `forge install hook` notes the `position` that it was run at.
pub const INSTALLED_AT: &str = "forge.installedAt";
const NAMED_FILES: usize = 3;

/// Whether a commit may go ahead.
#[derive(PartialEq, Eq)]
pub enum CommitVerdict {
    Proceed,
    /// The user has files to stage first.
    Stop,
}

/// How many generated files in the index should not be as they are.
#[derive(Default)]
pub struct Staleness {
    /// They do not match its graph.
    pub stale: usize,
    /// They came with a picked commit to a branch that lacks their folder.
    pub strays: usize,
}

/// By path from the top of the work tree: the object that the index should have, or none.
pub(super) type IndexUpdates = BTreeMap<String, Option<String>>;

/// The project as git's index has it.
struct Staged<'a> {
    project: &'a Project,
    git: Git,
    snapshot: Snapshot,
    inputs: Inputs,
    /// The output folders that a sparse checkout leaves out, from the top of the work tree.
    left_out: BTreeSet<String>,
}

/// Runs before a commit.
pub fn prepare(project: &Project) -> Result<CommitVerdict> {
    let loader = Loader::for_one_command();
    let git = Git::required(&project.root)?;
    // The disk comes first, so that of git's index only the files that differ need to be read.
    let (on_disk, snapshot) = read_beside_the_index(project, &git, loader);
    let Some(staged) = Staged::read(project, git, snapshot?, loader)? else {
        return Ok(CommitVerdict::Proceed);
    };
    staged.inputs.log_notices(None);
    staged.drop_strays()?;
    let renderings = staged.render()?;
    let updates = staged.updates(&renderings)?;
    // That framework has put unstaged work aside, and forbids hooks to stage.
    if std::env::var_os("PRE_COMMIT").is_some_and(|value| value == "1") {
        for rendering in &renderings {
            rendering.copy_to_work_tree(project)?;
        }
        return Ok(ask_to_stage(&updates));
    }
    staged.stage(&updates)?;
    if !updates.is_empty() {
        tracing::info!("forge: staged {}", counted(updates.len(), "generated file"));
    }
    // The work tree follows its own graph, which may be half edited. That must not stop a commit.
    if let Err(problem) = on_disk.and_then(|inputs| staged.refresh_work_tree(&renderings, inputs)) {
        tracing::debug!("the work tree's pages stay as they are: {problem}");
    }
    staged.refresh_index(&updates);
    Ok(CommitVerdict::Proceed)
}

/// Reads the disk, while git lists its index.
fn read_beside_the_index(
    project: &Project,
    git: &Git,
    loader: &mut Loader,
) -> (Result<Inputs>, Result<Snapshot>) {
    std::thread::scope(|scope| {
        let listing = scope.spawn(|| Snapshot::new(git, &project.root, None));
        let on_disk = Inputs::read(project, loader, &Disk::new(&project.root), Counting::Soon);
        let snapshot = listing.join();
        (
            on_disk,
            snapshot.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}

pub fn staleness(project: &Project) -> Result<Staleness> {
    let git = Git::required(&project.root)?;
    let snapshot = Snapshot::new(&git, &project.root, None)?;
    let mut found = Staleness::default();
    let Some(staged) = Staged::read(project, git, snapshot, &mut Loader::default())? else {
        return Ok(found);
    };
    found.strays = staged.strays()?.len();
    for output in staged.inputs.config.output.iter() {
        if let Some(folder) = staged.folder_of(output)
            && folder.is_tracked()?
        {
            let rendering = staged.rendering_of(output)?;
            found.stale += staged.updates_of(&rendering, &folder)?.len();
        }
    }
    Ok(found)
}

/// The branch and the commit that are checked out.
pub fn position(git: &Git) -> String {
    let branch = git.line(&["symbolic-ref", "HEAD"]).unwrap_or_default();
    let commit = git.commit("HEAD").unwrap_or_default();
    format!("{branch}@{commit}")
}

impl<'a> Staged<'a> {
    /// `None` if the pages are to stay as they are: there is no source, or some cannot be seen.
    fn read(
        project: &'a Project,
        git: Git,
        snapshot: Snapshot,
        loader: &mut Loader,
    ) -> Result<Option<Self>> {
        let inputs = Inputs::read_snapshot(project, loader, &snapshot, Counting::Soon);
        if let Some(problem) = snapshot.missing_submodule() {
            tracing::warn!("{}", problem.within("the pages stay as they are"));
            return Ok(None);
        }
        let inputs = inputs?;
        let mut left_out = BTreeSet::new();
        for output in inputs.config.output.iter() {
            if let Some(folder) = GitFolder::new(&git, project, output)
                && folder.is_left_out()?
            {
                left_out.insert(folder.path);
            }
        }
        Ok((!inputs.loaded.sources.is_empty()).then_some(Self {
            project,
            git,
            snapshot,
            inputs,
            left_out,
        }))
    }

    fn folder_of(&self, output: &Output) -> Option<GitFolder<'_>> {
        GitFolder::new(&self.git, self.project, output)
    }

    /// Whether the index has the folder, which settles most questions without asking git.
    fn has_folder(&self, output: &Output) -> bool {
        let manifest = self.snapshot.entry(&path::join(&output.dir, MANIFEST));
        manifest.is_some_and(|entry| !entry.is_unmerged)
    }

    /// Whether the folder must stay off this branch. Installing the hook asks for it, once.
    fn keeps_out(&self, output: &Output, folder: &GitFolder<'_>) -> Result<bool> {
        Ok(!self.has_folder(output)
            && folder.is_of_other_branches()?
            && self.git.line(&["config", INSTALLED_AT]) != Ok(position(&self.git)))
    }

    /// The new pages that a picked commit has brought to a branch without the folder.
    fn strays(&self) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        for output in self.inputs.config.output.iter() {
            if let Some(folder) = self.folder_of(output)
                && self.keeps_out(output, &folder)?
            {
                let files = self
                    .snapshot
                    .entries_under(&output.dir)
                    .map(|(file, _)| file);
                let ours = files.filter(|file| self.is_ours(&path::join(&output.dir, file)));
                strays.extend(ours.map(|file| folder.file(file)));
            }
        }
        Ok(strays)
    }

    fn drop_strays(&self) -> Result<()> {
        let mut removals = IndexUpdates::new();
        for file in self.strays()? {
            remove_generated(&self.git.top.join(&file))?;
            removals.insert(file, None);
        }
        self.stage(&removals)
    }

    fn stage(&self, updates: &IndexUpdates) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        // Git would take a new entry for a deleted file, where the folder is not checked out.
        let added = updates.iter().filter(|(_, object)| object.is_some());
        let skipped: String = added
            .filter(|(file, _)| self.left_out.contains(path::folder(file)))
            .map(|(file, _)| format!("{file}\0"))
            .collect();
        // Or `git commit PATH` would leave old pages staged, and the next commit would revert ours.
        for git in std::iter::once(&self.git).chain(&self.git.pending_index()) {
            update_index(git, updates)?;
            if !skipped.is_empty() {
                let arguments = ["update-index", "-z", "--skip-worktree", "--stdin"];
                git.run(&arguments, skipped.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Until git has compared a new entry with its file, `git sparse-checkout` takes it for edited.
    fn refresh_index(&self, updates: &IndexUpdates) {
        let folders: BTreeSet<&str> = updates.keys().map(|file| path::folder(file)).collect();
        for folder in folders {
            let folder = format!(":(literal){folder}");
            _ = self.git.run(&["add", "--refresh", &folder], b"");
        }
    }

    fn rendering_of<'o>(&self, output: &'o Output) -> Result<Rendering<'o>> {
        Rendering::new(self.project, &self.snapshot, &self.inputs, output)
    }

    /// The outputs that belong in this commit.
    fn render(&self) -> Result<Vec<Rendering<'_>>> {
        let mut renderings = Vec::new();
        for output in self.inputs.config.output.iter() {
            if let Some(folder) = self.folder_of(output)
                && (self.has_folder(output) || !folder.is_ignored())
                && !self.keeps_out(output, &folder)?
            {
                renderings.push(self.rendering_of(output)?);
            }
        }
        Ok(renderings)
    }

    fn updates(&self, renderings: &[Rendering<'_>]) -> Result<IndexUpdates> {
        let mut updates = IndexUpdates::new();
        for rendering in renderings {
            if let Some(folder) = self.folder_of(rendering.output) {
                updates.extend(self.updates_of(rendering, &folder)?);
            }
        }
        Ok(updates)
    }

    fn updates_of(&self, rendering: &Rendering<'_>, to: &GitFolder<'_>) -> Result<IndexUpdates> {
        let dir = &rendering.output.dir;
        let mut wanted = self.store(rendering, to)?;

        let mut updates = IndexUpdates::new();
        let entries = self.snapshot.entries_under(dir);
        for (file, entry) in entries.filter(|(file, _)| !file.contains('/')) {
            let path = path::join(dir, file);
            match wanted.get(file) {
                Some(object) if *object == entry.object && !entry.is_unmerged => {
                    wanted.remove(file);
                }
                Some(_) if !self.is_ours(&path) => return Err(in_the_way(&path)),
                None if !rendering.wants(file) => {
                    updates.extend(self.is_ours(&path).then(|| (to.file(file), None)));
                }
                // The index has its bytes already, perhaps as one side of a conflict.
                None if entry.is_unmerged => {
                    updates.insert(to.file(file), Some(entry.object.clone()));
                }
                _ => {}
            }
        }
        for (file, object) in wanted {
            updates.insert(to.file(&file), Some(object));
        }
        Ok(updates)
    }

    fn is_ours(&self, file: &str) -> bool {
        let bytes = self.snapshot.read(file, None);
        bytes.is_ok_and(|bytes| is_generated(path::name(file), &bytes))
    }

    /// Puts the new files that git would not ignore among its objects, and gives each one's by
    /// name.
    fn store(&self, from: &Rendering<'_>, to: &GitFolder<'_>) -> Result<BTreeMap<String, String>> {
        if from.new_files.is_empty() {
            return Ok(BTreeMap::new());
        }
        let mut files = from.new_files.clone();
        let is_staged = |file: &&String| self.snapshot.has(&path::join(&from.output.dir, file));
        let unstaged = files.iter().filter(|file| !is_staged(file));
        let ignored = self.git.ignored(unstaged.map(|file| to.file(file)));
        let ignored = ignored.unwrap_or_default();
        files.retain(|file| !ignored.contains(&to.file(file)));
        let paths: String = files
            .iter()
            .map(|file| format!("{}\n", from.path_of(file).display()))
            .collect();
        let arguments = ["hash-object", "-w", "--no-filters", "--stdin-paths"];
        let objects = self.git.run(&arguments, paths.as_bytes())?;
        let objects = objects.lines().map(str::to_owned);
        Ok(files.into_iter().zip(objects).collect())
    }

    fn refresh_work_tree(&self, renderings: &[Rendering<'_>], on_disk: Inputs) -> Result<()> {
        let project = self.project;
        let on_disk = on_disk.with_sources(project)?;
        if !renderings.is_empty() {
            self.warn_of_untracked_sources(&on_disk);
        }
        let agrees = on_disk.config == self.inputs.config
            && on_disk.loaded.inputs == self.inputs.loaded.inputs;
        let mut modes = Modes::new();
        for output in on_disk.config.output.iter() {
            let rendering = renderings.iter().find(|made| made.output.dir == output.dir);
            match (rendering, self.folder_of(output)) {
                (_, Some(folder)) if self.left_out.contains(&folder.path) => {}
                (Some(rendering), _) if agrees => rendering.copy_to_work_tree(project)?,
                (None, Some(folder)) if self.keeps_out(output, &folder)? => {}
                _ => _ = modes.insert(output.dir.clone(), Mode::Write),
            }
        }
        let report = Outputs::for_one_command().update(project, &on_disk, &modes, None);
        report.problem().map_or(Ok(()), Err)
    }

    fn warn_of_untracked_sources(&self, on_disk: &Inputs) {
        let sources = on_disk.loaded.sources.iter().map(|(file, _)| &**file);
        let untracked: BTreeSet<&str> = sources
            .filter(|file| !self.inputs.loaded.inputs.has(file))
            .collect();
        if !untracked.is_empty() {
            let files = first_few(&Vec::from_iter(untracked), NAMED_FILES);
            let cause = format!("the committed pages leave out {files}, which git does not have");
            let hint = "`git add` it, if it belongs to the project";
            tracing::warn!("{}", Problem::new(cause, hint));
        }
    }
}

fn ask_to_stage(updates: &IndexUpdates) -> CommitVerdict {
    let Some(file) = updates.keys().next() else {
        return CommitVerdict::Proceed;
    };
    let files = counted(updates.len(), "staged file");
    let cause = format!("{files} did not match the staged graph");
    let hint = format!("run `git add {}`, and commit again", path::folder(file));
    tracing::error!("{}", Problem::new(cause, hint));
    CommitVerdict::Stop
}

pub(super) fn update_index(git: &Git, updates: &IndexUpdates) -> Result<()> {
    let mut added = String::new();
    let mut removed = String::new();
    for (file, object) in updates {
        match object {
            Some(object) => added += &format!("100644 {object}\t{file}\0"),
            None => removed += &format!("{file}\0"),
        }
    }
    git.run(&["update-index", "-z", "--index-info"], added.as_bytes())?;
    if !removed.is_empty() {
        let arguments = ["update-index", "-z", "--force-remove", "--stdin"];
        git.run(&arguments, removed.as_bytes())?;
    }
    Ok(())
}
