//! The handler of each endpoint and job of a large service, and the tables and topics that it reaches.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::facts::SymbolKind;
use crate::graph::{Basis, Citation, EdgeKind, Handling, MANY_PARTS, Node};
use crate::link::code::{CallEdge, CallEdgeKind, CallGraph};
use crate::link::evaluate::Analysis;
use crate::link::parts::{PartId, PartUse};
use crate::link::passes::LinkedSystem;
use crate::link::resolve::SymbolRef;
use crate::problem::Place;
use crate::text::Text;

/// A line that may use more tables or topics than this, or a call that may run more functions, is
/// generic code, and is not followed.
const FEW: usize = 3;

/// For one component, by the id of the endpoint or the topic.
pub type Handlings<'a> = HashMap<&'a Text, Arc<Handling>>;

/// One service's code, as far as it leads to tables and topics.
struct ReachSearch<'a, 'f> {
    graph: &'a CallGraph<'f>,
    /// For how many endpoints and jobs each symbol is named.
    handlers: HashMap<SymbolRef, usize>,
    effects: HashMap<SymbolRef, Vec<&'a PartUse>>,
    /// The symbols from which a chain of calls reaches one in `effects`.
    leading: HashSet<SymbolRef>,
}

/// By component. `parts` has the node of each part.
pub fn of_components<'a>(
    linked: &LinkedSystem<'_, '_>,
    parts: &'a [Arc<Node>],
) -> Vec<Handlings<'a>> {
    let mut uses = vec![Vec::new(); linked.system.components().len()];
    linked
        .parts
        .uses
        .iter()
        .for_each(|usage| uses[usage.user.0].push(usage));
    let of_each = uses.par_iter().enumerate().map(|(position, uses)| {
        let has_many = HashSet::from_iter(uses.iter().map(|usage| usage.part)).len() > MANY_PARTS;
        let analysis = linked.analyses.get(position).filter(|_| has_many);
        analysis
            .map(|analysis| of_service(uses, analysis, linked, parts))
            .unwrap_or_default()
    });
    of_each.collect()
}

fn of_service<'a>(
    uses: &[&PartUse],
    analysis: &Analysis<'_>,
    linked: &LinkedSystem<'_, '_>,
    parts: &'a [Arc<Node>],
) -> Handlings<'a> {
    let index = linked.call_graph.index;
    let entries = Vec::from_iter(uses.iter().filter_map(|usage| {
        let (handlers, operation) = (
            usage.evidence.handlers.as_ref()?,
            linked.parts.all[usage.part.0].operation(),
        );
        Some((
            usage.part,
            handlers.of_operation(operation, index),
            handlers.named_for(operation, index),
        ))
    }));
    let search = ReachSearch::new(
        linked.call_graph,
        analysis,
        uses,
        entries.iter().flat_map(|(_, running, _)| running),
    );
    let found = entries.par_iter().filter_map(|(part, running, named)| {
        // The function that the fewest routes name is the handler; the others are middleware.
        let handler = *named
            .iter()
            .rev()
            .min_by_key(|symbol| search.handlers.get(symbol))?;
        let (reached, may_reach_more) = search.reached_from(running);
        let reaches = reached
            .into_iter()
            .map(|(kind, part)| (kind.clone(), parts[part.0].id.clone()));
        Some((
            &parts[part.0].id,
            Arc::new(Handling {
                handler: search.cite(handler),
                reaches: reaches.collect(),
                may_reach_more,
            }),
        ))
    });
    found.collect::<Vec<_>>().into_iter().rev().collect()
}

