//! Maps a line to the endpoints and the jobs that reach it. It is a table beside the graph, in
//! which functions are no nodes.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::call_graph::CallGraph;
use crate::facts::{Span, SymbolId, SymbolKind};
use crate::graph::Citation;
use crate::link::data::DataMap;
use crate::link::resolve::SymbolRef;
use crate::text::Text;

/// An endpoint or a job, by its name and by the place that declares it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntryPoint {
    pub name: Text,
    pub citation: Citation,
}

/// The call graph backwards, with each file's spans and each handler's endpoints and jobs.
#[derive(Default, Serialize, Deserialize)]
pub struct CodeMap {
    pub data: DataMap,
    files: HashMap<Box<str>, Vec<MappedSymbol>>,
    /// For each symbol, those whose running may run it.
    callers: HashMap<SymbolRef, Vec<SymbolRef>>,
    starts: HashMap<SymbolRef, Vec<EntryPoint>>,
}

/// A symbol that has lines of its own.
#[derive(Serialize, Deserialize)]
struct MappedSymbol {
    symbol: SymbolRef,
    span: Span,
    is_type: bool,
}

impl CodeMap {
    /// Its data map is still empty.
    pub fn new(
        graph: &CallGraph<'_>,
        handlers: impl IntoIterator<Item = (SymbolRef, EntryPoint)>,
    ) -> Self {
        let index = graph.index;
        let mut map = Self::default();
        for (handler, start) in handlers {
            map.starts.entry(handler).or_default().push(start);
        }
        for file in index.file_ids() {
            let code = index.file(file);
            let symbols = code
                .symbols()
                .zip(code.spans())
                .filter(|((id, symbol), span)| {
                    *id != SymbolId::FILE && symbol.kind != SymbolKind::Alias && span.first > 0
                });
            let symbols = symbols.map(|((id, symbol), &span)| MappedSymbol {
                symbol: file.symbol(id),
                span,
                is_type: symbol.kind.is_type(),
            });
            map.files.insert(code.path.into(), symbols.collect());
            for edge in graph.edges_of_file(file) {
                if edge.may_run(map.starts.contains_key(&edge.to), index) {
                    map.callers.entry(edge.to).or_default().push(edge.from);
                }
            }
        }
        map
    }

    pub fn has_file(&self, file: &str) -> bool {
        self.files.contains_key(file)
    }

    /// The endpoints and the jobs that run a line, or any line of a file, nearest first. Each comes with
    /// the number of calls between.
    pub fn starts(&self, file: &str, line: Option<u32>) -> Vec<(u32, &EntryPoint)> {
        let first = self.symbols_at(file, line);
        let mut seen: HashSet<SymbolRef> = first.iter().copied().collect();
        let mut waiting = VecDeque::from_iter(first.into_iter().map(|symbol| (0, symbol)));
        let mut starts = Vec::new();
        while let Some((distance, symbol)) = waiting.pop_front() {
            starts.extend(
                self.starts
                    .get(&symbol)
                    .into_iter()
                    .flatten()
                    .map(|start| (distance, start)),
            );
            let callers = self.callers.get(&symbol).into_iter().flatten();
            waiting.extend(
                callers
                    .filter(|&&caller| seen.insert(caller))
                    .map(|&caller| (distance + 1, caller)),
            );
        }
        starts.sort_unstable();
        starts
    }

    /// The innermost symbol around a line. A line of a class itself concerns all its members.
    fn symbols_at(&self, file: &str, line: Option<u32>) -> Vec<SymbolRef> {
        let all = self.files.get(file).map_or(&[][..], Vec::as_slice);
        let Some(line) = line else {
            return all.iter().map(|mapped| mapped.symbol).collect();
        };
        let around = all
            .iter()
            .filter(|mapped| (mapped.span.first..=mapped.span.last).contains(&line));
        let length = |mapped: &MappedSymbol| mapped.span.last - mapped.span.first;
        let Some(innermost) = around.min_by_key(|mapped| (length(mapped), mapped.is_type)) else {
            return Vec::new();
        };
        let Span { first, last } = innermost.span;
        let inside = all.iter().filter(|mapped| {
            mapped.span == innermost.span && !mapped.is_type
                || innermost.is_type && first <= mapped.span.first && mapped.span.last <= last
        });
        inside.map(|mapped| mapped.symbol).collect()
    }
}
