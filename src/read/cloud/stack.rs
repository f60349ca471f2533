//! The resources that are deployed together, and what the values in them refer to.

use foldhash::HashMap;

use super::catalog::{self, GATEWAYS, NodeType, TASKS};
use super::value::{self, TextPiece, UNKNOWN};
use crate::facts::{Expr, Realm, UNKNOWN_PART, UnitName};
use crate::problem::Place;
use crate::read::syntax::yaml::Yaml;
use crate::text::is_among;

/// Stand-ins that lead further than this go round in a circle.
const MAX_STAND_INS: usize = 4;

/// Something that a template or a module sets up.
#[derive(Clone)]
pub struct CloudResource {
    /// What marks call it.
    pub id: String,
    /// What people call it.
    pub name: String,
    /// Its type, as the format spells it.
    pub kind: String,
    pub properties: Yaml,
    /// The folder that its paths start from.
    pub folder: String,
    pub place: Place,
}

impl CloudResource {
    pub fn is(&self, types: &str) -> bool {
        is_among(&self.kind, types)
    }

    /// A value that names it.
    pub fn mark(&self) -> Yaml {
        value::scalar(&self.place, value::resource_mark(&self.id))
    }

    pub fn select(&self, paths: &str) -> Vec<Yaml> {
        value::select(&self.properties, paths)
    }

    pub fn literal(&self, paths: &str) -> Option<String> {
        value::first_literal(&self.properties, paths)
    }

    /// The name by which programs know it, if that is written out.
    pub fn physical_name(&self) -> Option<String> {
        let name = self.literal(NodeType::of(&self.kind)?.names);
        name.filter(|name| !name.is_empty())
    }
}

/// The resources of one template or one root module.
pub struct Stack {
    pub realm: Realm,
    pub resources: Vec<CloudResource>,
    by_id: HashMap<String, usize>,
    by_physical_name: HashMap<String, Vec<usize>>,
    /// For a resource's id, the resources that name it anywhere.
    referrers: HashMap<String, Vec<usize>>,
    /// The first archive that is written to each path.
    archives: HashMap<String, usize>,
}

impl Stack {
    pub fn new(realm: Realm, resources: Vec<CloudResource>) -> Self {
        let mut by_id = HashMap::default();
        let mut by_physical_name: HashMap<_, Vec<usize>> = HashMap::default();
        let mut referrers: HashMap<_, Vec<usize>> = HashMap::default();
        let mut archives = HashMap::default();
        for (position, resource) in resources.iter().enumerate() {
            let output = resource.properties.get("output_path").text();
            if let Some(output) = output.filter(|_| resource.is("data.archive_file archive_file")) {
                archives.entry(output.to_owned()).or_insert(position);
            }
            by_id.insert(resource.id.clone(), position);
            if let Some(name) = resource.physical_name() {
                by_physical_name.entry(name).or_default().push(position);
            }
            for piece in value::pieces(&value::as_text(&resource.properties)) {
                if let TextPiece::Resource(id) = piece {
                    let known = referrers.entry(id.to_owned()).or_default();
                    known.extend((known.last() != Some(&position)).then_some(position));
                }
            }
        }
        Self {
            realm,
            resources,
            by_id,
            by_physical_name,
            referrers,
            archives,
        }
    }

    pub fn archive_at(&self, path: &str) -> Option<&CloudResource> {
        self.archives.get(path).map(|&at| &self.resources[at])
    }

    pub fn get(&self, id: &str) -> Option<&CloudResource> {
        self.by_id.get(id).map(|&at| &self.resources[at])
    }

    pub fn unit(&self, resource: &CloudResource) -> UnitName {
        self.realm.name(&resource.name)
    }

    /// The resources whose marks are in a value.
    pub fn marked(&self, value: &Yaml) -> Vec<&CloudResource> {
        let text = value::as_text(value);
        let pieces = value::pieces(&text).into_iter();
        let found = pieces.filter_map(|piece| match piece {
            TextPiece::Resource(id) => self.get(id),
            _ => None,
        });
        found.collect()
    }

    /// The resources that one names at some paths.
    pub fn named_by(&self, resource: &CloudResource, paths: &str) -> Vec<&CloudResource> {
        let values = resource.select(paths);
        values.iter().flat_map(|found| self.marked(found)).collect()
    }

    /// The resources that name one at some paths.
    pub fn naming(&self, resource: &CloudResource, paths: &str) -> Vec<&CloudResource> {
        let referrers = self.referrers.get(&resource.id).into_iter().flatten();
        let names_it = |referrer: &&CloudResource| {
            let named = self.named_by(referrer, paths);
            named.iter().any(|named| named.id == resource.id)
        };
        let referrers = referrers.map(|&at| &self.resources[at]);
        referrers.filter(names_it).collect()
    }

    /// The node or the gateway that a resource is, or stands for.
    pub fn behind<'s>(&'s self, resource: &'s CloudResource) -> Option<&'s CloudResource> {
        let chain = std::iter::successors(Some(resource), |resource| self.next_behind(resource));
        let last = chain.take(MAX_STAND_INS).last()?;
        (NodeType::of(&last.kind).is_some() || last.is(GATEWAYS)).then_some(last)
    }

