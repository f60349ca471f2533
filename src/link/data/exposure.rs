//! Finds the shapes that each endpoint and topic carries.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::declared::{Declarations, FieldHolder};
use super::lookup::payloads_at;
use super::lookup::stem;
use super::map::{DataMap, ShapeId, WireField, WireShape};
use crate::facts::{Language, SymbolKind};
use crate::graph::{Citation, EdgeKind};
use crate::link::code::CallGraph;
use crate::link::emit::EmittedNodes;
use crate::link::namesakes::best_by;
use crate::link::parts::{Part, PartId, PartUse};
use crate::link::passes::LinkedSystem;
use crate::link::resolve::SymbolRef;
use crate::text::{self, Text, is_among, is_among_in_any_case};

/// A class whose name ends in one of these has behaviour, and is no payload.
const ACTORS: &str = "service controller repository repo handler manager client store provider context factory \
    error exception logger mapper helper view viewset set permission principal builder dao guard";
/// The methods that serialize an object.
const SERIALIZERS: &str =
    "toArray jsonSerialize to_dict as_dict as_json to_json toJSON to_representation serialize call";
/// A handler's calls are followed this far for what it gives, and to this many functions.
const MAX_CALLS: u8 = 2;
const MAX_FUNCTIONS: usize = 200;
/// Shapes inside shapes are followed this far.
const MAX_NESTING: u8 = 4;

/// One shape that a part carries.
#[derive(Clone, Copy)]
pub struct Carried {
    pub shape: ShapeId,
    /// How many calls lie between the handler and it; doubled if a function only names the type,
    /// and does not return it.
    pub distance: u8,
    /// It may be the request or the job itself, rather than a response or a part of either.
    pub is_input: bool,
}

/// A shape, while its carriers are found.
pub struct ExposedShape {
    pub holder: Option<FieldHolder>,
    pub name: Text,
    /// That name without case and punctuation, and what it is named after.
    pub key: Text,
    pub stem: Text,
    file: Text,
    pub fields: Vec<WireField>,
    inner: Option<Vec<ShapeId>>,
}

impl ExposedShape {
    fn new(name: Text, file: &str, fields: Vec<WireField>) -> Self {
        Self {
            holder: None,
            key: text::squashed(&name),
            stem: stem(&name),
            name,
            file: file.into(),
            fields,
            inner: None,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.iter().any(|field| field.key == key)
    }
}

/// The shapes of all parts.
#[derive(Default)]
pub struct Exposure {
    pub shapes: Vec<ExposedShape>,
    ids: HashMap<FieldHolder, ShapeId>,
    by_part: HashMap<PartId, Vec<Carried>>,
}

/// A type that a part may carry, with the `distance` and `is_input` of [`Carried`].
type CarriedType = (FieldHolder, u8, bool);

impl Exposure {
    pub fn new<'f>(linked: &LinkedSystem<'_, 'f>, declared: &Declarations<'f>) -> Self {
        let mut exposure = Self::default();
        for usage in &linked.parts.uses {
            let part = &linked.parts.all[usage.part.0];
            let candidates = match (part, &usage.kind) {
                (Part::Endpoint { .. }, EdgeKind::Owns) => {
                    of_endpoint(usage, part, linked, declared)
                }
                (Part::Topic { .. }, EdgeKind::Subscribes) => of_job(usage, declared),
                (Part::Topic { .. }, EdgeKind::Publishes) => {
                    exposure.add_published(usage, part, declared);
                    of_event(usage, part, linked, declared)
                }
                _ => continue,
            };
            exposure.add(usage.part, candidates, declared);
        }
        exposure
    }

    pub fn of_part(&self, part: PartId) -> &[Carried] {
        self.by_part.get(&part).map_or(&[], Vec::as_slice)
    }

    pub fn id_of(&self, holder: &FieldHolder) -> Option<ShapeId> {
        self.ids.get(holder).copied()
    }

