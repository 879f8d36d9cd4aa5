//! Writes an object in parts as its bytes come. Nothing has the object's name until all parts are joined.

use std::cell::RefCell;
use std::mem;
use std::rc::Rc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesOrdered;
use futures::{FutureExt, StreamExt};
use md5::{Digest, Md5};
use percent_encoding::utf8_percent_encode;

use super::client::{Call, Client, PART_BYTES, PARTS_IN_FLIGHT, xml_text};
use super::download::Object;
use super::location::{ESCAPED, Location};
use super::refusal;
use crate::ports::Output;
use crate::{Error, Result};

/// A multipart upload that the bucket knows of, and charges for until it is joined or aborted.
#[derive(Clone)]
struct Begun {
    file: Location,
    /// `uploadId=…`
    query: String,
}

/// Uploads that were dropped unfinished. Aborting takes a request, which `Drop` cannot wait for.
#[derive(Clone, Default)]
pub(super) struct Abandoned(Rc<RefCell<Vec<Begun>>>);

impl Abandoned {
    pub async fn abort_all(&self, client: &Client) {
        // Each stays listed until it is done, since this too may be dropped halfway.
        let first = || self.0.borrow().first().cloned();
        while let Some(Begun { file, query }) = first() {
            // One try: the user is waiting to hear of the failure that led here, and parts are invisible.
            client.send(&Call { query: format!("?{query}"), ..Call::new("DELETE", &file) }).await.ok();
            self.0.borrow_mut().retain(|other| other.query != query || other.file != file);
        }
    }
}

pub(super) struct Upload {
    client: Rc<Client>,
    file: Location,
    abandoned: Abandoned,
    begun: Option<Begun>,
    part: Vec<u8>,
    part_digest: Md5,
    /// Over the digests of the parts, which is how a bucket makes the joined object's ETag.
    whole_digest: Md5,
    sending: FuturesOrdered<LocalBoxFuture<'static, Result<String>>>,
    etags: Vec<String>,
    /// Kept so that an upload with a hole in it can never be finished.
    failure: Option<Error>,
}

impl Upload {
    pub fn new(client: Rc<Client>, file: Location, abandoned: Abandoned) -> Self {
        Self {
            client,
            file,
            abandoned,
            begun: None,
            part: Vec::new(),
            part_digest: Md5::new(),
            whole_digest: Md5::new(),
            sending: FuturesOrdered::new(),
            etags: Vec::new(),
            failure: None,
        }
    }

    async fn append(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            if self.part.len() == PART_BYTES {
                self.send_part().await?;
                self.part.reserve_exact(PART_BYTES);
            }
            let (piece, rest) = bytes.split_at(bytes.len().min(PART_BYTES - self.part.len()));
            self.part_digest.update(piece);
            self.part.extend_from_slice(piece);
            bytes = rest;
            // Nothing else drives the parts in flight.
            while let Some(Some(etag)) = self.sending.next().now_or_never() {
                self.etags.push(etag?);
            }
        }
        Ok(())
    }

    async fn send_part(&mut self) -> Result<()> {
        let Begun { file, query } = self.begin().await?;
        self.wait_until_sending(PARTS_IN_FLIGHT - 1).await?;
        let query = format!("?partNumber={}&{query}", self.etags.len() + self.sending.len() + 1);
        let (client, (body, digest)) = (self.client.clone(), self.take_part());
        self.sending.push_back(Box::pin(async move {
            // Without a type, SeaweedFS inflates again each part that it has just compressed.
            let headers = vec![digest, ("content-type", "application/octet-stream".to_owned())];
            let call = Call { query, headers, body, ..Call::new("PUT", &file) };
            client.exchange(&call).await?.etag.ok_or_else(|| client.header_missing())
        }));
        Ok(())
    }

    /// The bytes gathered so far, and the header by which the bucket checks them.
    fn take_part(&mut self) -> (Bytes, (&'static str, String)) {
        let digest = self.part_digest.finalize_reset();
        self.whole_digest.update(digest);
        (mem::take(&mut self.part).into(), ("content-md5", BASE64_STANDARD.encode(digest)))
    }

    async fn wait_until_sending(&mut self, most: usize) -> Result<()> {
        while self.sending.len() > most {
            self.etags.extend(self.sending.next().await.transpose()?);
        }
        Ok(())
    }

    async fn begin(&mut self) -> Result<Begun> {
        if let Some(begun) = &self.begun {
            return Ok(begun.clone());
        }
        let call = Call { query: "?uploads".to_owned(), ..Call::new("POST", &self.file) };
        let id =
            xml_text(&self.client.exchange(&call).await?.body, "InitiateMultipartUploadResult", "UploadId")
                .ok_or_else(|| refusal::not_a_bucket(&self.file))?;
        let query = format!("uploadId={}", utf8_percent_encode(&id, ESCAPED));
        Ok(self.begun.insert(Begun { file: self.file.clone(), query }).clone())
    }

    async fn put_whole(&mut self) -> Result<()> {
        let (body, digest) = self.take_part();
        let call = Call { headers: vec![digest], body, ..Call::new("PUT", &self.file) };
        // Without an ETag, the 200 came from something that stored nothing.
        self.client.exchange(&call).await?.etag.map(drop).ok_or_else(|| self.client.header_missing())
    }

    async fn join_parts(&mut self) -> Result<()> {
        self.send_part().await?;
        self.wait_until_sending(0).await?;
        let Begun { file, query } = self.begin().await?;
        let call = Call {
            query: format!("?{query}"),
            headers: vec![("content-type", "application/xml".to_owned())],
            body: list_of_parts(&self.etags).into(),
            ..Call::new("POST", &file)
        };
        let joined = self.client.exchange(&call).await.map_err(Error::from).and_then(|reply| {
            xml_text(&reply.body, "CompleteMultipartUploadResult", "ETag")
                .ok_or_else(|| refusal::not_a_bucket(&file))
        });
        // If the first answer was lost, the retry is told that there is no such upload.
        if joined.is_err() && !self.is_stored().await {
            return joined.map(drop);
        }
        self.begun = None;
        Ok(())
    }

    async fn is_stored(&self) -> bool {
        let digest = hex::encode(self.whole_digest.clone().finalize());
        let etag = format!("{digest}-{}", self.etags.len());
        let object = Object::open(&self.client, self.file.clone()).await;
        object.is_ok_and(|object| object.etag.trim_matches('"') == etag)
    }

    async fn abort_unless(&mut self, outcome: Result<()>) -> Result<()> {
        if let Err(error) = &outcome {
            self.failure = Some(error.clone());
            self.abandon();
            self.abandoned.abort_all(&self.client).await;
        }
        outcome
    }

    fn abandon(&mut self) {
        self.sending = FuturesOrdered::new();
        self.abandoned.0.borrow_mut().extend(self.begun.take());
    }
}

fn list_of_parts(etags: &[String]) -> String {
    let part = |(number, etag): (u32, &String)| {
        format!("<Part><PartNumber>{number}</PartNumber><ETag>{etag}</ETag></Part>")
    };
    let parts: String = (1..).zip(etags).map(part).collect();
    format!("<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>")
}

#[async_trait(?Send)]
impl Output for Upload {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let outcome = self.append(&bytes).await;
        self.abort_unless(outcome).await
    }

    async fn finish(mut self: Box<Self>) -> Result<String> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let outcome = if self.begun.is_some() { self.join_parts().await } else { self.put_whole().await };
        self.abort_unless(outcome).await?;
        Ok(self.file.to_string())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.abandon();
    }
}
