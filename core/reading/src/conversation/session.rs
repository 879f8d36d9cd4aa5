//! Session ids, byte for byte as the original importer makes them.

use sha2::{Digest, Sha256};

use crate::extract::trim;

const READABLE_UNITS: usize = 48;
const HASH_BYTES: usize = 6;

/// `<namespace>:<project id>:<readable>:<hash>`, where `source` is the thread id, or else the first trace's id.
pub fn session_id(namespace: &str, project_id: &str, source: &str) -> String {
    let source = trim(source);
    let mut id = String::with_capacity(namespace.len() + project_id.len() + READABLE_UNITS + 16);
    id.push_str(namespace);
    id.push(':');
    id.push_str(project_id);
    id.push(':');
    let is_readable = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-');
    let plain = source.bytes().take(READABLE_UNITS).take_while(|&byte| is_readable(byte)).count();
    id.push_str(&source[..plain]);
    for unit in source[plain..].encode_utf16().take(READABLE_UNITS - plain) {
        id.push(u8::try_from(unit).ok().filter(|&byte| is_readable(byte)).map_or('-', char::from));
    }
    id.push_str(if source.is_empty() { "trace:" } else { ":" });
    let quoted = serde_json::to_string(source).expect("a string always serializes");
    for byte in &Sha256::digest(quoted)[..HASH_BYTES] {
        id.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
    }
    id
}
