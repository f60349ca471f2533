//! One service of a Compose project, and the facts that it amounts to.

use std::collections::BTreeMap;

use crate::facts::{
    Channel, Declaration, Expr, Facts, Holder, Host, How, Reference, Setting, Target, UNKNOWN_PART,
    Unit, UnitName, Use, without_tag,
};
use crate::problem::Place;
use crate::read::syntax::command::CommandLine;
use crate::read::syntax::env::Variables;
use crate::text::{Text, path};

pub const PROJECT_NAME: &str = "COMPOSE_PROJECT_NAME";

/// Folders that hold a Dockerfile without being the code that it builds.
const PACKAGING_FOLDERS: &str = "build deploy deployment deployments ci infra ops packaging \
    scripts compose container containers image images dev prod";

/// A service with all its definitions laid over each other. Variables are filled in.
#[derive(Default)]
pub struct ComposeService {
    place: Option<Place>,
    /// The file at the top of the last layer that said anything of it.
    pub layer_file: String,
    /// As written, and with variables filled in.
    pub image: Option<(String, String)>,
    pub build: Option<Build>,
    pub hostname: Option<String>,
    pub container_name: Option<String>,
    /// Each with the service's aliases on it.
    pub networks: BTreeMap<String, Vec<String>>,
    pub ports: Vec<u16>,
    /// The paths in the project that its volumes bind.
    pub mounts: Vec<String>,
    pub depends_on: Vec<(String, Place)>,
    pub links: Vec<(String, Place)>,
    pub external_links: Vec<(String, Place)>,
    pub volumes_from: Vec<(String, Place)>,
    /// By the key of each namespace that it can share with another service.
    pub modes: BTreeMap<String, (String, Place)>,
    pub env_files: Vec<EnvFile>,
    pub environment: Variables,
    pub labels: Variables,
    pub entrypoint: CommandLine,
    pub command: CommandLine,
}

/// A file of variables that a service is given.
pub struct EnvFile {
    pub path: String,
    /// Quotes and `$` are plain text in it.
    pub is_raw: bool,
}

/// What a service's image is built from.
pub struct Build {
    pub context: String,
    pub dockerfile: Option<String>,
}

impl Build {
    fn dockerfile_path(&self) -> Option<Text> {
        Some(path::join(&self.context, self.dockerfile.as_ref()?).into())
    }

    /// The folder of the service's code. Where many share one context, the Dockerfile says more.
    fn folder(&self, service: &str) -> String {
        let inner = self.dockerfile.as_deref().map_or(".", path::folder);
        let beside = path::join(&self.context, inner);
        let is_packaging = path::parts(inner).any(|part| {
            part.starts_with('.')
                || part.contains("docker")
                || PACKAGING_FOLDERS
                    .split_whitespace()
                    .any(|word| word == part)
        });
        if is_packaging || path::is_outside(&beside) || path::name(&self.context) == service {
            return self.context.clone();
        }
        beside
    }
}

impl ComposeService {
    pub fn new(place: Place) -> Self {
        Self {
            place: Some(place),
            ..Self::default()
        }
    }

    /// Whether its image has this name, in whichever registry.
    pub fn runs(&self, program: &str) -> bool {
        let image = self.image.as_ref();
        image.is_some_and(|(_, filled)| path::name(without_tag(filled)) == program)
    }

    /// Forgets what earlier files said under a key.
    pub fn clear(&mut self, key: &str) {
        match key {
            "image" => self.image = None,
            "build" => self.build = None,
            "hostname" => self.hostname = None,
            "container_name" => self.container_name = None,
            "networks" => self.networks.clear(),
            "ports" => self.ports.clear(),
            "volumes" => self.mounts.clear(),
            "depends_on" => self.depends_on.clear(),
            "links" => self.links.clear(),
            "external_links" => self.external_links.clear(),
            "volumes_from" => self.volumes_from.clear(),
            "network_mode" | "pid" | "ipc" => _ = self.modes.remove(key),
            "env_file" => self.env_files.clear(),
            "environment" => self.environment = Variables::default(),
            "labels" => self.labels = Variables::default(),
            "entrypoint" => self.entrypoint = CommandLine::default(),
            "command" => self.command = CommandLine::default(),
            _ => {}
        }
    }

