//! Kustomize, Helm, Flux and Argo CD: what the snapshots of their fixtures do not show.

use crate::harness::*;

const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

fn pod(name: &str, address: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: {name}\nspec:\n  containers:\n  \
         - image: own/program\n    env:\n    - name: PEER_URL\n      value: {address}\n"
    )
}

fn application(name: &str, path: &str) -> String {
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\n\
         spec: {{source: {{path: {path}}}}}\n"
    )
}

#[track_caller]
fn assert_nodes(project: &Project, expected: &[&str]) {
    let graph = project.json("map -f json");
    let mut found = names(&graph);
    found.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn a_template_that_fails_is_reported_and_the_rest_is_read() {
    let endless = r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#;
    let project = Project::with(&[
        ("shop/Chart.yaml", CHART),
        ("shop/templates/broken.yaml", "{{ if .Values.a }}"),
        ("shop/templates/endless.yaml", endless),
        ("shop/templates/web.yaml", &pod("web", "http://cart")),
        ("cart.yaml", &pod("cart", "x")),
    ]);
    assert_eq!(project.links(), ["web CALLS cart"]);
    let said = project.forge("build").err;
    assert_has(&said, &["2 Helm templates", "broken.yaml", "endless.yaml"]);
}

#[test]
fn what_is_random_or_secret_reaches_no_output() {
    let job = pod(
        "seed-{{ randAlpha 5 | lower }}",
        "http://{{ uuidv4 }}.example.com",
    );
    let web = pod("web", "postgres://web:{{ .Values.word }}@db/x");
    let project = Project::with(&[
        ("Chart.yaml", CHART),
        ("values.yaml", "word: SECRET1"),
        (
            "templates/all.yaml",
            &format!("{job}{web}{{{{ fail .Values.word }}}}"),
        ),
    ]);
    assert_nodes(&project, &["db", "seed", "web"]);
    assert_lacks(&project.forge("build -v").err, &["SECRET1"]);
    let written = project.files(CONTEXT);
    for page in written.values() {
        assert_lacks(page, &["SECRET1", "\u{e000}"]);
    }
    assert_same(&project.cold(CONTEXT), &written);
}

#[test]
fn named_values_are_laid_over_the_defaults_and_must_exist() {
    let project = Project::with(&[
        ("shop/Chart.yaml", CHART),
        ("shop/values.yaml", "peer: http://cart"),
        ("shop/templates/web.yaml", &pod("web", "{{ .Values.peer }}")),
        ("prod.yaml", "\npeer: http://basket"),
    ]);
    assert_eq!(project.links(), ["web CALLS cart"]);
    project.write(
        "forge.toml",
        "[graph.helm_values]\n\"./shop/\" = \"prod.yaml\"\n",
    );
    assert_has(&project.build()["web.md"], &["basket", "prod.yaml:2"]);
    project.remove("prod.yaml");
    project.fails("build", &["prod.yaml", "graph.helm_values"]);
}

#[cfg(unix)]
#[test]
fn the_daemon_follows_templates_values_and_their_setting() {
    let project = Project::with(&[
        ("shop/Chart.yaml", CHART),
        ("shop/values.yaml", "peer: http://cart"),
        ("shop/templates/web.yaml", &pod("web", "{{ .Values.peer }}")),
        ("prod.yaml", "peer: http://basket"),
    ]);
    let _daemon = project.watch("");
    for (file, text) in [
        ("shop/values.yaml", "peer: http://pay"),
        ("shop/templates/more/mail.yaml", &pod("mail", "http://web")),
        ("forge.toml", "[graph.helm_values]\nshop = \"prod.yaml\"\n"),
        ("prod.yaml", "peer: http://mail"),
    ] {
        project.write(file, text);
        project.wait_until_fresh(CONTEXT);
    }
}

#[test]
fn a_chart_and_manifests_of_one_system_give_each_node_once() {
    let plain = pod("web", "x") + &pod("cart", "x");
    let charted = pod("{{ .Release.Name }}-web", "http://shop-cart") + &pod("shop-cart", "x");
    let project = Project::with(&[
        ("Chart.yaml", CHART),
        ("templates/all.yaml", &charted),
        ("k8s/all.yaml", &plain),
    ]);
    assert_nodes(&project, &["cart", "web"]);
    assert_eq!(project.links(), ["web CALLS cart"]);
}

#[test]
fn the_common_library_is_stood_in_for_and_other_missing_helpers_are_reported() {
    let chart = format!("{CHART}dependencies: [{{name: common}}]");
    let web = pod(
        r#"{{ include "common.names.fullname" . }}-web"#,
        "http://cart",
    );
    let project = Project::with(&[
        ("Chart.yaml", &chart),
        (
            "templates/web.yaml",
            &format!("{web}{{{{ include \"other\" . }}}}"),
        ),
    ]);
    assert_nodes(&project, &["cart", "shop-web"]);
    assert_has(&project.forge("build").err, &["1 Helm template"]);
}

#[test]
fn a_base_that_is_included_twice_keeps_its_prefixes() {
    let project = Project::with(&[
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", &pod("web", "x")),
        (
            "eu/kustomization.yaml",
            "{namePrefix: eu-, resources: [../base]}",
        ),
        (
            "us/kustomization.yaml",
            "{namePrefix: us-, resources: [../base]}",
        ),
    ]);
    assert_nodes(&project, &["web"]);
    project.write("kustomization.yaml", "resources: [eu, us]");
    assert_nodes(&project, &["eu-web", "us-web"]);
}

#[test]
fn each_entry_of_a_kustomization_sees_what_the_earlier_ones_did() {
    let kustomization = r#"
resources: [pods.yaml]
patches:
  - patch: "{$patch: delete, kind: Pod, metadata: {name: spare}}"
  - target: {name: draft}
    patch: "[{op: replace, path: /metadata/name, value: cart}]"
  - target: {name: cart}
    patch: |
      - op: replace
        path: /spec/containers/0/env/0/value
        value: http://stock
images:
  - {name: own/program, newName: own/step}
  - {name: own/step, newName: own/final}
vars:
  - {name: CART, objref: {kind: Pod, name: cart}}
"#;
    let pods = [
        pod("spare", "http://stock"),
        pod("draft", "x"),
        pod("stock", "x"),
        pod("web", "http://$(CART)"),
    ];
    let project = Project::with(&[
        ("kustomization.yaml", kustomization),
        ("pods.yaml", &pods.concat()),
    ]);
    assert_nodes(&project, &["cart", "stock", "web"]);
    assert_eq!(project.links(), ["cart CALLS stock", "web CALLS cart"]);
    let graph = project.json("map -f json").to_string();
    assert_has(&graph, &["own/final", "kustomization.yaml:11"]);
    assert_lacks(&graph, &["own/step"]);
}

#[test]
fn a_kustomizations_charts_are_rendered_or_stood_in_for() {
    let charts = "helmCharts:\n- {name: shop, valuesInline: {peer: 'redis://cache-redis-master'}}\n\
                  - {name: redis, releaseName: cache, repo: 'https://example.com'}";
    let project = Project::with(&[
        ("kustomization.yaml", charts),
        ("charts/shop/Chart.yaml", CHART),
        (
            "charts/shop/templates/web.yaml",
            &pod("web", "{{ .Values.peer }}"),
        ),
    ]);
    assert_eq!(project.links(), ["web USES cache"]);
}

#[test]
fn sources_that_include_each_other_are_still_read() {
    let project = Project::with(&[
        ("a/kustomization.yaml", "resources: [pod.yaml, ../b]"),
        ("a/pod.yaml", &pod("a", "x")),
        ("b/kustomization.yaml", "resources: [pod.yaml, ../a]"),
        ("b/pod.yaml", &pod("b", "x")),
        ("c/all.yaml", &(pod("c", "x") + &application("c", "d"))),
        ("d/all.yaml", &(pod("d", "x") + &application("d", "c"))),
        ("e/kustomization.yaml", "resources: [all.yaml]"),
        ("e/all.yaml", &(pod("e", "x") + &application("e", "e"))),
    ]);
    assert_nodes(&project, &["a", "b", "c", "d", "e"]);
    assert_has(&project.forge("build").err, &["Kustomize setting"]);
}
