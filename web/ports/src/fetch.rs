//! HTTP on `fetch`, through `gloo-net`.

use std::cell::RefCell;
use std::collections::HashSet;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use js_sys::{Reflect, Uint8Array, global};
use memferry_core::ports::{Http, Request, Response};
use memferry_core::{Error, Result, error};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::{
    AbortController, Headers, ReferrerPolicy, RequestCache, RequestCredentials, RequestInit, RequestMode,
    RequestRedirect, ResponseType, Url,
};

use crate::byte_stream;

/// Calls services directly.
#[derive(Default)]
pub struct Fetch {
    /// What the browser has let through, whose later failures are the network's. The first folder of the path
    /// counts, since buckets that share an origin each have their own CORS rule.
    allowed: RefCell<HashSet<String>>,
}

#[async_trait(?Send)]
impl Http for Fetch {
    async fn send(&self, request: Request) -> Result<Response> {
        let url = parse(&request.url)?;
        let (service, path) = (url.origin(), url.pathname());
        let route = format!("{} {service}/{}", request.method, path.split('/').nth(1).unwrap_or_default());
        match exchange(&request, &service).await? {
            Some(response) => {
                self.allowed.borrow_mut().insert(route);
                Ok(response)
            }
            None if self.allowed.borrow().contains(&route) => Err(unreachable(&service)),
            None => Err(diagnose(&url).await),
        }
    }
}

pub(crate) fn parse(url: &str) -> Result<Url> {
    Url::new(url).map_err(|_| {
        error!(
            Usage,
            "That address is not a URL; write it like http://127.0.0.1:8420.",
            "该地址不是有效的 URL；请写成 http://127.0.0.1:8420 的形式。"
        )
    })
}

/// Sends a request that is meant for `service`. `None` is a failure, of which `fetch` never tells the cause.
pub(crate) async fn exchange(request: &Request, service: &str) -> Result<Option<Response>> {
    let init = private(request.method);
    init.set_redirect(RequestRedirect::Manual);
    init.set_headers(&headers(request)?.into());
    if !request.body.is_empty() {
        init.set_body(&Uint8Array::from(&request.body[..]));
    }
    let Some(response) = abortable(&request.url, &init).await else { return Ok(None) };
    let cut = error!(
        Unreachable,
        "The connection to {service} broke in the middle of a reply; check the network and try again.",
        "与 {service} 的连接在响应途中断开；请检查网络后重试。"
    );
    // A browser hides all of a redirect that it did not follow, even the status.
    let redirected = response.type_() == ResponseType::Opaqueredirect;
    Ok(Some(Response {
        status: if redirected { 302 } else { response.status() },
        headers: response.headers().entries().collect(),
        body: response.body().map_or_else(|| stream::empty().boxed_local(), |body| byte_stream(&body, cut)),
    }))
}

fn headers(request: &Request) -> Result<Headers> {
    let headers = Headers::new().expect_throw("an empty Headers can always be made");
    for (name, value) in &request.headers {
        // The exception quotes the value, which may be a key.
        headers.append(name, value).map_err(|_| {
            error!(
                Usage,
                "The value for {name} holds a character that HTTP cannot carry; check the key and ids for stray text.",
                "{name} 的值含有 HTTP 无法传输的字符；请检查密钥和各个 ID 中是否混入了多余内容。"
            )
        })?;
    }
    Ok(headers)
}

/// A request that takes nothing from the browser and leaves nothing in it.
fn private(method: &str) -> RequestInit {
    let init = RequestInit::new();
    init.set_method(method);
    init.set_credentials(RequestCredentials::Omit);
    init.set_cache(RequestCache::NoStore);
    init.set_referrer_policy(ReferrerPolicy::Origin);
    init
}

struct AbortOnDrop(Option<AbortController>);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        if let Some(controller) = &self.0 {
            controller.abort();
        }
    }
}

async fn abortable(url: &str, init: &RequestInit) -> Option<gloo_net::http::Response> {
    let controller = AbortController::new().ok()?;
    init.set_signal(Some(&controller.signal()));
    let mut guard = AbortOnDrop(Some(controller));
    // gloo-net's own builder would rewrite the query, which a presigned URL cannot survive.
    let request = web_sys::Request::new_with_str_and_init(url, init).ok()?;
    let response = gloo_net::http::Request::from(request).send().await;
    // From here on, dropping the body is what ends the request.
    guard.0 = None;
    response.ok()
}

/// Tells a service that the browser keeps from this page from one that is down.
async fn diagnose(url: &Url) -> Error {
    let service = url.origin();
    // Node has no origin, and no rules about other origins.
    let page = Reflect::get(&global(), &"origin".into()).ok().and_then(|origin| origin.as_string());
    let Some(page) = page.filter(|page| *page != service) else { return unreachable(&service) };

    // The browser lets this through to any origin, and shows only whether something answered.
    let probe = private("HEAD");
    probe.set_mode(RequestMode::NoCors);
    if abortable(&format!("{service}{}", url.pathname()), &probe).await.is_some() {
        error!(
            Blocked,
            "{service} is up, but the browser blocks this page from calling it (CORS); run `memferry serve` and open the link that it prints.",
            "{service} 正在运行，但浏览器阻止了本页面调用它（CORS）；请运行 `memferry serve` 并打开它输出的链接。"
        )
    } else if page.starts_with("https:") && url.protocol() == "http:" && !is_loopback(&url.hostname()) {
        error!(
            Blocked,
            "The browser blocks an https page from calling {service}; run `memferry serve` and open the link that it prints.",
            "浏览器不允许 https 页面调用 {service}；请运行 `memferry serve` 并打开它输出的链接。"
        )
    } else {
        unreachable(&service)
    }
}

fn is_loopback(host: &str) -> bool {
    matches!(host, "localhost" | "127.0.0.1" | "[::1]")
}

fn unreachable(service: &str) -> Error {
    error!(
        Unreachable,
        "Nothing answers at {service}; check the address and that the service is running.",
        "{service} 没有响应；请检查地址，并确认服务正在运行。"
    )
}
