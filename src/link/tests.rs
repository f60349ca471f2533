//! Tables of cases for the passes. Each case is a few files, and the graph that they must give.

use std::sync::Arc;

use super::{LinkMemory, LinkSettings, infer, link};
use crate::facts::{Facts, Foundations};
use crate::graph::{Globs, Graph, Rules};
use crate::problem::Result;
use crate::read::{Neighbours, Origin, Outcome, RuleBook, SourceFile, read};

/// Paths, each with its text.
type Case<'a> = &'a [(&'a str, &'a str)];

/// The files of one case.
pub struct CaseFiles<'a>(pub Case<'a>, pub &'a RuleBook);

impl Neighbours for CaseFiles<'_> {
    fn file(&self, path: &str) -> Result<Option<Arc<SourceFile>>> {
        let Some((_, text)) = self.0.iter().find(|(name, _)| *name == path) else {
            return Ok(None);
        };
        let file = SourceFile::new(path, text, Origin::Named, &"/".into());
        Ok(Some(file.into()))
    }

    fn shared_file(&self, path: &str) -> Result<Option<Arc<SourceFile>>> {
        self.file(path)
    }

    fn rules(&self) -> &RuleBook {
        self.1
    }

    fn is_candidate(&self, _: &str) -> bool {
        false
    }

    fn matching(&self, _: &str) -> Result<Arc<[String]>> {
        Ok(Arc::default())
    }
}

/// A line `=== PATH` starts each file.
pub fn split_files(fixture: &str) -> Vec<(&str, &str)> {
    let files = fixture.split("\n=== ").skip(1);
    files
        .map(|file| file.split_once('\n').unwrap_or((file, "")))
        .collect()
}

/// `None` if the file is no source.
pub fn facts_of(
    (path, text): (&str, &str),
    foundations: Foundations,
    case: Case<'_>,
    rules: &RuleBook,
) -> Option<Arc<Facts>> {
    let mut file = SourceFile::new(path, text, Origin::Named, &"/".into());
    file.foundations = foundations;
    match read(&file, &[], &CaseFiles(case, rules)) {
        Outcome::Source(_, facts) => Some(facts),
        _ => None,
    }
}

/// The facts of each file, which must be a source.
pub fn sources_of(case: Case<'_>, rules: &RuleBook) -> Vec<Arc<Facts>> {
    let facts_of = |&file: &(&str, &str), foundations| {
        facts_of(file, foundations, case, rules)
            .unwrap_or_else(|| panic!("{} is no source", file.0))
    };
    let mut sources = Vec::from_iter(case.iter().map(|file| facts_of(file, Vec::new())));

    for (path, foundations) in infer(&sources, &mut LinkMemory::default(), Some(rules), false)
        .err()
        .unwrap_or_default()
    {
        let position = case.iter().position(|(other, _)| *other == path).unwrap();
        sources[position] = facts_of(&case[position], foundations);
    }
    sources
}

pub fn graph_of(case: Case<'_>) -> Graph {
    let settings = LinkSettings {
        ignore: Globs::default(),
        unresolved: Globs::default(),
        aliases: [].into(),
        rules: Rules {
            edge_kinds: Vec::new(),
            couplings: true,
            hub_limit: 25,
        },
    };
    link(&sources_of(case, RuleBook::built_in()), &settings)
        .unwrap()
        .graph
}

fn ids(case: Case<'_>) -> String {
    let graph = graph_of(case);
    let ids: Vec<&str> = graph.nodes().map(|node| node.id.as_str()).collect();
    ids.join(" ").replace(":default:", ":")
}

/// Each edge as `source>target`, and then each gap as `source?reference`.
fn links(case: Case<'_>) -> String {
    let graph = graph_of(case);
    let name = |ix| &graph.node(ix).name;
    let mut all: Vec<String> = graph
        .edges()
        .iter()
        .map(|edge| format!("{}>{}", name(edge.source), name(edge.target)))
        .collect();
    for ix in graph.indices() {
        let gaps = graph
            .node(ix)
            .provenance
            .iter()
            .flat_map(|known| &known.gaps);
        all.extend(gaps.map(|gap| format!("{}?{}", name(ix), gap.reference)));
    }
    all.join(" ")
}

pub fn pod(metadata: &str, container: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata: {{{metadata}}}\nspec: {{containers: [{{{container}}}]}}\n"
    )
}

