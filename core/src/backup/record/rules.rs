//! AgentArts' limits and spellings.

/// In UTF-16 units, the safe reading of AgentArts' "characters".
pub const LONGEST_CONTENT: usize = 10_000;
pub const LONGEST_ID: usize = 64;

/// The strategy types that AgentArts is known to have. Others pass through, with a warning.
pub const STRATEGY_TYPES: [&str; 7] =
    ["summary", "semantic", "user_preference", "episodic", "procedural", "event", "custom"];

/// AgentArts' documentation describes this type, and neither of its SDKs spells it.
pub(crate) const GUESSED_STRATEGY: &str = "procedural";

/// Whether `text` is within `units` UTF-16 units. No character takes more units than bytes.
pub(crate) fn fits(text: &str, units: usize) -> bool {
    text.len() <= units || text.encode_utf16().nth(units).is_none()
}

pub(crate) fn is_uuid(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}

/// Which of `names` a spelling such as `User Preference` or `strategyType` stands for.
pub(crate) fn position_of(spelling: &str, names: &[&str]) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).map(|byte| byte.to_ascii_lowercase())
    }
    let exact = names.iter().position(|name| *name == spelling);
    exact.or_else(|| names.iter().position(|name| letters(name).eq(letters(spelling))))
}

/// AgentArts' own spelling of a strategy type, if it has one.
pub fn known_strategy(spelling: &str) -> Option<&'static str> {
    position_of(spelling, &STRATEGY_TYPES).map(|at| STRATEGY_TYPES[at])
}
