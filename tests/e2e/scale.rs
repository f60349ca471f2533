//! The work that a command, a save or a call costs, as counts; and the cache, which changes nothing.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;

use crate::fixtures;
use crate::harness::*;
use crate::random::Graph;

const CACHE: &str = if cfg!(target_os = "macos") {
    "Library/Caches/forge-context"
} else if cfg!(windows) {
    "AppData/Local/forge-context"
} else {
    ".cache/forge-context"
};
const FULL_LOOK: &str = "looking at every file";
const LINKING: &str = "linking the facts";

fn server(route: &str) -> String {
    format!("const app = require('express')();\napp.get('{route}', show);\n")
}

fn two_services() -> Project {
    Project::with(&[
        (
            "compose.yaml",
            "services:\n  books: {build: books}\n  desk: {build: desk}\n",
        ),
        ("books/app.js", &server("/books")),
        ("desk/app.js", "fetch('http://books/books');\n"),
        (".gitignore", "coverage.json\nnode_modules/\n"),
    ])
}

fn parsed_code(log: &str) -> Vec<&str> {
    let files = log.lines().filter_map(|line| line.strip_prefix("parsing "));
    files.filter(|file| file.ends_with(".js")).collect()
}

fn cache_files(project: &Project) -> Vec<PathBuf> {
    let cache = project.home.join(CACHE);
    let files = fixtures::files_below(&cache).into_iter();
    files
        .filter(|file| file != ".gitignore")
        .map(|file| cache.join(file))
        .collect()
}

#[test]
fn what_one_command_has_parsed_no_other_parses_again_on_disk_or_in_git() {
    let project = two_services();
    project.commit();
    assert_eq!(parsed_code(&project.forge("-v build").err).len(), 2);
    project.write("books/app.js", server("/titles"));
    assert_eq!(
        parsed_code(&project.forge("-v build").err),
        ["books/app.js"]
    );
    for command in ["build", "check", "diff", "impact books", "hook"] {
        let run = project.forge(&format!("-v {command}"));
        assert_eq!(run.code, 0, "{}", run.err);
        assert_eq!(parsed_code(&run.err), [""; 0], "{command}");
    }
    assert_has(&project.ok("diff"), &["/titles"]);
    assert_lacks(&project.git("status --short --ignored"), &["cache"]);
}

#[test]
fn a_command_links_only_if_a_source_has_changed() {
    const RECALLED: &str = "the cache has the links";
    let project = two_services();
    assert_lacks(&project.forge("-v map").err, &[RECALLED]);
    assert_has(&project.forge("-v map").err, &[RECALLED]);
    project.write("books/app.js", server("/titles"));
    assert_lacks(&project.forge("-v map").err, &[RECALLED]);
    for name in ["first", "second"] {
        let piped = project.piped("map -i -", &format!("services: {{{name}: {{image: x}}}}"));
        assert_has(&piped.out, &[name]);
    }
}

#[test]
fn edits_do_not_push_the_links_of_the_last_commit_out_of_the_cache() {
    let project = two_services();
    project.commit();
    project.ok("diff");
    for edit in 0..12 {
        project.write("books/app.js", server(&format!("/titles{edit}")));
        assert_has(&project.forge("-v diff").err, &["the cache has the links"]);
    }
}

fn computed(log: &str) -> Vec<&str> {
    let reasons = log.lines().filter_map(|line| line.split_once("computing "));
    let mut names: Vec<&str> = reasons
        .filter_map(|(_, rest)| rest.split(':').next())
        .collect();
    names.sort_unstable();
    names
}

#[test]
fn a_command_makes_only_the_files_that_a_change_affects() {
    let project = two_services();
    project.write("compose.override.yaml", "services: {loner: {image: x}}");
    let computed_by =
        |command: &str| computed(&project.forge(&format!("-v {command}")).err).join(" ");
    assert_eq!(computed_by("build"), "books desk loner");
    project.commit();
    for command in ["build", "check", "hook"] {
        assert_eq!(computed_by(command), "", "{command}");
    }
    project.write("desk/app.js", "\nfetch('http://books/books');\n");
    project.git("add desk");
    assert_eq!(computed_by("hook"), "books desk");
    assert_same(&project.files(CONTEXT), &project.cold(CONTEXT));
    assert_eq!(project.git("diff --name-only"), "");
    project.write("forge.toml", "output.exclude = ['x*']");
    assert_eq!(computed_by("build"), "books desk loner");
    assert_eq!(computed_by("build"), "");
}

#[test]
fn a_command_trusts_no_file_that_is_not_as_it_was_made() {
    let project = two_services();
    let built = project.build();
    project.commit();
    let spoil = || {
        let page = project.page("books.md").replace("desk", "deck");
        project.write(&format!("{CONTEXT}/books.md"), page);
        project.remove(&format!("{CONTEXT}/desk.mmd"));
    };
    spoil();
    for _ in 0..2 {
        let check = project.forge("check");
        assert_eq!(check.code, 1, "{}", check.err);
        assert_has(&check.out, &["books.md", "desk.mmd"]);
    }
    assert_same(&project.build(), &built);

    // The work tree is right, and only the index is not.
    spoil();
    project.git("add --all");
    project.build();
    project.ok("hook");
    assert_eq!(project.git("status --short"), "");
}

