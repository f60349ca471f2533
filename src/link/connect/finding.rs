//! A reference that has been looked up, and how it becomes connections.

use crate::facts::{How, Product, Strength};
use crate::graph::{Citation, Gap, GapReason};
use crate::link::connection::{Connection, Grounds};
use crate::link::hosts::Resolution;
use crate::link::system::{ComponentId, System};
use crate::problem::Place;
use crate::text;

/// A reference that has been looked up. What it leads to may not be a component yet.
pub struct Finding<'f> {
    pub source: ComponentId,
    pub resolution: Resolution,
    /// What the reference says that its target is.
    pub product: Option<(Product, Strength)>,
    pub grounds: Grounds,
    pub place: &'f Place,
    /// What to record if it leads nowhere.
    pub gap: Option<Gap>,
}

impl<'f> Finding<'f> {
    pub fn new(
        source: ComponentId,
        resolution: Resolution,
        grounds: Grounds,
        place: &'f Place,
    ) -> Self {
        Self {
            source,
            resolution,
            product: None,
            grounds,
            place,
            gap: None,
        }
    }

    pub fn nowhere(source: ComponentId, citation: Citation, place: &'f Place) -> Self {
        Self::new(
            source,
            Resolution::Nothing,
            Grounds::new(How::Needs, citation),
            place,
        )
    }

    pub fn with_gap(self, reference: &str, reason: GapReason) -> Self {
        let gap = Gap {
            reference: text::clean(reference),
            reason,
            citation: self.grounds.citation.clone(),
        };
        Self {
            gap: Some(gap),
            ..self
        }
    }

    pub fn leads_somewhere(&self) -> bool {
        matches!(
            self.resolution,
            Resolution::Declared(_) | Resolution::Undeclared(_)
        )
    }

    pub fn settle(self, system: &mut System<'_>) -> Vec<Connection> {
        let Self {
            source,
            resolution,
            product,
            grounds,
            place,
            gap,
        } = self;
        let targets = match resolution {
            Resolution::Declared(targets) => targets,
            Resolution::Undeclared(mention) => vec![system.mention(&mention, place)],
            Resolution::Doubtful(mention) => Vec::from_iter(system.mentioned(&mention)),
            Resolution::Ambiguous | Resolution::Nothing => Vec::new(),
        };
        if targets.is_empty() {
            system[source].gaps.extend(gap);
        }
        let mut connections = Vec::new();
        for target in targets.into_iter().filter(|target| *target != source) {
            let claim = product
                .clone()
                .map(|(product, strength)| product.claim(strength));
            system[target].claims.extend(claim);
            connections.push(Connection {
                source,
                target,
                grounds: grounds.clone(),
            });
        }
        connections
    }
}
