//! The same random git operations in two repositories: one with the daemon and the hook, and one
//! without forge. Each succeeds in both or in neither, and the user's files stay equal.
//!
//! Edits are often left uncommitted, with their pages written, when the next command comes.
//! `FORGE_SEED` picks other operations.
//!
//! There is one exception, which docs/git.md explains. Git may not know a commit as applied before
//! if its copy has other pages, and a rebase may stop on its sources. The user then skips it.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;

use crate::harness::*;

const SEED: u64 = 1;
const OPERATIONS: usize = 200;
const MOST_SKIPPED_COPIES: usize = 3;
const LINKED_SERVICES: usize = 6;
/// The services that are changed on some branches and removed on another.
const MORTAL_SERVICES: usize = 4;

/// Something that the user does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Move {
    Commit,
    Checkout,
    VisitOldBranch,
    Merge,
    Rebase,
    Stash,
    Pop,
    Reset,
    Bisect,
    Worktree,
}

const MOVES: [Move; 10] = [
    Move::Commit,
    Move::Checkout,
    Move::VisitOldBranch,
    Move::Merge,
    Move::Rebase,
    Move::Stash,
    Move::Pop,
    Move::Reset,
    Move::Bisect,
    Move::Worktree,
];

/// The two repositories.
struct Twins {
    with_forge: Project,
    plain: Project,
    random: Rng,
    branches: Vec<String>,
    /// Counts edits and commands, which makes each edit and each commit's time its own.
    clock: usize,
    /// How many of the mortal services have been removed.
    removed: usize,
    /// How often a rebase stopped on a commit that was applied before.
    skipped_copies: usize,
    /// How often each command succeeded although generated files were changed.
    with_changed_pages: BTreeMap<String, usize>,
}

#[test]
fn no_operation_fails_that_would_succeed_without_forge_and_no_edit_is_lost() {
    let seed = std::env::var("FORGE_SEED").map_or(SEED, |seed| seed.parse().unwrap());
    let mut twins = Twins::new(seed);
    let _daemon = twins.with_forge.watch("");
    let mut successes: BTreeMap<Move, usize> = BTreeMap::new();
    for _ in 0..OPERATIONS {
        let next = twins.random.choice(MOVES).unwrap();
        if twins.make(next) {
            *successes.entry(next).or_default() += 1;
        }
        if matches!(next, Move::Checkout | Move::Pop | Move::Reset) {
            twins.await_pages_of_edits();
        }
        for folder in ["graph", "notes"] {
            assert_same(&twins.with_forge.files(folder), &twins.plain.files(folder));
        }
    }
    println!("copies skipped: {}", twins.skipped_copies);
    if seed == SEED {
        assert_covers_enough(&twins, &successes);
    }
}

/// Each kind of operation has succeeded often enough, also while pages were changed.
fn assert_covers_enough(twins: &Twins, successes: &BTreeMap<Move, usize>) {
    let are_tried = MOVES.iter().all(|kind| successes.get(kind) >= Some(&5));
    assert!(are_tried, "{successes:?}");
    for command in [
        "checkout",
        "stash -q",
        "stash pop",
        "merge",
        "rebase",
        "bisect start",
    ] {
        let counts = twins.with_changed_pages.iter();
        let of_command = counts.filter(|(line, _)| line.starts_with(command));
        let count: usize = of_command.map(|(_, count)| count).sum();
        assert!(count >= 3, "{command}: {:?}", twins.with_changed_pages);
    }
}

impl Twins {
    fn new(seed: u64) -> Self {
        let twins = Self {
            with_forge: Project::new(),
            plain: Project::new(),
            random: Rng::with_seed(seed),
            branches: ["main", "one", "two"].map(String::from).into(),
            clock: 0,
            removed: 0,
            skipped_copies: 0,
            with_changed_pages: BTreeMap::new(),
        };
        for project in twins.both() {
            for n in 0..LINKED_SERVICES {
                project.write(&format!("graph/s{n}.toml"), format!("[service.s{n}]\n"));
            }
            for n in 0..MORTAL_SERVICES {
                project.write(&format!("graph/m{n}.toml"), format!("[service.m{n}]\n"));
            }
            let config = "graph.sources = 'graph'\noutput.formats = 'md'\n";
            project.write("forge.toml", config);
            project.commit();
            project.git("branch old");
        }
        twins.with_forge.ok("install hook");
        for project in twins.both() {
            project.write("notes/first", "");
            project.commit();
            for line in ["tag adopted", "branch one", "branch two"] {
                project.git(line);
            }
        }
        twins
    }

    fn both(&self) -> [&Project; 2] {
        [&self.with_forge, &self.plain]
    }

    /// Whether it succeeded.
    fn make(&mut self, next: Move) -> bool {
        let branch = self.random.choice(&self.branches).unwrap().clone();
        if matches!(next, Move::Commit | Move::Stash) || self.random.bool() {
            self.edit();
        }
        match next {
            Move::Commit => self.commit(),
            Move::Checkout => self.git(&format!("checkout -q {branch}")),
            Move::VisitOldBranch => self.git("checkout -q old") && self.git("checkout -q -"),
            Move::Merge => self.git_or_abort("merge", &branch),
            Move::Rebase => self.git_or_abort("rebase", &branch),
            Move::Stash if self.random.bool() => self.git("stash -q"),
            Move::Stash => self.git("stash -q -u"),
            Move::Pop => self.pop(),
            Move::Reset => self.reset(),
            Move::Bisect => self.bisect(),
            Move::Worktree => self.work_in_another_tree(),
        }
    }

