//! The result of resolving a reference, and how it becomes connections or a gap.

use std::sync::Arc;

use crate::facts::{How, Product, Strength};
use crate::graph::{Citation, Gap, GapReason};
use crate::link::connection::{Connection, Evidence};
use crate::link::hosts::HostMatch;
use crate::link::system::{ComponentId, System};
use crate::problem::Place;
use crate::text;

/// A reference that has been looked up. What it leads to may not be a component yet.
pub struct Finding<'f> {
    pub source: ComponentId,
    pub resolution: HostMatch,
    /// What the reference says that its target is.
    pub product: Option<(Product, Strength)>,
    pub evidence: Arc<Evidence>,
    pub place: &'f Place,
    /// What to record if it leads nowhere.
    pub gap: Option<Gap>,
}

impl<'f> Finding<'f> {
    pub fn new(
        source: ComponentId,
        resolution: HostMatch,
        evidence: Evidence,
        place: &'f Place,
    ) -> Self {
        Self {
            source,
            resolution,
            product: None,
            evidence: evidence.into(),
            place,
            gap: None,
        }
    }

    pub fn nowhere(source: ComponentId, citation: Citation, place: &'f Place) -> Self {
        Self::new(
            source,
            HostMatch::Nothing,
            Evidence::new(How::Needs, citation),
            place,
        )
    }

    pub fn with_gap(self, reference: &str, reason: GapReason) -> Self {
        let gap = Gap {
            reference: text::clean(reference),
            reason,
            citation: self.evidence.citation.clone(),
        };
        Self {
            gap: Some(gap),
            ..self
        }
    }

    pub fn leads_somewhere(&self) -> bool {
        matches!(
            self.resolution,
            HostMatch::Declared(_) | HostMatch::Undeclared(_)
        )
    }

    pub fn settle(&self, system: &mut System<'_>, connections: &mut Vec<Connection>) {
        let mentioned = match &self.resolution {
            HostMatch::Undeclared(mention) => Some(system.mention(mention, self.place)),
            HostMatch::Doubtful(mention) => system.mentioned(mention),
            _ => None,
        };
        let targets = match &self.resolution {
            HostMatch::Declared(targets) => targets,
            _ => mentioned.as_slice(),
        };
        if targets.is_empty() {
            system[self.source].gaps.extend(self.gap.clone());
        }
        for &target in targets.iter().filter(|target| **target != self.source) {
            if let Some((product, strength)) = &self.product {
                system[target].claims.push(product.clone().claim(*strength));
            }
            connections.push(Connection::new(self.source, target, self.evidence.clone()));
        }
    }
}
