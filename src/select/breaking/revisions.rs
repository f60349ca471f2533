//! The two states of a project that are compared.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::facts::{Fact, Facts, FieldKind};
use crate::graph::{Basis, Graph, Node, NodeKind, Role};
use crate::link::DataMap;
use crate::problem::Place;
use crate::text;

/// One state of a project.
pub struct Revision<'g> {
    pub graph: &'g Graph,
    pub data: &'g DataMap,
    /// What each file of code, and each contract, says.
    pub code: HashMap<&'g str, &'g Facts>,
    sources: &'g [Arc<Facts>],
}

impl<'g> Revision<'g> {
    pub fn new(graph: &'g Graph, data: &'g DataMap, sources: &'g [Arc<Facts>]) -> Self {
        let code = sources
            .iter()
            .filter(|facts| matches!(facts.basis, Basis::Code | Basis::Contract))
            .filter_map(|facts| Some((facts.file()?, &**facts)));
        Self {
            graph,
            data,
            sources,
            code: code.collect(),
        }
    }

    pub fn node(&self, id: &str) -> Option<&'g Node> {
        self.graph.node_by_id(id)
    }

    /// The service that serves an endpoint.
    pub fn server_of(&self, id: &str) -> Option<&'g Node> {
        Some(
            self.graph
                .node(self.graph.server_of(self.graph.by_id(id)?)?),
        )
    }

    pub fn has_file(&self, file: &str) -> bool {
        let mut statements = self.sources.iter().flat_map(|facts| facts.iter());
        self.code.contains_key(file) || statements.any(|(_, place)| *place.file == *file)
    }

    pub fn facts_in(&self, file: &str) -> impl Iterator<Item = (&'g Fact, &'g Place)> + use<'g> {
        self.code
            .get(file)
            .copied()
            .into_iter()
            .flat_map(Facts::iter)
    }
}

/// A project before and after a change.
pub struct Revisions<'g> {
    pub old: Revision<'g>,
    pub new: Revision<'g>,
    /// The source files that both were read from, byte for byte.
    pub unchanged: HashSet<&'g str>,
    /// The others, in order.
    pub changed: Vec<&'g str>,
}

impl Revisions<'_> {
    /// Whether any node, field or column has gone or has been altered, used or not.
    pub fn takes_anything_away(&self) -> bool {
        let [before, now] = [&self.old, &self.new].map(|revision| {
            let shapes = revision.data.carried_shapes();
            let fields = shapes.flat_map(|shape| {
                shape
                    .fields
                    .iter()
                    .map(|field| (&shape.name, &field.name, field.kind.map(FieldKind::as_str)))
            });
            let tables = revision
                .data
                .schemas
                .iter()
                .flat_map(|schema| &schema.tables);
            HashSet::from_iter(fields.chain(tables.flat_map(|(table, columns)| {
                columns.keys().map(move |column| (table, column, None))
            })))
        });
        !before.is_subset(&now)
            || self
                .old
                .graph
                .nodes()
                .any(|node| self.new.node(&node.id).is_none())
    }

    /// Such as `2 changed files against 40 endpoints and 310 fields`.
    pub fn describe(&self) -> String {
        let Revision { graph, data, .. } = &self.old;
        let of_role = |role| {
            graph
                .nodes()
                .filter(|node| node.role() == Some(role))
                .count()
        };
        let shapes = data.carried_shapes();
        let counts = [
            (
                graph
                    .nodes()
                    .filter(|node| node.kind == NodeKind::Service)
                    .count(),
                "service",
            ),
            (
                graph
                    .nodes()
                    .filter(|node| node.kind == NodeKind::Api)
                    .count(),
                "endpoint",
            ),
            (of_role(Role::Topic), "topic"),
            (of_role(Role::Table), "table"),
            (shapes.map(|shape| shape.fields.len()).sum(), "field"),
            (
                data.schemas
                    .iter()
                    .flat_map(|schema| schema.tables.values())
                    .map(|columns| columns.len())
                    .sum(),
                "column",
            ),
        ];
        let known = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| text::counted(count, noun));
        let known = Some(text::in_prose(&Vec::from_iter(known))).filter(|known| !known.is_empty());
        format!(
            "{} against {}",
            text::counted(self.changed.len(), "changed file"),
            known.as_deref().unwrap_or("nothing")
        )
    }
}
