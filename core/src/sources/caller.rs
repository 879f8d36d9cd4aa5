//! One request to a service that traces are read from: what a failure says about trying again, and for how long.

use std::cell::Cell;

use futures::{StreamExt, stream};

use crate::json::Json;
use crate::monitor::Monitor;
use crate::net::{self, Patience, Retry, read_body, within};
use crate::ports::{ByteStream, Host, Request, Response};
use crate::source::{Decoded, MAX_TRACE_BYTES};
use crate::{Error, ErrorCode, Result, Secret, Setting, Text, error, text};

const MOST_ERROR_BYTES: usize = 1 << 20;

pub struct Failure {
    pub error: Error,
    pub retry: Retry,
}

impl Failure {
    pub fn temporary(error: Error) -> Self {
        Self { error, retry: Retry::AfterBackOff }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.code {
            ErrorCode::Unreachable | ErrorCode::Proxy | ErrorCode::Timeout => Self::temporary(error),
            _ => Self { error, retry: Retry::Never },
        }
    }
}

pub trait Refusals {
    /// What a status other than success or a rate limit means, coming from this service.
    fn refusal(&self, status: u16, body: &[u8]) -> Error;
}

#[derive(Clone, Copy)]
pub struct Caller<'c> {
    pub service: &'static str,
    pub host: &'c Host,
    pub patience: Patience,
    /// Taken by the first rate limit, so that it is reported once.
    pub rate_limit_monitor: &'c Cell<Option<Monitor>>,
    pub refusals: &'c dyn Refusals,
}

impl Caller<'_> {
    /// The whole body of a successful reply.
    pub async fn call(self, request: Request) -> Result<Vec<u8>> {
        let attempt = async || {
            let response = self.attempt(request.clone()).await?;
            Ok(self.in_time(read_body(response.body, MAX_TRACE_BYTES, self.service)).await?)
        };
        let outcome =
            net::retry(&*self.host.clock, self.patience, attempt, |failure| self.classify(failure)).await;
        outcome.map_err(|failure| failure.error)
    }

    /// For the first request to an address. If nothing answers it is probably wrong, so that gets only one retry.
    pub async fn probe(self, request: Request) -> Result<Vec<u8>> {
        let patience = Patience { retries: self.patience.retries.min(1), ..self.patience };
        match (Self { patience, ..self }).call(request.clone()).await {
            Err(error) if matches!(error.code, ErrorCode::Service | ErrorCode::RateLimited) => {
                self.call(request).await
            }
            other => other,
        }
    }

    pub async fn attempt(self, request: Request) -> Result<Response, Failure> {
        let mut response = self.in_time(self.host.http.send(request)).await?;
        if cfg!(not(target_family = "wasm")) && response.header("content-encoding") == Some("gzip") {
            response.body = inflated(self.service, response.body);
        }
        let status = response.status;
        let retry = match status {
            200..300 => return Ok(response),
            429 => {
                let seconds = |name| response.header(name)?.trim().parse::<u64>().ok();
                let stated = seconds("ratelimit-reset").or_else(|| seconds("retry-after"));
                let retry = Retry::AfterRateLimit(stated.map(|seconds| seconds.max(1).saturating_mul(1000)));
                return Err(Failure { error: rate_limited(self.service), retry });
            }
            408 | 500.. => Retry::AfterBackOff,
            _ => Retry::Never,
        };
        let body =
            self.in_time(read_body(response.body, MOST_ERROR_BYTES, self.service)).await.unwrap_or_default();
        Err(Failure { error: self.refusals.refusal(status, &body), retry })
    }

    pub async fn in_time<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        within(&*self.host.clock, self.patience.timeout_ms, self.service, work).await
    }

    /// What the failure says about trying again. The first rate limit is reported, since the wait may be long.
    pub fn classify(self, failure: &Failure) -> Retry {
        let service = self.service;
        if let Retry::AfterRateLimit(_) = failure.retry
            && let Some(monitor) = self.rate_limit_monitor.take()
        {
            monitor.warn(text!(
                "{service} is limiting requests, so reading waits whenever it asks to.",
                "{service} 正在限流，读取会按它的要求等待。"
            ));
        }
        failure.retry
    }
}

pub fn usual_headers() -> Vec<(&'static str, String)> {
    let mut headers = vec![("accept", "*/*".to_owned())];
    // `fetch` asks for compression and undoes it by itself.
    headers.extend(cfg!(not(target_family = "wasm")).then(|| ("accept-encoding", "gzip".to_owned())));
    headers
}

/// The server's own words, without the keys and made fit for one line of ours.
pub fn reason_in(body: &[u8], keys: &[&Secret]) -> String {
    let body = String::from_utf8_lossy(body);
    let json = Json::parse(&body).unwrap_or_default();
    let said = json.text("message").or_else(|| json.get("errors")?.items().first()?.as_str());
    let said = keys.iter().fold(said.unwrap_or("-").to_owned(), |said, key| key.redact(&said));
    said.chars().filter(|next| !next.is_control()).take(200).collect()
}

pub fn redirected(base: &str) -> Error {
    error!(
        WrongAddress,
        "{base} redirects elsewhere, perhaps to https or a sign-in page; paste the address that the browser ends up at.",
        "{base} 重定向到了别处（可能是 https 或登录页）；请粘贴浏览器最终显示的地址。"
    )
}

fn rate_limited(service: &str) -> Error {
    let Text { en, zh } = Setting::MaxWait
        .advice(text!(", or raise {MaxWait} and {Retries}", "，或调大 {MaxWait:#} 和 {Retries:#}"));
    error!(
        RateLimited,
        "{service}'s rate limit did not clear in time; try again later{en}.",
        "{service} 的限流没有及时解除；请稍后重试{zh}。"
    )
}

fn inflated(service: &'static str, body: ByteStream) -> ByteStream {
    let chunks = stream::try_unfold(Decoded::gzipped(service, body), move |mut text| async move {
        match text.next().await {
            Err(error) if error.code == ErrorCode::BadInput => Err(error!(
                Unreachable,
                "{service}'s compressed reply was damaged or cut off; try again later.",
                "{service} 的压缩响应已损坏或不完整；请稍后重试。"
            )),
            other => Ok(other?.map(|chunk| (chunk, text))),
        }
    });
    chunks.boxed_local()
}
