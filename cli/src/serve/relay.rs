//! Forwards one call and streams its reply back.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{
    ACCEPT_ENCODING, AUTHORIZATION, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY,
};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use memferry_core::error;
use url::Url;

use super::Shared;
use super::guard::Refusal;
use super::routes::{Service, service_of};

/// Cookies are in neither list: Opik lets one override the key.
const REQUEST_HEADERS: [&str; 4] = ["accept", "content-type", "comet-workspace", "x-tdai-service-id"];
const REPLY_HEADERS: [&str; 4] = ["content-encoding", "content-type", "ratelimit-reset", "retry-after"];

pub async fn forward(
    State(shared): State<Arc<Shared>>,
    method: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Refusal> {
    let target = headers.get("x-memferry-target").and_then(|target| Url::parse(target.to_str().ok()?).ok());
    let Some((service, url)) = target.and_then(|url| Some((service_of(&method, &url)?, url))) else {
        let error = error!(
            WrongAddress,
            "The relay forwards only memferry's calls to Opik, Langfuse, Memory Core and an embeddings service; check the address.",
            "中继只转发 memferry 对 Opik、Langfuse、Memory Core 和向量服务的调用；请检查地址。"
        );
        return Err(Refusal(StatusCode::FORBIDDEN, error));
    };

    let typed_key =
        headers.get(AUTHORIZATION).filter(|key| !matches!(key.as_bytes().trim_ascii(), b"" | b"Bearer"));
    let own_key = shared.settings.key_for(service, &url).filter(|_| typed_key.is_none());
    let reply = shared.network.call(method, &url, |request| {
        let request = request.headers(only(&headers, &REQUEST_HEADERS)).body(body);
        // The browser inflates the reply.
        let takes_gzip = headers
            .get(ACCEPT_ENCODING)
            .is_some_and(|all| all.to_str().is_ok_and(|all| all.contains("gzip")));
        let request = if matches!(service, Service::Opik | Service::Langfuse) && takes_gzip {
            request.header(ACCEPT_ENCODING, "gzip")
        } else {
            request
        };
        match (own_key, headers.get(AUTHORIZATION)) {
            (Some(key), _) => request.header(AUTHORIZATION, key.header()),
            (None, Some(key)) => request.header(AUTHORIZATION, key),
            (None, None) => request,
        }
    });
    let reply = reply.await.map_err(|error| Refusal(StatusCode::BAD_GATEWAY, error))?;
    let (status, mut reply_headers) = (reply.status(), only(reply.headers(), &REPLY_HEADERS));
    let body = match own_key {
        // An error page may quote the request, and the page must not learn the environment's key.
        Some(_) if !status.is_success() && reply_headers.remove(CONTENT_ENCODING).is_some() => Body::empty(),
        Some(key) if !status.is_success() => {
            key.secret.redact(&reply.text().await.unwrap_or_default()).into()
        }
        _ => Body::from_stream(reply.bytes_stream()),
    };
    let inert = [(CACHE_CONTROL, "no-store"), (CONTENT_SECURITY_POLICY, "sandbox")];
    Ok((status, reply_headers, inert, body).into_response())
}

fn only(headers: &HeaderMap, names: &[&str]) -> HeaderMap {
    let wanted = headers.iter().filter(|(name, _)| names.contains(&name.as_str()));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}
