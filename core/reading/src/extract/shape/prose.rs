//! Tells words from other strings.

/// Quick for nearly all texts, since no whitespace character starts with one of these bytes.
pub fn is_blank(text: &str) -> bool {
    !matches!(text.as_bytes(), [b'!'..=b'~' | 0xe4.., ..]) && text.trim_start().is_empty()
}

/// Words, rather than an id, a date or a path.
pub fn is_prose(text: &str) -> bool {
    let text = text.trim();
    text.chars().any(char::is_alphabetic)
        && (text.contains(' ') || text.ends_with(['?', '!']) || !text.is_ascii())
        && !text.starts_with(['{', '<'])
}

/// One token with a digit or separator in it, such as `user_7` or a UUID.
pub fn is_identifier(text: &str) -> bool {
    !is_prose(text) && text.contains(|c: char| c.is_ascii_digit() || "_-/:@".contains(c))
}
