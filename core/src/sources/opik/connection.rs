//! One request to Opik: its headers, what a failure means, and how long to keep trying.

use std::cell::Cell;
use std::rc::Rc;

use futures::{StreamExt, stream};
use serde::de::DeserializeOwned;

use crate::json::Json;
use crate::monitor::Monitor;
use crate::net::{self, Patience, Retry, read_body, within};
use crate::ports::{ByteStream, Host, Request, Response};
use crate::source::{Decoded, MAX_TRACE_BYTES};
use crate::{Error, ErrorCode, Result, Secret, Setting, Text, error, text};

pub const SERVICE: &str = "Opik";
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

/// Where requests go, and as whom.
#[derive(Clone)]
pub struct Connection {
    pub host: Host,
    /// Scheme, host and port.
    pub origin: String,
    /// What comes before `/v1/private`.
    pub base: String,
    pub workspace: Option<String>,
    pub key: Secret,
    pub auth_scheme: String,
    pub patience: Patience,
    /// Taken by the first rate limit, so that it is reported once.
    pub rate_limit_monitor: Rc<Cell<Option<Monitor>>>,
}

impl Connection {
    pub fn workspace(&self) -> &str {
        self.workspace.as_deref().unwrap_or("default")
    }

    pub fn request(&self, path: &str, body: Option<String>) -> Request {
        let mut headers = vec![("accept", "*/*".to_owned())];
        // `fetch` asks for compression and undoes it by itself.
        headers.extend(cfg!(not(target_family = "wasm")).then(|| ("accept-encoding", "gzip".to_owned())));
        headers.extend(self.workspace.clone().map(|name| ("comet-workspace", name)));
        if !self.key.is_empty() {
            let value = format!("{} {}", self.auth_scheme, self.key.expose());
            headers.push(("authorization", value.trim_start().to_owned()));
        }
        headers.extend(body.is_some().then(|| ("content-type", "application/json".to_owned())));
        Request {
            method: if body.is_some() { "POST" } else { "GET" },
            url: format!("{}/{path}", self.base),
            headers,
            body: body.unwrap_or_default().into(),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let body = self.call(self.request(path, None)).await?;
        crate::json::from_str_lenient(&String::from_utf8_lossy(&body)).map_err(|_| self.not_opik(&body))
    }

    /// The whole body of a successful reply.
    pub async fn call(&self, request: Request) -> Result<Vec<u8>> {
        let attempt = async || {
            let response = self.attempt(request.clone()).await?;
            Ok(self.in_time(read_body(response.body, MAX_TRACE_BYTES, SERVICE)).await?)
        };
        let outcome =
            net::retry(&*self.host.clock, self.patience, attempt, |failure| self.classify(failure)).await;
        outcome.map_err(|failure| failure.error)
    }

    pub async fn attempt(&self, request: Request) -> Result<Response, Failure> {
        let mut response = self.in_time(self.host.http.send(request)).await?;
        if cfg!(not(target_family = "wasm")) && response.header("content-encoding") == Some("gzip") {
            response.body = inflated(response.body);
        }
        let status = response.status;
        let retry = match status {
            200..300 => return Ok(response),
            429 => {
                let seconds = |name| response.header(name)?.trim().parse::<u64>().ok();
                let stated = seconds("ratelimit-reset").or_else(|| seconds("retry-after"));
                let retry = Retry::AfterRateLimit(stated.map(|seconds| seconds.max(1).saturating_mul(1000)));
                return Err(Failure { error: self.refusal(status, b""), retry });
            }
            408 | 500.. => Retry::AfterBackOff,
            _ => Retry::Never,
        };
        let body =
            self.in_time(read_body(response.body, MOST_ERROR_BYTES, SERVICE)).await.unwrap_or_default();
        Err(Failure { error: self.refusal(status, &body), retry })
    }

    pub async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        within(&*self.host.clock, self.patience.timeout_ms, SERVICE, work).await
    }

    /// What the failure says about trying again. The first rate limit is reported, since the wait may be long.
    pub fn classify(&self, failure: &Failure) -> Retry {
        if let Retry::AfterRateLimit(_) = failure.retry
            && let Some(monitor) = self.rate_limit_monitor.take()
        {
            monitor.warn(text!(
                "Opik is limiting requests, so reading waits whenever it asks to.",
                "Opik 正在限流，读取会按它的要求等待。"
            ));
        }
        failure.retry
    }

