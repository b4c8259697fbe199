//! Ids that look random and are the same on every run.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

pub(crate) fn hex_digest(seed: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(seed))
}

pub(crate) fn base64_digest(content: &[u8]) -> String {
    BASE64_STANDARD.encode(Sha256::digest(content))
}

pub(crate) fn uuid(seed: impl AsRef<[u8]>) -> String {
    let digest = Sha256::digest(seed);
    uuid::Builder::from_random_bytes(std::array::from_fn(|i| digest[i])).into_uuid().to_string()
}

/// A source of UUIDs that never repeat.
#[derive(Default)]
pub(crate) struct Sequence(u64);

impl Sequence {
    /// One whose ids differ from run to run, for a world that outlives the sandbox.
    pub(crate) fn random() -> Self {
        Self(uuid::Uuid::new_v4().as_u64_pair().0 >> 1)
    }

    pub(crate) fn next(&mut self) -> String {
        self.0 += 1;
        uuid(self.0.to_be_bytes())
    }
}
