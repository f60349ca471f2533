//! Collects the settings that each component gets, directly or from bundles: named sets of
//! settings, such as ConfigMaps.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::exports;
use crate::facts::{
    Channel, Expr, Holder, Import, KeySense, Platform, Product, Realm, Setting, Unit, UnitName,
};
use crate::link::address::{self, Address, AddressForm};
use crate::link::collect::{Collected, Located};
use crate::link::system::{ComponentId, System};
use crate::text::{self, Text, path};

/// How many definitions of one bundle, equally near to a user, are laid over each other. One
/// more is taken, to show that there are too many.
pub const MAX_DEFINITIONS: usize = 8;

/// A bundle with more users and more hosts than this is only a directory of addresses: it does not
/// show who calls whom.
pub const DIRECTORY_SIZE: usize = 2;

/// One definition of a bundle of settings.
#[derive(Default)]
pub struct Bundle<'f> {
    addresses: Vec<Located<'f, Setting>>,
    by_key: HashMap<Text, Vec<Located<'f, Setting>>>,
    /// The components that take it whole.
    pub users: HashSet<ComponentId>,
    /// How many hosts it names.
    pub host_count: usize,
    /// The settings that name the only store of some product among those hosts.
    pub sole_stores: Vec<Located<'f, Setting>>,
}

impl<'f> Bundle<'f> {
    /// The settings that may hold an address, filtered once so that no user has to scan the rest.
    pub fn addresses(&self) -> impl Iterator<Item = &Located<'f, Setting>> {
        self.addresses.iter()
    }

    /// How widely it is shared: the number of its users or of its hosts, whichever is less.
    pub fn breadth(&self) -> usize {
        self.users.len().min(self.host_count)
    }

    pub fn is_a_directory(&self) -> bool {
        self.breadth() > DIRECTORY_SIZE
    }
}

/// A bundle's position among all bundles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BundleId(pub usize);

