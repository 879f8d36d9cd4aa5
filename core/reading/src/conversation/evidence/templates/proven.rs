//! Apps often send the current question inside a template, and keep only its plain form in the history.

use foldhash::HashMap;

use super::{Findings, MOST_FRAMES};
use crate::conversation::assemble::Turn;
use crate::conversation::evidence::frames::{Frame, anchors, phrases};
use crate::conversation::evidence::patterns::digest;
use crate::conversation::exchange::{Exchange, Words};
use crate::extract::{TextId, is_instruction};

/// A template adds at least so many bytes. Fewer may be an edit.
const LEAST_ADDED: usize = 5;
/// And so many, where nothing but the reply says that two traces are of one conversation.
const LEAST_ADDED_UNLINKED: usize = 24;

pub fn find(turns: &[Turn<'_>], firsts: &[usize], words: &Words, found: &mut Findings) {
    if turns.iter().all(|turn| turn.exchanges[0].asked.len() < 3) {
        return;
    }
    let mut last_of_conversation: Vec<Option<usize>> = vec![None; turns.len()];
    let mut last_with_reply: HashMap<TextId, usize> = HashMap::default();
    let mut tried: HashMap<u64, usize> = HashMap::default();
    let last_exchange = |at: usize| &turns[at].exchanges[turns[at].exchanges.len() - 1];
    let reply_of =
        |at: usize| words.histories.backwards(last_exchange(at).replies).next().map(|said| said.text);
    for (at, turn) in turns.iter().enumerate() {
        let previous = last_of_conversation[firsts[at]].replace(at);
        if let Some((plain, reply)) = turn_before(&turn.exchanges[0], words) {
            let unlinked = || {
                let earlier =
                    last_with_reply.get(&reply).filter(|&&earlier| turns[earlier].person == turn.person);
                Some((*earlier.filter(|_| turn.trace.context.thread.is_none())?, LEAST_ADDED_UNLINKED))
            };
            let earlier = previous.map(|previous| (previous, LEAST_ADDED)).or_else(unlinked);
            if let Some((earlier, least)) = earlier
                && let Some((asked, _)) = words.question(last_exchange(earlier)).filter(|&(asked, _)| asked != plain)
                && reply_of(earlier) == Some(reply)
                // Otherwise the last question has been edited, and the turn before it had the same reply.
                && turn_before(last_exchange(earlier), words) != Some((plain, reply))
                && let Some(frames) = frames(&words.texts[asked].text, &words.texts[plain].text, least, found)
            {
                found.plain.insert(asked, plain);
                for frame in frames {
                    let count = tried.entry(frame.anchor).or_default();
                    *count += usize::from(*count < MOST_FRAMES && found.frames.insert(frame));
                }
            }
        }
        if turn.trace.context.thread.is_none() {
            last_with_reply.extend(reply_of(at).map(|reply| (reply, at)));
        }
    }
}

/// The last question in its history, and the last reply to that.
fn turn_before(exchange: &Exchange, words: &Words) -> Option<(TextId, TextId)> {
    let is_user = |text: &TextId| words.texts.is_user(*text);
    let backwards = words.histories.backwards(exchange.asked).map(|said| said.text);
    let mut history = backwards.skip_while(|text| !is_user(text)).skip(1);
    let reply = history.next().filter(|text| !is_user(text))?;
    Some((history.find(is_user)?, reply))
}

/// None unless `asked` is `plain` with more round it. There may be no frame that finds it there.
fn frames(asked: &str, plain: &str, least: usize, found: &mut Findings) -> Option<Vec<Frame>> {
    let is_apart = |&(start, _): &(usize, &str)| {
        let (before, after) = (&asked[..start], &asked[start + plain.len()..]);
        let is_word = |c: char| c.is_ascii_alphanumeric();
        // A history may also cut a long question short.
        let is_cut = start == 0
            && !after.trim_start_matches(' ').starts_with(['\n', '(', '（', '['])
            && !is_instruction(after);
        !before.ends_with(is_word) && !after.starts_with(is_word) && !is_cut
    };
    if asked.len() < plain.len() + least {
        return None;
    }
    let places: Vec<_> = asked
        .rmatch_indices(plain)
        .take(MOST_FRAMES)
        .filter(is_apart)
        .map(|(at, _)| at..at + plain.len())
        .collect();
    let last = places.first()?;
    let mut frames = Vec::new();
    for anchor in
        anchors(asked).into_iter().filter(|anchor| anchor.end <= last.start || anchor.start >= last.end)
    {
        found.suspects.insert(digest(&[&asked[anchor.clone()]]));
        let fitting = places.iter().find_map(|place| {
            let (before, after) = (&asked[..place.start], &asked[place.end..]);
            let lead = phrases(before).last().map(|lead| &before[lead]);
            let frame =
                Frame::new(&asked[anchor.clone()], lead, phrases(after).next().map(|trail| &after[trail]));
            (frame.question_in(asked).as_ref() == Some(place)).then_some(frame)
        });
        frames.extend(fitting);
    }
    Some(frames)
}
