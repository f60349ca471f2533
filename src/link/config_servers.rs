//! Whom the files of a config server are for, where a repository has several such servers.

use foldhash::{HashMap, HashSet};

use super::homes::{ComponentId, Homes};
use crate::text::{Text, path};

/// The folders of the programs that hold settings for all their clients.
#[derive(Clone, Default)]
pub struct ConfigServers {
    folders: HashSet<Text>,
    /// For each component, the nearest folder above its own that has any of them.
    reaches: HashMap<ComponentId, Text>,
}

impl ConfigServers {
    /// `served_files` are those that speak to all of a server's clients.
    pub fn new<'a>(served_files: impl Iterator<Item = &'a str>, homes: &Homes) -> Self {
        let served = served_files.filter_map(|file| homes.folder_of(file));
        let folders: HashSet<Text> = served.map(Text::from).collect();
        if folders.len() < 2 {
            return Self::default();
        }
        let above: HashSet<&str> = folders
            .iter()
            .flat_map(|own| path::ancestors(own))
            .collect();
        let mut reaches = HashMap::default();
        let mut by_folder = Vec::from_iter(&homes.by_folder);
        by_folder.sort_unstable_by_key(|(folder, _)| *folder);
        for (folder, home) in by_folder {
            if let Some(reach) = path::ancestors(folder).find(|own| above.contains(own)) {
                reaches.extend(home.residents.iter().map(|&id| (id, Text::from(reach))));
            }
        }
        Self { folders, reaches }
    }

    /// Leaves out those who have a nearer server than the one that holds the file.
    pub fn keep_clients(&self, clients: &mut Vec<ComponentId>, file: &str, homes: &Homes) {
        let server = homes.folder_of(file);
        if let Some(server) = server.filter(|own| self.folders.contains(*own)) {
            let reach_of = |id: &ComponentId| self.reaches.get(id);
            clients.retain(|id| reach_of(id).is_none_or(|reach| path::is_within(server, reach)));
        }
    }
}
