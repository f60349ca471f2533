//! Our reading of a Compose project against that of `docker compose config`, which lays all its
//! files over each other. `.ci/run` installs the program, and runs these.

use fastrand::Rng;
use rayon::prelude::*;

use crate::cases::Case;
use crate::fixtures;
use crate::harness::*;

/// These have overlays or projects that a plain `docker compose` does not read, and forge does.
const WIDER_CASES: [&str; 2] = ["compose: reset-spares-other-overlay", "compose: version-1"];
/// In this project, a chain of `extends` has a bare variable, then a value for it, then the bare
/// one again. Compose keeps the value, and forge takes it for unknown.
const KNOWN_DIFFERENCE: u64 = 150;
const PROGRAMS: [&str; 5] = ["web", "cart", "pay", "mail", "stock"];
const STORES: [&str; 2] = ["postgres", "redis"];
const KEYS: [&str; 4] = ["A_URL", "B_URL", "C_URL", "D_URL"];
/// The top project sets the first two; the third is set only by an included one, or by nobody.
const VARIABLES: [&str; 3] = ["ONE", "TWO", "THREE"];

/// The nodes with their kinds and folders, and the links.
fn outline(project: &Project) -> Vec<String> {
    let graph = project.json("map -f json");
    let nodes = items(&graph["nodes"]).iter();
    let mut lines: Vec<String> = nodes
        .map(|node| {
            format!(
                "{} {} {}",
                node["type"], node["name"], node["attributes"]["path"]
            )
        })
        .collect();
    lines.sort();
    [lines, project.links()].concat()
}

/// The project as one file, or why Compose is no judge of it.
fn flattened(project: &Project) -> Result<Project, String> {
    let run = run(project
        .command("docker-compose")
        .args(["--profile", "*", "config"]));
    // To Compose an unset variable is empty, and to forge it is unknown.
    if run.code != 0 || run.err.contains("variable is not set") {
        return Err(run.err);
    }
    let text = run.out.replace(project.root.to_str().unwrap(), ".");
    Ok(Project::with(&[("compose.yaml", &text)]))
}

fn difference(name: &str, project: &Project, flat: &Project) -> Option<String> {
    let ours = outline(project);
    let theirs = outline(flat);
    let only_ours: Vec<_> = ours.iter().filter(|line| !theirs.contains(line)).collect();
    let only_theirs: Vec<_> = theirs.iter().filter(|line| !ours.contains(line)).collect();
    (ours != theirs)
        .then(|| format!("{name}: only forge {only_ours:?}, only Compose {only_theirs:?}"))
}