    fn refusal(&self, status: u16, body: &[u8]) -> Error {
        let base = &self.base;
        let reason = self.reason(body);
        let workspace = self.workspace();
        let about_workspace = reason.to_ascii_lowercase().starts_with("workspace");
        match status {
            403 if about_workspace && self.workspace.is_none() => error!(
                Auth,
                "This Opik needs a workspace; paste a link to one of its pages, or give {Workspace}.",
                "这个 Opik 需要指定工作区；请粘贴工作区内任意页面的链接，或提供 {Workspace:#}。"
            ),
            404 if about_workspace => error!(
                NotFound,
                "Opik has no workspace named {workspace:?}; check the link or {Workspace} (a self-hosted Opik has only \"default\").",
                "Opik 中没有名为 {workspace:?} 的工作区；请检查链接或 {Workspace:#}（自建的 Opik 只有 \"default\"）。"
            ),
            401 | 403 if self.key.is_empty() => error!(
                Auth,
                "Opik needs an API key for workspace {workspace:?}; give {OpikKey}.",
                "访问 Opik 工作区 {workspace:?} 需要 API 密钥；请提供 {OpikKey:#}。"
            ),
            401 | 403 => error!(
                Auth,
                "Opik refused the API key for workspace {workspace:?}; check {OpikKey} (with no \"Bearer\") and the workspace.",
                "Opik 拒绝了工作区 {workspace:?} 的 API 密钥；请检查 {OpikKey:#}（不加 \"Bearer\"）和工作区。"
            ),
            300..400 => error!(
                WrongAddress,
                "{base} redirects elsewhere, perhaps to https or a sign-in page; paste the address that the browser ends up at.",
                "{base} 重定向到了别处（可能是 https 或登录页）；请粘贴浏览器最终显示的地址。"
            ),
            404 | 405 => error!(
                NotFound,
                "Opik did not find what was asked for ({reason}); check the link and the project.",
                "Opik 没有找到请求的内容（{reason}）；请检查链接和项目。"
            ),
            429 => {
                let Text { en, zh } = Setting::MaxWait.advice(text!(
                    ", or raise {MaxWait} and {Retries}",
                    "，或调大 {MaxWait:#} 和 {Retries:#}"
                ));
                error!(
                    RateLimited,
                    "Opik's rate limit did not clear in time; try again later{en}.",
                    "Opik 的限流没有及时解除；请稍后重试{zh}。"
                )
            }
            400 | 422 => error!(
                BadInput,
                "Opik rejected a request ({reason}); check the link, or update Opik.",
                "Opik 拒绝了请求（{reason}）；请检查链接，或升级 Opik。"
            ),
            _ => error!(
                Service,
                "Opik at {base} failed with status {status} ({reason}); check that it is healthy, and try again.",
                "位于 {base} 的 Opik 返回了状态 {status}（{reason}）；请确认它运行正常后重试。"
            ),
        }
    }

    /// The server's own words, made fit for one line of ours.
    pub fn reason(&self, body: &[u8]) -> String {
        let body = String::from_utf8_lossy(body);
        let json = Json::parse(&body).unwrap_or_default();
        let said = json.text("message").or_else(|| json.get("errors")?.items().first()?.as_str());
        let said = self.key.redact(said.unwrap_or("-"));
        said.chars().filter(|next| !next.is_control()).take(200).collect()
    }

    pub fn not_opik(&self, body: &[u8]) -> Error {
        let origin = &self.origin;
        if body.trim_ascii_start().starts_with(b"<") {
            error!(
                WrongAddress,
                "{origin} answered with a web page (HTML), not Opik's API; paste the address of an Opik page, or its API address, which ends in /api.",
                "{origin} 返回的是网页（HTML）而不是 Opik 的 API；请粘贴 Opik 页面的地址，或以 /api 结尾的 API 地址。"
            )
        } else {
            error!(
                WrongAddress,
                "{origin} answered, but not as Opik does; paste the address of an Opik page, or its API address, which ends in /api.",
                "{origin} 有响应，但不是 Opik；请粘贴 Opik 页面的地址，或以 /api 结尾的 API 地址。"
            )
        }
    }
}

fn inflated(body: ByteStream) -> ByteStream {
    let chunks =
        stream::try_unfold(Decoded::gzipped(SERVICE, body), async |mut text| match text.next().await {
            Err(error) if error.code == ErrorCode::BadInput => Err(error!(
                Unreachable,
                "Opik's compressed reply was damaged or cut off; try again later.",
                "Opik 的压缩响应已损坏或不完整；请稍后重试。"
            )),
            other => Ok(other?.map(|chunk| (chunk, text))),
        });
    chunks.boxed_local()
}
