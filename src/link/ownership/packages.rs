//! Merges what project files, Dockerfiles and code say about each folder in which something is
//! built.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::facts::{Expr, Language, Nature, Package, Product, Unit, Verb, is_a_browser_framework};
use crate::link::collect::{Collected, Located};
use crate::link::namesakes::{best_by, sole};
use crate::link::source_roots::RunMode;
use crate::link::unify::stem;
use crate::problem::Place;
use crate::text::{self, Text, path};

/// Folders whose programs show, test or build the system, and are no part of it.
const AUXILIARY_FOLDERS: &str = "example examples sample samples docs doc tools tool scripts hack \
    test tests testing e2e benchmark benchmarks fixtures testdata templates template .devcontainer .github";
/// Folder names that say where in a package something is, and not which package it is.
const INNER_FOLDERS: [&str; 5] = ["src", "app", "cmd", "main", "docker"];

const SCRIPT_LANGUAGES: &str = "javascript typescript python";

/// One folder that has a project file or a Dockerfile, or in which a Go program starts.
pub struct PackageFolder<'f> {
    pub folder: &'f str,
    pub nature: Nature,
    pub has_image: bool,
    /// Its project file, or else whatever makes it a package.
    pub place: &'f Place,
    descriptions: Vec<Located<'f, Package>>,
    /// The names of the other Go modules of the project that its code imports.
    imported: BTreeSet<&'f Text>,
    /// The Go module or the project in which it is one program of several.
    pub module: Option<&'f str>,
    /// It answers requests or consumes messages.
    serves: bool,
    calls: bool,
    /// Another package needs it.
    is_needed: bool,
    /// The names under which it registers itself.
    pub registered: Vec<Text>,
    /// The product that its code makes it, such as `eureka`.
    pub product: Option<Text>,
}

impl<'f> PackageFolder<'f> {
    fn new(folder: &'f str, place: &'f Place) -> Self {
        Self {
            folder,
            nature: Nature::Described,
            has_image: false,
            place,
            descriptions: Vec::new(),
            imported: BTreeSet::new(),
            module: None,
            serves: false,
            calls: false,
            is_needed: false,
            registered: Vec::new(),
            product: None,
        }
    }

    fn add(&mut self, description: Located<'f, Package>) {
        self.has_image |= description.nature == Nature::Image;
        // A workspace of scripts says nothing of the back end that lies beside it.
        let is_outranked = |scripts: &Package, other: &Package| {
            let is_back_end = !is_script(other) && other.nature >= Nature::Library;
            scripts.nature == Nature::NoService && is_script(scripts) && is_back_end
        };
        self.descriptions.push(description);
        let all = &self.descriptions;
        let deciding = all
            .iter()
            .filter(|file| !all.iter().any(|other| is_outranked(file, other)));
        if let Some(highest) = deciding.rev().max_by_key(|file| file.nature) {
            (self.nature, self.place) = (highest.nature, highest.place);
        }
        self.descriptions.sort_by_key(|description| {
            let is_back_end = description.nature >= Nature::Library && !is_script(description);
            std::cmp::Reverse((is_back_end, description.nature))
        });
    }

