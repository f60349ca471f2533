//! Secrets are planted all over the fixture of every format, and must come up nowhere.

use std::fs;
use std::ops::Range;
use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;
use regex::Regex;

use crate::fixtures;
use crate::harness::*;

/// What every planted secret has in it. In lower case, since some names are made so.
const MARK: &str = "zq7leak";
const SECRETS: [&str; 4] = ["zq7leak", "A1-zq7leak", "zq7leak/Xy+9", "p4ss.zq7leak_0"];
const KEYS: [&str; 12] = [
    "password",
    "DB_PASSWORD",
    "secretAccessKey",
    "api-key",
    "SECRET_KEY_BASE",
    "db_pass",
    "pwd",
    "clientSecret",
    "AUTH_TOKEN",
    "private_key",
    "credentials",
    "PGPASSWORD",
];
/// Texts that give a secret away by their form. It stands in the place of `§`.
const PHRASES: [&str; 15] = [
    "postgres://app:§@db:5432/shop",
    "redis://:§@cache",
    "https://user:§@git.example.com/shop.git",
    "https://api.example.com/v1?page=1&access_token=§",
    "jdbc:mysql://db/shop?user=app&password=§",
    "Server=db;User Id=app;Password=§;Database=shop",
    "host=db password=§ dbname=shop",
    "app:§@tcp(db:3306)/shop",
    "serve --db-password=§",
    "serve --api-key § --port 80",
    "DB_PASS=§",
    "SECRET_KEY_BASE=§",
    "Log in with password: §",
    "Log in with the password §",
    "Send Authorization: Bearer §00",
];
/// How many positions of each fixture the quick test tries.
const QUICK_TRIALS: usize = 3;
const LONGER_TRIALS: usize = 16;

/// One way to put a secret into a file.
struct Planting {
    range: Range<usize>,
    text: String,
}

/// Finds the places of one file where a secret could stand.
struct Planter<'a> {
    path: &'a str,
    text: &'a str,
    random: Rng,
}

impl Planter<'_> {
    fn plantings(mut self) -> Vec<Planting> {
        let mut all = self.in_place_of_words();
        all.extend(self.as_entries());
        all
    }

    /// A phrase in the place of each key and each value, or after it.
    fn in_place_of_words(&mut self) -> Vec<Planting> {
        let word = Regex::new(r#""[^"\n]*"|'[^'\n]*'|[\w./$@-]+(?::[\w./$@-]+)*"#).unwrap();
        let mut plantings = Vec::new();
        for found in word.find_iter(self.text) {
            let phrase = self.pick(&PHRASES).replace('§', self.pick(&SECRETS));
            let old = found.as_str().trim_matches(['"', '\'']);
            let text = match self.random.u8(..3) {
                _ if self.is_bare_value(found) => phrase,
                0 => format!("\"{old} {phrase}\""),
                _ => format!("\"{phrase}\""),
            };
            plantings.push(Planting {
                range: found.range(),
                text,
            });
        }
        plantings
    }

    /// As in `KEY=value`, where quotes would be part of the value. In code, what has no quotes is
    /// a name.
    fn is_bare_value(&self, word: regex::Match<'_>) -> bool {
        self.text[..word.start()].ends_with('=')
            && !word.as_str().starts_with(['"', '\''])
            && !self.is_code()
    }

    fn is_code(&self) -> bool {
        let extension = self.path.rsplit('.').next().unwrap();
        [
            "cs", "go", "java", "js", "kt", "php", "py", "rb", "rs", "ts",
        ]
        .contains(&extension)
    }

    /// An entry under a secret's key before each line, and at the start of each pair of braces.
    fn as_entries(&mut self) -> Vec<Planting> {
        let start = Regex::new(r"(?m)^ *(?:- )?|\{").unwrap();
        let mut plantings = Vec::new();
        for found in start.find_iter(self.text) {
            let entry = self.entry(found.as_str());
            let text = match found.as_str() {
                "{" if self.text[..found.start()].ends_with('$') => continue,
                "{" => format!("{{{entry}, "),
                indent => format!("{indent}{entry}\n{indent}"),
            };
            plantings.push(Planting {
                range: found.range(),
                text,
            });
        }
        plantings
    }

    fn entry(&mut self, opening: &str) -> String {
        let key = self.pick(&KEYS);
        let secret = self.pick(&SECRETS);
        match self.path.rsplit('.').next().unwrap() {
            _ if opening.ends_with("- ") && self.random.bool() => format!("{key}={secret}"),
            _ if opening.ends_with("- ") => format!("{{name: {key}, value: {secret}}}"),
            "json" | "yaml" | "yml" => format!("\"{key}\": \"{secret}\""),
            _ if self.is_code() => format!("{} = \"{secret}\"", key.replace('-', "_")),
            _ => format!("{key} =  \"{secret}\""),
        }
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }
}

