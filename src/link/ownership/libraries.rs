//! Finds the repository's packages that a package depends on, directly or not.

use foldhash::{HashMap, HashSet};

use super::packages::{PackageFolder, Packages};
use crate::link::namesakes::{self, Affinity, NameGroup};
use crate::text::{Text, path};

/// The packages of the repository, by the names under which others need them.
pub struct Libraries<'p, 'f> {
    packages: &'p Packages<'f>,
    by_name: HashMap<&'f str, NameGroup<'f, &'p PackageFolder<'f>>>,
}

impl<'p, 'f> Libraries<'p, 'f> {
    pub fn new(packages: &'p Packages<'f>) -> Self {
        let named = packages.iter().filter_map(|package| {
            Some((package.stated(|description| &description.name)?, package))
        });
        let by_name = namesakes::grouped(named, |group| {
            NameGroup::new(
                group,
                |package| std::cmp::Reverse(package.folder),
                |package| Affinity::of_folder(package.folder),
            )
        });
        Self { packages, by_name }
    }

    /// The folders of all that a package needs, directly or not.
    pub fn of(&self, package: &PackageFolder<'f>) -> Vec<Text> {
        let mut found: Vec<&'f str> = Vec::from_iter(package.module);
        let mut seen = HashSet::from_iter(package.module.into_iter().chain([package.folder]));
        let mut waiting: Vec<&Text> = package.dependencies().collect();
        waiting.extend(
            package
                .module
                .and_then(|module| self.packages.at(module))
                .into_iter()
                .flat_map(PackageFolder::dependencies),
        );
        while let Some(name) = waiting.pop() {
            let namesakes = self.by_name.get(name.as_str()).into_iter();
            let nearest = namesakes
                .flat_map(|group| group.near(|| Affinity::of_folder(package.folder)))
                .map(|(_, other)| *other)
                .max_by_key(|other| path::shared_depth(other.folder, package.folder));
            let library = nearest.or(self.packages.at(name).filter(|_| {
                name.contains('/')
                    || package.stated(|description| &description.language) != Some("python")
            }));
            if let Some(library) =
                library.filter(|library| !library.is_service() && seen.insert(library.folder))
            {
                found.push(library.folder);
                waiting.extend(library.dependencies());
            }
        }
        found.into_iter().map(Text::from).collect()
    }
}
