//! A bucket named `backups` on loopback, whose requests go wrong to order.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use memferry_core::ports::{Http, Request, Response};
use memferry_tests::serve::Server;
use sha2::{Digest, Sha256};

use crate::support::Sandbox;

pub type Objects = BTreeMap<String, Bytes>;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Refuse,
    LoseReply,
    /// This request and all later ones fail, which leaves what a kill would.
    Outage,
}

#[derive(Default)]
pub struct State {
    pub objects: Objects,
    /// Multipart uploads, by name. They can be begun and aborted, and their parts never get a reply.
    pub uploads: BTreeSet<String>,
    pub requests: Vec<String>,
    /// Strikes the request of this number, counted from 0.
    pub fault: Option<(usize, Fault)>,
    pub may_only_write: bool,
}

#[derive(Clone, Default)]
pub struct Bucket(Arc<Mutex<State>>);

impl Bucket {
    pub fn serve_to(&self, sandbox: &Sandbox) -> Server {
        let bucket = self.clone();
        let server = Server::start(|| Rc::new(bucket));
        sandbox.set("AWS_ENDPOINT_URL", &server.url);
        sandbox.set("AWS_ACCESS_KEY_ID", "access");
        sandbox.set("AWS_SECRET_ACCESS_KEY", "secret");
        server
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }
}

impl State {
    fn answer(&mut self, request: Request) -> Option<Response> {
        let target = request.url.split_once("/backups/").unwrap().1;
        let (name, query) = target.split_once('?').unwrap_or((target, ""));
        let number = self.requests.len();
        self.requests.push(format!("{} {target}", request.method));
        let fault = self
            .fault
            .filter(|(at, fault)| *at == number || (*at < number && matches!(fault, Fault::Outage)));
        if let Some((_, Fault::Refuse | Fault::Outage)) = fault {
            return Some(refusal(500, "InternalError"));
        }
        let states_length = request.headers.iter().any(|(name, _)| *name == "content-length");
        let response = match (request.method, query) {
            ("PUT" | "POST", _) if !states_length => refusal(411, "MissingContentLength"),
            ("GET" | "DELETE", "") if self.may_only_write => refusal(403, "AccessDenied"),
            ("GET", _) => {
                self.objects.get(name).map_or(refusal(404, "NoSuchKey"), |body| reply(200, body.clone()))
            }
            ("PUT", "") => {
                self.objects.insert(name.to_owned(), request.body);
                reply(200, "")
            }
            ("POST", "uploads" | "uploads=") => {
                self.uploads.insert(name.to_owned());
                reply(
                    200,
                    "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>",
                )
            }
            ("DELETE", "") => {
                self.objects.remove(name);
                reply(200, "")
            }
            ("DELETE", _) => {
                self.uploads.remove(name);
                reply(200, "")
            }
            _ => return None,
        };
        Some(if fault.is_some() { refusal(504, "GatewayTimeout") } else { response })
    }
}

fn refusal(status: u16, code: &str) -> Response {
    reply(status, format!("<Error><Code>{code}</Code></Error>"))
}

fn reply(status: u16, body: impl Into<Bytes>) -> Response {
    let body = body.into();
    let headers = vec![
        ("etag".into(), hex::encode(Sha256::digest(&body))),
        ("content-length".into(), body.len().to_string()),
    ];
    Response { status, headers, body: stream::iter([Ok(body)]).boxed_local() }
}

#[async_trait(?Send)]
impl Http for Bucket {
    async fn send(&self, request: Request) -> memferry_core::Result<Response> {
        let response = self.state().answer(request);
        match response {
            Some(response) => Ok(response),
            None => std::future::pending().await,
        }
    }
}
