//! Decides which units are one component. A unit is a name declared in a realm, which is one
//! description of the system, such as a Compose project or a catalog.
//!
//! A repository often describes one system several times, and sometimes several systems with the
//! same names. Its own programs are joined first, by name, folder and image. Realms that turn out
//! to share their programs are variants of one deployment, and so share their stores too.

mod member;
mod programs;
mod sets;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
pub use member::stem;
use member::{Member, are_alike, members};
use programs::RealmPrograms;
use sets::DisjointSets;

use super::collect::Collected;
use super::namesakes::{Affinity, Shortlists, VariantGroup};
use super::system::System;
use crate::facts::{Platform, Realm};
use crate::graph::DEFAULT_NAMESPACE;
use crate::problem::Problem;
use crate::text::{self, Text, path};

/// A newcomer is compared with this many of a component's units, so that the work stays linear.
const COMPARED: usize = 8;

/// A member's position.
type MemberId = usize;

/// `own_programs` are the folders of the repository's programs, by the stems of their names.
pub fn unify<'f>(
    facts: &Collected<'f>,
    own_programs: HashMap<Text, &'f str>,
    warnings: &mut Vec<Problem>,
) -> System<'f> {
    let members = members(&facts.declarations, warnings);
    let (off_the_shelf, programs): (Vec<_>, Vec<_>) = namesakes(&members)
        .into_iter()
        .partition(|group| group.iter().any(|&id| members[id].is_off_the_shelf()));
    let known_folders = facts
        .packages
        .iter()
        .flat_map(|package| path::ancestors(&package.fact.folder));
    let mut unifier = Unifier {
        members: &members,
        components: DisjointSets::new(members.len()),
        own_folders: own_programs.values().copied().collect(),
        own_programs,
        known_folders: known_folders.collect(),
        programs: RealmPrograms::new(programs.iter().flatten().map(|&id| &members[id])),
        variant_groups: HashMap::default(),
    };
    for group in &programs {
        unifier.cluster(group, Unifier::are_distinct_programs);
    }
    let programs = programs.concat();
    unifier.join_by(&programs, JoinKey::Folder);
    unifier.join_by(&programs, JoinKey::Image);
    unifier.join_by(&programs, JoinKey::Stem);
    unifier.find_variants(&programs);
    for group in &off_the_shelf {
        unifier.cluster(group, Unifier::are_distinct_stores);
    }
    unifier.into_system()
}

/// Something beside its name by which two units can be known as one.
#[derive(Clone, Copy)]
enum JoinKey {
    Folder,
    Image,
    Stem,
}

/// The members of each name, deployments first. Kubernetes allows no `_` and no capitals.
fn namesakes(members: &[Member<'_>]) -> Vec<Vec<MemberId>> {
    let mut groups: BTreeMap<_, Vec<MemberId>> = BTreeMap::new();
    for (id, member) in members.iter().enumerate() {
        let name = member.name.to_lowercase().replace('_', "-");
        groups.entry((name, member.is_api())).or_default().push(id);
    }
    let mut groups: Vec<Vec<MemberId>> = groups.into_values().collect();
    for group in &mut groups {
        group.sort_by_key(|&id| (members[id].goes_by_short_name(), members[id].realm.platform));
    }
    groups
}

/// The members, and what has been decided about them so far.
struct Unifier<'m, 'f> {
    members: &'m [Member<'f>],
    components: DisjointSets,
    own_programs: HashMap<Text, &'f str>,
    /// The folders of those.
    own_folders: HashSet<&'f str>,
    /// The folders that are, or hold, a package.
    known_folders: HashSet<&'f str>,
    programs: RealmPrograms<'m>,
    variant_groups: HashMap<&'f Realm, VariantGroup>,
}

/// Whether two units of the same name are distinct components.
type Differ<'m, 'f> = fn(&Unifier<'m, 'f>, &Member<'f>, &Member<'f>) -> bool;

