//! The `git` program, which knows worktrees, hook folders and index formats better than a library.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use crate::problem::{Problem, Result};

/// What git tells a hook, perhaps relative to the top of the work tree.
const PATH_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// One work tree of a repository.
#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the work tree.
    pub top: PathBuf,
    /// The work tree's own folder of git's.
    dir: PathBuf,
    /// Set while git makes a commit from an index other than the usual one.
    index: Option<PathBuf>,
}

/// What an entry is, by its mode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntrySort {
    File,
    Link,
    Submodule,
}

/// A file in the index or in a commit.
pub struct Entry {
    pub sort: EntrySort,
    pub object: String,
    /// It is one side of a conflict.
    pub is_unmerged: bool,
}

/// The commits at the ends of a range.
pub struct CommitRange {
    pub base: String,
    /// `None` is the work tree.
    pub end: Option<String>,
}

impl Git {
    /// The repository that holds this folder. Git is not run for that; most builds never need it.
    pub fn around(folder: &Path) -> Option<Self> {
        let top = top_of(folder)?;
        let dir = match std::fs::read_to_string(top.join(".git")) {
            Ok(link) => top.join(link.strip_prefix("gitdir:")?.trim()),
            Err(_) => top.join(".git"),
        };
        // A hook is told the index of its own repository, and not that of a submodule.
        let index = std::env::var_os("GIT_INDEX_FILE")
            .filter(|_| std::env::current_dir().is_ok_and(|here| top_of(&here) == Some(top)))
            .map(|index| top.join(index));
        Some(Self {
            top: top.to_owned(),
            dir,
            index,
        })
    }

    pub fn required(folder: &Path) -> Result<Self> {
        let cause = format!("{} is not in a git repository", folder.display());
        Self::around(folder)
            .ok_or_else(|| Problem::new(cause, "run this inside a repository, or `git init` first"))
    }

    /// The work tree for which git has called this process. Git starts it at the top.
    pub fn here() -> Result<Self> {
        let top = std::env::current_dir()
            .map_err(|error| Problem::io("find the current folder", ".".as_ref(), &error))?;
        let Some(dir) = std::env::var_os("GIT_DIR") else {
            return Self::required(&top);
        };
        Ok(Self {
            dir: top.join(dir),
            index: std::env::var_os("GIT_INDEX_FILE").map(|index| top.join(index)),
            top,
        })
    }

    /// Makes a new repository of a folder, with all its files in a first commit.
    pub fn start(folder: &Path, message: &str) -> Result<()> {
        let git = Self {
            top: folder.to_owned(),
            dir: folder.join(".git"),
            index: None,
        };
        git.run(&["init", "--quiet", "--template="], b"")?;
        git.run(&["add", "--all"], b"")?;
        git.run_anonymously(&["commit", "--quiet", "--message", message])
            .map(drop)
    }

    /// Makes a commit in which the user's name, keys and hooks have no part.
    pub fn run_anonymously(&self, arguments: &[&str]) -> Result<String> {
        let settings = [
            "user.name=forge",
            "user.email=forge@example.invalid",
            "commit.gpgSign=false",
            "core.hooksPath=.git/hooks",
        ];
        let options = settings.into_iter().flat_map(|setting| ["-c", setting]);
        let line: Vec<&str> = options.chain(arguments.iter().copied()).collect();
        self.run(&line, b"")
    }

    /// The value of a key in this clone's own config.
    pub fn local_setting(&self, key: &str) -> Option<String> {
        self.line(&["config", "--local", key]).ok()
    }

    /// False if no file can be missing for a sparse checkout's sake. Git is not run for that.
    pub fn may_be_sparse(&self) -> bool {
        let files = ["info/sparse-checkout.lock", "info/sparse-checkout"];
        files.iter().any(|file| self.own_file(file).exists())
    }

    /// The folder `info` that all work trees share. Git is not run for that.
    pub fn info_folder(&self) -> PathBuf {
        let common = std::fs::read_to_string(self.own_file("commondir"));
        self.dir
            .join(common.unwrap_or_default().trim())
            .join("info")
    }

    pub fn index_file(&self) -> PathBuf {
        self.index.clone().unwrap_or_else(|| self.own_file("index"))
    }