#[test]
fn unify_joins_variants_and_keeps_strangers_apart() {
    let stack = |name: &str| {
        format!("services: {{{name}: {{image: acme/{name}}}, db: {{image: postgres}}}}")
    };
    let in_namespace =
        |name: &str| pod(&format!("name: api, namespace: {name}"), "image: acme/api");
    let cases: [(Case<'_>, &str); 6] = [
        (
            &[
                ("compose.yaml", &stack("api")),
                ("prod/compose.yaml", &stack("api")),
            ],
            "database:db service:api",
        ),
        (
            &[
                ("a/compose.yaml", &stack("shop")),
                ("b/compose.yaml", &stack("blog")),
            ],
            "database:a:db database:b:db service:blog service:shop",
        ),
        (
            &[
                ("compose.yaml", &stack("api")),
                ("k8s.yaml", &pod("name: backend", "image: acme/api")),
            ],
            "database:db service:api",
        ),
        (
            &[
                ("dev/a.yaml", &in_namespace("dev")),
                ("prod/a.yaml", &in_namespace("prod")),
            ],
            "service:dev:api",
        ),
        (
            &[("a.yaml", &(in_namespace("one") + &in_namespace("two")))],
            "service:one:api service:two:api",
        ),
        (
            &[
                ("a/compose.yaml", "services: {app: {build: .}}"),
                ("b/compose.yaml", "services: {app: {build: .}}"),
            ],
            "service:a:app service:b:app",
        ),
    ];
    for (case, expected) in cases {
        assert_eq!(ids(case), expected, "{case:?}");
    }
}

#[test]
fn evaluate_fills_in_what_is_known_and_nothing_else() {
    for (variables, expected) in [
        (
            "{name: H, value: cart}, {name: A_URL, value: 'http://$(H)'}",
            "web>cart",
        ),
        (
            "{name: A_URL, value: 'http://$(CART_SERVICE_HOST)'}",
            "web>cart",
        ),
        ("{name: A_URL, value: 'http://cart$(UNSET)'}", "web?A_URL"),
        (
            "{name: A_URL, value: '$(B)'}, {name: B, value: '$(A_URL)'}",
            "web?A_URL",
        ),
        (
            "{name: A_URL, valueFrom: {secretKeyRef: {name: s, key: k}}}",
            "web?A_URL",
        ),
    ] {
        let manifest =
            pod("name: web", &format!("env: [{variables}]")) + &pod("name: cart", "image: x");
        assert_eq!(links(&[("a.yaml", &manifest)]), expected, "{variables}");
    }
}

#[test]
fn connect_looks_from_the_nearest_realm_outward() {
    let cart = pod("name: cart, namespace: shop", "image: x");
    for (setting, expected) in [
        ("A_HOST: pay", "web>pay"),
        ("A_HOST: cart", "web>cart"),
        ("A_URL: 'http://cart.shop.svc'", "web>cart"),
        ("A_URL: 'http://host.docker.internal:81'", "web>pay"),
        ("A_URL: 'https://example.com'", "web>example.com"),
        ("A_HOST: nowhere", "web?A_HOST"),
        ("MODE: pay", ""),
    ] {
        let compose =
            format!("services: {{web: {{environment: {{{setting}}}}}, pay: {{ports: ['81:80']}}}}");
        assert_eq!(
            links(&[("compose.yaml", &compose), ("k8s.yaml", &cart)]),
            expected,
            "{setting}"
        );
    }
}

#[test]
fn classify_goes_by_the_strongest_claim() {
    for (services, expected) in [
        ("s3-uploader: {build: .}", "service:s3-uploader"),
        ("redis-cart: {image: acme/x}", "database:redis-cart"),
        ("orders-db: {build: .}", "database:orders-db"),
        ("db: {image: rabbitmq}", "queue:db"),
        (
            "a: {environment: [U=amqp://b]}, b: {image: x}",
            "queue:b service:a",
        ),
        (
            "kafka-bridge: {depends_on: [db]}, db: {image: mysql}",
            "database:db service:kafka-bridge",
        ),
    ] {
        assert_eq!(
            ids(&[("compose.yaml", &format!("services: {{{services}}}"))]),
            expected
        );
    }
}

#[test]
fn emit_tells_logical_databases_apart_only_where_users_differ() {
    for (databases, expected) in [
        (["x", "x"], "a>db b>db"),
        (["x", "y"], "a>db a>db/x b>db b>db/y"),
    ] {
        let [a, b] = databases.map(|name| format!("{{environment: [U=postgres://db/{name}]}}"));
        let compose = format!("services: {{a: {a}, b: {b}, db: {{image: postgres}}}}");
        assert_eq!(links(&[("compose.yaml", &compose)]), expected);
    }
}

#[test]
fn merge_and_assemble_give_the_notes_the_last_word() {
    let compose = "services: {web: {build: site, depends_on: [pool]}, pool: {depends_on: [db]}, db: {image: postgres}}";
    for (notes, expected) in [
        ("[service.web]\nunlink = 'pool'", "pool>db"),
        ("[service.site]\nreads = 'db'", "pool>db web>db web>pool"),
        ("[service.pool]\nrole = 'proxy'", "pool>db web>db web>pool"),
    ] {
        assert_eq!(
            links(&[("compose.yaml", compose), ("notes.toml", notes)]),
            expected,
            "{notes}"
        );
    }
}

fn go_main(package: &str) -> String {
    format!(
        "package main\nimport \"shop.test/all/{package}\"\nfunc main() {{ {package}.Serve() }}\n"
    )
}

fn go_route(path: &str) -> String {
    format!(
        "package {}\nimport \"net/http\"\nfunc Serve() {{ http.HandleFunc(\"GET {path}\", h) }}\n",
        &path[1..]
    )
}

#[test]
fn each_program_of_a_go_module_has_the_packages_that_it_imports() {
    let found = ids(&[
        ("go.mod", "module shop.test/all\n"),
        ("Dockerfile", "FROM golang\n"),
        (
            "compose.yaml",
            "services: {cart: {build: .}, mail: {build: .}}",
        ),
        ("cmd/cart/main.go", &go_main("baskets")),
        ("cmd/mail/main.go", &go_main("letters")),
        ("baskets/serve.go", &go_route("/baskets")),
        ("letters/serve.go", &go_route("/letters")),
    ]);
    let endpoints = "api:default/cart:GET /baskets api:default/mail:GET /letters";
    assert_eq!(found, format!("{endpoints} service:cart service:mail"));
}

#[test]
fn a_client_takes_the_settings_of_the_nearest_config_servers() {
    let pom = |name: &str, need: &str| {
        let need =
            format!("<groupId>org.springframework.cloud</groupId><artifactId>{need}</artifactId>");
        let web = "<groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-web</artifactId>";
        format!(
            "<project><artifactId>{name}</artifactId><dependencies><dependency>{need}</dependency><dependency>{web}</dependency></dependencies></project>"
        )
    };
    let client = |name| pom(name, "spring-cloud-starter-config");
    let server = |name| pom(name, "spring-cloud-config-server");
    let shared = |host| {
        format!(
            "spring.security.oauth2.resourceserver.jwt.jwk-set-uri: https://{host}.okta.com/keys"
        )
    };
    let found = links(&[
        (
            "compose.yaml",
            "services: {cart: {build: shop/cart}, loans: {build: bank/loans}}",
        ),
        ("shop/cart/pom.xml", &client("cart")),
        ("shop/setup/pom.xml", &server("setup")),
        ("shop/setup/shared/application.yml", &shared("shop")),
        ("bank/loans/pom.xml", &client("loans")),
        ("bank/rules/pom.xml", &server("rules")),
        ("bank/rules/shared/application.yml", &shared("bank")),
    ]);
    assert!(
        found.contains("cart>shop.okta.com") && found.contains("loans>bank.okta.com"),
        "{found}"
    );
    assert!(
        !found.contains("cart>bank") && !found.contains("loans>shop"),
        "{found}"
    );
}

#[test]
fn a_worker_in_one_of_two_shared_folders_takes_the_consumers() {
    // Many names, since the order in which folders are met follows from their hashes.
    for number in 0..20 {
        let top = format!("shop{number}");
        let servers = format!("web: {{build: {top}}}, admin: {{build: {top}}}");
        let compose = format!("services: {{{servers}, worker: {{build: {top}/app}}}}");
        let consumer = "from kafka import KafkaConsumer\nKafkaConsumer('paid')";
        let found = links(&[
            ("compose.yaml", &compose),
            (&format!("{top}/Dockerfile"), "FROM python:3"),
            (&format!("{top}/app/requirements.txt"), "flask"),
            (&format!("{top}/app/main.py"), consumer),
        ]);
        assert_eq!(found, "worker>paid", "in {top}");
    }
}
