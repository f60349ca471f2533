//! Times, and what to make of several.

use std::process::Command;
use std::time::Instant;

/// In milliseconds.
pub fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _kept = work();
    start.elapsed().as_secs_f64() * 1e3
}

pub fn time_command(mut command: Command) -> f64 {
    time(|| assert!(command.status().unwrap().success(), "{command:?}"))
}

pub fn percentile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(share * sorted.len() as f64).ceil() as usize - 1]
}

pub fn median(values: &[f64]) -> f64 {
    percentile(values, 0.5)
}

/// The median of five runs.
pub fn usual(mut run: impl FnMut() -> f64) -> f64 {
    median(&[(); 5].map(|()| run()))
}

/// The median of each of some times, which are taken by turns, since the speed of a shared machine drifts.
pub fn by_turns<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let all = Vec::from_iter((0..rounds).map(|_| round()));
    std::array::from_fn(|position| median(&Vec::from_iter(all.iter().map(|times| times[position]))))
}
