//! Where in a template the question stands, told by hashes of the fixed phrases round it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::patterns::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// One of the [`anchors`] of every text that it is for.
    pub anchor: u64,
    /// The phrases just before and just after the question. None is the edge of the text.
    lead: Option<u64>,
    trail: Option<u64>,
}

impl Frame {
    pub fn new(anchor: &str, lead: Option<&str>, trail: Option<&str>) -> Self {
        Self {
            anchor: digest(&[anchor]),
            lead: lead.map(|lead| digest(&[lead])),
            trail: trail.map(|trail| digest(&[trail])),
        }
    }

    /// The least frame with this anchor, for finding the others in a sorted set.
    pub fn first_with(anchor: u64) -> Self {
        Self { anchor, lead: None, trail: None }
    }

    pub fn question_in(&self, text: &str) -> Option<Range<usize>> {
        let phrases: Vec<_> = phrases(text).collect();
        let last = |hash: u64, among: &[Range<usize>]| {
            among.iter().rposition(|phrase| digest(&[&text[phrase.clone()]]) == hash)
        };
        let end = self.trail.map_or(Some(phrases.len()), |trail| last(trail, &phrases))?;
        let start = self.lead.map_or(Some(0), |lead| Some(last(lead, &phrases[..end])? + 1))?;
        let inside = &phrases[start..end];
        Some(inside.first()?.start..inside.last()?.end).filter(|question| question.len() < text.len())
    }
}

/// Its lines, cut again after each colon and each sentence, and trimmed.
pub fn phrases(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start();
        let end = rest.char_indices().find_map(|(at, next)| {
            let end = at + next.len_utf8();
            let is_stop = matches!(next, '\n' | '：' | '。' | '！' | '？')
                || matches!(next, ':' | '.' | '!' | '?') && rest[end..].starts_with(' ');
            is_stop.then_some(end)
        });
        let start = text.len() - rest.len();
        at = start + end.unwrap_or(rest.len());
        (at > start).then(|| start..start + text[start..at].trim_end().len())
    })
}

/// The phrases at which a template is likeliest to be fixed: its first, and the first and last of its last line.
pub fn anchors(text: &str) -> Vec<Range<usize>> {
    let last_line = text.rfind('\n').map_or(0, |at| at + 1);
    let mut last = phrases(&text[last_line..]).map(|phrase| last_line + phrase.start..last_line + phrase.end);
    let mut anchors: Vec<_> =
        phrases(text).next().into_iter().chain(last.next()).chain(last.last()).collect();
    anchors.dedup();
    anchors.retain(|anchor| anchor.len() < text.len());
    anchors
}
