//! Measures what is run at each edit of a real product, beside its first build.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::checkout::Checkout;
use crate::floor;
use crate::running::{Running, WATCH};
use crate::timing::{by_turns, time, time_command, usual};

const ROUNDS: usize = 7;

/// The file that declares the most endpoints, and its text.
struct RouteFile {
    path: String,
    text: String,
}

impl RouteFile {
    fn of(checkout: &Checkout) -> Self {
        let graph: Value = serde_json::from_str(&checkout.graph()).unwrap();
        let edges = graph["edges"].as_array().unwrap().iter();
        let served = edges.filter(|edge| {
            edge["type"] == "OWNS" && edge["target"].as_str().unwrap().starts_with("api:")
        });
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for (file, _) in
            served.filter_map(|edge| edge["metadata"]["evidence"][0].as_str()?.rsplit_once(':'))
        {
            *counts.entry(file).or_default() += 1;
        }
        let (path, _) = counts
            .into_iter()
            .max_by_key(|(_, count)| *count)
            .expect("no endpoint is known");
        Self {
            text: fs::read_to_string(checkout.root().join(path)).unwrap(),
            path: path.into(),
        }
    }

    /// Moves every route by a line, so that no cache has the result, and declares one more name.
    fn edit(&mut self) -> &str {
        let name = format!("Added{}", self.text.len());
        let declaration = match self.path.rsplit('.').next().unwrap() {
            "py" => format!("class {name}: pass"),
            "rb" => format!("class {name}; end"),
            "go" => format!("type {name} struct{{}}"),
            "rs" => format!("struct {name};"),
            _ => format!("class {name} {{}}"),
        };
        self.text = format!("{}\n{declaration}\n", self.text.replacen('\n', "\n\n", 1));
        &self.text
    }

    /// A path beside it that no file has yet.
    fn new_neighbour(&self) -> String {
        let (stem, extension) = self.path.rsplit_once('.').unwrap();
        format!("{stem}{}.{extension}", self.text.len())
    }
}

/// The repository itself is not touched.
pub fn measure(program: &str, given: &Path) {
    let checkout = Checkout::new(program);
    checkout.git(&[
        "clone",
        "--shared",
        given.canonicalize().unwrap().to_str().unwrap(),
        ".",
    ]);
    println!("\n{}", given.display());
    let code = checkout.code_files();
    let mut file = RouteFile::of(&checkout);
    let path = checkout.root().join(&file.path);
    let name = file.path.clone();
    time_command(checkout.forge(&["diff", "--breaking"]));
    let [parse, first, alone @ ..] = by_turns(ROUNDS, || {
        let (parse, first) = (time(|| floor::parse_code(&code)), checkout.first_build());
        let [diff, impact, hook] = commands(&checkout, &name, &mut || {
            fs::write(&path, file.edit()).unwrap()
        });
        [parse, first, diff, impact, hook]
    });
    println!(
        "  first build  {first:.0} ms: {:.2}x a parse of {} files of code ({parse:.0} ms)",
        first / parse,
        code.len()
    );
    println!("  without the daemon");
    report_commands(alone, first);
    fs::rename(checkout.path("cache"), checkout.path("old-cache")).unwrap();
    let mut daemon = Running::start(checkout.forge(&WATCH));
    daemon.pass();
    println!(
        "  with the daemon, which has taken {:.0} MB for its first build",
        daemon.memory("VmHWM").unwrap_or(f64::NAN)
    );
    let mut save = || {
        std::thread::sleep(Duration::from_millis(200));
        daemon.save(&path, file.edit()).0.as_secs_f64() * 1e3 - crate::DEBOUNCE_MS
    };
    report("save", usual(&mut save), first);
    report_commands(
        by_turns(ROUNDS, || commands(&checkout, &name, &mut || _ = save())),
        first,
    );
    let with_new_file = usual(|| {
        std::thread::sleep(Duration::from_millis(200));
        fs::write(checkout.root().join(file.new_neighbour()), "\n").unwrap();
        daemon.save(&path, file.edit()).0.as_secs_f64() * 1e3 - crate::DEBOUNCE_MS
    });
    report("new file", with_new_file, first);
}

/// Each is timed just after an edit.
fn commands(checkout: &Checkout, file: &str, edit: &mut dyn FnMut()) -> [f64; 3] {
    let event = checkout.path("event.json");
    fs::write(
        &event,
        json!({ "tool_name": "Edit", "tool_input": { "file_path": file } }).to_string(),
    )
    .unwrap();
    let lines = [
        &["diff", "--breaking"][..],
        &["impact", "--for", file],
        &["hook", "agent", "claude"],
    ];
    lines.map(|line| {
        edit();
        let mut command = checkout.forge(line);
        command.stdin(fs::File::open(&event).unwrap());
        time_command(command)
    })
}

fn report_commands(times: [f64; 3], first: f64) {
    for (what, took) in ["diff", "impact", "hook"].into_iter().zip(times) {
        report(what, took, first);
    }
}

fn report(what: &str, took: f64, first: f64) {
    println!(
        "    {what:10} {took:.0} ms: {:.2}x the first build",
        took / first
    );
}
