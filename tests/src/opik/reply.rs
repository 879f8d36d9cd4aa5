//! The forms that Opik's replies take.

use std::io::Write;
use std::time::Duration;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures::{StreamExt, stream};
use memferry_core::ports::{ByteStream, Response};
use serde_json::{Value, json};

pub fn of(status: u16, content_type: &str, body: ByteStream) -> Response {
    Response { status, headers: vec![("content-type".into(), content_type.into())], body }
}

pub fn whole(status: u16, content_type: &str, body: impl Into<Bytes>) -> Response {
    of(status, content_type, stream::iter([Ok(body.into())]).boxed_local())
}

pub fn empty() -> Response {
    Response { status: 204, headers: Vec::new(), body: stream::empty().boxed_local() }
}

pub fn json(status: u16, body: &Value) -> Response {
    whole(status, "application/json", body.to_string())
}

pub fn error(status: u16, message: &str) -> Response {
    json(status, &json!({ "code": status, "message": message }))
}

pub fn html(status: u16) -> Response {
    whole(status, "text/html", "<!doctype html>\n<html><body><div id=\"root\"></div></body></html>\n")
}

pub fn page(number: usize, total: usize, content: &[Value], sortable_by: &[&str]) -> Response {
    let size = content.len();
    json(
        200,
        &json!({ "page": number, "size": size, "total": total, "content": content, "sortableBy": sortable_by }),
    )
}

/// Each chunk is flushed, so a stream that is cut off still gives what came before.
pub fn gzipped(Response { status, mut headers, body }: Response) -> Response {
    headers.push(("content-encoding".into(), "gzip".into()));
    let encoder = Some(GzEncoder::new(Vec::new(), Compression::fast()));
    let chunks = stream::unfold((body, encoder), async |(mut body, encoder)| {
        let mut encoder = encoder?;
        Some(match body.next().await {
            Some(Ok(chunk)) => {
                encoder.write_all(&chunk).and_then(|()| encoder.flush()).expect("room in memory");
                (Ok(Bytes::from(std::mem::take(encoder.get_mut()))), (body, Some(encoder)))
            }
            Some(Err(error)) => (Err(error), (body, None)),
            None => (Ok(encoder.finish().expect("room in memory").into()), (body, None)),
        })
    });
    Response { status, headers, body: chunks.boxed_local() }
}

/// Each line comes in two chunks, cut with no regard for characters.
pub fn lines(lines: Vec<Bytes>, delay_ms: u64) -> ByteStream {
    let paced = stream::iter(lines).then(move |line| async move {
        if delay_ms > 0 {
            tokio::time::sleep(Duration::from_millis(delay_ms)).await;
        }
        stream::iter([Ok(line.slice(..line.len() / 2)), Ok(line.slice(line.len() / 2..))])
    });
    paced.flatten().boxed_local()
}
