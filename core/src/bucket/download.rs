//! Reads one version of an object, several parts at once, carrying on from the same byte when the connection breaks.

use std::future::ready;
use std::iter::successors;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};

use super::client::{Call, Client, PART_BYTES, PARTS_IN_FLIGHT};
use super::location::Location;
use super::refusal::{self, Failure};
use crate::net::{Retry, Tries};
use crate::ports::{ByteStream, Input, Response};
use crate::{Result, error};

/// An object as it was when opened. Every read gives those bytes or fails.
#[derive(Clone)]
pub struct Object {
    client: Rc<Client>,
    location: Location,
    name: String,
    size: u64,
    /// The whole size, if the server ignores ranges.
    part_bytes: u64,
    pub(super) etag: String,
}

impl Object {
    /// Asks for the first byte rather than for `HEAD`, whose errors have no body to give their cause.
    pub(super) async fn open(client: &Rc<Client>, location: Location) -> Result<Self, Failure> {
        let call = Call { headers: vec![("range", "bytes=0-0".to_owned())], ..Call::new("GET", &location) };
        let mut part_bytes = PART_BYTES as u64;
        let (size, etag) = match client.stream(&call).await {
            Ok(response) => {
                let (_, size) = extent(&response).ok_or_else(|| client.header_missing())?;
                if response.status != 206 {
                    part_bytes = size.max(1);
                }
                (size, response.header("etag").ok_or_else(|| client.header_missing())?.to_owned())
            }
            // An empty object has no first byte.
            Err(failure) if failure.code == "InvalidRange" => (0, String::new()),
            Err(failure) => return Err(failure),
        };
        Ok(Self { client: client.clone(), name: location.to_string(), location, size, part_bytes, etag })
    }

    /// As a listing describes it, which saves a request.
    pub(super) fn listed(client: &Rc<Client>, location: Location, size: u64, etag: String) -> Self {
        let (name, part_bytes) = (location.to_string(), PART_BYTES as u64);
        Self { client: client.clone(), name, location, size, part_bytes, etag }
    }

    fn part_from(&self, offset: u64) -> ByteStream {
        let end = offset.saturating_add(self.part_bytes).min(self.size);
        let download = Download { object: self.clone(), offset, end, body: None };
        let chunks = stream::try_unfold(download, |mut download| async move {
            Ok(download.next().await?.map(|chunk| (chunk, download)))
        });
        chunks.boxed_local()
    }

    async fn request(&self, offset: u64, end: u64) -> Result<ByteStream> {
        let last = if end < self.size { (end - 1).to_string() } else { String::new() };
        let headers = vec![("range", format!("bytes={offset}-{last}")), ("if-match", self.etag.clone())];
        let response = match self.client.stream(&Call { headers, ..Call::new("GET", &self.location) }).await {
            Err(failure) if matches!(failure.code.as_str(), "NoSuchKey" | "InvalidRange") => {
                return Err(refusal::changed(&self.location));
            }
            outcome => outcome?,
        };
        // Not every server honours If-Match or Range.
        if response.header("etag") != Some(&self.etag) {
            return Err(refusal::changed(&self.location));
        }
        if extent(&response) != Some((offset, self.size)) {
            return Err(refusal::not_a_bucket(&self.location));
        }
        Ok(response.body)
    }
}

/// Where a reply starts, and the size of the whole object.
fn extent(response: &Response) -> Option<(u64, u64)> {
    if response.status != 206 {
        return Some((0, response.header("content-length")?.parse().ok()?));
    }
    let (range, size) = response.header("content-range")?.strip_prefix("bytes ")?.split_once('/')?;
    Some((range.split_once('-')?.0.parse().ok()?, size.parse().ok()?))
}

#[async_trait(?Send)]
impl Input for Object {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn tag(&self) -> Option<&str> {
        Some(&self.etag)
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        // The first part is streamed before any other is asked for, since some callers read only the start.
        let (object, size, part_bytes) = (self.clone(), self.size, self.part_bytes);
        let starts = successors(Some(offset), move |start| start.checked_add(part_bytes)).skip(1);
        let parts = stream::iter(starts.take_while(move |start| *start < size))
            .map(move |start| object.part_from(start).collect::<Vec<_>>())
            .buffered(PARTS_IN_FLIGHT);
        // The stream ends at its first error: a later part would hide the gap.
        let until_failure = |has_failed: &mut bool, chunk: Result<Bytes>| {
            ready((!std::mem::replace(has_failed, chunk.is_err())).then_some(chunk))
        };
        Ok(self
            .part_from(offset)
            .chain(parts.flat_map(stream::iter))
            .scan(false, until_failure)
            .boxed_local())
    }
}

struct Download {
    object: Object,
    offset: u64,
    end: u64,
    body: Option<ByteStream>,
}

impl Download {
    /// Only breaks with no byte between them count as retries, so a long download survives many.
    async fn next(&mut self) -> Result<Option<Bytes>> {
        let Object { client, name, size, .. } = &self.object;
        let mut tries = Tries::new(client.patience);
        while self.offset < self.end {
            let mut body = match self.body.take() {
                Some(body) => body,
                None => self.object.request(self.offset, self.end).await?,
            };
            if let Ok(Some(mut chunk)) = client.within(client.patience.timeout_ms, body.try_next()).await {
                chunk.truncate(usize::try_from(self.end - self.offset).unwrap_or(usize::MAX));
                self.offset += chunk.len() as u64;
                self.body = Some(body);
                return Ok(Some(chunk));
            }
            let Some(millis) = tries.next_wait(Retry::AfterBackOff, &*client.host.clock) else {
                let offset = self.offset;
                return Err(error!(
                    Unreachable,
                    "The download of {name} keeps breaking off at byte {offset} of {size}; check the network and run it again.",
                    "{name} 的下载总在第 {offset} 字节（共 {size} 字节）处中断；请检查网络后重新运行。"
                ));
            };
            client.host.clock.sleep(millis).await;
        }
        Ok(None)
    }
}
