//! Joins gRPC clients to their servers, by the contracts that both are generated from.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::part::{Part, PartId, Parts};
use super::survey::{Survey, grounds_of};
use super::transcoding::RpcRoutes;
use crate::facts::Verb;
use crate::graph::{EdgeKind, RPC_METHOD};
use crate::link::collect::Collected;
use crate::link::connection::{Connection, Grounds};
use crate::link::evaluate::{Deed, Known, best_by};
use crate::link::system::ComponentId;
use crate::text::{self, Text};

/// A gRPC service's methods as `Service/Method`, each by its name without case and punctuation.
type Methods = BTreeMap<Text, Text>;

/// One implementation of a gRPC service.
struct RpcServer {
    component: ComponentId,
    /// As the server's code spells it.
    service: Text,
    /// Where that code registers it.
    grounds: Grounds,
    endpoints: HashMap<Text, PartId>,
}

/// The implementations of each gRPC service.
type RpcServers = HashMap<Text, Vec<RpcServer>>;

/// What the contracts say of each gRPC service.
pub struct RpcContracts {
    methods: HashMap<Text, Methods>,
    pub routes: RpcRoutes,
}

impl RpcContracts {
    pub fn new(facts: &Collected<'_>) -> Self {
        Self {
            methods: methods_by_service(facts),
            routes: RpcRoutes::new(facts),
        }
    }
}

/// Gives the connections for clients whose methods are not known.
pub fn join(
    contracts: &RpcContracts,
    survey: &Survey<'_, '_>,
    parts: &mut Parts,
) -> Vec<Connection> {
    let mut servers = RpcServers::default();
    for (component, conduct) in survey.conducts() {
        for deed in conduct.deeds_with(Verb::ServesRpc) {
            for service in deed.targets.iter().filter_map(Known::whole) {
                let all = servers.entry(key(service)).or_default();
                if all.last().is_none_or(|last| last.component != component) {
                    all.push(RpcServer {
                        component,
                        service: service.into(),
                        grounds: grounds_of(deed, &EdgeKind::Owns),
                        endpoints: HashMap::default(),
                    });
                }
                if let Some(server) = all.last_mut() {
                    add_methods(
                        server,
                        &methods_of(deed, service, &contracts.methods),
                        deed,
                        parts,
                    );
                }
            }
        }
    }
    let by_method = by_component_and_method(&servers);
    let mut connections = Vec::new();
    for (caller, conduct) in survey.conducts() {
        for deed in conduct.deeds_with(Verb::CallsRpc) {
            if let Some(server) = server_for(caller, deed, &servers, survey) {
                connections.extend(call(caller, server, deed, parts));
            } else if deed.targets.iter().all(|service| service.whole().is_none()) {
                call_by_method(caller, deed, &by_method, survey, parts);
            }
        }
        for deed in conduct.deeds_with(Verb::ExposesRpc) {
            let Some(server) = server_for(caller, deed, &servers, survey) else {
                continue;
            };
            let exposed = contracts.routes.exposed_by(deed).into_iter();
            for &endpoint in exposed.filter_map(|route| server.endpoints.get(&route.rpc_method)) {
                let grounds = grounds_of(deed, &EdgeKind::Calls);
                parts.add_use(caller, EdgeKind::Calls, endpoint, grounds);
            }
        }
    }
    connections
}

/// The only other server of a deed's service, or the only one that the caller has an address of.
fn server_for<'s>(
    caller: ComponentId,
    deed: &Deed<'_>,
    servers: &'s RpcServers,
    survey: &Survey<'_, '_>,
) -> Option<&'s RpcServer> {
    let services = deed.targets.iter().filter_map(Known::whole);
    let all: Vec<&RpcServer> = services
        .filter_map(|own| servers.get(&key(own)))
        .flatten()
        .collect();
    let is_in_process =
        deed.act.verb == Verb::ExposesRpc && all.iter().any(|server| server.component == caller);
    let others = all
        .into_iter()
        .filter(|server| server.component != caller && !is_in_process);
    match best_by(others.collect(), |server| {
        survey.is_connected(caller, server.component)
    })[..]
    {
        [only] => Some(only),
        _ => None,
    }
}

/// The endpoints that each component has for each name of a method.
type EndpointsByMethod<'s> = HashMap<(ComponentId, &'s str), Vec<PartId>>;

