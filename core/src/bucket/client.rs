//! Sends one signed call, and again while that may help.

use std::cell::Cell;

use bytes::Bytes;
use roxmltree::Document;

use super::credentials::Credentials;
use super::location::Location;
use super::refusal::{self, Failure, Refusal};
use super::sign;
use crate::net::{self, Patience, Retry};
use crate::ports::{Host, Request, Response};
use crate::{Error, ErrorCode, error};

/// For uploads and downloads. Above every cloud's minimum; their 10,000 parts then hold 78 GiB.
pub(super) const PART_BYTES: usize = 8 << 20;
pub(super) const PARTS_IN_FLIGHT: usize = 4;

const LONGEST_REPLY: usize = 1 << 20;

/// A request gets a millisecond on top of the time-out for this many bytes of body: 32 KB/s a part.
const SLOWEST_BYTES_PER_MS: u64 = 32;

#[derive(Clone)]
pub(super) struct Client {
    pub host: Host,
    pub location: Location,
    pub patience: Patience,
    /// Of the page that makes the calls; empty outside a browser.
    pub origin: String,
    credentials: Credentials,
    has_answered: Cell<bool>,
}

pub(super) struct Call<'a> {
    pub method: &'static str,
    pub target: &'a Location,
    /// Empty, or escaped and starting with `?`.
    pub query: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
}

impl<'a> Call<'a> {
    pub fn new(method: &'static str, target: &'a Location) -> Self {
        Self { method, target, query: String::new(), headers: Vec::new(), body: Bytes::new() }
    }
}

/// A short answer, read whole.
pub(super) struct Reply {
    pub etag: Option<String>,
    pub body: String,
}

impl Client {
    pub fn new(host: Host, location: Location, credentials: Credentials, patience: Patience) -> Self {
        Self { host, location, patience, origin: String::new(), credentials, has_answered: Cell::new(false) }
    }

    /// For a call whose answer is data.
    pub async fn stream(&self, call: &Call<'_>) -> Result<Response, Failure> {
        self.with_retries(async || self.send(call).await).await
    }

    /// For a call whose answer is a receipt, which can tell of an error under status 200.
    pub async fn exchange(&self, call: &Call<'_>) -> Result<Reply, Failure> {
        self.with_retries(async || {
            let response = self.send(call).await?;
            let etag = response.header("etag").map(str::to_owned);
            let (status, body) = (response.status, self.text(response).await?);
            if xml_text(&body, "Error", "Code").is_some() {
                return Err(self.explain(call, status, None, &body));
            }
            Ok(Reply { etag, body })
        })
        .await
    }

    /// Sends once. Anything but a 2xx is a failure.
    pub async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        let request = Request {
            method: call.method,
            url: call.target.http_url() + &call.query,
            headers: call.headers.clone(),
            body: call.body.clone(),
        };
        let request = sign::sign(request, &self.credentials, self.location.region(), self.host.clock.now())
            .ok_or_else(|| refusal::not_a_bucket(&self.location))?;
        let millis = self.patience.timeout_ms.saturating_add(call.body.len() as u64 / SLOWEST_BYTES_PER_MS);
        let response =
            self.within(millis, self.host.http.send(request)).await.map_err(|error| self.no_answer(error))?;
        self.has_answered.set(true);
        if (200..300).contains(&response.status) {
            return Ok(response);
        }
        let (status, region) = (response.status, response.header("x-amz-bucket-region").map(str::to_owned));
        let body = self.text(response).await.unwrap_or_default();
        Err(self.explain(call, status, region, &body))
    }

    pub async fn within<T>(
        &self,
        millis: u64,
        work: impl Future<Output = crate::Result<T>>,
    ) -> crate::Result<T> {
        net::within(&*self.host.clock, millis, &self.location.endpoint.bucket_url, work).await
    }

    /// For a reply without a header that every bucket sends: in a page, the CORS rule hides it.
    pub fn header_missing(&self) -> Error {
        if self.origin.is_empty() {
            refusal::not_a_bucket(&self.location)
        } else {
            refusal::blocked(&self.location, &self.origin)
        }
    }

    async fn with_retries<T>(&self, attempt: impl AsyncFn() -> Result<T, Failure>) -> Result<T, Failure> {
        let classify =
            |failure: &Failure| if failure.is_temporary { Retry::AfterBackOff } else { Retry::Never };
        net::retry(&*self.host.clock, self.patience, attempt, classify).await
    }

    async fn text(&self, response: Response) -> Result<String, Failure> {
        let body = net::read_body(response.body, LONGEST_REPLY, &self.location.endpoint.bucket_url);
        // A cloud may take minutes to join the parts, and sends spaces meanwhile.
        let millis = if response.status == 200 { self.patience.max_wait_ms } else { 0 };
        let body = self.within(millis.max(self.patience.timeout_ms), body).await;
        Ok(String::from_utf8_lossy(&body.map_err(|error| self.no_answer(error))?).into_owned())
    }

    fn no_answer(&self, error: Error) -> Failure {
        let address = &self.location.endpoint.bucket_url;
        match error.code {
            // A browser cannot tell a dropped connection from a refusal, so once the rule has let one call
            // through, the next is worth another try.
            ErrorCode::Blocked => {
                Failure::new(refusal::blocked(&self.location, &self.origin), self.has_answered.get())
            }
            ErrorCode::Unreachable => {
                let error = error!(
                    Unreachable,
                    "{address} cannot be reached; check the bucket's region or endpoint, and the network.",
                    "无法连接 {address}；请检查存储桶的区域或终端节点，以及网络。"
                );
                Failure::new(error, true)
            }
            code => Failure::new(error, matches!(code, ErrorCode::Proxy | ErrorCode::Timeout)),
        }
    }

    fn explain(&self, call: &Call<'_>, status: u16, region: Option<String>, body: &str) -> Failure {
        let clean = |text: String| -> String {
            self.credentials.redact(&text).chars().filter(|c| !c.is_control()).take(200).collect()
        };
        let field = |name| xml_text(body, "Error", name);
        let refusal = Refusal {
            status,
            code: field("Code").map(clean).unwrap_or_default(),
            message: field("Message").map(clean).unwrap_or_default(),
            region: region.or_else(|| field("Region")).map(clean),
        };
        refusal.explain(call.method, call.target)
    }
}

/// The text of the element `child` in a document whose top element is `root`.
pub(super) fn xml_text(xml: &str, root: &str, child: &str) -> Option<String> {
    let document = Document::parse(xml.trim_start()).ok()?;
    let top = Some(document.root_element()).filter(|top| top.tag_name().name() == root)?;
    Some(top.children().find(|node| node.tag_name().name() == child)?.text()?.to_owned())
}