    /// A file of git's that each work tree has for itself, such as `HEAD`.
    pub fn own_file(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// A file of git's that work trees share or that a setting may move, such as `hooks`.
    pub fn shared_file(&self, name: &str) -> Result<PathBuf> {
        let path = self.line(&["rev-parse", "--git-path", name])?;
        Ok(super::paths::absolute(&self.top, &path))
    }

    /// In `git commit PATH`, the index that becomes the real one after the commit.
    pub fn pending_index(&self) -> Option<Self> {
        let lock = self.own_file("index.lock");
        let name = self.index.as_ref()?.file_name()?.to_string_lossy();
        (name.starts_with("next-index-") && lock.exists()).then(|| Self {
            index: Some(lock),
            ..self.clone()
        })
    }

    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<String> {
        self.run_allowing(&[0], arguments, input)
    }

    /// The answer of a command that prints one line.
    pub fn line(&self, arguments: &[&str]) -> Result<String> {
        let answer = self.run(arguments, b"")?;
        Ok(answer.trim_end_matches('\n').to_owned())
    }

    /// The answer of a command that prints paths with `-z`.
    pub fn paths(&self, arguments: &[&str]) -> Result<BTreeSet<String>> {
        Ok(split_paths(&self.run(arguments, b"")?))
    }

    pub fn run_allowing(&self, codes: &[i32], arguments: &[&str], input: &[u8]) -> Result<String> {
        let output = feed(self.spawn(arguments)?, input).map_err(|error| cannot_run(&error))?;
        let code = output.status.code();
        if code.is_some_and(|code| codes.contains(&code)) {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let cause = format!("`git {}` failed: {}", arguments.join(" "), said.trim());
        let hint = "check the state of the repository with `git status`";
        Err(Problem::new(cause, hint))
    }

    /// Reads `A`, `A..B` or `A...B`. With three dots, the base is where B, or HEAD, left A.
    pub fn range(&self, range: &str) -> Result<CommitRange> {
        let ends = range.split_once("...").or(range.split_once(".."));
        let (base, end) = ends.unwrap_or((range, ""));
        let mut base = self.commit(base)?;
        let end = (!end.is_empty()).then(|| self.commit(end)).transpose()?;
        if range.contains("...") {
            let fork = self.line(&["merge-base", &base, end.as_deref().unwrap_or("HEAD")]);
            base = fork.map_err(|_| unknown_commit(range))?;
        }
        Ok(CommitRange { base, end })
    }

    /// The id of the commit that a name stands for.
    pub fn commit(&self, name: &str) -> Result<String> {
        let commit = format!("{name}^{{commit}}");
        self.line(&["rev-parse", "--verify", "--end-of-options", &commit])
            .map_err(|_| unknown_commit(name))
    }

    /// The files in the index, or in a commit, each with its path from the top.
    pub fn entries(&self, commit: Option<&str>) -> Result<Vec<(String, Entry)>> {
        let listing = match commit {
            Some(commit) => self.run(&["ls-tree", "-r", "-z", commit], b"")?,
            None => self.run(&["ls-files", "--stage", "-z"], b"")?,
        };
        Ok(listing.split('\0').filter_map(Entry::parse).collect())
    }

    /// The entries of the index that a sparse checkout leaves out of the work tree.
    pub fn skipped_entries(&self) -> Result<Vec<(String, Entry)>> {
        let listing = self.run(&["ls-files", "-t", "--stage", "-z"], b"")?;
        let lines = listing.split('\0');
        let skipped = lines.filter_map(|line| Entry::parse(line.strip_prefix("S ")?));
        Ok(skipped.collect())
    }

    /// The files that `git add -N` has marked. The index has them as empty, and no commit has them.
    pub fn intended(&self) -> Result<BTreeSet<String>> {
        let staged = |option| {
            let diff = ["diff-index", "--cached", "--name-only", "--diff-filter=AM"];
            let base = self.commit("HEAD").or_else(|_| self.line(&["mktree"]))?;
            self.paths(&[&diff[..], &["-z", option, &base]].concat())
        };
        let all = staged("--ita-visible-in-index")?;
        if all.is_empty() {
            return Ok(all);
        }
        Ok(&all - &staged("--ita-invisible-in-index")?)
    }

    /// Whether any of the revisions has the file. The revision `:0` is the index, less conflicts.
    pub fn has_file(&self, revisions: &[&str], file: &str) -> Result<bool> {
        let questions: String = revisions
            .iter()
            .map(|revision| format!("{revision}:{file}\n"))
            .collect();
        let arguments = ["cat-file", "--batch-check=%(objecttype)"];
        let answers = self.run(&arguments, questions.as_bytes())?;
        Ok(answers.lines().any(|answer| answer == "blob"))
    }

    /// Whether the tip of any branch, local or remote, has the file.
    pub fn any_branch_has(&self, file: &str) -> Result<bool> {
        let tips = self.run(&["rev-parse", "--branches", "--remotes"], b"")?;
        self.has_file(&tips.lines().collect::<Vec<_>>(), file)
    }

    /// What `git ls-files` lists in a folder, with these options.
    pub fn files_in(&self, folder: &str, options: &[&str]) -> Result<BTreeSet<String>> {
        let folder = format!(":(literal){folder}");
        self.paths(&[&["ls-files", "-z"], options, &[&folder]].concat())
    }

    /// The tracked files and submodules that differ from HEAD, in the index or in the work tree.
    pub fn modified(&self) -> Result<BTreeSet<String>> {
        self.status(&["--untracked-files=no"])
    }

    /// As [`Self::uncommitted_in`], without the ignored ones.
    pub fn changed_in(&self, folder: &str) -> Result<BTreeSet<String>> {
        let folder = format!(":(literal){folder}");
        self.status(&["--untracked-files=all", "--", &folder])
    }

    /// The files in a folder that are not as HEAD has them, be they untracked or ignored.
    pub fn uncommitted_in(&self, folder: &str) -> Result<BTreeSet<String>> {
        let folder = format!(":(literal){folder}");
        self.status(&["--untracked-files=all", "--ignored", "--", &folder])
    }

    fn status(&self, options: &[&str]) -> Result<BTreeSet<String>> {
        let arguments = [&["status", "--porcelain", "-z", "--no-renames"], options].concat();
        let lines = self.paths(&arguments)?;
        let paths = lines.iter().filter_map(|line| line.get("XY ".len()..));
        Ok(paths.map(str::to_owned).collect())
    }

    /// Those of the paths that git ignores; a tracked file never is. A path outside this work tree
    /// is an error.
    pub fn ignored(&self, paths: impl Iterator<Item = String>) -> Result<BTreeSet<String>> {
        let paths: String = paths.map(|path| path + "\0").collect();
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        let arguments = ["check-ignore", "-z", "--stdin"];
        // 1 means that there are none.
        let listing = self.run_allowing(&[0, 1], &arguments, paths.as_bytes())?;
        Ok(split_paths(&listing))
    }

    /// An entry's content after the filters that a checkout would run.
    pub fn as_checked_out(&self, file: &str, entry: &Entry) -> io::Result<Vec<u8>> {
        let path = format!("--path={file}");
        let child = self.spawn(&["cat-file", "--filters", &path, &entry.object]);
        let output = feed(
            child.map_err(|problem| io::Error::other(problem.cause))?,
            b"",
        )?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(io::Error::other("git's filter for it failed")),
        }
    }

    pub fn objects(&self) -> Result<Objects> {
        self.spawn(&["cat-file", "--batch"]).map(Objects)
    }

    fn spawn(&self, arguments: &[&str]) -> Result<Child> {
        let mut command = Command::new("git");
        for variable in PATH_VARIABLES {
            command.env_remove(variable);
        }
        if let Some(index) = &self.index {
            command.env("GIT_INDEX_FILE", index);
        }
        command
            // Or `git status` would lock the index, and a command of the user's could fail.
            .env("GIT_OPTIONAL_LOCKS", "0")
            .args(arguments)
            .current_dir(&self.top)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| cannot_run(&error))
    }
}

