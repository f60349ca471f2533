//! What a workload runs, and the settings that its containers get.

use super::object::{Object, ObjectKind};
use crate::facts::{
    Channel, Declaration, Expr, Facts, Holder, Host, Import, Setting, UNKNOWN_PART, without_tag,
};
use crate::graph::DEFAULT_NAMESPACE;
use crate::read::syntax::command::CommandLine;
use crate::read::syntax::yaml::Yaml;
use crate::text::{self, Text};

/// The label by which Knative's Service chooses its own pods.
const KNATIVE_LABEL: &str = "serving.knative.dev/service";
/// The kinds whose pods and replica sets are themselves.
const CONTROLLERS: &str = "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job \
    CronJob Rollout DeploymentConfig";
/// How many `$(NAME)` of one value are filled in.
const MAX_REFERENCES: usize = 64;

pub fn state(workload: &Object<'_>, facts: &mut Facts) {
    if is_another_workloads(workload) {
        return;
    }
    let pod = workload.manifest.pod();
    facts.add(declaration(workload, pod), &workload.place());
    for container in containers(pod) {
        for source in container.get("envFrom").items() {
            import(
                workload,
                source.get("configMapRef"),
                source.get("prefix").text(),
                facts,
            );
        }
        for variable in container.get("env").items() {
            state_variable(workload, variable, facts);
        }
        let mut command = CommandLine::default();
        for item in container
            .get("command")
            .items()
            .iter()
            .chain(container.get("args").items())
        {
            command.push(item.text().unwrap_or_default(), &item.place());
        }
        command.state(&workload.name, with_references, facts);
    }
    for volume in pod.at("spec.volumes").items() {
        for source in volume
            .at("projected.sources")
            .items()
            .iter()
            .chain([volume])
        {
            import(workload, source.get("configMap"), None, facts);
        }
    }
}

pub fn labels(map: &Yaml) -> Vec<(Text, Text)> {
    let pairs = map.pairs().iter();
    pairs
        .map(|pair| {
            (
                pair.key.clone(),
                pair.value.text().unwrap_or_default().into(),
            )
        })
        .collect()
}

pub fn own_label(knative: &Object<'_>) -> Vec<(Text, Text)> {
    vec![(KNATIVE_LABEL.into(), knative.name.name.clone())]
}

/// Whether it only runs the pods of a workload that it names, or that names it as its own.
fn is_another_workloads(workload: &Object<'_>) -> bool {
    let owners = workload.body.at("metadata.ownerReferences").items();
    let mut kinds = owners.iter().filter_map(|owner| owner.get("kind").text());
    workload.body.get("spec").has("workloadRef")
        || kinds.any(|kind| text::is_among(kind, CONTROLLERS))
}

fn containers(pod: &Yaml) -> impl Iterator<Item = &Yaml> {
    pod.at("spec.containers")
        .items()
        .iter()
        .chain(pod.at("spec.initContainers").items())
}

fn declaration(workload: &Object<'_>, pod: &Yaml) -> Declaration {
    let mut declaration = workload.declaration(workload.name.clone());
    if workload.deployed_name != workload.name.name {
        declaration.hosts.push(Host {
            name: workload.deployed_name.clone(),
            network: None,
        });
    }
    let image = containers(pod)
        .next()
        .and_then(|container| container.get("image").text());
    let image = image.map(without_tag);
    declaration.image = image
        .filter(|text| !text.contains(UNKNOWN_PART))
        .map(Text::from);
    declaration.is_job = workload.kind.as_str().ends_with("Job");
    declaration.labels = labels(pod.at("metadata.labels"));
    if workload.kind == ObjectKind::KnativeService {
        declaration.labels.extend(own_label(workload));
    }
    let details = &mut declaration.details;
    details.set_attribute(
        "image",
        declaration
            .image
            .as_deref()
            .filter(|image| !image.contains('$')),
    );
    details.set_attribute("workload", workload.kind.as_str());
    let namespace = workload.name.realm.namespace.as_deref();
    details.set_attribute(
        "namespace",
        namespace.filter(|name| *name != DEFAULT_NAMESPACE),
    );
    let labels = workload.body.at("metadata.labels");
    details.owner = labels
        .get("owner")
        .text()
        .or(labels.get("team").text())
        .and_then(text::clean_some);
    declaration
}

fn import(workload: &Object<'_>, config_map: &Yaml, prefix: Option<&str>, facts: &mut Facts) {
    let Some(bundle) = config_map.get("name").text() else {
        return;
    };
    let items = config_map.get("items").items().iter();
    let import = Import {
        by: workload.name.clone(),
        bundle: text::clean(bundle),
        prefix: prefix.unwrap_or_default().into(),
        entries: items
            .filter_map(|item| item.get("key").text())
            .map(Text::from)
            .collect(),
    };
    facts.add(import, &config_map.place());
}

fn state_variable(workload: &Object<'_>, variable: &Yaml, facts: &mut Facts) {
    if let Some(name) = variable.get("name").text() {
        let value = value_of(workload, variable);
        let setting = Setting::new(
            Holder::named(&workload.name),
            name,
            value,
            Channel::Variable,
        );
        // A patch or a chart's values may have given the value, and are then the file to edit.
        let written = variable.get("value");
        let is_elsewhere = !written.is_null() && written.file != variable.file;
        facts.add(
            setting,
            &if is_elsewhere { written } else { variable }.place(),
        );
    }
}

fn value_of(workload: &Object<'_>, variable: &Yaml) -> Expr {
    let from = variable.get("valueFrom");
    let reference = from.get("configMapKeyRef");
    if let (Some(bundle), Some(key)) = (reference.get("name").text(), reference.get("key").text()) {
        return Expr::InBundle {
            bundle: text::clean(bundle).into(),
            key: key.into(),
        };
    }
    if from.at("fieldRef.fieldPath").text() == Some("metadata.namespace") {
        return Expr::text(
            workload
                .name
                .realm
                .namespace
                .as_deref()
                .unwrap_or(DEFAULT_NAMESPACE),
        );
    }
    match variable.get("value").text() {
        Some(value) => with_references(value),
        None if from.is_null() => Expr::text(""),
        None => Expr::unknown(),
    }
}

/// Text in which `$(NAME)` stands for a variable.
fn with_references(text: &str) -> Expr {
    let redacted = text::redact(text);
    let mut pieces = redacted.splitn(MAX_REFERENCES, "$(");
    let mut parts = vec![Expr::text(pieces.next().unwrap_or_default())];
    for piece in pieces {
        match piece.split_once(')') {
            Some((name, rest)) => {
                parts.extend([Expr::setting(name, service_host(name)), Expr::text(rest)])
            }
            None => parts.push(Expr::unknown()),
        }
    }
    Expr::join(parts)
}

/// Kubernetes sets `CART_SERVICE_HOST` for the Service `cart`.
fn service_host(variable: &str) -> Option<Expr> {
    let service = variable.strip_suffix("_SERVICE_HOST")?;
    Some(Expr::text(&service.to_lowercase().replace('_', "-")))
}
