//! Finds and resolves the addresses in a component's settings and constants.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::finding::Finding;
use super::resolver::{AddressResolver, Trust, gap_reason};
use crate::facts::{
    Channel, Holder, How, Import, KeySense, Setting, Unit, is_a_browser_framework,
    is_a_browser_setting,
};
use crate::graph::GapReason;
use crate::link::address::{self, Address, AddressForm};
use crate::link::classify;
use crate::link::collect::Located;
use crate::link::connection::Evidence;
use crate::link::evaluate::{
    AddressConstant, Analysis, Bundle, DIRECTORY_SIZE, Environment, Environments, Evaluated,
    StringValue,
};
use crate::link::hosts::HostMatch;
use crate::link::system::{ComponentId, System};
use crate::problem::Place;
use crate::text::{self, Text};

/// Words of keys whose addresses are for people to follow, in a mail or a redirect.
const LINK_WORDS: &str = "frontend front web webapp website site homepage root docs documentation \
    logo image icon avatar link links terms privacy license contact login logout ui dashboard \
    external issuer audience";

/// Finds addresses in settings.
pub struct SettingFinder<'a, 'f> {
    pub environments: &'a Environments<'f>,
    pub shared_lines: &'a HashSet<&'f Place>,
}

/// The lines that give several components a setting, as those of an env file do.
pub fn shared_lines<'f>(
    environments: &Environments<'f>,
    system: &System<'f>,
) -> HashSet<&'f Place> {
    let mut first_users: HashMap<&Place, ComponentId> = HashMap::default();
    let mut shared = HashSet::default();
    for user in system.ids() {
        for setting in &environments.of(user).own {
            let is_a_line = setting.channel != Channel::Argument && setting.place.line > 0;
            if is_a_line && *first_users.entry(setting.place).or_insert(user) != user {
                shared.insert(setting.place);
            }
        }
    }
    shared
}

impl<'f> SettingFinder<'_, 'f> {
    pub fn find(
        &self,
        resolver: &AddressResolver<'_, 'f>,
        analysis: &Analysis<'f>,
    ) -> Vec<Finding<'f>> {
        let environment = self.environments.of(resolver.component);
        let is_a_store = classify::is_surely_a_store(&resolver.system[resolver.component]);
        let mut findings = self.in_own_settings(resolver, analysis, environment, is_a_store);
        for ((import, bundles), settings) in environment.imports.iter().zip(&analysis.imported) {
            if bundles.is_empty() && import.entries.is_empty() {
                findings.push(bundle_gap(resolver, *import, GapReason::MissingBundle));
            }
            for (bundle, settings) in bundles.iter().zip(settings) {
                let taken = settings
                    .iter()
                    .filter(|setting| is_imported(&setting.located, import, environment));
                findings.extend(in_bundle(
                    resolver,
                    analysis,
                    *import,
                    taken.collect(),
                    &self.environments.bundles[bundle.0],
                    is_a_store,
                ));
            }
        }
        findings.extend(in_constants(resolver, analysis, environment));
        findings.retain(|finding| !is_browser_link(finding, resolver));
        findings
    }

    fn in_own_settings(
        &self,
        resolver: &AddressResolver<'_, 'f>,
        analysis: &Analysis<'f>,
        environment: &Environment<'f>,
        is_a_store: bool,
    ) -> Vec<Finding<'f>> {
        let is_shared =
            |setting: &Evaluated<'f, Setting>| self.shared_lines.contains(setting.located.place);
        // An unread shared setting counts as unused only if the code is seen to read another.
        let is_selective = analysis.has_code
            && analysis
                .settings
                .iter()
                .any(|setting| is_shared(setting) && analysis.reads(&setting.located.key));
        let mut findings = Vec::new();
        for setting in &analysis.settings {
            let Setting {
                holder: Holder::Unit(unit),
                key,
                channel,
                ..
            } = setting.located.fact
            else {
                continue;
            };
            let is_overruled =
                *channel > Channel::Variable && is_overruled(environment, key, *channel);
            let overrules_a_file = environment.with_key(key).iter().any(|other| {
                other.channel == Channel::File && !self.shared_lines.contains(other.place)
            });
            let is_unread = is_selective
                && !analysis.reads(key)
                && !overrules_a_file
                && !is_of_its_own_code(setting, resolver);
            let is_for_others =
                *unit == Unit::ClientsOfOwner || is_shared(setting) && (is_a_store || is_unread);
            if !is_overruled && !is_for_others {
                findings.extend(in_setting(
                    &resolver.as_unit(unit),
                    setting,
                    Some(environment),
                ));
            }
        }
        findings
    }
}

