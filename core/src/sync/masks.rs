//! Compares texts of which one hides more than the other. A mask is a word of capitals in square brackets.

use std::collections::HashSet;

/// The pieces of a text between its masks.
fn pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    for (start, _) in text.match_indices('[') {
        let length =
            text[start + 1..].bytes().take_while(|byte| byte.is_ascii_uppercase() || *byte == b'_').count();
        if length > 2 && text[start + 1 + length..].starts_with(']') {
            pieces.push(&text[from..start]);
            from = start + length + 2;
        }
    }
    pieces.push(&text[from..]);
    pieces
}

/// Whether `text` is `masked` with something in place of each mask.
pub(super) fn is_masking_of(masked: &str, text: &str) -> bool {
    behind_masks(masked, text).is_some()
}

/// What `text` has in place of each mask, if it is otherwise the same.
fn behind_masks<'t>(masked: &str, text: &'t str) -> Option<Vec<&'t str>> {
    let [first, between @ .., last] = &pieces(masked.trim())[..] else { return None };
    let (mut rest, mut found) = (text.trim().strip_prefix(first)?.strip_suffix(last)?, Vec::new());
    for piece in between {
        let (hidden, after) = rest.split_once(piece)?;
        found.push(hidden);
        rest = after;
    }
    found.push(rest);
    Some(found)
}

/// For two forms of one message: whether `stored` shows some of what `said` hides.
pub(super) fn shows_more(stored: &str, said: &str) -> bool {
    let (theirs, ours) = (pieces(stored).len(), pieces(said).len());
    let is_half_masked = || {
        let words: HashSet<_> = stored.split_whitespace().collect();
        is_masking_of(said, stored) && said.split_whitespace().any(|word| !words.contains(word))
    };
    theirs < ours || theirs == ours && is_half_masked()
}

/// The parts of `stored` that `said` hides. If the two differ in more than masks, the lost words that have a digit.
pub(super) fn secrets<'s>(stored: &'s str, said: &str) -> Vec<&'s str> {
    let mut found = behind_masks(said, stored).unwrap_or_else(|| {
        let words = stored.split(|c: char| !c.is_ascii_alphanumeric());
        words.filter(|word| word.len() > 5 && word.contains(|c: char| c.is_ascii_digit())).collect()
    });
    found.retain(|secret| secret.len() > 3 && !said.contains(secret));
    found
}
