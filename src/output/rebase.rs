//! The check before a rebase.
//!
//! A rebase drops each commit whose patch the upstream has already. Generated files are part of
//! that patch, so git may not know a copy that has other pages, and would apply the commit again.
//! That brings back a change that was reverted since, or stops on the user's own files.

use std::collections::{BTreeMap, BTreeSet};

use super::tracking::output_folders;
use crate::os::activity;
use crate::os::git::Git;
use crate::problem::{Problem, Result};
use crate::project::Project;
use crate::render::is_generated;
use crate::text::{self, path};

/// With these options git drops no copy, whatever its pages are.
const REAPPLYING: [&str; 3] = ["--reapply-cherry-picks", "--keep-base", "--root"];

/// A rebase that is about to start.
pub struct Rebase {
    git: Git,
    folders: BTreeSet<String>,
    upstream: String,
    branch: String,
    /// The words after `git rebase`.
    arguments: Vec<String>,
}

/// A commit of the branch.
struct Pick {
    commit: String,
    /// The upstream has a commit with the same patch.
    is_copy: bool,
}

/// What applying a commit gives.
struct Applied {
    tree: String,
    conflicts: Vec<String>,
}

impl Rebase {
    /// From the arguments of the `pre-rebase` hook, which say nothing of options such as `--onto`.
    pub fn new(project: &Project, upstream: String, branch: Option<String>) -> Result<Self> {
        let git = Git::required(&project.root)?;
        let given = || std::iter::once(upstream.clone()).chain(branch.clone());
        Ok(Self {
            folders: output_folders(&git, project)?,
            arguments: activity::arguments_of_rebase().unwrap_or_else(|| given().collect()),
            branch: branch.unwrap_or_else(|| "HEAD".to_owned()),
            upstream,
            git,
        })
    }

    /// Why the rebase must not start, if it would leave the user's files other than without forge.
    pub fn objection(&self) -> Result<Option<Problem>> {
        if self.reapplies_copies() {
            return Ok(None);
        }
        let pages = self.generated_paths()?;
        if pages.is_empty() {
            return Ok(None);
        }
        let without_pages = self.picks(&pages)?.into_iter().filter(|pick| pick.is_copy);
        let copies: BTreeSet<String> = without_pages.map(|pick| pick.commit).collect();
        if copies.is_empty() {
            return Ok(None);
        }
        let replayed = self.picks(&[])?.into_iter().filter(|pick| !pick.is_copy);
        let replayed: Vec<String> = replayed.map(|pick| pick.commit).collect();
        let missed = Vec::from_iter(replayed.iter().filter(|commit| copies.contains(*commit)));
        // A git from before 2.38 cannot try a merge, and then the rebase is taken to do harm.
        if missed.is_empty() || self.does_harm(&replayed, &copies, &pages) == Ok(false) {
            return Ok(None);
        }
        self.problem(&missed).map(Some)
    }

    fn reapplies_copies(&self) -> bool {
        let has = |option: &str| self.arguments.iter().any(|word| word == option);
        REAPPLYING.into_iter().any(has) && !has("--no-reapply-cherry-picks")
    }

    fn range(&self) -> String {
        format!("{}...{}", self.upstream, self.branch)
    }

