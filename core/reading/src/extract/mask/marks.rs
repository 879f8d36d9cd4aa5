//! Finds the few places in a text at which the rules need to look.

use memferry_base::simd::{BLOCK_BYTES, equal, load, within};
use wide::u8x16;

use super::numbers::FEWEST_DIGITS;

/// Set in a byte, it makes a Latin letter small.
const SMALL: u8 = 0x20;
/// How the words that come before a password begin, and how far into each lie the two bytes that [`each`] looks for.
const STEMS: [(&str, usize); 17] = [
    ("pas", 0),
    ("密", 1),
    ("：", 1),
    ("pin", 0),
    ("pw", 0),
    ("-p", 0),
    ("-a", 0),
    ("by '", 0),
    ("senha", 2),
    ("kennwort", 3),
    ("wachtwoord", 4),
    ("口令", 1),
    ("パス", 1),
    ("비밀", 1),
    ("па", 1),
    ("ПА", 1),
    ("contraseñ", 8),
];

pub enum Mark {
    /// The first digit of a group that may begin a card, id or phone number.
    Number,
    /// `:`, `：`, `=`, `>` or `@`, with its length.
    Sign(usize),
    /// What may be a word for a password.
    Word,
    /// A digit in its full-width form, as Chinese and Japanese keyboards can type it.
    WideDigit,
}

/// Gives each mark and its offset, in order.
pub fn each(text: &str, mut visit: impl FnMut(Mark, usize)) {
    let (bytes, mut start) = (text.as_bytes(), 0);
    while let Some((at, mut bits)) = next_block(bytes, start) {
        while bits != 0 {
            if let Some((mark, at)) = mark_at(text, at + bits.trailing_zeros() as usize) {
                visit(mark, at);
            }
            bits &= bits - 1;
        }
        start = at + BLOCK_BYTES;
    }
}

/// The offset of the next block that may have a mark, and its [`candidates`].
// On its own, this loop keeps its constants in registers.
#[inline(never)]
fn next_block(bytes: &[u8], mut start: usize) -> Option<(usize, u32)> {
    while let Some(window) = bytes.get(start..)?.first_chunk::<{ BLOCK_BYTES + 1 }>() {
        let bits = candidates(load(window, 0), load(window, 1));
        if bits != 0 {
            return Some((start, bits));
        }
        start += BLOCK_BYTES;
    }
    (start < bytes.len()).then(|| (start, candidates(load(bytes, start), load(bytes, start + 1))))
}

/// A bit for each byte of a block that is a sign, a first digit or in a stem. `next` begins one byte further on.
#[inline(always)]
fn candidates(block: u8x16, next: u8x16) -> u32 {
    let (small, next_small) = (block | u8x16::splat(SMALL), next | u8x16::splat(SMALL));
    let pair = |one: u8, two: u8| equal(block, one) & equal(next, two);
    let mut found = within(block, b'0', b'@')
        | equal(small, b'p') & (equal(next_small, b'a') | equal(next_small, b'i'))
        | (equal(small, b'p') | equal(small, b'n') | equal(small, b't')) & equal(next_small, b'w')
        | equal(small, b'n') & equal(next_small, b'h')
        | equal(small, b'b') & equal(next_small, b'y')
        | pair(b'-', b'p')
        | pair(b'-', b'a');
    if block.to_bitmask() != 0 {
        found |= pair(0xaf, 0x86) | pair(0x8f, 0xa3) | pair(0x83, 0x91) | pair(0xb9, 0x84);
        // The full-width digits, and the colon that comes after them.
        found |= equal(block, 0xbc) & within(next, 0x90, 0x9a);
        found |= pair(0xc3, 0xb1) | equal(small, 0xbf) & equal(next, 0xd0);
    }
    match found.to_bitmask() {
        0 => 0,
        bits => bits & !((within(block, b'0', b'9') & within(next, b'0', b'9')).to_bitmask() << 1),
    }
}

fn mark_at(text: &str, at: usize) -> Option<(Mark, usize)> {
    let bytes = text.as_bytes();
    match bytes[at] {
        b'0'..=b'9' => {
            let digits = within(load(bytes, at), b'0', b'9').to_bitmask().count_ones() as usize;
            let is_first = !bytes[..at].last().is_some_and(u8::is_ascii_digit);
            (is_first && digits >= FEWEST_DIGITS).then_some((Mark::Number, at))
        }
        b':' | b'=' | b'>' | b'@' => Some((Mark::Sign(1), at)),
        b';' | b'<' | b'?' => None,
        0xbc if matches!(bytes[at - 1..], [0xef, _, 0x90..=0x99, ..]) => Some((Mark::WideDigit, at - 1)),
        byte => STEMS.iter().find_map(|&(stem, offset)| {
            if stem.as_bytes()[offset] | SMALL != byte | SMALL {
                return None;
            }
            let start = at.checked_sub(offset)?;
            let found = text.get(start..start + stem.len())?;
            // Ignoring case can make another character look like a mark, which the rules then pass over.
            let is_stem = found.bytes().zip(stem.bytes()).all(|(one, other)| one | SMALL == other | SMALL);
            is_stem.then_some((if found == "：" { Mark::Sign(found.len()) } else { Mark::Word }, start))
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stem_is_found_wherever_it_lies_in_a_block() {
        for (stem, _) in STEMS {
            for padding in 0..2 * BLOCK_BYTES {
                let mut found = Vec::new();
                each(&format!("{}{stem}", " ".repeat(padding)), |_, at| found.push(at));
                assert_eq!(found, [padding], "{stem}");
            }
        }
    }
}
