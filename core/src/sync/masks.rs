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
    let [first, between @ .., last] = &pieces(masked.trim())[..] else { return false };
    let rest = text.trim().strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    rest.and_then(|rest| between.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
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
