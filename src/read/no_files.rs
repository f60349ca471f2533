//! A stand-in for the project, for tests of one file.

use std::sync::Arc;

use super::file::{Neighbours, SourceFile};
use crate::problem::Result;

/// A project without files.
pub struct NoFiles;

impl Neighbours for NoFiles {
    fn file(&self, _: &str) -> Result<Option<Arc<SourceFile>>> {
        Ok(None)
    }

    fn shared_file(&self, _: &str) -> Result<Option<Arc<SourceFile>>> {
        Ok(None)
    }

    fn is_candidate(&self, _: &str) -> bool {
        false
    }

    fn matching(&self, _: &str) -> Result<Arc<[String]>> {
        Ok(Arc::default())
    }
}
