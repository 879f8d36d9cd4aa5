//! Conversations that are not written, as the page lists them.

use memferry_core::job::Contents;
use memferry_core::monitor::{HeldBack, HoldReason};
use memferry_web_protocol::{HeldBackRow, Span, Window};

use crate::preview::title_of;

const MOST_LISTED: usize = 100;

pub fn rows(held_back: Vec<HeldBack>, contents: &Contents) -> Window<HeldBackRow> {
    let conversations = if let Contents::Traces(traces) = contents { traces.conversations() } else { &[] };
    Span::first(MOST_LISTED).of(
        held_back.into_iter(),
        |HeldBack { session_id, people, messages, reason, .. }| {
            let conversation = conversations.iter().find(|one| one.session_id == session_id);
            let title = conversation
                .filter(|_| !matches!(reason, HoldReason::TakenBack | HoldReason::Forgotten))
                .map(title_of)
                .unwrap_or_default();
            HeldBackRow { title, session_id, people, messages, reason, why: reason.label() }
        },
    )
}
