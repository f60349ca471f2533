//! The cache's files. Each project has a folder of them, outside its work tree. Whatever goes
//! wrong here only costs time, so nothing here is an error.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::os::state;
use crate::text::stable_hash;

/// All projects together take no more than this.
const MAX_BYTES: u64 = 512 << 20;
const MAX_PROJECTS: usize = 64;
const NAME_DIGITS: usize = 32;
/// How exactly the time of a folder's last use is kept.
const USE_TICK: Duration = Duration::from_secs(3600);

/// The folder of one project.
#[derive(Clone)]
pub struct Shelf {
    folder: PathBuf,
    name: String,
}

impl Shelf {
    /// `manner` is all that readings depend on, beside the files and the program. `None` if
    /// there is no place for a cache.
    pub fn new(root: &Path, manner: &str) -> Option<Self> {
        let identity = format!("{} {root:?} {manner}", state::BUILD_ID);
        let name = stable_hash(&identity, NAME_DIGITS).into_string();
        Some(Self {
            folder: state::cache_folder()?.join(&name),
            name,
        })
    }

    /// `None` if the file is missing, damaged, or was written for another shelf.
    pub fn take<T: DeserializeOwned>(&self, file: &str) -> Option<T> {
        postcard::from_bytes(&self.take_encoded(file)?).ok()
    }

    pub fn take_encoded(&self, file: &str) -> Option<Vec<u8>> {
        let path = self.folder.join(file);
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_BYTES {
            return None;
        }
        let mut bytes = fs::read(path).ok()?;
        let (content, checksum) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
        if self.checksum(file, content) != *checksum {
            tracing::debug!("a file of the cache is damaged, and is not used");
            return None;
        }
        bytes.truncate(content.len());
        Some(bytes)
    }

    pub fn put(&self, file: &str, value: &impl Serialize) {
        if let Err(error) = self.write(file, value) {
            tracing::debug!("cannot write to the cache: {error}");
        }
    }

    /// By rename, since other processes may be reading. Only the user can read the file.
    fn write(&self, file: &str, value: &impl Serialize) -> io::Result<()> {
        let content = postcard::to_allocvec(value).map_err(io::Error::other)?;
        state::prepare(self.folder.parent().unwrap_or(&self.folder));
        fs::create_dir_all(&self.folder)?;
        let mut new = tempfile::NamedTempFile::new_in(&self.folder)?;
        new.write_all(&content)?;
        new.write_all(self.checksum(file, &content).as_bytes())?;
        new.persist(self.folder.join(file))?;
        Ok(())
    }

    fn checksum(&self, file: &str, content: &[u8]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.name.as_bytes()).update(file.as_bytes());
        hasher.update(content).finalize()
    }

    /// So that a cache that is only read does not pass for a forgotten one.
    pub fn note_use(&self) {
        let age = last_use(&self.folder).and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > USE_TICK) {
            // Making a file, even for an instant, sets the folder's time on every system.
            let _ = tempfile::NamedTempFile::new_in(&self.folder);
        }
    }

    /// Makes a file the newest.
    pub fn renew(&self, file: &str) {
        let opened = fs::File::options().write(true).open(self.folder.join(file));
        let _ = opened.and_then(|opened| opened.set_modified(SystemTime::now()));
    }

    /// Of the files whose names start so, removes all but some.
    pub fn keep_newest(&self, prefix: &str, count: usize) {
        let mut files: Vec<PathBuf> = entries(&self.folder).collect();
        files.retain(|file| name_of(file).starts_with(prefix.as_bytes()));
        sort_newest_first(&mut files);
        for file in files.iter().skip(count) {
            let _ = fs::remove_file(file);
        }
    }

    /// Keeps all projects' folders within the bound.
    pub fn tidy(&self) {
        if let Some(cache) = self.folder.parent() {
            evict(cache, MAX_BYTES);
        }
    }
}

/// Keeps the folders that were used last, as far as they fit.
fn evict(cache: &Path, limit: u64) {
    let mut folders: Vec<PathBuf> = entries(cache).filter(|path| is_a_shelf(path)).collect();
    sort_newest_first(&mut folders);
    let mut total = 0;
    for (position, folder) in folders.into_iter().enumerate() {
        let files = entries(&folder).filter_map(|file| file.metadata().ok());
        // An almost empty file still takes a block.
        let size: u64 = files.map(|file| file.len().next_multiple_of(4096)).sum();
        if position < MAX_PROJECTS && total + size <= limit {
            total += size;
        } else {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

fn is_a_shelf(path: &Path) -> bool {
    let name = name_of(path);
    name.len() == NAME_DIGITS && name.iter().all(u8::is_ascii_hexdigit)
}

fn name_of(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

fn sort_newest_first(paths: &mut [PathBuf]) {
    paths.sort_by_cached_key(|path| std::cmp::Reverse(last_use(path)));
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

fn last_use(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_folders_that_were_used_longest_ago_go_first_and_nothing_else_does() {
        let cache = tempfile::tempdir().unwrap();
        let names = [
            "a".repeat(32),
            "b".repeat(32),
            "c".repeat(32),
            "notes".into(),
        ];
        for (name, used_at) in names.iter().zip([30, 10, 20, 0]) {
            let folder = cache.path().join(name);
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join("0"), [0; 4096]).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(used_at);
            fs::File::open(folder).unwrap().set_modified(time).unwrap();
        }
        evict(cache.path(), 10_000);
        let left = names.map(|name| cache.path().join(name).exists());
        assert_eq!(left, [true, false, true, true]);
    }
}
