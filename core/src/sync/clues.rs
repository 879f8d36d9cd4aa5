//! What a message's neighbours tell about it. Equal texts are told apart by that, since neither a store nor a backup
//! says which trace a row came from.

use crate::conversation::Role;
use crate::time::Millis;

/// So much text is not said twice by chance, in the same place.
pub(super) const DISTINCTIVE_BYTES: usize = 40;

/// A bot writes a turn when it has answered, by its own clock. In the thread's own session, it may be this far off.
pub(super) const LIVE_DELAY_MS: Millis = 10 * 60 * 1000;
/// A reply that comes later than this may be that of a question which is missing.
const LONGEST_TURN_MS: Millis = 30 * 60 * 1000;
/// A history is dated 1 ms a message, and may have lost a few.
const WIDEST_HOLE_MS: Millis = 4;

/// How far a time can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Dating {
    /// It is that of the message's own trace.
    #[default]
    Own,
    /// Question and reply are a moment apart: the reply had no time of its own, or both are the last of a history.
    Unsure,
    /// It was said earlier: it came as a later trace's history, or was recorded after newer rows.
    Late,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clue {
    pub dating: Dating,
    /// It follows a history, and its turn is dated as unsure or has no reply, so it may be history too.
    pub ends_history: bool,
    /// Part of the key of the other half of its turn, if that is next to it.
    partner: Option<u32>,
}

impl Clue {
    pub fn has_partner(self) -> bool {
        self.partner.is_some()
    }

    /// Whether two equal texts are in equal turns. `None` if one of them stands alone.
    pub fn is_in_same_turn(self, other: Self) -> Option<bool> {
        self.partner.zip(other.partner).map(|(ours, theirs)| ours == theirs)
    }
}

/// For the role, key and time of each message of a conversation, or of each row of a session. A bot that
/// writes `live` gives both halves of a turn the time when it wrote them.
pub(super) fn of(said: &[(Role, u64, Millis)], is_live: bool) -> Vec<Clue> {
    let mut clues = vec![Clue::default(); said.len()];
    let mut dating = Dating::Own;
    for at in (1..said.len()).rev() {
        let ((role, key, time), (next_role, next_key, next_time)) = (said[at - 1], said[at]);
        let is_turn = (role, next_role) == (Role::User, Role::Assistant);
        if is_turn && next_time - time <= LONGEST_TURN_MS {
            (clues[at - 1].partner, clues[at].partner) = (Some(next_key as u32), Some(key as u32));
        }
        dating = match (role, next_role) {
            _ if !(1..=WIDEST_HOLE_MS).contains(&(next_time - time)) => Dating::Own,
            (_, Role::User) if role == Role::Assistant || next_time - time > 1 => Dating::Late,
            _ if is_turn && dating == Dating::Own && !is_live => {
                clues[at].dating = Dating::Unsure;
                Dating::Unsure
            }
            _ => dating,
        };
        clues[at - 1].dating = dating;
        if dating == Dating::Late && clues[at].dating == Dating::Unsure {
            clues[at..].iter_mut().take(2).for_each(|clue| clue.ends_history = true);
        } else if dating == Dating::Late && next_role == Role::User && !clues[at].has_partner() {
            clues[at].ends_history = true;
        }
    }
    clues
}

/// For each of these times, the first and last of those that follow each other by 1 ms. The messages of one trace are
/// dated so, and another grouping of the same traces may date a message anywhere in that span.
pub(super) fn spans(times: impl Iterator<Item = Millis>) -> Vec<(Millis, Millis)> {
    let times: Vec<_> = times.collect();
    let runs = times.chunk_by(|before, after| after - before == 1);
    runs.flat_map(|run| std::iter::repeat_n((run[0], run[run.len() - 1]), run.len())).collect()
}
