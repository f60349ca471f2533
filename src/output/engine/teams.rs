//! The diagrams of the teams, each made again only when something that it shows has changed.

use foldhash::HashMap;
use rayon::prelude::*;

use super::maker::{FiledTeams, Maker};
use crate::budget::FittedPage;
use crate::problem::Result;
use crate::select::{Digests, GraphChanges, Reads};
use crate::text::Text;

/// By stem.
#[derive(Default)]
pub struct TeamDiagrams(HashMap<String, TeamDiagram>);

/// One team's pages, and what they were made from.
struct TeamDiagram {
    member_ids: Vec<Text>,
    reads: Reads,
    pages: Result<Vec<FittedPage>>,
}

impl TeamDiagrams {
    /// Gives the pages of each team in turn.
    pub fn update(
        &mut self,
        maker: &Maker<'_>,
        FiledTeams { teams, stems }: &FiledTeams<'_>,
        digests: &Digests,
        changes: &GraphChanges,
    ) -> Vec<Result<Vec<FittedPage>>> {
        let made = teams.par_iter().zip(stems).filter_map(|(team, stem)| {
            let members = team.members.iter();
            let member_ids = members.map(|&ix| maker.graph.node(ix).id.clone()).collect();
            let old = self.0.get(stem);
            if old.is_some_and(|old| old.member_ids == member_ids && !changes.touch(&old.reads)) {
                return None;
            }
            let (pages, reader) = maker.team_diagram(team, stem);
            let diagram = TeamDiagram {
                member_ids,
                reads: digests.reads_of(reader),
                pages,
            };
            Some((stem.clone(), diagram))
        });
        let made: Vec<(String, TeamDiagram)> = made.collect();
        self.0.retain(|stem, _| stems.contains(stem));
        self.0.extend(made);
        let diagrams = stems.iter().filter_map(|stem| self.0.get(stem));
        diagrams.map(|diagram| diagram.pages.clone()).collect()
    }
}
