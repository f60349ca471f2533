//! A graph, with an account of the files that it came from.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::cache::InferenceSlot;
use super::cache::Shelf;
use super::input_files::InputFiles;
use super::listing::Omission;
use crate::config::Config;
use crate::facts::{Facts, Naming, Unread};
use crate::graph::Graph;
use crate::link::{self, CodeMap, LinkSettings};
use crate::problem::{Problem, Result};
use crate::read::{Family, Reader};
use crate::text::{self, path};

/// A summary names the files of a format up to this many, and counts them beyond.
const NAMED_FILES: usize = 3;
const SHORT_LINE: usize = 110;

/// The result of one load.
#[derive(Clone)]
pub struct Loaded {
    /// The very same `Arc` as last time, if the facts are the same.
    pub graph: Arc<Graph>,
    pub warnings: Vec<Problem>,
    /// The files that were named or found, in order. With none, the graph is empty.
    pub sources: Vec<(Arc<str>, Option<&'static Reader>)>,
    pub inputs: InputFiles,
    pub unread: Vec<Unread>,
    pub omitted: Vec<(String, Omission)>,
    /// What the graph was linked from.
    pub facts: Vec<Arc<Facts>>,
    pub settings: LinkSettings,
    /// The project's cache, if the load has used it.
    pub shelf: Option<Shelf>,
    pub(super) code_map: Arc<OnceLock<CodeMap>>,
    pub(super) slot: Option<InferenceSlot>,
}

impl Loaded {
    pub fn empty(config: &Config) -> Result<Self> {
        let settings = config.link_settings();
        Ok(Self {
            graph: link::link(&[], &settings)?.graph.into(),
            warnings: Vec::new(),
            sources: Vec::new(),
            inputs: InputFiles::default(),
            unread: Vec::new(),
            omitted: Vec::new(),
            facts: Vec::new(),
            settings,
            shelf: None,
            code_map: Arc::default(),
            slot: None,
        })
    }

    /// The first call makes it, unless the cache has it.
    pub fn code_map(&self) -> &CodeMap {
        self.code_map.get_or_init(|| {
            let recalled = self.slot.as_ref().and_then(InferenceSlot::recall_code_map);
            recalled.unwrap_or_else(|| self.kept(link::map_code(&self.facts)))
        })
    }

    pub(super) fn kept(&self, map: CodeMap) -> CodeMap {
        self.slot.iter().for_each(|slot| slot.keep_code_map(&map));
        map
    }

    /// The graph without what the exports of other repositories say.
    pub fn own_graph(&self) -> Result<Graph> {
        let mut facts_here = self.facts.clone();
        facts_here.retain(|facts| {
            facts
                .graph
                .as_ref()
                .is_none_or(|graph| graph.naming != Naming::Exported)
        });
        Ok(link::link(&facts_here, &self.settings)?.graph)
    }

    /// Whether both have the same sources, apart from files of code, which come and go all day.
    pub fn has_the_formats_of(&self, other: &Self) -> bool {
        let is_lasting = |(_, reader): &&(Arc<str>, Option<&Reader>)| {
            reader.is_none_or(|reader| reader.family != Family::Code)
        };
        self.sources
            .iter()
            .filter(is_lasting)
            .eq(other.sources.iter().filter(is_lasting))
    }

    /// Such as `compose.yaml (Compose); 40 files in deploy, k8s (Kubernetes)`.
    pub fn describe_sources(&self) -> String {
        let mut by_format: BTreeMap<&Reader, Vec<&str>> = BTreeMap::new();
        for (file, reader) in &self.sources {
            if let Some(reader) = reader {
                by_format.entry(reader).or_default().push(file);
            }
        }
        let described = by_format
            .iter()
            .map(|(reader, files)| format!("{} ({})", describe_files(files), reader.name));
        described.collect::<Vec<_>>().join("; ")
    }

    /// The same in one short line, which only names the commonest formats if there are many.
    pub fn sum_up_sources(&self) -> String {
        let whole = self.describe_sources();
        if whole.len() <= SHORT_LINE {
            return whole;
        }
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for reader in self.sources.iter().filter_map(|(_, reader)| *reader) {
            *counts.entry(reader.name).or_default() += 1;
        }
        let mut formats = Vec::from_iter(counts.keys());
        formats.sort_by_key(|name| std::cmp::Reverse(counts[*name]));
        format!(
            "{} ({}); `forge explain` lists them",
            text::counted(counts.values().sum(), "file"),
            text::first_few(&formats, NAMED_FILES)
        )
    }

    /// Such as `69 HelmReleases in apps; docs/pod.yaml`. `None` if everything was read.
    pub fn describe_unread(&self) -> Option<String> {
        let mut by_sort: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for Unread { what, problem } in &self.unread {
            by_sort
                .entry(what)
                .or_default()
                .push(problem.place.as_ref().map_or("", |place| &place.file));
        }
        let described = by_sort.into_iter().map(|(what, mut files)| {
            let count = text::counted(files.len(), what);
            files.dedup();
            match files.len() {
                ..=NAMED_FILES => format!("{count} ({})", text::first_few(&files, NAMED_FILES)),
                _ => format!(
                    "{count} in {}",
                    text::first_few(&top_folders(&files), NAMED_FILES)
                ),
            }
        });
        described.reduce(|all, next| format!("{all}; {next}"))
    }
}

fn describe_files(files: &[&str]) -> String {
    let folders = top_folders(files);
    if files.len() <= NAMED_FILES || folders == ["."] {
        return text::first_few(files, NAMED_FILES);
    }
    format!(
        "{} files in {}",
        files.len(),
        text::first_few(&folders, NAMED_FILES)
    )
}

fn top_folders<'a>(files: &[&'a str]) -> Vec<&'a str> {
    let tops = files.iter().map(|file| {
        path::ancestors(path::folder(file))
            .filter(|up| !matches!(path::name(up), "." | ".."))
            .last()
    });
    let mut tops: Vec<&str> = tops.map(|top| top.unwrap_or(".")).collect();
    tops.sort_unstable();
    tops.dedup();
    tops
}
