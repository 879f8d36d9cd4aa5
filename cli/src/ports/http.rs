//! HTTP for the commands and the relay.

use std::error::Error as _;
use std::iter::successors;
use std::sync::OnceLock;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use memferry_core::ports::{Http, Request, Response};
use memferry_core::{Error, Result, error};
use reqwest::{Client, Method, RequestBuilder, redirect};
use url::{Host, Url};

/// Follows no redirect, so a key goes only to the address that it was meant for.
#[derive(Default)]
pub struct Network {
    /// One for each route, made on first use, since loading the root certificates takes longer than a
    /// small import.
    clients: [[OnceLock<Client>; 2]; 2],
}

impl Network {
    pub fn request(&self, method: Method, url: Url) -> Result<RequestBuilder> {
        let (secure, local) = (url.scheme() == "https", is_loopback(&url));
        let slot = &self.clients[usize::from(secure)][usize::from(local)];
        if let Some(client) = slot.get() {
            return Ok(client.request(method, url));
        }
        let builder = Client::builder()
            .user_agent(concat!("memferry/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .tls_built_in_root_certs(secure);
        // A proxy cannot reach this machine's loopback, and would see the key.
        let builder = if local { builder.no_proxy() } else { builder };
        let client = builder.build().map_err(|cause| unreachable(&url, &cause))?;
        Ok(slot.get_or_init(|| client).request(method, url))
    }
}

#[async_trait(?Send)]
impl Http for Network {
    async fn send(&self, request: Request) -> Result<Response> {
        let (Ok(url), Ok(method)) = (Url::parse(&request.url), request.method.parse()) else {
            return Err(error!(
                Usage,
                "That is not a web address; give one that starts with http:// or https://.",
                "这不是有效的网址；请填写以 http:// 或 https:// 开头的地址。"
            ));
        };
        let mut builder = self.request(method, url.clone())?.body(request.body);
        for (name, value) in request.headers {
            builder = builder.header(name, value);
        }
        let reply = builder.send().await.map_err(|cause| unreachable(&url, &cause))?;
        let headers = reply
            .headers()
            .iter()
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
            .collect();
        let status = reply.status().as_u16();
        let body = reply.bytes_stream().map_err(move |cause| unreachable(&url, &cause)).boxed_local();
        Ok(Response { status, headers, body })
    }
}

pub fn unreachable(url: &Url, failure: &reqwest::Error) -> Error {
    if failure.is_builder() {
        return error!(
            Usage,
            "A key, workspace or service id holds a character that a request cannot carry; copy it again.",
            "密钥、工作区或服务 ID 中含有请求无法携带的字符；请重新复制。"
        );
    }
    // The outer layers only repeat the URL; the innermost one says what happened.
    let cause = successors(failure.source(), |cause| (*cause).source()).last();
    let cause = cause.map_or_else(|| "the connection failed".to_owned(), ToString::to_string);
    let origin = url.origin().ascii_serialization();
    error!(
        Unreachable,
        "Cannot reach {origin} ({cause}); check that the server is running and the address is right.",
        "无法连接 {origin}（{cause}）；请确认服务正在运行且地址正确。"
    )
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        None => false,
    }
}
