//! The HTTP routes that contracts give gRPC methods, which a gateway may serve.

use foldhash::HashMap;

use crate::facts::{Effect, Verb};
use crate::link::collect::Collected;
use crate::link::evaluate::{ResolvedEffect, StringValue};
use crate::link::url;
use crate::text::{self, Text};

/// One HTTP route of a gRPC method.
pub struct RpcRoute {
    /// Without case and punctuation.
    pub rpc_method: Text,
    pub http_method: Text,
    pub path: Text,
}

/// The routes of each gRPC service.
pub struct RpcRoutes(HashMap<Text, Vec<RpcRoute>>);

impl RpcRoutes {
    pub fn new(facts: &Collected<'_>) -> Self {
        let mut routes: HashMap<Text, Vec<RpcRoute>> = HashMap::default();
        let mappings = facts
            .stated_effects
            .iter()
            .filter(|stated| stated.verb == Verb::MapsRpc);
        for (service, route) in mappings.filter_map(|stated| route_in(stated)) {
            routes.entry(service).or_default().push(route);
        }
        Self(routes)
    }

    /// Those of the services that an effect exposes.
    pub fn exposed_by(&self, effect: &ResolvedEffect<'_>) -> Vec<&RpcRoute> {
        let services = effect.targets.iter().filter_map(StringValue::whole);
        let routes = services.filter_map(|service| self.0.get(&text::squashed(service)));
        routes.flatten().collect()
    }
}

fn route_in(stated: &Effect) -> Option<(Text, RpcRoute)> {
    let (service, rpc_method) = stated.target.as_text()?.split_once('/')?;
    let (http_method, path) = stated.detail.as_ref()?.as_text()?.split_once(' ')?;
    let route = RpcRoute {
        rpc_method: text::squashed(rpc_method),
        http_method: url::method(http_method)?,
        path: url::route(path),
    };
    Some((text::squashed(service), route))
}
