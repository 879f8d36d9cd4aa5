//! One Langfuse project, which its pair of keys picks.

use std::cell::Cell;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use super::link::Link;
use crate::conversation::Project;
use crate::json::Json;
use crate::monitor::Monitor;
use crate::net::Patience;
use crate::ports::{Host, Request};
use crate::sources::caller::{Caller, Refusals, reason_in, redirected, usual_headers};
use crate::{Error, ErrorCode, Result, Secret, error};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "LangfuseSettings"))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Any link to a page or to the API.
    pub url: String,
    pub public_key: Secret,
    pub secret_key: Secret,
    pub patience: Patience,
}

#[derive(Clone)]
pub struct Client {
    pub(super) host: Host,
    pub(super) link: Link,
    pub(super) project: Project,
    pub(super) rate_limit_monitor: Rc<Cell<Option<Monitor>>>,
    secret_key: Secret,
    /// Empty if the keys are left to a relay.
    token: Secret,
    patience: Patience,
}

/// What follows `Basic` in the header.
pub fn basic_token(public_key: &Secret, secret_key: &Secret) -> Secret {
    STANDARD.encode(format!("{}:{}", public_key.expose(), secret_key.expose())).into()
}

impl Client {
    pub async fn connect(host: Host, settings: Settings) -> Result<Self> {
        let Settings { url, public_key, secret_key, patience } = settings;
        let link = Link::parse(&url)?;
        if public_key.is_empty() != secret_key.is_empty() {
            return Err(no_keys());
        }
        let token =
            if secret_key.is_empty() { Secret::default() } else { basic_token(&public_key, &secret_key) };
        let (project, rate_limit_monitor) = Default::default();
        let mut client = Self { host, link, project, rate_limit_monitor, secret_key, token, patience };
        let body = match client.caller().probe(client.request("projects")).await {
            Err(error) if error.code == ErrorCode::NotFound => return Err(client.not_langfuse()),
            other => other?,
        };
        let text = String::from_utf8_lossy(&body);
        let reply = client.parse(&text)?;
        let project = reply.get("data").and_then(|list| list.items().first());
        let field = |name| project.and_then(|project| project.text(name)).map(str::to_owned);
        let (id, name) = field("id").zip(field("name")).ok_or_else(|| client.not_langfuse())?;
        if let Some(linked) = client.link.project.as_ref().filter(|linked| **linked != id) {
            return Err(error!(
                Auth,
                "The Langfuse keys are those of project {name:?} ({id}), but the link is to project {linked:?}; give that project's keys as {LangfuseKeys}.",
                "这对 Langfuse 密钥属于项目 {name:?}（{id}），而链接指向项目 {linked:?}；请通过 {LangfuseKeys:#} 提供该项目的密钥。"
            ));
        }
        client.project = Project { id, name };
        Ok(client)
    }

    /// `path` is below `/api/public`, with its query.
    pub(super) async fn get(&self, path: &str) -> Result<String> {
        let body = self.caller().call(self.request(path)).await?;
        Ok(String::from_utf8(body).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    pub(super) fn parse<'t>(&self, reply: &'t str) -> Result<Json<'t>> {
        Json::parse_lenient(reply).map_err(|_| self.not_langfuse())
    }

    pub(super) fn not_langfuse(&self) -> Error {
        let base = &self.link.base;
        error!(
            WrongAddress,
            "{base} answered, but not as Langfuse does; paste the address of a page of the project.",
            "{base} 有响应，但不是 Langfuse；请粘贴项目内某个页面的地址。"
        )
    }

    fn request(&self, path: &str) -> Request {
        let mut headers = usual_headers();
        if !self.token.is_empty() {
            headers.push(("authorization", format!("Basic {}", self.token.expose())));
        }
        let url = format!("{}/api/public/{path}", self.link.base);
        Request { method: "GET", url, headers, body: Default::default() }
    }

    fn caller(&self) -> Caller<'_> {
        let Self { host, patience, rate_limit_monitor, .. } = self;
        Caller { service: "Langfuse", host, patience: *patience, rate_limit_monitor, refusals: self }
    }
}

impl Refusals for Client {
    fn refusal(&self, status: u16, body: &[u8]) -> Error {
        let (base, reason) = (&self.link.base, reason_in(body, &[&self.secret_key, &self.token]));
        match status {
            300..400 => redirected(base),
            401 | 403 if self.token.is_empty() => no_keys(),
            401 | 403 => error!(
                Auth,
                "{base} refused the keys; check {LangfuseKeys}, and that the project is in this region.",
                "{base} 拒绝了密钥；请检查 {LangfuseKeys:#}，并确认项目位于该区域。"
            ),
            404 | 405 => error!(
                NotFound,
                "Langfuse did not find what was asked for ({reason}); check the link.",
                "Langfuse 没有找到请求的内容（{reason}）；请检查链接。"
            ),
            400 => error!(
                BadInput,
                "Langfuse rejected a request ({reason}); check the link, or update Langfuse.",
                "Langfuse 拒绝了请求（{reason}）；请检查链接，或升级 Langfuse。"
            ),
            422 => error!(
                TooLarge,
                "Langfuse ran out of time or memory for a query ({reason}); try again later, or use one of its exports.",
                "Langfuse 查询超时或内存不足（{reason}）；请稍后重试，或改用它的导出文件。"
            ),
            _ => error!(
                Service,
                "Langfuse at {base} failed with status {status} ({reason}); check that it is healthy, and try again.",
                "位于 {base} 的 Langfuse 返回了状态 {status}（{reason}）；请确认它运行正常后重试。"
            ),
        }
    }
}

fn no_keys() -> Error {
    error!(
        Auth,
        "Langfuse needs both of the project's keys; give {LangfuseKeys}.",
        "访问 Langfuse 需要该项目的两个密钥；请提供 {LangfuseKeys:#}。"
    )
}
