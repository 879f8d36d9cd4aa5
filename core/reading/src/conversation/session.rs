//! Session ids, byte for byte as the original importer makes them.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::extract::trim;

const READABLE_UNITS: usize = 48;
const HASH_BYTES: usize = 6;

/// `<namespace>:<project id>:<readable>:<hash>`, where `source` is the thread id, or else the first trace's id.
pub fn session_id(namespace: &str, project_id: &str, source: &str) -> String {
    let source = trim(source);
    let readable: Cow<'_, str> = match source {
        "" => "trace".into(),
        // As nearly every id is.
        _ if source.len() <= READABLE_UNITS && source.as_bytes().iter().all(is_readable) => source.into(),
        _ => {
            let units = source.encode_utf16().take(READABLE_UNITS);
            units.map(|unit| u8::try_from(unit).ok().filter(is_readable).map_or('-', char::from)).collect()
        }
    };
    let quoted = serde_json::to_string(source).expect("a string always serializes");
    let mut hash = [0; 2 * HASH_BYTES];
    hex::encode_to_slice(&Sha256::digest(quoted)[..HASH_BYTES], &mut hash).expect("two digits for each byte");
    [namespace, project_id, &readable, str::from_utf8(&hash).expect("hex digits are ASCII")].join(":")
}

/// Whether [`session_id`] could have made this.
pub fn is_session_id(id: &str) -> bool {
    let parts: Vec<&str> = id.rsplitn(3, ':').collect();
    let [hash, readable, origin] = parts[..] else { return false };
    hash.len() == 2 * HASH_BYTES
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (1..=READABLE_UNITS).contains(&readable.len())
        && readable.as_bytes().iter().all(is_readable)
        && origin.contains(':')
}

fn is_readable(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-')
}
