//! What the sections of a subject's page share as they are written.

use crate::graph::{Ix, Node};
use crate::render::out::Out;
use crate::render::style::MarkdownStyle;
use crate::select::{NodeProfile, PageContent, Peer, Rank, Shown};
use crate::text::Text;

/// One rendering of a subject's page. Its sections are in the files beside this one.
pub struct PageWriter<'w, 'a, 'o> {
    pub content: &'a PageContent<'a>,
    pub style: MarkdownStyle,
    pub shown: Shown,
    /// It is the subject's first page, or its only one.
    pub is_first: bool,
    /// It is one page of several.
    pub is_paged: bool,
    /// The families that the page has named so far, each by its members.
    pub named_families: Vec<Vec<Ix>>,
    pub out: &'w mut Out<'o>,
}

impl<'a> PageWriter<'_, 'a, '_> {
    /// Those of the peers that the page has room for.
    pub fn visible(&self, peers: &'a [Peer<'a>]) -> Vec<&'a Peer<'a>> {
        peers
            .iter()
            .filter(|peer| self.shown.has(peer.rank))
            .collect()
    }

    /// A linked node's owner, unless that is the subject's too.
    pub fn other_owner(&self, node: &'a Node) -> Option<&'a str> {
        let is_news = self.style.business_context && node.owner != self.content.subject.node.owner;
        node.owner.as_deref().filter(|_| is_news)
    }

    /// Those of a linked node's gotchas that are to be written.
    pub fn gotchas_of(&self, profile: &NodeProfile<'a>) -> &'a [Text] {
        self.shown_gotchas(profile.gotchas, &profile.who.node.gotchas)
    }

    /// Whether an item of business context, such as a purpose or a note, is to be written.
    pub fn shows_context(&self, rank: Rank) -> bool {
        self.style.business_context && self.shown.has(rank)
    }

    /// Those of a node's gotchas that are to be written. Their ranks start at `first`.
    pub fn shown_gotchas<'g>(&self, first: Rank, gotchas: &'g [Text]) -> &'g [Text] {
        if self.style.business_context {
            self.shown.part(first, gotchas)
        } else {
            &[]
        }
    }
}