    /// A field's value from the highest-ranking of its files that sets it.
    pub fn stated(&self, field: fn(&Package) -> &Option<Text>) -> Option<&'f str> {
        self.descriptions
            .iter()
            .find_map(|description| field(description.fact).as_deref())
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &'f Text> {
        self.descriptions
            .iter()
            .flat_map(|description| &description.fact.dependencies)
            .chain(self.imported.iter().copied())
    }

    pub fn images(&self) -> impl Iterator<Item = &'f Text> {
        self.descriptions
            .iter()
            .flat_map(|description| &description.fact.images)
    }

    /// The names of the processes that do its background work.
    pub fn workers(&self) -> impl Iterator<Item = &'f Text> {
        let processes = self
            .descriptions
            .iter()
            .flat_map(|description| &description.fact.processes);
        processes.filter(|name| RunMode::by_name(name) == Some(RunMode::Working))
    }

    /// Whether it is a program that answers requests, and is no front end.
    pub fn is_a_back_end(&self) -> bool {
        self.has_project_file() && self.is_service() && self.serves && !self.is_for_browsers()
    }

    pub fn is_for_browsers(&self) -> bool {
        self.stated(|description| &description.framework)
            .is_some_and(is_a_browser_framework)
    }

    pub fn has_project_file(&self) -> bool {
        self.nature >= Nature::Library
    }

    /// Whether a file says what it is called and what it needs. A folder with a Go command has none.
    pub fn has_manifest(&self) -> bool {
        self.descriptions.iter().any(|description| {
            description.nature >= Nature::Library && description.language.is_some()
        })
    }

    /// Whether it has a back end in another language than its `package.json`.
    pub fn has_scripts_only_for_browsers(&self) -> bool {
        let mut languages = self
            .descriptions
            .iter()
            .filter(|description| description.language.is_some());
        languages
            .next()
            .is_some_and(|first| first.nature >= Nature::Library && !is_script(first))
    }

    /// Whether it only adds to the image of a database or a broker.
    pub fn is_a_store(&self) -> bool {
        let base = self.stated(|description| &description.base_image);
        !self.has_project_file() && base.and_then(Product::by_image).is_some()
    }

    /// Whether it can be a workload's program.
    pub fn can_run(&self) -> bool {
        self.has_image || matches!(self.nature, Nature::Program | Nature::Service)
    }

    /// Whether it is a service even though no deployment names it.
    pub fn is_service(&self) -> bool {
        let is_in_a_browser =
            self.calls && self.stated(|description| &description.framework).is_some();
        let acts_as_service = match self.nature {
            Nature::Service => true,
            Nature::Program => {
                self.has_image || !self.is_needed && (self.serves || is_in_a_browser)
            }
            Nature::Library | Nature::Image => self.has_image && self.serves,
            Nature::Described | Nature::NoService => false,
        };
        acts_as_service && !is_auxiliary(self.folder)
    }

    /// What its node is called if nothing else names it.
    pub fn name(&self) -> Text {
        let names = [
            self.folder_name(),
            self.registered.first().map(Text::as_str),
            self.short_name(),
        ];
        names.into_iter().flatten().next().unwrap_or("app").into()
    }

    /// Every name that may refer to it, the preferred one first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let registered = self.registered.iter().map(Text::as_str);
        self.folder_name()
            .into_iter()
            .chain(registered)
            .chain(self.short_name())
    }

    fn folder_name(&self) -> Option<&'f str> {
        path::parts(self.folder).rfind(|part| *part != ".." && !INNER_FOLDERS.contains(part))
    }

    /// Its name without a scope, a group or a host.
    fn short_name(&self) -> Option<&'f str> {
        self.stated(|description| &description.name)?
            .rsplit(['/', ':'])
            .find(|part| !is_a_major_version(part))
    }
}

fn is_script(description: &Package) -> bool {
    matches!(
        description.language.as_deref(),
        None | Some("javascript" | "typescript")
    )
}

pub fn is_auxiliary(folder: &str) -> bool {
    path::parts(folder).any(|part| text::is_among_in_any_case(part, AUXILIARY_FOLDERS))
}

/// All packages, by their folders.
pub struct Packages<'f> {
    by_folder: BTreeMap<&'f str, PackageFolder<'f>>,
    /// The first sentence of each README that lies in no package's own folder.
    purposes: HashMap<&'f str, &'f str>,
    /// What each Dockerfile copies.
    copied: HashMap<&'f str, &'f [Text]>,
}

