//! Cuts text into search terms, with no dictionary.
//!
//! Chinese has no spaces, so each character gives one term: itself and the character after it. Other scripts give
//! words, in lower case.

use std::ops::Range;

/// A word of more parts is an id or a hash, whose parts mean nothing.
const MOST_PARTS: usize = 4;
const LONGEST_WORD_BYTES: usize = 80;
/// No ending is taken off a word that would then be shorter.
pub(super) const SHORTEST_STEM: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Word,
    /// The letters or the digits of the word before, such as "iphone" and "15".
    Part,
    /// Two neighbouring characters of a script without spaces.
    Pair,
    /// Such a character at the end of several.
    Last,
    /// Such a character on its own.
    Lone,
}

/// Gives each term with where the text has it. A part has the place of its word.
pub(super) fn for_each_term(text: &str, mut term: impl FnMut(&str, Shape, Range<usize>)) {
    let (mut word, mut word_start) = (String::new(), 0);
    let mut character: Option<(usize, Shape)> = None;
    for (at, letter) in text.char_indices().chain([(text.len(), ' ')]) {
        let (end, letter) = (at + letter.len_utf8(), narrow(letter));
        let unspaced = is_unspaced(letter);
        match character {
            Some((start, _)) if unspaced => term(&text[start..end], Shape::Pair, start..end),
            Some((start, shape)) => term(&text[start..at], shape, start..at),
            None => {}
        }
        character = unspaced.then_some((at, if character.is_some() { Shape::Last } else { Shape::Lone }));

        if word.is_empty() {
            word_start = at;
        }
        if letter.is_ascii_alphanumeric() {
            word.push(letter.to_ascii_lowercase());
        } else if !unspaced && letter.is_alphanumeric() {
            word.extend(letter.to_lowercase());
        } else if !word.is_empty() {
            word.truncate(word.floor_char_boundary(LONGEST_WORD_BYTES));
            term(&word, Shape::Word, word_start..at);
            for_each_part(&word, |part| term(part, Shape::Part, word_start..at));
            word.clear();
        }
    }
}

fn for_each_part(word: &str, mut part: impl FnMut(&str)) {
    let runs = word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    if (2..=MOST_PARTS).contains(&runs.clone().count()) {
        runs.filter_map(|run| str::from_utf8(run).ok()).for_each(&mut part);
    }
}

/// Chinese input methods type full-width Latin letters and digits.
fn narrow(letter: char) -> char {
    match letter {
        '\u{ff01}'..='\u{ff5e}' => char::from((letter as u32 - 0xfee0) as u8),
        _ => letter,
    }
}

/// Kana, Han and Hangul.
fn is_unspaced(letter: char) -> bool {
    matches!(letter as u32, 0x3040..=0x30ff | 0x3400..=0x9fff | 0xac00..=0xd7af | 0xf900..=0xfaff | 0x20000..=0x323af)
}

/// The same for "hike", "hikes", "hiked" and "hiking": how they all begin, and whether a "y" or an "i" follows, as in
/// "allergy" and "allergies".
pub(super) fn stem(word: &str) -> (&str, bool) {
    fn cut<'a>(word: &'a str, endings: &[&str]) -> &'a str {
        let mut shorter = endings.iter().filter_map(|ending| word.strip_suffix(ending));
        shorter.find(|rest| rest.len() >= SHORTEST_STEM).unwrap_or(word)
    }
    let singular = if word.ends_with("ss") || word.ends_with("us") { word } else { cut(word, &["s"]) };
    let plain = cut(singular, &["ing", "ed", "e"]);
    let start = cut(plain, &["y", "i"]);
    match plain.as_bytes() {
        _ if start != plain => (start, true),
        [.., before, last] if plain.len() > SHORTEST_STEM && before == last && last.is_ascii_lowercase() => {
            (&plain[..plain.len() - 1], false)
        }
        _ => (plain, false),
    }
}
