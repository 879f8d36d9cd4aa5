//! The client of Memory Core's Gateway.

mod reply;
mod routes;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::reply::{Failure, Remedy};
pub use self::routes::{Generation, Reference};
use crate::address::Address;
use crate::net::{self, Patience};
use crate::ports::{Host, Request};
use crate::{Result, Secret, error};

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
pub struct MemoryCore {
    host: Host,
    address: String,
    service_id: String,
    key: Secret,
    patience: Patience,
}

impl MemoryCore {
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
        Ok(Self { host, address, service_id, key: connection.key.clone(), patience })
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

    fn decode<T: DeserializeOwned>(&self, data: &str) -> Result<T> {
        crate::json::from_str_lenient(data).map_err(|_| reply::not_memory_core(&self.address))
    }

    /// Sends until it succeeds or patience runs out.
    async fn read(&self, request: &Request) -> Result<String> {
        let clock = &*self.host.clock;
        let (mut retries, mut waited) = (0, 0);
        loop {
            let Failure { error, remedy } = match self.attempt(request).await {
                Ok(data) => return Ok(data),
                Err(failure) => failure,
            };
            match remedy {
                Remedy::Wait(Some(millis)) if waited + millis <= self.patience.max_wait_ms => {
                    waited += millis;
                    clock.sleep(millis).await;
                }
                Remedy::Wait(_) | Remedy::Look if retries < self.patience.retries => {
                    net::back_off(clock, retries).await;
                    retries += 1;
                }
                _ => return Err(error),
            }
        }
    }

    async fn attempt(&self, request: &Request) -> Result<String, Failure> {
        let exchange = async {
            let response = self.host.http.send(request.clone()).await?;
            let reset = reply::stated_reset(&response, self.host.clock.now());
            Ok((response.status, reset, net::read_body(response.body, LONGEST_REPLY_BYTES, SERVICE).await?))
        };
        match net::within(&*self.host.clock, self.patience.timeout_ms, SERVICE, exchange).await {
            Ok((status, reset, body)) => reply::open(self, status, reset, &body),
            Err(error) => Err(Failure::in_transit(error)),
        }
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
        Request { method, url: format!("{}{route}", self.address), headers, body }
    }
}

/// The messages do not repeat the address, which may hold a key.
fn base_address(text: &str) -> Result<String> {
    let Some(url) = Address::parse(text.trim()) else {
        return Err(error!(
            Usage,
            "Memory Core's address is not an http or https URL; write it like http://127.0.0.1:8420.",
            "Memory Core 的地址不是 http 或 https 网址；请按 http://127.0.0.1:8420 的格式填写。"
        ));
    };
    if !url.is_plain() {
        return Err(error!(
            Usage,
            "Memory Core's address holds a password or parameters; remove them, and give the key as MEMORY_CORE_API_KEY.",
            "Memory Core 的地址含有密码或参数；请去掉它们，并通过 MEMORY_CORE_API_KEY 提供密钥。"
        ));
    }
    Ok(url.href.trim_end_matches('/').to_owned())
}
