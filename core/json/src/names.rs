//! Quick comparisons of field names.

/// One of 64 bits, chosen by the name.
#[inline(always)]
pub fn name_bit(name: &str) -> u64 {
    let bytes = name.as_bytes();
    let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return 1 };
    1 << ((bytes.len() as u32).wrapping_mul(7).wrapping_add(u32::from(first) * 3 + u32::from(last) * 13) % 64)
}

/// As `==`, but names of 4 to 16 bytes, which nearly all are, take two integer comparisons and no `memcmp`.
#[inline(always)]
pub fn is_same_name(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    one.len() == other.len()
        && match one.len() {
            4..8 => ends::<4>(one, other),
            8..=16 => ends::<8>(one, other),
            _ => one == other,
        }
}
