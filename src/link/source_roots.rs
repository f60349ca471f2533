//! Maps each file to the components that own it, and each component to its folders of code.

use foldhash::HashMap;

use crate::text::{self, Text, path};

/// Words in the names of containers that do a code base's background work.
const WORKER_WORDS: &str = "worker workers consumer consumers celery celeryworker sidekiq queue \
    processor subscriber listener horizon";
/// Words in the names of containers that run a command, and neither serve nor consume.
const COMMAND_WORDS: &str = "beat celerybeat cron scheduler migrate migrator migration migrations \
    init initializer seed setup cleanup flower test tests";

/// A component's position in the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub usize);

/// A folder of source files. A file belongs to the nearest such folder above it.
#[derive(Clone, Default)]
pub struct SourceRoot {
    /// The components that are built from it.
    pub owners: Vec<ComponentId>,
    /// The components that have it as a library, and take on what it needs.
    pub dependents: Vec<ComponentId>,
}

/// The tables that map a file to its components.
#[derive(Clone, Default)]
pub struct SourceRoots {
    pub by_folder: HashMap<Text, SourceRoot>,
    /// The files and folders that components are given at run time.
    pub mounts: HashMap<Text, Vec<ComponentId>>,
}

impl SourceRoots {
    pub fn folder_of<'p>(&self, file: &'p str) -> Option<&'p str> {
        self.around(path::folder(file))
    }

    /// The source root that a folder is, or lies in.
    pub fn around<'p>(&self, folder: &'p str) -> Option<&'p str> {
        path::ancestors(folder).find(|folder| self.by_folder.contains_key(*folder))
    }

    pub fn root_of(&self, file: &str) -> Option<&SourceRoot> {
        self.by_folder.get(self.folder_of(file)?)
    }

    /// Ranks the copies of a contract for a component: its own first, and then one that no
    /// component owns.
    pub fn nearness(&self, user: ComponentId, file: &str) -> (bool, bool) {
        let owners = self.owners_of(file);
        (owners.contains(&user), owners.is_empty())
    }

    /// The components that a settings file applies to: those that mount it or are built from its
    /// folder.
    pub fn owners_of(&self, file: &str) -> &[ComponentId] {
        let nearest = path::ancestors(file).find_map(|above| {
            let root = self.by_folder.get(above).map(|root| &root.owners);
            let mounted = self.mounts.get(above).filter(|_| above != ".");
            root.filter(|owners| !owners.is_empty())
                .or(mounted)
                .or(root)
        });
        nearest.map_or(&[], Vec::as_slice)
    }
}

/// Where a component's code is.
#[derive(Clone, Default)]
pub struct CodeRoots {
    pub folders: Vec<Text>,
    /// Library folders, of which it runs only the code that its own code reaches.
    pub libraries: Vec<Text>,
    /// The libraries that no other code base uses, all of whose code counts as its own.
    pub layers: Vec<Text>,
    /// The file, without its extension, that is its own in a folder that it shares.
    pub entry: Option<Text>,
    pub mode: RunMode,
    /// Its back end is in another language than JavaScript.
    pub has_scripts_only_for_browsers: bool,
}

/// Which part of a code base a component runs, where several run the same one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum RunMode {
    #[default]
    Everything,
    /// All but the consumers.
    Serving,
    /// All but the endpoints.
    Working,
    /// A command of its own, such as a migration, of which the code as a whole says nothing.
    Command,
}

impl RunMode {
    /// The mode that a container's name shows, if it shows one.
    pub fn by_name(name: &str) -> Option<Self> {
        // `.test` ends a host name that is kept for local use.
        let words = text::words(name.strip_suffix(".test").unwrap_or(name));
        if words
            .iter()
            .any(|word| text::is_among_in_any_case(word, COMMAND_WORDS))
        {
            return Some(Self::Command);
        }
        let is_worker = words
            .iter()
            .any(|word| text::is_among_in_any_case(word, WORKER_WORDS));
        is_worker.then_some(Self::Working)
    }
}