/// One file of a fixture with one secret in it.
struct Trial<'a> {
    folder: &'a Path,
    path: &'a str,
    text: String,
    /// Whether to write the folder too, which takes longer.
    builds: bool,
}

impl Trial<'_> {
    /// The secret's line and the line where it came up, if it did.
    fn leak(&self) -> Option<String> {
        let project = Project::copy_of(self.folder);
        project.write(self.path, &self.text);
        let mut commands = vec!["-v map -f json"];
        commands.extend(["-v build", "explain"].iter().filter(|_| self.builds));
        let mut seen = String::new();
        for command in commands {
            let run = project.forge(command);
            assert!(matches!(run.code, 0 | 2), "{}\n{}", run.err, self.text);
            seen += &format!("{}\n{}\n", run.err, run.out);
        }
        seen += &written_by_forge(&project, &[self.path]);
        let leaked = marked_line(&seen)?;
        let place = format!("{}/{}", fixtures::name(self.folder), self.path);
        Some(format!(
            "{place}: {}\n    gave {leaked}",
            marked_line(&self.text)?
        ))
    }
}

/// The paths and the text of all files in the project and in its HOME, but for these.
fn written_by_forge(project: &Project, sources: &[&str]) -> String {
    let mut written = String::new();
    for top in [&project.root, &project.home] {
        let paths = fixtures::files_below(top).into_iter();
        for path in paths.filter(|path| !sources.contains(&path.as_str())) {
            let bytes = fs::read(top.join(&path)).unwrap();
            written += &format!("{path}\n{}\n", String::from_utf8_lossy(&bytes));
        }
    }
    written
}

fn marked_line(text: &str) -> Option<&str> {
    text.lines().find(|line| line.to_lowercase().contains(MARK))
}

/// Up to `most` trials for the fixture.
fn leaks_of(folder: &Path, seed: u64, most: usize) -> Vec<String> {
    let sources = fixtures::sources(folder);
    let mut random = Rng::with_seed(seed);
    let mut trials = Vec::new();
    for (path, text) in &sources {
        let planter = Planter {
            path,
            text,
            random: random.fork(),
        };
        for planting in planter.plantings() {
            let mut text = text.clone();
            text.replace_range(planting.range, &planting.text);
            trials.push(Trial {
                folder,
                path,
                text,
                builds: false,
            });
        }
    }
    random.shuffle(&mut trials);
    trials.truncate(most);
    for trial in trials.iter_mut().step_by(QUICK_TRIALS * 4) {
        trial.builds = true;
    }
    trials.par_iter().filter_map(Trial::leak).collect()
}