    fn edit(&mut self) {
        self.clock += 1;
        let caller = self.random.usize(1..LINKED_SERVICES);
        let callee = self.random.usize(..caller);
        // Later files win. Only edits to the first service's own file can conflict.
        let new_file = format!("x{:05}", self.clock);
        match self.random.u8(..8) {
            0 => self.write_note(),
            1 => self.save_service("s0", "s0", "[]"),
            2 => self.save_service(&new_file, &new_file, "[]"),
            3 => self.save_service(&new_file, &format!("m{}", self.removed), "[]"),
            _ => self.save_service(&new_file, &format!("s{caller}"), &format!("'s{callee}'")),
        }
    }

    fn write_note(&mut self) {
        self.clock += 1;
        for project in self.both() {
            project.write(&format!("notes/{}", self.clock), "A note\n");
        }
    }

    /// Returns when the daemon has written the pages.
    fn save_service(&self, file: &str, name: &str, calls: &str) {
        let owner = format!("team-{}", self.clock);
        let graph = format!("[service.{name}]\ncalls = {calls}\nowner = '{owner}'\n");
        for project in self.both() {
            project.save(&format!("graph/{file}.toml"), &graph);
        }
        let folder = self.with_forge.path(CONTEXT);
        wait_for("the page", || {
            fs::read_to_string(folder.join(format!("{name}.md")))
                .is_ok_and(|page| page.contains(&owner))
        });
        // The daemon holds this lock until its pass is over.
        fs::File::open(folder).unwrap().lock().unwrap();
    }

    fn commit(&mut self) -> bool {
        let mortal = format!("graph/m{}.toml", self.removed);
        if self.plain.has(&mortal) && self.random.u8(..3) == 0 {
            self.removed += 1;
            assert!(self.git(&format!("rm -q {mortal}")));
        }
        self.git("add -A graph notes") && self.git("commit -q -m change")
    }

    fn git_or_abort(&mut self, command: &str, branch: &str) -> bool {
        let is_done = self.git(&format!("{command} -q {branch}"));
        if !is_done {
            self.git(&format!("{command} --abort"));
        }
        is_done
    }

    fn pop(&mut self) -> bool {
        let is_done = self.git("stash pop -q");
        if !is_done {
            self.git("reset -q --hard");
            self.git("stash drop -q");
        }
        is_done
    }

    fn reset(&mut self) -> bool {
        let mut target = "HEAD~1";
        if self.plain.git("rev-list adopted..HEAD").is_empty() || self.random.bool() {
            target = "HEAD";
        }
        self.git(&format!("reset -q --hard {target}"))
    }

    fn bisect(&mut self) -> bool {
        let is_done = self.git("bisect start HEAD old") && self.git("bisect run false");
        self.git("bisect reset") && is_done
    }

    fn work_in_another_tree(&mut self) -> bool {
        let branch = format!("tree{}", self.clock);
        assert!(self.git(&format!("worktree add -q -b {branch} ../tree")));
        for project in self.both() {
            let graph = "[service.s5]\ncalls = 's0'\n";
            project.write(&format!("../tree/graph/{branch}.toml"), graph);
        }
        self.branches.push(branch);
        self.git("-C ../tree add -A")
            && self.git("-C ../tree commit -q -m change")
            && self.git("worktree remove ../tree")
    }

    /// Whether it succeeded, which must be the same in both.
    fn git(&mut self, line: &str) -> bool {
        self.clock += 1;
        let status = format!("--no-optional-locks status --porcelain {CONTEXT}");
        let has_changed_pages = !self.with_forge.git(&status).is_empty();
        let mut with_forge = self.run_in(&self.with_forge, line);
        while with_forge.code != 0 && line.starts_with("rebase -q") && self.has_stopped_on_copy() {
            self.skipped_copies += 1;
            assert!(self.skipped_copies <= MOST_SKIPPED_COPIES, "{with_forge:?}");
            with_forge = self.run_in(&self.with_forge, "rebase --skip");
        }
        let plain = self.run_in(&self.plain, line);
        assert_eq!(
            with_forge.code == 0,
            plain.code == 0,
            "git {line}\nwith forge: {with_forge:?}\nwithout: {plain:?}"
        );
        if has_changed_pages && plain.code == 0 {
            *self.with_changed_pages.entry(line.to_owned()).or_default() += 1;
        }
        plain.code == 0
    }

    fn run_in(&self, project: &Project, line: &str) -> Run {
        let date = format!("{} +0000", 2_000_000_000 + self.clock);
        let mut git = project.command("git");
        run(git.args(words(line)).env("GIT_COMMITTER_DATE", date))
    }

    /// Whether the rebase has stopped on no page, and at a commit that the new base has already,
    /// apart from its pages.
    fn has_stopped_on_copy(&self) -> bool {
        let project = &self.with_forge;
        if !project.has(".git/rebase-merge") {
            return false;
        }
        let page_conflicts = project.git(&format!("ls-files --unmerged {CONTEXT}"));
        let marks = project.git(&format!(
            "rev-list --cherry-mark --full-history {}...{} -- :!{CONTEXT}",
            project.read(".git/rebase-merge/onto").trim(),
            project.read(".git/rebase-merge/orig-head").trim(),
        ));
        let stopped = project.git("rev-parse REBASE_HEAD");
        page_conflicts.is_empty() && marks.contains(&format!("={stopped}"))
    }

    fn has_edited_sources(&self) -> bool {
        !self.plain.git("status --porcelain graph").is_empty()
    }

    /// Edited sources must get their pages. After anything else, the next command comes at once.
    fn await_pages_of_edits(&self) {
        if self.has_edited_sources() {
            wait_for("fresh pages", || self.with_forge.forge("check").code == 0);
        }
    }
}