/// What one component is given.
#[derive(Default)]
pub struct Environment<'f> {
    pub own: Vec<Located<'f, Setting>>,
    by_key: HashMap<Text, Vec<Located<'f, Setting>>>,
    distinct: HashSet<(Text, Channel, &'f Expr)>,
    /// With the definitions that each import means; none if the bundle is missing.
    pub imports: Vec<(Located<'f, Import>, Vec<BundleId>)>,
    /// The definitions in which a key is looked up, by their prefix, squashed, and their name.
    consulted: BTreeMap<(Text, &'f Text), Vec<BundleId>>,
}

impl<'f> Environment<'f> {
    /// Each variant of a deployment may set a key, most often to the same value.
    fn add(&mut self, key: &Text, setting: Located<'f, Setting>) {
        self.own.push(setting);
        if self
            .distinct
            .insert((key.clone(), setting.channel, &setting.fact.value))
        {
            self.by_key.entry(key.clone()).or_default().push(setting);
        }
    }

    fn import(&mut self, import: Located<'f, Import>, bundles: Vec<BundleId>) {
        let key = (text::squashed(&import.prefix), &import.fact.bundle);
        let consulted = self.consulted.entry(key).or_default();
        for bundle in &bundles {
            if !consulted.contains(bundle) {
                consulted.push(*bundle);
            }
        }
        self.imports.push((import, bundles));
    }

    /// Whether the deployment sets this key itself, which outranks a bundle's value.
    pub fn sets(&self, key: &str) -> bool {
        self.with_key(key)
            .iter()
            .any(|setting| setting.channel == Channel::Variable)
    }

    pub fn with_key(&self, key: &str) -> &[Located<'f, Setting>] {
        self.by_key
            .get(&text::squashed(key))
            .map_or(&[], Vec::as_slice)
    }
}

/// The definitions of one bundle, each with its realm.
type DefinitionsByFolder<'f> = BTreeMap<&'f str, Vec<(&'f Realm, BundleId)>>;

/// The settings of all components.
pub struct Environments<'f> {
    by_component: Vec<Environment<'f>>,
    pub bundles: Vec<Bundle<'f>>,
    /// The settings of libraries and of whole repositories, which say only what a key may be.
    shared: HashMap<Text, Vec<Located<'f, Setting>>>,
    /// For each name of a bundle, its definitions by their folders.
    definitions: HashMap<&'f Text, DefinitionsByFolder<'f>>,
}

impl<'f> Environments<'f> {
    pub fn new(facts: &Collected<'f>, system: &System<'f>) -> Self {
        let mut environments = Self {
            by_component: system.ids().map(|_| Environment::default()).collect(),
            bundles: Vec::new(),
            shared: HashMap::default(),
            definitions: HashMap::default(),
        };
        for &setting in &facts.settings {
            let key = text::squashed(&setting.key);
            match &setting.fact.holder {
                Holder::Bundle { name, .. } => {
                    let bundle = environments.definition(name);
                    bundle
                        .addresses
                        .extend(may_hold_an_address(&setting).then_some(setting));
                    bundle.by_key.entry(key).or_default().push(setting);
                }
                Holder::Unit(unit) => {
                    let components = system.meant_by(unit, setting.place);
                    if components.is_empty() && *unit == Unit::Owner {
                        environments
                            .shared
                            .entry(key.clone())
                            .or_default()
                            .push(setting);
                    }
                    for component in components {
                        environments.by_component[component.0].add(&key, setting);
                    }
                }
            }
        }
        for bundle in &mut environments.bundles {
            bundle.host_count = count_hosts(bundle);
            bundle.sole_stores = sole_stores(bundle);
        }
        for &import in &facts.imports {
            let Some(component) = system.named(&import.by) else {
                continue;
            };
            let bundles = environments.nearest_definitions(&import.bundle, &import.by.realm);
            for bundle in &bundles {
                environments.bundles[bundle.0].users.insert(component);
            }
            environments.by_component[component.0].import(import, bundles);
        }
        environments.share_users_among_copies();
        environments
    }

    /// Treats the copies of a file that a template gives each workload as one shared file.
    fn share_users_among_copies(&mut self) {
        let mut copies: HashMap<_, Vec<usize>> = HashMap::default();
        for (position, bundle) in self.bundles.iter().enumerate() {
            let Some(first) = bundle.addresses.first() else {
                continue;
            };
            let Holder::Bundle { name, .. } = &first.fact.holder else {
                continue;
            };
            let values = bundle.addresses.iter().map(|setting| &setting.fact.value);
            let key = (
                &name.realm,
                &first.place.file,
                first.place.line,
                Vec::from_iter(values),
            );
            copies.entry(key).or_default().push(position);
        }
        for positions in copies.into_values().filter(|positions| positions.len() > 1) {
            let users = positions
                .iter()
                .flat_map(|&position| &self.bundles[position].users);
            let users: HashSet<ComponentId> = users.copied().collect();
            for position in positions {
                self.bundles[position].users.clone_from(&users);
            }
        }
    }

    pub fn of(&self, component: ComponentId) -> &Environment<'f> {
        &self.by_component[component.0]
    }

    /// The keys below which a component's files of settings have further ones, squashed.
    pub fn sections(&self, id: ComponentId) -> HashSet<Text> {
        let keys = self.of(id).own.iter().map(|setting| &setting.fact.key);
        let starts = keys.flat_map(|key| key.match_indices('.').map(|(end, _)| &key[..end]));
        starts.map(text::squashed).collect()
    }

    /// Every setting with a key that may reach a component, over any channel.
    pub fn reaching(
        &self,
        id: ComponentId,
        key: &str,
        system: &System<'f>,
    ) -> Vec<Located<'f, Setting>> {
        let environment = self.of(id);
        let mut found = environment.with_key(key).to_vec();
        let squashed = text::squashed(key);
        if !environment.sets(key) {
            for ((prefix, _), bundles) in &environment.consulted {
                let inner = squashed.strip_prefix(prefix.as_str());
                found.extend(
                    inner
                        .into_iter()
                        .flat_map(|key| self.in_bundles(bundles, key)),
                );
            }
        }
        if found.is_empty() {
            let roots = &system[id].roots;
            let shared = self.shared.get(&squashed).into_iter().flatten();
            found.extend(shared.filter(|setting| {
                let root = system
                    .source_roots
                    .folder_of(&setting.place.file)
                    .unwrap_or(path::folder(&setting.place.file));
                roots.libraries.iter().any(|library| library == root)
                    || roots
                        .folders
                        .iter()
                        .any(|folder| path::is_within(folder, root))
            }));
        }
        found
    }

    /// The values of a key in each bundle that a name may mean. Only a cloud name without an exact
    /// definition can mean several.
    pub fn in_bundle(
        &self,
        bundle: &Text,
        key: &str,
        user: &Realm,
    ) -> Vec<Vec<Located<'f, Setting>>> {
        let is_open = user.platform == Platform::Cloud && !self.definitions.contains_key(bundle);
        let names = match is_open {
            true => exports::fitting(bundle, self.definitions.keys().copied()),
            false => vec![bundle],
        };
        let key = text::squashed(key);
        let definitions = names
            .iter()
            .map(|name| self.nearest_definitions(name, user));
        definitions
            .map(|bundles| self.in_bundles(&bundles, &key))
            .collect()
    }

    fn in_bundles(&self, bundles: &[BundleId], key: &str) -> Vec<Located<'f, Setting>> {
        let found = bundles
            .iter()
            .filter_map(|id| self.bundles[id.0].by_key.get(key));
        found.flatten().copied().collect()
    }

    fn definition(&mut self, name: &'f UnitName) -> &mut Bundle<'f> {
        let in_folder = self
            .definitions
            .entry(&name.name)
            .or_default()
            .entry(&name.realm.folder)
            .or_default();
        let known = in_folder
            .iter()
            .find(|(realm, _)| **realm == name.realm)
            .map(|(_, id)| *id);
        let id = known.unwrap_or(BundleId(self.bundles.len()));
        if known.is_none() {
            in_folder.push((&name.realm, id));
            self.bundles.push(Bundle::default());
        }
        &mut self.bundles[id.0]
    }

    /// A repository often holds variants of one deployment, so a user takes the definition in its
    /// own folder, or else those below the nearest folder above it that has any.
    fn nearest_definitions(&self, bundle: &Text, user: &Realm) -> Vec<BundleId> {
        let Some(by_folder) = self.definitions.get(bundle) else {
            return Vec::new();
        };
        let beside = in_reach(
            by_folder.get(user.folder.as_str()).into_iter().flatten(),
            user,
        );
        let above = path::ancestors(&user.folder).map(|folder| {
            let start = if folder == "." { "" } else { folder };
            let after = by_folder
                .range(start..)
                .take_while(|(candidate, _)| candidate.starts_with(start));
            let within = after.filter(|(candidate, _)| path::is_within(candidate, folder));
            in_reach(within.flat_map(|(_, definitions)| definitions), user)
        });
        std::iter::once(beside)
            .chain(above)
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }
}

