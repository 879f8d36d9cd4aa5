//! Why a request got no answer from its server: a certificate, a proxy, or nothing listening.

use std::error::Error as StdError;
use std::io;
use std::iter::successors;

use memferry_core::{Error, error};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Response, StatusCode};
use rustls::CertificateError;
use url::Url;

/// `proxy` is the address of the one that the request went through, with no password in it.
pub fn explain(url: &Url, proxy: Option<&str>, failure: &reqwest::Error) -> Error {
    if failure.is_builder() {
        return error!(
            Usage,
            "A key, workspace or service id holds a character that a request cannot carry; copy it again.",
            "密钥、工作区或服务 ID 中含有请求无法携带的字符；请重新复制。"
        );
    }
    let (origin, cause) = (url.origin().ascii_serialization(), root_cause(failure));
    let tls = causes(failure).find_map(|cause| cause.downcast_ref()).filter(|_| failure.is_connect());
    match (tls, proxy) {
        // Which of the two handshakes failed is not told.
        (Some(tls), Some(proxy)) if proxy.starts_with("https:") => {
            tls_failure(&format!("{origin} / {proxy}"), tls)
        }
        (Some(tls), _) => tls_failure(&origin, tls),
        (None, Some(proxy)) if failure.is_connect() => proxy_failure(url, proxy, &cause),
        (None, _) => error!(
            Unreachable,
            "Cannot reach {origin} ({cause}); check that the server is running and the address is right.",
            "无法连接 {origin}（{cause}）；请确认服务正在运行且地址正确。"
        ),
    }
}

/// A plain HTTP request is not tunnelled, so the proxy's own error page arrives where the server's reply would.
/// The services write their errors in JSON or XML.
pub fn proxy_refusal(url: &Url, proxy: &str, reply: &Response) -> Option<Error> {
    let media_type = reply.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let is_data = media_type.is_some_and(|name| name.contains("json") || name.contains("/xml"));
    let is_from_proxy = reply.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED
        || (matches!(reply.status().as_u16(), 403 | 502..=504) && !is_data);
    (url.scheme() == "http" && proxy.starts_with("http") && is_from_proxy)
        .then(|| proxy_failure(url, proxy, &format!("HTTP {}", reply.status())))
}

/// The only part of a client that can fail to be built.
pub fn unreadable_authorities(failure: &reqwest::Error) -> Error {
    let cause = root_cause(failure);
    error!(
        Tls,
        "The trusted certificates cannot be loaded ({cause}); set SSL_CERT_FILE to a PEM file of certificate authorities.",
        "无法加载受信任的证书（{cause}）；请将 SSL_CERT_FILE 设为含有证书颁发机构证书的 PEM 文件。"
    )
}

fn tls_failure(server: &str, failure: &rustls::Error) -> Error {
    use CertificateError::*;
    match failure {
        rustls::Error::InvalidCertificate(UnknownIssuer) => error!(
            Tls,
            "The certificate of {server} is not from an authority that this machine trusts; if your organisation has its own, set SSL_CERT_FILE to a PEM file that holds it.",
            "{server} 的证书不是由本机信任的机构签发的；如果你的组织有自己的证书颁发机构，请将 SSL_CERT_FILE 设为含有其证书的 PEM 文件。"
        ),
        rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => error!(
            Tls,
            "The certificate of {server} is for another host name; use an address that the certificate names.",
            "{server} 的证书属于另一个主机名；请改用证书中列出的地址。"
        ),
        rustls::Error::InvalidCertificate(
            Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. },
        ) => error!(
            Tls,
            "The certificate of {server} has expired or is not valid yet; check this machine's clock, or have the certificate renewed.",
            "{server} 的证书已过期或尚未生效；请检查本机时间，或更新该证书。"
        ),
        // What `openssl req -x509` makes. The library has no variant for it.
        rustls::Error::InvalidCertificate(Other(cause)) if cause.to_string() == "CaUsedAsEndEntity" => {
            error!(
                Tls,
                "The certificate of {server} is self-signed and marked as an authority's, which a server may not use; make it again with basicConstraints=CA:FALSE, and set SSL_CERT_FILE to it.",
                "{server} 的证书是自签名的，且被标记为颁发机构证书，不能用于服务器；请以 basicConstraints=CA:FALSE 重新生成，并将 SSL_CERT_FILE 设为该证书。"
            )
        }
        rustls::Error::InvalidCertificate(cause) => error!(
            Tls,
            "The certificate of {server} is not accepted ({cause}); give the server one that an authority has signed, and set SSL_CERT_FILE to that authority's PEM file.",
            "{server} 的证书未被接受（{cause}）；请为服务器换用由证书颁发机构签发的证书，并将 SSL_CERT_FILE 设为该机构的 PEM 文件。"
        ),
        rustls::Error::InvalidMessage(_) => error!(
            Tls,
            "{server} does not answer in TLS; check the port, and whether the address should start with http://.",
            "{server} 的响应不是 TLS；请检查端口，以及地址是否应以 http:// 开头。"
        ),
        cause => error!(
            Tls,
            "No secure connection to {server} could be agreed ({cause}); it must offer TLS 1.2 or later, and ask for no client certificate.",
            "无法与 {server} 建立安全连接（{cause}）；它必须支持 TLS 1.2 或更高版本，且不要求客户端证书。"
        ),
    }
}

fn proxy_failure(url: &Url, proxy: &str, cause: &str) -> Error {
    let (origin, host) = (url.origin().ascii_serialization(), url.host_str().unwrap_or_default());
    let variable = if url.scheme() == "https" { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    error!(
        Proxy,
        "Cannot reach {origin} through the proxy {proxy} ({cause}); check the proxy's address and any password in {variable} or ALL_PROXY, or add {host} to NO_PROXY to go without it.",
        "无法通过代理 {proxy} 连接 {origin}（{cause}）；请检查 {variable} 或 ALL_PROXY 中的代理地址和密码，或将 {host} 加入 NO_PROXY 以绕过代理。"
    )
}

/// The outer layers only repeat the URL; the innermost one says what happened.
fn root_cause(failure: &reqwest::Error) -> String {
    causes(failure).last().map_or_else(|| "the connection failed".to_owned(), ToString::to_string)
}

fn causes(failure: &reqwest::Error) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    // An `io::Error` leaves the error that it wraps out of its sources.
    successors(failure.source(), |&cause| match cause.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => cause.source(),
    })
}
