//! Who may use the server: only the page that it served, opened from its link.

use std::io;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use memferry_core::{Error, error};
use subtle::ConstantTimeEq;

use super::Shared;

pub struct Token(String);

impl Token {
    pub fn new() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(Self(hex::encode(bytes)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The relay's own failure, marked so that the page does not take it for the service's.
pub struct Refusal(pub StatusCode, pub Error);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, [("x-memferry-relay-error", "1")], Json(self.1)).into_response()
    }
}

/// `Host` stops a site whose name was pointed at this machine; `Origin` stops any other site.
pub async fn require_own_origin(request: Request, next: Next) -> Result<Response, Refusal> {
    if !is_own_origin(request.headers()) {
        let error = error!(
            Blocked,
            "This server answers only its own page; open the link that `memferry serve` printed.",
            "此服务只响应它自己的页面；请打开 `memferry serve` 输出的链接。"
        );
        return Err(Refusal(StatusCode::FORBIDDEN, error));
    }
    Ok(next.run(request).await)
}

fn is_own_origin(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()) else {
        return false;
    };
    // Any port, since an SSH tunnel may show this server under another.
    matches!(host.host(), "127.0.0.1" | "localhost" | "[::1]")
        && headers.get(ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}

pub async fn require_token(
    State(shared): State<Arc<Shared>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let given = request.headers().get("x-memferry-token");
    if !given.is_some_and(|given| given.as_bytes().ct_eq(shared.token.0.as_bytes()).into()) {
        let error = error!(
            Blocked,
            "This page's link is out of date; open the one that `memferry serve` printed last.",
            "此页面的链接已失效；请打开 `memferry serve` 最近一次输出的链接。"
        );
        return Err(Refusal(StatusCode::FORBIDDEN, error));
    }
    Ok(next.run(request).await)
}
