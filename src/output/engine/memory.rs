//! Keeps an engine in the cache, so that a command too makes only the files that a change affects.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rayon::prelude::*;

use super::publish::Sink;
use super::update::{Engine, Update};
use crate::config::{Output, Select};
use crate::graph::Graph;
use crate::os::blob::BlobId;
use crate::os::mutex::locked;
use crate::problem::Result;
use crate::project::Shelf;
use crate::text;

const PREFIX: &str = "files-";
/// The cache has the engines of this many outputs, or settings of one.
const KEPT: usize = 8;
const NAME_DIGITS: usize = 32;

/// The content of each file that an engine has made, by the file's name.
type Blobs = HashMap<String, BlobId>;

/// Passes files on, and notes their content.
struct NotingSink<'a> {
    inner: &'a dyn Sink,
    blobs: Mutex<Blobs>,
}

impl Engine {
    /// As [`Engine::update`], but it goes on from where the last command left off.
    pub fn update_from(
        &mut self,
        cache: Option<&Shelf>,
        graph: &Arc<Graph>,
        output: &Output,
        select: &Select,
        sink: &dyn Sink,
    ) -> Update {
        let Some(shelf) = cache else {
            return self.update(graph, output, select, sink);
        };
        let settings = text::stable_hash(&format!("{output:?} {select:?}"), NAME_DIGITS);
        let name = format!("{PREFIX}{settings}");
        let (engine, blobs): (Engine, Blobs) = shelf.take(&name).unwrap_or_default();
        *self = engine.resumed(output, select);
        for file in altered_files(&blobs, sink) {
            self.forget(file);
        }
        let sink = NotingSink {
            inner: sink,
            blobs: blobs.into(),
        };
        let update = self.update(graph, output, select, &sink);
        if update.computed > 0 {
            let mut blobs = locked(&sink.blobs);
            blobs.retain(|file, _| self.wants(file));
            shelf.put(&name, &(&*self, &*blobs));
            shelf.keep_newest(PREFIX, KEPT);
            shelf.tidy();
        }
        update
    }
}

/// Those that are no longer as the engine made them.
fn altered_files<'b>(blobs: &'b Blobs, sink: &dyn Sink) -> Vec<&'b String> {
    let altered = blobs
        .par_iter()
        .filter(|(file, blob)| !sink.has(file, **blob));
    altered.map(|(file, _)| file).collect()
}

impl Sink for NotingSink<'_> {
    fn put(&self, file: &str, text: &str) -> Result<()> {
        let blob = BlobId::of(text.as_bytes());
        locked(&self.blobs).insert(file.to_owned(), blob);
        self.inner.put(file, text)
    }

    fn has(&self, file: &str, blob: BlobId) -> bool {
        self.inner.has(file, blob)
    }

    fn advance(&self, subjects: usize) {
        self.inner.advance(subjects);
    }
}
