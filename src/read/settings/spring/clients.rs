//! The keys by which a framework's own clients are told where to connect.
//!
//! An act names the key rather than its value, so that a deployment can overrule the file.

use crate::facts::{Effect, Expr, Product, Verb};
use crate::read::settings::keys::KeyTree;
use crate::read::settings::speaker::Speaker;

/// Each product, with the keys that hold a whole address of it.
const ADDRESS_KEYS: [(&str, &str); 13] = [
    ("configserver", "spring.cloud.config.uri"),
    (
        "eureka",
        "eureka.client.service-url.defaultZone eureka.client.defaultZone",
    ),
    (
        "nacos",
        "spring.cloud.nacos.server-addr spring.cloud.nacos.discovery.server-addr \
         spring.cloud.nacos.config.server-addr",
    ),
    ("consul", "consul.client.defaultZone"),
    ("vault", "spring.cloud.vault.uri"),
    (
        "zipkin",
        "spring.zipkin.base-url management.zipkin.tracing.endpoint \
         management.tracing.export.zipkin.endpoint tracing.zipkin.http.url",
    ),
    (
        "bootadmin",
        "spring.boot.admin.url spring.boot.admin.client.url",
    ),
    ("rabbitmq", "spring.rabbitmq.addresses rabbitmq.uri"),
    (
        "kafka",
        "spring.kafka.bootstrap-servers spring.kafka.consumer.bootstrap-servers \
         spring.kafka.producer.bootstrap-servers spring.cloud.stream.kafka.binder.brokers \
         kafka.bootstrap.servers",
    ),
    (
        "activemq",
        "spring.activemq.broker-url spring.artemis.broker-url",
    ),
    (
        "redis",
        "spring.redis.url spring.data.redis.url quarkus.redis.hosts redis.uri",
    ),
    (
        "mongodb",
        "spring.data.mongodb.uri spring.mongodb.uri quarkus.mongodb.connection-string mongodb.uri",
    ),
    (
        "elasticsearch",
        "spring.elasticsearch.uris spring.elasticsearch.rest.uris \
         spring.data.elasticsearch.cluster-nodes quarkus.elasticsearch.hosts",
    ),
];
/// Keys of a database's URL, which itself tells the product.
const DATASOURCE_KEYS: &str = "spring.datasource.url spring.datasource.jdbc-url spring.r2dbc.url \
    quarkus.datasource.jdbc.url quarkus.datasource.reactive.url datasources.default.url";
/// Keys of an authorization server's addresses.
const OAUTH_KEYS: &str = "security.oauth2.client.access-token-uri \
    security.oauth2.resource.user-info-uri security.oauth2.resource.token-info-uri \
    security.oauth2.resource.jwt.key-uri security.oauth2.resource.jwk.key-set-uri \
    spring.oauth2.resource.user-info-uri spring.security.oauth2.resourceserver.jwt.jwk-set-uri \
    spring.security.oauth2.resourceserver.jwt.issuer-uri \
    spring.security.oauth2.resourceserver.opaquetoken.introspection-uri \
    quarkus.oidc.auth-server-url";
const PROVIDERS: &str = "spring.security.oauth2.client.provider";
const PROVIDER_KEYS: [&str; 4] = ["token-uri", "user-info-uri", "jwk-set-uri", "issuer-uri"];

/// A client that is given a `host` and a `port` below one key.
struct HostAndPort {
    product: &'static str,
    scheme: &'static str,
    default_port: &'static str,
    sections: &'static [&'static str],
}

const HOSTS_AND_PORTS: [HostAndPort; 5] = [
    HostAndPort {
        product: "rabbitmq",
        scheme: "amqp",
        default_port: "5672",
        sections: &["spring.rabbitmq"],
    },
    HostAndPort {
        product: "redis",
        scheme: "redis",
        default_port: "6379",
        sections: &["spring.redis", "spring.data.redis"],
    },
    HostAndPort {
        product: "mongodb",
        scheme: "mongodb",
        default_port: "27017",
        sections: &["spring.data.mongodb", "spring.mongodb"],
    },
    HostAndPort {
        product: "consul",
        scheme: "http",
        default_port: "8500",
        sections: &["spring.cloud.consul"],
    },
    HostAndPort {
        product: "smtp",
        scheme: "smtp",
        default_port: "25",
        sections: &["spring.mail"],
    },
];