    /// The generated files that either side changed. A folder stands for its files unless a
    /// person's file in it changed too, since git is slow with thousands of paths.
    fn generated_paths(&self) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for folder in &self.folders {
            let files = self.changed_in(folder)?;
            if !files.is_empty() && files.values().all(|is_generated| *is_generated) {
                paths.push(folder.clone());
            } else {
                let generated = files.into_iter().filter(|(_, is_generated)| *is_generated);
                paths.extend(generated.map(|(file, _)| file));
            }
        }
        Ok(paths)
    }

    /// Each file of a folder that either side changed, with whether it is generated.
    fn changed_in(&self, folder: &str) -> Result<BTreeMap<String, bool>> {
        let log = ["log", "--full-history", "--no-merges", "--no-renames"];
        let form = [
            "--no-show-signature",
            "--raw",
            "--no-abbrev",
            "-z",
            "--format=",
        ];
        let scope = [&self.range(), "--", &format!(":(literal){folder}")];
        let listing = self.git.run(&[&log[..], &form, &scope].concat(), b"")?;
        let fields: Vec<&str> = listing.split_terminator('\0').collect();
        let mut objects = self.git.objects()?;
        let mut files = BTreeMap::new();
        for [change, file] in fields.as_chunks().0 {
            // A change is `:MODE MODE OLD NEW STATUS`, and one of its objects may be zeros.
            files.entry((*file).to_owned()).or_insert_with(|| {
                let versions = change.split(' ').skip(2).take(2);
                let mut contents = versions.filter_map(|id| objects.read(id, u64::MAX).ok());
                contents.any(|content| is_generated(path::name(file), &content))
            });
        }
        Ok(files)
    }

    /// The branch's commits in the order of the rebase, judged without these paths.
    fn picks(&self, excluded: &[String]) -> Result<Vec<Pick>> {
        let mut input = format!("{}\n--\n", self.range());
        for path in excluded {
            input += &format!(":(literal,exclude){path}\n");
        }
        let choice = ["rev-list", "--cherry-mark", "--right-only", "--no-merges"];
        let order = ["--full-history", "--topo-order", "--reverse", "--stdin"];
        let listing = self.git.run(&[choice, order].concat(), input.as_bytes())?;
        let picks = listing.lines().map(|line| Pick {
            commit: line.trim_start_matches(['=', '+', '>']).to_owned(),
            is_copy: line.starts_with('='),
        });
        Ok(picks.collect())
    }

    /// Replays the commits without a work tree, to see whether any copy changes a user's file.
    fn does_harm(
        &self,
        replayed: &[String],
        copies: &BTreeSet<String>,
        pages: &[String],
    ) -> Result<bool> {
        let is_users = |file: &String| !pages.iter().any(|page| path::is_within(file, page));
        let last_copy = replayed.iter().rposition(|commit| copies.contains(commit));
        let mut tree = format!("{}^{{tree}}", self.new_base()?);
        for commit in &replayed[..last_copy.map_or(0, |last| last + 1)] {
            let applied = self.apply(commit, &tree)?;
            if !copies.contains(commit) {
                tree = applied.tree;
                continue;
            }
            let diff = ["diff-tree", "-r", "-z", "--name-only", &tree, &applied.tree];
            let changed = self.git.paths(&diff)?;
            if changed.iter().chain(&applied.conflicts).any(is_users) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn new_base(&self) -> Result<String> {
        let mut words = self.arguments.iter().map(String::as_str);
        let mut onto = None;
        while let Some(word) = words.next() {
            onto = match word {
                "--onto" => words.next(),
                _ => word.strip_prefix("--onto=").or(onto),
            };
        }
        Ok(self.git.range(onto.unwrap_or(&self.upstream))?.base)
    }

    /// A commit of the tree on the pick's own parent makes that parent the base of the merge.
    fn apply(&self, commit: &str, tree: &str) -> Result<Applied> {
        let parent = format!("{commit}^");
        let make = ["commit-tree", "-m", "trial", "-p", &parent, tree];
        let ours = self.git.run_anonymously(&make)?;
        let merge = ["merge-tree", "--write-tree", "--name-only", "--no-messages"];
        let arguments = [&merge[..], &["-z", ours.trim(), commit]].concat();
        // 1 means that there are conflicts.
        let answer = self.git.run_allowing(&[0, 1], &arguments, b"")?;
        let mut fields = answer.split_terminator('\0').map(str::to_owned);
        Ok(Applied {
            tree: fields.next().unwrap_or_default(),
            conflicts: fields.collect(),
        })
    }

    fn problem(&self, missed: &[&String]) -> Result<Problem> {
        let mut named = Vec::new();
        let mut editor = String::from("sed -i.old");
        for commit in missed {
            let show = [
                "show",
                "-s",
                "--no-show-signature",
                "--format=%h %s",
                commit,
            ];
            let line = self.git.line(&show)?;
            let (id, subject) = line.split_once(' ').unwrap_or((&line, ""));
            named.push(format!("{id} ({})", text::clean(subject)));
            editor += &format!(" -e 's/^[a-z]* {id}/drop {id}/'");
        }
        let cause = format!(
            "{} has {} already, but with other generated files, so git would apply it again",
            text::clean(&self.upstream),
            text::in_prose(&named),
        );
        let arguments = self.arguments.iter().map(|word| text::shell_word(word));
        let hint = format!(
            "to rebase without it, run `git -c sequence.editor=\"{editor}\" \
            rebase --no-verify -i --empty=drop {}`",
            Vec::from_iter(arguments).join(" ")
        );
        Ok(Problem::new(cause, hint))
    }
}
