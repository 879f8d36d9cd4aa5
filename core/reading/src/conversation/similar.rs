//! Tells a reply that an app has reworded in its history from a different reply.

use foldhash::HashSet;

/// The share of the shorter text that must occur in the longer, in tenths.
const ENOUGH: usize = 8;
/// Bounds the work. Two texts that agree this far are the same reply.
const MAX_LETTERS: usize = 20_000;

/// Whether one is the other with spacing, markup or citations changed, cut short, or wrapped in more.
pub fn similar(a: &str, b: &str) -> bool {
    let letters = |text: &str| -> Vec<char> {
        text.chars().filter(|c| c.is_alphanumeric()).take(MAX_LETTERS).collect()
    };
    let (a, b) = (letters(a), letters(b));
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if short.len() < 3 {
        return short == long || (!short.is_empty() && long.ends_with(&short));
    }
    let known: HashSet<&[char]> = long.windows(3).collect();
    short.windows(3).filter(|run| known.contains(run)).count() * 10 >= (short.len() - 2) * ENOUGH
}
