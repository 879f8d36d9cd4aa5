//! The cases that no matching could get right, since two different truths would leave the same rows and the same
//! input. A store keeps no trace ids, so where a turn has lost its own time, only its words and its neighbours tell
//! it from another. A step that would meet such a case is not taken, and is counted.

use crate::files::{thread_id, ticket};
use crate::model::{Held, Model, Offer, PACK};
use crate::steps::Write;
use crate::team::{GREETING, OPENING, REPLY_MS, SayingId, Team};

/// Two datings of one trace, or a trace and the bot's own row, are never further apart. Two traces always are.
const SAME_TRACE_MS: u64 = 10_000;

pub fn is_undecidable(team: &Team, model: &Model, write: &Write) -> bool {
    let case = Case { team, model, write };
    let is_open = |offer: &Offer| match model.held.get(&offer.saying).or(model.barred.get(&offer.saying)) {
        Some(held) if held.row.timestamp.abs_diff(offer.dated) <= SAME_TRACE_MS => {
            // The bot's own row is known by both halves of its turn, or not at all.
            let has_bots_time = held.row.timestamp.abs_diff(offer.dated) >= REPLY_MS as u64;
            has_bots_time && case.is_half_a_turn(offer, held)
        }
        Some(held) => {
            case.may_be_another(offer, held)
                || case.is_half_a_turn(offer, held)
                || case.has_twin(offer, false)
        }
        None => case.has_twin(offer, true),
    };
    write.offers.iter().any(|offer| is_open(offer) || case.may_open_another(offer))
}

struct Case<'a> {
    team: &'a Team,
    model: &'a Model,
    write: &'a Write,
}

