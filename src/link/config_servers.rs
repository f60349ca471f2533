//! Decides which clients a config server's files apply to, where a repository has several servers.

use foldhash::{HashMap, HashSet};

use super::source_roots::{ComponentId, SourceRoots};
use crate::text::{Text, path};

/// The folders of the programs that hold settings for all their clients.
#[derive(Clone, Default)]
pub struct ConfigServers {
    folders: HashSet<Text>,
    /// For each component, the nearest folder at or above its own that contains a config server.
    scopes: HashMap<ComponentId, Text>,
    /// The members of each audience, grouped by their entry in `scopes`.
    members: HashMap<(Audience, Option<Text>), Vec<ComponentId>>,
}

/// The clients that a config server's file applies to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Audience {
    AllClients,
    /// The clients of this name, which is stored without case and punctuation.
    Called(Text),
}

impl ConfigServers {
    /// `served_files` are the files that apply to all of a server's clients.
    pub fn new<'a>(
        served_files: impl Iterator<Item = &'a str>,
        source_roots: &SourceRoots,
    ) -> Self {
        let served = served_files.filter_map(|file| source_roots.folder_of(file));
        let folders: HashSet<Text> = served.map(Text::from).collect();
        if folders.len() < 2 {
            return Self::default();
        }
        let above: HashSet<&str> = folders
            .iter()
            .flat_map(|folder| path::ancestors(folder))
            .collect();
        let mut scopes = HashMap::default();
        let mut by_folder = Vec::from_iter(&source_roots.by_folder);
        by_folder.sort_unstable_by_key(|(folder, _)| *folder);
        for (folder, root) in by_folder {
            if let Some(scope) = path::ancestors(folder).find(|ancestor| above.contains(ancestor)) {
                scopes.extend(root.owners.iter().map(|&id| (id, Text::from(scope))));
            }
        }
        Self {
            folders,
            scopes,
            members: HashMap::default(),
        }
    }

    pub fn add_members(&mut self, audience: &Audience, members: &[ComponentId]) {
        if self.folders.is_empty() {
            return;
        }
        for id in members {
            let key = (audience.clone(), self.scopes.get(id).cloned());
            self.members.entry(key).or_default().push(*id);
        }
    }

    /// The members of an audience that have no nearer server than the one that holds the file.
    /// `None` unless the file belongs to one of several servers.
    pub fn served(
        &self,
        audience: &Audience,
        file: &str,
        source_roots: &SourceRoots,
    ) -> Option<Vec<ComponentId>> {
        let server = source_roots
            .folder_of(file)
            .filter(|folder| self.folders.contains(*folder))?;
        let scopes = path::ancestors(server).map(|ancestor| Some(Text::from(ancestor)));
        let members = scopes
            .chain([None])
            .filter_map(|scope| self.members.get(&(audience.clone(), scope)));
        let mut served = Vec::from_iter(members.flatten().copied());
        served.sort_unstable();
        Some(served)
    }
}
