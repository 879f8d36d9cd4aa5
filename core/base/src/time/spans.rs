//! Spans of time, with both ends included.

use super::Millis;

/// Oldest first, with those that overlap made one.
pub fn merge_spans(mut spans: Vec<(Millis, Millis)>) -> Vec<(Millis, Millis)> {
    spans.sort();
    spans.dedup_by(|next, span| {
        let overlaps = next.0 <= span.1;
        if overlaps {
            span.1 = span.1.max(next.1);
        }
        overlaps
    });
    spans
}
