//! HTTP for the commands and the relay.

use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use hyper_util::client::proxy::matcher::Matcher;
use memferry_core::ports::{Http, Request, Response};
use memferry_core::{Result, error};
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Client, Method, RequestBuilder, redirect};
use url::{Host, Url};

use super::http_errors::{explain, proxy_refusal, unreadable_authorities};

/// Under a request's usual time-out, so that a proxy that never answers is named, and not the server behind it.
const PROXY_TIMEOUT: Duration = Duration::from_secs(20);
/// Node's servers, the Gateway among them, close a connection that has been idle for 5 s. A write that is sent on one
/// just then gets no answer.
const LONGEST_IDLE: Duration = Duration::from_secs(3);

/// Follows no redirect, so a key goes only to the address that it was meant for.
#[derive(Default)]
pub struct Network {
    /// One for each route, made on first use, since loading the root certificates takes longer than a
    /// small import.
    clients: [[OnceLock<Client>; 2]; 2],
}

impl Network {
    /// Sends the request that `fill` has given its headers and body.
    pub async fn call(
        &self,
        method: Method,
        url: &Url,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<reqwest::Response> {
        let proxy = proxy_for(url);
        let request = fill(self.client(url, proxy.as_deref())?.request(method, url.clone()));
        let reply = request.send().await.map_err(|cause| explain(url, proxy.as_deref(), &cause))?;
        proxy.and_then(|proxy| proxy_refusal(url, &proxy, &reply)).map_or(Ok(reply), Err)
    }

    fn client(&self, url: &Url, proxy: Option<&str>) -> Result<&Client> {
        let secure = url.scheme() == "https";
        let slot = &self.clients[usize::from(secure)][usize::from(proxy.is_some())];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let builder = Client::builder()
            .user_agent(concat!("memferry/", env!("CARGO_PKG_VERSION")))
            .pool_idle_timeout(LONGEST_IDLE)
            .redirect(redirect::Policy::none())
            .tls_built_in_root_certs(secure || proxy.is_some_and(|proxy| proxy.starts_with("https:")));
        let builder =
            if proxy.is_some() { builder.connect_timeout(PROXY_TIMEOUT) } else { builder.no_proxy() };
        let client = builder.build().map_err(|cause| unreadable_authorities(&cause))?;
        Ok(slot.get_or_init(|| client))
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
        let fill = |mut builder: RequestBuilder| {
            // The client states no length for an empty body, which S3 answers with 411.
            if request.body.is_empty() && matches!(request.method, "POST" | "PUT") {
                builder = builder.header(CONTENT_LENGTH, 0);
            }
            for (name, value) in request.headers {
                builder = builder.header(name, value);
            }
            builder.body(request.body)
        };
        let reply = self.call(method, &url, fill).await?;
        let headers = reply
            .headers()
            .iter()
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
            .collect();
        let status = reply.status().as_u16();
        let body = reply.bytes_stream().map_err(move |cause| explain(&url, None, &cause)).boxed_local();
        Ok(Response { status, headers, body })
    }
}

/// The proxy that the environment names for this URL, without its password. The client has the same matcher.
fn proxy_for(url: &Url) -> Option<String> {
    static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);
    // A proxy cannot reach this machine's loopback, and would see the key.
    if is_loopback(url) {
        return None;
    }
    let proxy = PROXIES.intercept(&url.origin().ascii_serialization().parse().ok()?)?;
    // A password may itself hold an `@`, and what follows that is left in the authority.
    let address = proxy.uri().authority()?.as_str().rsplit('@').next()?;
    Some(format!("{}://{address}", proxy.uri().scheme_str()?))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        None => false,
    }
}
