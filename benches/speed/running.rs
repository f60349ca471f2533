//! A daemon or an MCP server of forge, and what it costs.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub const WATCH: [&str; 3] = ["watch", "--log-format", "json"];

/// A process that ends when this is dropped.
pub struct Running {
    child: Child,
    log: Lines<BufReader<ChildStderr>>,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        Self {
            log: BufReader::new(child.stderr.take().unwrap()).lines(),
            child,
        }
    }

    /// Starts an MCP server, and greets it.
    pub fn serve(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = Self::start(command);
        let client = json!({ "name": "bench", "version": "1" });
        let greeting =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        server.ask("initialize", &greeting);
        server
    }

    /// The processor time, in milliseconds, from the start of some work until the process is idle.
    pub fn cost_of(&self, work: impl FnOnce()) -> f64 {
        let before = self.cpu();
        work();
        loop {
            let so_far = self.cpu();
            std::thread::sleep(Duration::from_millis(300));
            if self.cpu() == so_far {
                return so_far.saturating_sub(before).as_secs_f64() * 1e3;
            }
        }
    }

    /// Waits for the end of a pass, and gives the number of files that it wrote.
    pub fn pass(&mut self) -> usize {
        let written =
            |line: String| serde_json::from_str::<Value>(&line).unwrap()["written"].as_u64();
        self.log
            .by_ref()
            .map_while(Result::ok)
            .find_map(written)
            .expect("the daemon has stopped") as usize
    }

    /// The time from a save by rename to the end of its pass, and the files written.
    pub fn save(&mut self, file: &Path, text: &str) -> (Duration, usize) {
        let next = file.with_extension("next");
        fs::write(&next, text).unwrap();
        // Held open, so that freeing the old file's blocks does not count as part of the rename.
        let _old = fs::File::open(file);
        fs::rename(next, file).unwrap();
        self.timed_pass(None)
    }

    /// The same, from the end of a write over the file.
    pub fn save_in_place(&mut self, file: &Path, text: &str) -> (Duration, usize) {
        let mut file = fs::File::create(file).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        // Closing counts as part of the time, since the daemon hears of it before it returns.
        self.timed_pass(Some(file))
    }

    fn timed_pass(&mut self, to_close: Option<fs::File>) -> (Duration, usize) {
        let start = Instant::now();
        drop(to_close);
        let written = self.pass();
        (start.elapsed(), written)
    }

    /// One MCP request and its answer.
    pub fn ask(&mut self, method: &str, params: &Value) -> String {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{request}\n").as_bytes())
            .unwrap();
        BufReader::new(self.child.stdout.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap()
    }

    /// `VmRSS` or `VmHWM`, in MB. This and `cpu` need Linux.
    pub fn memory(&self, key: &str) -> Option<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let kibibytes: f64 = status
            .lines()
            .find(|line| line.starts_with(key))?
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()?;
        Some(kibibytes * 1024.0 / 1e6)
    }

    pub fn cpu(&self) -> Duration {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id()))
            .into_iter()
            .flatten()
            .flatten();
        let time = |thread: fs::DirEntry| {
            fs::read_to_string(thread.path().join("schedstat"))
                .ok()?
                .split(' ')
                .next()?
                .parse::<u64>()
                .ok()
        };
        Duration::from_nanos(threads.filter_map(time).sum())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