impl<'m, 'f> Unifier<'m, 'f> {
    /// Joins each unit of one name to the nearest earlier cluster that it is not distinct from.
    fn cluster(&mut self, group: &[MemberId], differ: Differ<'m, 'f>) {
        let mut clusters: Vec<Vec<MemberId>> = Vec::new();
        let mut shortlists = Shortlists::among(group.len());
        for &id in group {
            let member = &self.members[id];
            let mut candidates = match &shortlists {
                Some(shortlists) => shortlists.with_any(&self.affinities(member)),
                None => Vec::from_iter(0..clusters.len()),
            };
            candidates.retain(|&at| self.fits(member, &clusters[at], differ));
            let nearest = candidates.into_iter().rev().max_by_key(|&at| {
                let others = self.compared(&clusters[at]);
                others.map(|other| self.nearness(member, other)).max()
            });
            let position = nearest.unwrap_or(clusters.len());
            match clusters.get_mut(position) {
                Some(cluster) => {
                    cluster.push(id);
                    self.components.join(cluster[0], id);
                }
                None => clusters.push(vec![id]),
            }
            if let Some(shortlists) = &mut shortlists {
                shortlists.add(position, &self.affinities(member));
            }
        }
    }

    fn affinities(&self, member: &Member<'f>) -> Vec<Affinity<'m>> {
        let variants = self.variant_groups.get(member.realm).copied();
        let mut affinities: Vec<Affinity<'m>> = Affinity::of_realm(member.realm, variants);
        affinities.extend(self.programs.rarest(member.realm).map(Affinity::Program));
        affinities.extend(member.affinities());
        affinities
    }

    fn compared(&self, cluster: &[MemberId]) -> impl Iterator<Item = &'m Member<'f>> {
        cluster.iter().take(COMPARED).map(|&id| &self.members[id])
    }

    fn fits(&self, member: &Member<'f>, cluster: &[MemberId], differ: Differ<'m, 'f>) -> bool {
        let is_like = |other| !differ(self, member, other);
        // A chart that repeats what the others describe need only be like one of them.
        let is_alike = match member.goes_by_short_name() {
            true => self.compared(cluster).any(is_like),
            false => self.compared(cluster).all(is_like),
        };
        let mut realms = self.compared(cluster).map(|other| other.realm);
        is_alike && realms.all(|other| member.realm != other)
    }

    fn nearness(&self, member: &Member<'f>, other: &Member<'f>) -> impl Ord + use<> {
        (
            member.folder().is_some() && member.folder() == other.folder(),
            self.are_variants(member.realm, other.realm)
                || self.programs.shared(member.realm, other.realm) > 1,
            path::shared_depth(&member.realm.folder, &other.realm.folder),
            other.realm.folder == ".",
        )
    }

    /// Whether both are named after the one program of that name whose code is here.
    fn run_same_own_program(&self, member: &Member<'f>, other: &Member<'f>) -> bool {
        let Some(root) = self.own_programs.get(member.stem()) else {
            return false;
        };
        let are_comparable = is_deployment(member.realm)
            && is_deployment(other.realm)
            && member.is_job() == other.is_job();
        let is_elsewhere = |member: &Member<'f>| {
            let folder = member.folder();
            folder.is_some_and(|folder| folder != *root && self.own_folders.contains(folder))
        };
        are_comparable
            && !member.shares_a_file_with(other)
            && member.stem() == other.stem()
            && !is_elsewhere(member)
            && !is_elsewhere(other)
    }

    fn are_distinct_programs(&self, member: &Member<'f>, other: &Member<'f>) -> bool {
        if self.run_same_own_program(member, other) {
            return false;
        }
        // A file that is run from elsewhere names folders that are not there.
        if let (Some(folder), Some(other)) = (member.folder(), other.folder())
            && self.known_folders.contains(folder) == self.known_folders.contains(other)
            && member.realm.platform != Platform::Catalog
        {
            return folder != other;
        }
        if member.realm.platform != other.realm.platform {
            return false;
        }
        if member.realm.platform == Platform::Catalog {
            return true;
        }
        let could_be_one = member.could_run_the_same_as(other);
        let shared = self.programs.shared(member.realm, other.realm);
        match (&member.realm.namespace, &other.realm.namespace) {
            _ if member.realm.platform == Platform::Cloud => {
                shared < 2 && !member.is_the_same_resource_as(other)
            }
            _ if member.is_job() != other.is_job() => !could_be_one,
            (Some(namespace), Some(others)) if namespace == others => false,
            (Some(_), Some(_)) if member.shares_a_file_with(other) || shared == 0 => true,
            _ => !could_be_one && shared < 2,
        }
    }

