//! Takes an app's own marks, such as citations, out of a text.

use std::borrow::Cow;

/// Replaces each stretch from `open` to `close` by what `shown` makes of its inside, or leaves it if that is none.
/// A stretch that shows nothing goes with the spaces before it.
pub fn replace<'t>(
    text: &'t str,
    (open, close): (&str, &str),
    shown: fn(&str) -> Option<String>,
) -> Cow<'t, str> {
    let find = |text: &str, mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes());
    let (mut kept, mut copied, mut from) = (String::new(), 0, 0);
    while let Some(first) = find(&text[from..], open).map(|at| from + at)
        && let Some(end) = find(&text[first + open.len()..], close).map(|at| first + open.len() + at)
    {
        // An earlier opening mark that was never closed is a part of the text.
        let start = text[first..end].rfind(open).map_or(first, |at| first + at);
        from = end + close.len();
        let Some(shown) = shown(&text[start + open.len()..end]) else { continue };
        kept.push_str(&text[copied..start]);
        if shown.is_empty() {
            kept.truncate(kept.trim_end_matches(' ').len());
        }
        kept.push_str(&shown);
        copied = from;
    }
    if copied == 0 { text.into() } else { (kept + &text[copied..]).into() }
}

/// Removes marks such as `[citation:3]`, given all that comes before the number.
pub fn without_numbered<'t>(text: &'t str, open: &str) -> Cow<'t, str> {
    replace(text, (open, "]"), |inside| inside.trim().parse::<u32>().ok().map(|_| String::new()))
}
