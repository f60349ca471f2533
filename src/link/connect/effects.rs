//! Resolves the addresses that a component's code connects to, calls or forwards to.

use super::finding::Finding;
use super::resolver::{AddressResolver, Trust};
use crate::facts::{Channel, Expr, How, KeySense, Product, UNKNOWN_PART, Unit, Verb};
use crate::graph::GapReason;
use crate::link::address::{self, Address, AddressForm};
use crate::link::connection::{Evidence, HttpRequest, Traffic};
use crate::link::evaluate::{Analysis, ResolvedEffect, StringValue};
use crate::link::hosts::HostMatch;
use crate::link::url::{self, UrlStart};
use crate::text::{self, Text};

/// The target of a gateway that routes to whatever a registry has.
const EVERY_SERVICE: &str = "*";
/// The products whose topics only code and settings name. A cloud's are named by permissions too.
const BROKERS: &str = "kafka rabbitmq amqp nats mqtt activemq";

/// An effect that connects to a product, with no address that tells which instance.
pub struct ProductUse<'f> {
    pub effect: ResolvedEffect<'f>,
    pub product: &'f str,
    /// The logical database that its address names.
    pub database: Option<Text>,
}

impl<'f> ProductUse<'f> {
    fn of(effect: &ResolvedEffect<'f>) -> Option<Self> {
        let named = effect.stated.fact.product.as_deref();
        let product = named.or_else(|| local_store(effect))?;
        Some(Self {
            database: addresses_of(effect).find_map(|address| address.database),
            effect: effect.clone(),
            product,
        })
    }
}

/// Also notes each use of a product whose address did not tell which instance it is.
pub fn find<'f>(
    resolver: &AddressResolver<'_, 'f>,
    analysis: &Analysis<'f>,
    unplaced: &mut Vec<ProductUse<'f>>,
) -> Vec<Finding<'f>> {
    let mut findings = Vec::new();
    for effect in &analysis.effects {
        findings.extend(unknown_topic(resolver, effect));
        let found = match effect.stated.verb {
            Verb::Connects => connections(resolver, effect),
            Verb::Calls => requests(resolver, effect),
            Verb::Forwards
                if effect
                    .targets
                    .iter()
                    .all(|target| target.text == EVERY_SERVICE) =>
            {
                default_routes(resolver, analysis, effect)
            }
            Verb::Forwards => routes(resolver, effect),
            Verb::Publishes | Verb::Subscribes | Verb::Reads | Verb::Writes => Vec::new(),
            _ => continue,
        };
        let is_placed = found.iter().any(Finding::leads_somewhere)
            || effect
                .targets
                .iter()
                .any(|target| target.resource.is_some());
        if !is_placed && let Some(usage) = ProductUse::of(effect) {
            unplaced.push(usage);
        } else {
            findings.extend(found);
        }
    }
    findings
}

pub fn addresses_of(effect: &ResolvedEffect<'_>) -> impl Iterator<Item = Address> {
    let targets = effect.targets.iter();
    targets.flat_map(|target| address::in_setting(KeySense::Host, &target.text))
}

/// The product that a client for any database connects to, by the scheme of a local address.
fn local_store(effect: &ResolvedEffect<'_>) -> Option<&'static str> {
    if effect.stated.verb != Verb::Connects {
        return None;
    }
    addresses_of(effect)
        .find(|address| address.form == AddressForm::Local)?
        .product?
        .name
}

/// A gap for a topic whose name is unknown, so that the service's page does not look complete.
fn unknown_topic<'f>(
    resolver: &AddressResolver<'_, 'f>,
    effect: &ResolvedEffect<'f>,
) -> Option<Finding<'f>> {
    let what = match effect.stated.verb {
        Verb::Publishes => "a topic that it publishes",
        Verb::Subscribes => "a topic that it consumes",
        _ => return None,
    };
    let is_of_a_broker = text::is_among_in_any_case(effect.stated.product.as_deref()?, BROKERS);
    let is_unknown = effect
        .targets
        .iter()
        .all(|topic| topic.text.contains(UNKNOWN_PART))
        && effect.whole_details().next().is_none();
    (is_of_a_broker && is_unknown && !is_library_helper(resolver, effect)).then(|| {
        let key = effect
            .targets
            .iter()
            .find_map(|topic| topic.unset_key.as_deref());
        Finding::nowhere(resolver.component, effect.cite(), effect.place)
            .with_gap(key.unwrap_or(what), GapReason::UnknownValue)
    })
}

/// A library may have helpers that this program never calls.
fn is_library_helper(resolver: &AddressResolver<'_, '_>, effect: &ResolvedEffect<'_>) -> bool {
    let owners = resolver.system.source_roots.owners_of(&effect.place.file);
    let target = &effect.stated.target;
    target.has_part(|part| matches!(part, Expr::Parameter(_)))
        && !owners.contains(&resolver.component)
}

fn trust_in(value: &StringValue<'_>) -> Trust {
    match value.setting {
        Some(setting) if setting.channel == Channel::Example => Trust::Suggested,
        _ => Trust::Used,
    }
}

fn connections<'f>(
    resolver: &AddressResolver<'_, 'f>,
    effect: &ResolvedEffect<'f>,
) -> Vec<Finding<'f>> {
    let evidence = Evidence::new(How::Needs, effect.cite());
    // `localhost` beside a real host is the same thing, in development.
    let has_remote = effect.targets.iter().any(is_remote);
    let targets = effect.targets.iter();
    targets
        .filter(|target| !has_remote || is_remote(target))
        .flat_map(|target| at_server(resolver, target, &target.text, &evidence, effect))
        .collect()
}

