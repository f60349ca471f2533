//! Finds the services that a source file belongs to.

use super::Graph;
use super::citation::Citation;
use super::edge::{Ix, Side};
use super::find::ambiguous;
use super::kind::{Access, NodeKind};
use crate::problem::{Problem, Result};
use crate::text::path;

/// How well a path points to a service. The greatest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PathClaim {
    /// The service's folder is the whole project, which any other sign outweighs.
    WholeProject,
    /// Something of the service's shares this many leading parts with the path.
    Near(usize, Hint),
    /// The service's folder holds the path, and has this many parts.
    Within(usize),
}

/// What it is of a service's that lies near a path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hint {
    Evidence,
    /// Its definition, a folder of its name, or the very file among its evidence.
    Direct,
}

impl Graph {
    /// The services that own a path, given relative to the project. Several share one folder
    /// when they run one code base under different commands.
    pub fn owners_of_path(&self, path: &str) -> Result<Vec<Ix>> {
        let services = self
            .indices()
            .filter(|&ix| self.node(ix).kind == NodeKind::Service);
        let claims: Vec<(PathClaim, Ix)> = services
            .filter_map(|ix| Some((self.claim_on(ix, path)?, ix)))
            .collect();
        let Some(best) = claims.iter().map(|(claim, _)| *claim).max() else {
            return Err(Problem::new(
                format!("no service is known to own `{path}`"),
                "give its service a `path` attribute in .forge/graph.toml, or ask for the \
                 service by name",
            ));
        };
        let strongest = claims.into_iter().filter(|(claim, _)| *claim == best);
        let owners: Vec<Ix> = strongest.map(|(_, ix)| ix).collect();
        if owners.len() > 1 && matches!(best, PathClaim::Near(..)) {
            return Err(Problem {
                cause: format!("{} services have an equal claim on `{path}`", owners.len()),
                ..ambiguous(path, owners.iter().map(|&ix| self.node(ix)))
            });
        }
        Ok(owners)
    }

    /// The endpoints, topics and stores that are served, published or written in some places.
    pub fn provided_at(&self, is_there: impl Fn(&Citation) -> bool) -> impl Iterator<Item = Ix> {
        let providing = self.edges().iter().filter(move |edge| {
            edge.kind().access() == Access::Writes && edge.link.evidence().iter().any(&is_there)
        });
        providing.map(|edge| edge.target)
    }

    fn claim_on(&self, ix: Ix, path: &str) -> Option<PathClaim> {
        let node = self.node(ix);
        let stated = node
            .attribute("path")
            .and_then(|folder| within(path, folder));
        let defined = node
            .location
            .as_ref()
            .and_then(|own| near(path, &own.file, Hint::Direct));
        let namesake = path::parts(path).position(|part| part == node.name);
        let namesake = namesake.map(|position| PathClaim::Near(position + 1, Hint::Direct));
        let evidence = self
            .edges_on(ix, Side::Out)
            .flat_map(|edge| edge.link.evidence());
        let cited = evidence.filter_map(|citation| near(path, citation.file(), Hint::Evidence));
        cited.chain(stated).chain(defined).chain(namesake).max()
    }
}

fn within(path: &str, folder: &str) -> Option<PathClaim> {
    match path::parts(folder).count() {
        0 if !path::is_outside(path) => Some(PathClaim::WholeProject),
        0 => None,
        depth => (path::shared_depth(path, folder) == depth).then_some(PathClaim::Within(depth)),
    }
}

/// A file that several services cite, such as a Compose file, is theirs as much as that of the
/// one that is defined there.
fn near(path: &str, file: &str, hint: Hint) -> Option<PathClaim> {
    let depth = path::shared_depth(path, file);
    let hint = if file == path { Hint::Direct } else { hint };
    (depth > 0).then_some(PathClaim::Near(depth, hint))
}
