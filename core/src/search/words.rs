//! Cuts text into search terms, with no dictionary.
//!
//! Chinese has no spaces, so each character and each neighbouring pair is a term: a pair is rare and ranks
//! high, and a character alone still finds something. Other scripts give words, in lower case, with the
//! common English endings taken off.

/// A longer query is cut, since each term costs a pass over every index.
const MOST_TERMS: usize = 64;

/// Each once, and at most 64.
pub fn query_terms(query: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_term(query, |term| {
        if terms.len() < MOST_TERMS && !terms.iter().any(|known| known == term) {
            terms.push(term.to_owned());
        }
    });
    terms
}

pub fn for_each_term(text: &str, mut term: impl FnMut(&str)) {
    let mut word = String::new();
    let mut previous_ideograph = None;
    for (at, letter) in text.char_indices().chain([(text.len(), ' ')]) {
        let (end, letter) = (at + letter.len_utf8(), narrow(letter));
        let unspaced = is_unspaced(letter);
        if letter.is_ascii_alphanumeric() {
            word.push(letter.to_ascii_lowercase());
        } else if !unspaced && letter.is_alphanumeric() {
            word.extend(letter.to_lowercase());
        } else if !word.is_empty() {
            term(stem(&mut word));
            word.clear();
        }
        if unspaced {
            term(&text[at..end]);
            if let Some(start) = previous_ideograph {
                term(&text[start..end]);
            }
        }
        previous_ideograph = unspaced.then_some(at);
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

/// Gives "hike", "hikes", "hiked" and "hiking" one spelling. It need not be a word.
fn stem(word: &mut String) -> &str {
    const SHORTEST: usize = 3;
    let cut = |word: &mut String, ending: &str| {
        let applies = word.len() >= SHORTEST + ending.len() && word.ends_with(ending);
        if applies {
            word.truncate(word.len() - ending.len());
        }
        applies
    };
    if !word.ends_with("ss") && !word.ends_with("us") {
        cut(word, "s");
    }
    let _ = cut(word, "ing") || cut(word, "ed") || cut(word, "e");
    if cut(word, "y") {
        word.push('i');
    }
    if let [.., before, last] = word.as_bytes()
        && word.len() > SHORTEST
        && before == last
        && last.is_ascii_lowercase()
    {
        word.pop();
    }
    word
}
