//! Fetches some of a project's traces, or their spans, in few requests and without downloading the rest.

use foldhash::HashSet;

use super::link::is_uuid;
use super::listing::{Listing, RowRange, TraceHeader};
use super::stream::{Each, Streamer};
use crate::json::Json;
use crate::{ErrorCode, Result};

/// Under the rate limit, another request costs more than reading past this many rows.
const WIDEST_GAP: usize = 500;

/// Every trace of a listing without its payloads, in the listing's order.
pub struct Index {
    listing: Listing,
    after: Option<String>,
    pub headers: Vec<TraceHeader>,
}

impl Index {
    pub async fn read(opik: &mut Streamer, listing: Listing, range: RowRange) -> Result<Self> {
        let mut headers = Vec::new();
        let mut note = |trace: Json<'_>| headers.push(TraceHeader::of(&trace));
        match opik.read_range(&listing.clone().without_payloads(), &range, &mut note).await {
            // An older server cannot leave fields out.
            Err(error) if error.code == ErrorCode::BadInput => {
                opik.read_range(&listing, &range, &mut note).await?
            }
            other => other?,
        }
        Ok(Self { listing, after: range.after, headers })
    }

    /// An index that has at least the project's oldest `most` traces, and few others.
    pub async fn oldest(opik: &mut Streamer, project_id: &str, most: u64) -> Result<Self> {
        let listing = Listing::traces(project_id);
        let whole = opik.client.count_rows(&listing).await?;
        if whole.count <= most {
            return Self::read(opik, listing, whole).await;
        }
        let last = opik.client.row(&listing, most, true).await?;
        let is_sorted = last.sortable_by.iter().any(|field| field == "start_time");
        if let Some(start) =
            last.content.first().and_then(|row| row.start_time.as_ref()).filter(|_| is_sorted)
        {
            let early = listing.clone().with("start_time", "<=", start);
            let range = opik.client.count_rows(&early).await?;
            if range.count >= most {
                return Self::read(opik, early, range).await;
            }
        }
        // A very large project cannot be sorted. Its ids, which grow with time, are the next best thing.
        let next = opik.client.row(&listing, whole.count - most, false).await?;
        let after = next.content.into_iter().next().filter(|_| next.total >= whole.count).map(|row| row.id);
        let count = if after.is_some() { next.total - (whole.count - most) } else { whole.count };
        Self::read(opik, listing, RowRange { count, after, ..whole }).await
    }

    /// Downloads the wanted traces in full.
    pub async fn fetch(
        &self,
        opik: &mut Streamer,
        wants: &dyn Fn(&TraceHeader) -> bool,
        each: Each<'_>,
    ) -> Result<()> {
        let headers = &self.headers;
        let wanted: Vec<usize> = (0..headers.len()).filter(|&at| wants(&headers[at])).collect();
        let ids: HashSet<&str> = wanted.iter().map(|&at| headers[at].id.as_str()).collect();
        for run in wanted.chunk_by(|one, next| next - one <= WIDEST_GAP) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let range = RowRange {
                count: (last - first + 1) as u64,
                after: first.checked_sub(1).map(|at| headers[at].id.clone()).or_else(|| self.after.clone()),
                newest: Some(headers[first].id.clone()),
                until: Some(headers[last].id.clone()),
            };
            opik.read_range(&self.listing, &range, &mut only("id", &ids, each)).await?;
        }
        Ok(())
    }
}

/// Opik compares without regard to letter case, so its answer is checked.
pub async fn read_thread(opik: &mut Streamer, project_id: &str, thread: &str, each: Each<'_>) -> Result<()> {
    let listing = Listing::traces(project_id).with("thread_id", "=", thread);
    opik.read_all(&listing, &mut only("thread_id", &HashSet::from_iter([thread]), each)).await
}

/// The spans of the traces, whose ids are sorted.
pub async fn read_spans(
    opik: &mut Streamer,
    project_id: &str,
    traces: &[&str],
    each: Each<'_>,
) -> Result<()> {
    let (Some(first), Some(last)) = (traces.first(), traces.last()) else { return Ok(()) };
    // Opik takes `>` and `<` on this field, and refuses `>=` and `<=`.
    let bounds = [(">", neighbour(first, -1)), ("<", neighbour(last, 1))];
    let mut listing = Listing::spans(project_id);
    for (operator, bound) in bounds {
        listing = bound.into_iter().fold(listing, |listing, id| listing.with("trace_id", operator, &id));
    }
    let range = match opik.client.count_rows(&listing).await {
        Err(error) if error.code == ErrorCode::BadInput => {
            listing = Listing::spans(project_id);
            opik.client.count_rows(&listing).await?
        }
        other => other?,
    };
    let ids = traces.iter().copied().collect();
    let mut each = only("trace_id", &ids, each);
    if opik.searches_for(range.count) <= opik.searches_for(1) * traces.len() as u64 {
        return opik.read_range(&listing, &range, &mut each).await;
    }
    // A few traces far apart in a large project.
    for trace in traces {
        opik.read_all(&Listing::spans_of(project_id, trace), &mut each).await?;
    }
    Ok(())
}

/// The UUID just before or after this one.
fn neighbour(id: &str, step: i128) -> Option<String> {
    let number = u128::from_str_radix(&id.replace('-', ""), 16).ok().filter(|_| is_uuid(id))?;
    let digits = format!("{:032x}", number.checked_add_signed(step)?);
    Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-"))
}

fn only<'a>(key: &'a str, values: &'a HashSet<&str>, each: Each<'a>) -> impl FnMut(Json<'_>) + 'a {
    move |row| {
        if row.text(key).is_some_and(|value| values.contains(value)) {
            each(row);
        }
    }
}
