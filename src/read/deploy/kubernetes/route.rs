//! Ingresses and their like: the ways into a cluster.

use super::object::Object;
use crate::facts::{Expr, Facts, Forward, Product, Strength, Unit};
use crate::graph::NodeKind;
use crate::read::settings::traefik::paths_in_rule;
use crate::read::syntax::yaml::Yaml;
use crate::text::{self, Text};

/// Where a route sends the requests for a path.
struct RouteBackend<'a> {
    reference: &'a Yaml,
    path: Option<&'a str>,
}

pub fn state(route: &Object<'_>, kind: &str, facts: &mut Facts) {
    let spec = route.body.get("spec");
    // Without a gateway, Istio only steers calls inside the mesh.
    if kind == "VirtualService"
        && spec
            .get("gateways")
            .texts()
            .all(|gateway| gateway == "mesh")
    {
        return;
    }
    // As kubectl names it, since a route is often named like its service.
    let unit = route
        .name
        .realm
        .name(&format!("{}/{}", kind.to_lowercase(), route.name.name));
    let mut declaration = route.declaration(unit.clone());
    let short_name = declaration.short_name.take();
    declaration.short_name =
        short_name.map(|name| format!("{}/{name}", kind.to_lowercase()).into());
    declaration.kind =
        Some(Product::unnamed(NodeKind::Other("ingress".into())).claim(Strength::Stated));
    facts.add(declaration, &route.place());
    // With captures, what they stand for follows the part that is replaced.
    let rewrite = route
        .body
        .at("metadata.annotations")
        .get("nginx.ingress.kubernetes.io/rewrite-target");
    let rewrite = rewrite.text().and_then(|target| target.split('$').next());
    for RouteBackend { reference, path } in backends(spec) {
        if let Some(host) = host(reference) {
            let forward = Forward {
                by: Unit::Named(unit.clone()),
                path: path.and_then(text::clean_some),
                rewrite: rewrite.map(Text::from),
                to: Expr::text(&host),
            };
            facts.add(forward, &reference.place());
        }
    }
}

fn backends(spec: &Yaml) -> Vec<RouteBackend<'_>> {
    let mut found = Vec::new();
    let mut add = |references, path| {
        found.extend(
            Yaml::items(references)
                .iter()
                .map(|reference| RouteBackend { reference, path }),
        );
    };
    for key in ["defaultBackend", "backend", "to", "alternateBackends"] {
        add(spec.get(key), spec.get("path").text());
    }
    for rule in spec.get("rules").items() {
        for path in rule.at("http.paths").items() {
            add(path.get("backend"), path.get("path").text());
        }
        for matcher in matchers(rule.get("matches")) {
            add(rule.get("backendRefs"), matcher.at("path.value").text());
        }
    }
    for route in spec.get("routes").items() {
        let rule = route.get("match").text().unwrap_or_default();
        if paths_in_rule(rule).next().is_none() {
            add(route.get("services"), None);
        }
        for path in paths_in_rule(rule) {
            add(route.get("services"), Some(path));
        }
    }
    for rule in ["http", "tcp", "tls"]
        .iter()
        .flat_map(|key| spec.get(key).items())
    {
        for matcher in matchers(rule.get("match")) {
            let uri = matcher.get("uri");
            let path = uri.get("prefix").text().or(uri.get("exact").text());
            for route in rule.get("route").items() {
                add(route.get("destination"), path);
            }
        }
    }
    found
}

/// A rule without any matches every request, as an empty one does.
fn matchers(list: &Yaml) -> &[Yaml] {
    match list.items() {
        [] => std::slice::from_ref(list),
        items => items,
    }
}

fn host(reference: &Yaml) -> Option<String> {
    let keys = ["service.name", "serviceName", "name", "host"];
    let name = keys.iter().find_map(|key| reference.at(key).text())?;
    Some(match reference.get("namespace").text() {
        Some(namespace) => format!("{name}.{namespace}.svc"),
        None => name.to_owned(),
    })
}
