//! Turns components into nodes, and connections into edges.

mod inner;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::connection::{Carried, Connection, Grounds};
use super::parts::{PartUse, Parts};
use super::system::{Component, ComponentId, Presence, System};
use super::url;
use crate::facts::{
    Declaration, How, KindClaim, Naming, Platform, Product, StatedEdge, StatedGraph,
};
use crate::graph::{
    Citation, Coverage, EdgeKind, Link, Location, Node, NodeKind, Provenance, Role, Standing,
};
use crate::link::collect::Said;
use crate::text::{self, Text, path};

pub fn emit(
    system: &System<'_>,
    kinds: &[KindClaim],
    connections: &[Connection],
    parts: &Parts,
) -> StatedGraph {
    let components = kinds.par_iter().enumerate();
    let mut nodes: Vec<Node> = components
        .map(|(position, kind)| node(&system[ComponentId(position)], &kind.product))
        .collect();
    keep_ids_distinct(&mut nodes, system);
    let mut graph = StatedGraph::new(Naming::Derived);
    graph.edges = edges(connections, &nodes, system);
    add_logical_databases(&mut graph, &nodes, system, connections);
    add_parts(&mut graph, &nodes, system, parts);
    for id in system.ids() {
        let server = system[id]
            .declarations
            .iter()
            .find_map(|own| system.named(own.part_of.as_ref()?));
        let server = server.map(|server| nodes[server.0].id.clone());
        nodes[id.0].set_attribute("part_of", server.as_deref());
    }
    let idle = idle_resources(system, &nodes, connections);
    for (id, node) in system.ids().zip(nodes).filter(|(id, _)| !idle.contains(id)) {
        graph.add_node(node, system[id].place.clone());
    }
    graph
}

/// Beside a system that runs elsewhere, a cloud resource that nothing uses is most likely for its
/// builds or its backups.
fn idle_resources(
    system: &System<'_>,
    nodes: &[Node],
    connections: &[Connection],
) -> HashSet<ComponentId> {
    let is_in_the_cloud = |id: &ComponentId| {
        system[*id]
            .declarations
            .iter()
            .any(|own| own.unit.realm.platform == Platform::Cloud)
    };
    if !system
        .ids()
        .any(|id| system[id].is_deployed() && !is_in_the_cloud(&id) && system[id].has_code)
    {
        return HashSet::default();
    }
    let linked: HashSet<ComponentId> = connections
        .iter()
        .flat_map(|own| [own.source, own.target])
        .collect();
    let is_only_there =
        |id: &ComponentId| is_in_the_cloud(id) && system[*id].declarations.len() == 1;
    system
        .ids()
        .filter(is_only_there)
        .filter(|id| nodes[id.0].kind.is_resource() && !linked.contains(id))
        .collect()
}

fn node(component: &Component<'_>, product: &Product) -> Node {
    let mut node = Node::new(product.kind.clone(), &component.namespace, &component.name);
    // What is deployed only on request comes first, so that the rest overrules it.
    let mut declarations = component.declarations.clone();
    declarations.sort_by_key(|declaration| !declaration.is_optional);
    for declaration in &declarations {
        node.absorb(&declaration.details);
        if let Some(folder) = &declaration.folder {
            node.set_attribute("path", folder.as_str());
        }
    }
    describe_package(component, &mut node);
    product.describe(&mut node);
    node.set_attribute("role", role(component, product).map(Role::as_str));
    match component.presence {
        Presence::Declared => {}
        Presence::Mentioned => node.standing = Standing::Undeclared,
        Presence::External => node.set_attribute("external", true),
    }
    node.location = location(&component.declarations);
    node.provenance = Some(Box::new(provenance(component, &node)));
    node
}

/// A catalog knows better than a project file, but a package's folder is more exact than a build's.
fn describe_package(component: &Component<'_>, node: &mut Node) {
    let declared = node.clone();
    node.absorb(&component.details);
    node.absorb(&declared);
    node.set_attribute("path", component.details.attribute("path"));
    if node.kind != NodeKind::Service {
        node.purpose = declared.purpose;
    }
}

/// A store or a program of the system's own is not plumbing, whatever words its name has.
fn role(component: &Component<'_>, product: &Product) -> Option<Role> {
    let mut images = component
        .declarations
        .iter()
        .filter_map(|own| own.image.as_deref());
    let stated = component
        .stated_product
        .as_deref()
        .and_then(Product::role_of);
    let folder = component.details.attribute("path").map(path::name);
    let by_folder = folder
        .and_then(Product::role_of)
        .filter(|role| *role == Role::Tool);
    let role = stated
        .or_else(|| images.find_map(Product::role_of))
        .or_else(|| Product::role_of(&component.name))
        .or(by_folder)?;
    let is_plain_store = product.kind.is_resource() && component.presence != Presence::External;
    (!is_plain_store && product.kind != NodeKind::Api).then_some(role)
}

