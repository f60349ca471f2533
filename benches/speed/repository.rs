//! Measures forge on generated repositories, beside ripgrep and `git status`.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use crate::checkout::{Checkout, GRAPH};
use crate::floor;
use crate::monorepo::{self, SERVICES, Service};
use crate::running::{Running, WATCH};
use crate::timing::{by_turns, median, percentile, time, time_command, usual};

const QUERY: &str = "filter type=service | rank coupling";
/// So many services are edited, each several times.
const EDITED: usize = 6;

pub fn measure_generated(program: &str) {
    let services = monorepo::services(SERVICES);
    for files in [20_000, 200_000] {
        let checkout = Checkout::generated(program, &services, files);
        let bound = commands(&checkout);
        hook_after_edits(&checkout, &services[1], bound);
        daemon(&checkout, &services);
    }
}

/// Gives the bound on a command's time.
fn commands(checkout: &Checkout) -> f64 {
    let code = checkout.code_files();
    let search = usual(|| {
        time(|| {
            checkout
                .command("rg", &["-c", "no such text"])
                .status()
                .unwrap()
        })
    });
    let [parse, first] = by_turns(3, || {
        [time(|| floor::parse_code(&code)), checkout.first_build()]
    });
    time_command(checkout.forge(&["build"]));
    println!(
        "  first build  {first:.0} ms: {:.1}x ripgrep ({search:.0} ms), {:.2}x a parse of {} files of code ({parse:.0} ms)",
        first / search,
        first / parse,
        code.len()
    );
    checkout.commit();
    checkout.write_twin(&checkout.graph());
    time_command(checkout.twin(&["build"]));
    let twin = usual(|| time_command(checkout.twin(&["build"])));
    let status = usual(|| time_command(checkout.command("git", &["status"])));
    let bound = 3.0 * status + twin;
    println!(
        "  bound        {bound:.0} ms: 3 x git status ({status:.0} ms) + a build from JSON ({twin:.0} ms)"
    );

    for line in [
        &["build"][..],
        &["check"],
        &["diff"],
        &["query", QUERY],
        &["hook"],
    ] {
        let took = usual(|| time_command(checkout.forge(line)));
        println!(
            "  {:12} {took:.0} ms: {:.2}x the bound",
            line[0],
            took / bound
        );
    }
    let mut server = Running::serve(checkout.forge(&["mcp"]));
    let question = json!({ "name": "query", "arguments": { "pipeline": QUERY } });
    assert!(server.ask("tools/call", &question).contains("total_count"));
    let repeat = median(&[(); 101].map(|()| time(|| server.ask("tools/call", &question))));
    println!("  MCP repeat   {repeat:.2} ms");
    bound
}

/// Each edit moves the service's calls to new lines, so that the cache never has its links.
fn hook_after_edits(checkout: &Checkout, service: &Service, bound: f64) {
    let stage = |text: &str| {
        monorepo::write(&checkout.root(), &service.calls_file(), text);
        checkout.git(&["add", &service.calls_file()]);
    };
    let mut text = service.calls(true);
    let took = usual(|| {
        text.insert(0, '\n');
        stage(&text);
        time_command(checkout.forge(&["hook"]))
    });
    println!(
        "    after an edit {took:.0} ms: {:.2}x the bound",
        took / bound
    );
    stage(&service.calls(true));
    time_command(checkout.forge(&["hook"]));
}

fn daemon(checkout: &Checkout, services: &[Service]) {
    let edited = services.iter().skip(1).step_by(services.len() / EDITED + 1);
    let edited: Vec<&Service> = edited.collect();
    let graphs = texts_of_the_twin(checkout, &edited);
    let mut twin = Running::start(checkout.twin(&WATCH));
    twin.pass();
    let mut daemon = Running::start(checkout.forge(&WATCH));
    daemon.pass();
    daemon.cost_of(|| ());
    let texts = edited.iter().map(|service| {
        let file = checkout.root().join(service.calls_file());
        (file, [service.calls(false), service.calls(true)])
    });
    let (mut from_code, mut from_json) = (Vec::new(), Vec::new());
    // By turns, since the speed of a shared machine drifts.
    for (code, graph) in texts.zip(&graphs).cycle().take(edited.len() * 5) {
        from_code.extend(saves(&mut daemon, &code));
        from_json.extend(saves(&mut twin, graph));
    }
    drop(twin);
    println!(
        "  save         median {:.0} ms, p95 {:.0} ms: {:.2}x the same graph from JSON ({:.0} ms)",
        median(&from_code),
        percentile(&from_code, 0.95),
        median(&from_code) / median(&from_json),
        median(&from_json)
    );
    disturbances(checkout, &daemon, edited[0]);
    let (before, idle) = (daemon.cpu(), Duration::from_secs(20));
    std::thread::sleep(idle);
    let share = (daemon.cpu() - before).as_secs_f64() * 100.0 / idle.as_secs_f64();
    let memory = daemon.memory("VmHWM").unwrap_or(f64::NAN);
    println!("  daemon       {memory:.0} MB at most; {share:.3}% of a core when idle");
}

fn texts_of_the_twin(checkout: &Checkout, edited: &[&Service]) -> Vec<(PathBuf, [String; 2])> {
    let whole = checkout.graph();
    let mut texts = Vec::new();
    for service in edited {
        monorepo::write(
            &checkout.root(),
            &service.calls_file(),
            &service.calls(false),
        );
        texts.push((
            checkout.path("twin").join(GRAPH),
            [checkout.graph(), whole.clone()],
        ));
        monorepo::write(
            &checkout.root(),
            &service.calls_file(),
            &service.calls(true),
        );
    }
    texts
}

/// The file is given one text and then the other.
fn saves(daemon: &mut Running, (file, texts): &(PathBuf, [String; 2])) -> [f64; 2] {
    texts.each_ref().map(|text| {
        std::thread::sleep(Duration::from_millis(100));
        let (took, written) = daemon.save(file, text);
        assert!(written > 0, "the edit must change a page");
        took.as_secs_f64() * 1e3
    })
}

/// What changes no page should cost next to nothing.
fn disturbances(checkout: &Checkout, daemon: &Running, service: &Service) {
    let root = checkout.root();
    // The check of the folder that follows the saves must not count.
    std::thread::sleep(Duration::from_secs(3));
    daemon.cost_of(|| ());
    let mut text = service.calls(true);
    let mut write = |file: &str| {
        text.push('\n');
        daemon.cost_of(|| monorepo::write(&root, file, &text))
    };
    let no_fact = usual(|| write(&service.calls_file()));
    let ignored = usual(|| write("coverage.json"));
    let install = daemon.cost_of(|| {
        for number in 0..20_000 {
            let file = format!("node_modules/package{}/file{number}.js", number / 10);
            monorepo::write(&root, &file, "module.exports = {};\n");
        }
    });
    let commit = daemon.cost_of(|| checkout.commit());
    println!(
        "  processor    {no_fact:.1} ms for a save that changes no fact, {ignored:.1} ms for an ignored file, \
         {install:.1} ms for 20,000 files in node_modules, {commit:.0} ms for a commit"
    );
}
