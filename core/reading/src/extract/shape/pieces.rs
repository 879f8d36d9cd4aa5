//! Puts a reply together from the pieces in which it was streamed or cited.

use itertools::Itertools;

use super::is_prose;

/// So many pieces are followed in a text that is its growing pieces run together.
const MOST_PIECES: usize = 4096;
const LONGEST_FIRST_PIECE: usize = 96;

/// Each piece is either all the text so far, or the next part of it.
pub fn join<S: AsRef<str>>(pieces: &[S]) -> String {
    let pieces: Vec<&str> = pieces.iter().map(AsRef::as_ref).filter(|piece| !piece.is_empty()).collect();
    match pieces.split_last() {
        // Some streams end by giving the whole again.
        Some((last, others)) if grows(&pieces) || others.len() > 1 && others.concat() == *last => {
            (*last).to_owned()
        }
        _ => pieces.concat(),
    }
}

pub fn grows(pieces: &[&str]) -> bool {
    let mut filled = pieces.iter().filter(|piece| !piece.is_empty());
    filled.clone().tuple_windows().all(|(one, next)| next.starts_with(one))
        && filled.next().zip(filled.next_back()).is_some_and(|(first, last)| last.len() > first.len())
}

/// Whether a text goes straight on from one piece to the next, as no two paragraphs would.
pub fn runs_on(one: &str, next: &str) -> bool {
    let is_unspaced = |c: char| c >= '\u{3000}' && c.is_alphabetic();
    let (Some(end), Some(start)) = (one.chars().next_back(), next.chars().next()) else { return false };
    end == ' '
        || "，、（".contains(end)
        || " ,.;，。、；！？）".contains(start)
        || is_unspaced(end) && is_unspaced(start)
}

/// Whether most of these break off in the middle of a sentence, and the next goes on with it.
pub fn is_cut_up(pieces: &[&str]) -> bool {
    let filled = || pieces.iter().filter(|piece| !piece.is_empty());
    let cuts =
        filled().tuple_windows().filter(|(one, next)| !ends_sentence(one) && runs_on(one, next)).count();
    cuts > 1 && cuts * 2 >= filled().count()
}

/// The text that a list of strings was cut from, if their edges show that they are one.
pub fn one_text(pieces: &[&str]) -> Option<String> {
    let (last, others) = pieces.split_last()?;
    let spaced = pieces.iter().filter(|piece| piece.starts_with(' ') || piece.ends_with(' ')).count();
    let last = if last.is_empty() { others.last()? } else { last };
    // A status and then a sentence, say.
    let is_apart = |(one, next): &(&&str, &&str)| {
        one.ends_with(|c: char| c.is_ascii_alphanumeric())
            && next.starts_with(|c: char| c.is_ascii_uppercase())
    };
    let ends_once = ends_sentence(last)
        && others.iter().filter(|piece| !ends_sentence(piece)).count() * 2 >= others.len()
        && pieces.iter().tuple_windows().filter(is_apart).count() * 2 < others.len();
    (grows(pieces) || spaced * 2 >= pieces.len() || ends_once).then(|| join(pieces))
}

/// Short pieces that are known to be a reply: sentences, or Chinese that ends with no stop.
pub fn sentences(pieces: &[&str]) -> Option<String> {
    const LONGEST: usize = 300;
    let is_said = |piece: &&str| piece.len() <= LONGEST && (is_prose(piece) || ends_sentence(piece));
    let is_chinese =
        pieces.iter().filter(|piece| !piece.is_ascii()).count() * 2 > pieces.len() && pieces.len() > 2;
    let mut text = String::new();
    for piece in pieces.iter().filter(|piece| !piece.is_empty()) {
        let is_spaced = text.ends_with(|c: char| c.is_ascii_graphic())
            && piece.starts_with(|c: char| c.is_ascii_graphic());
        text.extend([if is_spaced && !is_chinese { "\n" } else { "" }, piece]);
    }
    (pieces.iter().all(is_said) || is_chinese && pieces.iter().all(|piece| piece.len() <= LONGEST))
        .then_some(text)
}

pub fn ends_sentence(piece: &str) -> bool {
    piece
        .trim_end()
        .trim_end_matches(['"', '”', ')', '）', '*'])
        .ends_with(['.', '!', '?', '。', '！', '？', '…', '~', '～'])
}

/// The last piece, if a text is growing pieces run together, as Opik logs a generator that yields them.
pub fn last_of_run_together(text: &str) -> Option<&str> {
    let first = text.chars().next()?;
    let near = &text[..text.floor_char_boundary(LONGEST_FIRST_PIECE)];
    let mut seconds =
        near.match_indices(first).skip(1).map(|(at, _)| at).filter(|&at| text[at..].starts_with(&text[..at]));
    let first_length = seconds.next()?;
    let mut start = first_length;
    let (mut piece, mut count) = (&text[..start], 1);
    // A piece ends where it begins again in full.
    while count < MOST_PIECES {
        let rest = &text[start..];
        let mut again = rest.match_indices(piece).skip(1).take(64).map(|(at, _)| at);
        let Some(length) = again.find(|&at| rest[at..].starts_with(&rest[..at])) else { break };
        (piece, start, count) = (&rest[..length], start + length, count + 1);
    }
    // Laughter, a rule of dashes and a chorus repeat too, but do not grow.
    let has_grown = piece.len() > first_length && piece.chars().unique().count() >= 4;
    (count >= 2 && has_grown).then_some(&text[start..])
}
