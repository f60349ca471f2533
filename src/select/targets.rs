//! What a change to a file, a line or a name concerns: endpoints, topics, tables, fields, columns and
//! settings.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::facts::{Fact, Facts, FieldAccess, Language, Verb};
use crate::graph::{Access, Citation, EdgeKind, EndpointShape, Graph, Ix, Side};
use crate::link::{CodeMap, DataMap, WireField, WireShape, table_key};
use crate::problem::Place;
use crate::text::{self, Text};

/// The things whose users are asked for.
#[derive(Default)]
pub struct Targets<'g> {
    /// Nearest first, each once.
    pub nodes: Vec<NodeTarget<'g>>,
    pub fields: Vec<(&'g WireShape, &'g WireField)>,
    /// By the keys of the table and of the column.
    pub columns: BTreeSet<(Text, Text)>,
    pub settings: BTreeSet<&'g Text>,
    /// The keys of the members that the line gives a value, which may be fields of its endpoints.
    pub given: HashSet<Text>,
    /// The services that run the file.
    pub programs: &'g [Text],
    pub file: &'g str,
    /// The lines of other programs that have a name which the line declares, linked or not.
    pub namesakes: Vec<(&'g FieldAccess, &'g Place)>,
}

/// An endpoint, a topic or a store among the targets.
pub struct NodeTarget<'g> {
    pub ix: Ix,
    /// What the place does with it. `None` if it was asked for by name.
    pub kind: Option<&'g EdgeKind>,
    /// How many calls lie between its handler and the place.
    pub distance: u32,
}

/// A file, or one of its lines.
#[derive(Clone, Copy)]
struct FileOrLine<'a> {
    file: &'a str,
    line: Option<u32>,
}

impl FileOrLine<'_> {
    fn has(self, citation: &Citation) -> bool {
        citation.file() == self.file && self.line.is_none_or(|line| citation.line() == Some(line))
    }
}

impl<'g> Targets<'g> {
    pub fn of_nodes(nodes: &[Ix]) -> Self {
        let nodes = nodes.iter().map(|&ix| NodeTarget {
            ix,
            kind: None,
            distance: 0,
        });
        Self {
            nodes: nodes.collect(),
            ..Self::default()
        }
    }

    /// The fields, columns and settings that a word such as `price` or `Lamp.price` means.
    pub fn of_member(word: &str, data: &'g DataMap) -> Self {
        let (holder, name) = word
            .rsplit_once('.')
            .map_or((None, word), |(holder, name)| {
                (Some(table_key(holder)), name)
            });
        let key = text::squashed(name);
        let is_in = |other: &str| {
            holder
                .as_ref()
                .is_none_or(|holder| *holder == table_key(other))
        };
        let columns = data
            .columns
            .iter()
            .filter(|used| text::squashed(&used.name) == key && is_in(&used.table_key));
        Self {
            fields: carried_fields(data)
                .filter(|(shape, field)| field.key == key && is_in(&shape.name))
                .collect(),
            columns: columns
                .map(|used| (used.table_key.clone(), key.clone()))
                .collect(),
            settings: data
                .settings
                .iter()
                .map(|read| &read.key)
                .filter(|key| *key == word)
                .collect(),
            ..Self::default()
        }
    }

    /// The endpoints and the jobs that run a place, and what it declares, publishes, writes or sets itself.
    pub fn of_place(
        file: &'g str,
        line: Option<u32>,
        graph: &'g Graph,
        code: &'g CodeMap,
        facts: &'g [Arc<Facts>],
    ) -> Self {
        let (at, data) = (FileOrLine { file, line }, &code.data);
        let (declared, given) = members_at(at, facts);
        let modelled = data.columns.iter().filter(|used| at.has(&used.citation));
        let modelled = modelled
            .map(|used| (used.table_key.clone(), text::squashed(&used.name)))
            .filter(|(_, key)| declared.contains(key));
        let migrated = data
            .schemas
            .iter()
            .flat_map(|schema| &schema.tables)
            .flat_map(|(table, columns)| {
                columns
                    .iter()
                    .filter(|(_, place)| at.has(place))
                    .map(|(column, _)| (table.clone(), column.clone()))
            });
        let set = data
            .settings
            .iter()
            .filter(|read| read.given_at.as_ref().is_some_and(|place| at.has(place)));
        Self {
            nodes: nodes_at(at, graph, code),
            fields: carried_fields(data)
                .filter(|(_, field)| at.has(&field.citation))
                .collect(),
            columns: modelled.chain(migrated).collect(),
            settings: set.map(|read| &read.key).collect(),
            given: if line.is_some() {
                given
            } else {
                HashSet::default()
            },
            programs: data.programs_of(file),
            file,
            namesakes: namesakes_of(at, facts, data),
        }
    }