impl Case<'_> {
    /// The row is this saying, but could as well be the same greeting in another chat: it has another time, no turn
    /// next to it is on both sides, and its session's name does not tie it to the input.
    fn may_be_another(&self, offer: &Offer, held: &Held) -> bool {
        let is_offered = |step| {
            let is_with_it = |other: &Offer| self.write.is_of_traces() || other.part == offer.part;
            self.beside(offer.saying, step).any(|saying| {
                self.write.offers.iter().any(|other| other.saying == saying && is_with_it(other))
            })
        };
        let is_stored = |step| self.stored_beside(held, step).is_some();
        // An opening with a short question may be a greeting too, whatever the reply.
        let is_opening = self.question_of(offer.saying) == "yes" && !is_offered(-1) && !is_stored(-1);
        let is_named = self.is_named(offer, held);
        // A history that is stored with nothing after it looks like a turn that was said then.
        let looks_said_then = match held.row.timestamp > offer.dated {
            true => !is_stored(1),
            false => !is_offered(1),
        };
        [-1, 1].into_iter().all(|step| !is_offered(step) || !is_stored(step))
            && (self.is_greeting(offer.saying) && (looks_said_then || !is_named) || is_opening && !is_named)
    }

    /// The row is this saying, under another time, but a store has lost the other half of its turn and it has not been
    /// repaired. So its text is all there is: that is too short to go by, or the half of another turn stands beside it.
    fn is_half_a_turn(&self, offer: &Offer, held: &Held) -> bool {
        let is_broken = |saying: SayingId| {
            let Some(partner) = self.team.sayings[saying].partner else { return false };
            let session = |saying| self.row_of(saying, held).map(|held| &held.row.session_id);
            let part = |saying| {
                self.write.offers.iter().find(|offer| offer.saying == saying).map(|offer| &offer.part)
            };
            session(saying) != session(partner) || part(saying) != part(partner)
        };
        let turns = &self.team.chat_of(offer.saying).turns;
        let broken_turns = turns.iter().filter(|turn| is_broken(turn.question)).count();
        let is_short = self.team.sayings[offer.saying].text.len() <= GREETING[0].len();
        // A history that broke off after its first row looks like a question that was asked then, and got no reply.
        let is_first_row = held.row.role == "user"
            && held.row.timestamp > offer.dated
            && self.stored_beside(held, -1).is_none();
        is_broken(offer.saying) && (is_short || broken_turns > 1 || is_first_row)
    }

    /// Several chats open alike, and one of the two openings is known only as history, so it has no time. Unless the
    /// second turn is on both sides, or a name ties them, either may be the other chat's.
    fn may_open_another(&self, offer: &Offer) -> bool {
        let Team { sayings, .. } = self.team;
        let is_history = |saying: SayingId, time: i64| time.abs_diff(sayings[saying].said_at) > SAME_TRACE_MS;
        let is_alike = |other: SayingId| {
            other != offer.saying
                && sayings[other].text == OPENING[0]
                && self.team.home_of(other) == self.team.home_of(offer.saying)
        };
        let is_rival = |other: SayingId, time: i64| {
            is_alike(other)
                && if time < offer.dated {
                    is_history(offer.saying, offer.dated)
                } else {
                    is_history(other, time)
                }
        };
        if sayings[offer.saying].text != OPENING[0] {
            return false;
        }
        // Traces with no history and no thread are each a chat of their own.
        let is_one_chat = |saying| {
            self.team.chat_of(saying).window > 0 || self.team.chat_of(saying).has_thread_from == Some(0)
        };
        let second_turn = self.beside(offer.saying, 1).next().filter(|saying| self.is_offered(*saying));
        let goes_on_in_both = |held: &Held| {
            second_turn.is_some()
                && self.stored_beside(held, 1).is_some()
                && [offer.saying, held.saying].into_iter().all(is_one_chat)
        };
        let opens_meanwhile = |other: &Offer| {
            is_alike(other.saying)
                && second_turn.is_some_and(|next| (offer.dated..sayings[next].said_at).contains(&other.dated))
        };
        let mut rows = self.model.held.values().chain(self.model.barred.values());
        let own = rows.clone().find(|held| held.saying == offer.saying);
        let is_known = own.is_some_and(|held| {
            held.row.timestamp.abs_diff(offer.dated) <= SAME_TRACE_MS
                || self.is_named(offer, held)
                || goes_on_in_both(held)
        });
        // In one input, the other's second question looks like this one's, or like an edit of it.
        self.write.offers.iter().any(|other| {
            self.is_threadless(other)
                && self.is_threadless(offer)
                && (is_rival(other.saying, other.dated) || opens_meanwhile(other))
        }) || !is_known
            && (own.is_some()
                || rows.any(|held| is_rival(held.saying, held.row.recorded_at) && !goes_on_in_both(held)))
    }

    fn is_threadless(&self, offer: &Offer) -> bool {
        self.write.is_of_traces() && self.team.chat_of(offer.saying).has_thread_from != Some(0)
    }

    fn has_twin(&self, offer: &Offer, is_missing: bool) -> bool {
        self.model.held.values().any(|twin| self.may_be_the_same(offer, twin, is_missing))
    }

    /// The row is an equal greeting in the same chat, or an equal half of a turn that lacks its other half, but could
    /// as well be this one: the later of the two has lost its time, and on neither side do both show a neighbour.
    fn may_be_the_same(&self, offer: &Offer, twin: &Held, is_missing: bool) -> bool {
        let [ours, theirs] = [offer.saying, twin.saying].map(|saying| &self.team.sayings[saying]);
        let stands_alone = theirs.partner.is_some_and(|partner| !self.model.held.contains_key(&partner));
        let has_lost_its_time = match twin.row.recorded_at > offer.dated {
            true => twin.row.recorded_at.abs_diff(theirs.said_at) > SAME_TRACE_MS,
            false => offer.dated.abs_diff(ours.said_at) > SAME_TRACE_MS,
        };
        let shows_neighbours = |step| {
            let is_in_one_history = |other: &Held| other.row.timestamp.abs_diff(twin.row.timestamp) < 4;
            // A saved session may have gaps, except within one history.
            let follows_on =
                |other: &Offer| self.write.is_of_traces() || other.dated.abs_diff(offer.dated) < 4;
            let is_shown =
                |saying| self.write.offers.iter().any(|other| other.saying == saying && follows_on(other));
            self.beside(offer.saying, step).any(|other| is_shown(other) && !self.is_greeting(other))
                && self.stored_beside(twin, step).is_some_and(is_in_one_history)
        };
        // Nothing in a pack's rows says whose they are.
        let may_be_one_chat = ours.chat == theirs.chat
            || twin.row.session_id.contains(PACK)
                && self.team.home_of(offer.saying) == self.team.home_of(twin.saying);
        may_be_one_chat
            && ours.text == theirs.text
            && (is_missing && self.is_greeting(offer.saying) || stands_alone)
            && !self.is_offered(twin.saying)
            && has_lost_its_time
            && ![-1, 1].into_iter().any(shows_neighbours)
    }

    fn is_named(&self, offer: &Offer, held: &Held) -> bool {
        let number = self.team.sayings[offer.saying].chat;
        let by_ticket =
            self.write.spec.reading.mapping.thread.is_some() && self.team.chats[number].has_ticket;
        let name = if by_ticket { ticket(number) } else { thread_id(number) };
        match self.write.is_of_traces() {
            true => held.row.session_id.split(':').any(|part| part == name),
            false => held.row.session_id == offer.part,
        }
    }

    fn is_offered(&self, saying: SayingId) -> bool {
        self.write.offers.iter().any(|offer| offer.saying == saying)
    }

    fn is_greeting(&self, saying: SayingId) -> bool {
        self.question_of(saying) == GREETING[0]
    }

    fn question_of(&self, saying: SayingId) -> &str {
        self.beside(saying, 0).next().map_or("", |question| &self.team.sayings[question].text)
    }

    /// The question and the reply so many turns from this saying's.
    fn beside(&self, saying: SayingId, step: isize) -> impl Iterator<Item = SayingId> {
        let turns = &self.team.chat_of(saying).turns;
        let own = turns.iter().position(|turn| [turn.question, turn.reply].contains(&saying));
        let other = own.and_then(|own| turns.get(own.checked_add_signed(step)?));
        other.into_iter().flat_map(|turn| [turn.question, turn.reply])
    }

    /// In the store or, beside a row that was taken back, among those.
    fn row_of(&self, saying: SayingId, beside: &Held) -> Option<&Held> {
        let Model { held, barred, .. } = self.model;
        if held.contains_key(&beside.saying) { held } else { barred }.get(&saying)
    }

    /// The nearest row of the turn so many from this one, if the same session holds it.
    fn stored_beside(&self, held: &Held, step: isize) -> Option<&Held> {
        let nearer = self.beside(held.saying, step).nth(usize::from(step < 0))?;
        self.row_of(nearer, held).filter(|other| other.row.session_id == held.row.session_id)
    }
}
