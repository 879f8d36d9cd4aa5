//! Looks at sixteen bytes at once, for the few loops that read every byte of the input.

use wide::u8x16;

pub const BLOCK_BYTES: usize = 16;

/// The bytes from `at` on, with zeros for those past the end.
#[inline(always)]
pub fn load(bytes: &[u8], at: usize) -> u8x16 {
    match bytes[at..].first_chunk() {
        Some(&block) => u8x16::from_array(block),
        None => load_end(bytes, at),
    }
}

#[inline(never)]
fn load_end(bytes: &[u8], at: usize) -> u8x16 {
    let (mut block, rest) = ([0; BLOCK_BYTES], &bytes[at..]);
    match bytes.last_chunk() {
        Some(&end) => {
            let spare = 8 * (BLOCK_BYTES - rest.len()) as u32;
            block = u128::from_le_bytes(end).unbounded_shr(spare).to_le_bytes();
        }
        None => block[..rest.len()].copy_from_slice(rest),
    }
    u8x16::from_array(block)
}

#[inline(always)]
pub fn equal(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
pub fn within(block: u8x16, lowest: u8, highest: u8) -> u8x16 {
    let above = block - u8x16::splat(lowest);
    above.min(u8x16::splat(highest - lowest)).simd_eq(above)
}

/// In WebAssembly, `==` compares a byte at a time.
pub fn is_same(one: &[u8], other: &[u8]) -> bool {
    const STEP: usize = 4 * BLOCK_BYTES;
    #[inline(always)]
    fn agree(one: &[u8; STEP], other: &[u8; STEP]) -> bool {
        let at = |at| load(one, at).simd_eq(load(other, at));
        (at(0) & at(BLOCK_BYTES) & at(2 * BLOCK_BYTES) & at(3 * BLOCK_BYTES)).to_bitmask() == 0xffff
    }
    match (one.last_chunk(), other.last_chunk()) {
        (Some(one_end), Some(other_end)) if one.len() == other.len() => {
            let mut steps = one.as_chunks().0.iter().zip(other.as_chunks().0);
            agree(one_end, other_end) && steps.all(|(one, other)| agree(one, other))
        }
        _ => one == other,
    }
}

/// A quick hash of the length and of 32 bytes each from the start, the middle and the end. Texts can be made to
/// collide, so it must only choose where to look first.
pub fn sample_hash(seed: u64, bytes: &[u8]) -> u64 {
    #[inline(always)]
    fn mix(hash: u64, word: u64) -> u64 {
        (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
    #[inline(always)]
    fn part(bytes: &[u8]) -> u64 {
        let [a, b, c, d, ..] = *bytes.as_chunks().0 else { return 0 };
        let word = u64::from_le_bytes;
        mix(word(a), word(b)).rotate_left(32) ^ mix(word(c), word(d))
    }
    let start = mix(seed, bytes.len() as u64);
    let hash = match bytes.len().checked_sub(32) {
        None => bytes.iter().fold(start, |hash, &byte| mix(hash, byte.into())),
        Some(spare) => mix(mix(mix(start, part(bytes)), part(&bytes[spare / 2..])), part(&bytes[spare..])),
    };
    hash ^ hash >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_differing_byte_is_seen_wherever_it_is() {
        let text: Vec<u8> = (0..200).collect();
        for length in 1..text.len() {
            let one = &text[..length];
            assert!(is_same(one, one) && !is_same(one, &one[..length - 1]));
            for at in 0..length {
                let mut other = one.to_vec();
                other[at] ^= 1;
                assert!(!is_same(one, &other), "{at} of {length}");
            }
        }
    }
}
