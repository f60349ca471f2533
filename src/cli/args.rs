//! The commands and their flags. Help, completions and the man page all come from these.
//!
//! The structs have plain comments, since clap would print a doc comment as help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::agent::Agent;
use crate::budget::{Budget, Tokenizer};
use crate::config::Depth;
use crate::install::service::Manager;
use crate::project::Flags;
use crate::render::{ChangesFormat, Format};
use crate::select::Detail;

/// Names the line, in another program, that a change will break, and keeps pages about each service fresh
#[derive(Parser)]
#[command(name = "forge", version, max_term_width = 110)]
#[command(
    after_help = "Examples:\n  forge demo\n  forge diff --breaking\n  forge impact orders-table\n  forge watch\n\n\
    Exit status: 0 done, 1 stale, changed or breaking, 2 error."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: GlobalArgs,
}

// The flags that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct GlobalArgs {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Use this file instead of the nearest forge.toml
    #[arg(short, long, value_name = "FILE", global = true)]
    pub config: Option<PathBuf>,
    /// Also say what is parsed or skipped, and why each service is recomputed
    #[arg(short, long, global = true, overrides_with = "verbose")]
    pub verbose: bool,
    /// Say nothing but errors
    #[arg(long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Treat warnings about the graph as errors
    #[arg(long, global = true)]
    pub strict: bool,
    /// The form of what goes to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text", global = true)]
    pub log_format: LogFormat,
}

/// The form of the log.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// A command, with its arguments.
#[derive(Subcommand)]
pub enum Command {
    /// Write an example project and watch it
    #[command(after_help = "Example:\n  forge demo /tmp/shop")]
    Demo {
        #[arg(default_value = "forge-demo")]
        /// Where to write it; a folder that has files keeps them, and gets no code
        dir: PathBuf,
    },
    /// Write a commented forge.toml and say which sources are found here
    #[command(after_help = "Example:\n  forge init")]
    Init,
    /// Build the folder, then keep it fresh
    #[command(after_help = "Example:\n  forge watch -i compose.yaml -b 2000")]
    Watch {
        #[command(flatten)]
        building: BuildArgs,
        /// Look for changes on a timer, for disks that send no events
        #[arg(long)]
        poll: bool,
    },
    /// Build the folder once
    #[command(after_help = "Example:\n  helm template . | forge build -i - -o docs/services")]
    Build(BuildArgs),
    /// List the files that a build would change, and exit 1 if there are any
    #[command(after_help = "Example:\n  forge check --strict")]
    Check(BuildArgs),
    /// Say whether a daemon runs, and exit 1 unless the folder is fresh
    #[command(after_help = "Example:\n  forge status --json")]
    Status {
        #[command(flatten)]
        building: BuildArgs,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    #[command(flatten)]
    Ask(Box<QuestionCommand>),
    /// Say what was read and what was not, how a node came about, or why two are linked
    #[command(after_help = "Examples:\n  forge explain\n  forge explain orders\n  \
        forge explain orders payments")]
    Explain {
        /// None for the project, one for a node, two for a link
        #[arg(value_name = "NODE", num_args = ..=2)]
        nodes: Vec<String>,
        #[command(flatten)]
        sources: SourceArgs,
    },
    /// Count the nodes and edges, by kind
    #[command(after_help = "Example:\n  forge schema -f json")]
    Schema {
        #[command(flatten)]
        sources: SourceArgs,
        /// Lines of text, or one JSON object
        #[arg(short, long, default_value = "block")]
        format: ShapeFormat,
    },
    /// Print what this repository provides and uses, for others to keep in .forge/imports/
    #[command(after_help = "Example:\n  forge export -o ../payments/.forge/imports/web.json")]
    Export {
        #[command(flatten)]
        sources: SourceArgs,
        /// Write to this file instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Serve the graph to agents over MCP, on standard input and output
    #[command(after_help = "Example:\n  claude mcp add forge -- forge-context -C \"$PWD\" mcp")]
    Mcp(SourceArgs),
    /// Set up a background service, a note for agents, or a git hook
    #[command(
        after_help = "Examples:\n  forge install agents --hooks\n  forge install hook --dry-run"
    )]
    Install(InstallArgs),
    /// Undo what `install` did
    #[command(after_help = "Example:\n  forge uninstall agents")]
    Uninstall(InstallArgs),
    /// Put the generated files back as HEAD has them, when git has stopped on one
    #[command(after_help = "Example:\n  forge restore")]
    Restore,
    /// Stage pages that match the staged graph; the git hook runs this
    #[command(after_help = "Example:\n  forge -C services hook")]
    Hook {
        #[command(subcommand)]
        step: Option<HookStep>,
    },
    /// Print shell completions, the man page or a JSON Schema
    #[command(after_help = "Examples:\n  forge generate zsh > ~/.zfunc/_forge\n  \
        forge generate man | man -l -")]
    Generate {
        /// What to print
        what: Generated,
    },
}

