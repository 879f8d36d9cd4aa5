//! Payment cards and national id numbers, known by their form and their checksum.

use std::ops::{Range, RangeInclusive};

use super::values::{before, is_word};

/// More than the longest card has.
const MOST_DIGITS: usize = 24;
pub const FEWEST_DIGITS: usize = 7;
/// The first four digits that each network issues, and the lengths that go with them.
const ISSUERS: &[(RangeInclusive<u32>, &[usize])] = &[
    (4000..=4999, &[16, 19]),
    (5100..=5599, &[16]),
    (2221..=2720, &[16]),
    (2200..=2204, &[16]),
    (3400..=3499, &[15]),
    (3700..=3799, &[15]),
    (3000..=3059, &[14]),
    (3600..=3699, &[14]),
    (3800..=3899, &[14]),
    (3528..=3589, &[16]),
    (6011..=6011, &[16]),
    (6440..=6599, &[16]),
    (6200..=6299, &[16, 17, 18, 19]),
];
/// One in ten of these numbers passes a card's checksum by chance.
pub const REFERENCES: &[&str] = &[
    "order",
    "tracking",
    "invoice",
    "ticket",
    "serial",
    "imei",
    "transaction",
    "订单",
    "单号",
    "流水",
    "编号",
];

/// Groups of digits with one space, dash or dot between them.
pub struct Number<'t> {
    pub text: &'t str,
    pub start: usize,
    pub end: usize,
    digits: [u8; MOST_DIGITS],
    /// For each group, how many digits there are up to its end, and where that is.
    groups: [(u8, u8); 8],
    group_count: usize,
}

impl<'t> Number<'t> {
    pub fn at(text: &'t str, start: usize) -> Self {
        let bytes = text.as_bytes();
        let mut number =
            Self { text, start, end: start, digits: [0; MOST_DIGITS], groups: [(0, 0); 8], group_count: 0 };
        let (mut at, mut count) = (start, 0);
        loop {
            let length = bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            if count + length > MOST_DIGITS || number.group_count == number.groups.len() {
                number.end = number.end.max(if count == 0 { at + length } else { 0 });
                return number;
            }
            number.digits[count..count + length].copy_from_slice(&bytes[at..at + length]);
            (count, number.end) = (count + length, at + length);
            number.groups[number.group_count] = (count as u8, (number.end - start) as u8);
            number.group_count += 1;
            at = match bytes[number.end..] {
                // The area code of `(415) 555-0132`.
                [b')', b' ', b'0'..=b'9', ..] | [b' ', b'(', b'0'..=b'9', ..] => number.end + 2,
                [b' ' | b'-' | b'.' | b')', b'0'..=b'9', ..] => number.end + 1,
                // A no-break space, as copied from a web page.
                [0xc2, 0xa0, b'0'..=b'9', ..] => number.end + 2,
                _ => return number,
            };
        }
    }

    /// Its digits and place up to the end of each group, longest first, since a date or another number may follow.
    pub fn beginnings(&self) -> impl Iterator<Item = (&[u8], Range<usize>)> {
        let groups = self.groups[..self.group_count].iter().rev();
        groups
            .take_while(|(count, _)| usize::from(*count) >= FEWEST_DIGITS)
            .map(|&(count, length)| {
                (&self.digits[..count.into()], self.start..self.start + usize::from(length))
            })
            .filter(|_| !self.text[..self.start].ends_with(|c: char| is_word(c) || c == '/'))
    }

    /// Whether the words just before it make it the number of an order or the like.
    pub fn is_reference(&self) -> bool {
        let near = before(self.text, self.start, 24).to_ascii_lowercase();
        let last = |words: &[&str]| words.iter().filter_map(|word| near.rfind(word)).max();
        last(REFERENCES)
            > last(&[
                "card", "visa", "phone", "call", " with ", " using ", "用", "卡", "证", "电话", "手机", ",",
                "，", "\n",
            ])
    }

    pub fn secret(&self) -> Option<Range<usize>> {
        let is_named = |names: &[&str]| {
            let near = before(self.text, self.start, 32).to_lowercase();
            names.iter().any(|name| near.contains(name))
        };
        let found = self.beginnings().find_map(|(digits, range)| {
            let (written, rest) = (&self.text[range.clone()], &self.text[range.end..]);
            let is_whole = !rest.starts_with(is_word);
            // Without their name or their own punctuation, too many other numbers would pass these checks.
            let is_named_id = || {
                is_brazilian_id(digits)
                    && (written.split(['.', '-']).map(str::len).eq([3, 3, 3, 2]) || is_named(&["cpf"]))
                    || is_indian_id(digits) && is_named(&["aadha", "आधार"])
            };
            if is_whole && (is_card(digits, written) || is_chinese_id(digits) || is_named_id()) {
                return Some(range);
            }
            let letter = rest.bytes().next().filter(u8::is_ascii_alphabetic)?.to_ascii_uppercase();
            let with_letter = [digits, &[letter]].concat();
            let is_id = is_chinese_id(&with_letter) || is_spanish_id(digits, letter) && written.len() == 8;
            (is_id && !rest[1..].starts_with(is_word)).then_some(range.start..range.end + 1)
        });
        found.or_else(|| self.lettered_id()).filter(|_| !self.is_reference())
    }

