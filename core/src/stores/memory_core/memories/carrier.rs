//! The id of a session that carries memories. It says which import wrote them, and their strategy type, which is how
//! an export finds them again.

use std::borrow::Cow;
use std::fmt;

const PREFIX: &str = "memory:";
const LONGEST_STRATEGY: usize = 64;

/// Reads as `memory:<import>:<strategy type>:<each|pieces>-<group>`, with any suffix that the store needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Carrier<'a> {
    pub import: &'a str,
    pub strategy_type: Cow<'a, str>,
    /// Its messages are the pieces of one long memory, not a memory each.
    pub in_pieces: bool,
    /// A hash of its memories, and what [`dates`](super::dates) adds.
    pub group: &'a str,
}

impl<'a> Carrier<'a> {
    pub fn parse(session_id: &'a str) -> Option<Self> {
        let mut parts = session_id.strip_prefix(PREFIX)?.split(':');
        let (import, strategy_type) = (parts.next()?, parts.next()?);
        let (in_pieces, group) = match parts.next()?.split_once('-')? {
            ("each", group) => (false, group),
            ("pieces", group) => (true, group),
            _ => return None,
        };
        let strategy_type = form_urlencoded::parse(strategy_type.as_bytes()).next()?.0;
        Some(Self { import, strategy_type, in_pieces, group })
    }
}

impl fmt::Display for Carrier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { import, strategy_type, in_pieces, group } = self;
        let strategy_type: String =
            form_urlencoded::byte_serialize(shortened(strategy_type).as_bytes()).collect();
        let form = if *in_pieces { "pieces" } else { "each" };
        write!(f, "{PREFIX}{import}:{strategy_type}:{form}-{group}")
    }
}

/// As much of a strategy type as a session id holds.
pub(super) fn shortened(strategy_type: &str) -> &str {
    &strategy_type[..strategy_type.floor_char_boundary(LONGEST_STRATEGY)]
}
