//! Takes out of one message's text whatever nobody said.
//!
//! A rule that could match something typed by a person applies only to traces of a [`Dialect`] that is known
//! to produce it.

mod attachments;
mod blocks;
mod draft;
mod elements;
mod envelope;
mod flattened;
mod injected;
mod labels;
mod leftovers;
mod markers;
mod openclaw;
mod recalled;
mod search;
mod serialised;
mod side_jobs;
mod template;
mod thoughts;
mod tokens;

use draft::{Cleaned, Draft};

use super::integrations::dspy;
use super::mask::mask;
use super::{Options, Reason, Role};

pub(crate) use labels::{Kind as LabelKind, has, is_instruction, label};
pub(super) use leftovers::looks_machine_made;
pub(crate) use openclaw::preamble as openclaw_preamble;
pub(crate) use search::closing_bracket;
pub(super) use search::find;
pub(super) use side_jobs::is_side_job;
pub(super) use template::spelled_history;

/// Which conventions a trace's text follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Plain,
    /// An agent's client stands between the person and the model, and writes into the messages.
    Harness,
    /// Replies are forms with named fields.
    Fields,
    /// A system prompt or tool call that the user asked to keep: only masked.
    Verbatim,
}

pub fn clean<'a>(raw: &'a str, role: Role, dialect: Dialect, options: &Options) -> Cleaned<'a> {
    let text =
        if memchr::memchr(0, raw.as_bytes()).is_some() { raw.replace('\0', "").into() } else { raw.into() };
    let cleaned = Cleaned { text, ..Cleaned::default() };
    let mut draft = Draft { cleaned, role, harness: dialect == Dialect::Harness, options, is_bare: false };
    draft.trim();
    if dialect != Dialect::Verbatim {
        let is_headed = draft.text().starts_with("[[ ## ");
        let field = match role {
            Role::Assistant if is_headed || dialect == Dialect::Fields => dspy::answer(draft.text()),
            Role::User if is_headed => dspy::question(draft.text()),
            _ => None,
        };
        if let Some(words) = field {
            draft.replace(Reason::Wrapper, words);
        }
        serialised::unwrap(&mut draft);
        flattened::remove(&mut draft);
        markers::remove_summary(&mut draft);
        draft.note_if_bare();
        if role == Role::User {
            clean_question(&mut draft);
        } else {
            clean_reply(&mut draft);
        }
    }
    let (masked, contacts) = mask(draft.text(), options);
    if let Some((text, reasons)) = masked {
        draft.cleaned.text = text.into();
        draft.cleaned.removed |= reasons;
    }
    Cleaned { contacts, ..draft.cleaned }
}

fn clean_question(draft: &mut Draft<'_, '_>) {
    // A template's labels may be tags, which the next rules would take apart.
    if !draft.harness && draft.has(b'<') && !markers::is_chore(draft.text()) {
        template::keep_question(draft);
    }
    injected::remove(draft);
    blocks::remove(draft);
    elements::keep_words(draft);
    envelope::remove_settings(draft);
    envelope::remove_queue(draft);
    markers::remove_notes(draft);
    let senders = envelope::senders(draft);
    openclaw::remove(draft);
    envelope::remove(draft, &senders);
    attachments::remove(draft);
    // A client's own request may quote a question.
    markers::remove(draft);
    let length = draft.text().len();
    template::remove(draft);
    if draft.text().len() < length {
        envelope::remove(draft, &senders);
    }
    if !draft.cleaned.removed.is_empty() {
        injected::remove(draft);
    }
}

fn clean_reply(draft: &mut Draft<'_, '_>) {
    blocks::remove(draft);
    thoughts::remove(draft);
    tokens::remove(draft);
    markers::remove_notes(draft);
    openclaw::remove(draft);
    attachments::remove(draft);
    markers::remove(draft);
}