fn is_remote(target: &StringValue<'_>) -> bool {
    let whole = target.whole();
    whole.is_some_and(|text| !text.contains("localhost") && !text.contains("127.0.0.1"))
}

fn at_server<'f>(
    resolver: &AddressResolver<'_, 'f>,
    value: &StringValue<'f>,
    server: &str,
    evidence: &Evidence,
    effect: &ResolvedEffect<'f>,
) -> Vec<Finding<'f>> {
    let store = effect
        .stated
        .product
        .as_deref()
        .and_then(Product::named)
        .and_then(|product| product.name);
    let is_bare_host = value.whole().is_some()
        && effect.stated.verb == Verb::Connects
        && server
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let server = StringValue {
        text: store
            .filter(|_| is_bare_host && value.setting.is_none())
            .map_or(server.to_owned(), |scheme| format!("{scheme}://{server}")),
        ..value.clone()
    };
    let findings = resolver.at_known(&server, trust_in(value), evidence, effect.place);
    match &value.unset_key {
        Some(key) if findings.is_empty() => vec![
            Finding::nowhere(resolver.component, effect.cite(), effect.place)
                .with_gap(key, GapReason::UnknownValue),
        ],
        _ => findings,
    }
}

fn requests<'f>(
    resolver: &AddressResolver<'_, 'f>,
    effect: &ResolvedEffect<'f>,
) -> Vec<Finding<'f>> {
    let mut findings = Vec::new();
    for target in &effect.targets {
        let (start, path) = url::split(&target.text);
        let server = match start {
            UrlStart::Server(server) => server,
            UrlStart::Unknown | UrlStart::Relative => "",
        };
        for request in requests_of(effect, path) {
            let mut evidence = Evidence {
                traffic: Traffic::Request(request),
                ..evidence_of_request(effect)
            };
            if effect.stated.by == Unit::ClientsOfOwner {
                evidence = evidence.doubted("a config server gives that URL to all its clients");
            }
            findings.extend(at_server(resolver, target, server, &evidence, effect));
        }
    }
    findings
}

/// One for each method that a call may have.
pub fn requests_of(effect: &ResolvedEffect<'_>, path: &str) -> Vec<HttpRequest> {
    let mut methods: Vec<_> = effect
        .whole_details()
        .filter_map(url::method)
        .map(Some)
        .collect();
    if methods.is_empty() {
        methods.push(None);
    }
    methods
        .into_iter()
        .map(|method| HttpRequest {
            method,
            path: path.into(),
            is_relative: false,
        })
        .collect()
}

/// Each service under its registered name, unless settings here or elsewhere may say otherwise.
fn default_routes<'f>(
    resolver: &AddressResolver<'_, 'f>,
    analysis: &Analysis<'f>,
    effect: &ResolvedEffect<'f>,
) -> Vec<Finding<'f>> {
    if !analysis.forwards.is_empty() || resolver.system.is_config_client(resolver.component) {
        return Vec::new();
    }
    let services = resolver
        .system
        .ids()
        .filter(|&id| resolver.system[id].stated_product.is_none());
    let routes = services.filter_map(|id| {
        let name = resolver.system[id].registered_name.as_ref()?;
        let traffic = Traffic::Route {
            prefix: Some(format!("/{name}").into()),
            rewrite: Some("/".into()),
        };
        let evidence = Evidence {
            traffic,
            ..Evidence::new(How::Needs, effect.cite())
        };
        Some(Finding::new(
            resolver.component,
            HostMatch::Declared(vec![id]),
            evidence,
            effect.place,
        ))
    });
    routes.collect()
}

fn routes<'f>(resolver: &AddressResolver<'_, 'f>, effect: &ResolvedEffect<'f>) -> Vec<Finding<'f>> {
    let mut prefixes: Vec<Option<&str>> = effect.whole_details().map(Some).collect();
    if prefixes.is_empty() {
        prefixes.push(None);
    }
    let mut findings = Vec::new();
    for prefix in prefixes {
        for target in &effect.targets {
            let (_, added) = url::split(&target.text);
            let traffic = Traffic::Route {
                prefix: prefix.map(Into::into),
                rewrite: rewritten(prefix.unwrap_or_default(), effect.extra.as_deref(), added),
            };
            let evidence = Evidence {
                traffic,
                ..Evidence::new(How::Needs, effect.cite())
            };
            findings.extend(at_server(resolver, target, &target.text, &evidence, effect));
        }
    }
    findings
}

/// What takes the place of a prefix. `removed` is a start of it, or a number of its segments.
fn rewritten(prefix: &str, removed: Option<&str>, added: &str) -> Option<Text> {
    let is_a_word = |segment: &&str| !segment.starts_with(['*', ':', '{', '(']);
    let removed = removed?;
    let count = removed
        .parse()
        .unwrap_or(url::segments(removed).take_while(is_a_word).count());
    let kept = url::segments(prefix.trim_start_matches('^'))
        .take_while(is_a_word)
        .skip(count);
    let all = url::segments(added).take_while(is_a_word).chain(kept);
    Some(format!("/{}", Vec::from_iter(all).join("/")).into())
}

/// The evidence for a request, with a doubt if the request may never be sent.
pub fn evidence_of_request(effect: &ResolvedEffect<'_>) -> Evidence {
    Evidence {
        doubt: effect.doubt.map(Text::from),
        ..Evidence::new(How::Needs, effect.cite())
    }
}
