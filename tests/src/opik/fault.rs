//! The ways in which a search goes wrong.

use std::collections::HashMap;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, stream};
use memferry_core::ports::Response;
use memferry_core::{Error, Result, error};
use serde::Deserialize;
use tokio::time::Instant;

use super::reply;

const WINDOW: Duration = Duration::from_secs(60);
const TIME_OUT_LINE: &str = "{\"code\":500,\"message\":\"Streaming operation timed out\"}\r\n";

/// As JSON: `"none"`, `{"close_after": 3}`. A number after `After` counts the whole rows sent first.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    None,
    /// The stream ends cleanly, as if that were all.
    CloseAfter(usize),
    /// The stream ends cleanly, halfway through the next row.
    CutAfter(usize),
    /// The error line that Opik sends under status 200.
    TimeOutAfter(usize),
    DisconnectAfter(usize),
    HangAfter(usize),
    /// A blank line every second, for ever.
    IdleAfter(usize),
    Unreachable,
    /// A gateway's HTML page, with this status.
    Html(u16),
    /// 429, with so many seconds to the reset, or with the header hidden as it is from a page.
    RateLimit(Option<u64>),
}

impl Fault {
    /// Leaves in `lines` those that are sent.
    pub(super) fn apply(self, lines: &mut Vec<Bytes>, delay_ms: u64) -> Result<Response> {
        let (kept, end) = match self {
            Self::None => (lines.len(), stream::empty().boxed_local()),
            Self::CloseAfter(rows) => (rows, stream::empty().boxed_local()),
            Self::CutAfter(rows) => {
                let half = lines.get(rows).map(|line| Ok(line.slice(..line.len() / 2)));
                (rows, stream::iter(half).boxed_local())
            }
            Self::TimeOutAfter(rows) => (rows, stream::iter([Ok(TIME_OUT_LINE.into())]).boxed_local()),
            Self::DisconnectAfter(rows) => (rows, stream::iter([Err(unreachable())]).boxed_local()),
            Self::HangAfter(rows) => (rows, stream::pending().boxed_local()),
            Self::IdleAfter(rows) => {
                let blank = async |()| {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                    Ok("\r\n".into())
                };
                (rows, stream::repeat(()).then(blank).boxed_local())
            }
            Self::Unreachable | Self::Html(_) | Self::RateLimit(_) => (0, stream::empty().boxed_local()),
        };
        lines.truncate(kept);
        match self {
            Self::Unreachable => Err(unreachable()),
            Self::Html(status) => Ok(reply::html(status)),
            Self::RateLimit(seconds) => Ok(too_many_requests(seconds)),
            _ => {
                let body = reply::lines(lines.clone(), delay_ms).chain(end).boxed_local();
                Ok(reply::of(200, "application/octet-stream", body))
            }
        }
    }
}

/// When each route's window opened, and how many requests it has had.
#[derive(Default)]
pub struct Limiter(HashMap<String, (Instant, usize)>);

impl Limiter {
    pub fn refusal(&mut self, route: &str, most: usize) -> Option<Response> {
        let (opened, used) = self.0.entry(route.to_owned()).or_insert((Instant::now(), 0));
        if opened.elapsed() >= WINDOW {
            (*opened, *used) = (Instant::now(), 0);
        }
        *used += 1;
        (*used > most)
            .then(|| too_many_requests(Some(WINDOW.saturating_sub(opened.elapsed()).as_secs().max(1))))
    }
}

fn too_many_requests(seconds: Option<u64>) -> Response {
    let mut response = reply::error(429, "Too Many Requests");
    response.headers.extend(seconds.map(|seconds| ("ratelimit-reset".into(), seconds.to_string())));
    response
}

fn unreachable() -> Error {
    error!(Unreachable, "The connection to Opik broke.", "与 Opik 的连接中断。")
}
