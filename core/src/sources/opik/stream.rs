//! Reads a listing to its end, although Opik may close a stream early without saying so.

use std::cell::Cell;
use std::rc::Rc;

use foldhash::HashSet;
use futures::FutureExt;

use super::client::Client;
use super::connection::SERVICE;
use super::listing::{Listing, RowRange};
use crate::json::Json;
use crate::monitor::Monitor;
use crate::net::{Retry, Tries};
use crate::source::{Decoded, Flaw, Line, Lines, MAX_TRACE_BYTES, Problem, Problems};
use crate::sources::caller::Failure;
use crate::{ErrorCode, Result, Setting, Text, error, text};

/// Opik's own limit, and the most that its 30 requests a minute allow.
const LARGEST_BATCH: u64 = 2000;
const SMALLEST_BATCH: u64 = 50;
/// Smaller than a batch, since a page is not streamed.
const LARGEST_PAGE: u64 = 100;

pub type Each<'a> = &'a mut dyn FnMut(Json<'_>);

pub struct Streamer {
    pub client: Client,
    pub problems: Problems,
    /// The ids of the records behind those.
    pub unreadable: HashSet<String>,
    monitor: Monitor,
    /// Rows a search. It halves after each failure.
    batch: u64,
}

/// How far a range has been read.
struct Position<'a> {
    range: &'a RowRange,
    last: Option<String>,
    counted: u64,
}

impl Position<'_> {
    /// False for a row that has been passed already.
    fn advance(&mut self, id: &str) -> bool {
        if self.last.as_deref().is_some_and(|last| id >= last) {
            return false;
        }
        self.counted += u64::from(self.range.newest.as_deref().is_none_or(|newest| id <= newest));
        self.last = Some(id.to_owned());
        true
    }

    fn has_passed(&self, id: &str) -> bool {
        self.last.as_deref().is_some_and(|last| last <= id)
    }
}

impl Streamer {
    pub fn new(client: &Client, batch: Option<u32>, monitor: &Monitor) -> Self {
        let mut client = client.clone();
        client.connection.rate_limit_monitor = Rc::new(Cell::new(Some(monitor.clone())));
        Self {
            client,
            problems: Problems::default(),
            unreadable: HashSet::default(),
            monitor: monitor.clone(),
            batch: batch
                .filter(|&rows| rows > 0)
                .map_or(LARGEST_BATCH, |rows| LARGEST_BATCH.min(rows.into())),
        }
    }

    /// How many searches it takes to read so many rows.
    pub fn searches_for(&self, rows: u64) -> u64 {
        rows.div_ceil(self.batch)
    }

    pub async fn read_all(&mut self, listing: &Listing, each: Each<'_>) -> Result<()> {
        let whole = self.client.count_rows(listing).await?;
        self.read_range(listing, &whole, each).await
    }

