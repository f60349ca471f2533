//! Where the impact of a change to a file, or to one of its lines, starts.

use foldhash::HashSet;

use crate::graph::{EdgeKind, Graph, Ix};
use crate::link::EntryPoint;
use crate::problem::Result;

/// Gives the endpoints and the jobs that run a file, or one line of it.
pub type StartFinder<'a> = &'a dyn Fn(&str, Option<u32>) -> Vec<EntryPoint>;

/// The endpoints and the jobs that run the place, and what it serves, publishes or writes itself.
/// With none of those, the services that own the file.
pub fn of_place(graph: &Graph, place: &str, find: StartFinder<'_>) -> Result<Vec<Ix>> {
    let (file, line) = split_line(place);
    let running = find(file, line);
    let running: HashSet<_> = (running.iter())
        .map(|start| (start.name.as_str(), start.citation.file()))
        .collect();
    let entries = graph.edges().iter().filter(|edge| {
        let mut evidence = edge.link.evidence().iter();
        matches!(edge.kind(), EdgeKind::Owns | EdgeKind::Subscribes)
            && evidence
                .any(|citation| running.contains(&(&graph.node(edge.target).name, citation.file())))
    });
    let mut starts: Vec<Ix> = entries.map(|edge| edge.target).collect();
    starts.extend(graph.provided_at(|citation| match line {
        Some(_) => **citation == *place,
        None => citation.file() == file,
    }));
    if starts.is_empty() {
        return graph.owners_of_path(file);
    }
    starts.sort_unstable();
    starts.dedup();
    Ok(starts)
}

/// `FILE:LINE` in two.
fn split_line(place: &str) -> (&str, Option<u32>) {
    let numbered = place
        .rsplit_once(':')
        .and_then(|(file, line)| Some((file, line.parse().ok()?)));
    numbered.map_or((place, None), |(file, line)| (file, Some(line)))
}