fn assert_nothing_leaks(seed: u64, most: usize) {
    let folders = fixtures::folders();
    let leaks: Vec<String> = folders
        .iter()
        .flat_map(|folder| leaks_of(folder, seed, most))
        .collect();
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

/// A system with `§` wherever a path, a topic, a README or a URL in code can carry a key. No name
/// says that it is one.
const CARRIERS: [(&str, &str); 6] = [
    (
        "compose.yaml",
        "services:\n  kafka: {image: apache/kafka}\n  edge: {build: ./edge}\n  \
        pay: {build: ./pay}\n  bot:\n    build: ./bot\n    environment:\n      \
        BLUE: '§'\n      PUSH_URL: http://pay/push/§\n      GREEN: events.§\n",
    ),
    (
        "bot/app.py",
        "import os, requests\nfrom flask import Flask\nfrom kafka import KafkaProducer\n\
        app = Flask(__name__)\nRED = '§'\n@app.get('/status')\n\
        @app.post('/hook/' + os.environ['BLUE'])\n@app.post('/in/§')\n@app.post('/on/' + RED)\n\
        def hook():\n    requests.get(os.environ['PUSH_URL'])\n    \
        requests.get('http://pay/pull/§/all')\n    \
        requests.post('https://hooks.slack.com/services/T0/B0/§')\n    \
        KafkaProducer().send(os.environ['GREEN'])\n    KafkaProducer().send('out-§')\n",
    ),
    (
        "bot/README.md",
        "# bot\n\nThe bot signs in with § to fetch rates.\n",
    ),
    (
        "pay/app.py",
        "from flask import Flask\napp = Flask(__name__)\n@app.get('/pay')\ndef pay(): pass\n",
    ),
    ("edge/Dockerfile", "FROM nginx\n"),
    (
        "edge/nginx.conf",
        "server { location /to/§/ { proxy_pass http://pay; } }\n",
    ),
];

/// All that forge prints and writes for the carriers, with a key in them.
fn outputs_with(key: &str, files: &[(&str, String)]) -> String {
    let project = Project::new();
    for (path, text) in files {
        project.write(path, text.replace('§', key));
    }
    let runs = ["-v build", "export", "explain", "map -f json"].map(|line| project.forge(line));
    let printed: String = runs.into_iter().map(|run| run.out + &run.err).collect();
    assert_has(&printed, &["/status", "to fetch rates"]);
    let sources = Vec::from_iter(files.iter().map(|(path, _)| *path));
    (printed + &written_by_forge(&project, &sources)).to_lowercase()
}

#[test]
fn a_key_under_a_harmless_name_reaches_no_output_or_cache() {
    let files = CARRIERS.map(|(path, text)| (path, text.to_owned()));
    let mut random = Rng::with_seed(0);
    let mut draw = |length: usize, digit: fn(&mut Rng) -> char| -> String {
        (0..length).map(|_| digit(&mut random)).collect()
    };
    let hex = |random: &mut Rng| random.digit(16);
    for key in [
        draw(12, Rng::alphanumeric),
        draw(24, Rng::alphanumeric),
        draw(20, |random| random.digit(36)),
        draw(32, hex),
        [8, 4, 4, 4, 12].map(|length| draw(length, hex)).join("-"),
    ] {
        assert_lacks(&outputs_with(&key, &files), &[&key.to_lowercase()]);
    }
}

#[test]
fn a_variable_in_a_route_is_not_shown_however_plain_its_value() {
    let mut files = CARRIERS.map(|(path, text)| (path, text.replace('§', "word")));
    files[0].1 = files[0].1.replace("BLUE: 'word'", "BLUE: '§'");
    assert_lacks(&outputs_with("opensesame", &files), &["opensesame"]);
}

#[test]
fn invisible_characters_reach_no_page() {
    let invisible = [
        "\u{e0049}",
        "\u{200b}",
        "\u{200f}",
        "\u{202e}",
        "\u{2060}",
        "\u{fe0f}",
        "\u{3164}",
    ];
    let mark = format!("ab{}cd", invisible.concat());
    let mut files = CARRIERS
        .map(|(path, text)| (path, text.to_owned()))
        .to_vec();
    let path = format!("bot/{mark}.py");
    files.push((
        &path,
        "import requests\ndef f§(): requests.get('http://pay/pay')\n".into(),
    ));
    let project = Project::new();
    for (path, text) in &files {
        project.write(path, text.replace('§', &mark));
    }
    let pages = project.build().into_values().collect::<String>() + &project.ok("explain");
    assert_has(&pages, &["with abcd to fetch", "bot/abcd.py"]);
    assert_lacks(&pages, &invisible);
}

#[test]
fn a_string_that_a_syntax_error_breaks_into_names_is_not_cached() {
    let folders = fixtures::folders();
    let mut folders = folders.iter();
    let folder = folders
        .find(|folder| fixtures::name(folder) == "code-go")
        .unwrap();
    let path = "labels/main.go";
    let sound = fs::read_to_string(folder.join(path)).unwrap();
    let text = sound.replace("*nats.Conn", "*\"serve --db-password=p4ss.zq7leak_0\"");
    assert_has(&text, &[MARK]);
    let trial = Trial {
        folder,
        path,
        text,
        builds: false,
    };
    assert_eq!(trial.leak(), None);
}

#[test]
fn secrets_in_random_positions_reach_no_output_log_error_or_cache() {
    assert_nothing_leaks(0, QUICK_TRIALS);
}

#[test]
#[ignore = "takes minutes; .ci/run runs it"]
fn secrets_in_more_positions_reach_no_output_log_error_or_cache() {
    assert_nothing_leaks(1, LONGER_TRIALS);
}

#[test]
#[ignore = "takes too long for .ci/run; run it after a change to a reader"]
fn exhaustively_planted_secrets_reach_no_output_log_error_or_cache() {
    assert_nothing_leaks(1, usize::MAX);
}
