//! Short pieces of a text, for lists.

const TITLE_CHARACTERS: usize = 120;
const CHARACTERS_BEFORE_MATCH: usize = 24;

/// Starts shortly before the longest of the terms that the text spells out.
pub(super) fn excerpt(text: &str, terms: &[String]) -> String {
    if terms.is_empty() {
        return shorten(text, TITLE_CHARACTERS);
    }
    let lower = text.to_ascii_lowercase();
    let matches = terms.iter().rev().filter_map(|term| Some((term.len(), lower.find(term.as_str())?)));
    let at = matches.max_by_key(|(length, _)| *length).map_or(0, |(_, at)| at);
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
