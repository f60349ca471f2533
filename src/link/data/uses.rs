//! Finds the lines of each client that use the fields of what it calls or subscribes to.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::declared::{Declarations, FieldHolder};
use super::exposure::Exposure;
use super::lookup::{accesses_in, cite, stem};
use super::map::{FieldUse, MatchStrength, ShapeId};
use super::mirrors::{ClientType, ProvidedShapes};
use super::origins::{Origins, ValueOrigin, looks_like_a_response_field};
use crate::facts::{FieldAccess, Language, is_a_ui_component};
use crate::graph::{Citation, EdgeKind};
use crate::link::emit::EmittedNodes;
use crate::link::namesakes::best_by;
use crate::link::parts::{PartId, PartUse};
use crate::link::passes::LinkedSystem;
use crate::link::resolve::{FileId, SymbolRef};
use crate::link::system::ComponentId;
use crate::text::{self, Text};

/// Which shapes a line uses a field of.
struct FieldMatch {
    shapes: Vec<ShapeId>,
    parts: Vec<PartId>,
    strength: MatchStrength,
}

/// One client, with one provider's shapes.
struct Matcher<'a, 'f> {
    declared: &'a Declarations<'f>,
    provided: ProvidedShapes<'a>,
    origins: &'a Origins<'a, 'f>,
    /// The parts that each of the client's requests and subscriptions leads to.
    parts: &'a HashMap<&'a Citation, Vec<PartId>>,
    /// For each of the client's types.
    mirrors: HashMap<SymbolRef, Option<ClientType>>,
    /// The shapes that are named after each thing, or whose mirrors are.
    by_stem: HashMap<Text, HashSet<ShapeId>>,
    /// The fields of the client's types that mirror nothing.
    unmirrored_keys: HashSet<Text>,
}

pub fn find<'f>(
    linked: &LinkedSystem<'_, 'f>,
    nodes: &EmittedNodes,
    declared: &Declarations<'f>,
    exposure: &Exposure,
) -> Vec<FieldUse> {
    let mut by_provider: HashMap<ComponentId, Vec<PartId>> = HashMap::default();
    let mut providers: HashMap<PartId, Vec<ComponentId>> = HashMap::default();
    let mut consumed: BTreeMap<ComponentId, Vec<&PartUse>> = BTreeMap::new();
    for usage in &linked.parts.uses {
        match usage.kind {
            EdgeKind::Owns | EdgeKind::Publishes if !exposure.of_part(usage.part).is_empty() => {
                by_provider.entry(usage.user).or_default().push(usage.part);
                providers.entry(usage.part).or_default().push(usage.user);
            }
            EdgeKind::Calls | EdgeKind::Subscribes => {
                consumed.entry(usage.user).or_default().push(usage)
            }
            _ => {}
        }
    }
    let of_clients = consumed.par_iter().flat_map_iter(|(&client, usages)| {
        let origins = Origins::new(&linked.analyses[client.0], linked.call_graph, declared);
        let mut parts: HashMap<&Citation, Vec<PartId>> = HashMap::default();
        usages.iter().for_each(|usage| {
            parts
                .entry(&usage.evidence.citation)
                .or_default()
                .push(usage.part)
        });
        let calling = HashSet::from_iter(
            usages
                .iter()
                .filter(|usage| usage.kind == EdgeKind::Calls)
                .map(|usage| usage.evidence.citation.file()),
        );
        let mut found = Vec::new();
        for &provider in BTreeSet::from_iter(
            usages
                .iter()
                .filter_map(|usage| providers.get(&usage.part))
                .flatten(),
        ) {
            let provided = ProvidedShapes::new(
                exposure,
                by_provider[&provider]
                    .iter()
                    .flat_map(|&part| exposure.of_part(part)),
            );
            let files = &linked.analyses[client.0].files;
            let client_files = HashSet::from_iter(
                files
                    .iter()
                    .copied()
                    .filter(|&file| is_client_code(file, provider, &calling, linked)),
            );
            let matcher = Matcher::new(declared, provided, (&origins, &parts), &client_files);
            let user = &nodes.components[client.0].id;
            let of_files = files.par_iter().flat_map_iter(|&file| {
                matcher.uses_in(file, client_files.contains(&file), user, nodes)
            });
            found.par_extend(of_files);
        }
        found
    });
    of_clients.collect()
}

