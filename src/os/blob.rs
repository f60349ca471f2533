//! Git's name for the content of a file.

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

const ID_BYTES: usize = 20;

/// The id of a blob. Of a SHA-256 id, the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobId([u8; ID_BYTES]);

impl BlobId {
    /// The id that git would give these bytes, so that a file that was read from the disk is
    /// known again in the index and in a commit.
    pub fn of(bytes: &[u8]) -> Self {
        let hasher = Sha1::new().chain_update(format!("blob {}\0", bytes.len()));
        Self(hasher.chain_update(bytes).finalize().into())
    }

    /// From the digits that git prints.
    pub fn parse(digits: &str) -> Option<Self> {
        let mut id = [0; ID_BYTES];
        for (position, byte) in id.iter_mut().enumerate() {
            *byte = u8::from_str_radix(digits.get(position * 2..position * 2 + 2)?, 16).ok()?;
        }
        Some(Self(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_gets_the_id_that_git_gives_it() {
        let printed = "ce013625030ba8dba906f756967f9e9ca394464a";
        assert_eq!(Some(BlobId::of(b"hello\n")), BlobId::parse(printed));
        assert_eq!(BlobId::parse("ce01"), None);
    }
}