impl<'a, 'f> ReachSearch<'a, 'f> {
    fn new<'s>(
        graph: &'a CallGraph<'f>,
        analysis: &Analysis<'_>,
        uses: &[&'a PartUse],
        handlers: impl Iterator<Item = &'s SymbolRef>,
    ) -> Self {
        let mut search = Self {
            graph,
            handlers: HashMap::default(),
            effects: HashMap::default(),
            leading: HashSet::default(),
        };
        handlers.for_each(|&handler| *search.handlers.entry(handler).or_default() += 1);
        let scopes = HashMap::from_iter(
            analysis
                .effects
                .iter()
                .filter_map(|effect| Some((effect.cite(), effect.scope?))),
        );
        let is_told = |usage: &&&PartUse| {
            matches!(
                usage.kind,
                EdgeKind::Reads | EdgeKind::Writes | EdgeKind::Publishes
            ) && usage.evidence.doubt.is_none()
        };
        let mut seen = HashSet::default();
        for &usage in uses
            .iter()
            .filter(is_told)
            .filter(|usage| seen.insert((&usage.evidence.citation, &usage.kind, usage.part)))
        {
            if let Some(&scope) = scopes.get(&usage.evidence.citation) {
                search.effects.entry(scope).or_default().push(usage);
            }
        }
        let mut waiting = Vec::from_iter(search.effects.keys().copied());
        while let Some(symbol) = waiting.pop() {
            if search.leading.insert(symbol) {
                waiting.extend(
                    graph
                        .edges_to(symbol)
                        .iter()
                        .filter(|edge| search.follows(edge))
                        .map(|edge| edge.from),
                );
            }
        }
        search
    }

    fn follows(&self, edge: &CallEdge) -> bool {
        !edge.is_guess && edge.may_run(self.handlers.contains_key(&edge.to), self.graph.index)
    }

    /// Also tells whether generic code was passed over.
    fn reached_from(&self, handlers: &[SymbolRef]) -> (Vec<(&'a EdgeKind, PartId)>, bool) {
        let mut seen = HashSet::from_iter(handlers.iter().copied());
        let mut waiting = VecDeque::from_iter(handlers.iter().rev().copied());
        let (mut reached, mut has_generic) = (Vec::new(), false);
        while let Some(symbol) = waiting.pop_front() {
            let uses = self.effects.get(&symbol).map_or(&[][..], Vec::as_slice);
            let (kept, is_cut) = specific(uses, |usage| {
                usage
                    .evidence
                    .citation
                    .line()
                    .map(|line| (line, usage.kind.clone()))
            });
            reached.extend(kept.into_iter().map(|usage| (&usage.kind, usage.part)));
            let onward = Vec::from_iter(
                self.graph
                    .edges_from(symbol)
                    .iter()
                    .filter(|edge| self.leading.contains(&edge.to) && self.follows(edge)),
            );
            let (onward, has_dispatch) = specific(&onward, |edge| {
                (edge.kind != CallEdgeKind::Uses).then_some(edge.kind)
            });
            waiting.extend(
                onward
                    .into_iter()
                    .map(|edge| edge.to)
                    .filter(|&callee| seen.insert(callee)),
            );
            has_generic |= is_cut || has_dispatch;
        }
        let mut told = HashSet::default();
        reached.retain(|&one| told.insert(one));
        (reached, has_generic)
    }

    fn cite(&self, handler: SymbolRef) -> Citation {
        let (file, symbol) = (
            self.graph.index.file(handler.file),
            self.graph.index.symbol(handler),
        );
        let line = file
            .spans()
            .get(handler.id.index())
            .map_or(0, |span| span.first);
        let name =
            (symbol.kind != SymbolKind::Closure && symbol.kind != SymbolKind::Module).then(|| {
                let holder = self.graph.index.symbol(self.graph.index.parent(handler));
                let class = holder.kind.is_type().then(|| format!("{}.", holder.name));
                class.unwrap_or_default() + &symbol.name
            });
        Citation::of(
            &Place::file(file.path).at(line as usize, 0),
            Basis::Code,
            name.as_deref(),
        )
    }
}

/// The items that share their place with only a few others, and whether any were left out.
fn specific<T: Copy, P: Ord>(items: &[T], place_of: impl Fn(T) -> Option<P>) -> (Vec<T>, bool) {
    let mut counts: BTreeMap<P, usize> = BTreeMap::new();
    items
        .iter()
        .filter_map(|&item| place_of(item))
        .for_each(|place| *counts.entry(place).or_default() += 1);
    let kept = Vec::from_iter(
        items
            .iter()
            .copied()
            .filter(|&item| place_of(item).is_none_or(|place| counts[&place] <= FEW)),
    );
    let is_cut = kept.len() < items.len();
    (kept, is_cut)
}
