//! The disk, git's index and a commit give the same graph for the same content.

use std::os::unix::fs::symlink;

use fastrand::Rng;
use rayon::prelude::*;

use crate::harness::*;

const FOLDERS: [&str; 12] = [
    "a",
    "a-b",
    "a.b",
    "deploy",
    "with space",
    "é",
    ".hidden",
    "vendor",
    "tests",
    "ignored",
    "1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17/18/19/20/21/22/23/24/25/26/27/28/29/30/31/32/33",
    "a/a",
];
const IGNORE_RULES: [&str; 6] = [
    "ignored/",
    "*.env",
    ".env",
    "/deploy",
    "*.yaml\n!compose.yaml",
    "a/*",
];

/// A repository that is filled at random.
struct RandomTree {
    project: Project,
    random: Rng,
    /// The files that are sources if they are read at all.
    sources: Vec<String>,
}

impl RandomTree {
    fn new(seed: u64) -> Self {
        let mut tree = Self {
            project: Project::with(&[("forge.toml", "output.formats = ['json']")]),
            random: Rng::with_seed(seed),
            sources: Vec::new(),
        };
        tree.project.git("init -q");
        tree.add_compose_project(".", 0);
        for number in 1..25 {
            tree.add_something(number);
        }
        tree
    }

    fn folder(&mut self) -> String {
        let depth = self.random.usize(1..4);
        let parts: Vec<&str> = (0..depth)
            .map(|_| self.random.choice(FOLDERS).unwrap())
            .collect();
        parts.join("/")
    }

    fn add_something(&mut self, number: usize) {
        let folder = self.folder();
        match self.random.u8(..8) {
            0 | 1 => self.add_compose_project(&folder, number),
            2 => self.add_link(&folder, number),
            3 => self.add_catalog(&folder, number),
            4 => {
                let holder = folder.rsplit_once('/').map_or(".", |(above, _)| above);
                let rules = self.random.choice(IGNORE_RULES).unwrap();
                self.project.write(&format!("{holder}/.gitignore"), rules);
            }
            _ => {
                let path = format!("{folder}/s{number}.yaml");
                self.project.write(&path, manifest(&format!("s{number}")));
                self.sources.push(path);
            }
        }
        // What is tracked by now stays so, whatever is ignored later.
        if self.random.u8(..6) == 0 {
            self.project.git("add -A -f");
        }
    }

    fn add_compose_project(&mut self, folder: &str, number: usize) {
        let compose = format!(
            "services:\n  c{number}: {{image: c, env_file: c.env, environment: [A_URL=$A]}}\n"
        );
        for (name, text) in [
            ("compose.yaml", compose),
            (".env", format!("A=postgres://a{number}/x")),
            ("c.env", format!("B_URL=redis://b{number}")),
        ] {
            self.project.write(&format!("{folder}/{name}"), text);
        }
    }

    /// A link to a source, to a source's folder or to nothing.
    fn add_link(&mut self, folder: &str, number: usize) {
        let source = self
            .random
            .choice(&self.sources)
            .map_or("gone/gone", String::as_str);
        let target = if self.random.bool() {
            source
        } else {
            source.rsplit_once('/').unwrap().0
        };
        let up = "../".repeat(folder.split('/').count());
        let link = self.project.at(folder).path(&format!("link{number}.yaml"));
        symlink(format!("{up}{target}"), link).unwrap();
    }

    /// A catalog whose Location reaches a hidden folder, by a glob or through a link.
    fn add_catalog(&mut self, folder: &str, number: usize) {
        let entity = "apiVersion: backstage.io/v1alpha1\nkind";
        let targets = ["./.more/*.yaml", "./linked/one.yaml", "./linked/*.yaml"];
        let target = self.random.choice(targets).unwrap();
        let folder = self.project.at(&format!("{folder}/k{number}"));
        folder.write(
            "catalog-info.yaml",
            format!("{entity}: Location\nmetadata: {{name: all}}\nspec: {{target: {target}}}\n"),
        );
        folder.write(
            ".more/one.yaml",
            format!("{entity}: Component\nmetadata: {{name: k{number}}}\n"),
        );
        symlink(".more", folder.path("linked")).unwrap();
    }
}

fn manifest(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\n\
         spec: {{containers: [{{image: {name}}}]}}\n"
    )
}

fn compare_the_three(seed: u64) {
    let project = RandomTree::new(seed).project;
    project.git("add -A");
    // So that all three have the same content: no link leads to a file that git lacks.
    project.git("clean -q -d -f -x");
    project.write("ignored/.gitignore", "*");
    project.write("ignored/untracked.yaml", manifest("untracked"));
    assert_lacks(&project.build()["manifest.json"], &["untracked"]);
    project.git(&format!("add -f {CONTEXT}"));
    project.git("commit -q -m all");

    let diff = project.forge("diff --exit-code");
    assert_eq!(diff.code, 0, "seed {seed}: {}{}", diff.err, diff.out);

    // The hook must put the file back from the index's sources, which now differ from the disk's.
    project.git(&format!("rm -q --cached {CONTEXT}/c0.json"));
    project.write("compose.yaml", "services: {unstaged: {image: x}}");
    project.ok("hook");
    assert_eq!(project.git("diff --cached --stat"), "", "seed {seed}");
}

#[test]
fn the_disk_the_index_and_a_commit_give_the_same_graph() {
    (0..4).into_par_iter().for_each(compare_the_three);
}

#[test]
#[ignore = "takes a minute; .ci/run runs it"]
fn the_same_holds_for_many_more_trees() {
    (4..30).into_par_iter().for_each(compare_the_three);
}
