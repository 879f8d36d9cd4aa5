//! Pairs messages with rows by their order, for a source that gives its messages new times when it rewrites a session.
//! What it then holds is the old messages, perhaps without their middle or a retried reply, and then the new ones.

/// Up to this many rows are passed over as a turn that was taken back.
const TAKEN_BACK: usize = 2;
/// After a longer gap, so many messages must fit, unless the rows end first.
const TELLING: usize = 3;

/// For each message, the index of its row. Both are given as their keys, and some are `held` already.
pub(super) fn pair(messages: &[u64], rows: &[u64], held: &[Option<usize>]) -> Vec<Option<usize>> {
    let mut is_free = vec![true; rows.len()];
    held.iter().flatten().for_each(|row| is_free[*row] = false);
    let fits = |at: usize, row: usize| match held.get(at) {
        Some(None) => is_free[row] && messages[at] == rows[row],
        known => known == Some(&Some(row)),
    };
    let near = |at: usize, from: usize| (from..rows.len()).take(TAKEN_BACK + 1).find(|row| fits(at, *row));
    let is_sure = |at: usize, mut row: usize| {
        for count in 1..TELLING {
            let Some(next) = near(at + count, row + 1) else {
                return rows.len() - (row + 1) <= if count > 1 { TAKEN_BACK } else { 0 };
            };
            row = next;
        }
        true
    };
    let (mut pairs, mut from) = (held.to_vec(), 0);
    for (at, pair) in pairs.iter_mut().enumerate() {
        let far = || (from..rows.len()).find(|row| fits(at, *row) && is_sure(at, *row));
        // What follows a new message is new too.
        let Some(row) = pair.or_else(|| near(at, from)).or_else(far) else { break };
        (*pair, from) = (Some(row), from.max(row + 1));
    }
    pairs
}
