//! Rows that memferry writes for its own ends, and deletes again. No export may hold them.

use crate::scope::Scope;

pub(super) const NUDGE_USER_ID: &str = "memferry-nudge";
/// The canaries' team, agent and user.
pub(super) const CANARY_ID: &str = "memferry-canary";
/// Starts the id of a session that holds copies of rows, for the model to read again.
pub(super) const COPY_PREFIX: &str = "memferry-copy:";

pub fn is_temporary_scope(scope: &Scope) -> bool {
    [NUDGE_USER_ID, CANARY_ID].contains(&&*scope.user_id)
}

pub fn is_temporary_session(session_id: &str) -> bool {
    session_id.starts_with(COPY_PREFIX)
}
