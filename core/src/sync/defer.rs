//! Leaves for a later run the conversations that this one may not spend model calls on.

use std::collections::HashSet;

use super::compare::Comparison;
use super::naming;
use super::report::Report;
use super::wanted::Group;
use crate::checkpoint::{Change, Entry};
use crate::conversation::Conversation;
use crate::stores::WritePolicy;

/// Takes them out of the plan, and out of what is read back. Counts them in the report.
pub(super) fn defer_unaffordable(
    policy: &mut dyn WritePolicy,
    found: &mut Comparison,
    groups: &mut Vec<Group<'_>>,
    report: &mut Report,
) {
    let deferred: Vec<_> = found.queues.extract_if(.., |queue| !policy.affords(queue)).flatten().collect();
    let sessions: HashSet<_> = deferred
        .iter()
        .filter_map(|planned| Some((planned.delivery.as_ref()?.place, &*planned.batch.session_id)))
        .collect();
    found.entries.retain(|entry| {
        !matches!(entry, Entry::Session { place, id, change: Change::Note(_) } if sessions.contains(&(*place, &**id)))
    });
    for group in groups.iter_mut() {
        let place = group.place;
        let left = group.wanted.extract_if(.., |item| {
            item.sessions.iter().any(|id| sessions.contains(&(place, &*naming::in_store(id))))
        });
        for Conversation { session_id, trace_ids, .. } in left.map(|item| item.conversation) {
            found.traces = found.traces.saturating_sub(trace_ids.len() as u64);
            report.deferred_conversations.insert(session_id.clone());
        }
    }
    groups.retain(|group| !group.wanted.is_empty());
    let messages = deferred.iter().filter(|planned| planned.delivery.is_some());
    let messages: u64 = messages.map(|planned| planned.batch.rows.len() as u64).sum();
    found.missing -= messages;
    report.messages.deferred += messages;
}
