//! The addresses that a component's code connects to and calls.

use super::asker::{Asker, Trust};
use super::finding::Finding;
use crate::facts::{Channel, Expr, How, Product, UNKNOWN_PART, Unit, Verb};
use crate::graph::GapReason;
use crate::link::address::{self, AddressForm, KeySense};
use crate::link::connection::{Carried, Grounds, HttpRequest};
use crate::link::evaluate::{Conduct, Deed, Known};
use crate::link::hosts::Resolution;
use crate::link::url::{self, UrlStart};
use crate::text::{self, Text};

/// The target of a gateway that routes to whatever a registry has.
const EVERY_SERVICE: &str = "*";
/// The products whose topics only code and settings name. A cloud's are named by permissions too.
const BROKERS: &str = "kafka rabbitmq amqp nats mqtt activemq";

/// A deed that connects to a product, with no address that tells which instance.
pub struct ProductUse<'f> {
    pub deed: Deed<'f>,
    pub product: &'f str,
    /// The logical database that its address names.
    pub database: Option<Text>,
}

impl<'f> ProductUse<'f> {
    fn of(deed: &Deed<'f>) -> Option<Self> {
        let named = deed.act.fact.product.as_deref();
        let product = named.or_else(|| local_store(deed))?;
        let targets = deed.targets.iter();
        let mut addresses = targets.flat_map(|own| address::in_setting(KeySense::Host, &own.text));
        Some(Self {
            database: addresses.find_map(|address| address.database),
            deed: deed.clone(),
            product,
        })
    }
}

/// Also notes each use of a product whose address did not tell which instance it is.
pub fn find<'f>(
    asker: &Asker<'_, 'f>,
    conduct: &Conduct<'f>,
    unplaced: &mut Vec<ProductUse<'f>>,
) -> Vec<Finding<'f>> {
    let mut findings = Vec::new();
    for deed in &conduct.deeds {
        findings.extend(unknown_topic(asker, deed));
        let found = match deed.act.verb {
            Verb::Connects => connections(asker, deed),
            Verb::Calls => requests(asker, deed),
            Verb::Forwards
                if deed
                    .targets
                    .iter()
                    .all(|target| target.text == EVERY_SERVICE) =>
            {
                default_routes(asker, conduct, deed)
            }
            Verb::Forwards => routes(asker, deed),
            Verb::Publishes | Verb::Subscribes | Verb::Reads | Verb::Writes => Vec::new(),
            _ => continue,
        };
        let is_placed = found.iter().any(Finding::leads_somewhere)
            || deed.targets.iter().any(|target| target.resource.is_some());
        if !is_placed && let Some(usage) = ProductUse::of(deed) {
            unplaced.push(usage);
        } else {
            findings.extend(found);
        }
    }
    findings
}

/// The product that a client for any database connects to, by the scheme of a local address.
fn local_store(deed: &Deed<'_>) -> Option<&'static str> {
    let targets = deed
        .targets
        .iter()
        .filter(|_| deed.act.verb == Verb::Connects);
    let mut addresses = targets.flat_map(|own| address::in_setting(KeySense::Host, &own.text));
    addresses
        .find(|own| own.form == AddressForm::Local)?
        .product?
        .name
}

/// A page must not look complete while one of its topics is not known.
fn unknown_topic<'f>(asker: &Asker<'_, 'f>, deed: &Deed<'f>) -> Option<Finding<'f>> {
    let what = match deed.act.verb {
        Verb::Publishes => "a topic that it publishes",
        Verb::Subscribes => "a topic that it consumes",
        _ => return None,
    };
    let is_of_a_broker = text::has_word(BROKERS, deed.act.product.as_deref()?);
    let is_unknown = deed
        .targets
        .iter()
        .all(|topic| topic.text.contains(UNKNOWN_PART))
        && deed.whole_details().next().is_none();
    (is_of_a_broker && is_unknown && !is_a_librarys_helper(asker, deed)).then(|| {
        let key = deed
            .targets
            .iter()
            .find_map(|topic| topic.unset_key.as_deref());
        Finding::nowhere(asker.component, deed.cite(), deed.place)
            .with_gap(key.unwrap_or(what), GapReason::UnknownValue)
    })
}

/// A library may have helpers that this program never calls.
fn is_a_librarys_helper(asker: &Asker<'_, '_>, deed: &Deed<'_>) -> bool {
    let owners = asker.system.homes.owners_of(&deed.place.file);
    let target = &deed.act.target;
    target.has_part(|part| matches!(part, Expr::Parameter(_))) && !owners.contains(&asker.component)
}

fn trust_in(value: &Known<'_>) -> Trust {
    match value.setting {
        Some(setting) if setting.channel == Channel::Example => Trust::Suggested,
        _ => Trust::Used,
    }
}

