//! Compares what a request or a job is sent with what its handler takes.

use super::declared::{Declarations, FieldHolder};
use super::exposure::Exposure;
use super::lookup::payloads_at;
use super::map::{DataMap, FieldUse, MatchStrength, Sending, ShapeId, WireField};
use crate::facts::{Expr, Field, Payload};
use crate::graph::{Citation, EdgeKind};
use crate::link::emit::EmittedNodes;
use crate::link::parts::PartUse;
use crate::link::passes::LinkedSystem;
use crate::text::{self, Text};

pub fn add<'f>(
    linked: &LinkedSystem<'_, 'f>,
    nodes: &EmittedNodes,
    declared: &Declarations<'f>,
    exposure: &Exposure,
    map: &mut DataMap,
) {
    let senders = linked
        .parts
        .uses
        .iter()
        .filter(|usage| matches!(usage.kind, EdgeKind::Calls | EdgeKind::Publishes));
    for usage in senders {
        let citation = &usage.evidence.citation;
        let Some(payload) = payloads_at(citation, declared.index).next() else {
            continue;
        };
        let keys = keys_of(payload, citation, declared);
        let Some(shape) = taken_by(usage, &keys, payload, exposure) else {
            continue;
        };
        let (user, part) = (
            &nodes.components[usage.user.0].id,
            &nodes.parts[usage.part.0].id,
        );
        let fields = &exposure.shapes[shape.0].fields;
        let sent = payload
            .keys
            .iter()
            .filter(|name| exposure.shapes[shape.0].has(&text::squashed(name)));
        map.uses.extend(sent.map(|name| FieldUse {
            user: user.clone(),
            citation: citation.clone(),
            name: name.clone(),
            holder: Text::default(),
            is_write: true,
            shapes: [shape].into(),
            parts: vec![part.clone()],
            strength: MatchStrength::Traced,
        }));
        if payload.is_whole {
            let given = payload.positional.unwrap_or(0);
            let is_missing = |field: &&WireField| field.is_required && !keys.contains(&field.key);
            map.sendings.push(Sending {
                user: user.clone(),
                part: part.clone(),
                citation: citation.clone(),
                shape,
                missing: fields
                    .iter()
                    .skip(given)
                    .filter(is_missing)
                    .cloned()
                    .collect(),
                has_surplus: given > fields.len() && !exposure.shapes[shape.0].has(Field::REST),
            });
        }
    }
}

fn keys_of<'f>(
    payload: &'f Payload,
    citation: &Citation,
    declared: &Declarations<'f>,
) -> Vec<Text> {
    let written = match (&payload.value, declared.index.file_at(citation.file())) {
        (Some(Expr::Parameter(parameter)), Some(file)) => parameter
            .fallback
            .as_ref()
            .map(|written| (written, file.symbol(parameter.function))),
        _ => None,
    };
    let classes = written
        .into_iter()
        .flat_map(|(written, scope)| declared.classes_in(written, scope));
    let of_types = classes.flat_map(|class| declared.field_keys(&class));
    payload
        .keys
        .iter()
        .map(|key| text::squashed(key))
        .chain(of_types)
        .collect()
}

/// A handler also names types that are not its request. The request is the one that has the most of
/// the keys, and at least half.
fn taken_by(
    usage: &PartUse,
    keys: &[Text],
    payload: &Payload,
    exposure: &Exposure,
) -> Option<ShapeId> {
    let mut taken = exposure
        .of_part(usage.part)
        .iter()
        .filter(|carried| carried.is_input)
        .map(|carried| carried.shape);
    if payload.positional.is_some() {
        return taken.find(|shape| {
            matches!(
                exposure.shapes[shape.0].holder,
                Some(FieldHolder::Parameters(_))
            )
        });
    }
    let fitting = taken.map(|shape| {
        (
            keys.iter()
                .filter(|key| exposure.shapes[shape.0].has(key))
                .count(),
            std::cmp::Reverse(shape),
        )
    });
    let (count, shape) = fitting.max()?;
    (count > 0 && count * 2 >= keys.len()).then_some(shape.0)
}