/// Of several definitions on the last platform, the one nearest the top is most likely the main
/// one.
fn location(declarations: &[Said<'_, Declaration>]) -> Option<Location> {
    let defining = declarations
        .iter()
        .filter(|declaration| declaration.unit.realm.platform != Platform::Traces);
    let platform = defining.clone().next_back()?.unit.realm.platform;
    let on_platform = defining.filter(|declaration| declaration.unit.realm.platform == platform);
    let main = on_platform.min_by_key(|declaration| {
        (
            declaration.is_optional,
            path::parts(&declaration.place.file).count(),
        )
    })?;
    Some(Location {
        file: text::clean(&main.place.file),
        line: Some(main.place.line).filter(|line| *line > 0),
    })
}

fn provenance(component: &Component<'_>, node: &Node) -> Provenance {
    let mut other_names = BTreeSet::new();
    for declaration in &component.declarations {
        let unit = &declaration.unit;
        other_names.insert(unit.name.clone());
        for namespace in unit.realm.namespace.iter().chain([&unit.realm.folder]) {
            other_names.insert(Node::new(node.kind.clone(), namespace, &unit.name).id);
        }
        let own_image = declaration
            .details
            .attribute("image")
            .filter(|image| !Product::is_off_the_shelf(image));
        other_names.extend(
            own_image
                .into_iter()
                .chain(declaration.folder.as_deref())
                .map(|own| text::clean(path::name(own))),
        );
    }
    other_names.extend(component.code_names.iter().map(|name| text::clean(name)));
    other_names.retain(|name| ![".", &node.name, &node.id].contains(&name.as_str()));
    let mut gaps = component.gaps.clone();
    gaps.sort();
    gaps.dedup_by(|later, first| later.reference == first.reference);
    Provenance {
        other_names: other_names.into_iter().collect(),
        coverage: coverage(component).filter(|_| node.kind == NodeKind::Service),
        gaps,
        image_hash: image_hash(component),
    }
}

/// Services that run the same web server or shell have nothing in common by that.
fn image_hash(component: &Component<'_>) -> Option<Text> {
    let mut declarations = component.declarations.iter();
    let image = declarations.find_map(|own| own.image.as_deref())?;
    (!Product::is_off_the_shelf(image)).then(|| text::stable_hash(image, 16))
}

fn coverage(component: &Component<'_>) -> Option<Coverage> {
    let platforms = component
        .declarations
        .iter()
        .map(|declaration| declaration.unit.realm.platform);
    let has_package = component.details.attribute("language").is_some();
    Some(match platforms.min()? {
        Platform::Source if component.has_code => Coverage::CodeOnly,
        Platform::Source => Coverage::SettingsOnly,
        _ if component.has_code && !component.is_deployed() => Coverage::CodeOnly,
        _ if component.has_code => Coverage::CodeAndDeployment,
        _ if has_package => Coverage::SettingsOnly,
        Platform::Compose | Platform::Kubernetes | Platform::AppHost | Platform::Cloud => {
            Coverage::DeploymentOnly
        }
        Platform::Catalog => Coverage::CatalogOnly,
        Platform::Traces => Coverage::TracesOnly,
    })
}

/// Declared components stay apart whatever their names. A mention with the id of one is that one.
fn keep_ids_distinct(nodes: &mut [Node], system: &System<'_>) {
    let mut taken = HashSet::default();
    for (id, node) in system.ids().zip(nodes) {
        let component = &system[id];
        if component.presence == Presence::Declared && !taken.insert(node.id.clone()) {
            let realm = &component.declarations[0].unit.realm;
            let suffix =
                text::stable_hash(&format!("{} {}", component.place.file, realm.section), 6);
            node.id = Node::new(
                node.kind.clone(),
                &format!("{}-{suffix}", component.namespace),
                &node.name,
            )
            .id;
        }
    }
}

/// The ends, the kind, the method and the path that make two connections one edge.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EdgeKey {
    source: ComponentId,
    target: ComponentId,
    kind: EdgeKind,
    method: Option<Text>,
    path: Option<Text>,
}

impl EdgeKey {
    fn of(connection: &Connection, nodes: &[Node]) -> Self {
        let (source, target, kind) = oriented(connection, nodes);
        let (method, path) = match &connection.grounds.traffic {
            Carried::Unknown => (None, None),
            Carried::Route { prefix, .. } => (None, prefix.clone()),
            Carried::Request(request) => (request.method.clone(), Some(url::shown(&request.path))),
        };
        Self {
            source,
            target,
            kind,
            method,
            path,
        }
    }
}

fn edges(connections: &[Connection], nodes: &[Node], system: &System<'_>) -> Vec<StatedEdge> {
    let keyed: Vec<(EdgeKey, &Grounds)> = connections
        .par_iter()
        .map(|own| (EdgeKey::of(own, nodes), &*own.grounds))
        .collect();
    let mut sorted: Vec<&(EdgeKey, &Grounds)> = keyed.iter().collect();
    sorted.par_sort_by_key(|(key, _)| key);
    let groups = sorted.par_chunk_by(|(one, _), (other, _)| one == other);
    let edges = groups.map(|group| {
        let (key, _) = group[0];
        let mut link = link(key.kind.clone(), group.iter().map(|(_, grounds)| *grounds));
        link.method.clone_from(&key.method);
        link.path.clone_from(&key.path);
        StatedEdge {
            source: nodes[key.source.0].id.clone(),
            target: nodes[key.target.0].id.clone(),
            link: link.into(),
            place: system[key.source].place.clone(),
        }
    });
    edges.collect()
}

