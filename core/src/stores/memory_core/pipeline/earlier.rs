//! Finds out what became of the rows that earlier runs sent and did not see to the end.

use super::driver::Driver;
use super::evidence::Session;
use super::history::{Nudging, Standing};
use super::rules::{IDLE_TIMER_MS, TIMER_MARGIN_MS};
use crate::Result;
use crate::checkpoint::{Doubt, Ledger, SessionLog};
use crate::scope::Destination;
use crate::stores::memory_core::generations::Depth;
use crate::time::{Millis, merge_spans};

/// How far the Gateway's clock may be behind ours.
pub(super) const SKEW_MS: Millis = 5 * 60 * 1000;
/// How long after its write an extraction is looked for: the idle timer, and a queue.
const LATEST_EXTRACTION_MS: Millis = 60 * 60 * 1000;

/// Those with rows whose fate is not known, or that were missed.
pub(super) fn in_doubt<'a>(
    ledger: &'a Ledger,
    destination: &Destination,
) -> impl Iterator<Item = (Session, &'a SessionLog)> {
    let sessions = ledger.sessions_at(destination).filter(|(.., log)| log.made.doubt != Doubt::None);
    sessions.map(|(place, id, log)| ((place, id.to_owned()), log))
}

/// Whether an extraction that an earlier run started may not have ended yet.
pub(super) fn may_be_running(ledger: &Ledger, destination: &Destination, now: Millis) -> bool {
    in_doubt(ledger, destination).any(|(_, SessionLog { made, .. })| {
        !made.copies.is_empty() || made.sent.is_some_and(|(_, last)| now - last < LATEST_EXTRACTION_MS)
    })
}

/// Reads the log for the times when they were sent. Returns whether it had anything of them.
pub(super) async fn read_log(driver: &mut Driver) -> Result<bool> {
    let (context, mut spans) = (driver.context.clone(), Vec::new());
    for (session, SessionLog { made, .. }) in
        in_doubt(&context.checkpoint.ledger(), &driver.store.destination())
    {
        made.copies
            .iter()
            .for_each(|copy| driver.evidence.expect_copy(&copy.session_id, &session, &copy.rows));
        let latest = context.clock.now() + SKEW_MS;
        let end = made.sent.map_or(latest, |(_, last)| latest.min(last + LATEST_EXTRACTION_MS));
        spans.push((made.in_doubt_since - SKEW_MS, if made.copies.is_empty() { end } else { latest }));
    }
    let mut has_found = false;
    for span in merge_spans(spans) {
        has_found |= !driver.evidence.read(span, Depth::All).await?.sessions.is_empty();
    }
    Ok(has_found)
}

/// Marks those that a restart has cost their extraction as missed, and those that were only dull as checked. Returns
/// the rest, for which the model may have been failing. Call it once the log has been read.
pub(super) async fn judge(driver: &Driver, has_found: bool) -> Result<Vec<Session>> {
    let (context, started_at) = (&driver.context, driver.started_at().await);
    let (mut missed, mut dull, mut suspects) = (Vec::new(), Vec::new(), Vec::new());
    {
        let ledger = context.checkpoint.ledger();
        let unfinished = ledger.cut_off();
        for (session, log) in in_doubt(&ledger, &driver.store.destination()) {
            let Some((_, sent_at)) = log.made.sent.filter(|_| log.made.doubt == Doubt::Unchecked) else {
                continue;
            };
            let (standing, due_at) = (Standing::of(log), sent_at + IDLE_TIMER_MS + TIMER_MARGIN_MS);
            let was_cut_off = log.owners().any(|owner| unfinished.contains(&owner));
            let is_waiting = standing.backlog.is_on_timer() && context.clock.now() < due_at;
            if started_at.is_some_and(|started| started > sent_at && (was_cut_off || started < due_at)) {
                missed.push(session);
            } else if !is_waiting && standing.nudging != Nudging::Owed {
                if has_found && !was_cut_off { &mut dull } else { &mut suspects }.push(session);
            }
        }
    }
    driver.mark_missed(missed).await?;
    driver.mark_checked(dull).await.map(|()| suspects)
}