impl Entry {
    /// Whether it is the empty file, by the start of its id in SHA-1 or in SHA-256.
    pub fn is_empty(&self) -> bool {
        self.object.starts_with("e69de29bb2d1d643") || self.object.starts_with("473a0f4c3be8a936")
    }

    /// A line of `ls-tree` or of `ls-files --stage`.
    fn parse(line: &str) -> Option<(String, Self)> {
        let (fields, path) = line.split_once('\t')?;
        let (mode, rest) = fields.split_once(' ')?;
        let (object, is_unmerged) = match rest.split_once(' ')? {
            ("blob" | "commit" | "tree", object) => (object, false),
            (object, stage) => (object, stage != "0"),
        };
        let sort = match mode {
            "120000" => EntrySort::Link,
            "160000" => EntrySort::Submodule,
            _ => EntrySort::File,
        };
        let entry = Self {
            sort,
            object: object.to_owned(),
            is_unmerged,
        };
        Some((path.to_owned(), entry))
    }
}

fn top_of(folder: &Path) -> Option<&Path> {
    let mut folders = folder.ancestors();
    folders.find(|folder| folder.join(".git").exists())
}

/// Writes from a thread, since git may fill its output before it has read all its input.
fn feed(mut child: Child, input: &[u8]) -> io::Result<Output> {
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })
}

fn split_paths(listing: &str) -> BTreeSet<String> {
    listing.split_terminator('\0').map(str::to_owned).collect()
}

fn unknown_commit(name: &str) -> Problem {
    Problem::new(
        format!("git knows no commit `{name}`"),
        "check the name; in a shallow clone, fetch it first",
    )
}

fn cannot_run(error: &io::Error) -> Problem {
    Problem::new(
        format!("cannot run git: {error}"),
        "install git, and put it on the PATH",
    )
}

/// One process that reads objects, since a project may have thousands of manifests.
pub struct Objects(Child);

impl Objects {
    /// At most `limit` bytes of the object.
    pub fn read(&mut self, object: &str, limit: u64) -> io::Result<Vec<u8>> {
        let (Some(stdin), Some(stdout)) = (&mut self.0.stdin, &mut self.0.stdout) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        stdin.write_all(format!("{object}\n").as_bytes())?;
        let mut answer = BufReader::new(stdout);
        let size = read_size(&mut answer)?;
        let wanted = size.min(limit);
        let mut bytes = Vec::new();
        answer.by_ref().take(wanted).read_to_end(&mut bytes)?;
        // A line end follows the content.
        io::copy(&mut answer.take(size - wanted + 1), &mut io::sink())?;
        Ok(bytes)
    }
}

/// From the line `OBJECT TYPE SIZE`.
fn read_size(answer: &mut impl BufRead) -> io::Result<u64> {
    let mut header = String::new();
    answer.read_line(&mut header)?;
    let size = header.split_whitespace().next_back().unwrap_or_default();
    size.parse()
        .map_err(|_| io::Error::other("git does not have its content"))
}

impl Drop for Objects {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.wait();
    }
}
