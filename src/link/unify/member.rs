//! Groups the declarations of each unit, and gives the names, image and folder that identify it.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use crate::facts::{Declaration, Platform, Product, Realm, Strength};
use crate::graph::NodeKind;
use crate::link::collect::Located;
use crate::link::namesakes::Affinity;
use crate::link::source_roots::RunMode;
use crate::link::system::unit_key;
use crate::problem::Problem;
use crate::text::{self, Text, path};

/// Words that deployments add to a name without meaning another thing by it.
const AFFIXES: [&str; 8] = [
    "service",
    "svc",
    "srv",
    "deployment",
    "depl",
    "deploy",
    "server",
    "app",
];

/// One unit.
pub struct Member<'f> {
    pub realm: &'f Realm,
    pub name: &'f Text,
    pub declarations: Vec<Located<'f, Declaration>>,
    /// These two are asked for in each comparison with a namesake.
    stem: OnceCell<Text>,
    product: OnceCell<Option<Product>>,
}

/// In the order in which the sources first declare them.
pub fn members<'f>(
    declarations: &[Located<'f, Declaration>],
    warnings: &mut Vec<Problem>,
) -> Vec<Member<'f>> {
    let mut members: Vec<Member<'f>> = Vec::new();
    let mut positions = HashMap::default();
    for &declaration in declarations {
        let unit = &declaration.fact.unit;
        let position = *positions.entry(unit_key(unit)).or_insert(members.len());
        let Some(member) = members.get_mut(position) else {
            members.push(Member {
                realm: &unit.realm,
                name: &unit.name,
                declarations: vec![declaration],
                stem: OnceCell::new(),
                product: OnceCell::new(),
            });
            continue;
        };
        // A deployment is often spread over files, and a catalog must name each entity once.
        if unit.realm.platform == Platform::Catalog
            && member
                .declarations
                .iter()
                .all(|other| other.place != declaration.place)
        {
            let cause = format!("`{}` is declared twice; the entries were merged", unit.name);
            warnings.push(Problem::new(cause, "keep one entry").at(declaration.place));
        }
        member.declarations.push(declaration);
    }
    for member in &mut members {
        member
            .declarations
            .sort_by_key(|declaration| declaration.is_optional);
    }
    adopt_short_names(&mut members);
    without_variant_suffixes(members)
}