/// The source, the target and the kind of a connection's edge.
fn oriented(connection: &Connection, nodes: &[Node]) -> (ComponentId, ComponentId, EdgeKind) {
    let Connection {
        source,
        target,
        grounds,
    } = connection;
    let is_queue = |component: &ComponentId| nodes[component.0].kind == NodeKind::Queue;
    match &grounds.how {
        How::Exactly(kind) | How::MayDo(kind) => (*source, *target, kind.clone()),
        How::IsNeededBy => (*target, *source, usual_edge(&nodes[source.0])),
        // Messages flow from a broker to its consumer, and dependence the other way.
        How::Traced(_) if is_queue(source) && !is_queue(target) => {
            (*target, *source, EdgeKind::Subscribes)
        }
        How::Traced(_) if is_queue(target) => (*source, *target, EdgeKind::Publishes),
        How::Needs | How::StartsAfter | How::Traced(_) => {
            (*source, *target, usual_edge(&nodes[target.0]))
        }
    }
}

/// An address shows that a store is used, not whether it is read or written.
fn usual_edge(target: &Node) -> EdgeKind {
    if target.kind.is_resource() || target.attribute("type") == Some("library") {
        EdgeKind::Uses
    } else {
        EdgeKind::Calls
    }
}

fn link<'g>(kind: EdgeKind, grounds: impl Iterator<Item = &'g Grounds> + Clone) -> Link {
    let evidence: Vec<Citation> = grounds
        .clone()
        .map(|grounds| grounds.citation.clone())
        .collect();
    let mut link = Link::new(kind, evidence);
    let counts = grounds.clone().filter_map(|grounds| match grounds.how {
        How::Traced(count) => count,
        _ => None,
    });
    link.call_count = counts.reduce(u64::saturating_add);
    // `None` is the least, so one sure connection lifts the doubt.
    if let Some(Some(reason)) = grounds.map(|grounds| &grounds.doubt).min() {
        link.doubt(reason.clone());
    }
    link
}

/// Gives a server a node for each logical database, if its users do not all name the same ones.
fn add_logical_databases(
    graph: &mut StatedGraph,
    nodes: &[Node],
    system: &System<'_>,
    connections: &[Connection],
) {
    let mut servers: BTreeMap<ComponentId, BTreeMap<&Text, Vec<&Connection>>> = BTreeMap::new();
    for connection in connections
        .iter()
        .filter(|connection| nodes[connection.target.0].kind == NodeKind::Database)
    {
        if let Some(name) = &connection.grounds.database {
            servers
                .entry(connection.target)
                .or_default()
                .entry(name)
                .or_default()
                .push(connection);
        }
    }
    for (server, databases) in servers {
        let users = databases
            .values()
            .map(|all| all.iter().map(|own| own.source).collect::<BTreeSet<_>>());
        if users.collect::<BTreeSet<_>>().len() < 2 {
            continue;
        }
        for (name, connections) in databases {
            let database = inner::logical_database(&nodes[server.0], name);
            for Connection {
                source, grounds, ..
            } in connections
            {
                let link = link(EdgeKind::Uses, std::iter::once(&**grounds));
                graph.add_edge(
                    nodes[source.0].id.clone(),
                    database.id.clone(),
                    link,
                    system[*source].place.clone(),
                );
            }
            graph.add_node(database, system[server].place.clone());
        }
    }
}

fn add_parts(graph: &mut StatedGraph, nodes: &[Node], system: &System<'_>, parts: &Parts) {
    let databases: HashSet<Text> = graph
        .nodes
        .iter()
        .map(|(node, _)| node.id.clone())
        .collect();
    let inner: Vec<Arc<Node>> = parts
        .all
        .par_iter()
        .map(|part| inner::node_of(part, nodes, |id| databases.contains(id)).into())
        .collect();
    let mut uses: Vec<&PartUse> = parts.uses.iter().collect();
    uses.par_sort_by_key(|own| own.edge());
    let groups = uses.par_chunk_by(|one, other| one.edge() == other.edge());
    graph.edges.par_extend(groups.map(|group| {
        let (part, user, kind) = group[0].edge();
        StatedEdge {
            source: nodes[user.0].id.clone(),
            target: inner[part.0].id.clone(),
            link: link(kind.clone(), group.iter().map(|own| &*own.grounds)).into(),
            place: system[user].place.clone(),
        }
    }));
    let mut added = HashSet::default();
    for group in uses.chunk_by(|one, other| one.part == other.part) {
        let PartUse { part, user, .. } = group[0];
        let node = &inner[part.0];
        if added.insert(&node.id) {
            graph
                .nodes
                .push((node.clone(), system[*user].place.clone()));
        }
    }
}
