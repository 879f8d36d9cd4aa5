//! Turns Memory Core's ids, which may be anything, into ids that AgentArts accepts.

use std::borrow::Cow;

use uuid::Uuid;

use super::record::{LONGEST_ID, fits, is_uuid};

fn derived(id: &str) -> Uuid {
    use sha2::{Digest, Sha256};
    let hash: [u8; 32] = Sha256::digest(id).into();
    uuid::Builder::from_custom_bytes(std::array::from_fn(|at| hash[at])).into_uuid()
}

/// The session's own id if it is a UUID, else a UUID that is always the same for it.
pub(crate) fn session_uuid(id: &str) -> String {
    if is_uuid(id) { id.to_ascii_lowercase() } else { derived(id).to_string() }
}

/// The id itself if it is short enough, else its beginning and a hash, so that two people stay two.
pub(crate) fn short_id(id: &str) -> Cow<'_, str> {
    if fits(id, LONGEST_ID) {
        return Cow::Borrowed(id);
    }
    let hash = derived(id).simple().to_string();
    let beginning = &id[..id.floor_char_boundary(LONGEST_ID - hash.len() - 1)];
    Cow::Owned(format!("{beginning}-{hash}"))
}
