//! Hands finished pages to where they go, and keeps only their names and costs.

use serde::{Deserialize, Serialize};

use crate::budget::FittedPage;
use crate::os::blob::BlobId;
use crate::problem::{Problem, Result};

/// Where files go as they are made; all of a large graph's would not fit in memory together.
pub trait Sink: Sync {
    fn put(&self, file: &str, text: &str) -> Result<()>;
    /// Whether a file is there with this very content, so that putting it would do nothing.
    fn has(&self, file: &str, blob: BlobId) -> bool;
    /// One of this many subjects is done.
    fn advance(&self, subjects: usize);
}

/// The files of one stem before they are written: for each format, its pages or why there are none.
pub struct Drafts(pub Vec<Result<Vec<FittedPage>>>);

impl Drafts {
    pub fn publish(self, sink: &dyn Sink) -> Published {
        let mut published = Published::default();
        for pages in self.0 {
            if let Err(problem) = pages.and_then(|pages| published.put(pages, sink)) {
                published.problems.push(problem);
            }
        }
        published
    }
}

/// The files of one stem that were written, and why any others were not.
#[derive(Default, Serialize, Deserialize)]
pub struct Published {
    pub files: Vec<PublishedFile>,
    #[serde(skip)]
    pub problems: Vec<Problem>,
}

/// A file that was written, and its cost.
#[derive(Serialize, Deserialize)]
pub struct PublishedFile {
    pub name: String,
    pub tokens: usize,
}

impl Published {
    pub fn is_complete(&self) -> bool {
        self.problems.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.name == name)
    }

    /// Whether a file of this may be left over once the newer is in its place.
    pub fn leaves_files_behind(&self, newer: &Self) -> bool {
        !self.is_complete() || self.files.iter().any(|file| !newer.has(&file.name))
    }

    fn put(&mut self, pages: Vec<FittedPage>, sink: &dyn Sink) -> Result<()> {
        // The last page first, so that no page links to one that is not there yet.
        for page in pages.iter().rev() {
            sink.put(&page.file, &page.fitted.text)?;
        }
        for page in pages {
            self.files.push(PublishedFile {
                name: page.file,
                tokens: page.fitted.tokens,
            });
        }
        Ok(())
    }
}