    fn add(&mut self, part: PartId, mut candidates: Vec<CarriedType>, declared: &Declarations<'_>) {
        candidates.sort_by_key(|(_, distance, is_input)| (*distance, !is_input));
        let mut carried = self.by_part.remove(&part).unwrap_or_default();
        let mut seen = HashSet::from_iter(carried.iter().map(|known| known.shape));
        for (holder, distance, is_input) in candidates {
            let mut waiting = VecDeque::from([(self.shape_of(holder, declared), 0)]);
            while let Some((shape, nesting)) = waiting.pop_front() {
                if seen.insert(shape) {
                    carried.push(Carried {
                        shape,
                        distance,
                        is_input: is_input && nesting == 0,
                    });
                    let inner = if nesting < MAX_NESTING {
                        self.inner(shape, declared)
                    } else {
                        Vec::new()
                    };
                    waiting.extend(inner.into_iter().map(|shape| (shape, nesting + 1)));
                }
            }
        }
        carried.retain(|one| !self.shapes[one.shape.0].fields.is_empty());
        self.by_part.insert(part, carried);
    }

    /// The keys of a literal that is published. Those of a job are its arguments.
    fn add_published(&mut self, usage: &PartUse, topic: &Part, declared: &Declarations<'_>) {
        let citation: &Citation = &usage.evidence.citation;
        let payloads =
            payloads_at(citation, declared.index).filter(|payload| payload.positional.is_none());
        let fields =
            Vec::from_iter(
                payloads
                    .flat_map(|payload| &payload.keys)
                    .map(|name| WireField {
                        name: name.clone(),
                        key: text::squashed(name),
                        is_exact: true,
                        kind: None,
                        is_required: false,
                        number: None,
                        citation: citation.clone(),
                    }),
            );
        if !fields.is_empty() {
            let shape = ShapeId(self.shapes.len());
            self.shapes.push(ExposedShape {
                inner: Some(Vec::new()),
                ..ExposedShape::new(topic.name(), citation.file(), fields)
            });
            self.by_part.entry(usage.part).or_default().push(Carried {
                shape,
                distance: 0,
                is_input: false,
            });
        }
    }

    fn shape_of(&mut self, holder: FieldHolder, declared: &Declarations<'_>) -> ShapeId {
        *self.ids.entry(holder).or_insert_with_key(|holder| {
            let fields = if holds_data(holder, declared) {
                declared.fields(holder)
            } else {
                Vec::new()
            };
            self.shapes.push(ExposedShape {
                holder: Some(holder.clone()),
                ..ExposedShape::new(declared.name_of(holder), declared.file_of(holder), fields)
            });
            ShapeId(self.shapes.len() - 1)
        })
    }

    fn inner(&mut self, shape: ShapeId, declared: &Declarations<'_>) -> Vec<ShapeId> {
        if let Some(known) = &self.shapes[shape.0].inner {
            return known.clone();
        }
        let holder = self.shapes[shape.0]
            .holder
            .clone()
            .filter(|holder| holds_data(holder, declared));
        let mut inner = Vec::new();
        for holder in holder.iter().flat_map(|holder| declared.with_bases(holder)) {
            let named = declared
                .own_fields(&holder)
                .iter()
                .filter(|field| !field.name.is_empty());
            inner.extend(named.flat_map(|field| declared.types_of(field, &holder)));
            if let FieldHolder::Type(class) = holder {
                let methods = declared
                    .index
                    .children(class)
                    .filter(|&method| is_among(&declared.index.symbol(method).name, SERIALIZERS));
                inner.extend(methods.map(FieldHolder::Result));
            }
        }
        let inner = Vec::from_iter(
            inner
                .into_iter()
                .map(|holder| self.shape_of(holder, declared)),
        );
        self.shapes[shape.0].inner = Some(inner.clone());
        inner
    }