impl<'f> Packages<'f> {
    pub fn new(facts: &Collected<'f>) -> Self {
        let mut by_folder = BTreeMap::new();
        for &description in &facts.packages {
            let folder = description.fact.folder.as_str();
            by_folder
                .entry(folder)
                .or_insert(PackageFolder::new(folder, description.place))
                .add(description);
        }
        let described = by_folder.extract_if(.., |_, package: &mut PackageFolder<'f>| {
            package.nature == Nature::Described
        });
        let purposes = described
            .filter_map(|(folder, package)| {
                Some((folder, package.stated(|description| &description.purpose)?))
            })
            .collect();
        let images = facts
            .packages
            .iter()
            .filter(|package| !package.copied.is_empty());
        let copied = images.map(|package| (&*package.place.file, package.fact.copied.as_slice()));
        let mut packages = Self {
            by_folder,
            purposes,
            copied: copied.collect(),
        };
        packages.note_imports(facts);
        packages.add_entries(facts);
        packages.note_apps(facts);
        packages.note_effects(facts);
        packages.mark_needed();
        packages.note_inner_images();
        packages
    }

    pub fn iter(&self) -> impl Iterator<Item = &PackageFolder<'f>> {
        self.by_folder.values()
    }

    pub fn at(&self, folder: &str) -> Option<&PackageFolder<'f>> {
        self.by_folder.get(folder)
    }

    /// Those that lie below a folder.
    pub fn below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a PackageFolder<'f>> {
        let start = if folder == "." { "" } else { folder };
        let after = self
            .by_folder
            .range::<str, _>((std::ops::Bound::Included(start), std::ops::Bound::Unbounded));
        let near = after
            .take_while(move |(candidate, _)| candidate.starts_with(start))
            .map(|(_, package)| package);
        near.filter(move |package| {
            package.folder != folder && path::is_within(package.folder, folder)
        })
    }

    /// The one program that a Dockerfile copies, or copies files of, from the folder of a build.
    pub fn copied_by(&self, dockerfile: &str, build: &str) -> Option<&PackageFolder<'f>> {
        let copied = self.copied.get(dockerfile)?.iter();
        let sources = Vec::from_iter(copied.map(|source| path::join(build, source)));
        // Beside a copy of everything, a folder of a package's data does not say what is built.
        let copies_all = sources.iter().any(|source| source == build);
        let packages = sources.iter().filter_map(|source| {
            let is_telling = !copies_all || !path::extension(source).is_empty();
            let around = || self.at(path::folder(source)).filter(|_| is_telling);
            self.at(source).or_else(around)
        });
        let programs = packages.filter(|package| package.has_project_file() && package.can_run());
        // An image with a back end and its browser app runs the back end.
        let programs = best_by(Vec::from_iter(programs), |package| package.is_a_back_end());
        self.at(sole(programs.into_iter().map(|package| package.folder))?)
    }

    /// What the project in a folder may call itself: the parts of its name, and the first words of
    /// its purpose.
    pub fn words_of(&self, folder: &str) -> Vec<Text> {
        let descriptions = self
            .at(folder)
            .into_iter()
            .flat_map(|package| &package.descriptions);
        let names = descriptions.filter_map(|description| description.name.as_deref());
        let purpose = self
            .purpose_of(folder)
            .into_iter()
            .flat_map(|purpose| purpose.split(' ').take(2));
        names
            .flat_map(|name| name.split(['/', ':']))
            .chain(purpose)
            .map(text::squashed)
            .collect()
    }

    pub fn purpose_of(&self, folder: &str) -> Option<&'f str> {
        let stated = self
            .at(folder)
            .and_then(|package| package.stated(|description| &description.purpose));
        stated.or(self.purposes.get(folder).copied())
    }

    /// In a Go workspace, a module can import another without requiring it.
    fn note_imports(&mut self, facts: &Collected<'f>) {
        let modules = facts
            .packages
            .iter()
            .filter(|package| package.language.as_deref() == Some("go"));
        let names = modules.filter_map(|package| package.fact.name.as_ref());
        let names: HashMap<&str, &'f Text> = names.map(|name| (name.as_str(), name)).collect();
        if names.len() < 2 {
            return;
        }
        let in_go = facts
            .code
            .par_iter()
            .filter(|file| file.language == Language::Go);
        let imports = in_go.flat_map_iter(|file| {
            let modules = file
                .summary
                .imports()
                .filter_map(|import| path::ancestors(import).find_map(|start| names.get(start)));
            modules.map(|&module| (&file.places.file, module))
        });
        for (place, module) in imports.collect::<Vec<_>>() {
            if let Some(package) = self.package_containing(place)
                && package.stated(|description| &description.name) != Some(module)
            {
                package.imported.insert(module);
            }
        }
    }

    /// A module with one entry is that program. With several, it is their library.
    fn add_entries(&mut self, facts: &Collected<'f>) {
        let mut entries: BTreeMap<&'f str, Vec<&'f Place>> = BTreeMap::new();
        for module in facts.code.iter().filter(|file| file.is_entry) {
            let folder = path::folder(module.path());
            let is_of_its_language = |package: &&PackageFolder<'f>| {
                package.stated(|description| &description.language) == Some("go")
            };
            let root =
                path::ancestors(folder).find_map(|above| self.at(above).filter(is_of_its_language));
            if let Some(root) = root
                .filter(|root| !is_auxiliary(folder.strip_prefix(root.folder).unwrap_or(folder)))
            {
                entries
                    .entry(root.folder)
                    .or_default()
                    .push(&module.places.file);
            }
        }
        let mut images = facts
            .declarations
            .iter()
            .map(|declaration| declaration.image.as_deref());
        let deploys_programs = images.any(|image| !image.is_some_and(Product::is_off_the_shelf));
        for (root, places) in entries {
            let has_entry_of_its_own = places.iter().any(|place| path::folder(&place.file) == root);
            if let Some(module) = self
                .by_folder
                .get_mut(root)
                .filter(|_| places.len() > 1 && !has_entry_of_its_own)
            {
                module.nature = Nature::NoService;
            }
            let folders = program_folders(root, &places);
            for (place, folder) in places.iter().zip(folders) {
                let package = self
                    .by_folder
                    .entry(folder)
                    .or_insert(PackageFolder::new(folder, place));
                package.nature = package.nature.max(Nature::Program);
                package.module = Some(root).filter(|_| places.len() > 1);
                // Its routes are most likely in the module's other folders.
                package.serves |= places.len() > 1 && !deploys_programs;
            }
        }
    }

    /// Scripts with a Dockerfile and no project file are an app of the project around them, and
    /// import its other code.
    fn note_apps(&mut self, facts: &Collected<'f>) {
        if self.iter().all(|package| package.nature != Nature::Image) {
            return;
        }
        let scripts = facts
            .code
            .par_iter()
            .filter(|file| matches!(file.language, Language::JavaScript | Language::Python));
        let holders = scripts.filter_map(|script| {
            path::ancestors(path::folder(script.path())).find_map(|above| self.at(above))
        });
        let apps = holders
            .filter(|package| package.nature == Nature::Image)
            .map(|package| package.folder);
        let mut by_project: BTreeMap<&'f str, BTreeSet<&'f str>> = BTreeMap::new();
        for app in apps.collect::<BTreeSet<_>>() {
            let mut around = path::ancestors(app).filter_map(|above| self.at(above));
            let project = around.find(|package| package.has_project_file());
            let language =
                project.and_then(|package| package.stated(|description| &description.language));
            if let Some(project) = project
                && language
                    .is_some_and(|language| text::is_among_in_any_case(language, SCRIPT_LANGUAGES))
            {
                by_project.entry(project.folder).or_default().insert(app);
            }
        }
        for (project, apps) in by_project.into_iter().filter(|(_, apps)| apps.len() > 1) {
            self.by_folder
                .entry(project)
                .and_modify(|package| package.is_needed = true);
            for app in apps {
                self.by_folder
                    .entry(app)
                    .and_modify(|package| package.module = Some(project));
            }
        }
    }

    /// A Dockerfile in a folder such as `src/main/docker` is that of the package around it.
    fn note_inner_images(&mut self) {
        let images = self
            .iter()
            .filter(|package| package.nature == Nature::Image);
        let around = images.filter_map(|image| {
            path::ancestors(image.folder).find(|above| !INNER_FOLDERS.contains(&path::name(above)))
        });
        for folder in around.filter(|folder| *folder != ".").collect::<Vec<_>>() {
            if let Some(package) = self.by_folder.get_mut(folder) {
                package.has_image = true;
            }
        }
    }

    fn mark_needed(&mut self) {
        let users = self
            .iter()
            .filter(|package| package.nature != Nature::NoService);
        let needed: HashSet<&str> = users
            .flat_map(PackageFolder::dependencies)
            .map(Text::as_str)
            .collect();
        for package in self.by_folder.values_mut() {
            package.is_needed |= package.folder.contains('/') && needed.contains(package.folder)
                || package
                    .stated(|description| &description.name)
                    .is_some_and(|name| needed.contains(name));
        }
    }

    /// The stems of the names that exactly one program has, each with that program's folder. A
    /// folder with only a Dockerfile counts where no project has the name.
    pub fn sole_programs(&self) -> HashMap<Text, &'f str> {
        let mut namesakes: HashMap<Text, Vec<&PackageFolder<'f>>> = HashMap::default();
        for package in self
            .iter()
            .filter(|package| package.can_run() && !is_auxiliary(package.folder))
        {
            namesakes
                .entry(stem(&package.name()))
                .or_default()
                .push(package);
        }
        let sole = namesakes.into_iter().filter_map(|(name, packages)| {
            match best_by(packages, |package| package.has_project_file())[..] {
                [only] => Some((name, only.folder)),
                _ => None,
            }
        });
        sole.collect()
    }

    fn note_effects(&mut self, facts: &Collected<'f>) {
        for file in facts.code.iter().filter(|file| file.serves || file.calls) {
            if let Some(package) = self.package_containing(&file.places.file) {
                package.serves |= file.serves;
                package.calls |= file.calls;
            }
        }
        for stated in facts
            .stated_effects
            .iter()
            .filter(|stated| stated.by == Unit::Owner)
        {
            let Some(package) = self.package_containing(stated.place) else {
                continue;
            };
            package.serves |= stated.verb.shows_a_server();
            match stated.verb {
                Verb::Is => package.product = written(&stated.target),
                Verb::Calls => package.calls = true,
                Verb::Registers => package.registered.extend(written(&stated.target)),
                _ => {}
            }
        }
        for forward in facts
            .forwards
            .iter()
            .filter(|forward| forward.by == Unit::Owner)
        {
            if let Some(package) = self.package_containing(forward.place) {
                package.serves = true;
            }
        }
    }

    fn package_containing(&mut self, place: &Place) -> Option<&mut PackageFolder<'f>> {
        let folder = path::ancestors(path::folder(&place.file))
            .find(|above| self.by_folder.contains_key(above))?;
        self.by_folder.get_mut(folder)
    }
}