#[test]
fn after_each_random_edit_a_build_from_the_cache_equals_a_cold_one() {
    let mut graph = Graph::awkward(4, 16, 30);
    let project = two_services();
    project.write(
        "forge.toml",
        "graph.sources = ['.', 'graph.json']\noutput.budget = 400",
    );
    let mut spared = 0;
    for _ in 0..12 {
        graph.edit();
        project.write("graph.json", graph.text());
        let log = project.forge("-v build").err;
        spared += usize::from(!computed(&log).contains(&"books"));
        assert_same(&project.files(CONTEXT), &project.cold(CONTEXT));
    }
    assert_eq!(spared, 11);
}

#[cfg(unix)]
#[test]
fn a_daemon_that_cites_no_lines_leaves_no_old_ones_in_the_cache() {
    let project = two_services();
    project.write("forge.toml", "output.lines = false\n");
    let daemon = project.watch("--poll");
    project.save("desk/app.js", "\n\nfetch('http://books/books');\n");
    daemon.pass_after(|| project.save("books/app.js", &(server("/books") + "app.get('/a', b);")));
    assert_has(&project.ok("map books"), &["desk/app.js:3"]);
}

#[test]
fn the_hook_links_once_when_the_index_and_the_work_tree_agree() {
    let project = two_services();
    project.commit();
    assert_eq!(project.forge("-v hook").err.matches(LINKING).count(), 1);
}

/// Only Unix has a time that no program can set back.
#[cfg(unix)]
#[test]
fn an_edit_that_keeps_the_size_and_the_time_of_a_file_is_seen() {
    let project = two_services();
    project.build();
    let file = project.path("books/app.js");
    let time = file.metadata().unwrap().modified().unwrap();
    project.write("books/app.js", server("/tomes"));
    let opened = fs::File::options().write(true).open(file).unwrap();
    opened.set_modified(time).unwrap();
    assert_same(&project.build(), &project.cold(CONTEXT));
}

#[test]
fn a_new_rule_makes_the_cached_facts_void() {
    let project = two_services();
    project.write("desk/app.js", "house.ring('http://books/books');\n");
    project.build();
    assert_lacks(&project.page("books.md"), &["desk"]);
    let rule = "languages = ['javascript']\n[[rule]]\ncall = 'house.ring'\ndoes = 'calls'\ntarget = '{0}'\n";
    project.write(".forge/rules/house.toml", rule);
    assert_same(&project.build(), &project.cold(CONTEXT));
    assert_has(&project.page("books.md"), &["desk"]);
}

#[test]
fn every_format_gives_the_same_graph_from_the_cache() {
    for folder in fixtures::folders() {
        let project = Project::copy_of(&folder);
        let first = project.forge("map -f json");
        let second = project.forge("map -f json");
        assert_eq!(
            (first.out, first.err),
            (second.out, second.err),
            "{folder:?}"
        );
    }
}

#[test]
fn a_damaged_foreign_or_unwritable_cache_changes_no_byte() {
    let project = two_services();
    let expected = project.ok("map -f json");
    let built = project.build();
    let other = project.at("../other");
    other.write("books/app.js", server("/others"));
    other.write("books/package.json", "{}");
    let own = cache_files(&project);
    other.forge("map");
    let foreign = cache_files(&project)
        .into_iter()
        .find(|file| !own.contains(file));
    let foreign = fs::read(foreign.unwrap()).unwrap();
    let mut random = Rng::with_seed(1);
    for round in 0..8 {
        for file in &own {
            let mut bytes = fs::read(file).unwrap();
            let position = random.usize(..bytes.len());
            match round % 4 {
                0 => bytes[position] ^= 1,
                1 => bytes.truncate(position),
                2 => bytes.clear(),
                _ => bytes.clone_from(&foreign),
            }
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(project.ok("map -f json"), expected, "round {round}");
        assert_same(&project.build(), &built);
    }
    let cache = project.home.join(CACHE);
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "in the way").unwrap();
    assert_eq!(project.ok("map -f json"), expected);
    assert_same(&project.build(), &built);
}

