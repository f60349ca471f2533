//! A bar on standard error, for work that turns out to take a while.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Work that is over sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// How far some work has come. It shows only on a terminal, and leaves no trace when dropped.
pub struct Progress {
    started: Instant,
    bar: ProgressBar,
}

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}");
        let bar = ProgressBar::hidden()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_message(activity)
            .with_finish(ProgressFinish::AndClear);
        Self {
            started: Instant::now(),
            bar,
        }
    }

    /// Some more steps are done, of so many in all.
    pub fn advance(&self, steps: usize, total: usize) {
        self.bar.inc(steps as u64);
        if self.bar.length().is_none() && self.started.elapsed() > PATIENCE {
            self.bar.set_length(total as u64);
            if tracing::enabled!(tracing::Level::INFO) {
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
            }
        }
    }
}
