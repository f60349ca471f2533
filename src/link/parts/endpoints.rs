//! What each service answers.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::part::{Part, PartId, Parts};
use super::survey::{Survey, grounds_of};
use super::transcoding::RpcRoutes;
use crate::facts::{UNKNOWN_PART, Verb};
use crate::graph::{ANY_METHOD, Basis, EdgeKind};
use crate::link::connection::HttpRequest;
use crate::link::evaluate::{Conduct, Deed, best_by};
use crate::link::system::ComponentId;
use crate::link::url;
use crate::text::Text;

/// A method and a path, with parameters as `{name}`.
struct Endpoint {
    method: Text,
    path: Text,
    part: PartId,
}

/// The HTTP endpoints of all services.
#[derive(Default)]
pub struct Endpoints {
    by_service: HashMap<ComponentId, Vec<Endpoint>>,
    /// The services whose paths have each segment, to find them by a path alone.
    by_segment: HashMap<Text, Vec<ComponentId>>,
}

/// One deed's word on one endpoint.
struct Served<'a, 'f> {
    method: Text,
    path: Text,
    deed: &'a Deed<'f>,
}

impl Served<'_, '_> {
    /// What two spellings of one endpoint have in common.
    fn shape(&self) -> (Text, Vec<Text>) {
        let segments = url::segments(&self.path).map(|segment| {
            if segment.starts_with('{') {
                "{}".into()
            } else {
                Text::from_str_to_lowercase(segment)
            }
        });
        (self.method.clone(), segments.collect())
    }
}

impl Endpoints {
    pub fn new(survey: &Survey<'_, '_>, routes: &RpcRoutes, parts: &mut Parts) -> Self {
        let services = survey.services();
        let served: Vec<(ComponentId, Vec<Served<'_, '_>>)> = services
            .map(|(id, conduct)| (id, served_by(conduct, routes)))
            .collect();
        let is_in_code = |served: &Served<'_, '_>| served.deed.act.basis == Basis::Code;
        let in_code: HashSet<_> = served
            .iter()
            .flat_map(|(_, all)| all)
            .filter(|own| is_in_code(own))
            .map(Served::shape)
            .collect();
        let mut endpoints = Self::default();
        for (service, mut all) in served {
            // A contract may be another service's, or out of date, so code has the last word.
            let is_copy = all
                .iter()
                .filter(|own| in_code.contains(&own.shape()))
                .count()
                * 2
                > all.len();
            // Unless the routes are generated from it, and the code has only their functions.
            let code_count = all.iter().filter(|own| is_in_code(own)).count();
            let is_generated =
                survey.conduct(service).implements_its_contract && code_count * 2 < all.len();
            if code_count > 0 && !is_generated || is_copy {
                all.retain(|own| own.deed.act.basis != Basis::Contract);
            }
            // A gateway's routes are a function's true paths.
            if all
                .iter()
                .any(|own| own.deed.act.basis == Basis::Description)
                && !all.iter().any(|own| own.path.contains("{proxy"))
            {
                all.retain(|own| !is_in_code(own));
            }
            endpoints.add(service, &all, parts);
        }
        endpoints
    }

    fn add(&mut self, service: ComponentId, all: &[Served<'_, '_>], parts: &mut Parts) {
        let mut by_shape: BTreeMap<_, Vec<&Served<'_, '_>>> = BTreeMap::new();
        for served in all {
            by_shape.entry(served.shape()).or_default().push(served);
        }
        for ((_, segments), spellings) in by_shape {
            let Served { method, path, .. } = spellings[0];
            let part = parts.add(Part::Endpoint {
                service,
                method: method.clone(),
                path: path.clone(),
            });
            for served in &spellings {
                parts.add_use(
                    service,
                    EdgeKind::Owns,
                    part,
                    grounds_of(served.deed, &EdgeKind::Owns),
                );
            }
            self.by_service.entry(service).or_default().push(Endpoint {
                method: method.clone(),
                path: path.clone(),
                part,
            });
            for segment in segments {
                let services = self.by_segment.entry(segment).or_default();
                services.extend((services.last() != Some(&service)).then_some(service));
            }
        }
    }

    pub fn has_any(&self, service: ComponentId) -> bool {
        self.by_service.contains_key(&service)
    }

    /// The endpoint of a service that a request goes to. One of an unknown method goes to any.
    pub fn answering(&self, service: ComponentId, request: &HttpRequest) -> Option<PartId> {
        let all = self.by_service.get(&service)?.iter();
        let of_its_method = all.filter(|own| {
            own.method == ANY_METHOD
                || request
                    .method
                    .as_ref()
                    .is_none_or(|method| *method == own.method)
        });
        let fitting: Vec<(usize, &Endpoint)> = of_its_method
            .filter_map(|own| Some((url::fit(&request.path, &own.path)?, own)))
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

fn served_by<'a, 'f>(conduct: &'a Conduct<'f>, routes: &RpcRoutes) -> Vec<Served<'a, 'f>> {
    let mut prefixes = conduct
        .deeds_with(Verb::Prefixes)
        .flat_map(|deed| &deed.targets);
    let prefix = prefixes
        .find_map(|prefix| prefix.whole())
        .unwrap_or_default();
    let mut all = Vec::new();
    for deed in conduct.deeds_with(Verb::ExposesRpc) {
        all.extend(routes.exposed_by(deed).into_iter().map(|route| Served {
            method: route.http_method.clone(),
            path: route.path.clone(),
            deed,
        }));
    }
    for deed in conduct.deeds_with(Verb::Serves) {
        // A path with an unknown part would be a false one.
        for target in deed
            .targets
            .iter()
            .filter(|target| !target.text.contains(UNKNOWN_PART) && !target.text.contains("://"))
        {
            let (start, end) = target.text.split_once(" /").unwrap_or(("", &target.text));
            let (outer, own_method) = start.rsplit_once('/').unwrap_or(("", start));
            let prefix = if deed.act.basis == Basis::Code {
                prefix
            } else {
                ""
            };
            let path = url::route(&format!("{prefix}/{outer}/{end}"));
            let mut methods: Vec<Text> = deed
                .whole_details()
                .chain([own_method])
                .filter_map(url::method)
                .collect();
            if methods.is_empty() {
                methods.push(ANY_METHOD.into());
            }
            all.extend(methods.into_iter().map(|method| Served {
                method,
                path: path.clone(),
                deed,
            }));
        }
    }
    all
}
