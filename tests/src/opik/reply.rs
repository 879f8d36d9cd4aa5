//! The forms that Opik's replies take.

use std::time::Duration;

use bytes::Bytes;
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
        &json!({ "page": number, "size": size, "total": total, "content": content, "sortable_by": sortable_by }),
    )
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
