//! The same random git operations in two repositories: one with the daemon and the hook, and one
//! without forge. The user's files stay equal, byte for byte, on disk and in git.
//!
//! Each operation succeeds in both or in neither, once the user has done what docs/git.md says when
//! git stops on a page. Edits are often left uncommitted, with their pages written, when the next
//! command comes. `FORGE_SEED` picks other operations.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;

use crate::harness::*;
use crate::merging::follow_advice;

const SEED: u64 = 1;
const OPERATIONS: usize = 110;
const SCRIPT: &str = "notes/run.bat";
const SCRIPT_LINES: usize = 60;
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
    Pick,
    Revert,
    PickRevertAndRebase,
}

const MOVES: [Move; 15] = [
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
    Move::Pick,
    Move::Revert,
    Move::PickRevertAndRebase,
    Move::PickRevertAndRebase,
    Move::Commit,
];

/// The two repositories.
struct Twins {
    with_forge: Project,
    plain: Project,
    random: Rng,
    /// What the user's editor writes.
    line_end: &'static str,
    branches: Vec<String>,
    /// Counts edits and commands, which makes each edit and each commit's time its own.
    clock: usize,
    /// How many of the mortal services have been removed.
    removed: usize,
    /// How often the check before a rebase refused it.
    refusals: usize,
    /// How often each command succeeded although generated files were changed.
    with_changed_pages: BTreeMap<String, usize>,
}

#[test]
fn the_users_files_are_as_without_forge_where_git_checks_out_crlf() {
    compare_twins("true", "\r\n");
}

#[test]
fn the_users_files_are_as_without_forge_where_git_checks_out_what_it_stores() {
    compare_twins("input", "\n");
}

fn compare_twins(autocrlf: &str, line_end: &'static str) {
    let seed = std::env::var("FORGE_SEED").map_or(SEED, |seed| seed.parse().unwrap());
    let mut twins = Twins::new(seed + line_end.len() as u64, autocrlf, line_end);
    let _daemon = twins.with_forge.watch("");
    let mut successes: BTreeMap<Move, usize> = BTreeMap::new();
    for count in 0.. {
        if count >= OPERATIONS && covers_enough(&twins, &successes) {
            break;
        }
        assert!(
            count < OPERATIONS * 4,
            "too little was covered: {successes:?}"
        );
        let next = twins.random.choice(MOVES).unwrap();
        let is_done = twins.make(next);
        if is_done {
            *successes.entry(next).or_default() += 1;
        }
        if is_done && matches!(next, Move::Checkout | Move::Pop) {
            twins.await_pages_of_edits();
        }
        for folder in ["graph", "notes"] {
            assert_same(&twins.with_forge.files(folder), &twins.plain.files(folder));
        }
        let [stored, expected] = twins.both().map(|own| own.git("ls-files -s graph notes"));
        assert_eq!(stored, expected, "after {next:?}");
    }
}

/// Whether each kind of operation has succeeded often enough, also while pages were changed.
fn covers_enough(twins: &Twins, successes: &BTreeMap<Move, usize>) -> bool {
    let met_changed_pages = |command: &&str| {
        twins
            .with_changed_pages
            .keys()
            .any(|line| line.starts_with(command))
    };
    MOVES.iter().all(|kind| successes.get(kind) >= Some(&2))
        && twins.refusals >= 1
        && ["checkout", "stash -q", "merge", "cherry-pick"]
            .iter()
            .all(met_changed_pages)
}