    /// For a line that declares no route in a file that does, such as a prefix: adds the endpoints
    /// whose paths contain a string on that line.
    pub fn add_routes_with_text(&mut self, line: &str, graph: &'g Graph, sources: &[Arc<Facts>]) {
        let mut facts = facts_of(self.file, sources).flat_map(Facts::iter);
        let has_routes = facts.any(|(fact, _)| matches!(fact, Fact::Does(effect) if effect.verb == Verb::Serves || effect.verb.is_mounting()));
        let texts = line
            .split(['"', '\'', '`'])
            .skip(1)
            .step_by(2)
            .filter(|text| has_routes && text.contains('/'));
        let pieces = Vec::from_iter(texts.map(|text| EndpointShape::new(None, text)));
        let served = self
            .programs
            .iter()
            .filter_map(|id| graph.by_id(id))
            .flat_map(|service| graph.endpoints_of(service));
        let having = served
            .filter(|(_, shape)| pieces.iter().any(|piece| shape.contains(piece)))
            .map(|(ix, _)| ix);
        let is_here = |&ix: &Ix| {
            graph
                .edges_on(ix, Side::Owners)
                .flat_map(|edge| edge.link.evidence())
                .any(|place| place.file() == self.file)
        };
        let (here, elsewhere): (Vec<Ix>, Vec<Ix>) = having.partition(is_here);
        let found = if here.is_empty() { elsewhere } else { here };
        self.nodes.extend(found.into_iter().map(|ix| NodeTarget {
            ix,
            kind: Some(&EdgeKind::Owns),
            distance: 0,
        }));
    }

    pub fn has_members(&self) -> bool {
        !(self.fields.is_empty() && self.columns.is_empty() && self.settings.is_empty())
    }

    /// In the order of ids.
    pub fn starts(&self) -> Vec<Ix> {
        Vec::from_iter(BTreeSet::from_iter(
            self.nodes.iter().map(|target| target.ix),
        ))
    }
}

fn carried_fields(data: &DataMap) -> impl Iterator<Item = (&WireShape, &WireField)> {
    let shapes = data.carried_shapes();
    shapes.flat_map(|shape| shape.fields.iter().map(move |field| (shape, field)))
}

fn facts_of<'f>(file: &str, sources: &'f [Arc<Facts>]) -> impl Iterator<Item = &'f Facts> {
    let all = sources.iter().map(Arc::as_ref);
    all.filter(move |facts| facts.file() == Some(file))
}

/// A name of one word is too common to go by.
fn namesakes_of<'g>(
    at: FileOrLine<'_>,
    sources: &'g [Arc<Facts>],
    data: &DataMap,
) -> Vec<(&'g FieldAccess, &'g Place)> {
    let declared = facts_of(at.file, sources)
        .flat_map(Facts::declared_names)
        .filter(|(name, place)| at.line == Some(place.line) && text::words(name).len() > 1);
    let keys = HashSet::from_iter(declared.map(|(name, _)| text::squashed(name)));
    let language = facts_of(at.file, sources).find_map(|facts| Some(facts.summary()?.0.language));
    let programs = data.programs_of(at.file);
    // A browser's own names are of no concern to a server.
    let others = sources
        .iter()
        .filter(|_| !keys.is_empty() && language != Some(Language::JavaScript))
        .filter(|facts| {
            facts.summary().is_some_and(|(summary, places)| {
                let is_foreign = data
                    .programs
                    .get(&*places.file.file)
                    .is_some_and(|running| {
                        running.iter().all(|program| !programs.contains(program))
                    });
                !summary.is_generated && (is_foreign || Some(summary.language) != language)
            })
        });
    let accesses = others
        .flat_map(|facts| facts.iter())
        .filter_map(|(fact, place)| match fact {
            Fact::Accesses(access) if keys.contains(&text::squashed(&access.name)) => {
                Some((&**access, place))
            }
            _ => None,
        });
    accesses.collect()
}

/// The keys of the fields that a place declares; and those again, with the keys of the members that
/// it assigns.
fn members_at(at: FileOrLine<'_>, sources: &[Arc<Facts>]) -> (HashSet<Text>, HashSet<Text>) {
    let (mut declared, mut given) = (HashSet::default(), HashSet::default());
    let of_file = facts_of(at.file, sources);
    for (fact, _) in of_file
        .flat_map(|facts| facts.iter())
        .filter(|(_, place)| at.line.is_none_or(|line| line == place.line))
    {
        match fact {
            Fact::Has(field) => declared.extend(
                field
                    .wire_name
                    .iter()
                    .chain([&field.name])
                    .map(|name| text::squashed(name)),
            ),
            Fact::Accesses(access) if access.is_write => {
                _ = given.insert(text::squashed(&access.name))
            }
            _ => {}
        }
    }
    given.extend(declared.iter().cloned());
    (declared, given)
}

fn nodes_at<'g>(at: FileOrLine<'_>, graph: &'g Graph, code: &CodeMap) -> Vec<NodeTarget<'g>> {
    let mut running: HashMap<(&str, &str), u32> = HashMap::default();
    for (distance, start) in code.starts(at.file, at.line) {
        running
            .entry((&start.name, start.citation.file()))
            .or_insert(distance);
    }
    let mut nodes = Vec::from_iter(graph.edges().iter().filter_map(|edge| {
        let (kind, evidence) = (edge.kind(), edge.link.evidence());
        let is_an_entry = matches!(kind, EdgeKind::Owns | EdgeKind::Subscribes);
        let is_there = (is_an_entry || kind.access() == Access::Writes)
            && evidence.iter().any(|place| at.has(place));
        let name = graph.node(edge.target).name.as_str();
        let handled = evidence
            .iter()
            .filter(|_| is_an_entry)
            .filter_map(|place| running.get(&(name, place.file())).copied());
        let distance = handled.chain(is_there.then_some(0)).min()?;
        Some(NodeTarget {
            ix: edge.target,
            kind: Some(kind),
            distance,
        })
    }));
    nodes.sort_by_key(|target| {
        (
            target.distance,
            graph.node(target.ix).kind.is_resource(),
            target.ix,
            target.kind,
        )
    });
    nodes.dedup_by_key(|target| (target.ix, target.kind));
    nodes
}