fn connections<'f>(asker: &Asker<'_, 'f>, deed: &Deed<'f>) -> Vec<Finding<'f>> {
    let grounds = Grounds::new(How::Needs, deed.cite());
    // `localhost` beside a real host is the same thing, in development.
    let has_remote = deed.targets.iter().any(is_remote);
    let targets = deed.targets.iter();
    targets
        .filter(|target| !has_remote || is_remote(target))
        .flat_map(|target| at_server(asker, target, &target.text, &grounds, deed))
        .collect()
}

fn is_remote(target: &Known<'_>) -> bool {
    let whole = target.whole();
    whole.is_some_and(|text| !text.contains("localhost") && !text.contains("127.0.0.1"))
}

fn at_server<'f>(
    asker: &Asker<'_, 'f>,
    value: &Known<'f>,
    server: &str,
    grounds: &Grounds,
    deed: &Deed<'f>,
) -> Vec<Finding<'f>> {
    let store = deed
        .act
        .product
        .as_deref()
        .and_then(Product::named)
        .and_then(|product| product.name);
    let is_bare_host = value.whole().is_some()
        && deed.act.verb == Verb::Connects
        && server
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let server = Known {
        text: store
            .filter(|_| is_bare_host && value.setting.is_none())
            .map_or(server.to_owned(), |scheme| format!("{scheme}://{server}")),
        ..value.clone()
    };
    let findings = asker.at_known(&server, trust_in(value), grounds, deed.place);
    match &value.unset_key {
        Some(key) if findings.is_empty() => vec![
            Finding::nowhere(asker.component, deed.cite(), deed.place)
                .with_gap(key, GapReason::UnknownValue),
        ],
        _ => findings,
    }
}

fn requests<'f>(asker: &Asker<'_, 'f>, deed: &Deed<'f>) -> Vec<Finding<'f>> {
    let mut findings = Vec::new();
    for target in &deed.targets {
        let (start, path) = url::split(&target.text);
        let server = match start {
            UrlStart::Server(server) => server,
            UrlStart::Unknown | UrlStart::Relative => "",
        };
        for request in requests_of(deed, path) {
            let mut grounds = Grounds {
                traffic: Carried::Request(request),
                ..grounds_of_request(deed)
            };
            if deed.act.by == Unit::ClientsOfOwner {
                grounds = grounds.doubted("a config server gives that URL to all its clients");
            }
            findings.extend(at_server(asker, target, server, &grounds, deed));
        }
    }
    findings
}

/// One for each method that a call may have.
pub fn requests_of(deed: &Deed<'_>, path: &str) -> Vec<HttpRequest> {
    let mut methods: Vec<_> = deed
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
        })
        .collect()
}

/// Each service under its registered name, unless settings here or elsewhere may say otherwise.
fn default_routes<'f>(
    asker: &Asker<'_, 'f>,
    conduct: &Conduct<'f>,
    deed: &Deed<'f>,
) -> Vec<Finding<'f>> {
    if !conduct.forwards.is_empty() || asker.system.is_config_client(asker.component) {
        return Vec::new();
    }
    let services = asker
        .system
        .ids()
        .filter(|&id| asker.system[id].stated_product.is_none());
    let routes = services.filter_map(|id| {
        let name = asker.system[id].registered_name.as_ref()?;
        let traffic = Carried::Route {
            prefix: Some(format!("/{name}").into()),
            rewrite: Some("/".into()),
        };
        let grounds = Grounds {
            traffic,
            ..Grounds::new(How::Needs, deed.cite())
        };
        Some(Finding::new(
            asker.component,
            Resolution::Declared(vec![id]),
            grounds,
            deed.place,
        ))
    });
    routes.collect()
}

fn routes<'f>(asker: &Asker<'_, 'f>, deed: &Deed<'f>) -> Vec<Finding<'f>> {
    let mut prefixes: Vec<Option<&str>> = deed.whole_details().map(Some).collect();
    if prefixes.is_empty() {
        prefixes.push(None);
    }
    let mut findings = Vec::new();
    for prefix in prefixes {
        let traffic = Carried::Route {
            prefix: prefix.map(Into::into),
            rewrite: None,
        };
        let grounds = Grounds {
            traffic,
            ..Grounds::new(How::Needs, deed.cite())
        };
        findings.extend(
            deed.targets
                .iter()
                .flat_map(|target| at_server(asker, target, &target.text, &grounds, deed)),
        );
    }
    findings
}

/// The grounds of a request, which are doubted if it may never be sent.
pub fn grounds_of_request(deed: &Deed<'_>) -> Grounds {
    Grounds {
        doubt: deed.doubt.map(Text::from),
        ..Grounds::new(How::Needs, deed.cite())
    }
}