/// Whether the setting is in a file of the component's own code, which a framework may read with no
/// visible call.
fn is_of_its_own_code(
    setting: &Evaluated<'_, Setting>,
    resolver: &AddressResolver<'_, '_>,
) -> bool {
    let root = resolver
        .system
        .source_roots
        .root_of(&setting.located.place.file);
    setting.located.channel == Channel::File
        && root.is_some_and(|root| root.owners.contains(&resolver.component))
}

/// The local address of an app for browsers is where people are sent, in a link or a redirect.
fn is_browser_link(finding: &Finding<'_>, resolver: &AddressResolver<'_, '_>) -> bool {
    let HostMatch::Declared(targets) = &finding.resolution else {
        return false;
    };
    let mut frameworks = targets
        .iter()
        .filter_map(|&target| resolver.system[target].details.attribute("framework"));
    let is_local = matches!(
        finding.evidence.address.host.as_deref(),
        Some("localhost" | "127.0.0.1")
    );
    is_local && frameworks.any(is_a_browser_framework)
}

/// Whether a better channel gives the key a value that is known.
fn is_overruled(environment: &Environment<'_>, key: &str, channel: Channel) -> bool {
    environment
        .with_key(key)
        .iter()
        .any(|other| other.channel < channel && !other.value.is_unknown())
}

/// Whether some variant of a setting names a host, so that `localhost` in another is for
/// development.
fn has_a_remote_value(environment: &Environment<'_>, key: &str) -> bool {
    let values = environment
        .with_key(key)
        .iter()
        .filter_map(|setting| setting.fact.value.as_text());
    values
        .flat_map(|value| address::in_setting(KeySense::Host, value))
        .any(|address| address.form != AddressForm::Local)
}

fn is_imported(setting: &Setting, import: &Import, environment: &Environment<'_>) -> bool {
    match &setting.holder {
        Holder::Bundle { entry, .. } if !import.entries.is_empty() => {
            import.entries.contains(entry)
        }
        _ => !environment.sets(&format!("{}{}", import.prefix, setting.key)),
    }
}

fn in_bundle<'f>(
    resolver: &AddressResolver<'_, 'f>,
    analysis: &Analysis<'f>,
    import: Located<'f, Import>,
    mut settings: Vec<&Evaluated<'f, Setting>>,
    bundle: &Bundle<'f>,
    is_a_store: bool,
) -> Vec<Finding<'f>> {
    let breadth = match import.entries.is_empty() {
        true => bundle.breadth(),
        false => 1,
    };
    let mut findings = Vec::new();
    let is_read = |setting: &&Evaluated<'f, Setting>| {
        let key = format!("{}{}", import.prefix, setting.located.key);
        analysis.reads(&key)
            || analysis.settings.iter().any(|local| {
                local.located.channel == Channel::File
                    && text::squashed(&local.located.key) == text::squashed(&key)
            })
    };
    let code_decides =
        breadth > 1 && analysis.has_code && (analysis.reads_any() || settings.iter().any(is_read));
    if code_decides {
        settings.retain(is_read);
    } else if breadth > DIRECTORY_SIZE {
        findings.push(bundle_gap(resolver, import, GapReason::SharedByMany));
        // Keep a store that is the only one of its product, since a client has no other choice.
        settings.retain(|setting| {
            !is_a_store
                && bundle
                    .sole_stores
                    .iter()
                    .any(|sole| sole.key == setting.located.key)
        });
    }
    let resolver = resolver.as_unit(&Unit::Named(import.by.clone()));
    findings.extend(
        settings
            .into_iter()
            .flat_map(|setting| in_setting(&resolver, setting, None)),
    );
    if breadth > 1 && !code_decides {
        for finding in &mut findings {
            Arc::make_mut(&mut finding.evidence).doubt =
                Some(format!("named in the shared ConfigMap {}", import.bundle).into());
        }
    }
    findings
}

fn bundle_gap<'f>(
    resolver: &AddressResolver<'_, 'f>,
    import: Located<'f, Import>,
    reason: GapReason,
) -> Finding<'f> {
    Finding::nowhere(resolver.component, import.cite(None), import.place)
        .with_gap(&format!("ConfigMap {}", import.bundle), reason)
}

