//! Finds the endpoints, topics and tables, and who uses each.

mod calls;
mod endpoints;
mod part;
mod routes;
mod rpc;
mod served;
mod survey;
mod tables;
mod topics;
mod transcoding;

use calls::Dispatcher;
use endpoints::Endpoints;
pub use part::{Part, PartUse, Parts, TablePlace};
pub use rpc::RpcContracts;
pub use served::{Served, served_by};
pub use survey::Survey;

use super::connection::Connection;
use crate::facts::Verb;

/// Also gives the connections as they are now: one whose endpoint is found has become a use of
/// that, and what code does with a cloud resource is a connection more. `served` is by component.
pub fn find<'a>(
    contracts: &RpcContracts,
    served: &[&[Served]],
    survey: &'a Survey<'a, '_>,
    connections: &'a [Connection],
) -> (Parts, Vec<Connection>) {
    let ((mut parts, mut remaining), (data, to_resources)) = rayon::join(
        || find_endpoints(contracts, served, survey, connections),
        || find_topics_and_tables(survey, connections),
    );
    parts.append(data);
    remaining.extend(to_resources);
    (parts, remaining)
}

fn find_endpoints<'a>(
    contracts: &RpcContracts,
    served: &[&[Served]],
    survey: &'a Survey<'a, '_>,
    connections: &'a [Connection],
) -> (Parts, Vec<Connection>) {
    let mut parts = Parts::default();
    let endpoints = Endpoints::new(survey, served, &mut parts);
    let dispatcher = Dispatcher::new(survey, &endpoints, connections);
    let mut remaining: Vec<Connection> = connections
        .iter()
        .filter_map(|own| dispatcher.follow(own, &mut parts))
        .collect();
    for (caller, conduct) in survey.conducts() {
        for deed in conduct.deeds_with(Verb::Calls) {
            dispatcher.follow_hostless(caller, deed, &mut parts);
        }
    }
    remaining.extend(rpc::join(contracts, survey, &mut parts));
    (parts, remaining)
}

fn find_topics_and_tables<'a>(
    survey: &'a Survey<'a, '_>,
    connections: &'a [Connection],
) -> (Parts, Vec<Connection>) {
    let mut parts = Parts::default();
    let mut to_resources = topics::join(survey, &mut parts);
    to_resources.extend(tables::join(survey, connections, &mut parts));
    (parts, to_resources)
}