#[test]
fn no_value_of_a_setting_is_kept_in_the_cache() {
    let project = two_services();
    project.write("books/Dockerfile", "FROM node\nENV MOTTO=xyzzy\n");
    project.write("books/.env", "SALT=xyzzy\n");
    project.write(
        "compose.override.yaml",
        "services: {desk: {environment: {A: xyzzy}}}\n",
    );
    project.build();
    let kept = cache_files(&project).into_iter();
    let kept: Vec<u8> = kept.flat_map(|file| fs::read(file).unwrap()).collect();
    assert_has(&String::from_utf8_lossy(&kept), &["/books"]);
    assert_lacks(&String::from_utf8_lossy(&kept), &["xyzzy"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_daemon_neither_walks_nor_links_for_a_commit_an_ignored_file_or_a_comment() {
    let project = two_services();
    project.commit();
    let daemon = project.watch("-v");
    daemon.pass_after(|| project.save("books/app.js", &server("/titles")));
    let parses = daemon.count("parsing desk/app.js");
    let log = daemon.pass_after(|| {
        project.commit();
        project.write("coverage.json", "{}");
        project.write("books/node_modules/left/index.js", server("/left"));
        project.save("desk/app.js", "fetch('http://books/books'); // Later\n");
        wait_for("the parse", || daemon.count("parsing desk/app.js") > parses);
        project.save("books/app.js", &server("/tomes"));
    });
    assert_lacks(
        &log,
        &[FULL_LOOK, "parsing coverage", "parsing books/node_modules"],
    );
    assert_eq!(log.matches(LINKING).count(), 1, "{log}");
}

#[cfg(unix)]
#[test]
fn after_each_random_edit_of_code_the_folder_equals_a_cold_build() {
    let mut random = Rng::with_seed(1);
    for name in ["code-javascript", "code-python", "code-java"] {
        let project = Project::fixture(&format!("read/{name}"));
        let mut files = fixtures::sources(&project.root);
        files.retain(|(path, _)| !path.ends_with(".yaml"));
        let _daemon = project.watch("");
        for _ in 0..4 {
            let (path, text) = random.choice(&files).unwrap();
            let mut lines: Vec<&str> = text.lines().collect();
            let row = random.usize(..lines.len());
            match random.u8(..3) {
                0 => _ = lines.remove(row),
                1 => lines.insert(row, ""),
                // As while it is being typed.
                _ => {
                    lines[row] = &lines[row][..lines[row].floor_char_boundary(lines[row].len() / 2)]
                }
            }
            project.save(path, &lines.join("\n"));
            project.wait_until_fresh(CONTEXT);
        }
    }
}

#[test]
fn a_save_of_code_reaches_the_pages_of_other_programs() {
    let project = two_services();
    let daemon = project.watch("-v");
    // Its port is what others may know it by.
    project.write("desk/app.js", "fetch('http://localhost:7001/titles');\n");
    project.wait_until_fresh(CONTEXT);
    let listening = server("/titles") + "app.listen(7001);\n";
    daemon.pass_after(|| project.save("books/app.js", &listening));
    assert_has(&project.read(".forge/context/books.md"), &["desk"]);
    assert_same(&project.files(CONTEXT), &project.cold(CONTEXT));
}

#[test]
fn a_save_resolves_names_again_only_where_it_may_change_them() {
    let project = two_services();
    project.write("books/shelf.js", "export function find() {}\n");
    project.write(
        "books/lend.js",
        "import { find } from './shelf';\nfind();\n",
    );
    let daemon = project.watch("-v");
    daemon.wait_for_log("resolving the names in 4 files");
    let save = |text| daemon.pass_after(|| project.save("books/shelf.js", text));
    let more = save("function sort() {}\nexport function find() {}\n");
    assert_has(&more, &["resolving the names in 2 files"]);
    let calling = save("function sort() {}\nexport function find() { sort(); }\n");
    assert_has(&calling, &["resolving the names in 1 file\n"]);
}

#[test]
fn a_file_is_read_again_only_if_what_its_names_are_built_on_can_change_it() {
    let base = "from django.db import models\nclass Dated(models.Model):\n    class Meta:\n        abstract = True\n";
    let project = Project::with(&[
        (
            "compose.yaml",
            "services: {api: {build: api, depends_on: [db]}, db: {image: postgres}}",
        ),
        ("api/requirements.txt", "django\n"),
        ("api/shop/base.py", base),
        (
            "api/shop/models.py",
            "from .base import Dated\nclass Order(Dated):\n    pass\n",
        ),
        (
            "api/shop/kinds.py",
            "from .models import Order\nKINDS = [Order]\n",
        ),
        (
            "api/shop/views.py",
            "from .models import Order\ndef show():\n    return Order.objects.all()\n",
        ),
    ]);
    let run = project.forge("-v map");
    assert_has(&run.out, &["shop_order"]);
    let parses = |file| run.err.matches(&format!("parsing api/shop/{file}")).count();
    assert_eq!(["models.py", "kinds.py"].map(parses), [2, 1]);
}

#[test]
fn lines_that_moved_while_the_daemon_could_not_start_do_not_reach_the_cache() {
    let project = two_services();
    let compose = project.read("compose.yaml");
    project.write("forge.toml", "output.lines = false\n");
    project.write("compose.yaml", "services: {books: [");
    let daemon = project.watch("-v");
    let parses = daemon.count("parsing books/app.js");
    project.save(
        "books/app.js",
        &("\n".repeat(40) + &project.read("books/app.js")),
    );
    wait_for("the parse", || {
        daemon.count("parsing books/app.js") > parses
    });
    daemon.pass_after(|| project.save("compose.yaml", &compose));
    drop(daemon);
    assert_has(&project.ok("map -f json"), &["books/app.js:42"]);
}
