//! Reads a list to its end, asking for less at a time whenever Langfuse cannot cope.

use std::ops::Range;

use super::client::Client;
use crate::json::Json;
use crate::time::{self, Millis};
use crate::{ErrorCode, Result};

/// At this few rows a page, it is the length of the period that Langfuse fails on.
const FEW_ROWS: u32 = 20;
const SHORTEST_PERIOD_MS: Millis = 60_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Version 4's observations, newest first and by cursor.
    Events,
    /// The two deprecated lists, by page number.
    Traces,
    Observations,
    /// By cursor, and the deprecated list by page number.
    Scores,
    LegacyScores,
}

#[derive(Clone)]
pub struct Listing {
    pub route: Route,
    /// Of start times. Without one, an operator's setting may silently limit a list to the last few days.
    pub period: Range<Millis>,
    pub parameters: Vec<(&'static str, String)>,
    pub page_size: Option<u32>,
}

pub type Each<'e> = &'e mut dyn FnMut(&Json<'_>);

impl Route {
    pub fn largest_page(self) -> u32 {
        if self == Self::Events { 1000 } else { 100 }
    }

    fn has_cursor(self) -> bool {
        matches!(self, Self::Events | Self::Scores)
    }
}

impl Listing {
    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.parameters.push((name, value.into()));
        self
    }

    /// A row may be given more than once.
    pub async fn read(&self, client: &Client, each: Each<'_>) -> Result<()> {
        let mut limit = self.page_size.unwrap_or(u32::MAX).clamp(1, self.route.largest_page());
        let mut periods = vec![self.period.clone()];
        while let Some(period) = periods.pop() {
            let (mut cursor, mut done) = (None, 0);
            loop {
                let reply = match client.get(&self.path(&period, limit, done, cursor.as_deref())).await {
                    Err(error) if matches!(error.code, ErrorCode::TooLarge | ErrorCode::Timeout) => {
                        let is_long = period.end - period.start > SHORTEST_PERIOD_MS;
                        if limit <= FEW_ROWS && is_long && error.code == ErrorCode::TooLarge {
                            let middle = period.start.midpoint(period.end);
                            periods.extend([period.start..middle, middle..period.end]);
                            break;
                        }
                        // A server that is silent about a small page is down, and not overworked.
                        if limit == 1 || (limit <= FEW_ROWS && error.code == ErrorCode::Timeout) {
                            return Err(error);
                        }
                        limit = (limit / 5).max(1);
                        continue;
                    }
                    other => other?,
                };
                let page = client.parse(&reply)?;
                let Some(Json::Array(rows)) = page.get("data") else { return Err(client.not_langfuse()) };
                rows.iter().for_each(&mut *each);
                let (meta, number) = (page.get("meta"), done / limit + 1);
                let has_more = if self.route.has_cursor() {
                    let next = meta.and_then(|meta| meta.text("cursor")).map(str::to_owned);
                    if next.is_some() && next == cursor {
                        return Err(client.not_langfuse());
                    }
                    cursor = next;
                    cursor.is_some()
                } else {
                    let pages = meta.and_then(|meta| meta.number("totalPages"));
                    done = number * limit;
                    !rows.is_empty() && pages.is_none_or(|pages| f64::from(number) < pages)
                };
                if !has_more {
                    break;
                }
            }
        }
        Ok(())
    }

    /// How many rows a deprecated list has.
    pub async fn count(&self, client: &Client) -> Result<u64> {
        let reply = client.get(&self.path(&self.period, 1, 0, None)).await?;
        let total = client.parse(&reply)?.get("meta").and_then(|meta| meta.number("totalItems"));
        Ok(total.ok_or_else(|| client.not_langfuse())? as u64)
    }

    fn path(&self, period: &Range<Millis>, limit: u32, done: u32, cursor: Option<&str>) -> String {
        let (route, from, to) = match self.route {
            Route::Events => ("v2/observations", "fromStartTime", "toStartTime"),
            Route::Traces => ("traces", "fromTimestamp", "toTimestamp"),
            Route::Observations => ("observations", "fromStartTime", "toStartTime"),
            Route::Scores => ("v3/scores", "fromTimestamp", "toTimestamp"),
            Route::LegacyScores => ("v2/scores", "fromTimestamp", "toTimestamp"),
        };
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair(from, &time::format(period.start)).append_pair(to, &time::format(period.end));
        query.append_pair("limit", &limit.to_string());
        for (name, value) in &self.parameters {
            query.append_pair(name, value);
        }
        if let Some(cursor) = cursor {
            query.append_pair("cursor", cursor);
        } else if !self.route.has_cursor() {
            query.append_pair("page", &(done / limit + 1).to_string());
        }
        if self.route == Route::Traces {
            // Traces that arrive meanwhile then move no others to another page.
            query.append_pair("orderBy", "timestamp.asc");
        }
        format!("{route}?{}", query.finish())
    }
}