// The flags of the commands that run a pass.
#[derive(Args)]
pub struct BuildArgs {
    #[command(flatten)]
    pub sources: SourceArgs,
    /// The output folder [default: .forge/context]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// The most tokens in any one file [default: 4000]
    #[arg(short, long, value_name = "N")]
    pub budget: Option<Budget>,
    /// What counts the tokens [default: cl100k_base]
    #[arg(long, value_name = "NAME")]
    pub tokenizer: Option<Tokenizer>,
}

// The flags that name the sources.
#[derive(Args)]
pub struct SourceArgs {
    /// A source: a file, a folder, a glob, or `-` for standard input; may be repeated
    #[arg(short, long = "input", value_name = "PATH")]
    pub inputs: Vec<PathBuf>,
}

// The flags that shape an answer.
#[derive(Args)]
pub struct AnswerArgs {
    #[command(flatten)]
    pub sources: SourceArgs,
    /// The form of the result [default: block for lists, else markdown]
    #[arg(short, long)]
    pub format: Option<Format>,
    /// The most that is told of any node [default: preview for lists, else full]
    #[arg(long)]
    pub detail: Option<Detail>,
    /// The most tokens to print [default: 500 for lines, the output's for `map --for`, else no limit]
    #[arg(short, long, value_name = "N")]
    pub budget: Option<Budget>,
    /// What counts the tokens [default: cl100k_base]
    #[arg(long, value_name = "NAME")]
    pub tokenizer: Option<Tokenizer>,
    /// Nodes on one page; 0 means all [default: 20 for lists]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Skip this many nodes
    #[arg(long, value_name = "N", conflicts_with = "cursor")]
    pub offset: Option<usize>,
    /// Go on from a page's `next_cursor`, which holds its own question
    #[arg(long)]
    pub cursor: Option<String>,
    /// Print the exact token count instead of the result
    #[arg(long)]
    pub dry_run: bool,
    /// Print how the result is fitted to the budget instead of the result
    #[arg(long, conflicts_with = "dry_run")]
    pub explain: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

// The arguments of `map`.
#[derive(Args)]
pub struct MapArgs {
    /// Start from these services: names, ids or globs
    #[arg(value_name = "SERVICE")]
    pub named: Vec<String>,
    /// The same, with commas between them
    #[arg(short, long = "service", value_name = "NAMES")]
    pub services: Vec<String>,
    /// Start from the nodes whose name, purpose or attributes have these words
    #[arg(short, long, value_name = "TEXT")]
    pub query: Option<String>,
    /// Start from the services that own this source file or folder
    #[arg(long = "for", value_name = "PATH")]
    pub owner_of: Option<PathBuf>,
    /// Leave out nodes whose `environment` attribute is another
    #[arg(short, long, value_name = "NAME")]
    pub env: Option<String>,
    /// Go at most this many steps from the start [default: 2]
    #[arg(long, value_name = "N")]
    pub depth: Option<Depth>,
    /// Keep only nodes of this kind; may be repeated
    #[arg(long = "type", value_name = "KIND", value_delimiter = ',')]
    pub kinds: Vec<String>,
    /// Keep only nodes whose source file matches; may be repeated
    #[arg(long = "path", value_name = "GLOB")]
    pub paths: Vec<String>,
    #[command(flatten)]
    pub asking: AnswerArgs,
}

/// The form of what `schema` prints.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ShapeFormat {
    Block,
    Json,
}

