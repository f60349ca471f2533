//! Warns about names in a graph that are probably typos.

use foldhash::HashSet;

use super::slots::{SlotId, Slots};
use crate::facts::StatedGraph;
use crate::graph::{Node, Standing};
use crate::problem::{Problem, near_miss};
use crate::text::{Text, path};

/// Looking for a near name reads every name, so only the first few warnings get one.
const MAX_SUGGESTIONS: usize = 20;

/// An entry without links whose name is almost that of an earlier graph's node was meant for it.
pub fn misspelt_entries(slots: &Slots<'_>, graph: &StatedGraph, first_new: SlotId) -> Vec<Problem> {
    let linked: HashSet<&Text> = graph
        .edges
        .iter()
        .flat_map(|(edge, _)| [&edge.source, &edge.target])
        .collect();
    let strays = graph.nodes.iter().filter(|(node, _)| {
        let is_new = slots.by_id(&node.id).is_some_and(|slot| slot >= first_new);
        is_new && !linked.contains(&node.id) && !linked.contains(&node.name)
    });
    let mut warnings = Vec::new();
    for (node, place) in strays.take(MAX_SUGGESTIONS) {
        if let Some(meant) = meant_by(node, slots.nodes().take(first_new.0)) {
            let cause = format!(
                "`{}` is in no earlier source and has no links; it is kept as a new node",
                node.name
            );
            warnings.push(Problem::new(cause, format!("did you mean `{meant}`?")).at(place));
        }
    }
    warnings
}

fn meant_by<'a>(stray: &Node, earlier: impl Iterator<Item = &'a Node> + Clone) -> Option<&'a str> {
    let names = earlier
        .filter(|node| node.kind == stray.kind && !node.is_part())
        .map(|node| node.name.as_str());
    // As `ingress/web` does.
    let ends_alike = names.clone().find(|name| path::name(name) == stray.name);
    ends_alike.or_else(|| near_miss(&stray.name, names))
}

pub fn undeclared(slots: &Slots<'_>) -> Vec<Problem> {
    let declared = slots
        .nodes()
        .filter(|node| node.standing == Standing::Declared);
    let mut warnings = Vec::new();
    for &(slot, place) in &slots.undeclared {
        let node = slots.node(slots.current(slot));
        if node.standing != Standing::Undeclared {
            continue;
        }
        let names = declared.clone().map(|other| other.name.as_str());
        let near = (warnings.len() < MAX_SUGGESTIONS)
            .then(|| near_miss(&node.name, names))
            .flatten();
        let hint = near.map_or("declare it, or remove the link".into(), |name| {
            format!("did you mean `{name}`?")
        });
        warnings.push(
            Problem::new(format!("`{}` is linked to but not declared", node.id), hint).at(place),
        );
    }
    warnings
}