impl Twins {
    fn new(seed: u64, autocrlf: &str, line_end: &'static str) -> Self {
        let twins = Self {
            with_forge: Project::new(),
            plain: Project::new(),
            random: Rng::with_seed(seed),
            branches: ["main", "one", "two"].map(String::from).into(),
            line_end,
            clock: 0,
            removed: 0,
            refusals: 0,
            with_changed_pages: BTreeMap::new(),
        };
        for project in twins.both() {
            for n in 0..LINKED_SERVICES {
                project.write(
                    &format!("graph/s{n}.toml"),
                    format!("[service.s{n}]{line_end}"),
                );
            }
            for n in 0..MORTAL_SERVICES {
                project.write(
                    &format!("graph/m{n}.toml"),
                    format!("[service.m{n}]{line_end}"),
                );
            }
            let config = "graph.sources = 'graph'\noutput.formats = 'md'\n";
            project.write("forge.toml", config);
            let lines = (0..SCRIPT_LINES).map(|n| format!("line {n}\r\n"));
            project.write(SCRIPT, lines.collect::<String>());
            project.git("init -q");
            project.git(&format!("add {SCRIPT}"));
            project.git(&format!("config core.autocrlf {autocrlf}"));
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
        if matches!(next, Move::Commit | Move::Stash | Move::Pop) || self.random.bool() {
            self.edit();
        }
        match next {
            Move::Commit => self.commit(),
            Move::Checkout => self.git(&format!("checkout -q {branch}")),
            Move::VisitOldBranch => self.git("checkout -q old") && self.git("checkout -q -"),
            Move::Merge => self.git_or_abort("merge", &branch),
            Move::Rebase if self.random.bool() => {
                self.commit() && self.git_or_abort("rebase", &branch)
            }
            Move::Rebase => self.git_or_abort("rebase", &branch),
            Move::Stash if self.random.bool() => self.git("stash -q"),
            Move::Stash => self.git("stash -q -u"),
            Move::Pop => self.pop(),
            Move::Reset => self.reset(),
            Move::Bisect => self.bisect(),
            Move::Worktree => self.work_in_another_tree(),
            Move::Pick => self.replay("cherry-pick", &branch),
            Move::Revert => self.replay("revert", "HEAD"),
            Move::PickRevertAndRebase => self.pick_revert_and_rebase(&branch),
        }
    }

    fn edit(&mut self) {
        self.clock += 1;
        let caller = self.random.usize(1..LINKED_SERVICES);
        let callee = self.random.usize(..caller);
        // Later files win. Only edits to the first service's own file can conflict.
        let new_file = format!("x{:05}", self.clock);
        match self.random.u8(..10) {
            8 | 9 => self.edit_script(),
            0 => self.write_note(),
            1 => self.save_service("s0", "s0", "[]"),
            2 => self.save_service(&new_file, &new_file, "[]"),
            3 => self.save_service(&new_file, &format!("m{}", self.removed), "[]"),
            _ => self.save_service(&new_file, &format!("s{caller}"), &format!("'s{callee}'")),
        }
    }

    /// Changes one line of a file that git stores with CRLF.
    fn edit_script(&mut self) {
        let line = format!("line {}\r", self.random.usize(..SCRIPT_LINES));
        for project in self.both() {
            let edited = format!("edit {}\r", self.clock);
            project.write(SCRIPT, project.read(SCRIPT).replace(&line, &edited));
        }
    }

    fn write_note(&mut self) {
        self.clock += 1;
        for project in self.both() {
            project.write(
                &format!("notes/{}", self.clock),
                format!("A note{}", self.line_end),
            );
        }
    }

    /// Returns when the daemon has written the pages.
    fn save_service(&self, file: &str, name: &str, calls: &str) {
        let owner = format!("team-{}", self.clock);
        let graph = format!("[service.{name}]\ncalls = {calls}\nowner = '{owner}'\n");
        for project in self.both() {
            project.save(
                &format!("graph/{file}.toml"),
                &graph.replace('\n', self.line_end),
            );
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
        self.git("add -A graph notes") && self.git(&format!("commit -q -m c{}c", self.clock))
    }

    fn git_or_abort(&mut self, command: &str, branch: &str) -> bool {
        let is_done = self.git(&format!("{command} -q {branch}"));
        if !is_done {
            self.git(&format!("{command} --abort"));
        }
        is_done
    }

    /// Picks or reverts the newest commit of a branch. The twins know it by its message, since
    /// the one with forge may have further commits with nothing but pages.
    fn replay(&mut self, command: &str, branch: &str) -> bool {
        let newest = format!("log -1 --no-merges --format=%s adopted..{branch}");
        let subject = self.plain.git(&newest);
        if !subject.starts_with('c') {
            return false;
        }
        for project in self.both() {
            let grep = format!("--grep=^{}", subject.trim());
            let found = project.git(&format!(
                "log -1 --format=%H {grep} {branch} -- graph notes"
            ));
            project.git(&format!("update-ref refs/chosen {}", found.trim()));
        }
        let is_done = self.git(&format!("{command} --no-edit refs/chosen"));
        if !is_done {
            self.git(&format!("{command} --abort"));
        }
        is_done
    }

    /// A commit that another branch has taken and undone must not come back.
    fn pick_revert_and_rebase(&mut self, other: &str) -> bool {
        let own = self.plain.git("branch --show-current").trim().to_owned();
        self.edit();
        self.commit()
            && self.git(&format!("checkout -q {other}"))
            && self.replay("cherry-pick", &own)
            && self.replay("revert", "HEAD")
            && self.git(&format!("checkout -q {own}"))
            && self.git_or_abort("rebase", other)
    }

    fn pop(&mut self) -> bool {
        if self.plain.git("stash list").is_empty() {
            self.git("stash -q -u");
        }
        let is_done = self.git("stash pop -q");
        if !is_done {
            self.git("reset -q --hard");
            self.git("stash drop -q");
        }
        is_done
    }

    fn reset(&mut self) -> bool {
        let target = self.random.choice(["HEAD", "HEAD", "main"]).unwrap();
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
            let graph = "[service.s5]\ncalls = 's0'\n".replace('\n', self.line_end);
            project.write(&format!("../tree/graph/{branch}.toml"), graph);
        }
        self.branches.push(branch);
        self.git("-C ../tree add -A")
            && self.git(&format!("-C ../tree commit -q -m c{}c", self.clock))
            && self.git("worktree remove ../tree")
    }

    /// Whether it succeeded, which must be the same in both.
    fn git(&mut self, line: &str) -> bool {
        self.clock += 1;
        let status = format!("--no-optional-locks status --porcelain {CONTEXT}");
        let has_changed_pages = !self.with_forge.git(&status).is_empty();
        // A stash of nothing but pages would put the two lists of stashes out of step.
        if line.starts_with("stash -q") && self.plain.git("diff HEAD").is_empty() {
            self.with_forge.ok("restore");
        }
        let plain = self.run_in(&self.plain, line);
        let mut with_forge = self.run_in(&self.with_forge, line);
        for _ in 0..OPERATIONS {
            match self.mend(line, &with_forge) {
                Some(next) => with_forge = next,
                None => break,
            }
        }
        // A pick that changes nothing of the user's may still change pages.
        let is_empty = plain.code != 0 && plain.out.contains("On branch");
        if is_empty && ["cherry-pick", "revert"].contains(&words(line)[0]) {
            for project in self.both() {
                project.try_git(&format!("{} --quit", words(line)[0]));
            }
            return true;
        }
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

    /// Does what docs/git.md says, if git has stopped on a page. Gives git's next answer.
    fn mend(&mut self, line: &str, stop: &Run) -> Option<Run> {
        let project = &self.with_forge;
        let command = words(line)[0];
        let is_about_pages = stop.out.contains(CONTEXT) || stop.err.contains(CONTEXT);
        let is_refusal = stop.err.contains("would apply it again");
        if stop.code == 0 || !is_about_pages && !is_refusal && !stop.err.contains("unstaged") {
            return None;
        }
        if is_refusal {
            self.refusals += 1;
            project.ok("restore");
            return Some(follow_advice(project, stop));
        }
        let conflicts = project.git("diff --name-only --diff-filter=U");
        let has_stopped = !conflicts.is_empty();
        if !conflicts.lines().all(|file| file.starts_with(CONTEXT)) {
            return None;
        }
        if project.ok("restore").starts_with("restored 0 ") && !has_stopped {
            return None;
        }
        let next = match command {
            "stash" if has_stopped || stop.err.contains("already exists") => "stash drop -q".into(),
            _ if has_stopped => format!("-c core.editor=true {command} --continue"),
            _ => line.to_owned(),
        };
        Some(self.run_in(project, &next))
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