    pub fn finish(self, nodes: &EmittedNodes, map: &mut DataMap) {
        let mut carriers: Vec<Vec<(u8, &Text)>> = vec![Vec::new(); self.shapes.len()];
        for (part, carried) in &self.by_part {
            let id = &nodes.parts[part.0].id;
            carried
                .iter()
                .for_each(|one| carriers[one.shape.0].push((one.distance, id)));
            map.carried
                .entry(id.clone())
                .or_default()
                .extend(carried.iter().map(|one| one.shape));
        }
        map.shapes = Vec::from_iter(self.shapes.into_iter().zip(carriers).map(
            |(shape, mut carriers)| {
                carriers.sort_unstable();
                WireShape {
                    is_literal: matches!(
                        shape.holder,
                        None | Some(
                            FieldHolder::Result(_)
                                | FieldHolder::Request(..)
                                | FieldHolder::Response(..)
                        )
                    ),
                    name: shape.name,
                    file: shape.file,
                    fields: shape.fields,
                    carriers: carriers.into_iter().map(|(_, id)| id.clone()).collect(),
                }
            },
        ));
    }
}

pub fn holds_data(holder: &FieldHolder, declared: &Declarations<'_>) -> bool {
    let FieldHolder::Type(class) = holder else {
        return true;
    };
    let is_an_actor = text::words(&declared.index.symbol(*class).name)
        .last()
        .is_some_and(|word| is_among_in_any_case(word, ACTORS));
    let mut fields = declared.own_fields(holder).iter();
    // Go's structs are tagged if they are meant for the wire.
    match declared.index.file(class.file).language() {
        Language::Go => fields.len() == 0 || fields.any(|field| field.wire_name.is_some()),
        _ => !is_an_actor,
    }
}

/// The handler's types are preferred to the contract's, unless it declares none or the contract is
/// Protobuf.
fn of_endpoint<'f>(
    usage: &PartUse,
    part: &Part,
    linked: &LinkedSystem<'_, 'f>,
    declared: &Declarations<'f>,
) -> Vec<CarriedType> {
    let handlers = usage
        .evidence
        .handlers
        .iter()
        .flat_map(|handlers| handlers.of_operation(part.operation(), declared.index));
    let in_code = Vec::from_iter(
        handlers.flat_map(|handler| of_handler(handler, linked.call_graph, declared)),
    );
    let is_declared = in_code.iter().any(|(holder, distance, _)| {
        matches!(holder, FieldHolder::Type(_))
            && *distance <= 1
            && !declared.own_fields(holder).is_empty()
    });
    let in_contracts = in_contracts(usage, part, linked, declared);
    let is_of_protobuf = in_contracts
        .iter()
        .any(|(holder, ..)| declared.file_of(holder).ends_with(".proto"));
    if in_contracts.is_empty() || is_declared && !is_of_protobuf {
        in_code
    } else {
        in_contracts
    }
}

fn in_contracts(
    usage: &PartUse,
    part: &Part,
    linked: &LinkedSystem<'_, '_>,
    declared: &Declarations<'_>,
) -> Vec<CarriedType> {
    let all = Vec::from_iter(declared.in_contracts(&part.name()));
    let nearest = best_by(all, |holder| {
        linked
            .system
            .source_roots
            .nearness(usage.user, declared.file_of(holder))
    });
    let candidates = nearest.into_iter().flat_map(|holder| {
        let is_input = matches!(holder, FieldHolder::Request(..));
        let fields = declared.own_fields(holder);
        // A body that only names a message is that message.
        match fields.iter().all(|field| field.name.is_empty()) {
            true => fields
                .iter()
                .flat_map(|field| declared.types_of(field, holder))
                .map(|message| (message, 0, is_input))
                .collect(),
            false => vec![(holder.clone(), 0, is_input)],
        }
    });
    candidates.collect()
}

