//! What a command and the daemon say to each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::project::Notice;

/// A command, as it was run.
#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    /// What it was given on standard input.
    pub input: String,
}

/// What a command would have come to by itself.
#[derive(Serialize, Deserialize)]
pub struct CommandOutput {
    pub printed: Vec<u8>,
    pub is_stale: bool,
}

/// The daemon's answer: that, and what the command would have said of the sources.
#[derive(Serialize, Deserialize)]
pub struct DaemonReply {
    pub output: CommandOutput,
    pub notices: Vec<Notice>,
}