pub fn state(tree: &KeyTree, speaker: &mut Speaker) {
    for (product, keys) in ADDRESS_KEYS {
        for key in keys.split_whitespace().filter(|key| is_on(tree, key)) {
            connect(tree, key, Some(product), speaker);
        }
    }
    for key in DATASOURCE_KEYS.split_whitespace() {
        state_datasource(tree, key, speaker);
    }
    for key in OAUTH_KEYS.split_whitespace() {
        ask_authority(tree, key, speaker);
    }
    for provider in &tree.get(PROVIDERS).children {
        for key in PROVIDER_KEYS {
            let key = format!("{PROVIDERS}.{}.{key}", provider.name);
            ask_authority(tree, &key, speaker);
        }
    }
    for client in &HOSTS_AND_PORTS {
        for section in client.sections {
            state_host_and_port(tree, section, client, speaker);
        }
    }
    state_imports(tree, speaker);
    state_registered_names(tree, speaker);
}

/// Whether no section around a key has `enabled: false`.
fn is_on(tree: &KeyTree, key: &str) -> bool {
    let mut sections = key.match_indices('.').map(|(end, _)| &key[..end]);
    !sections.any(|section| tree.get(section).get("enabled").is_false())
}

fn connect(tree: &KeyTree, key: &str, product: Option<&str>, speaker: &mut Speaker) {
    let entry = tree.get(key);
    if entry.texts().next().is_some() {
        let target = Expr::setting(key, None);
        speaker.act_with(product, Verb::Connects, target, key, entry.line);
    }
}

/// Who the user is, and which keys there are, is asked with a GET of the very URL.
fn ask_authority(tree: &KeyTree, key: &str, speaker: &mut Speaker) {
    let entry = tree.get(key);
    let is_fetched = key.ends_with("user-info-uri") || key.ends_with("set-uri");
    if is_fetched && entry.texts().next().is_some() {
        let act = Effect {
            detail: Some(Expr::text("GET")),
            ..Effect::new(speaker.unit.clone(), Verb::Calls, Expr::setting(key, None))
        };
        speaker.state(act, key, entry.line);
    } else {
        connect(tree, key, None, speaker);
    }
}

/// A database that runs inside the program, such as H2, has no `//` and is no product.
fn state_datasource(tree: &KeyTree, key: &str, speaker: &mut Speaker) {
    let url = tree.get(key).text().unwrap_or_default();
    if let Some((scheme, _)) = url.split_once("://") {
        let scheme = scheme.rsplit(':').next().unwrap_or(scheme);
        let product = Product::named(scheme).and_then(|product| product.name);
        connect(tree, key, product, speaker);
    }
}

fn state_host_and_port(tree: &KeyTree, section: &str, client: &HostAndPort, speaker: &mut Speaker) {
    let key = format!("{section}.host");
    let host = tree.get(&key);
    if host.text().is_none() || !is_on(tree, &key) {
        return;
    }
    let HostAndPort {
        scheme,
        default_port,
        ..
    } = client;
    let mut url = format!("{scheme}://${{{key}}}:${{{section}.port:{default_port}}}");
    if tree.get(section).has("database") {
        url += &format!("/${{{section}.database}}");
    }
    let target = Expr::with_placeholders(&url);
    speaker.act_with(
        Some(client.product),
        Verb::Connects,
        target,
        &key,
        host.line,
    );
}

/// Such as `optional:configserver:http://config:8888`, or just `consul:`.
fn state_imports(tree: &KeyTree, speaker: &mut Speaker) {
    const KEY: &str = "spring.config.import";
    let imports = tree.get(KEY);
    for import in imports.texts() {
        let Some((product, address)) = import.trim_start_matches("optional:").split_once(':')
        else {
            continue;
        };
        let target = match product {
            "configserver" | "consul" if !address.is_empty() => Expr::with_placeholders(address),
            "configserver" => Expr::setting("spring.cloud.config.uri", None),
            "consul" | "vault" | "nacos" => Expr::unknown(),
            _ => continue,
        };
        speaker.act_with(Some(product), Verb::Connects, target, KEY, imports.line);
    }
}

/// Keys that name services as a registry knows them.
fn state_registered_names(tree: &KeyTree, speaker: &mut Speaker) {
    for key in [
        "turbine.app-config",
        "spring.cloud.config.discovery.service-id",
    ] {
        let names = tree.get(key);
        for name in names.texts().filter(|_| is_on(tree, key)) {
            let target = Expr::with_placeholders(&format!("lb://{name}"));
            speaker.act(Verb::Connects, target, key, names.line);
        }
    }
}
