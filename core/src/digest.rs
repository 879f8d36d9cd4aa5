//! Short hashes that stay the same across versions and platforms, since checkpoints hold them.

use sha2::{Digest, Sha256};

use crate::conversation::Role;

pub(crate) fn of_id(id: &str) -> u64 {
    of(&[id.as_bytes()])
}

/// Blind to the space around the text, which the original importer trims.
pub(crate) fn of_message(role: Role, content: &str) -> u64 {
    of(&[&[u8::from(role == Role::User)], content.trim().as_bytes()])
}

/// Extends the digest of a sequence, which starts at 0, by the digest of one more message.
pub(crate) fn then(sequence: u64, message: u64) -> u64 {
    (sequence.rotate_left(23) ^ message).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn of(parts: &[&[u8]]) -> u64 {
    let hash = parts.iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part)).finalize();
    hash.iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}
