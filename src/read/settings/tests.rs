//! What each format says of routes, clients and settings, as tables of cases.

use std::sync::Arc;

use crate::facts::{Expr, Fact, Facts, Holder, UNKNOWN_PART};
use crate::read::no_files::NoFiles;
use crate::read::{Origin, Outcome, SourceFile, read};

fn facts_of(path: &str, text: &str) -> Arc<Facts> {
    let file = SourceFile::new(path, text, Origin::Found, &"/".into());
    match read(&file, &[], &NoFiles) {
        Outcome::Source(_, facts) => facts,
        Outcome::Broken(problem) => panic!("{path}: {problem:?}"),
        _ => Arc::default(),
    }
}

fn spell(expr: &Expr) -> String {
    match expr {
        Expr::Text(text) => text.replace(UNKNOWN_PART, "?"),
        Expr::Join(parts) => parts.iter().map(spell).collect(),
        Expr::Setting { key, default } => match default {
            Some(default) => format!("<{key}|{}>", spell(default)),
            None => format!("<{key}>"),
        },
        Expr::Resource(name) => format!("@{name}"),
        other => format!("{other:?}"),
    }
}

fn route(fact: &Fact) -> Option<String> {
    let Fact::Forwards(route) = fact else {
        return None;
    };
    let path = route.path.as_deref().unwrap_or("*");
    let rewrite = route.rewrite.as_deref().unwrap_or("=");
    Some(format!("{path} {} {rewrite}", spell(&route.to)))
}

fn act(fact: &Fact) -> Option<String> {
    let Fact::Does(act) = fact else { return None };
    let product = act.product.as_deref().unwrap_or("-");
    Some(format!("{:?} {product} {}", act.verb, spell(&act.target)))
}

fn setting(fact: &Fact) -> Option<String> {
    let Fact::Sets(setting) = fact else {
        return None;
    };
    let Holder::Unit(unit) = &setting.holder else {
        return None;
    };
    let value = spell(&setting.value);
    Some(format!(
        "{unit:?} {:?} {}={value}",
        setting.channel, setting.key
    ))
}

/// Each case has a path, its text, and the facts that `describe` shows.
fn check(describe: fn(&Fact) -> Option<String>, cases: &[(&str, &str, &[&str])]) {
    let mut faults = Vec::new();
    for (path, text, expected) in cases {
        let facts = facts_of(path, text);
        let found: Vec<String> = facts.iter().filter_map(|(it, _)| describe(it)).collect();
        if found != *expected {
            faults.push(format!("{path}: {found:?} is not {expected:?}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn gateways_give_routes() {
    check(
        route,
        &[
            (
                "application.yml",
                "spring.cloud.gateway.routes:\n\
             - {uri: 'lb://a', predicates: ['Path=/api/a/**,/b'], filters: [StripPrefix=1]}\n\
             - uri: http://c:80/ignored\n  \
               predicates: [{name: Path, args: {pattern: '/c/{id}'}}]\n  \
               filters: [PrefixPath=/v1]",
                &["/api/a lb://a /a", "/b lb://a /", "/c http://c:80 /v1/c"],
            ),
            (
                "application.properties",
                "zuul.prefix=/api\nzuul.routes.a=/x/**\nzuul.routes.b.url=http://b/v1\n\
             zuul.routes.c.serviceId=d\nzuul.routes.c.stripPrefix=false",
                &["/api/x lb://a /", "/api/b http://b /v1", "/api/c lb://d /c"],
            ),
            (
                "appsettings.json",
                r#"{ // A comment, with "a quote.
            "ReverseProxy": {"Routes": {"r": {"ClusterId": "c", "Match": {"Path": "/a/{**all}"},
              "Transforms": [{"PathRemovePrefix": "/a"},]}}, /* more */
              "Clusters": {"c": {"Destinations": {"d": {"Address": "http://a/"}}}}}}"#,
                &["/a <ReverseProxy.Clusters.c.Destinations.d.Address> /"],
            ),
            (
                "ocelot.json",
                r#"{"Routes": [{"UpstreamPathTemplate": "/a/{all}",
              "DownstreamPathTemplate": "/api/{all}",
              "DownstreamHostAndPorts": [{"Host": "a", "Port": 81}]}]}"#,
                &["/a http://a:81 /api"],
            ),
            (
                "kong.yml",
                "_format_version: '3.0'\nservices:\n\
             - {url: 'http://a/v1', routes: [{paths: [/a]}]}",
                &["/a http://a /v1"],
            ),
            (
                "AppHost.cs",
                r#"var builder = DistributedApplication.CreateBuilder(args);
            var a = builder.AddContainer("a", "acme/a");
            builder.AddYarp("edge").WithConfiguration(yarp => {
                yarp.AddRoute("/a/{**all}", yarp.AddCluster(a)).WithTransformPathRemovePrefix("/a");
            });"#,
                &["/a @a /"],
            ),
        ],
    );
}