    fn are_distinct_stores(&self, member: &Member<'f>, other: &Member<'f>) -> bool {
        let is_same_platform = member.realm.platform == other.realm.platform;
        if member.is_job() != other.is_job() && !member.could_run_the_same_as(other) {
            return true;
        }
        let has_programs = |member: &Member<'f>| self.programs.count(member.realm) > 0;
        if member.shares_a_base_with(other) && !has_programs(member) && !has_programs(other) {
            return false;
        }
        if self.are_variants(member.realm, other.realm) {
            return is_same_platform && member.shares_a_file_with(other);
        }
        if let (Some(product), Some(others)) = (member.product(), other.product())
            && !product.is_compatible_with(others)
        {
            return true;
        }
        match (&member.realm.namespace, &other.realm.namespace) {
            _ if !is_same_platform => false,
            _ if member.realm.platform == Platform::Catalog => true,
            _ if member.realm.platform == Platform::Cloud => !member.is_the_same_resource_as(other),
            (Some(namespace), Some(others)) => namespace != others,
            // Each deployment that has programs of its own has stores of its own.
            _ => has_programs(member) && has_programs(other),
        }
    }

    /// Unlike `System::are_variants`, false for a realm and itself if it is in no group.
    fn are_variants(&self, realm: &Realm, other: &Realm) -> bool {
        let group = self.variant_groups.get(realm);
        group.is_some() && group == self.variant_groups.get(other)
    }

    /// Joins programs of different names that share a folder, an image or a stem, if no realm has
    /// two programs with that key.
    fn join_by(&mut self, programs: &[MemberId], join_key: JoinKey) {
        let mut groups: BTreeMap<Text, Vec<MemberId>> = BTreeMap::new();
        for &id in programs {
            let member = &self.members[id];
            let key = match join_key {
                _ if member.is_job() || member.is_api() => None,
                JoinKey::Folder => member.folder().map(Text::from),
                JoinKey::Image => member
                    .image()
                    .filter(|image| image.contains('/'))
                    .map(Text::from),
                JoinKey::Stem => Some(member.stem().into()),
            };
            if let Some(key) = key {
                groups.entry(key).or_default().push(id);
            }
        }
        for group in groups.values() {
            let realms: HashSet<&Realm> = group.iter().map(|&id| self.members[id].realm).collect();
            let components: HashSet<usize> =
                group.iter().map(|&id| self.components.find(id)).collect();
            if realms.len() < group.len() || components.len() > 2 {
                continue;
            }
            let first = &self.members[group[0]];
            for &id in &group[1..] {
                if self.are_same_by(join_key, first, &self.members[id]) {
                    self.components.join(group[0], id);
                }
            }
        }
    }

    fn are_same_by(&self, join_key: JoinKey, member: &Member<'f>, other: &Member<'f>) -> bool {
        let is_same_platform = member.realm.platform == other.realm.platform;
        match join_key {
            _ if member.name == other.name => false,
            JoinKey::Stem if self.run_same_own_program(member, other) => true,
            // On one platform, one code base often runs as a server here and a worker there.
            JoinKey::Folder | JoinKey::Image => !is_same_platform || member.stem() == other.stem(),
            JoinKey::Stem => {
                let are_deployed = is_deployment(member.realm) && is_deployment(other.realm);
                let images = member.image().zip(other.image());
                let run_the_same = images
                    .is_some_and(|(image, other)| are_alike(path::name(image), path::name(other)));
                are_deployed
                    && !self.are_distinct_programs(member, other)
                    && (run_the_same || self.programs.shared(member.realm, other.realm) > 1)
            }
        }
    }

