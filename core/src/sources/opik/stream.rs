//! Reads a listing to its end, although Opik may close a stream early without saying so.

use std::cell::Cell;
use std::rc::Rc;

use foldhash::HashSet;

use super::call::{Failure, SERVICE};
use super::listing::Stretch;
use super::{Client, Listing};
use crate::json::Json;
use crate::net::{Retry, Tries};
use crate::source::{Decoded, Flaw, Line, Lines, MAX_TRACE_BYTES, Problem, Problems};
use crate::task::Monitor;
use crate::{ErrorCode, Result, Text, error, text};

/// Opik's own limit, and the most that its 30 requests a minute allow.
const LARGEST_BATCH: u64 = 2000;
const SMALLEST_BATCH: u64 = 50;
/// A page is held whole.
const LARGEST_PAGE: u64 = 100;

pub type Each<'a> = &'a mut dyn FnMut(Json<'_>);

pub struct Streamer {
    pub client: Client,
    pub problems: Problems,
    monitor: Monitor,
    batch: u64,
}

/// How far a stretch has been read.
struct Cursor<'a> {
    stretch: &'a Stretch,
    last: Option<String>,
    counted: u64,
}

impl Cursor<'_> {
    /// False for a row that has been passed already.
    fn advance(&mut self, id: &str) -> bool {
        if self.last.as_deref().is_some_and(|last| id >= last) {
            return false;
        }
        self.counted += u64::from(self.stretch.newest.as_deref().is_none_or(|newest| id <= newest));
        self.last = Some(id.to_owned());
        true
    }

    fn has_passed(&self, id: &str) -> bool {
        self.last.as_deref().is_some_and(|last| last <= id)
    }
}

impl Streamer {
    pub fn new(client: &Client, batch: Option<u32>, monitor: &Monitor) -> Self {
        Self {
            client: Client { unwarned: Rc::new(Cell::new(Some(monitor.clone()))), ..client.clone() },
            problems: Problems::default(),
            monitor: monitor.clone(),
            batch: batch
                .filter(|&rows| rows > 0)
                .map_or(LARGEST_BATCH, |rows| LARGEST_BATCH.min(rows.into())),
        }
    }

    /// How many searches it takes to read so many rows, with the empty one at the end.
    pub fn searches_for(&self, rows: u64) -> u64 {
        rows.div_ceil(self.batch) + 1
    }

    pub async fn all(&mut self, listing: &Listing, each: Each<'_>) -> Result<()> {
        let whole = self.client.head(listing).await?;
        self.stretch(listing, &whole, each).await
    }

