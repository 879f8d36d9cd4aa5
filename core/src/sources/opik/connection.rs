//! One request to Opik: its headers, and what a failure means.

use std::cell::Cell;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::monitor::Monitor;
use crate::net::Patience;
use crate::ports::{Host, Request};
use crate::sources::caller::{Caller, Refusals, reason_in, redirected, usual_headers};
use crate::{Error, Result, Secret, error};

pub const SERVICE: &str = "Opik";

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
        let mut headers = usual_headers();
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

    pub fn caller(&self) -> Caller<'_> {
        let Self { host, patience, rate_limit_monitor, .. } = self;
        Caller { service: SERVICE, host, patience: *patience, rate_limit_monitor, refusals: self }
    }

    /// The whole body of a successful reply.
    pub async fn call(&self, request: Request) -> Result<Vec<u8>> {
        self.caller().call(request).await
    }

    /// The server's own words, made fit for one line of ours.
    pub fn reason(&self, body: &[u8]) -> String {
        reason_in(body, &[&self.key])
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

impl Refusals for Connection {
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
            300..400 => redirected(base),
            404 | 405 => error!(
                NotFound,
                "Opik did not find what was asked for ({reason}); check the link and the project.",
                "Opik 没有找到请求的内容（{reason}）；请检查链接和项目。"
            ),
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
}
