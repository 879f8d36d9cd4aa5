//! Verifies, and writes again what a store has lost.

use super::import::any_traces;
use super::write::Write;
use crate::model::{Harm, Kind, expect_report, harm, show};
use crate::month::Month;
use crate::undecidable::is_undecidable;

pub async fn verify(month: &mut Month) -> Result<(), Harm> {
    let write = any_traces(month);
    check(month, &write).await
}

/// The repair is run as the task that had written the rows, so that undoing it takes them back.
pub async fn lose_rows_and_repair(month: &mut Month) -> Result<(), Harm> {
    let Some((task, write)) = month.rng.choice(&month.tasks) else { return Ok(()) };
    let (task, write) = (task.clone(), write.clone());
    let rows: Vec<_> = month.models[write.store].rows_of(&task).cloned().collect();
    // A copy would read its store as that is now.
    if rows.is_empty() || write.files.is_empty() {
        return Ok(());
    }
    month.count("repairs", 1);
    for held in month.rng.choose_multiple(rows, 2) {
        month.tell(format!("lost {}", show(&held.row)));
        month.machine.gateways[write.store].remove(&held.row.id);
        month.models[write.store].held.remove(&held.saying);
        month.models[write.store].lost.insert(held.row.id);
    }
    if write.is_of_traces() {
        check(month, &write).await?;
    }
    write.carry_out(month, Some(&task)).await
}

async fn check(month: &mut Month, write: &Write) -> Result<(), Harm> {
    if write.offers.is_empty() || is_undecidable(&month.team, &month.models[write.store], write) {
        return Ok(());
    }
    month.tell(format!("  verify store {}", write.store));
    month.count("verifications", 1);
    let job = write.job(month).await;
    let verification = match async { job.verify(&job.read(None).await?).await }.await {
        Ok(verification) => verification,
        Err(error) => return harm(Kind::Failed, error.to_string()),
    };
    let mut sought: Vec<_> = write.offers.iter().map(|offer| offer.saying).collect();
    for held in verification.held_back.iter().chain(&verification.taken_back) {
        let listed = write.listed(month, held)?;
        sought.retain(|saying| listed.iter().all(|offer| offer.saying != *saying));
    }
    let same = sought.iter().filter(|saying| month.models[write.store].held.contains_key(saying)).count();
    let counts = verification.counts;
    expect_report(
        [counts.same, counts.missing, counts.doubled].map(|count| count as usize),
        [same, sought.len() - same, 0],
    )
}
