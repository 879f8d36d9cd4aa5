//! Finds rows of ours that are there twice: a write that was given up for lost may land after it was sent again, and
//! an import on another machine may write the same row.

use super::naming;
use super::rows::StoredRow;

/// A row of ours that another row repeats.
#[derive(Clone)]
pub(super) struct Double {
    pub id: String,
    /// The other row is not ours, and its writer may be about to remove it as a double of this one. Of two such
    /// writers, only the one whose row has the smaller id sees this, and waits.
    pub is_contested: bool,
}

/// Of rows with the same text and time, in one session or in a pack, one that is not ours is kept, or else the one that was answered for.
pub(super) fn take_out(rows: &mut Vec<&StoredRow>) -> Vec<Double> {
    rows.sort_by_key(|row| (row.said_at, row.key, row.owner.is_some(), row.unanswered));
    let mut doubles = Vec::new();
    rows.dedup_by(|&mut copy, &mut kept| {
        let is_same = (copy.said_at, copy.key) == (kept.said_at, kept.key)
            && (copy.session == kept.session || [copy, kept].iter().any(|row| naming::is_part(&row.session)));
        let is_double = is_same && copy.owner.is_some();
        let is_contested = kept.owner.is_none() && copy.id < kept.id;
        doubles.extend(is_double.then(|| Double { id: copy.id.clone(), is_contested }));
        is_double
    });
    doubles
}
