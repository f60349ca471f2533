//! The passes that take most of the time, whose results outlast a save: how the system is laid
//! out, and what each component does by itself.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::collect::Collected;
use super::connect::{self, Finder, Lookups};
use super::connection::Connection;
use super::evaluate::{CodeFiles, CodeShelf, Conduct, Workbench};
use super::parts::{self, Parts, RpcContracts, Served, Survey};
use super::system::{ComponentId, System};
use super::{classify, cloud, judge, own, unify};
use crate::facts::{Declaration, Facts, KindClaim};
use crate::problem::Problem;

/// With more edited components than this, it pays to lay the groundwork anew.
const MOST_REVISED: usize = 50;

/// All that a groundwork borrows from.
pub struct Material {
    pub sources: Vec<Arc<Facts>>,
    /// For the services that no file declares.
    undeployed: OnceLock<Vec<Declaration>>,
}

impl Material {
    pub fn new(sources: &[Arc<Facts>]) -> Self {
        Self {
            sources: sources.to_vec(),
            undeployed: OnceLock::new(),
        }
    }
}

/// The system before its components are connected, with a study of each.
pub struct Groundwork<'f> {
    pub warnings: Vec<Problem>,
    system: System<'f>,
    files: CodeFiles<'f>,
    workbench: Workbench<'f>,
    finder: Finder<'f>,
    contracts: RpcContracts,
    studies: Vec<Study<'f>>,
}

/// What follows from one component's own settings and code.
pub struct Study<'f> {
    conduct: Conduct<'f>,
    lookups: Lookups<'f>,
    served: Vec<Served>,
}

/// New studies of the components whose code was edited after the groundwork was laid.
pub type Revision<'f> = HashMap<ComponentId, Study<'f>>;

impl<'f> Groundwork<'f> {
    pub fn new(material: &'f Material) -> Self {
        let facts = Collected::from(&material.sources[..]);
        let mut warnings = Vec::new();
        let packages = own::Packages::new(&facts);
        let mut system = unify::unify(&facts, packages.sole_programs(), &mut warnings);
        let undeployed = &material.undeployed;
        let undeployed = undeployed.get_or_init(|| own::declarations(&packages));
        own::own(&facts, &packages, undeployed, &mut system);

        let (files, workbench) = rayon::join(
            || CodeFiles::new(&facts, &system.homes),
            || Workbench::new(&facts, &system),
        );
        let ids: Vec<ComponentId> = system.ids().collect();
        let shelf = CodeShelf::new(&files);
        let conducts: Vec<Conduct<'f>> = ids
            .par_iter()
            .map(|&id| workbench.conduct_of(id, &shelf, &system))
            .collect();
        drop(shelf);
        connect::note_conduct(&conducts, &mut system);

        let mut groundwork = Self {
            finder: Finder::new(&facts, &workbench.environments, &system),
            contracts: RpcContracts::new(&facts),
            studies: Vec::new(),
            warnings,
            system,
            files,
            workbench,
        };
        let conducts = ids.into_par_iter().zip(conducts);
        let studies = conducts.map(|(id, conduct)| groundwork.study(id, conduct));
        groundwork.studies = studies.collect();
        groundwork
    }

    /// `edits` are files of code that look the same from outside as those that they replace.
    /// `None` if they change what other components are looked up in, or concern too many.
    pub fn revise(&self, edits: &[&'f Facts]) -> Option<Revision<'f>> {
        let system = &self.system;
        let mut files = self.files.clone();
        let edited_homes: HashSet<&str> = edits
            .iter()
            .filter_map(|facts| files.replace(facts, &system.homes))
            .collect();
        let is_edited = |id: &ComponentId| {
            let mut homes = system[*id].holdings.homes();
            homes.any(|home| edited_homes.contains(home))
        };
        let edited: Vec<ComponentId> = system.ids().filter(is_edited).collect();
        if edited.len() > MOST_REVISED {
            return None;
        }
        let shelf = CodeShelf::new(&files);
        let studies = edited.into_par_iter().map(|id| {
            let conduct = self.workbench.conduct_of(id, &shelf, system);
            let is_alike = connect::look_alike(&conduct, &self.studies[id.0].conduct);
            is_alike.then(|| (id, self.study(id, conduct)))
        });
        studies.collect()
    }

    /// Runs the passes that join the components to each other. `finish` is the last pass.
    pub fn conclude<T>(
        &self,
        revision: &Revision<'f>,
        finish: impl FnOnce(&System<'_>, &[KindClaim], &[Connection], &Parts) -> T,
    ) -> T {
        let mut system = self.system.clone();
        let studies = system.ids().zip(&self.studies);
        let studies = studies.map(|(id, old)| revision.get(&id).unwrap_or(old));
        let studies: Vec<&Study<'f>> = studies.collect();
        let conducts = Vec::from_iter(studies.iter().map(|study| &study.conduct));
        let lookups = Vec::from_iter(studies.iter().map(|study| &study.lookups));
        let served = Vec::from_iter(studies.iter().map(|study| &study.served[..]));

        let connections = connect::connect(&lookups, &conducts, &mut system);
        let kinds = classify::classify(&system, &connections);
        let survey = Survey::new(&system, &kinds, &conducts, &connections);
        let (parts, mut remaining) = parts::find(&self.contracts, &served, &survey, &connections);
        cloud::drop_permissions_meant_for_others(&mut remaining, &system);
        judge::judge(&mut remaining, &parts, &kinds, &system);
        finish(&system, &kinds, &remaining, &parts)
    }

    fn study(&self, id: ComponentId, conduct: Conduct<'f>) -> Study<'f> {
        let environments = &self.workbench.environments;
        Study {
            lookups: self.finder.find(id, &conduct, environments, &self.system),
            served: parts::served_by(&conduct, &self.contracts.routes),
            conduct,
        }
    }
}
