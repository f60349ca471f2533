//! Follows each request to its endpoint, through gateways and their rewrites.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::endpoints::Endpoints;
use super::index::SystemIndex;
use super::part::{PartId, Parts};
use super::routes::{Routes, literal_prefix};
use crate::facts::{UNKNOWN_PART, is_a_ui_component};
use crate::graph::EdgeKind;
use crate::link::connection::{Connection, Evidence, HttpRequest, Traffic};
use crate::link::namesakes::{best_by, sole};
use crate::link::system::{ComponentId, Presence};
use crate::link::url;
use crate::text::{self, Text, path};

/// A path that more gateways than this have a route for could be anyone's.
const MAX_GATEWAYS: usize = 8;

const SCRIPT_EXTENSIONS: &str = "js mjs ts";

/// Follows requests.
pub struct Dispatcher<'a, 'f> {
    pub index: &'a SystemIndex<'a, 'f>,
    pub endpoints: &'a Endpoints<'a>,
    routes: Routes<'a>,
    /// The gateways through which each component is reached.
    gateways: HashMap<ComponentId, Vec<ComponentId>>,
    /// The gateways that have a route whose prefix starts with each segment.
    by_first_segment: HashMap<Text, Vec<ComponentId>>,
}

impl<'a, 'f> Dispatcher<'a, 'f> {
    pub fn new(
        index: &'a SystemIndex<'a, 'f>,
        endpoints: &'a Endpoints<'a>,
        connections: &'a [Connection],
    ) -> Self {
        let mut gateways: HashMap<ComponentId, Vec<ComponentId>> = HashMap::default();
        let mut by_first_segment: HashMap<Text, Vec<ComponentId>> = HashMap::default();
        for route in connections {
            let Traffic::Route { prefix, .. } = &route.evidence.traffic else {
                continue;
            };
            add_once(gateways.entry(route.target).or_default(), route.source);
            if let Some(segment) = first_segment(literal_prefix(prefix.as_deref())) {
                let known = by_first_segment.entry(segment).or_default();
                if known.len() <= MAX_GATEWAYS {
                    add_once(known, route.source);
                }
            }
        }
        Self {
            index,
            endpoints,
            routes: Routes::new(connections),
            gateways,
            by_first_segment,
        }
    }

    /// Records the endpoint that a connection's request reaches. Returns the connection to keep, or
    /// `None` if the use of the endpoint replaces it.
    pub fn follow(&self, connection: &Connection, parts: &mut Parts) -> Option<Connection> {
        let Connection {
            source,
            target,
            evidence,
        } = connection;
        let Traffic::Request(request) = &evidence.traffic else {
            return Some(connection.clone());
        };
        let reached = self.deliver(*source, *target, request, evidence, parts);
        let is_spelled_out = url::segments(&request.path).next().is_some()
            && !request.path.starts_with(UNKNOWN_PART);
        // Another repository may declare it, and know its endpoints.
        let is_elsewhere = self.index.system[*target].presence == Presence::Mentioned;
        let may_miss = is_elsewhere || self.endpoints.has_any(*target);
        match reached {
            Some(service) if service == *target => None,
            None if is_spelled_out && may_miss => Some(connection.clone()),
            _ => {
                let evidence = Evidence {
                    traffic: Traffic::Unknown,
                    ..Evidence::clone(evidence)
                };
                Some(Connection::new(*source, *target, evidence))
            }
        }
    }

    /// A browser sends a relative URL to the page's origin: its own server, or a gateway in front
    /// of it.
    pub fn by_origin(
        &self,
        caller: ComponentId,
        request: &HttpRequest,
        evidence: &Arc<Evidence>,
        parts: &mut Parts,
    ) -> bool {
        let gateways = self.gateways.get(&caller).into_iter().flatten().copied();
        gateways.chain([caller]).any(|origin| {
            self.deliver(caller, origin, request, evidence, parts)
                .is_some()
        })
    }

