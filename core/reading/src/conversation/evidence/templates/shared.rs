//! Finds a template in the phrases that many questions have in common.
//!
//! People share phrases too, such as "Can you tell me", so the common part must also read as an app's.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Findings;
use crate::conversation::assemble::Turn;
use crate::conversation::evidence::frames::{Frame, anchors, phrases};
use crate::conversation::evidence::patterns::digest;
use crate::conversation::evidence::{MANY, MANY_OF_ONE_PERSON, is_one_person};
use crate::conversation::exchange::Words;
use crate::extract::{LabelKind, is_instruction, label};

/// A template is common by nature, so past this many turns only a share of the ordinary questions is looked at.
const ALL_UP_TO: usize = 1024;
const ONE_IN: usize = 32;
/// So many questions with one anchor are compared.
const COMPARED: usize = 32;
const LEAST_SHARED_BYTES: usize = 24;
/// How many it takes where the shared words do not show by themselves that they are an app's.
const VERY_MANY: usize = 5;

struct Question<'w> {
    text: &'w str,
    turn: usize,
    /// How many turns it stands for.
    weight: usize,
}

/// A varying part, known by the fixed phrases on either side of it.
type Slot<'w> = (Option<&'w str>, Option<&'w str>);

pub fn find(turns: &[Turn<'_>], firsts: &[usize], words: &Words, found: &mut Findings) {
    let (mut seen, mut questions) = (HashSet::default(), Vec::new());
    let mut groups: HashMap<&str, Vec<usize>> = HashMap::default();
    for (at, turn) in turns.iter().enumerate() {
        let Some((id, _)) = words.question(&turn.exchanges[0]) else { continue };
        let entry = &words.texts[id];
        let weight = if at < ALL_UP_TO || entry.notes.looks_machine_made { 1 } else { ONE_IN };
        if at.is_multiple_of(weight) && seen.insert(id) {
            for anchor in anchors(&entry.text).into_iter().map(|anchor| &entry.text[anchor]).dedup() {
                groups.entry(anchor).or_default().push(questions.len());
            }
            questions.push(Question { text: &entry.text, turn: at, weight });
        }
    }
    for (anchor, members) in groups.iter().filter(|(_, members)| members.len() >= MANY) {
        let members = || members.iter().map(|&at| &questions[at]);
        let compared: Vec<&str> =
            members().step_by(members().len().div_ceil(COMPARED)).map(|one| one.text).collect();
        let Some(shape) = Shape::of(&compared) else { continue };
        let conversations = members().map(|one| firsts[one.turn]).unique().take(MANY_OF_ONE_PERSON).count();
        let is_usual = members().map(|one| one.weight).sum::<usize>() * 2 >= turns.len();
        let is_own =
            conversations < MANY_OF_ONE_PERSON && is_one_person(members().map(|one| &turns[one.turn]));
        let is_labelled = shape.question.is_some_and(is_labelled);
        let is_sure = if shape.has_own_line && is_labelled {
            conversations >= MANY || is_usual
        } else if shape.has_own_line && shape.instructs {
            !is_own && (conversations >= MANY || is_usual && compared.len() >= VERY_MANY)
        } else {
            !is_own
                && is_usual
                && conversations >= VERY_MANY
                && (shape.has_own_line || shape.instructs || is_labelled)
        };
        if let Some((lead, trail)) = shape.question.filter(|_| is_sure) {
            found.frames.insert(Frame::new(anchor, lead, trail));
        }
        if is_sure || shape.has_own_line || shape.instructs && is_usual {
            found.suspects.insert(digest(&[anchor]));
        }
    }
}

fn is_labelled((lead, _): Slot<'_>) -> bool {
    lead.and_then(label).is_some_and(|label| matches!(label.kind, LabelKind::Question | LabelKind::Person))
}

/// What some texts have in common.
struct Shape<'w> {
    /// Which varying part is the question, if that is clear.
    question: Option<Slot<'w>>,
    /// A whole line of some length is fixed.
    has_own_line: bool,
    instructs: bool,
}