    /// Gives every row once, or fails.
    pub async fn stretch<'a>(
        &mut self,
        listing: &Listing,
        stretch: &'a Stretch,
        each: Each<'a>,
    ) -> Result<()> {
        let mut cursor = Cursor { stretch, last: stretch.after.clone(), counted: 0 };
        let mut tries = Tries::new(self.client.patience);
        while stretch.count > 0 && !stretch.until.as_ref().is_some_and(|until| cursor.has_passed(until)) {
            let before = cursor.last.clone();
            let read = self.search(listing, &mut cursor, each).await;
            let has_moved = cursor.last != before;
            if has_moved {
                tries = Tries::new(self.client.patience);
            }
            let failure = match read {
                Ok(()) if has_moved => continue,
                Ok(()) if cursor.counted >= stretch.count || self.is_at_end(listing, &cursor).await? => break,
                Ok(()) => Failure::temporary(fell_short(cursor.counted, stretch.count)),
                Err(Failure { error, .. }) if error.code == ErrorCode::NotFound && cursor.counted == 0 => {
                    return self.pages(listing, stretch, each).await;
                }
                Err(failure) => failure,
            };
            if failure.retry == Retry::AfterBackOff {
                self.batch = (self.batch / 2).max(SMALLEST_BATCH.min(self.batch));
            }
            let clock = &*self.client.host.clock;
            clock.sleep(tries.next_wait(self.client.notice(&failure), clock).ok_or(failure.error)?).await;
        }
        Ok(())
    }

    /// For a server with no search route. New rows make a page repeat, but a deletion can make it skip.
    async fn pages(&self, listing: &Listing, stretch: &Stretch, each: Each<'_>) -> Result<()> {
        let is_wanted = |id: &str| {
            stretch.after.as_deref().is_none_or(|after| id < after)
                && stretch.until.as_deref().is_none_or(|until| id >= until)
        };
        let (mut seen, mut given) = (HashSet::default(), 0);
        for number in 1.. {
            let path = listing.page(number, self.batch.min(LARGEST_PAGE), [("truncate", "false")]);
            let body = self.client.call(self.client.request(&path, None)).await?;
            let text = String::from_utf8_lossy(&body);
            let page = Json::parse_lenient(&text).map_err(|_| self.client.not_opik(&body))?;
            let rows = page.get("content").map_or(&[][..], |content| content.items());
            let before = seen.len();
            for row in rows {
                if row.text("id").is_some_and(|id| seen.insert(id.to_owned()) && is_wanted(id)) {
                    given += 1;
                    each(row.clone());
                }
            }
            if seen.len() == before || stretch.until.is_some() && given >= stretch.count {
                break;
            }
            self.monitor.proceed().await?;
        }
        if given < stretch.count { Err(fell_short(given, stretch.count)) } else { Ok(()) }
    }

    /// Fewer rows than were counted is right only if the others have been deleted since.
    async fn is_at_end(&self, listing: &Listing, cursor: &Cursor<'_>) -> Result<bool> {
        let count = self.client.head(listing).await?.count;
        if count == 0 {
            return Ok(true);
        }
        let last_page = self.client.row(listing, count, false).await?;
        let oldest = last_page.content.first().filter(|_| last_page.total == count);
        Ok(oldest.is_some_and(|oldest| cursor.has_passed(&oldest.id)))
    }

    async fn search(
        &mut self,
        listing: &Listing,
        cursor: &mut Cursor<'_>,
        each: Each<'_>,
    ) -> Result<(), Failure> {
        let left = cursor.stretch.count.saturating_sub(cursor.counted);
        let limit =
            if cursor.stretch.until.is_some() && left > 0 { left.min(self.batch) } else { self.batch };
        let reply = self.client.attempt(self.client.search(listing, cursor.last.as_deref(), limit)).await?;
        let mut lines = Lines::new(Decoded::plain(SERVICE, reply.body), MAX_TRACE_BYTES);
        while let Some(some) = self.client.in_time(lines.next()).await? {
            for line in some {
                self.line(&line, listing, cursor, each)?;
            }
            self.monitor.proceed().await?;
        }
        Ok(())
    }

    fn line(
        &mut self,
        line: &Line,
        listing: &Listing,
        cursor: &mut Cursor<'_>,
        each: Each<'_>,
    ) -> Result<(), Failure> {
        let text = match simdutf8::basic::from_utf8(&line.text) {
            Ok(text) => text.into(),
            Err(_) => String::from_utf8_lossy(&line.text),
        };
        let flaw = match (!line.too_long).then(|| Json::parse_lenient(&text)) {
            Some(Ok(row)) => {
                match row.text("id") {
                    Some(id) if cursor.advance(id) => each(row),
                    Some(_) => {}
                    None => return Err(Failure::temporary(broke_off(&self.client.reason(&line.text)))),
                }
                return Ok(());
            }
            Some(Err(error)) => Flaw::of(&error),
            None => Flaw::TooLarge,
        };
        // A row past a limit will be so every time. Any other was cut in passing, and is asked for again.
        let id = text.split_once("\"id\"").and_then(|(_, rest)| rest.split('"').nth(1));
        match id.filter(|_| flaw != Flaw::Broken) {
            Some(id) if cursor.advance(id) => {
                let Text { en, zh } = flaw.text();
                let message = text!("Opik record {id:?}: {en}", "Opik 记录 {id:?}：{zh}");
                self.problems.add(|| Problem::whole(&listing.project_id, message));
                Ok(())
            }
            _ if text.starts_with('{') => Err(Failure::temporary(broke_off("JSON"))),
            _ => Err(Failure::temporary(self.client.not_opik(&line.text))),
        }
    }
}

fn broke_off(reason: &str) -> crate::Error {
    error!(
        Service,
        "Opik keeps breaking off its reply ({reason}); try again later, or with a smaller --page-size.",
        "Opik 的响应反复中断（{reason}）；请稍后重试，或调小 --page-size。"
    )
}

fn fell_short(counted: u64, expected: u64) -> crate::Error {
    error!(
        Service,
        "Opik stopped after {counted} of {expected} records and gives no more; try again later, or with a smaller --page-size.",
        "Opik 在返回 {expected} 条记录中的 {counted} 条后不再继续；请稍后重试，或调小 --page-size。"
    )
}
