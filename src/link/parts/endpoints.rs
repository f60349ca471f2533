//! What each service answers.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::index::SystemIndex;
use super::part::{Part, PartId, Parts};
use super::served::Served;
use crate::facts::UNKNOWN_PART;
use crate::graph::{ANY_METHOD, Basis, EdgeKind};
use crate::link::connection::HttpRequest;
use crate::link::namesakes::best_by;
use crate::link::system::ComponentId;
use crate::link::url;
use crate::text::Text;

/// A method and a path, with parameters as `{name}`.
struct Endpoint<'s> {
    method: &'s Text,
    path: &'s Text,
    /// As in [`Served`].
    segments: &'s [Text],
    part: PartId,
}

/// What one segment of a route takes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Takes<'s> {
    TheRest,
    AnySegment,
    Word(&'s str),
}

impl<'s> Takes<'s> {
    fn of(segment: &'s Text) -> Self {
        match segment.as_str() {
            rest if rest.starts_with('*') => Self::TheRest,
            parameter if parameter.contains('{') => Self::AnySegment,
            word => Self::Word(word),
        }
    }
}

impl<'s> Endpoint<'s> {
    fn takes(&self) -> impl Iterator<Item = Takes<'s>> + use<'s> {
        self.segments.iter().map(Takes::of)
    }
}

/// The HTTP endpoints of all services.
#[derive(Default)]
pub struct Endpoints<'s> {
    /// In the order of what their segments take.
    by_service: HashMap<ComponentId, Vec<Endpoint<'s>>>,
    /// The services whose paths have each segment, to find them by a path alone.
    by_segment: HashMap<Text, Vec<ComponentId>>,
}

impl<'s> Endpoints<'s> {
    /// `served` is by component.
    pub fn new(index: &SystemIndex<'_, '_>, served: &[&'s [Served]], parts: &mut Parts) -> Self {
        let in_code = OnceCell::new();
        let is_anywhere_in_code = |own: &Served| {
            own.is_in_code()
                || in_code
                    .get_or_init(|| shapes_in_code(index, served))
                    .contains(&own.shape())
        };
        let mut endpoints = Self::default();
        for (service, analysis) in index.services() {
            let mut all: Vec<&Served> = served[service.0].iter().collect();
            // A contract may be another service's, or out of date, so code has the last word.
            let is_copy = all.iter().filter(|own| is_anywhere_in_code(own)).count() * 2 > all.len();
            // Unless the routes are generated from it, and the code has only their functions.
            let code_count = all.iter().filter(|own| own.is_in_code()).count();
            let is_generated = analysis.implements_its_contract && code_count * 2 < all.len();
            if code_count > 0 && !is_generated || is_copy {
                all.retain(|own| own.basis != Basis::Contract);
            }
            // A gateway's routes are a function's true paths.
            if all.iter().any(|own| own.basis == Basis::Description)
                && !all.iter().any(|own| own.path.contains("{proxy"))
            {
                all.retain(|own| !own.is_in_code());
            }
            endpoints.add(service, all, parts);
        }
        endpoints
    }

    fn add(&mut self, service: ComponentId, mut all: Vec<&'s Served>, parts: &mut Parts) {
        all.sort_by_key(|own| own.shape());
        for spellings in all.chunk_by(|one, other| one.shape() == other.shape()) {
            let Served {
                method,
                path,
                segments,
                ..
            } = spellings[0];
            let part = parts.add(Part::Endpoint {
                service,
                method: method.clone(),
                path: path.clone(),
            });
            for served in spellings {
                parts.add_use(service, EdgeKind::Owns, part, served.evidence.clone());
            }
            self.by_service.entry(service).or_default().push(Endpoint {
                method,
                path,
                segments,
                part,
            });
            for segment in segments {
                let services = self.by_segment.entry(segment.clone()).or_default();
                services.extend((services.last() != Some(&service)).then_some(service));
            }
        }
        if let Some(own) = self.by_service.get_mut(&service) {
            own.sort_by(|one, other| one.takes().cmp(other.takes()));
        }
    }

    pub fn has_any(&self, service: ComponentId) -> bool {
        self.by_service.contains_key(&service)
    }

    /// The endpoint of a service that a request goes to. One of an unknown method goes to any.
    pub fn answering(&self, service: ComponentId, request: &HttpRequest) -> Option<PartId> {
        let all = on_the_way_of(&request.path, self.by_service.get(&service)?).into_iter();
        let of_its_method = all.filter(|own| {
            own.method == ANY_METHOD
                || request
                    .method
                    .as_ref()
                    .is_none_or(|method| method == own.method)
        });
        let fitting: Vec<(usize, &Endpoint<'_>)> = of_its_method
            .filter_map(|own| Some((url::fit(&request.path, own.path)?, own)))
            .collect();
        match best_by(fitting, |(fit, own)| (*fit, own.method != ANY_METHOD))[..] {
            [(_, only)] => Some(only.part),
            _ => None,
        }
    }

    /// The services that answer a request, if its path has any word to go by.
    pub fn services_answering(&self, request: &HttpRequest) -> Vec<(ComponentId, PartId)> {
        let words = url::segments(&request.path)
            .filter_map(|segment| self.by_segment.get(&Text::from_str_to_lowercase(segment)));
        let services = words
            .min_by_key(|services| services.len())
            .into_iter()
            .flatten();
        services
            .filter_map(|&service| Some((service, self.answering(service, request)?)))
            .collect()
    }
}

/// The endpoints that a path may fit. Those that start alike lie together, so each segment narrows
/// the search.
fn on_the_way_of<'e, 's>(path: &str, all: &'e [Endpoint<'s>]) -> Vec<&'e Endpoint<'s>> {
    let mut found = Vec::new();
    let mut runs = vec![all];
    let words = url::segments(path)
        .map(|own| Text::from_str_to_lowercase(own.trim_end_matches(UNKNOWN_PART)));
    for (depth, word) in words.map(Some).chain([None]).enumerate() {
        let mut onward = Vec::new();
        for run in runs {
            found.extend(taking(run, depth, Some(Takes::TheRest)));
            match &word {
                Some(word) => onward.extend(
                    [Takes::AnySegment, Takes::Word(word)]
                        .map(|takes| taking(run, depth, Some(takes))),
                ),
                None => found.extend(taking(run, depth, None)),
            }
        }
        onward.retain(|run| !run.is_empty());
        runs = onward;
    }
    found
}

/// Of endpoints that are alike before a depth, those that take this there, or have ended.
fn taking<'e, 's>(
    run: &'e [Endpoint<'s>],
    depth: usize,
    wanted: Option<Takes<'_>>,
) -> &'e [Endpoint<'s>] {
    let takes = |own: &Endpoint<'s>| own.segments.get(depth).map(Takes::of);
    let rest = &run[run.partition_point(|own| takes(own) < wanted)..];
    &rest[..rest.partition_point(|own| takes(own) == wanted)]
}

fn shapes_in_code<'s>(
    index: &SystemIndex<'_, '_>,
    served: &[&'s [Served]],
) -> HashSet<(&'s Text, &'s [Text])> {
    let all = index.services().flat_map(|(id, _)| served[id.0]);
    all.filter(|own| own.is_in_code())
        .map(Served::shape)
        .collect()
}
