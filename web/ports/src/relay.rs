//! HTTP through the relay of `memferry serve`, for services that a browser will not let the page call.

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::net::read_body;
use memferry_core::ports::{Http, Request, Response};
use memferry_core::{Error, Result, Secret, error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fetch::{exchange, parse};

const LONGEST_OWN_REPLY: usize = 64 << 10;

/// What `memferry serve` was started with. Of a key, it tells only whether it has one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RelayConfig {
    pub opik_url: Option<String>,
    pub workspace: Option<String>,
    pub opik_key: bool,
    pub langfuse_url: Option<String>,
    pub langfuse_key: bool,
    pub memory_url: Option<String>,
    pub memory_key: bool,
    pub service_id: Option<String>,
    pub team_id: Option<String>,
    pub agent_id: Option<String>,
    pub user_id: Option<String>,
    pub task_id: Option<String>,
}

pub struct Relay {
    origin: String,
    token: Secret,
}

impl Relay {
    /// `origin` is the page's own, such as `http://127.0.0.1:4000`.
    pub fn new(origin: String, token: Secret) -> Self {
        Self { origin, token }
    }

    pub async fn config(&self) -> Result<RelayConfig> {
        let url = format!("{}/relay/config", self.origin);
        let request = Request { method: "GET", url, headers: Vec::new(), body: Bytes::new() };
        self.own_reply(self.call(request, &self.origin).await?).await
    }

    async fn call(&self, mut request: Request, service: &str) -> Result<Response> {
        request.headers.push(("x-memferry-token", self.token.expose().to_owned()));
        let response = exchange(&request, service).await?.ok_or_else(|| {
            error!(
                Unreachable,
                "`memferry serve` has stopped; start it again and open the link that it prints.",
                "`memferry serve` 已停止；请重新启动，并打开它输出的链接。"
            )
        })?;
        match response.header("x-memferry-relay-error") {
            Some(_) => Err(self.own_reply::<Error>(response).await?),
            None => Ok(response),
        }
    }

    async fn own_reply<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        let origin = &self.origin;
        serde_json::from_slice(&read_body(response.body, LONGEST_OWN_REPLY, origin).await?).map_err(|_| {
            error!(
                WrongAddress,
                "{origin} is not `memferry serve`; open the link that it prints.",
                "{origin} 不是 `memferry serve`；请打开它输出的链接。"
            )
        })
    }
}

#[async_trait(?Send)]
impl Http for Relay {
    async fn send(&self, mut request: Request) -> Result<Response> {
        // Parsing escapes whatever a header could not carry.
        let target = parse(&request.url)?;
        request.headers.push(("x-memferry-target", target.href()));
        request.url = format!("{}/relay", self.origin);
        self.call(request, &target.origin()).await
    }
}
