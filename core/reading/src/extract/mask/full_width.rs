//! Full-width digits and letters, such as `１２３Ｘ`, which the rules know only as ASCII.

use std::ops::Range;

/// How far each full-width form lies from its ASCII character.
const DISTANCE: u32 = '０' as u32 - '0' as u32;
const BYTES_SAVED: usize = '０'.len_utf8() - 1;

/// A text with those as ASCII.
pub struct Narrowed {
    pub text: String,
    /// The offset in `text` of each character that was changed.
    changed: Vec<usize>,
}

impl Narrowed {
    pub fn of(original: &str) -> Self {
        let (mut text, mut changed) = (String::with_capacity(original.len()), Vec::new());
        for character in original.chars() {
            let narrow = match character {
                '\u{3000}' => Some(' '),
                '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '－' => {
                    char::from_u32(character as u32 - DISTANCE)
                }
                _ => None,
            };
            changed.extend(narrow.map(|_| text.len()));
            text.push(narrow.unwrap_or(character));
        }
        Self { text, changed }
    }

    /// Where a part of `text` lies in the original.
    pub fn original(&self, part: &Range<usize>) -> Range<usize> {
        let offset = |at: usize| at + BYTES_SAVED * self.changed.partition_point(|&changed| changed < at);
        offset(part.start)..offset(part.end)
    }
}
