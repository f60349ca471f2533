//! Writes a file by rename, so that a reader never sees half of it and a failed write keeps the
//! old one.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What the name of a file starts with until it is whole.
pub const TEMPORARY: &str = ".forge-tmp-";

/// Returns the new file, still open. Without `permissions`, it gets those of any new file.
pub fn replace(path: &Path, text: &str, permissions: Option<Permissions>) -> io::Result<File> {
    static WRITES: AtomicUsize = AtomicUsize::new(0);
    let number = WRITES.fetch_add(1, Ordering::Relaxed);
    let temporary = path.with_file_name(format!("{TEMPORARY}{}-{number}", std::process::id()));
    let mut file = create(&temporary)?;
    fill(&mut file, text, permissions)
        .and_then(|()| fs::rename(&temporary, path))
        .inspect_err(|_| _ = fs::remove_file(&temporary))?;
    Ok(file)
}

fn create(temporary: &Path) -> io::Result<File> {
    match File::create_new(temporary) {
        // A killed process may have had the same id.
        Err(_) if fs::remove_file(temporary).is_ok() => File::create_new(temporary),
        created => created,
    }
}

fn fill(file: &mut File, text: &str, permissions: Option<Permissions>) -> io::Result<()> {
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    file.write_all(text.as_bytes())
}
