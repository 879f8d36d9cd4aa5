//! Fetches some of a project's traces, or their spans, in few requests and without downloading the rest.

use foldhash::HashSet;

use super::listing::Stretch;
use super::stream::Each;
use super::{Brief, Listing, Streamer};
use crate::json::Json;
use crate::{ErrorCode, Result};

/// Under the rate limit, another request costs more than reading past this many rows.
const WIDEST_GAP: usize = 500;

/// Every trace of a listing without its payloads, in the listing's order.
pub struct Index {
    listing: Listing,
    after: Option<String>,
    pub briefs: Vec<Brief>,
}

impl Streamer {
    pub async fn index(&mut self, listing: Listing, stretch: Stretch) -> Result<Index> {
        let mut briefs = Vec::new();
        let mut note = |trace: Json<'_>| briefs.push(Brief::of(&trace));
        match self.stretch(&listing.clone().light(), &stretch, &mut note).await {
            // An older server cannot leave fields out.
            Err(error) if error.code == ErrorCode::BadInput => {
                self.stretch(&listing, &stretch, &mut note).await?
            }
            other => other?,
        }
        Ok(Index { listing, after: stretch.after, briefs })
    }

    /// An index that has at least the project's oldest `most` traces, and few others.
    pub async fn oldest(&mut self, project_id: &str, most: u64) -> Result<Index> {
        let listing = Listing::traces(project_id);
        let whole = self.client.head(&listing).await?;
        if whole.count <= most {
            return self.index(listing, whole).await;
        }
        let last = self.client.row(&listing, most, true).await?;
        let is_sorted = last.sortable_by.iter().any(|field| field == "start_time");
        if let Some(start) =
            last.content.first().and_then(|row| row.start_time.as_ref()).filter(|_| is_sorted)
        {
            let early = listing.clone().with("start_time", "<=", start);
            let stretch = self.client.head(&early).await?;
            if stretch.count >= most {
                return self.index(early, stretch).await;
            }
        }
        // A very large project cannot be sorted. Its ids, which grow with time, are the next best thing.
        let next = self.client.row(&listing, whole.count - most, false).await?;
        let after = next.content.into_iter().next().filter(|_| next.total >= whole.count).map(|row| row.id);
        let count = if after.is_some() { next.total - (whole.count - most) } else { whole.count };
        self.index(listing, Stretch { count, after, ..whole }).await
    }

    pub async fn chosen(
        &mut self,
        index: &Index,
        wants: &dyn Fn(&Brief) -> bool,
        each: Each<'_>,
    ) -> Result<()> {
        let briefs = &index.briefs;
        let wanted: Vec<usize> = (0..briefs.len()).filter(|&at| wants(&briefs[at])).collect();
        let ids: HashSet<&str> = wanted.iter().map(|&at| briefs[at].id.as_str()).collect();
        for run in wanted.chunk_by(|one, next| next - one <= WIDEST_GAP) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let stretch = Stretch {
                count: (last - first + 1) as u64,
                after: first.checked_sub(1).map(|at| briefs[at].id.clone()).or_else(|| index.after.clone()),
                newest: Some(briefs[first].id.clone()),
                until: Some(briefs[last].id.clone()),
            };
            self.stretch(&index.listing, &stretch, &mut only("id", &ids, each)).await?;
        }
        Ok(())
    }

    /// Opik compares without regard to letter case, so its answer is checked.
    pub async fn thread(&mut self, project_id: &str, thread: &str, each: Each<'_>) -> Result<()> {
        let listing = Listing::traces(project_id).with("thread_id", "=", thread);
        self.all(&listing, &mut only("thread_id", &HashSet::from_iter([thread]), each)).await
    }

    /// The spans of the traces, whose ids are sorted.
    pub async fn spans(&mut self, project_id: &str, traces: &[&str], each: Each<'_>) -> Result<()> {
        let (Some(first), Some(last)) = (traces.first(), traces.last()) else { return Ok(()) };
        let mut listing =
            Listing::spans(project_id).with("trace_id", ">=", first).with("trace_id", "<=", last);
        let stretch = match self.client.head(&listing).await {
            Err(error) if error.code == ErrorCode::BadInput => {
                listing = Listing::spans(project_id);
                self.client.head(&listing).await?
            }
            other => other?,
        };
        let ids = traces.iter().copied().collect();
        let mut each = only("trace_id", &ids, each);
        if self.searches_for(stretch.count) <= self.searches_for(1) * traces.len() as u64 {
            return self.stretch(&listing, &stretch, &mut each).await;
        }
        // A few traces far apart in a large project.
        for trace in traces {
            self.all(&Listing::spans_of(project_id, trace), &mut each).await?;
        }
        Ok(())
    }
}

fn only<'a>(key: &'a str, values: &'a HashSet<&str>, each: Each<'a>) -> impl FnMut(Json<'_>) + 'a {
    move |row| {
        if row.text(key).is_some_and(|value| values.contains(value)) {
            each(row);
        }
    }
}
