//! Cuts text into pieces that Memory Core takes.

/// The longest message, in UTF-16 units.
pub const MAX_MESSAGE_UNITS: usize = 8192;

/// Pieces of at most [`MAX_MESSAGE_UNITS`] that join to the text, cut where the original importer cuts.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (piece, after) = rest.split_at(first_cut(rest));
        rest = after;
        (!piece.is_empty()).then_some(piece)
    })
}

fn first_cut(text: &str) -> usize {
    // No character has more UTF-16 units than bytes.
    if text.len() <= MAX_MESSAGE_UNITS {
        return text.len();
    }
    let mut units = 0;
    let overflow = text.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > MAX_MESSAGE_UNITS
    });
    overflow.map_or(text.len(), |(at, _)| at)
}
