//! Finds the few places in a text at which the rules need to look.

use memferry_base::simd::{BLOCK_BYTES, equal, load, within};
use wide::u8x16;

/// Set in a byte, it makes a Latin letter small.
const SMALL: u8 = 0x20;
/// How the words for a password begin, in any letter case.
const LATIN: [&str; 5] = ["pas", "pwd", "pin", "senh", "contras"];
/// The same in other scripts, and the colon of Chinese text.
const OTHER: [&str; 6] = ["：", "密", "口", "パ", "비", "пароль"];

/// Gives the offset of each digit, `:`, `=`, `>` and `@`, and of whatever may start a word for a password.
pub fn each(text: &str, mut visit: impl FnMut(usize)) {
    let bytes = text.as_bytes();
    for start in (0..bytes.len()).step_by(BLOCK_BYTES) {
        let block = load(bytes, start);
        let shifted = |by: usize| load(bytes, bytes.len().min(start + by)) | u8x16::splat(SMALL);
        let three = [block | u8x16::splat(SMALL), shifted(1), shifted(2)];
        let begins = |found: u8x16, word: &&str| {
            let is = |at: usize| equal(three[at], word.as_bytes()[at] | SMALL);
            found | (is(0) & is(1) & is(2))
        };
        let signs = within(block, b'0', b':') | within(block, b'=', b'>') | equal(block, b'@');
        let mut found = LATIN.iter().fold(signs, begins);
        if block.to_bitmask() != 0 {
            found = OTHER.iter().fold(found, begins);
        }
        let mut bits = found.to_bitmask();
        while bits != 0 {
            let at = start + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            // Ignoring case can make the middle of another character look like a mark.
            if text.is_char_boundary(at) {
                visit(at);
            }
        }
    }
}