/// A file that the provider runs too is checked by its compiler or its tests, so it is no client,
/// unless it is browser code.
fn is_client_code(
    file: FileId,
    provider: ComponentId,
    calling: &HashSet<&str>,
    linked: &LinkedSystem<'_, '_>,
) -> bool {
    let code = linked.call_graph.index.file(file);
    linked.analyses[provider.0]
        .files
        .binary_search(&file)
        .is_err()
        || code.language() == Language::JavaScript
            && (linked.system[provider].roots.has_scripts_only_for_browsers
                || is_a_ui_component(code.path)
                || calling.contains(code.path))
}

impl<'a, 'f> Matcher<'a, 'f> {
    fn new(
        declared: &'a Declarations<'f>,
        provided: ProvidedShapes<'a>,
        (origins, parts): (&'a Origins<'a, 'f>, &'a HashMap<&'a Citation, Vec<PartId>>),
        files: &HashSet<FileId>,
    ) -> Self {
        let mut matcher = Self {
            declared,
            provided,
            origins,
            parts,
            mirrors: HashMap::default(),
            by_stem: HashMap::default(),
            unmirrored_keys: HashSet::default(),
        };
        let classes = Vec::from_iter(declared.types().filter(|class| files.contains(&class.file)));
        let mirrors = classes
            .into_par_iter()
            .map(|class| (class, matcher.mirror_of(class)));
        for (class, mirror) in mirrors.collect::<Vec<_>>() {
            let holder = FieldHolder::Type(class);
            match &mirror {
                Some(mirror) => matcher
                    .by_stem
                    .entry(stem(&declared.name_of(&holder)))
                    .or_default()
                    .extend(&mirror.shapes),
                // A UI component's props mostly come from a server.
                None if declared.name_of(&holder).ends_with("Props") => {}
                None => matcher.unmirrored_keys.extend(
                    declared
                        .own_fields(&holder)
                        .iter()
                        .map(|field| text::squashed(&field.name)),
                ),
            }
            matcher.mirrors.insert(class, mirror);
        }
        for (position, shape) in matcher.provided.exposure.shapes.iter().enumerate() {
            matcher
                .by_stem
                .entry(shape.stem.clone())
                .or_default()
                .insert(ShapeId(position));
        }
        matcher.by_stem.remove("");
        matcher
    }

    fn mirror_of(&self, class: SymbolRef) -> Option<ClientType> {
        if let Some(itself) = self
            .provided
            .exposure
            .id_of(&FieldHolder::Type(class))
            .filter(|&shape| self.provided.has(shape))
        {
            return Some(ClientType {
                shapes: vec![itself],
                strength: MatchStrength::Traced,
            });
        }
        let parts = self.parts_of(self.origins.giving(class));
        let called = parts
            .iter()
            .flat_map(|&part| self.provided.exposure.of_part(part))
            .map(|carried| carried.shape);
        self.provided
            .mirrored_by(class, &called.collect(), self.declared)
    }

    fn parts_of<'c>(&self, origins: impl IntoIterator<Item = &'c Citation>) -> Vec<PartId> {
        let parts = origins
            .into_iter()
            .filter_map(|origin| self.parts.get(origin))
            .flatten();
        Vec::from_iter(BTreeSet::from_iter(parts.copied()))
    }

    /// Of a file that the provider runs too, only the handlers of its events count.
    fn uses_in(
        &self,
        file: FileId,
        is_client_code: bool,
        user: &Text,
        nodes: &EmittedNodes,
    ) -> Vec<FieldUse> {
        let index = self.declared.index;
        let uses = accesses_in(index, file).filter_map(|(access, place)| {
            let (key, scope) = (text::squashed(&access.name), file.symbol(access.scope));
            if self.provided.with_field(&key).is_empty()
                || !is_client_code && !self.origins.is_a_handler(scope)
            {
                return None;
            }
            let value = self.origins.trace(access, file);
            let found = match is_client_code {
                true => self.matched(access, &key, &value)?,
                false => self
                    .by_origin(&key, &value.near, MatchStrength::Traced)
                    .filter(|found| {
                        value.classes.is_empty()
                            && looks_like_a_response_field(access)
                            && found.shapes.iter().all(|shape| {
                                self.provided.exposure.shapes[shape.0].holder.is_none()
                            })
                    })?,
            };
            let found = self.narrowed_by_name(found, access);
            Some(FieldUse {
                user: user.clone(),
                citation: cite(index, scope, place),
                name: access.name.clone(),
                holder: access.holder.clone(),
                is_write: access.is_write,
                shapes: found.shapes.into(),
                parts: found
                    .parts
                    .iter()
                    .map(|part| nodes.parts[part.0].id.clone())
                    .collect(),
                strength: found.strength,
            })
        });
        uses.collect()
    }