/// The first few of the definitions that a user's namespace allows.
fn in_reach<'a, 'f: 'a>(
    definitions: impl Iterator<Item = &'a (&'f Realm, BundleId)>,
    user: &Realm,
) -> Vec<BundleId> {
    let fitting = definitions.filter(|(realm, _)| realm.may_share_a_namespace_with(user));
    fitting
        .map(|(_, id)| *id)
        .take(MAX_DEFINITIONS + 1)
        .collect()
}

fn may_hold_an_address(setting: &Setting) -> bool {
    let sense = KeySense::of(&setting.key);
    setting
        .value
        .as_text()
        .is_none_or(|value| !address::in_setting(sense, value).is_empty())
}

fn remote_addresses(setting: &Setting) -> impl Iterator<Item = Address> + use<> {
    let value = setting.value.as_text().unwrap_or_default();
    let addresses = address::in_setting(KeySense::of(&setting.key), value).into_iter();
    addresses.filter(|address| address.form != AddressForm::Local)
}

fn count_hosts(bundle: &Bundle<'_>) -> usize {
    let addresses = bundle
        .addresses()
        .flat_map(|setting| remote_addresses(setting));
    let hosts: HashSet<Text> = addresses.map(|address| address.host).collect();
    hosts.len()
}

/// One setting for each product of which the bundle names a single host.
fn sole_stores<'f>(bundle: &Bundle<'f>) -> Vec<Located<'f, Setting>> {
    let mut by_product: BTreeMap<&str, Vec<(Text, Located<'f, Setting>)>> = BTreeMap::new();
    for &setting in bundle.addresses() {
        for Address { host, product, .. } in remote_addresses(&setting) {
            let label = host.split('.').next().unwrap_or_default();
            let product = product.or_else(|| Product::in_phrase(label));
            if let Some(name) = product.and_then(|product| product.name) {
                by_product.entry(name).or_default().push((host, setting));
            }
        }
    }
    let named = by_product.into_values();
    let sole = named.filter(|hosts| hosts.iter().all(|(host, _)| *host == hosts[0].0));
    sole.map(|hosts| hosts[0].1).collect()
}