// The arguments of `diff`.
#[derive(Args)]
pub struct DiffArgs {
    /// The revision to compare the work tree with; `REV...` is where this branch left REV,
    /// and `A..B` compares two commits
    #[arg(value_name = "REV", default_value = "HEAD")]
    pub revision: String,
    #[command(flatten)]
    pub sources: SourceArgs,
    /// The form of the result
    #[arg(short, long, default_value = "markdown")]
    pub format: ChangesFormat,
    /// The most tokens to print [default: the output's budget]
    #[arg(short, long, value_name = "N")]
    pub budget: Option<Budget>,
    /// What counts the tokens [default: cl100k_base]
    #[arg(long, value_name = "NAME")]
    pub tokenizer: Option<Tokenizer>,
    /// Exit 1 if anything changed
    #[arg(long)]
    pub exit_code: bool,
    /// List only what was taken away or altered that is still used; exit 1 if any is certain
    #[arg(long, conflicts_with = "exit_code")]
    pub breaking: bool,
}

// The arguments of `install` and `uninstall`.
#[derive(Args)]
pub struct InstallArgs {
    /// The part to set up or take away
    #[arg(value_name = "service|agents|hook")]
    pub part: InstallPart,
    /// Say what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// For `agents`: also add hooks, by which forge names the lines that an agent's edit breaks
    #[arg(long)]
    pub hooks: bool,
    /// For `service`: the service manager [default: launchd on macOS, else systemd]
    #[arg(long, value_name = "NAME")]
    pub manager: Option<Manager>,
}

/// A thing that can be installed.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum InstallPart {
    /// `forge watch` in the background, for this project
    Service,
    /// A short block in AGENTS.md and its like
    Agents,
    /// Git hooks that stage fresh pages, and a merge driver for them
    Hook,
}

/// A file that `generate` can print.
#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Bash,
    Zsh,
    Fish,
    Powershell,
    Man,
    /// For forge.toml
    ConfigSchema,
    /// For Forge JSON
    GraphSchema,
}

/// What `forge hook` is run for, other than a commit.
#[derive(Subcommand)]
pub enum HookStep {
    /// Answer a coding agent's hook, whose input is on standard input
    Agent {
        /// Whose hook it is
        agent: Agent,
    },
    #[command(flatten)]
    Git(GitStep),
}

/// What git runs, apart from the hook before a commit.
#[derive(Subcommand)]
pub enum GitStep {
    /// Merge the versions of a generated file; exit 1 to leave that to git
    Merge {
        /// The version that both sides started from
        base: PathBuf,
        /// The current version, which gets the result
        ours: PathBuf,
        /// The incoming version
        theirs: PathBuf,
        /// Where the file is in the repository
        path: String,
    },
    /// Say whether a merge, a rebase or a cherry-pick has left generated files stale
    After,
    /// Exit 1 if generated files would make a rebase apply a commit twice
    Rebase {
        /// What git gives the `pre-rebase` hook: the upstream, or `--root`
        upstream: String,
        /// The branch that is rebased [default: HEAD]
        branch: Option<String>,
    },
}

impl Cli {
    pub fn flags(&self) -> Flags {
        Flags {
            config: self.global.config.clone(),
            strict: self.global.strict,
            ..self.command.flags()
        }
    }
}

