//! Finds the endpoints, topics and tables, and who uses each.

mod calls;
mod endpoints;
mod part;
mod rpc;
mod survey;
mod tables;
mod topics;
mod transcoding;

use calls::Dispatcher;
use endpoints::Endpoints;
pub use part::{Part, PartId, PartUse, Parts, TablePlace};
pub use survey::Survey;
use transcoding::RpcRoutes;

use super::collect::Collected;
use super::connection::Connection;

/// Also gives the connections as they are now: one whose endpoint is found has become a use of
/// that, and what code does with a cloud resource is a connection more.
pub fn find<'a>(
    facts: &Collected<'_>,
    survey: &'a Survey<'a, '_>,
    connections: &'a [Connection],
) -> (Parts, Vec<Connection>) {
    let mut parts = Parts::default();
    let routes = RpcRoutes::new(facts);
    let endpoints = Endpoints::new(survey, &routes, &mut parts);
    let dispatcher = Dispatcher::new(survey, &endpoints, connections);
    let mut remaining: Vec<Connection> = connections
        .iter()
        .filter_map(|own| dispatcher.follow(own, &mut parts))
        .collect();
    for (caller, conduct) in survey.conducts() {
        for deed in &conduct.deeds {
            dispatcher.follow_hostless(caller, deed, &mut parts);
        }
    }
    remaining.extend(rpc::join(facts, survey, &routes, &mut parts));
    remaining.extend(topics::join(survey, &mut parts));
    remaining.extend(tables::join(survey, connections, &mut parts));
    (parts, remaining)
}