fn in_setting<'f>(
    resolver: &AddressResolver<'_, 'f>,
    setting: &Evaluated<'f, Setting>,
    environment: Option<&Environment<'_>>,
) -> Vec<Finding<'f>> {
    let Setting { key, channel, .. } = setting.located.fact;
    let sense = KeySense::of(key);
    let anchor = Some(key.as_str()).filter(|_| *channel != Channel::Argument);
    let evidence = Evidence::new(How::Needs, setting.located.cite(anchor))
        .through(anchor.map(|_| setting.located));
    let mut findings = Vec::new();
    for value in &setting.values {
        if let Some(resource) = value.resource {
            if sense == KeySense::Inward
                || sense == KeySense::Other
                    && resolver.system[resource].has_code
                    && resolver.system[resource].entry().is_none()
            {
                continue;
            }
            findings.extend(resolver.at_known(
                value,
                Trust::Deployed,
                &evidence,
                setting.located.place,
            ));
            continue;
        }
        for mut address in address::in_setting(sense, &value.text) {
            let Some(trust) = trust_in(key, *channel, &address, environment) else {
                continue;
            };
            // Among a command line's words, only one with a product's scheme is surely an address.
            if anchor.is_none() && address.form == AddressForm::Certain && address.product.is_none()
            {
                address.form = AddressForm::Possible;
            }
            let finding =
                resolver.at_address(&address, trust, evidence.clone(), setting.located.place);
            let reason =
                gap_reason(sense, &address, &finding).filter(|_| trust != Trust::Suggested);
            findings.push(match anchor.zip(reason) {
                Some((key, reason)) => finding.with_gap(key, reason),
                None => finding,
            });
        }
    }
    findings
}

/// `None` if the program does not itself connect to the address. `environment` has the other
/// variants of the setting.
fn trust_in(
    key: &str,
    channel: Channel,
    address: &Address,
    environment: Option<&Environment<'_>>,
) -> Option<Trust> {
    let is_local = address.form == AddressForm::Local;
    let is_for_people = || address.product.is_none() && is_a_link(key);
    match channel {
        Channel::Argument | Channel::Variable
            if is_local && !is_for_people() && is_a_browser_setting(key) =>
        {
            Some(Trust::Suggested)
        }
        Channel::Argument | Channel::Variable => Some(Trust::Deployed),
        _ if is_for_people()
            || is_local
                && (environment
                    .is_some_and(|environment| has_a_remote_value(environment, key))
                    || !KeySense::of(key).names_an_address()) =>
        {
            None
        }
        Channel::Image | Channel::File => Some(Trust::Used),
        Channel::Example => Some(Trust::Suggested),
    }
}

fn is_a_link(key: &str) -> bool {
    let words = text::words(
        key.rsplit('.')
            .take(2)
            .collect::<Vec<_>>()
            .join(".")
            .as_str(),
    );
    let significant: Vec<&Text> = words
        .iter()
        .filter(|word| {
            !text::is_among_in_any_case(word, "next public vite react vue base url host")
        })
        .collect();
    significant
        .iter()
        .any(|word| text::is_among_in_any_case(word, LINK_WORDS))
        || significant == ["app"] && !key.starts_with("REACT")
}

/// What code holds by default, or reads from a setting that is no part of its own deployment.
fn in_constants<'f>(
    resolver: &AddressResolver<'_, 'f>,
    analysis: &Analysis<'f>,
    environment: &Environment<'f>,
) -> Vec<Finding<'f>> {
    let mut findings = Vec::new();
    for AddressConstant { name, key, binding } in &analysis.constants {
        let Evaluated { located, values } = binding;
        let sense = KeySense::of(key);
        let evidence = Evidence::new(How::Needs, located.cite(Some(name)));
        for StringValue { text, setting, .. } in values {
            // The deployed setting already gives this link; the code only adds evidence.
            let trust = match setting {
                Some(setting) if setting.channel <= Channel::Variable => Trust::Deployed,
                _ => Trust::Suggested,
            };
            for address in address::in_setting(sense, text) {
                let is_bare = !text.contains(':') && sense != KeySense::Host;
                if is_bare || trust_in(key, Channel::Example, &address, Some(environment)).is_none()
                {
                    continue;
                }
                let finding = resolver.at_address(
                    &address,
                    trust,
                    evidence.clone().through(*setting),
                    located.place,
                );
                findings.extend(
                    matches!(finding.resolution, HostMatch::Declared(_)).then_some(finding),
                );
            }
        }
    }
    findings
}
