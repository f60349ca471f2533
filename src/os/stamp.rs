//! What the file system says about a file, as a cheap test of whether it has changed.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// The coarsest clock among common file systems: FAT's.
const COARSEST_TICK: Duration = Duration::from_secs(2);
/// Several ticks of the kernel clock that stamps files elsewhere.
const FINE_TICK: Duration = Duration::from_millis(50);

/// A file's size, times and identity at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    modified: Option<SystemTime>,
    /// The inode, which a save by rename changes.
    identity: u64,
    /// When the inode last changed, which no program can set back.
    touched: Option<SystemTime>,
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(
            metadata.ctime().unsigned_abs(),
            metadata.ctime_nsec() as u32,
        );
        let touched = SystemTime::UNIX_EPOCH.checked_add(since_epoch);
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            identity: metadata.ino(),
            touched,
        }
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok();
        Self {
            size: metadata.len(),
            modified,
            identity: 0,
            touched: modified,
        }
    }

    /// False if the file has been replaced by another, as far as the system tells.
    pub fn is_of_same_file(&self, other: &Self) -> bool {
        self.identity == other.identity
    }

    /// A file written twice within one tick of the clock keeps its stamp, so a young stamp proves
    /// nothing.
    pub fn is_settled(&self) -> bool {
        let Some(touched) = self.touched else {
            return false;
        };
        let is_fine = touched
            .duration_since(SystemTime::UNIX_EPOCH)
            .is_ok_and(|time| time.subsec_millis() % 10 != 0);
        let tick = if is_fine { FINE_TICK } else { COARSEST_TICK };
        touched.elapsed().is_ok_and(|age| age > tick)
    }
}