/// A chart calls `shop-cart` what other descriptions call `cart`. Its units take their short
/// names if other realms have at least half of those, and more than one where there are several.
fn adopt_short_names(members: &mut [Member<'_>]) {
    let mut plain_names: HashSet<&Text> = HashSet::default();
    let mut sizes: HashMap<&Realm, usize> = HashMap::default();
    for member in members.iter() {
        match member.short_name() {
            Some(_) => *sizes.entry(member.realm).or_default() += 1,
            None => _ = plain_names.insert(member.name),
        }
    }
    let mut shared: HashMap<&Realm, usize> = HashMap::default();
    for member in members.iter() {
        let is_known = member
            .short_name()
            .is_some_and(|name| plain_names.contains(name));
        *shared.entry(member.realm).or_default() += usize::from(is_known);
    }
    for member in members {
        if let Some(short_name) = member
            .short_name()
            .filter(|name| plain_names.contains(name))
        {
            let count = shared[member.realm];
            let size = sizes[member.realm];
            if count * 2 >= size && count >= size.min(2) {
                member.name = short_name;
            }
        }
    }
}

/// `orders-native` in `native.yml` is the `orders` of other deployments, if both have an image of
/// that name.
fn without_variant_suffixes(members: Vec<Member<'_>>) -> Vec<Member<'_>> {
    let plain = members.iter().filter_map(|member| {
        let image = member
            .image()
            .filter(|image| path::name(image) == member.name)?;
        Some((image, member.name))
    });
    let plain: HashMap<&str, &Text> = plain.collect();
    let mut kept: Vec<Member<'_>> = Vec::new();
    let mut positions: HashMap<(&Realm, &Text), usize> = HashMap::default();
    for mut member in members {
        let name = member.image().and_then(|image| plain.get(image).copied());
        if let Some(name) = name.filter(|name| *name == member.name || member.is_a_variant_of(name))
        {
            member.name = name;
            let position = *positions.entry((member.realm, name)).or_insert(kept.len());
            if let Some(first) = kept.get_mut(position) {
                first.declarations.extend(member.declarations);
                continue;
            }
        }
        kept.push(member);
    }
    kept
}

impl<'f> Member<'f> {
    /// Whether its name is this one, followed by a word of its file's name that is no other job.
    fn is_a_variant_of(&self, name: &str) -> bool {
        let rest = self.name.strip_prefix(name);
        let suffix = rest.and_then(|rest| rest.strip_prefix(['-', '_']));
        let mut words = path::stem(&self.declarations[0].place.file).split(['.', '-', '_']);
        suffix.is_some_and(|suffix| {
            RunMode::by_name(suffix).is_none() && words.any(|word| word == suffix)
        })
    }

    pub fn short_name(&self) -> Option<&'f Text> {
        self.declarations[0].fact.short_name.as_ref()
    }

    /// Whether neither a chart nor a variant has added to its name.
    pub fn is_plainly_named(&self) -> bool {
        self.short_name().is_none() && !self.goes_by_short_name()
    }

    pub fn goes_by_short_name(&self) -> bool {
        *self.name != self.declarations[0].unit.name
    }

    pub fn image(&self) -> Option<&'f str> {
        self.declarations
            .iter()
            .find_map(|declaration| declaration.fact.image.as_deref())
    }

    pub fn folder(&self) -> Option<&'f str> {
        self.declarations
            .iter()
            .find_map(|declaration| declaration.fact.folder.as_deref())
    }

    pub fn is_job(&self) -> bool {
        self.declarations
            .iter()
            .any(|declaration| declaration.is_job)
    }

    pub fn is_api(&self) -> bool {
        self.stated_kind() == Some(&NodeKind::Api)
    }

    /// The store that its image surely is.
    pub fn product(&self) -> Option<&Product> {
        let product = self.product.get_or_init(|| {
            let claim = Product::by_image(self.image()?)?;
            (claim.strength == Strength::Image).then_some(claim.product)
        });
        product.as_ref()
    }

    pub fn stem(&self) -> &str {
        self.stem.get_or_init(|| stem(self.name))
    }

    /// What it may have in common with a namesake, beside its realm.
    pub fn affinities(&self) -> impl Iterator<Item = Affinity<'f>> {
        let first = self.declarations[0];
        let hosts = first
            .fact
            .hosts
            .iter()
            .map(|host| Affinity::Host(&host.name));
        hosts
            .chain([Affinity::Manifest(first.place)])
            .chain(self.folder().map(Affinity::Build))
            .chain(self.image().map(Affinity::Image))
    }

    /// Whether it is a store or a well-known tool, of which every system may have its own.
    pub fn is_off_the_shelf(&self) -> bool {
        let is_named_as_store =
            Product::by_name(self.name).is_some_and(|claim| claim.strength > Strength::Hint);
        let platform = self.declarations[0].details.attribute("platform");
        is_named_as_store
            || matches!(platform, Some("api-gateway" | "appsync"))
            || self.folder().is_none() && self.image().is_some_and(Product::is_off_the_shelf)
            || self.stated_kind().is_some_and(NodeKind::is_resource)
    }

    /// Whether one file declares both, so that they are deployed side by side.
    pub fn shares_a_file_with(&self, other: &Self) -> bool {
        self.declarations[0].place.file == other.declarations[0].place.file
            && !self.shares_a_base_with(other)
    }

    /// Whether both are one manifest, as two overlays deploy it.
    pub fn shares_a_base_with(&self, other: &Self) -> bool {
        self.declarations[0].place == other.declarations[0].place
            && self.realm.folder != other.realm.folder
    }

    /// Whether two stacks deploy it from one module, or give it one name at their provider.
    pub fn is_the_same_resource_as(&self, other: &Self) -> bool {
        let names = &self.declarations[0].hosts;
        self.shares_a_base_with(other) || !names.is_empty() && *names == other.declarations[0].hosts
    }

    /// Whether the images could be builds of one program; an unknown one could be any.
    pub fn could_run_the_same_as(&self, other: &Self) -> bool {
        let (Some(image), Some(other)) = (self.image(), other.image()) else {
            return true;
        };
        image == other || are_alike(path::name(image), path::name(other))
    }

    fn stated_kind(&self) -> Option<&NodeKind> {
        self.declarations
            .iter()
            .find_map(|declaration| Some(&declaration.kind.as_ref()?.product.kind))
    }
}

/// What `cart`, `cart-depl` and `srv_cart` have in common.
pub fn stem(name: &str) -> Text {
    let unhosted = name
        .trim_start_matches("app_runner")
        .trim_start_matches("ecs_");
    let words = unhosted.split(['-', '_', '.', ' ']);
    let stem = text::squashed(
        &words
            .filter(|word| !AFFIXES.contains(&&*word.to_lowercase()))
            .collect::<String>(),
    );
    match stem.strip_suffix("service") {
        _ if stem.is_empty() => text::squashed(name),
        Some(shorter) if !shorter.is_empty() => shorter.into(),
        _ => stem,
    }
}

/// Whether one name holds the other, as `shop-cart` does `cart`.
pub fn are_alike(name: &str, other: &str) -> bool {
    let name = stem(name);
    let other = stem(other);
    name.contains(other.as_str()) || other.contains(name.as_str())
}