/// The folder of the program that starts at each of a module's entries. In `shop/cmd/server`, it is
/// `shop`, if that has no other program.
fn program_folders<'f>(module: &'f str, entries: &[&'f Place]) -> Vec<&'f str> {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for folder in entries
        .iter()
        .flat_map(|entry| path::ancestors(&entry.file))
    {
        *counts.entry(folder).or_default() += 1;
    }
    let folder_of = |entry: &&'f Place| {
        let folder = path::folder(&entry.file);
        let around = folder_above_cmd(folder).filter(|above| counts.get(above) == Some(&1));
        match entries.len() {
            1 => module,
            _ => around.unwrap_or(folder),
        }
    };
    entries.iter().map(folder_of).collect()
}

/// The folder above `cmd`, unless what lies in that has a name of its own.
fn folder_above_cmd(folder: &str) -> Option<&str> {
    let commands = path::ancestors(folder)
        .take(2)
        .find(|ancestor| path::name(ancestor) == "cmd")?;
    let around = path::folder(commands);
    let name = path::name(folder);
    let is_nameless = INNER_FOLDERS.contains(&name) || name == "server";
    (is_nameless || stem(name) == stem(path::name(around))).then_some(around)
}

/// A name as it is written out, or as its default is.
pub fn written(name: &Expr) -> Option<Text> {
    match name {
        Expr::Setting { default, .. } => written(default.as_deref()?),
        _ if name.is_unknown() => None,
        _ => name
            .as_text()
            .filter(|name| !name.is_empty())
            .map(Text::from),
    }
}

/// As the path of a Go module may end in.
fn is_a_major_version(part: &str) -> bool {
    part.strip_prefix('v')
        .is_some_and(|number| number.parse::<u8>().is_ok())
}