/// The commands that a daemon can answer.
#[derive(Subcommand)]
pub enum QuestionCommand {
    /// Print a service's page, or a map of several services or of the whole graph
    #[command(after_help = "Examples:\n  forge map orders -b 800\n  \
        forge map --for src/cart/store.go\n  forge map -f node-link -o graph.json")]
    Map(MapArgs),
    /// Print nodes in full
    #[command(after_help = "Example:\n  forge show orders-table")]
    Show {
        /// Names, ids, endpoints, pointers or globs
        #[arg(value_name = "NODE", required_unless_present = "cursor")]
        nodes: Vec<String>,
        #[command(flatten)]
        asking: AnswerArgs,
    },
    /// Name the lines or the services that depend on something
    #[command(after_help = "Examples:\n  forge impact orders-table --depth 2\n  \
        forge impact 'POST /v1/charges'\n  forge impact --for services/orders/store.py:40")]
    Impact {
        /// A service, store, job, field, column or setting, or an endpoint as `[SERVICE] METHOD PATH`
        #[arg(required_unless_present_any = ["cursor", "path"])]
        node: Option<String>,
        /// Start from what this file or line serves
        #[arg(long = "for", value_name = "PATH[:LINE]", conflicts_with = "node")]
        path: Option<PathBuf>,
        /// List services in place of lines, up to this many steps away
        #[arg(long, value_name = "N")]
        depth: Option<usize>,
        #[command(flatten)]
        asking: AnswerArgs,
    },
    /// Run a pipeline of stages over the graph
    #[command(
        after_help = "Stages:\n  search [TEXT], filter KEY=GLOB, callers [N], callees [N], \
        dependents [N], dependencies [N],\n  path TO, \
        rank coupling|fan_in|fan_out|relevance|name [asc|desc], limit N, dedupe\n\n\
        Example:\n  forge query 'search order | filter type=service | callers 2 | rank coupling'"
    )]
    Query {
        /// Stages joined by `|`, or the same as JSON
        #[arg(required_unless_present = "cursor")]
        pipeline: Option<String>,
        #[command(flatten)]
        asking: AnswerArgs,
    },
    /// Print what changed in the architecture since a git revision
    #[command(after_help = "Examples:\n  forge diff --breaking\n  \
        forge diff origin/main... -b 2000 --exit-code")]
    Diff(DiffArgs),
}

impl QuestionCommand {
    pub fn writes_a_file(&self) -> bool {
        match self {
            Self::Map(MapArgs { asking, .. })
            | Self::Show { asking, .. }
            | Self::Impact { asking, .. }
            | Self::Query { asking, .. } => asking.output.is_some(),
            Self::Diff(_) => false,
        }
    }

    fn flags(&self) -> Flags {
        let (tokenizer, sources) = match self {
            Self::Map(MapArgs { asking, .. })
            | Self::Show { asking, .. }
            | Self::Impact { asking, .. }
            | Self::Query { asking, .. } => (asking.tokenizer, &asking.sources),
            Self::Diff(args) => (args.tokenizer, &args.sources),
        };
        Flags {
            tokenizer,
            ..sources.flags()
        }
    }
}

impl Command {
    /// What the command's own flags say over `forge.toml`.
    fn flags(&self) -> Flags {
        match self {
            Self::Watch { building, poll } => Flags {
                poll: *poll,
                ..building.flags()
            },
            Self::Build(building) | Self::Check(building) | Self::Status { building, .. } => {
                building.flags()
            }
            Self::Ask(question) => question.flags(),
            Self::Schema { sources, .. }
            | Self::Export { sources, .. }
            | Self::Explain { sources, .. }
            | Self::Mcp(sources) => sources.flags(),
            Self::Demo { .. }
            | Self::Init
            | Self::Install(_)
            | Self::Uninstall(_)
            | Self::Restore
            | Self::Hook { .. }
            | Self::Generate { .. } => Flags::default(),
        }
    }
}

impl BuildArgs {
    fn flags(&self) -> Flags {
        Flags {
            output: self.output.clone(),
            budget: self.budget,
            tokenizer: self.tokenizer,
            ..self.sources.flags()
        }
    }
}

impl SourceArgs {
    fn flags(&self) -> Flags {
        Flags {
            inputs: self.inputs.clone(),
            ..Flags::default()
        }
    }
}