fn of_handler<'f>(
    handler: SymbolRef,
    graph: &CallGraph<'f>,
    declared: &Declarations<'f>,
) -> Vec<CarriedType> {
    let index = declared.index;
    let parameters = FieldHolder::Parameters(handler);
    let taken = declared
        .own_fields(&parameters)
        .iter()
        .flat_map(|field| declared.types_of(field, &parameters));
    let mut candidates = Vec::from_iter(taken.map(|holder| (holder, 0, true)));
    let (mut waiting, mut seen) = (VecDeque::from([(handler, 0)]), HashSet::default());
    // A view's class may name its serializer.
    let class = Some(handler).filter(|&class| index.symbol(class).kind.is_type());
    let attributes = class
        .into_iter()
        .flat_map(|class| index.named(class, "serializer_class"));
    waiting.extend(attributes.map(|attribute| (attribute, 0)));
    while let Some((function, distance)) =
        waiting.pop_front().filter(|_| seen.len() < MAX_FUNCTIONS)
    {
        if !seen.insert(function) {
            continue;
        }
        let results = index
            .symbol(function)
            .declared_type()
            .into_iter()
            .flat_map(|written| declared.classes_in(written, function));
        let results = Vec::from_iter(results.filter(|result| {
            holds_data(result, declared) && declared.field_keys(result).next().is_some()
        }));
        if !results.is_empty() {
            candidates.extend(results.into_iter().map(|holder| (holder, distance, false)));
            continue;
        }
        candidates.push((FieldHolder::Result(function), distance, false));
        // Generated code only passes a request on.
        let step = u8::from(!index.file(function.file).summary.is_generated);
        for edge in graph.edges_from(function) {
            let kind = index.symbol(edge.to).kind;
            match declared.as_type(edge.to) {
                Some(holder) if kind != SymbolKind::Closure => {
                    candidates.push((holder, distance * 2, distance == 0))
                }
                _ if kind == SymbolKind::Closure => waiting.push_front((edge.to, distance)),
                _ if kind.is_callable() && distance < MAX_CALLS => {
                    waiting.push_back((edge.to, distance + step))
                }
                _ => {}
            }
        }
        candidates.extend(
            declared
                .as_type(function)
                .filter(|_| class != Some(function))
                .map(|inline| (inline, distance, distance == 0)),
        );
    }
    candidates
}

fn of_job(usage: &PartUse, declared: &Declarations<'_>) -> Vec<CarriedType> {
    let handlers = usage
        .evidence
        .handlers
        .iter()
        .flat_map(|handlers| handlers.of_operation("perform", declared.index));
    let by_name = handlers.filter(|&handler| {
        matches!(
            declared.index.file(handler.file).language(),
            Language::Python | Language::Ruby
        )
    });
    let functions = Vec::from_iter(
        by_name.filter(|&handler| declared.index.symbol(handler).kind == SymbolKind::Function),
    );
    match functions[..] {
        [only] => vec![(FieldHolder::Parameters(only), 0, true)],
        _ => Vec::new(),
    }
}

/// An event is the class that is named as its topic, or that is made where it is published.
fn of_event<'f>(
    usage: &PartUse,
    topic: &Part,
    linked: &LinkedSystem<'_, 'f>,
    declared: &Declarations<'f>,
) -> Vec<CarriedType> {
    let (index, citation) = (declared.index, &usage.evidence.citation);
    let mut candidates = in_contracts(usage, topic, linked, declared);
    if let Some(file) = index.file_at(citation.file()) {
        let edges = linked
            .call_graph
            .edges_of_file(file)
            .iter()
            .filter(|edge| index.symbol(edge.to).kind.is_type());
        let made = edges.filter(|edge| {
            linked
                .call_graph
                .place_of_call(edge)
                .is_some_and(|place| Some(place.line) == citation.line())
        });
        let classes = index
            .visible(&topic.name(), file)
            .into_iter()
            .chain(made.map(|edge| edge.to));
        candidates.extend(
            classes
                .filter_map(|class| declared.as_type(class))
                .map(|holder| (holder, 0, false)),
        );
    }
    candidates
}
