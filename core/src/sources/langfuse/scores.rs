//! Scores, which Langfuse lists apart from the traces that they rate.

use itertools::Itertools;

use super::pages::Route;
use super::reading::{DAY_MS, Reading, in_portions, records};
use crate::json::Json;
use crate::{ErrorCode, Result};

/// Gives the traces that were read their scores. `are_few` asks for them by trace, and not for all since the first.
pub async fn read(reading: &mut Reading<'_, '_>, are_few: bool) -> Result<()> {
    let Some(first) = reading.traces.values().map(|seen| seen.start).min() else { return Ok(()) };
    let period = (first - DAY_MS).max(0)..reading.end;
    let all = reading.listing(Route::Scores, period.clone());
    let deprecated = reading.listing(Route::LegacyScores, period);
    let ids: Vec<&str> = reading.traces.keys().map(|id| &**id).sorted().collect();
    let listings = if are_few && !ids.iter().any(|id| id.contains(',')) {
        in_portions(&ids).map(|some| all.clone().with("traceId", some.join(","))).collect()
    } else {
        vec![all]
    };
    let (client, collector) = (reading.client, &mut reading.intake.collector);
    let mut add = |row: &Json<'_>| records(row, &mut |record| collector.add(record));
    for listing in listings {
        match listing.read(client, &mut add).await {
            Err(error) if error.code == ErrorCode::NotFound => {
                // With neither list, a rule for a score is reported as meeting nothing.
                return match deprecated.read(client, &mut add).await {
                    Err(error) if error.code == ErrorCode::NotFound => Ok(()),
                    other => other,
                };
            }
            other => other?,
        }
    }
    Ok(())
}
