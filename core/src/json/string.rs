//! JSON strings, sixteen bytes at a time.

use super::Invalid;
use crate::lanes::{LANES, escaped, load};

/// Where the bytes that stand for themselves end, which is at the end of the text at the latest.
#[inline(always)]
pub fn plain_end(bytes: &[u8], mut at: usize) -> usize {
    loop {
        let stops = escaped(load(bytes, at));
        if stops != 0 {
            return at + stops.trailing_zeros() as usize;
        }
        at += LANES;
    }
}

/// Appends a text in quotes, byte for byte as `serde_json` does.
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    out.push(b'"');
    loop {
        let (plain, after) = rest.split_at(plain_end(rest, 0));
        out.extend_from_slice(plain);
        let Some((&byte, after)) = after.split_first() else { return out.push(b'"') };
        let digit = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
        match b"n\"\\trbf".iter().find(|&&letter| meaning(letter) == Some(byte)) {
            Some(&letter) => out.extend_from_slice(&[b'\\', letter]),
            None => out.extend_from_slice(&[b'\\', b'u', b'0', b'0', digit(byte >> 4), digit(byte & 15)]),
        }
        rest = after;
    }
}

/// Reads from after the opening quote, and leaves `position` after the closing one.
#[inline(always)]
pub fn unescape<'r>(bytes: &[u8], position: &mut usize, room: &'r mut Vec<u8>) -> Result<&'r str, Invalid> {
    let (mut at, mut length) = (*position, 0);
    while !fill(bytes, &mut at, room, &mut length)? {
        room.resize(2 * length + 64 * LANES, 0);
    }
    *position = at + 1;
    simdutf8::basic::from_utf8(&room[..length]).map_err(|_| Invalid::Broken)
}

/// Returns whether it came to the closing quote before the room ran out.
#[inline(always)]
fn fill(bytes: &[u8], at: &mut usize, room: &mut [u8], length: &mut usize) -> Result<bool, Invalid> {
    loop {
        // Copying a whole block and keeping the plain part of it is quicker than copying just that.
        let Some(place) = room[*length..].first_chunk_mut::<LANES>() else { return Ok(false) };
        let block = load(bytes, *at);
        *place = block.to_array();
        let stops = escaped(block);
        if stops == 0 {
            *at += LANES;
            *length += LANES;
            continue;
        }
        *at += stops.trailing_zeros() as usize;
        *length += stops.trailing_zeros() as usize;
        loop {
            let Some(place) = room[*length..].first_chunk_mut::<4>() else { return Ok(false) };
            let (read, written) = match bytes[*at..] {
                [b'\\', b'u', ..] => {
                    let (character, read) = character(&bytes[*at + 2..])?;
                    (2 + read, encode(character, place))
                }
                [b'\\', letter, ..] => {
                    place[0] = meaning(letter).ok_or(Invalid::Broken)?;
                    (2, 1)
                }
                [b'"', ..] => return Ok(true),
                [] | [b'\\'] => return Err(Invalid::CutOff),
                [..b' ', ..] => return Err(Invalid::Broken),
                _ => break,
            };
            *at += read;
            *length += written;
        }
    }
}

/// Python escapes all of Chinese, whose characters take three bytes.
#[inline(always)]
fn encode(character: char, place: &mut [u8; 4]) -> usize {
    let code @ 0x800..=0xffff = u32::from(character) else { return character.encode_utf8(place).len() };
    *place = (0x80_80e0 | code >> 12 | (code & 0xfc0) << 2 | (code & 0x3f) << 16).to_le_bytes();
    3
}

#[inline(always)]
fn meaning(letter: u8) -> Option<u8> {
    Some(match letter {
        b'"' | b'\\' | b'/' => letter,
        b'n' => b'\n',
        b't' => b'\t',
        b'r' => b'\r',
        b'b' => 0x08,
        b'f' => 0x0c,
        _ => return None,
    })
}

/// What follows `\u`, and its length.
#[inline(always)]
fn character(bytes: &[u8]) -> Result<(char, usize), Invalid> {
    let high = unit(bytes)?;
    if let Some(character) = char::from_u32(high) {
        return Ok((character, 4));
    }
    let low = match bytes[4..] {
        _ if high >= 0xdc00 => return Err(Invalid::Broken),
        [b'\\', b'u', ..] => unit(&bytes[6..])?,
        [] | [b'\\'] => return Err(Invalid::CutOff),
        _ => return Err(Invalid::Broken),
    };
    let pair = (0xdc00..0xe000).contains(&low).then(|| 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00));
    Ok((pair.and_then(char::from_u32).ok_or(Invalid::Broken)?, 10))
}

#[inline(always)]
fn unit(bytes: &[u8]) -> Result<u32, Invalid> {
    /// Each byte's value as a hexadecimal digit, or -1.
    static DIGITS: [i8; 256] = {
        let (mut table, mut byte) = ([-1; 256], 0_u8);
        while byte < 128 {
            if let Some(digit) = (byte as char).to_digit(16) {
                table[byte as usize] = digit as i8;
            }
            byte += 1;
        }
        table
    };
    let &[a, b, c, d] = bytes.first_chunk().ok_or(Invalid::CutOff)?;
    let digit = |byte: u8| i32::from(DIGITS[usize::from(byte)]);
    u32::try_from(digit(a) << 12 | digit(b) << 8 | digit(c) << 4 | digit(d)).map_err(|_| Invalid::Broken)
}
