//! Takes out of one message's text whatever nobody said.
//!
//! A rule that could match something typed by a person applies only to traces of a [`Dialect`] that is known
//! to produce it.

mod attachments;
mod blocks;
mod draft;
mod flattened;
mod markers;
mod openclaw;
mod search;
mod secrets;

use draft::{Cleaned, Draft};

use super::integrations::dspy;
use super::{Options, Reason, Reasons, Role};

pub(super) use markers::is_side_job;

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
    let cleaned = Cleaned { text, removed: Reasons::default(), housekeeping: false, unsure: false };
    let mut draft = Draft { cleaned, role, harness: dialect == Dialect::Harness, options };
    draft.trim();
    if dialect != Dialect::Verbatim {
        if dialect == Dialect::Fields
            && role == Role::Assistant
            && let Some(answer) = dspy::answer(draft.text())
        {
            draft.replace(Reason::Wrapper, answer);
        }
        flattened::remove(&mut draft);
        markers::remove_summary(&mut draft);
        blocks::remove(&mut draft);
        markers::remove_notes(&mut draft);
        openclaw::remove(&mut draft);
        attachments::remove(&mut draft);
        markers::remove(&mut draft);
    }
    if let Some(masked) = secrets::mask(draft.text()) {
        draft.replace(Reason::Secret, masked);
    }
    draft.cleaned
}
