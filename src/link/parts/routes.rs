//! Where each gateway sends a request.

use foldhash::{HashMap, HashSet};

use crate::facts::UNKNOWN_PART;
use crate::link::connection::{Connection, HttpRequest, Traffic};
use crate::link::system::ComponentId;
use crate::link::url;
use crate::text::{self, Text};

/// Where a route leads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Way<'a> {
    target: ComponentId,
    /// What takes the place of the prefix.
    rewrite: Option<&'a Text>,
}

/// The routes with one prefix, and those with longer ones by their next segment.
#[derive(Default)]
struct RouteBranch<'a> {
    ways: Vec<Way<'a>>,
    longer: HashMap<Text, usize>,
}

/// The routes of all gateways, as one tree of prefixes for each.
#[derive(Default)]
pub struct Routes<'a> {
    branches: Vec<RouteBranch<'a>>,
    roots: HashMap<ComponentId, usize>,
}

impl<'a> Routes<'a> {
    pub fn new(connections: &'a [Connection]) -> Self {
        let mut routes = Self::default();
        let mut seen = HashSet::default();
        for route in connections {
            let Traffic::Route { prefix, rewrite } = &route.evidence.traffic else {
                continue;
            };
            let way = Way {
                target: route.target,
                rewrite: rewrite.as_ref(),
            };
            let start = fixed_start(prefix.as_deref());
            if seen.insert((route.source, start, way)) {
                routes.ways_at(route.source, start).push(way);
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

    /// With the number of segments in the prefix.
    fn longest_match(&self, gateway: ComponentId, path: &str) -> Option<(usize, &[Way<'a>])> {
        let mut segments = url::segments(path).map(|own| own.trim_end_matches(UNKNOWN_PART));
        let root = &self.branches[*self.roots.get(&gateway)?];
        let on_the_way = std::iter::successors(Some(root), |branch| {
            let next = branch.longer.get(&text::lowered(segments.next()?))?;
            Some(&self.branches[*next])
        });
        let matches = on_the_way.map(|branch| &branch.ways[..]).enumerate();
        matches.filter(|(_, ways)| !ways.is_empty()).last()
    }

    fn ways_at(&mut self, gateway: ComponentId, prefix: &str) -> &mut Vec<Way<'a>> {
        let mut at = *self.roots.entry(gateway).or_insert(self.branches.len());
        for segment in url::segments(prefix) {
            self.grow_to(at);
            let new = self.branches.len();
            let longer = &mut self.branches[at].longer;
            at = *longer.entry(text::lowered(segment)).or_insert(new);
        }
        self.grow_to(at);
        &mut self.branches[at].ways
    }

    fn grow_to(&mut self, position: usize) {
        if position == self.branches.len() {
            self.branches.push(RouteBranch::default());
        }
    }
}

/// A route's prefix up to its first wildcard or group.
pub fn fixed_start(prefix: Option<&str>) -> &str {
    prefix
        .unwrap_or_default()
        .trim_start_matches('^')
        .split(['*', '(', '?', '{', '$', '['])
        .next()
        .unwrap_or_default()
        .trim_end_matches('.')
}