#[test]
#[ignore = "needs docker-compose"]
fn the_fixtures_give_the_graph_of_what_compose_makes_of_them() {
    let mut projects = Vec::new();
    for case in Case::all() {
        let is_compose = case.name.starts_with("compose") || case.name.starts_with("yaml");
        if is_compose && !WIDER_CASES.contains(&case.name.as_str()) {
            projects.push((case.name.clone(), case.project()));
        }
    }
    let folders = fixtures::folders();
    let folder = folders
        .iter()
        .find(|folder| fixtures::name(folder) == "compose");
    projects.push(("the fixture".to_owned(), Project::copy_of(folder.unwrap())));
    let mut compared = 0;
    let mut differences = Vec::new();
    for (name, project) in &projects {
        match flattened(project) {
            Ok(flat) => {
                compared += 1;
                differences.extend(difference(name, project, &flat));
            }
            Err(why) => println!("not compared: {name}: {}", why.trim()),
        }
    }
    println!("compared {compared} of {}", projects.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(compared * 3 > projects.len() * 2);
}

#[test]
#[ignore = "needs docker-compose"]
fn random_projects_give_the_graph_of_what_compose_makes_of_them() {
    let seeds = (0..200)
        .into_par_iter()
        .filter(|seed| *seed != KNOWN_DIFFERENCE);
    let differences: Vec<String> = seeds.filter_map(compare_random_project).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn compare_random_project(seed: u64) -> Option<String> {
    let files = RandomProject(Rng::with_seed(seed)).files();
    let project = Project::new();
    let mut listing = String::new();
    for (path, text) in &files {
        project.write(path, text);
        listing += &format!("--- {path}\n{text}");
    }
    let flat = flattened(&project).unwrap_or_else(|why| panic!("seed {seed}: {why}{listing}"));
    Some(difference(&format!("seed {seed}"), &project, &flat)? + "\n" + &listing)
}

/// A maker of a project that Compose accepts, with overlays, `extends`, `include` and variables.
struct RandomProject(Rng);

impl RandomProject {
    fn files(&mut self) -> Files {
        let mut variables = format!("ONE={}\nTWO={}\n", self.program(), self.pick(&["", "$ONE"]));
        let mut files = Files::new();
        if self.0.bool() {
            files.insert("compose.override.yaml".into(), self.overlay());
        } else {
            variables += "COMPOSE_FILE=compose.yaml:ops/first.yaml:second.yaml\n";
            files.insert("ops/first.yaml".into(), self.overlay());
            files.insert("second.yaml".into(), self.overlay());
        }
        files.insert(".env".into(), variables);
        files.insert("compose.yaml".into(), self.base());
        let templates = format!(
            "services:\n  root:\n{}  base:\n    extends: root\n{}",
            self.settings(&STORES, false),
            self.settings(&STORES, false)
        );
        files.insert("shared/templates.yaml".into(), templates);
        let part = format!(
            "services:\n  part:\n    build: .\n{}",
            self.settings(&[], false)
        );
        files.insert("part/compose.yaml".into(), part);
        files.insert(
            "part/.env".into(),
            format!("ONE={}\nTHREE={}\n", self.program(), self.program()),
        );
        for folder in ["", "shared/", "part/"] {
            for name in ["a.env", "b.env"] {
                files.insert(format!("{folder}{name}"), self.env_file());
            }
        }
        files
    }

    fn base(&mut self) -> String {
        let include = self.pick(&[
            "part/compose.yaml",
            "{path: part/compose.yaml, project_directory: shared}",
            "{path: [part/compose.yaml], env_file: part/.env}",
        ]);
        let mut text = format!("include: [{include}]\nservices:\n");
        for store in STORES {
            text += &format!("  {store}: {{image: {store}}}\n");
        }
        for (position, name) in PROGRAMS.iter().enumerate() {
            text += &format!("  {name}:\n    image: shop/{name}\n");
            // Somebody must extend the templates, or they would be an overlay.
            if position == 0 || self.0.u8(..4) == 0 {
                text += "    extends: {file: shared/templates.yaml, service: base}\n";
            } else if self.0.u8(..3) == 0 {
                text += &format!("    extends: {}\n", self.pick(&PROGRAMS[..position]));
            }
            text += &self.settings(&STORES, false);
        }
        text
    }

    fn overlay(&mut self) -> String {
        let mut text = "services:\n".to_owned();
        for name in self.0.choose_multiple(PROGRAMS, 3) {
            text += &format!("  {name}:\n{}", self.settings(&STORES, true));
        }
        text
    }

    /// Some keys of one service, which may depend on these others.
    fn settings(&mut self, others: &[&'static str], has_tags: bool) -> String {
        let mut keys = vec!["environment", "environment", "env_file", "command", "build"];
        keys.extend(
            ["depends_on", "links"]
                .iter()
                .filter(|_| !others.is_empty()),
        );
        let mut keys = self.0.choose_multiple(keys, 3);
        keys.sort_unstable();
        keys.dedup();
        // The included service has its own.
        keys.retain(|key| *key != "build" || !others.is_empty());
        let mut text = "    restart: always\n".to_owned();
        for key in keys {
            let value = self.value(key, others);
            text += &match self.0.u8(..6) {
                0 if has_tags => format!("    {key}: !reset null\n"),
                1 if has_tags => format!("    {key}: !override {value}\n"),
                _ => format!("    {key}: {value}\n"),
            };
        }
        text
    }

    fn value(&mut self, key: &str, others: &[&'static str]) -> String {
        let is_long = self.0.bool();
        match key {
            "environment" if is_long => format!("{{{}: '{}'}}", self.pick(&KEYS), self.address()),
            "environment" if self.0.u8(..4) == 0 => format!("[{}]", self.pick(&KEYS)),
            "environment" => format!("['{}={}']", self.pick(&KEYS), self.address()),
            "env_file" => self
                .pick(&["a.env", "[b.env, a.env]", "[{path: b.env}]"])
                .to_owned(),
            "command" if is_long => format!("[serve, --peer, '{}']", self.address()),
            "command" => format!("'serve --peer={}'", self.address()),
            "build" if is_long => format!("{{context: '${{ONE}}/{}'}}", self.program()),
            "build" => format!("./{}", self.program()),
            "depends_on" if is_long => {
                format!("{{{}: {{condition: service_started}}}}", self.pick(others))
            }
            _ => format!("[{}]", self.pick(others)),
        }
    }

    fn env_file(&mut self) -> String {
        let quote = self.pick(&["", "\"", "'"]);
        let first = format!("{}={quote}{}{quote}", self.pick(&KEYS), self.address());
        format!(
            "{first}\nexport {}={} # Why\n",
            self.pick(&KEYS),
            self.address()
        )
    }

    fn address(&mut self) -> String {
        let variable = self.pick(&VARIABLES);
        let program = self.program();
        match self.0.u8(..6) {
            0 => format!("http://${{{variable}:-{program}}}:80"),
            1 => format!("http://${{{variable}:-${{ONE}}}}/x"),
            2 => format!("http://{program}${{{variable}:+.example.com}}"),
            3 => "http://$ONE:80".to_owned(),
            _ => format!("http://{program}"),
        }
    }

    fn program(&mut self) -> &'static str {
        self.pick(&PROGRAMS)
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.0.usize(..options.len())]
    }
}
