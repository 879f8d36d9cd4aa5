//! Short pieces of a text, for lists.

use super::query::Search;

pub const TITLE_CHARACTERS: usize = 120;
const CHARACTERS_BEFORE_MATCH: usize = 24;

/// Starts shortly before the longest piece that the search finds, or else at the beginning.
pub fn title(text: &str, search: &Search) -> String {
    let text = text.trim();
    let at = search.marks(text).into_iter().rev().max_by_key(|mark| mark.len()).map_or(0, |mark| mark.start);
    match text[..at].char_indices().nth_back(CHARACTERS_BEFORE_MATCH) {
        Some((start, _)) if start > 0 => format!("…{}", shorten(&text[start..], TITLE_CHARACTERS)),
        _ => shorten(text, TITLE_CHARACTERS),
    }
}

/// Ends in `…` if it was cut.
pub fn shorten(text: &str, most_characters: usize) -> String {
    text.char_indices()
        .nth(most_characters)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
