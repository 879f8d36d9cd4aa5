//! Time-outs and back-off, shared by the Opik, Memory Core and bucket clients.

use std::pin::pin;

use futures::TryStreamExt;
use futures::future::{Either, select};
use serde::{Deserialize, Serialize};

use crate::ports::{ByteStream, Clock};
use crate::{Result, error};

const FIRST_BACKOFF_MS: u64 = 500;
const LONGEST_BACKOFF_MS: u64 = 30_000;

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

/// Sleeps before retry number `attempt`, counted from 0: exponential, with jitter.
pub async fn back_off(clock: &dyn Clock, attempt: u32) {
    let ceiling = (FIRST_BACKOFF_MS << attempt.min(16)).min(LONGEST_BACKOFF_MS);
    clock.sleep(ceiling + clock.random() % (ceiling / 2)).await;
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
        Either::Right(_) => Err(error!(
            Timeout,
            "{service} did not answer within {millis} ms; check that it is running, or raise --timeout-ms.",
            "{service} 在 {millis} 毫秒内没有响应；请确认它正在运行，或调大 --timeout-ms。"
        )),
    }
}

/// Reads a whole reply, refusing one that no real answer of `service` is as long as.
#[crate::boxed(?Send)]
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