    fn next_behind(&self, resource: &CloudResource) -> Option<&CloudResource> {
        let next = if resource.is(TASKS) {
            let users = self.naming(resource, "task_definition").into_iter();
            users
                .filter(|user| NodeType::of(&user.kind).is_some())
                .collect()
        } else if resource.is("aws_db_proxy AWS::RDS::DBProxy") {
            let targets = self.naming(resource, "db_proxy_name").into_iter();
            let paths = "db_instance_identifier db_cluster_identifier \
                DBInstanceIdentifiers DBClusterIdentifiers";
            targets
                .flat_map(|target| self.named_by(target, paths))
                .collect()
        } else if resource.is("aws_service_discovery_service AWS::ServiceDiscovery::Service") {
            self.naming(resource, "service_registries")
        } else {
            self.named_by(resource, catalog::stand_in_paths(&resource.kind)?)
        };
        next.first().copied()
    }

    /// What a resource is as a node; `None` also if it only stands for another.
    pub fn node_type(&self, resource: &CloudResource) -> Option<&'static NodeType> {
        NodeType::of(&resource.kind).filter(|_| self.next_behind(resource).is_none())
    }

    /// The nodes that a value names: by marks, or else by the name in an ARN.
    pub fn nodes_in(&self, value: &Yaml) -> Vec<&CloudResource> {
        let marked = self.marked(value).into_iter();
        let mut nodes: Vec<_> = marked.filter_map(|found| self.behind(found)).collect();
        if nodes.is_empty() {
            nodes.extend(value.text().and_then(|text| self.physically_named(text)));
        }
        nodes.retain(|node| !node.is(GATEWAYS));
        nodes
    }

    fn physically_named(&self, text: &str) -> Option<&CloudResource> {
        // Plugins of the Serverless Framework leave `#{AWS::Region}` in an ARN.
        let plain = text.replace("AWS::", "");
        let fields: Vec<&str> = plain.splitn(6, ':').collect();
        let (service, name) = match fields[..] {
            ["arn", _, "s3", _, _, path] => (Some("s3"), path.split('/').next()?),
            ["arn", _, service, _, _, path] => {
                (Some(service), path.split(['/', ':']).take(2).last()?)
            }
            _ => (None, text),
        };
        let product = service.map(|service| match service {
            "events" => "eventbridge",
            "states" => "step-functions",
            other => other,
        });
        let namesakes = self.by_physical_name.get(name)?.iter();
        let mut fitting = namesakes.map(|&at| &self.resources[at]).filter(|resource| {
            product.is_none() || self.node_type(resource).and_then(|node| node.product) == product
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// A text as the linker takes it.
    pub fn expr(&self, text: &str) -> Expr {
        let text = &without_stage(text);
        let parts = value::pieces(text).into_iter().map(|piece| match piece {
            TextPiece::Literal(literal) => Expr::text(&with_unknown_parts(literal)),
            TextPiece::Shared(name) => shared(name),
            TextPiece::Resource(id) => match self.get(id).and_then(|found| self.behind(found)) {
                Some(node) => Expr::Resource(self.unit(node).name),
                None => Expr::unknown(),
            },
        });
        // A password may stand between two marks, where no single piece shows what it is.
        match crate::text::redact(&value::without_marks(text)) {
            std::borrow::Cow::Owned(_) if text.contains('@') => {
                self.without_credentials(text).unwrap_or_else(Expr::unknown)
            }
            _ => Expr::join(parts),
        }
    }

    fn without_credentials(&self, url: &str) -> Option<Expr> {
        let (scheme, rest) = url.split_once("://")?;
        let (_, address) = rest.rsplit_once('@')?;
        (!scheme.contains('@')).then(|| self.expr(&format!("{scheme}://{address}")))
    }
}

/// The address of a gateway as its mark and a path, without the stage that its routes lie below.
fn without_stage(text: &str) -> String {
    let Some((start, rest)) = text
        .split_once(".execute-api.")
        .filter(|(start, _)| value::has_marks(start))
    else {
        return text.to_owned();
    };
    let gateway = start.rsplit("://").next().unwrap_or(start);
    match rest.splitn(3, '/').nth(2) {
        Some(path) => format!("{gateway}/{path}"),
        None => gateway.to_owned(),
    }
}

fn with_unknown_parts(text: &str) -> String {
    let unknown = UNKNOWN_PART.to_string();
    let text = text.replace(value::PROJECT, UNKNOWN);
    text.replace(UNKNOWN, &unknown)
}

/// The only key of a bundle that holds an export or a stored parameter.
pub const SHARED_KEY: &str = "value";

/// The name of the bundle for an export or a stored parameter. Names that differ only in what is
/// not known, such as a stage, are one.
pub fn shared_bundle(name: &str) -> String {
    value::without_marks(name).replace(UNKNOWN, "*")
}

pub fn shared(name: &str) -> Expr {
    Expr::InBundle {
        bundle: crate::text::clean(&shared_bundle(name)).into(),
        key: SHARED_KEY.into(),
    }
}