#[test]
fn proxies_give_routes() {
    check(
        route,
        &[
            (
                "default.conf.template",
                "upstream pool { server a:80; server unix:/s; }\nserver {\n\
             location /a/ { proxy_pass http://pool/; }\n\
             location /b { proxy_pass http://${B_HOST}:80; } # location /x { proxy_pass \
             http://x; }\n\
             location ~ ^/c/(.*)$ { set $c c:80; proxy_pass http://$c/v1/$1; }\n\
             location /d/ { rewrite ^/d/(.*) /$1 break; grpc_pass d:50; } }",
                &[
                    "/a http://a:80 /",
                    "/b http://<B_HOST>:80 =",
                    "/c http://c:80 /v1",
                    "/d d:50 /",
                ],
            ),
            (
                "Caddyfile",
                ":80 {\n handle_path /a/* {\n reverse_proxy {$A:a:80}\n }\n\
             @b path /b/* /c\n reverse_proxy @b b:80\n reverse_proxy web:80\n}",
                &["/a <A|a:80> /", "/b b:80 =", "/c b:80 =", "* web:80 ="],
            ),
            (
                "site.conf",
                "ProxyPass /static !\nProxyPass /a http://a:80/\n<Location \"/b\">\n\
             ProxyPass balancer://b/b\n</Location>\n<Proxy balancer://b>\nBalancerMember http://b",
                &["/a http://a:80 /", "/b http://b ="],
            ),
            (
                "haproxy.cfg",
                "frontend in\n acl is_a path_beg /a\n use_backend one if is_a\n\
             backend one\n server s a:80 check",
                &["/a a:80 ="],
            ),
            (
                "front.yaml",
                "static_resources:\n  listeners:\n  - routes:\n    \
             - {match: {prefix: /a/}, route: {cluster: c, prefix_rewrite: /}}\n  clusters:\n  \
             - {name: c, hosts: [{socket_address: {address: '${A}', port_value: 81}}]}",
                &["/a http://<A>:81 /"],
            ),
            (
                "dynamic.yml",
                "http:\n  routers:\n    \
             r: {rule: 'PathPrefix(`/a`)', service: s, middlewares: [m]}\n  \
             middlewares: {m: {stripPrefix: {prefixes: [/a]}}}\n  \
             services: {s: {loadBalancer: {servers: [{url: 'http://a'}]}}}",
                &["/a http://a /"],
            ),
            (
                "compose.yaml",
                "services:\n  edge: {image: 'traefik:3'}\n  a:\n    image: a\n    labels:\n    \
             - traefik.http.routers.a.rule=Host(`h`) && PathPrefix(`/a`)",
                &["/a http://a ="],
            ),
        ],
    );
}

#[test]
fn well_known_keys_give_acts() {
    check(
        act,
        &[
            (
                "bootstrap.yml",
                "spring:\n  application.name: a\n  \
             config.import: optional:configserver:http://c\n  \
             datasource.url: jdbc:h2:mem:a\n  zipkin: {enabled: false, baseUrl: 'http://z'}\n  \
             cloud.stream.bindings.ship-in-0.destination: paid\nserver.port: @port@",
                &[
                    "Registers - a",
                    "Listens - <port>",
                    "Connects configserver http://c",
                    "Subscribes - paid",
                ],
            ),
            (
                "application.properties",
                "mp.messaging.outgoing.paid.connector=smallrye-kafka\n\
             %prod.quarkus.datasource.jdbc.url=jdbc:postgresql://db/a",
                &[
                    "Connects postgresql <quarkus.datasource.jdbc.url>",
                    "Publishes kafka paid",
                ],
            ),
            (
                "Properties/launchSettings.json",
                r#"{"profiles": {"A.Api": {"applicationUrl":
             "https://localhost:71;http://*:51"}}}"#,
                &["Listens - 71", "Listens - 51"],
            ),
            (
                "collector.yaml",
                "exporters:\n  otlp/a: {endpoint: '${env:A}:4317'}\n  zipkin: {endpoint: 'z:1'}\n\
             service:\n  pipelines: {traces: {exporters: [otlp/a]}}",
                &["Connects - <A>:4317"],
            ),
            (
                "pipeline.conf",
                "output {\n elasticsearch { hosts => [\"a:1\", \"b:1\"] index => \"logs\" }\n}",
                &["Connects elasticsearch a:1", "Connects elasticsearch b:1"],
            ),
            (
                "config/database.yml",
                "production:\n  adapter: mysql2\n  host: <%= ENV.fetch(\"DB\") { \"db\" } %>",
                &["Connects mysql mysql2://<DB|db>"],
            ),
        ],
    );
}

#[test]
fn settings_go_to_their_holder_by_their_profile() {
    check(
        setting,
        &[
            (
                "application.yml",
                "a: [x, y]\npassword: p\n---\nspring.profiles: dev\n---\nspring.profiles: test\n\
             b: 1",
                &[
                    "Owner File a=x,y",
                    "Owner File password=?",
                    "Owner Example spring.profiles=dev",
                ],
            ),
            ("application-test.yml", "a: 1", &[]),
            (
                "shared/application.yml",
                "a: ${B:c}",
                &["ClientsOfOwner File a=<B|c>"],
            ),
            (
                "config-repo/order-desk-dev.properties",
                "a=1,\\\n  2",
                &["Called(\"order-desk\") Example a=1,2"],
            ),
            (
                "appsettings.Development.json",
                r#"{"A:B": 1}"#,
                &["Owner Example A.B=1"],
            ),
            (
                "config/packages/a.yaml",
                "dsn: '%env(resolve:A)%'",
                &["Owner File dsn=<A>"],
            ),
            (
                "config.toml",
                "[db]\nhosts = [\"a\", \"b\"]",
                &["Owner File db.hosts=a,b"],
            ),
            (".env", "NOT_COMMITTED=1", &[]),
        ],
    );
}

#[test]
fn a_broken_file_is_left_unread() {
    for path in ["application.yml", "appsettings.json", "config.yaml"] {
        let facts = facts_of(path, "{\"a\": [1,\n");
        assert_eq!(facts.unread.len(), 1, "{path}");
    }
}
