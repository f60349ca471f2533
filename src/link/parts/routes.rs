//! Matches a request against a gateway's routes by longest prefix, and applies their rewrites.

use foldhash::HashMap;

use crate::facts::UNKNOWN_PART;
use crate::link::connection::{Connection, HttpRequest, Traffic};
use crate::link::system::ComponentId;
use crate::link::url;
use crate::text::{self, Text};

/// Of a gateway's routes with one prefix, so many are tried.
const MAX_ROUTES: usize = 32;

/// Where a route leads.
#[derive(PartialEq)]
struct Way<'a> {
    target: ComponentId,
    /// What takes the place of the prefix.
    rewrite: Option<&'a Text>,
}

/// The routes with one prefix, and those with longer ones by their next segment.
#[derive(Default)]
struct TrieNode<'a> {
    ways: Vec<Way<'a>>,
    children: HashMap<Text, usize>,
}

/// The routes of all gateways, as one tree of prefixes for each.
#[derive(Default)]
pub struct Routes<'a> {
    nodes: Vec<TrieNode<'a>>,
    roots: HashMap<ComponentId, usize>,
}

impl<'a> Routes<'a> {
    pub fn new(connections: &'a [Connection]) -> Self {
        let mut routes = Self::default();
        for route in connections {
            let Traffic::Route { prefix, rewrite } = &route.evidence.traffic else {
                continue;
            };
            let way = Way {
                target: route.target,
                rewrite: rewrite.as_ref(),
            };
            let ways = routes.ways_at(route.source, literal_prefix(prefix.as_deref()));
            if ways.len() < MAX_ROUTES && !ways.contains(&way) {
                ways.push(way);
            }
        }
        routes
    }

    /// Where a gateway sends a request, and as what: by the routes with the longest prefix.
    pub fn onward(
        &self,
        gateway: ComponentId,
        request: &HttpRequest,
    ) -> Vec<(ComponentId, HttpRequest)> {
        let Some((length, ways)) = self.longest_match(gateway, &request.path) else {
            return Vec::new();
        };
        let rest = Vec::from_iter(url::segments(&request.path).skip(length)).join("/");
        let sent = ways.iter().map(|way| {
            let mut request = request.clone();
            if let Some(start) = way.rewrite {
                request.path = format!("{start}/{rest}").into();
            }
            (way.target, request)
        });
        sent.collect()
    }

    /// The routes with the longest matching prefix, and that prefix's length in segments.
    fn longest_match(&self, gateway: ComponentId, path: &str) -> Option<(usize, &[Way<'a>])> {
        let mut segments =
            url::segments(path).map(|segment| segment.trim_end_matches(UNKNOWN_PART));
        let root = &self.nodes[*self.roots.get(&gateway)?];
        let on_the_way = std::iter::successors(Some(root), |node| {
            let next = node.children.get(&text::lowered(segments.next()?))?;
            Some(&self.nodes[*next])
        });
        let matches = on_the_way.map(|node| &node.ways[..]).enumerate();
        matches.filter(|(_, ways)| !ways.is_empty()).last()
    }

    fn ways_at(&mut self, gateway: ComponentId, prefix: &str) -> &mut Vec<Way<'a>> {
        let mut at = *self.roots.entry(gateway).or_insert(self.nodes.len());
        for segment in url::segments(prefix) {
            self.grow_to(at);
            let new = self.nodes.len();
            let children = &mut self.nodes[at].children;
            at = *children.entry(text::lowered(segment)).or_insert(new);
        }
        self.grow_to(at);
        &mut self.nodes[at].ways
    }

    fn grow_to(&mut self, position: usize) {
        if position == self.nodes.len() {
            self.nodes.push(TrieNode::default());
        }
    }
}

/// A route's prefix up to its first wildcard or group.
pub fn literal_prefix(prefix: Option<&str>) -> &str {
    prefix
        .unwrap_or_default()
        .trim_start_matches('^')
        .split(['*', '(', '?', '{', '$', '['])
        .next()
        .unwrap_or_default()
        .trim_end_matches('.')
}