    /// An id that begins with a letter: Taiwan's, or that of a foreigner in Spain.
    fn lettered_id(&self) -> Option<Range<usize>> {
        let (count, length) = self.groups[0];
        let (digits, end) = (&self.digits[..count.into()], self.start + usize::from(length));
        let lead = self.text[..self.start].strip_suffix(|c: char| c.is_ascii_uppercase())?;
        let (letter, last) = (self.text.as_bytes()[lead.len()], self.text.as_bytes().get(end).copied());
        let is_foreigners = |check| {
            (b'X'..=b'Z').contains(&letter)
                && is_spanish_id(&[&[letter - b'X' + b'0'], digits].concat(), check)
        };
        let end = if last.is_some_and(is_foreigners) {
            end + 1
        } else {
            is_taiwanese_id(letter, digits).then_some(end)?
        };
        (!lead.ends_with(is_word) && !self.text[end..].starts_with(is_word)).then_some(lead.len()..end)
    }
}

fn value(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
}

fn weighted(digits: &[u8], weights: impl IntoIterator<Item = u32>) -> u32 {
    digits.iter().zip(weights).map(|(digit, weight)| u32::from(digit - b'0') * weight).sum()
}

fn is_card(digits: &[u8], written: &str) -> bool {
    let luhn = || {
        let doubled = digits.iter().rev().zip([1, 2].into_iter().cycle());
        doubled.map(|(digit, factor)| u32::from(digit - b'0') * factor).map(|n| n / 10 + n % 10).sum::<u32>()
    };
    let prefix = value(&digits[..4]);
    ISSUERS.iter().any(|(prefixes, lengths)| lengths.contains(&digits.len()) && prefixes.contains(&prefix))
        && !written.contains(['.', '(', ')'])
        && written.split([' ', '\u{a0}', '-']).rev().skip(1).all(|group| group.len() >= 4)
        && luhn().is_multiple_of(10)
}

/// A region, a date of birth, a serial number and a check character.
fn is_chinese_id(characters: &[u8]) -> bool {
    let Some((check, digits)) = characters.split_last().filter(|_| characters.len() == 18) else {
        return false;
    };
    let sum = weighted(digits, [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2]);
    (11..=83).contains(&value(&digits[..2]))
        && (1900..2100).contains(&value(&digits[6..10]))
        && (1..=12).contains(&value(&digits[10..12]))
        && (1..=31).contains(&value(&digits[12..14]))
        && b"10X98765432"[sum as usize % 11] == *check
}

/// A letter for the place, a digit for the sex, a serial number and a check digit.
fn is_taiwanese_id(letter: u8, digits: &[u8]) -> bool {
    let place =
        b"ABCDEFGHJKLMNPQRSTUVXYWZIO".iter().position(|&known| known == letter).unwrap_or(0) as u32 + 10;
    let sum = place / 10 + place % 10 * 9 + weighted(digits, [8, 7, 6, 5, 4, 3, 2, 1, 1]);
    digits.len() == 9 && matches!(digits[0], b'1' | b'2') && sum.is_multiple_of(10)
}

/// Twelve digits that pass Verhoeff's check, which multiplies in the symmetries of a pentagon.
fn is_indian_id(digits: &[u8]) -> bool {
    const NEXT: [u8; 10] = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4];
    let product = |one: u8, other: u8| {
        let turn = if one < 5 { one + other } else { one + 10 - other };
        turn % 5 + if (one < 5) == (other < 5) { 0 } else { 5 }
    };
    let permuted = (0..)
        .zip(digits.iter().rev())
        .map(|(at, digit)| (0..at % 8).fold(digit - b'0', |n, _| NEXT[usize::from(n)]));
    digits.len() == 12 && permuted.fold(0, product) == 0
}

/// It ends with two check digits.
fn is_brazilian_id(digits: &[u8]) -> bool {
    let checks = |at: usize| {
        weighted(&digits[..at], (2..=at as u32 + 1).rev()) * 10 % 11 % 10 == value(&digits[at..=at])
    };
    digits.len() == 11 && checks(9) && checks(10)
}

fn is_spanish_id(digits: &[u8], letter: u8) -> bool {
    digits.len() == 8 && b"TRWAGMYFPDXBNJZSQVHLCKE"[value(digits) as usize % 23] == letter
}
