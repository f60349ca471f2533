//! One graph in a temporary project.

use std::collections::{HashMap, HashSet};
use std::fs;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::floor;

pub struct Subject {
    folder: tempfile::TempDir,
    program: String,
    pub graph: PathBuf,
    pub text: String,
    pub services: usize,
    /// The id and name of the service with the most callers.
    pub busiest: (String, String),
    /// The services that do not call it.
    pub strangers: Vec<String>,
}

impl Subject {
    pub fn new(text: String, program: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let graph = folder.path().join(".forge/graph.json");
        fs::create_dir(folder.path().join(".forge")).unwrap();
        fs::write(&graph, &text).unwrap();
        let parsed: floor::Graph<'_> =
            serde_json::from_str(&text).expect("the graph must be Forge JSON");
        let mut callers: HashMap<&str, HashSet<&str>> = HashMap::new();
        let calls = parsed.edges.iter().filter(|edge| edge.kind == "CALLS");
        calls.for_each(|edge| {
            _ = callers
                .entry(&edge.target)
                .or_default()
                .insert(&edge.source)
        });
        let services: Vec<_> = parsed
            .nodes
            .iter()
            .filter(|node| node.kind == "service")
            .collect();
        let top = services
            .iter()
            .max_by_key(|node| callers.get(&*node.id).map(HashSet::len))
            .unwrap();
        let calls_top =
            |id: &str| id == top.id || callers.get(&*top.id).is_some_and(|all| all.contains(id));
        let strangers = services
            .iter()
            .map(|node| node.id.to_string())
            .filter(|id| !calls_top(id))
            .collect();
        let (busiest, services) = (
            (top.id.to_string(), top.display_name.to_string()),
            services.len(),
        );
        Self {
            folder,
            program: program.to_owned(),
            graph,
            text,
            services,
            busiest,
            strangers,
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .env("XDG_STATE_HOME", self.path(".state"));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn forge(&self, arguments: &[&str]) -> Command {
        self.command(&self.program, arguments)
    }

    pub fn files(&self, folder: &str) -> HashMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).unwrap().flatten();
        entries
            .map(|entry| {
                (
                    entry.file_name().into_string().unwrap(),
                    fs::read(entry.path()).unwrap(),
                )
            })
            .collect()
    }

    /// The graph with one more call.
    pub fn with_call(&self, source: &str, target: &str) -> String {
        let edges = self.text.rfind("\"edges\"").unwrap();
        let (before, after) = self
            .text
            .split_at(edges + self.text[edges..].find('[').unwrap() + 1);
        format!(
            "{before}{},{after}",
            json!({ "source": source, "target": target, "type": "CALLS" })
        )
    }

    /// The graph with one purpose changed, or one name if it has no purposes.
    pub fn with_field_edit(&self, random: &mut fastrand::Rng) -> String {
        let key = if self.text.contains("\"purpose\": \"") {
            "\"purpose\": \""
        } else {
            "\"display_name\": \""
        };
        let places: Vec<usize> = self
            .text
            .match_indices(key)
            .map(|(at, _)| at + key.len())
            .collect();
        let (before, after) = self.text.split_at(
            random
                .choice(places)
                .expect("the graph must be pretty-printed"),
        );
        format!("{before}Edit{} {after}", random.u32(..))
    }
}