    /// A realm is a variant of another that has at least half of its programs.
    fn find_variants(&mut self, programs: &[MemberId]) {
        let mut realms = Vec::from_iter(programs.iter().map(|&id| self.members[id].realm));
        realms.retain(|realm| is_deployment(realm));
        realms.sort_by_cached_key(|realm| (std::cmp::Reverse(self.programs.count(realm)), *realm));
        realms.dedup();
        let positions: HashMap<&Realm, usize> = realms.iter().copied().zip(0..).collect();
        let mut realm_positions: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &id in programs {
            realm_positions
                .entry(self.components.find(id))
                .or_default()
                .extend(positions.get(self.members[id].realm));
        }
        let mut shared: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        for mut realm_positions in realm_positions.into_values() {
            realm_positions.sort_unstable();
            for (rank, &smaller) in realm_positions.iter().enumerate() {
                for &larger in realm_positions[..rank].iter().take(COMPARED) {
                    *shared.entry((larger, smaller)).or_default() += 1;
                }
            }
        }
        let mut groups = DisjointSets::new(realms.len());
        for ((larger, smaller), count) in shared {
            if count * 2 >= self.programs.count(realms[smaller]) {
                groups.join(larger, smaller);
            }
        }
        for (position, realm) in realms.into_iter().enumerate() {
            self.variant_groups
                .insert(realm, VariantGroup(groups.find(position)));
        }
    }

    fn into_system(mut self) -> System<'f> {
        let sets = self.components.sets();
        let representatives: Vec<&Member<'f>> =
            sets.iter().map(|set| self.representative(set)).collect();
        let mut id_counts: HashMap<(&Text, Text, bool), usize> = HashMap::default();
        for representative in &representatives {
            *id_counts
                .entry((
                    representative.name,
                    stated_namespace(representative),
                    representative.is_job(),
                ))
                .or_default() += 1;
        }
        let mut namesakes: HashMap<&Text, usize> = HashMap::default();
        for representative in &representatives {
            *namesakes.entry(representative.name).or_default() += 1;
        }
        let mut system = System::default();
        for (set, representative) in sets.iter().zip(representatives) {
            let has_id_clash = id_counts[&(
                representative.name,
                stated_namespace(representative),
                representative.is_job(),
            )] > 1;
            let declarations = set
                .iter()
                .flat_map(|&id| self.members[id].declarations.clone());
            // One id for all environments, unless their namespaces must tell namesakes apart.
            let written = representative.declarations[0].written_namespace.clone();
            let written = written.filter(|_| namesakes[representative.name] == 1);
            system.declare(
                representative.name.clone(),
                written.unwrap_or_else(|| namespace(representative, has_id_clash)),
                declarations.collect(),
            );
        }
        system.variant_groups = self.variant_groups;
        system
    }

    /// The member that gives a component its name and id: of the first platform in the sources,
    /// the one nearest the top.
    fn representative(&self, set: &[MemberId]) -> &'m Member<'f> {
        let members = set.iter().map(|&id| &self.members[id]);
        let plain = members.clone().find(|member| member.is_plainly_named());
        let first = plain.unwrap_or(&self.members[set[0]]);
        let peers = members.filter(|member| member.realm.platform == first.realm.platform);
        let nearest = peers.min_by_key(|member| {
            (
                !member.is_plainly_named(),
                member.declarations[0].is_optional,
                path::parts(&member.realm.folder).count(),
            )
        });
        nearest.unwrap_or(first)
    }
}

fn is_deployment(realm: &Realm) -> bool {
    !matches!(realm.platform, Platform::Catalog | Platform::Traces)
}

fn stated_namespace(member: &Member<'_>) -> Text {
    member
        .realm
        .namespace
        .clone()
        .unwrap_or(DEFAULT_NAMESPACE.into())
}

/// The namespace of an id. Namesakes that nothing else tells apart take that of their folder.
fn namespace(representative: &Member<'_>, has_id_clash: bool) -> Text {
    let Realm {
        platform,
        folder,
        section,
        ..
    } = representative.realm;
    if !has_id_clash || !is_deployment(representative.realm) {
        return stated_namespace(representative);
    }
    let is_base = path::name(&representative.declarations[0].place.file)
        .matches('.')
        .count()
        == 1;
    match folder.as_str() {
        _ if *platform == Platform::Compose && !section.is_empty() && !is_base => {
            text::clean(&section.replace(':', ""))
        }
        "." => stated_namespace(representative),
        folder => text::clean(&folder.replace(':', "")),
    }
}
