//! Session ids, byte for byte as the original importer makes them.

use sha2::{Digest, Sha256};

use crate::extract::trim;

const READABLE_UNITS: usize = 48;
const HASH_BYTES: usize = 6;

/// `opik:<project id>:<readable>:<hash>`, where `source` is the thread id, or else the first trace's id.
pub fn session_id(project_id: &str, source: &str) -> String {
    let source = trim(source);
    let mut id = String::with_capacity(project_id.len() + READABLE_UNITS + 20);
    id.extend(["opik:", project_id, ":"]);
    id.extend(source.encode_utf16().take(READABLE_UNITS).map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) => char::from(byte),
        _ => '-',
    }));
    id.push_str(if source.is_empty() { "trace:" } else { ":" });
    let quoted = serde_json::to_string(source).expect("a string always serializes");
    let digits = Sha256::digest(quoted).into_iter().take(HASH_BYTES).flat_map(|byte| [byte >> 4, byte & 15]);
    id.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
    id
}
