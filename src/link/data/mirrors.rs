//! A client declares its own types for what a server gives. Their fields and their names tell which
//! shape each mirrors.

use foldhash::{HashMap, HashSet};

use super::declared::{Declarations, FieldHolder};
use super::exposure::{Carried, Exposure};
use super::lookup::stem;
use super::map::{MatchStrength, ShapeId};
use crate::link::namesakes::best_by;
use crate::link::resolve::SymbolRef;

/// The percentage of two types' fields that they must share for one to surely mirror the other, and
/// to likely do so.
const SURE_SHARE: usize = 40;
const LIKELY_SHARE: usize = 25;

/// The shapes that one provider's parts carry.
pub struct ProvidedShapes<'e> {
    pub exposure: &'e Exposure,
    /// The shapes that have each field, each with its least distance from a handler.
    by_key: HashMap<&'e str, Vec<(ShapeId, u8)>>,
}

/// The shapes that a type stands for.
#[derive(Clone)]
pub struct ClientType {
    pub shapes: Vec<ShapeId>,
    pub strength: MatchStrength,
}

impl<'e> ProvidedShapes<'e> {
    pub fn new(exposure: &'e Exposure, carried: impl Iterator<Item = &'e Carried>) -> Self {
        let mut shapes = Vec::from_iter(carried.map(|one| (one.shape, one.distance)));
        shapes.sort_unstable();
        shapes.dedup_by_key(|(shape, _)| *shape);
        let mut by_key: HashMap<&str, Vec<_>> = HashMap::default();
        for (shape, distance) in shapes {
            for field in &exposure.shapes[shape.0].fields {
                by_key
                    .entry(&field.key)
                    .or_default()
                    .push((shape, distance));
            }
        }
        Self { exposure, by_key }
    }

    pub fn has(&self, shape: ShapeId) -> bool {
        let mut fields = self.exposure.shapes[shape.0].fields.iter();
        fields.next().is_some_and(|field| {
            self.with_field(&field.key)
                .iter()
                .any(|(other, _)| *other == shape)
        })
    }

    pub fn with_field(&self, key: &str) -> &[(ShapeId, u8)] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }

    /// `called` are the shapes of the requests that are declared to give this class.
    pub fn mirrored_by(
        &self,
        class: SymbolRef,
        called: &HashSet<ShapeId>,
        declared: &Declarations<'_>,
    ) -> Option<ClientType> {
        let holder = FieldHolder::Type(class);
        let fields = Vec::from_iter(declared.field_keys(&holder));
        let mut shared: HashMap<(ShapeId, u8), usize> = HashMap::default();
        for &shape in fields.iter().flat_map(|key| self.with_field(key)) {
            *shared.entry(shape).or_default() += 1;
        }
        let own_stem = stem(&declared.name_of(&holder));
        let scored = shared.into_iter().filter_map(|((id, distance), count)| {
            let shape = &self.exposure.shapes[id.0];
            let share = count * 100 / (fields.len() + shape.fields.len() - count);
            let is_meant = called.contains(&id) && count * 2 > fields.len().min(shape.fields.len())
                || !own_stem.is_empty() && shape.stem == own_stem;
            let score = share + usize::from(is_meant) * SURE_SHARE;
            (is_meant || count > 1 && share >= LIKELY_SHARE).then_some((id, score, distance))
        });
        let best = best_by(Vec::from_iter(scored), |(_, score, distance)| {
            (*score, std::cmp::Reverse(*distance))
        });
        let strength = if best.first()?.1 >= SURE_SHARE {
            MatchStrength::Traced
        } else {
            MatchStrength::Likely
        };
        let mut shapes = Vec::from_iter(best.into_iter().map(|(id, ..)| id));
        shapes.sort_unstable();
        Some(ClientType { shapes, strength })
    }
}
