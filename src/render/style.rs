//! The settings that change how a format looks.

use std::num::NonZeroUsize;

const DEFAULT_MAX_NODES: NonZeroUsize = NonZeroUsize::new(50).unwrap();

/// The settings of all formats.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    pub markdown: MarkdownStyle,
    pub mermaid: MermaidStyle,
}

/// The `[output.markdown]` table.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MarkdownStyle {
    /// The most `file:line` references shown for each link; 0 leaves them out.
    pub evidence: usize,
    /// Show purposes, owners, gotchas, history and notes.
    pub business_context: bool,
    /// Embed the Mermaid diagram in the page, inside its budget.
    pub diagram: bool,
}

impl Default for MarkdownStyle {
    fn default() -> Self {
        Self {
            evidence: 2,
            business_context: true,
            diagram: false,
        }
    }
}

/// The `[output.mermaid]` table.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MermaidStyle {
    pub direction: Direction,
    /// Show the language and framework, or the type of store, under each name.
    pub attributes: bool,
    /// Nodes beyond this many collapse into "+N more", and so do an overview's arrows.
    pub max_nodes: NonZeroUsize,
}

impl Default for MermaidStyle {
    fn default() -> Self {
        Self {
            direction: Direction::Auto,
            attributes: true,
            max_nodes: DEFAULT_MAX_NODES,
        }
    }
}

/// The way in which a flowchart runs, by Mermaid's name for it. `auto` is `LR`, or `TB` for an
/// overview that is much narrower that way.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
pub enum Direction {
    #[serde(rename = "auto")]
    Auto,
    LR,
    RL,
    TB,
    TD,
    BT,
}
