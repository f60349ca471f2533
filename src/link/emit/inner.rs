//! Builds the nodes for what lies inside a component: logical databases, endpoints, topics and
//! tables.

use std::sync::Arc;

use crate::graph::{DEFAULT_NAMESPACE, Node, NodeKind, Role, split_id};
use crate::link::parts::{Part, TablePlace};
use crate::link::system::ComponentId;

pub fn logical_database(server: &Node, name: &str) -> Node {
    let mut database = Node::new(
        NodeKind::Database,
        namespace_of(server),
        &format!("{}/{name}", server.name),
    );
    database.set_attribute("part_of", server.id.as_str());
    database.set_attribute("db_type", server.attribute("db_type"));
    database
}

/// `has_node` tells whether a logical database, by its id, is in the graph.
pub fn node_of(part: &Part, nodes: &[Arc<Node>], has_node: impl Fn(&str) -> bool) -> Node {
    let whole = |component: &ComponentId| &*nodes[component.0];
    let mut node = match part {
        Part::Endpoint {
            service,
            method,
            path,
        } => {
            let mut endpoint = Node::new(
                NodeKind::Api,
                &namespace_of_parts(whole(service)),
                &part.name(),
            );
            endpoint.set_attribute("method", method.as_str());
            endpoint.set_attribute("path", path.as_str());
            endpoint
        }
        Part::Topic {
            broker: Some(broker),
            name,
        } => part_node_in(whole(broker), Role::Topic, name),
        Part::Topic { broker: None, name } => part_node("topics", Role::Topic, name),
        Part::Table {
            place: TablePlace::With(user),
            name,
        } => part_node(&namespace_of_parts(whole(user)), Role::Table, name),
        Part::Table {
            place: TablePlace::Server { server, database },
            name,
        } => {
            let database = database
                .as_ref()
                .map(|name| logical_database(whole(server), name));
            part_node_in(
                database
                    .as_ref()
                    .filter(|database| has_node(&database.id))
                    .unwrap_or(whole(server)),
                Role::Table,
                name,
            )
        }
    };
    node.provenance = Some(Box::default());
    node
}

fn part_node_in(whole: &Node, role: Role, name: &str) -> Node {
    let mut node = part_node(&namespace_of_parts(whole), role, name);
    node.set_attribute("part_of", whole.id.as_str());
    node
}

fn part_node(namespace: &str, role: Role, name: &str) -> Node {
    let kind = if role == Role::Topic {
        NodeKind::Queue
    } else {
        NodeKind::Database
    };
    let mut node = Node::new(kind, namespace, name);
    node.set_attribute("role", role.as_str());
    node
}

fn namespace_of(node: &Node) -> &str {
    split_id(&node.id).map_or(DEFAULT_NAMESPACE, |(_, namespace, _)| namespace)
}

/// The namespace of a node's parts.
fn namespace_of_parts(node: &Node) -> String {
    format!("{}/{}", namespace_of(node), node.name.replace(':', ""))
}
