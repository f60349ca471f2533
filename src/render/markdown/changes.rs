//! A difference between two graphs, for a pull request.

use super::parts::{LeftOut, endpoint};
use crate::graph::{Node, NodeKind};
use crate::render::document::Frame;
use crate::render::excerpt::Excerpt;
use crate::render::out::Out;
use crate::select::{
    Breakage, Certainty, Change, ChangeGroup, DeltaScope, Loss, NodeChange, ResolvedEdge, Sharing,
    Sign,
};
use crate::text;

/// A breakage names at most this many of the user's places.
const PLACES: usize = 3;

pub fn write(excerpt: &Excerpt<'_>, frame: &Frame<'_>, out: &mut Out<'_>) {
    let (heading, no_changes) = match excerpt.scope {
        DeltaScope::All => (
            "# Architecture changes",
            "No service, link or coupling has changed.",
        ),
        DeltaScope::Breaking => (
            "# Breaking changes",
            "Nothing that another service is known to use was taken away.",
        ),
    };
    out.raw(heading)
        .raw(" since ")
        .prose(excerpt.since)
        .end_line();
    if !excerpt.has_changes() {
        out.raw("\n").raw(no_changes).end_line();
    }
    for group in excerpt.shown.chunk_by(|a, b| a.group() == b.group()) {
        out.heading(title(group[0].group()));
        for change in group {
            write_change(change, out.raw("- "));
            out.end_line();
        }
    }
    if !excerpt.unchecked.is_empty() {
        let files = Vec::from_iter(excerpt.unchecked.iter().map(|entry| &entry.file));
        out.raw("\nNot checked: ")
            .prose(&text::first_few(&files, PLACES))
            .raw("; `forge explain` says why.")
            .end_line();
    }
    out.left_out(
        &[LeftOut {
            count: excerpt.omitted,
            noun: "line",
        }],
        frame,
        "",
    );
}

fn title(group: ChangeGroup) -> &'static str {
    match group {
        ChangeGroup::Breaking(Certainty::Certain) => "Breaks",
        ChangeGroup::Breaking(Certainty::Possible) => "May break",
        ChangeGroup::Renamed => "Renamed",
        ChangeGroup::RisksRaised => "Risks that rose",
        ChangeGroup::Nodes(Sign::Removed) => "Removed",
        ChangeGroup::Nodes(Sign::Added) => "Added",
        ChangeGroup::Couplings(Sign::Removed) => "Couplings removed",
        ChangeGroup::Couplings(Sign::Added) => "Couplings added",
        ChangeGroup::Links(Sign::Removed) => "Links removed",
        ChangeGroup::Links(Sign::Added) => "Links added",
        ChangeGroup::Affected => "Affected",
    }
}

fn write_change(change: &Change<'_>, out: &mut Out<'_>) {
    match change {
        Change::Breaks(breakage) => write_breakage(breakage, out),
        Change::Renamed { before, after } => {
            write_name(before, None, out);
            write_node(after, out.raw(" → "));
        }
        Change::Node(_, change) => write_node(change, out),
        Change::Link(_, edge) => write_edge(edge, out),
        Change::Coupling(_, sharing) => {
            write_sharing(sharing, out);
            out.raw(": ").raw(sharing.risk.as_str()).raw(" risk");
        }
        Change::RiskRose { sharing, before } => {
            write_sharing(sharing, out);
            out.raw(": ").raw(before.as_str());
            out.raw(" → **").raw(sharing.risk.as_str()).raw("**");
        }
        Change::Affected { node, cause } => {
            out.prose(&node.name).remarks(node.owner.as_deref());
            out.raw(", by ").prose(cause);
        }
    }
}

/// An endpoint is told with its service, since many services may have one of its name.
fn write_name(node: &Node, server: Option<&Node>, out: &mut Out<'_>) {
    if node.kind == NodeKind::Api && node.attribute("path").is_some() {
        out.code(&node.name);
    } else {
        out.prose(&node.name);
    }
    if let Some(server) = server {
        out.raw(" of ").prose(&server.name);
    }
}

fn write_breakage(breakage: &Breakage<'_>, out: &mut Out<'_>) {
    let Breakage {
        lost,
        provider,
        user,
        ..
    } = *breakage;
    match breakage.loss {
        Loss::Endpoint | Loss::Name => {
            write_name(lost, provider, out);
            out.raw(" is gone");
        }
        Loss::Route => {
            write_name(lost, provider, out.raw("The route to "));
            out.raw(" is gone");
        }
        Loss::Table => {
            write_name(lost, provider, out.raw("The table "));
            out.raw(" is gone");
        }
        Loss::Publisher => {
            out.prose(&lost.name).raw(" has lost its last publisher");
            out.remarks(provider.map(|provider| provider.name.as_str()));
        }
    }
    out.raw(", but ")
        .prose(&user.name)
        .remarks(user.owner.as_deref());
    out.raw(" still ").prose(&breakage.kind.verb());
    out.raw(if breakage.loss == Loss::Publisher {
        ""
    } else {
        " it"
    });
    out.evidence(breakage.evidence.iter().copied(), PLACES);
}

fn write_node(change: &NodeChange<'_>, out: &mut Out<'_>) {
    let node = change.node;
    write_name(node, change.server, out);
    if change.server.is_none() {
        let part = node.role().filter(|role| !role.is_plumbing());
        let sort = part.map_or(node.kind.as_str(), |role| role.as_str());
        out.remarks([sort].into_iter().chain(node.owner.as_deref()));
    }
    let counts = [
        (change.endpoints, "endpoint"),
        (change.tables, "table"),
        (change.topics, "topic"),
        (change.links, "link"),
    ];
    let folded: Vec<String> = counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| text::counted(count, noun))
        .collect();
    if !folded.is_empty() {
        out.raw(", with ").raw(&text::in_prose(&folded));
    }
}

fn write_edge(edge: &ResolvedEdge<'_>, out: &mut Out<'_>) {
    let link = edge.link;
    out.prose(&edge.source.name)
        .raw(" ")
        .prose(&link.kind.verb())
        .raw(" ");
    write_name(edge.target, edge.server, out);
    if let Some(endpoint) = endpoint(link.method.as_deref(), link.path.as_deref())
        && endpoint != edge.target.name
    {
        out.raw(" ").code(&endpoint);
    }
    out.evidence(link.evidence().iter(), 1);
}

fn write_sharing(sharing: &Sharing<'_>, out: &mut Out<'_>) {
    out.prose(&sharing.service.name);
    out.raw(" shares ").prose(&sharing.database.name);
    out.raw(" with ")
        .list(&sharing.others, ", ", |out, other| out.prose(&other.name));
    out.more(sharing.others.len(), sharing.other_count);
}
