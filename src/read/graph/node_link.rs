//! NetworkX's node-link and adjacency JSON, as code-graph tools write it.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::facts::{Facts, Naming, StatedGraph};
use crate::graph::{Citation, EdgeKind, Link, Location, Node, NodeKind, clean_id};
use crate::problem::{Place, Problem, Result};
use crate::read::syntax::decode::Lines;
use crate::read::syntax::json;
use crate::read::{Family, Neighbours, Notation, Reader, SourceFile, is_json};
use crate::text::{self, Text, fixed_regex, path};

pub const READER: Reader = Reader {
    name: "node-link graph",
    family: Family::Graph,
    wants: is_json,
    // All sorts of JSON has `nodes` and `links`.
    is_marked: |_, start| start.contains(r#""multigraph""#),
    read,
};

const HINT: &str = "correct the entry; docs/sources.md has the format";

/// The file, with each entry left raw for the sake of its line.
#[derive(Deserialize)]
struct WireGraph<'a> {
    #[serde(borrow)]
    nodes: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    links: Option<Vec<&'a RawValue>>,
    /// The newer name of `links`. Some tools write both.
    #[serde(borrow)]
    edges: Option<Vec<&'a RawValue>>,
    /// For each node in turn, the links that start there.
    #[serde(borrow)]
    adjacency: Option<Vec<Vec<&'a RawValue>>>,
}

fn read(file: &SourceFile, _: &dyn Neighbours) -> Result<Option<Facts>> {
    let is_object = file.notation() == Notation::Json && file.text.trim_start().starts_with('{');
    if !is_object || !has_own_keys(&file.text) {
        return Ok(None);
    }
    let text = without_pythons_numbers(&file.text);
    let WireGraph {
        nodes: Some(nodes),
        links,
        edges,
        adjacency,
    } = json::parse(file, &text)?
    else {
        return Ok(None);
    };
    let mut lines = Lines::new(&text, &file.place);
    let mut graph = StatedGraph::new(Naming::Stated);
    for raw in nodes {
        WireRecord::new(raw, &mut lines)?.add_as_node(&mut graph, &file.root)?;
    }
    let ids: Vec<Text> = graph
        .nodes
        .iter()
        .map(|(node, _)| node.id.clone())
        .collect();
    let known: HashSet<&Text> = ids.iter().collect();
    let links = links.filter(|links| !links.is_empty()).or(edges);
    for raw in links.unwrap_or_default() {
        let mut record = WireRecord::new(raw, &mut lines)?;
        // Tools that save an undirected graph keep the true direction in `_src` and `_tgt`.
        let ends = [
            record.id(&["_src", "source"])?,
            record.id(&["_tgt", "target"])?,
        ];
        let [source, target] = ends.map(|end| by_id_or_position(end, &known, &ids));
        record.add_as_edge(source, target, &mut graph, &file.root);
    }
    for (source, neighbours) in ids.iter().zip(adjacency.unwrap_or_default()) {
        for raw in neighbours {
            let mut record = WireRecord::new(raw, &mut lines)?;
            let target = record.id(&["id"])?;
            record.add_as_edge(source.clone(), target, &mut graph, &file.root);
        }
    }
    let mut facts = Facts::default();
    facts.graph = Some(graph.into());
    Ok(Some(facts))
}

/// Whether a text has a key that Forge JSON lacks.
pub fn has_own_keys(text: &str) -> bool {
    let keys = [r#""links""#, r#""directed""#, r#""multigraph""#];
    keys.iter().any(|key| text.contains(key))
}

/// Python writes `NaN` and `Infinity`, which JSON does not have.
fn without_pythons_numbers(text: &str) -> Cow<'_, str> {
    static STRING_OR_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r#"("(?:[^"\\]|\\.)*")|NaN|-?Infinity"#));
    if !text.contains("NaN") && !text.contains("Infinity") {
        return text.into();
    }
    STRING_OR_NUMBER.replace_all(text, |found: &Captures<'_>| {
        found
            .get(1)
            .map_or("null", |string| string.as_str())
            .to_owned()
    })
}

/// In files of NetworkX 1 and D3, an end is a position in the list of nodes.
fn by_id_or_position(end: Text, known: &HashSet<&Text>, ids: &[Text]) -> Text {
    let at_position = end
        .parse()
        .ok()
        .and_then(|position: usize| ids.get(position));
    at_position
        .filter(|_| !known.contains(&end))
        .cloned()
        .unwrap_or(end)
}

/// The fields of one node or link that have not been taken yet.
struct WireRecord {
    fields: Map<String, Value>,
    place: Place,
}

impl WireRecord {
    fn new(raw: &RawValue, lines: &mut Lines<'_>) -> Result<Self> {
        let place = lines.at_address(raw.get().as_ptr().addr());
        match serde_json::from_str(raw.get()) {
            Ok(fields) => Ok(Self { fields, place }),
            Err(_) => {
                Err(Problem::new("the entry is not an object of ordinary depth", HINT).at(&place))
            }
        }
    }

    fn add_as_node(mut self, graph: &mut StatedGraph, root: &str) -> Result<()> {
        // D3's older files have only names.
        let id = self
            .id(&["id"])
            .or_else(|problem| self.id(&["name"]).or(Err(problem)))?;
        let kind = self.take(&["type", "kind", "node_type", "file_type"]);
        let mut node = Node {
            kind: NodeKind::parse(kind.as_deref().unwrap_or("node")),
            name: self.take(&["name", "label"]).unwrap_or_else(|| id.clone()),
            purpose: self.take(&["purpose", "description", "docstring"]),
            owner: self.take(&["owner"]),
            location: self.location(root),
            id,
            ..Node::default()
        };
        for (key, value) in self.fields {
            node.set_attribute(&key, value);
        }
        graph.add_node(node, self.place);
        Ok(())
    }

    fn add_as_edge(mut self, source: Text, target: Text, graph: &mut StatedGraph, root: &str) {
        let kind = self.take(&["relation", "type", "kind", "label"]);
        let kind = kind.map_or(EdgeKind::Uses, |kind| EdgeKind::parse(&kind));
        let evidence = match self.location(root) {
            Some(location) => location.to_string().into(),
            None => text::clean(&self.place.to_string()),
        };
        let link = Link::new(kind, vec![Citation::written(evidence)]);
        graph.add_edge(source, target, link, self.place);
    }

    /// Removes the first of the keys that has a value, and returns that as text.
    fn take(&mut self, keys: &[&str]) -> Option<Text> {
        keys.iter().find_map(|key| match self.fields.remove(*key)? {
            Value::Null => None,
            Value::String(word) => text::clean_some(&word),
            other => {
                let plain = json::whole_number(&other).map_or(other, Value::from);
                text::clean_some(&plain.to_string())
            }
        })
    }

    fn id(&mut self, keys: &[&str]) -> Result<Text> {
        // After a layout, D3 has put each node itself in the place of its id.
        for key in keys {
            if let Some(end) = self.fields.get_mut(*key)
                && let Some(id) = end.get("id").or(end.get("name"))
            {
                *end = id.clone();
            }
        }
        let id = self.take(keys).ok_or_else(|| {
            let cause = format!("the entry has no `{}`", keys.last().unwrap_or(&""));
            Problem::new(cause, HINT).at(&self.place)
        })?;
        Ok(clean_id(&id))
    }

    fn location(&mut self, root: &str) -> Option<Location> {
        let file = path::relative(self.take(&["source_file", "file"])?, root);
        let line = self.take(&["source_location", "source_line", "line"]);
        let line = line.and_then(|line| line.trim_start_matches('L').parse().ok());
        Some(Location { file, line })
    }
}
