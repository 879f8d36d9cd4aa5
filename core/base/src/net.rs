//! Time-outs and back-off, shared by the Opik, Memory Core and bucket clients.

use std::pin::pin;

use futures::TryStreamExt;
use futures::future::{Either, select};
use serde::{Deserialize, Serialize};

use crate::ports::{ByteStream, Clock};
use crate::{Result, Setting, Text, error, text};

const FIRST_BACKOFF_MS: u64 = 500;
const LONGEST_BACKOFF_MS: u64 = 30_000;
/// Doubled over four retries, this outlasts a rate limit's usual window.
const FIRST_BLIND_WAIT_MS: u64 = 5_000;
const RATE_LIMIT_WINDOW_MS: u64 = 60_000;

/// How long to keep trying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Patience {
    pub timeout_ms: u64,
    pub retries: u32,
    /// The longest wait for a rate limit to reset, or for the pipeline to go idle.
    pub max_wait_ms: u64,
}

impl Default for Patience {
    fn default() -> Self {
        Self { timeout_ms: 30_000, retries: 4, max_wait_ms: 600_000 }
    }
}

/// What a failure says about trying again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// It may pass, as a dropped connection does.
    AfterBackOff,
    /// The service has stated how many milliseconds to wait.
    After(u64),
    /// No try can succeed until a rate limit resets, in so many milliseconds. A page cannot read that header.
    AfterRateLimit(Option<u64>),
}

/// The patience that one request has left.
#[derive(Clone, Copy, Debug)]
pub struct Tries {
    patience: Patience,
    retries: u32,
    waited_ms: u64,
}

impl Tries {
    pub fn new(patience: Patience) -> Self {
        Self { patience, retries: 0, waited_ms: 0 }
    }

    /// How long to wait before the next try, or `None` if there is to be none.
    pub fn next_wait(&mut self, retry: Retry, clock: &dyn Clock) -> Option<u64> {
        match retry {
            Retry::After(millis) if self.waited_ms.saturating_add(millis) <= self.patience.max_wait_ms => {
                self.waited_ms += millis;
                Some(millis)
            }
            Retry::After(_) | Retry::AfterBackOff if self.retries < self.patience.retries => {
                self.retries += 1;
                Some(back_off_ms(clock, self.retries - 1))
            }
            Retry::AfterRateLimit(stated) => {
                let millis = stated.or_else(|| self.blind_wait())?;
                self.waited_ms = self.waited_ms.saturating_add(millis);
                (self.waited_ms <= self.patience.max_wait_ms).then_some(millis)
            }
            _ => None,
        }
    }

    fn blind_wait(&mut self) -> Option<u64> {
        let millis = (FIRST_BLIND_WAIT_MS << self.retries.min(4)).min(RATE_LIMIT_WINDOW_MS);
        (self.retries < self.patience.retries).then(|| {
            self.retries += 1;
            millis
        })
    }
}

/// Repeats `attempt` until it succeeds or patience runs out. It is only for requests that are safe to repeat.
pub async fn retry<T, E>(
    clock: &dyn Clock,
    patience: Patience,
    mut attempt: impl AsyncFnMut() -> Result<T, E>,
    classify: impl Fn(&E) -> Retry,
) -> Result<T, E> {
    let mut tries = Tries::new(patience);
    loop {
        let outcome = attempt().await;
        match outcome.as_ref().err().and_then(|failure| tries.next_wait(classify(failure), clock)) {
            Some(millis) => clock.sleep(millis).await,
            None => return outcome,
        }
    }
}

/// The wait before retry number `attempt`, counted from 0: exponential, with jitter.
fn back_off_ms(clock: &dyn Clock, attempt: u32) -> u64 {
    let least = (FIRST_BACKOFF_MS << attempt.min(16)).min(LONGEST_BACKOFF_MS);
    least + clock.random() % (least / 2)
}

/// Abandons `work` if `service` has not answered in time.
pub async fn within<T>(
    clock: &dyn Clock,
    millis: u64,
    service: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    match select(pin!(work), clock.sleep(millis)).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => {
            let Text { en, zh } =
                Setting::Timeout.advice(text!(", or raise {Timeout}", "，或调大 {Timeout:#}"));
            Err(error!(
                Timeout,
                "{service} did not answer within {millis} ms; check that it is running{en}.",
                "{service} 在 {millis} 毫秒内没有响应；请确认它正在运行{zh}。"
            ))
        }
    }
}

/// Reads a whole reply, refusing one that no real answer of `service` is as long as.
pub async fn read_body(mut body: ByteStream, most_bytes: usize, service: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = body.try_next().await? {
        if bytes.len() + chunk.len() > most_bytes {
            return Err(error!(
                TooLarge,
                "{service} sent a reply of over {most_bytes} bytes; check its address.",
                "{service} 的响应超过 {most_bytes} 字节；请检查它的地址。"
            ));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
