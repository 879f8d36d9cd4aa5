//! Why a conversation needs a look.

use foldhash::HashMap;
use memferry_base::time::Millis;

use super::turns::Turn;
use crate::conversation::align::{DISTINCTIVE_BYTES, Spoken};
use crate::conversation::exchange::{Exchange, Words};
use crate::conversation::{Conversation, Doubt, Message, Reason, Role};
use crate::extract::{Certainty, Clues, TextId, ends_sentence};

/// One person's questions that are no further apart than this are likely one chat.
const ONE_SITTING: Millis = 5 * 60 * 1000;

pub fn doubts(
    turns: &[&Turn<'_>],
    spoken: &[Spoken],
    words: &Words,
    conversation: &Conversation,
) -> Vec<Doubt> {
    let exchanges = || turns.iter().flat_map(|turn| turn.exchanges.iter());
    let clues = || exchanges().map(|exchange| exchange.clues);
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
        (
            Doubt::MachineText,
            looks_machine_made(Role::User)
                || is_suggested(Doubt::MachineText)
                || clues().any(|clues| clues.interjected),
        ),
        (Doubt::MachineReply, looks_machine_made(Role::Assistant)),
        (Doubt::Example, is_suggested(Doubt::Example)),
        (
            Doubt::Unread,
            clues().any(|clues| clues.unread_input || clues.unread_output)
                || exchanges().rev().skip(1).any(lost_its_reply),
        ),
        (Doubt::Pieces, has_pieces(spoken, words)),
    ];
    doubts.iter().filter_map(|&(doubt, raised)| raised.then_some(doubt)).collect()
}

/// It has an output, in which no reply, tool call or failure was found.
fn lost_its_reply(exchange: &Exchange) -> bool {
    let Clues { has_output, answered, failed, housekeeping, .. } = exchange.clues;
    has_output && exchange.replies.is_empty() && !(answered || failed || housekeeping)
}

/// Whether one trace gave replies in a row of which one repeats the last, or two that break off.
fn has_pieces(spoken: &[Spoken], words: &Words) -> bool {
    let is_reply = |spoken: &Spoken| !words.texts.is_user(spoken.text);
    let text = |spoken: &Spoken| &*words.texts[spoken.text].text;
    let breaks_off =
        |spoken: &&Spoken| !ends_sentence(text(spoken)) && !text(spoken).ends_with([':', '：', '`']);
    spoken.chunk_by(|one, next| one.trace == next.trace && is_reply(one) && is_reply(next)).any(|run| {
        run.array_windows().any(|[one, next]| text(next).starts_with(text(one)))
            || run[..run.len() - 1].iter().filter(breaks_off).count() > 1
    })
}

/// Marks conversations with no thread whose history has a reply that was given in another. `turns` has the turns of
/// each conversation.
pub fn mark_unjoined<'t, T: Iterator<Item = &'t Turn<'t>>>(
    turns: impl Iterator<Item = T> + Clone,
    words: &Words,
    conversations: &mut [Conversation],
) {
    let is_loose = |turn: &&Turn<'_>| turn.trace.context.thread.is_none();
    let is_telling =
        |text: &TextId| !words.texts.is_user(*text) && words.texts[*text].text.len() >= DISTINCTIVE_BYTES;
    let mut quoted_in = HashMap::default();
    for (index, mut turns) in turns.clone().enumerate() {
        let Some(first) = turns.next().filter(is_loose) else { continue };
        let history = words.histories.backwards(first.exchanges[0].asked).map(|said| said.text);
        quoted_in.extend(history.take(2).find(is_telling).map(|reply| (reply, (index, first))));
    }
    if quoted_in.is_empty() {
        return;
    }
    for (index, turns) in turns.enumerate() {
        let Some(last) = turns.last().filter(is_loose) else { continue };
        let reply = last.exchanges.last().and_then(|last| words.histories.backwards(last.replies).next());
        if let Some(&(later, first)) = reply.and_then(|reply| quoted_in.get(&reply.text))
            && later > index
            && (&first.project, first.person) == (&last.project, last.person)
        {
            [index, later].into_iter().for_each(|at| mark_split(&mut conversations[at]));
        }
    }
}

fn mark_split(conversation: &mut Conversation) {
    if !conversation.doubts.contains(&Doubt::SplitThread) {
        conversation.doubts.push(Doubt::SplitThread);
    }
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
            mark_split(&mut conversations[at]);
        }
    }
}