    /// The endpoints that have a request's path, themselves or behind a gateway. Those of which
    /// the caller has an address come first.
    pub fn likely_answers(
        &self,
        caller: ComponentId,
        request: &HttpRequest,
    ) -> Vec<(ComponentId, PartId)> {
        let direct = self.endpoints.services_answering(request).into_iter();
        let mut ways: Vec<_> = direct.map(|answer| (answer.0, answer)).collect();
        let gateways =
            first_segment(&request.path).and_then(|segment| self.by_first_segment.get(&segment));
        for &gateway in gateways
            .filter(|all| all.len() <= MAX_GATEWAYS)
            .into_iter()
            .flatten()
        {
            ways.extend(
                self.answer(gateway, request)
                    .map(|answer| (gateway, answer)),
            );
        }
        let nearest = best_by(ways, |(first, _)| self.index.is_connected(caller, *first));
        let code_bases = nearest
            .iter()
            .map(|(_, (service, _))| self.index.first_with_the_code_of(*service));
        let nearest = match sole(code_bases) {
            Some(_) => best_by(nearest, |(_, (service, _))| {
                (
                    self.is_named_after_its_code(*service),
                    std::cmp::Reverse(*service),
                )
            }),
            None => nearest,
        };
        let mut answers: Vec<_> = nearest.into_iter().map(|(_, answer)| answer).collect();
        answers.sort_unstable();
        answers.dedup();
        answers
    }

    /// Of several programs with one code base, the one that is named after it is taken for the
    /// server.
    fn is_named_after_its_code(&self, service: ComponentId) -> bool {
        let component = &self.index.system[service];
        component.code_names.contains(&component.name)
    }

    /// Gives the service that answers, if one does.
    fn deliver(
        &self,
        caller: ComponentId,
        first: ComponentId,
        request: &HttpRequest,
        evidence: &Arc<Evidence>,
        parts: &mut Parts,
    ) -> Option<ComponentId> {
        let (service, endpoint) = self.answer(first, request)?;
        let mut evidence = evidence.clone();
        // This is typical of a handler that forwards every request.
        if request.method.is_none() && request.path.ends_with(&format!("/{UNKNOWN_PART}")) {
            let reason = "neither its method nor the end of its path is known";
            evidence = Evidence::clone(&evidence).doubted(reason).into();
        }
        if service != caller || self.is_from_its_page(caller, request, &evidence) {
            parts.add_use(caller, EdgeKind::Calls, endpoint, evidence);
        }
        Some(service)
    }

    /// Whether a request is sent by browser code that the caller serves, which is a client of the
    /// caller's own endpoints. A back end in JavaScript cannot send a request without a host.
    pub fn is_from_its_page(
        &self,
        caller: ComponentId,
        request: &HttpRequest,
        evidence: &Evidence,
    ) -> bool {
        let extension = path::extension(evidence.citation.file());
        let is_beside_back_end = self.index.system[caller]
            .roots
            .has_scripts_only_for_browsers;
        is_a_ui_component(evidence.citation.file())
            || text::is_among_in_any_case(&extension, SCRIPT_EXTENSIONS)
                && (is_beside_back_end || request.is_relative)
    }

    /// Where a request ends that is sent to a service or a gateway.
    fn answer(&self, first: ComponentId, request: &HttpRequest) -> Option<(ComponentId, PartId)> {
        if let Some(endpoint) = self.endpoints.answering(first, request) {
            return Some((first, endpoint));
        }
        let mut passed = HashSet::from_iter([first]);
        let mut stops = self.routes.onward(first, request);
        while !stops.is_empty() {
            for (service, request) in &stops {
                if let Some(endpoint) = self.endpoints.answering(*service, request) {
                    return Some((*service, endpoint));
                }
            }
            stops = (stops.iter())
                .filter(|(gateway, _)| passed.insert(*gateway))
                .flat_map(|(gateway, request)| self.routes.onward(*gateway, request))
                .collect();
        }
        None
    }
}

fn add_once(known: &mut Vec<ComponentId>, gateway: ComponentId) {
    if !known.contains(&gateway) {
        known.push(gateway);
    }
}

fn first_segment(path: &str) -> Option<Text> {
    url::segments(path).next().map(Text::from_str_to_lowercase)
}
