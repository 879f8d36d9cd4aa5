//! The client of Memory Core's Gateway.

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::reply::{self, Failure, Remedy};
use crate::net::{self, Patience, Retry};
use crate::ports::{Host, Request};
use crate::scope::Destination;
use crate::{ErrorCode, Result, Secret, address, error};

const SERVICE: &str = "Memory Core";
/// A full page of the longest messages is 5 MB.
const LONGEST_REPLY_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Connection {
    pub url: String,
    pub service_id: String,
    /// Empty where a relay adds it, or for a dry run.
    pub key: Secret,
}

impl Default for Connection {
    fn default() -> Self {
        Self { url: "http://127.0.0.1:8420".into(), service_id: String::new(), key: Secret::default() }
    }
}

#[derive(Clone)]
pub(super) struct Client {
    host: Host,
    address: String,
    service_id: String,
    key: Secret,
    user_key: Secret,
    patience: Patience,
}

impl Client {
    /// Checks the settings, and sends nothing.
    pub fn new(host: Host, connection: &Connection, patience: Patience) -> Result<Self> {
        let service_id = connection.service_id.trim().to_owned();
        let fits_header = |value: &str| value.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        if !fits_header(&service_id) || !fits_header(connection.key.expose()) {
            return Err(error!(
                Usage,
                "Memory Core's service id or key holds a character other than printable ASCII; copy it again.",
                "Memory Core 的服务 ID 或密钥含有可打印 ASCII 以外的字符；请重新复制。"
            ));
        }
        let address = base_address(&connection.url)?;
        Ok(Self {
            host,
            address,
            service_id,
            key: connection.key.clone(),
            user_key: Secret::default(),
            patience,
        })
    }

    pub fn with_user_key(self, user_key: Secret) -> Result<Self> {
        if !user_key.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(error!(
                Usage,
                "Memory Core's user key holds a character other than printable ASCII; copy it again.",
                "Memory Core 的用户密钥含有可打印 ASCII 以外的字符；请重新复制。"
            ));
        }
        Ok(Self { user_key, ..self })
    }

    pub fn has_user_key(&self) -> bool {
        !self.user_key.is_empty()
    }

    pub fn destination(&self) -> Destination {
        Destination { address: self.address.clone(), service_id: self.service_id.clone() }
    }

    /// Posts to a route such as `/v3/atomic/query` and returns the reply's `data`. It retries, so it is only for
    /// requests that are safe to repeat.
    pub async fn call<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        self.decode(&self.read(&self.post(route, body)).await?)
    }

    /// As [`Self::call`], for the routes that take a query string.
    pub async fn get<T: DeserializeOwned>(&self, route: &str, parameters: &[(&str, &str)]) -> Result<T> {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish();
        self.decode(&self.read(&self.request("GET", &format!("{route}?{query}"), Bytes::new())).await?)
    }

    /// Asks once, at a route whose reply has no envelope.
    pub async fn get_bare<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        let (.., body) = self.exchange(&self.request("GET", route, Bytes::new())).await?;
        self.decode(&String::from_utf8_lossy(&body))
    }

    pub fn decode<T: DeserializeOwned>(&self, data: &str) -> Result<T> {
        crate::json::from_str_lenient(data).map_err(|_| reply::not_memory_core(&self.address))
    }

    async fn read(&self, request: &Request) -> Result<String> {
        let classify = |failure: &Failure| match failure.remedy {
            Remedy::None => Retry::Never,
            Remedy::Wait(Some(millis)) => Retry::After(millis),
            Remedy::Wait(None) | Remedy::Look => Retry::AfterBackOff,
        };
        let attempt = async || self.attempt(request).await;
        net::retry(&*self.host.clock, self.patience, attempt, classify).await.map_err(|failure| failure.error)
    }

    /// Posts once, for a request that is not safe to repeat. Gives the reply's `data` as JSON text.
    pub async fn post_once(&self, route: &str, body: &impl Serialize) -> Result<String, Failure> {
        self.attempt(&self.post(route, body)).await
    }

    async fn attempt(&self, request: &Request) -> Result<String, Failure> {
        let (status, reset, body) = self.exchange(request).await.map_err(Failure::in_transit)?;
        reply::open(&self.address, &self.key, status, reset, &body)
    }

    /// Gives the status, the wait that the reply asks for, and the body.
    async fn exchange(&self, request: &Request) -> Result<(u16, Option<u64>, Vec<u8>)> {
        let exchange = async {
            let response = self.host.http.send(request.clone()).await?;
            let reset = reply::stated_reset(&response, self.host.clock.now());
            Ok((response.status, reset, net::read_body(response.body, LONGEST_REPLY_BYTES, SERVICE).await?))
        };
        net::within(&*self.host.clock, self.patience.timeout_ms, SERVICE, exchange).await
    }

    fn post(&self, route: &str, body: &impl Serialize) -> Request {
        let body = serde_json::to_vec(body).expect("request bodies have only text keys");
        self.request("POST", route, body.into())
    }

    fn request(&self, method: &'static str, route: &str, body: Bytes) -> Request {
        let mut headers = vec![
            ("accept", "application/json".to_owned()),
            ("content-type", "application/json".to_owned()),
            ("x-tdai-service-id", self.service_id.clone()),
        ];
        if !self.key.is_empty() {
            headers.push(("authorization", format!("Bearer {}", self.key.expose())));
        }
        if route.starts_with("/v3/meta/") {
            headers.push(("x-tdai-user-key", self.user_key.expose().to_owned()));
        }
        Request { method, url: format!("{}{route}", self.address), headers, body }
    }
}

/// The messages do not repeat the address, which may hold a key.
fn base_address(text: &str) -> Result<String> {
    let Some(url) = address::parse(text.trim()) else {
        return Err(error!(
            Usage,
            "Memory Core's address is not an http or https URL; write it like http://127.0.0.1:8420.",
            "Memory Core 的地址不是 http 或 https 网址；请按 http://127.0.0.1:8420 的格式填写。"
        ));
    };
    if !address::is_plain(&url) {
        return Err(error!(
            Usage,
            "Memory Core's address holds a password or parameters; remove them, and give the key as {StoreKey}.",
            "Memory Core 的地址含有密码或参数；请去掉它们，并通过 {StoreKey:#} 提供密钥。"
        ));
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// For routes that some deployments lack, and records that may not exist.
pub(super) fn unless_absent<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::WrongAddress) => Ok(None),
        other => other.map(Some),
    }
}
