//! A repository to measure on, and the commands that run in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::floor;
use crate::monorepo::{self, Service};
use crate::timing::time_command;

pub const GRAPH: &str = ".forge/graph.json";

/// A repository in a temporary folder, with a HOME of its own. Beside it is its twin: a project
/// that has the same graph as one JSON file.
pub struct Checkout {
    folder: tempfile::TempDir,
    program: String,
}

impl Checkout {
    pub fn new(program: &str) -> Self {
        let checkout = Self {
            folder: tempfile::tempdir().unwrap(),
            program: program.to_owned(),
        };
        fs::create_dir(checkout.root()).unwrap();
        checkout
    }

    pub fn generated(program: &str, services: &[Service], files: usize) -> Self {
        println!("\n{} services in {files} files", services.len());
        let checkout = Self::new(program);
        monorepo::generate(&checkout.root(), services, files);
        checkout.git(&["init"]);
        checkout.commit();
        checkout
    }

    /// With no cache and no folder.
    pub fn first_build(&self) -> f64 {
        // Kept, since deleting files slows the writes that follow.
        let apart = tempfile::tempdir_in(self.folder.path()).unwrap().keep();
        let _ = fs::rename(self.root().join(".forge/context"), apart.join("context"));
        let _ = Command::new("sync").status();
        let mut build = self.forge(&["build"]);
        build.env("XDG_CACHE_HOME", apart.join("cache"));
        time_command(build)
    }

    pub fn code_files(&self) -> Vec<PathBuf> {
        let listing = self.output(self.command("git", &["ls-files", "-z"]));
        let files = listing.split('\0').map(|file| self.root().join(file));
        files
            .filter(|file| floor::grammar(file).is_some())
            .collect()
    }

    pub fn graph(&self) -> String {
        self.output(self.forge(&["map", "-f", "json"]))
    }

    pub fn write_twin(&self, graph: &str) {
        monorepo::write(&self.path("twin"), GRAPH, graph);
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", "Change"]);
    }

    pub fn git(&self, arguments: &[&str]) {
        let settings = [
            "user.name=forge",
            "user.email=forge@example.invalid",
            "gc.auto=0",
            "core.compression=0",
        ];
        let settings = settings.into_iter().flat_map(|setting| ["-c", setting]);
        time_command(self.command(
            "git",
            &Vec::from_iter(settings.chain(arguments.iter().copied())),
        ));
    }

    pub fn forge(&self, arguments: &[&str]) -> Command {
        self.command(&self.program, arguments)
    }

    pub fn twin(&self, arguments: &[&str]) -> Command {
        let mut command = self.forge(arguments);
        command.current_dir(self.path("twin"));
        command
    }

    pub fn output(&self, mut command: Command) -> String {
        let output = command.stdout(Stdio::piped()).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.root());
        command.env("HOME", self.path("home"));
        command.env("XDG_STATE_HOME", self.path("state"));
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    pub fn root(&self) -> PathBuf {
        self.path("repository")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }
}
