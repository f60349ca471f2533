//! Events lag behind the changes that they tell of. On Linux they come in order, so once an event
//! of our own making has arrived, all earlier ones have too.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// After this long, the event is taken for lost.
const PATIENCE: Duration = Duration::from_secs(1);

/// A file without a name, which is watched beside the project's folders.
pub struct Fence {
    file: File,
    arrivals: Receiver<()>,
}

/// The end of a fence that the thread of the events has.
pub struct FencePost {
    pub path: PathBuf,
    arrivals: Sender<()>,
}

impl Fence {
    /// `None` where the order of events is not promised.
    pub fn new() -> Option<(Self, FencePost)> {
        let file = tempfile::tempfile().ok()?;
        let (sender, arrivals) = channel();
        let post = FencePost {
            path: path_of(&file)?,
            arrivals: sender,
        };
        Some((Self { file, arrivals }, post))
    }

    /// Waits for all events so far. After a failure, the fence is of no further use.
    pub fn pass(&mut self) -> bool {
        let is_sent = self.file.rewind().is_ok() && self.file.write_all(&[0]).is_ok();
        is_sent && self.arrivals.recv_timeout(PATIENCE).is_ok()
    }
}

impl FencePost {
    pub fn note_arrival(&self) {
        // Nobody may be waiting any more.
        let _ = self.arrivals.send(());
    }
}

#[cfg(target_os = "linux")]
fn path_of(file: &File) -> Option<PathBuf> {
    use std::os::fd::AsRawFd;
    Some(format!("/proc/self/fd/{}", file.as_raw_fd()).into())
}

#[cfg(not(target_os = "linux"))]
fn path_of(_: &File) -> Option<PathBuf> {
    None
}

/// Whether only this machine can change a folder, so that every change sends an event.
#[cfg(target_os = "linux")]
pub fn is_local(folder: &Path) -> bool {
    /// The magic numbers of ext4, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs and OverlayFS.
    const LOCAL: [u32; 8] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0xf2f5_2010,
        0x2fc1_2fc1,
        0xca45_1a4e,
        0x0102_1994,
        0x794c_7630,
    ];
    rustix::fs::statfs(folder).is_ok_and(|system| LOCAL.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub fn is_local(_: &Path) -> bool {
    false
}
