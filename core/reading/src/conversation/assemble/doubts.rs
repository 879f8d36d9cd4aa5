//! Why a conversation needs a look.

use foldhash::HashMap;
use memferry_base::time::Millis;

use super::turns::Turn;
use crate::conversation::align::Spoken;
use crate::conversation::exchange::Words;
use crate::conversation::{Conversation, Doubt, Message, Reason, Role};
use crate::extract::Certainty;

/// One person's questions that are no further apart than this are likely one chat.
const ONE_SITTING: Millis = 5 * 60 * 1000;

pub fn doubts(
    turns: &[&Turn<'_>],
    spoken: &[Spoken],
    words: &Words,
    conversation: &Conversation,
) -> Vec<Doubt> {
    let clues = || turns.iter().flat_map(|turn| turn.exchanges.iter()).map(|exchange| exchange.clues);
    let is_question = |message: &Message| message.role == Role::User;
    let silence = clues().next_back().is_some_and(|last| last.answered && !last.calls_tool);
    let entries = || spoken.iter().map(|spoken| &words.texts[spoken.text]);
    let looks_machine_made =
        |role| entries().any(|entry| entry.role == role && entry.notes.looks_machine_made);
    let is_suggested = |doubt| turns.iter().any(|turn| turn.doubt == Some(doubt));
    let doubts = [
        (Doubt::Guessed, clues().any(|clues| [clues.question, clues.answer].contains(&Certainty::Guessed))),
        (Doubt::NoQuestion, !conversation.messages.iter().any(is_question)),
        (Doubt::NoReply, conversation.messages.last().is_some_and(is_question) && !silence),
        (Doubt::CutOff, clues().any(|clues| clues.cut_off)),
        (
            Doubt::Secret,
            spoken.iter().any(|spoken| words.texts[spoken.text].notes.masked.contains(Reason::Secret)),
        ),
        (Doubt::SeveralPeople, conversation.group_chat || conversation.people.len() > 1),
        (
            Doubt::UnsureOfPerson,
            conversation.people.is_empty() && turns.iter().any(|turn| turn.person.is_some()),
        ),
        (Doubt::MachineText, looks_machine_made(Role::User) || is_suggested(Doubt::MachineText)),
        (Doubt::MachineReply, looks_machine_made(Role::Assistant)),
        (Doubt::Example, is_suggested(Doubt::Example)),
    ];
    doubts.into_iter().filter_map(|(doubt, raised)| raised.then_some(doubt)).collect()
}

/// Marks conversations with no thread that share what looks like a thread's id, and one person's lone turns that
/// follow each other closely. `openings` has the first turn of each conversation, and its number of turns.
pub fn mark_split_threads<'t>(
    openings: impl Iterator<Item = (&'t Turn<'t>, usize)>,
    conversations: &mut [Conversation],
) {
    let mut by_id: HashMap<(&str, &str), usize> = HashMap::default();
    let mut by_person: HashMap<(&str, &str), (usize, Millis)> = HashMap::default();
    for (index, (turn, length)) in
        openings.enumerate().filter(|(_, (turn, _))| turn.trace.context.thread.is_none())
    {
        let (exchange, project) = (&turn.exchanges[0], &*turn.project);
        // A list would hold the earlier turns, if there were any.
        let is_lone = length == 1 && !exchange.clues.listed;
        let earlier = match (&turn.trace.context.likely_thread, turn.person.filter(|_| is_lone)) {
            (Some(id), _) => by_id.insert((project, id), index),
            (None, Some(person)) => by_person
                .insert((project, &person.id), (index, exchange.replied_in.time))
                .filter(|(_, ended)| exchange.asked_in.time - ended <= ONE_SITTING)
                .map(|(earlier, _)| earlier),
            (None, None) => None,
        };
        for at in earlier.into_iter().flat_map(|earlier| [earlier, index]) {
            let doubts = &mut conversations[at].doubts;
            doubts.extend((doubts.last() != Some(&Doubt::SplitThread)).then_some(Doubt::SplitThread));
        }
    }
}