    /// Gives every row once, or fails.
    pub async fn read_range<'a>(
        &mut self,
        listing: &Listing,
        range: &'a RowRange,
        each: Each<'a>,
    ) -> Result<()> {
        let mut position = Position { range, last: range.after.clone(), counted: 0 };
        let mut tries = Tries::new(self.client.connection.patience);
        while range.count > 0 && !range.until.as_ref().is_some_and(|until| position.has_passed(until)) {
            let before = position.last.clone();
            let read = self.search(listing, &mut position, each).await;
            let has_moved = position.last != before;
            if has_moved {
                tries = Tries::new(self.client.connection.patience);
            }
            let failure = match read {
                // Rows that were added among the others make up the count early, so after a full batch it is no proof.
                Ok(was_full) if has_moved => {
                    let is_counted = range.until.is_none() && position.counted >= range.count;
                    if is_counted && (!was_full || self.is_at_end(listing, &position).await?) {
                        break;
                    }
                    continue;
                }
                Ok(_) if position.counted >= range.count || self.is_at_end(listing, &position).await? => {
                    break;
                }
                Ok(_) => Failure::temporary(fell_short(position.counted, range.count)),
                Err(Failure { error, .. }) if error.code == ErrorCode::NotFound && position.counted == 0 => {
                    return self.pages(listing, range, each).await;
                }
                Err(failure) => failure,
            };
            if failure.retry == Retry::AfterBackOff {
                self.batch = (self.batch / 2).max(SMALLEST_BATCH.min(self.batch));
            }
            let clock = &*self.client.connection.host.clock;
            clock
                .sleep(
                    tries
                        .next_wait(self.client.connection.caller().classify(&failure), clock)
                        .ok_or(failure.error)?,
                )
                .await;
        }
        Ok(())
    }

    /// For a server with no search route. New rows make a page repeat, but a deletion can make it skip.
    async fn pages(&self, listing: &Listing, range: &RowRange, each: Each<'_>) -> Result<()> {
        let is_wanted = |id: &str| {
            range.after.as_deref().is_none_or(|after| id < after)
                && range.until.as_deref().is_none_or(|until| id >= until)
        };
        let (mut seen, mut given) = (HashSet::default(), 0);
        for number in 1.. {
            let path = listing.page(number, self.batch.min(LARGEST_PAGE), [("truncate", "false")]);
            let body = self.client.connection.call(self.client.connection.request(&path, None)).await?;
            let text = String::from_utf8_lossy(&body);
            let page = Json::parse_lenient(&text).map_err(|_| self.client.connection.not_opik(&body))?;
            let rows = page.get("content").map_or(&[][..], |content| content.items());
            let before = seen.len();
            for row in rows {
                if row.text("id").is_some_and(|id| seen.insert(id.to_owned()) && is_wanted(id)) {
                    given += 1;
                    each(row.clone());
                }
            }
            if seen.len() == before || range.until.is_some() && given >= range.count {
                break;
            }
            self.monitor.proceed().await?;
        }
        if given < range.count { Err(fell_short(given, range.count)) } else { Ok(()) }
    }

    /// Fewer rows than were counted is right only if the others have been deleted since.
    async fn is_at_end(&self, listing: &Listing, position: &Position<'_>) -> Result<bool> {
        let count = self.client.count_rows(listing).await?.count;
        if count == 0 {
            return Ok(true);
        }
        let last_page = self.client.row(listing, count, false).await?;
        let oldest = last_page.content.first().filter(|_| last_page.total == count);
        Ok(oldest.is_some_and(|oldest| position.has_passed(&oldest.id)))
    }

    /// Returns whether it gave as many rows as were asked for.
    async fn search(
        &mut self,
        listing: &Listing,
        position: &mut Position<'_>,
        each: Each<'_>,
    ) -> Result<bool, Failure> {
        let left = position.range.count.saturating_sub(position.counted);
        let limit =
            if position.range.until.is_some() && left > 0 { left.min(self.batch) } else { self.batch };
        let (path, body) = listing.search(position.last.as_deref(), limit);
        let reply =
            self.client.connection.caller().attempt(self.client.connection.request(&path, body)).await?;
        let mut lines = Lines::new(Decoded::plain(SERVICE, reply.body), MAX_TRACE_BYTES);
        let (connection, mut rows, mut begun) = (self.client.connection.clone(), 0, 0);
        // Blank lines and rows that come again keep a stream alive, so the time-out runs until a new row, or more of
        // one, has come.
        loop {
            let progress = async {
                let last = position.last.clone();
                while let Some(some) = lines.next().await? {
                    rows += some.len() as u64;
                    some.iter().try_for_each(|line| self.take_line(line, listing, position, each))?;
                    if position.last != last || lines.bytes_begun() > begun {
                        begun = lines.bytes_begun();
                        return Ok(true);
                    }
                }
                Ok::<_, Failure>(false)
            };
            if !connection.caller().in_time(progress.map(Ok)).await?? {
                return Ok(rows >= limit);
            }
            self.monitor.proceed().await?;
        }
    }

    fn take_line(
        &mut self,
        line: &Line,
        listing: &Listing,
        position: &mut Position<'_>,
        each: Each<'_>,
    ) -> Result<(), Failure> {
        let text = match simdutf8::basic::from_utf8(&line.text) {
            Ok(text) => text.into(),
            Err(_) => String::from_utf8_lossy(&line.text),
        };
        let flaw = match (!line.too_long).then(|| Json::parse_lenient(&text)) {
            Some(Ok(row)) => {
                match row.text("id") {
                    Some(id) if position.advance(id) => each(row),
                    Some(_) => {}
                    None => {
                        return Err(Failure::temporary(broke_off(
                            &self.client.connection.reason(&line.text),
                        )));
                    }
                }
                return Ok(());
            }
            Some(Err(error)) => Flaw::of(&error),
            None => Flaw::TooLarge,
        };
        // A row that is too large or too deep is reported and skipped. A broken one was cut in transit, so it is retried.
        let id = text.split_once("\"id\"").and_then(|(_, rest)| rest.split('"').nth(1));
        match id.filter(|_| flaw != Flaw::Broken) {
            Some(id) if position.advance(id) => {
                let Text { en, zh } = flaw.text();
                let message = text!("Opik record {id:?}: {en}", "Opik 记录 {id:?}：{zh}");
                if self.unreadable.insert(id.to_owned()) {
                    self.problems.add(|| Problem::whole(&listing.project_id, message));
                }
                Ok(())
            }
            _ if text.starts_with('{') => Err(Failure::temporary(broke_off("JSON"))),
            _ => Err(Failure::temporary(self.client.connection.not_opik(&line.text))),
        }
    }
}

fn smaller_pages() -> Text {
    Setting::PageSize.advice(text!(", or with a smaller {PageSize}", "，或调小 {PageSize:#}"))
}

fn broke_off(reason: &str) -> crate::Error {
    let Text { en, zh } = smaller_pages();
    error!(
        Service,
        "Opik keeps breaking off its reply ({reason}); try again later{en}.",
        "Opik 的响应反复中断（{reason}）；请稍后重试{zh}。"
    )
}

fn fell_short(counted: u64, expected: u64) -> crate::Error {
    let Text { en, zh } = smaller_pages();
    error!(
        Service,
        "Opik stopped after {counted} of {expected} records and gives no more; try again later{en}.",
        "Opik 在返回 {expected} 条记录中的 {counted} 条后不再继续；请稍后重试{zh}。"
    )
}