impl<'w> Shape<'w> {
    fn of(texts: &[&'w str]) -> Option<Self> {
        let nearly_all = texts.len() - texts.len() / 10;
        let mut counts: HashMap<&str, usize> = HashMap::default();
        for text in texts {
            let own: HashSet<&str> = phrases(text).map(|phrase| &text[phrase]).collect();
            own.into_iter().for_each(|phrase| *counts.entry(phrase).or_default() += 1);
        }
        counts.retain(|_, count| *count >= nearly_all);
        if counts.keys().map(|phrase| phrase.len()).sum::<usize>() < LEAST_SHARED_BYTES {
            return None;
        }

        let mut shape = Self { question: None, has_own_line: false, instructs: false };
        // Each slot with its values, in the order in which they first come.
        let mut slots: Vec<(Slot<'w>, Vec<&str>)> = Vec::new();
        let mut places: HashMap<Slot<'w>, usize> = HashMap::default();
        for text in texts {
            for (slot, value) in shape.slots(text, |phrase| counts.contains_key(phrase)) {
                let place = *places.entry(slot).or_insert(slots.len());
                slots.extend((place == slots.len()).then(|| (slot, Vec::new())));
                slots[place].1.push(value);
            }
        }
        slots.retain(|(slot, values)| values.len() >= nearly_all && *slot != (None, None));
        let bytes = |values: &[&str]| values.iter().map(|value| value.len()).sum::<usize>();
        let asks = |values: &[&str]| {
            values.iter().filter(|value| value.ends_with(['?', '？'])).count() * 2 >= values.len()
        };
        let is_shortest = |values: &[&str]| slots.iter().all(|(_, other)| bytes(values) <= bytes(other));
        let question = (slots.iter().rfind(|(slot, _)| is_labelled(*slot)))
            .or_else(|| slots.iter().filter(|(_, values)| asks(values)).exactly_one().ok())
            .or_else(|| slots.last().filter(|(_, values)| is_shortest(values)));
        // What is indented was pasted, as a stack trace is, and what opens with a bracket is a piece of data.
        let is_data = |value: &&str| value.contains("\n  ") || value.starts_with(['[', ']', '{', '}']);
        let is_typed = |values: &[&str]| !values.iter().all(is_data);
        shape.question = question.filter(|(_, values)| is_typed(values)).map(|(slot, _)| *slot);
        Some(shape)
    }

    /// The varying parts of one text. It notes what the fixed parts are like.
    fn slots(&mut self, text: &'w str, is_common: impl Fn(&str) -> bool) -> Vec<(Slot<'w>, &'w str)> {
        let all: Vec<Range<usize>> = phrases(text).collect();
        let span = |run: &[Range<usize>]| {
            run.first().zip(run.last()).map_or("", |(first, last)| &text[first.start..last.end])
        };
        let mut fixed = Vec::with_capacity(all.len());
        for line in all.chunk_by(|one, next| !text[one.end..next.start].contains('\n')) {
            let is_common = |phrase: &&Range<usize>| is_common(&text[(*phrase).clone()]);
            let mut head = line.iter().take_while(is_common).count();
            let mut tail = line[head..].iter().rev().take_while(is_common).count();
            self.has_own_line |= head == line.len()
                && line.len() < all.len()
                && (span(line).len() >= LEAST_SHARED_BYTES || span(line).starts_with(['<', '[', '【']));
            let instructs = [&line[..head], &line[line.len() - tail..]].map(|run| is_instruction(span(run)));
            self.instructs |= instructs[0] || instructs[1];
            // On a line with the question, only a label or an instruction is surely not the person's.
            if head < line.len() {
                let is_apps = |phrase: &Range<usize>| text[phrase.clone()].ends_with([':', '：']);
                let labelled = line[..head].iter().rposition(is_apps).map(|at| at + 1);
                head = labelled.unwrap_or(if instructs[0] { head } else { 0 });
                tail = if instructs[1] { tail } else { 0 };
            }
            fixed.extend((0..line.len()).map(|at| at < head || at >= line.len() - tail));
        }
        let (mut slots, mut start) = (Vec::new(), 0);
        for run in fixed.chunk_by(|one, next| one == next) {
            let (end, phrase) =
                (start + run.len(), |at: usize| all.get(at).map(|phrase| &text[phrase.clone()]));
            slots.extend(
                (!run[0])
                    .then(|| ((start.checked_sub(1).and_then(phrase), phrase(end)), span(&all[start..end]))),
            );
            start = end;
        }
        slots
    }
}
