//! Words that many questions share round a varying part are a template, and so is whatever a later history leaves
//! off a question.

mod proven;
mod shared;

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::frames::{Frame, anchors};
use super::patterns::digest;
use super::rewrite;
use crate::conversation::assemble::Turn;
use crate::conversation::exchange::Words;
use crate::conversation::{Doubt, Options, Preview, Reason};
use crate::extract::TextId;

/// So many frames with one anchor are tried on a text.
const MOST_FRAMES: usize = 8;

#[derive(Default)]
struct Findings {
    /// Questions whose plain form a later history holds.
    plain: HashMap<TextId, TextId>,
    frames: BTreeSet<Frame>,
    /// The anchors of what looks like a template, whether or not the question's place in it is known.
    suspects: BTreeSet<u64>,
}

pub fn remove_templates(
    turns: &mut [Turn<'_>],
    firsts: &[usize],
    words: &mut Words,
    options: &Options,
    preview: &mut Preview,
) -> bool {
    // A field that the user pointed at is taken at its word.
    if options.keeps(Reason::Wrapper) || options.mapping.question.is_some() {
        return false;
    }
    let mut found = Findings::default();
    proven::find(turns, firsts, words, &mut found);
    shared::find(turns, firsts, words, &mut found);
    let Findings { mut plain, mut frames, suspects } = found;
    frames.extend(&options.known.templates);
    if plain.is_empty() && frames.is_empty() && suspects.is_empty() {
        return false;
    }

    let count = words.texts.count();
    let (mut seen, mut suspected) = (vec![false; count], vec![false; count]);
    let (mut used, mut changed) = (BTreeSet::new(), false);
    for turn in turns {
        let mut is_suspect = false;
        let is_rewritten = rewrite(turn, words, |said, words| {
            let mut changed = false;
            for said in said.iter_mut() {
                let id = said.text;
                if words.texts.is_user(id)
                    && !std::mem::replace(&mut seen[id.index()], true)
                    && !plain.contains_key(&id)
                {
                    let text = &words.texts[id].text;
                    let anchors: Vec<u64> =
                        anchors(text).into_iter().map(|anchor| digest(&[&text[anchor]])).collect();
                    let fitted = fit(&frames, &anchors, text);
                    suspected[id.index()] = match &fitted {
                        // Retrieved text with no label of its own would have stayed with the question.
                        Some((_, question)) => text[question.clone()].contains("\n\n"),
                        None => anchors.iter().any(|anchor| suspects.contains(anchor)),
                    };
                    if let Some((frame, question)) = fitted {
                        used.insert(frame);
                        plain.extend(words.texts.add_part(id, question, options).map(|part| (id, part)));
                    }
                }
                is_suspect |= suspected[id.index()];
                said.text = plain.get(&id).copied().unwrap_or(id);
                changed |= said.text != id;
            }
            changed
        });
        turn.doubt = turn.doubt.or(is_suspect.then_some(Doubt::MachineText));
        preview.traces[turn.note as usize].removed.add(Reason::Wrapper, u64::from(is_rewritten));
        changed |= is_rewritten;
    }
    preview.patterns.templates = &used - &options.known.templates;
    changed
}

/// The frame that leaves the least of a text, and what it leaves.
fn fit(frames: &BTreeSet<Frame>, anchors: &[u64], text: &str) -> Option<(Frame, Range<usize>)> {
    let with = |&anchor: &u64| {
        frames.range(Frame::first_with(anchor)..Frame::first_with(anchor + 1)).take(MOST_FRAMES)
    };
    let fitting = anchors.iter().flat_map(with).filter_map(|frame| Some((*frame, frame.question_in(text)?)));
    fitting.min_by_key(|(_, question)| question.len())
}