    /// Of several shapes, a value that has the very name of one is taken to be that one.
    fn narrowed_by_name(&self, mut found: FieldMatch, access: &FieldAccess) -> FieldMatch {
        let (holder, count) = (text::squashed(&access.holder), found.shapes.len());
        let shapes = &self.provided.exposure.shapes;
        found.shapes = best_by(found.shapes, |shape| shapes[shape.0].key == holder);
        if found.shapes.len() < count {
            found.strength = found.strength.max(MatchStrength::Named);
        }
        found
    }

    fn matched(
        &self,
        access: &FieldAccess,
        key: &str,
        value: &ValueOrigin<'_>,
    ) -> Option<FieldMatch> {
        let declares = |class: &&SymbolRef| {
            let holders = self.declared.with_bases(&FieldHolder::Type(**class));
            holders.iter().any(|holder| {
                self.declared
                    .own_fields(holder)
                    .iter()
                    .any(|field| text::squashed(&field.name) == key)
            })
        };
        let by_flow = || self.by_origin(key, &value.flows_from, MatchStrength::Traced);
        if let Some(&class) = value.classes.iter().find(declares) {
            return self.by_type(class, key).or_else(by_flow);
        }
        let is_a_member = |class: &SymbolRef| {
            !self
                .declared
                .index
                .own_members(*class, &access.name)
                .is_empty()
        };
        if value.is_unrelated || value.classes.iter().any(is_a_member) {
            return None;
        }
        let near = if looks_like_a_response_field(access) && !access.is_write {
            MatchStrength::Named
        } else {
            MatchStrength::Likely
        };
        let by_name = self.by_name(access, key);
        let by_place = self
            .by_origin(key, &value.near, near)
            .filter(|found| found.strength <= by_name.strength);
        by_flow().or(by_place).or(Some(by_name))
    }

    fn by_type(&self, class: SymbolRef, key: &str) -> Option<FieldMatch> {
        let ClientType {
            mut shapes,
            strength,
        } = self
            .mirrors
            .get(&class)
            .cloned()
            .unwrap_or_else(|| self.mirror_of(class))?;
        shapes.retain(|shape| self.provided.exposure.shapes[shape.0].has(key));
        (!shapes.is_empty()).then_some(FieldMatch {
            shapes,
            parts: Vec::new(),
            strength,
        })
    }

    fn by_origin(
        &self,
        key: &str,
        origins: &[&Citation],
        strength: MatchStrength,
    ) -> Option<FieldMatch> {
        let exposure = self.provided.exposure;
        let mut parts = self.parts_of(origins.iter().copied());
        parts.retain(|&part| {
            exposure
                .of_part(part)
                .iter()
                .any(|one| exposure.shapes[one.shape.0].has(key))
        });
        let carried = parts
            .iter()
            .flat_map(|&part| exposure.of_part(part))
            .filter(|one| exposure.shapes[one.shape.0].has(key));
        let nearest = best_by(Vec::from_iter(carried), |one| {
            std::cmp::Reverse(one.distance)
        });
        let shapes = Vec::from_iter(BTreeSet::from_iter(nearest.iter().map(|one| one.shape)));
        (!shapes.is_empty()).then_some(FieldMatch {
            shapes,
            parts,
            strength,
        })
    }

    /// For a value of which only the name is known.
    fn by_name(&self, access: &FieldAccess, key: &str) -> FieldMatch {
        let all = self.provided.with_field(key);
        let named = self.by_stem.get(&stem(&access.holder));
        let alike = Vec::from_iter(
            all.iter()
                .filter(|(shape, _)| named.is_some_and(|named| named.contains(shape))),
        );
        let is_distinctive = text::words(&access.name).len() > 1;
        let is_alike = !alike.is_empty();
        let nearest = best_by(
            if is_alike {
                alike
            } else {
                all.iter().collect()
            },
            |(_, distance)| *distance <= 1,
        );
        let is_near = nearest.first().is_some_and(|(_, distance)| *distance <= 1);
        let is_a_key = access.is_write && access.holder.is_empty();
        let strength = match is_alike || is_distinctive {
            true if is_near && !is_a_key && (is_alike || !self.unmirrored_keys.contains(key)) => {
                MatchStrength::Named
            }
            true => MatchStrength::Likely,
            false => MatchStrength::Untraced,
        };
        FieldMatch {
            shapes: nearest.into_iter().map(|(shape, _)| *shape).collect(),
            parts: Vec::new(),
            strength,
        }
    }
}