fn by_component_and_method(servers: &RpcServers) -> EndpointsByMethod<'_> {
    let mut all = EndpointsByMethod::default();
    for server in servers.values().flatten() {
        for (method, &endpoint) in &server.endpoints {
            all.entry((server.component, method))
                .or_default()
                .push(endpoint);
        }
    }
    all
}

/// For a client whose service is not known: the one method of that name among those servers of
/// which the caller has an address.
fn call_by_method(
    caller: ComponentId,
    deed: &Deed<'_>,
    by_method: &EndpointsByMethod<'_>,
    survey: &Survey<'_, '_>,
    parts: &mut Parts,
) {
    for method in deed.whole_details().map(text::squashed) {
        let known = survey.connections_of(caller).iter();
        let found = known.filter_map(|own| by_method.get(&(own.target, method.as_str())));
        let mut endpoints = found.flatten().copied();
        if let Some(first) = endpoints.next()
            && endpoints.all(|other| other == first)
        {
            let grounds = grounds_of(deed, &EdgeKind::Calls).doubted("matched by its method alone");
            parts.add_use(caller, EdgeKind::Calls, first, grounds);
        }
    }
}

/// A service is known by its name without its package.
fn key(service: &str) -> Text {
    text::squashed(service.rsplit('.').next().unwrap_or(service))
}

fn methods_by_service(facts: &Collected<'_>) -> HashMap<Text, Methods> {
    let mut contracts: HashMap<Text, Methods> = HashMap::default();
    for act in facts.acts.iter().filter(|act| act.verb == Verb::DefinesRpc) {
        if let Some((service, method)) = act
            .target
            .as_text()
            .zip(act.detail.as_ref().and_then(|own| own.as_text()))
        {
            contracts
                .entry(key(service))
                .or_default()
                .insert(text::squashed(method), format!("{service}/{method}").into());
        }
    }
    contracts
}

/// Those that the deed names, or else all that the contract has.
fn methods_of(deed: &Deed<'_>, service: &str, contracts: &HashMap<Text, Methods>) -> Methods {
    let named: Methods = deed
        .whole_details()
        .map(|method| (text::squashed(method), format!("{service}/{method}").into()))
        .collect();
    let Some(contract) = contracts.get(&key(service)) else {
        return named;
    };
    let mut methods = contract.clone();
    methods.retain(|method, _| named.is_empty() || named.contains_key(method));
    methods
}

fn add_methods(server: &mut RpcServer, methods: &Methods, deed: &Deed<'_>, parts: &mut Parts) {
    for (method, path) in methods {
        let part = parts.add(Part::Endpoint {
            service: server.component,
            method: RPC_METHOD.into(),
            path: path.clone(),
        });
        parts.add_use(
            server.component,
            EdgeKind::Owns,
            part,
            grounds_of(deed, &EdgeKind::Owns),
        );
        server.endpoints.insert(method.clone(), part);
    }
}

fn call(
    caller: ComponentId,
    server: &RpcServer,
    deed: &Deed<'_>,
    parts: &mut Parts,
) -> Option<Connection> {
    let grounds = grounds_of(deed, &EdgeKind::Calls);
    // Without a contract, only the calls show a server's methods. A generated stub's own start with
    // a capital.
    let mut methods = deed
        .whole_details()
        .filter(|own| own.starts_with(char::is_uppercase));
    if let Some(method) = methods.next().filter(|_| server.endpoints.is_empty()) {
        let endpoint = parts.add(Part::Endpoint {
            service: server.component,
            method: RPC_METHOD.into(),
            path: format!("{}/{method}", server.service).into(),
        });
        parts.add_use(
            server.component,
            EdgeKind::Owns,
            endpoint,
            server.grounds.clone(),
        );
        parts.add_use(caller, EdgeKind::Calls, endpoint, grounds);
        return None;
    }
    if deed.whole_details().next().is_none() || server.endpoints.is_empty() {
        return Some(Connection::new(caller, server.component, grounds));
    }
    for method in deed.whole_details().map(text::squashed) {
        let without_suffix = method
            .strip_suffix("async")
            .and_then(|short| server.endpoints.get(short));
        if let Some(endpoint) = server.endpoints.get(&method).or(without_suffix) {
            parts.add_use(caller, EdgeKind::Calls, *endpoint, grounds.clone());
        }
    }
    None
}
