//! An import that leaves out one person, or one turn which later traces may resend.

use super::import::any_traces;
use crate::model::{Harm, Offer};
use crate::month::Month;
use crate::team::{PEOPLE, Team};

/// What is excluded is no longer on offer, so the model takes a row of it for harm, here and in any later repair.
pub async fn import_without_some(month: &mut Month) -> Result<(), Harm> {
    let mut write = any_traces(month);
    let turns = write.offers.chunk_by(|one, next| one.part == next.part);
    let turns: Vec<_> = turns.filter(|turn| is_one_of_a_kind(&month.team, turn)).collect();
    let trace = month.rng.choice(turns).map(|turn| turn[0].part.clone()).filter(|_| !month.one_in(3));
    let person = month.rng.choice(PEOPLE).filter(|_| trace.is_none());
    month.tell(format!("  without trace {trace:?} and person {person:?}"));

    let offered = write.offers.len();
    write.offers.retain(|offer| {
        Some(&offer.part) != trace.as_ref()
            && (person.is_none() || month.team.chat_of(offer.saying).person != person)
    });
    write.excluded = (offered - write.offers.len()) as u64;
    month.count("messages excluded", write.excluded as usize);
    write.spec.filter.exclude.turns.extend(trace);
    write.spec.filter.exclude.people.extend(person.map(String::from));
    write.carry_out(month, None).await
}

/// The trace brings one turn, whose words nobody else says: an equal turn in a history would rightly go too.
fn is_one_of_a_kind(team: &Team, turn: &[Offer]) -> bool {
    let is_said_once = |offer: &Offer| {
        team.sayings.iter().filter(|saying| saying.text == team.sayings[offer.saying].text).count() == 1
    };
    turn.len() == 2 && turn.iter().all(is_said_once)
}