    pub fn declaration(
        &self,
        unit: UnitName,
        project: Option<&str>,
        shared: &BTreeMap<String, String>,
    ) -> Declaration {
        let mut declaration = Declaration::new(unit);
        if let Some((written, filled)) = &self.image {
            declaration.image = Some(without_tag(filled).into());
            // A variable's value is never shown.
            if !without_tag(written).contains('$') {
                declaration
                    .details
                    .set_attribute("image", without_tag(written));
            }
        }
        declaration.folder = self
            .build
            .as_ref()
            .map(|build| build.folder(&declaration.unit.name).into());
        declaration.dockerfile = self.build.as_ref().and_then(Build::dockerfile_path);
        declaration.published_ports.clone_from(&self.ports);
        declaration.mounts = self.mounts.iter().map(Text::from).collect();
        self.add_hosts(&mut declaration, project, shared);
        for (link, _) in self.links.iter().chain(&self.external_links) {
            if let Some((host, alias)) = link.split_once(':') {
                declaration.host_aliases.push((alias.into(), host.into()));
            }
        }
        declaration
    }

    /// Every name that Docker's DNS has for the service.
    fn add_hosts(
        &self,
        declaration: &mut Declaration,
        project: Option<&str>,
        shared: &BTreeMap<String, String>,
    ) {
        let name = declaration.unit.name.clone();
        let mut everywhere = vec![format!("tasks.{name}")];
        everywhere.extend(self.hostname.iter().chain(&self.container_name).cloned());
        if let Some(project) = project {
            everywhere.extend([format!("{project}-{name}-1"), format!("{project}_{name}_1")]);
        }
        let default = BTreeMap::from([("default".to_owned(), Vec::new())]);
        for (key, aliases) in if self.networks.is_empty() {
            &default
        } else {
            &self.networks
        } {
            let private = || {
                format!(
                    "{}_{key}",
                    project.unwrap_or(&declaration.unit.realm.folder)
                )
            };
            let network: Text = shared.get(key).cloned().unwrap_or_else(private).into();
            everywhere.push(format!("{name}.{network}"));
            let hosts = aliases.iter().map(|alias| Host {
                name: alias.into(),
                network: Some(network.clone()),
            });
            declaration.hosts.extend(hosts);
            declaration.networks.push(network);
        }
        let known = everywhere
            .into_iter()
            .filter(|host| !host.contains(UNKNOWN_PART));
        declaration.hosts.extend(known.map(|host| Host {
            name: host.into(),
            network: None,
        }));
    }

    pub fn state(&self, declaration: Declaration, variables: &Variables, facts: &mut Facts) {
        let Some(place) = &self.place else { return };
        let unit = declaration.unit.clone();
        facts.add(declaration, place);
        self.state_dependencies(&unit, facts);

        for (key, value, place) in variables.iter() {
            let setting = Setting::new(
                Holder::named(&unit),
                key,
                Expr::text(value),
                Channel::Variable,
            );
            facts.add(setting, place);
        }
        self.entrypoint.state(&unit, Expr::text, facts);
        self.command.state(&unit, Expr::text, facts);
    }

    fn state_dependencies(&self, unit: &UnitName, facts: &mut Facts) {
        let mut add = |target: Target, how: How, place: &Place| {
            facts.add(
                Use {
                    by: Unit::Named(unit.clone()),
                    target,
                    how,
                },
                place,
            );
        };
        let service = |name: &str| Target::Unit(Reference::to(unit.realm.name(before_colon(name))));
        for (name, place) in &self.depends_on {
            add(service(name), How::StartsAfter, place);
        }
        let lenders = self
            .volumes_from
            .iter()
            .filter(|(name, _)| !name.starts_with("container:"));
        for (name, place) in self.links.iter().chain(lenders) {
            add(service(name), How::Needs, place);
        }
        for (mode, place) in self.modes.values() {
            if let Some(name) = mode.strip_prefix("service:") {
                add(service(name), How::Needs, place);
            }
        }
        for (name, place) in &self.external_links {
            add(
                Target::Address(Expr::text(before_colon(name))),
                How::Needs,
                place,
            );
        }
    }
}

/// The name in `db:alias` or `data:ro`.
fn before_colon(text: &str) -> &str {
    text.split(':').next().unwrap_or(text)
}
