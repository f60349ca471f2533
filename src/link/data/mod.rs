//! The data that programs exchange, and the lines that use it: fields, columns and settings. It is
//! a table beside the graph, whose nodes it names by their ids.

mod by_call;
mod clients;
mod columns;
mod declared;
mod exposure;
mod lookup;
mod map;
mod mirrors;
mod origins;
mod schemas;
mod sends;
mod uses;

use foldhash::HashMap;

pub use by_call::fields_by_call;
pub use map::{
    DataMap, FieldUse, MatchStrength, RequestLine, Schema, Sending, SettingUse, ShapeId, WireField,
    WireShape,
};
pub use schemas::table_key;

use super::emit::{self, EmittedNodes};
use super::evaluate::{Analysis, ResolvedEffect};
use super::passes::LinkedSystem;
use super::system::ComponentId;
use super::url;
use crate::facts::{Channel, Fact, Language, UNKNOWN_PART, Verb};
use crate::graph::EdgeKind;
use crate::graph::{Basis, Citation};
use crate::text::Text;
use crate::text::is_among_in_any_case;
use foldhash::HashSet;
use rayon::prelude::*;

const JOB_QUEUES: &str = "active-job celery dramatiq rq temporal";

pub fn map_data(linked: &LinkedSystem<'_, '_>) -> DataMap {
    let ((nodes, _), declared) = rayon::join(
        || emit::nodes_of(linked),
        || declared::Declarations::new(linked),
    );
    let schemas = schemas::find(linked, &nodes);
    let with_shapes = || {
        let exposure = exposure::Exposure::new(linked, &declared);
        (uses::find(linked, &nodes, &declared, &exposure), exposure)
    };
    let ((uses, exposure), columns) = rayon::join(with_shapes, || {
        columns::find(linked, &nodes, &declared, &schemas)
    });
    let mut map = DataMap {
        uses,
        schemas,
        columns,
        ..DataMap::default()
    };
    sends::add(linked, &nodes, &declared, &exposure, &mut map);
    exposure.finish(&nodes, &mut map);
    for (id, analysis) in linked.system.ids().zip(linked.analyses) {
        let user = &nodes.components[id.0].id;
        let requests = analysis
            .effects
            .par_iter()
            .filter(|effect| effect.stated.verb == Verb::Calls);
        map.requests
            .par_extend(requests.map(|effect| request_line(user, effect, linked)));
        map.settings
            .extend(settings_of(id, analysis, linked, &nodes));
    }
    map.programs = programs_by_file(linked, &nodes);
    map.jobs = jobs(linked, &nodes);
    map
}

fn request_line(
    user: &Text,
    effect: &ResolvedEffect<'_>,
    linked: &LinkedSystem<'_, '_>,
) -> RequestLine {
    let paths = effect
        .targets
        .iter()
        .map(|target| url::split(&target.text).1);
    let paths =
        paths.filter(|path| url::segments(path).any(|segment| !segment.contains(UNKNOWN_PART)));
    let index = linked.call_graph.index;
    let is_unused = effect.scope.is_some_and(|scope| {
        let function = lookup::named_scope(index, scope);
        let is_method = index.symbol(function).kind.is_callable()
            && index.file(scope.file).language() == Language::JavaScript;
        is_method && !linked.call_graph.may_be_called(function)
    });
    RequestLine {
        user: user.clone(),
        citation: effect.cite(),
        methods: effect.whole_details().filter_map(url::method).collect(),
        paths: paths.map(url::shown).collect(),
        is_guess: effect.stated.is_fallback,
        is_unused,
        callers: effect
            .scope
            .map(|scope| clients::callers_of(scope, linked.call_graph))
            .unwrap_or_default(),
    }
}

fn settings_of<'f>(
    id: ComponentId,
    analysis: &Analysis<'f>,
    linked: &LinkedSystem<'_, 'f>,
    nodes: &EmittedNodes,
) -> Vec<SettingUse> {
    let files = analysis
        .files
        .iter()
        .map(|&file| linked.call_graph.index.file(file));
    let reads = files
        .flat_map(|file| file.facts.iter())
        .filter_map(|(fact, place)| {
            let Fact::Needs(read) = fact else { return None };
            let reaching = linked
                .environments
                .reaching(id, &read.key, linked.system)
                .into_iter();
            let given = reaching
                .filter(|setting| setting.channel != Channel::Example)
                .min_by_key(|setting| setting.channel);
            Some(SettingUse {
                user: nodes.components[id.0].id.clone(),
                key: read.key.clone(),
                citation: Citation::of(place, Basis::Code, None),
                if_unset: read.if_unset,
                given_at: given.map(|setting| setting.cite(None)),
                may_be_given: linked
                    .environments
                    .of(id)
                    .imports
                    .iter()
                    .any(|(_, bundles)| bundles.is_empty()),
            })
        });
    reads.collect()
}

fn jobs(linked: &LinkedSystem<'_, '_>, nodes: &EmittedNodes) -> HashSet<Text> {
    let subscriptions = linked
        .analyses
        .iter()
        .flat_map(|analysis| analysis.effects_with(Verb::Subscribes));
    let of_jobs = subscriptions.filter(|effect| {
        effect
            .stated
            .product
            .as_ref()
            .is_some_and(|product| is_among_in_any_case(product, JOB_QUEUES))
    });
    let places = HashSet::from_iter(of_jobs.map(ResolvedEffect::cite));
    let uses = linked.parts.uses.iter().filter(|usage| {
        usage.kind == EdgeKind::Subscribes && places.contains(&usage.evidence.citation)
    });
    uses.map(|usage| nodes.parts[usage.part.0].id.clone())
        .collect()
}

fn programs_by_file(
    linked: &LinkedSystem<'_, '_>,
    nodes: &EmittedNodes,
) -> HashMap<Text, Vec<Text>> {
    let mut programs: HashMap<Text, Vec<Text>> = HashMap::default();
    for (node, analysis) in nodes.components.iter().zip(linked.analyses) {
        for &file in &analysis.files {
            programs
                .entry(linked.call_graph.index.file(file).path.into())
                .or_default()
                .push(node.id.clone());
        }
    }
    programs
}
