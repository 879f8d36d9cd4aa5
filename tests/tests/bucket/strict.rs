//! An OBS bucket behind the HTTP port, with faults to order. It insists on what SeaweedFS lets pass: the
//! host, the region, a session token, signed headers and a body that matches its digest.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures::{StreamExt, stream};
use md5::{Digest, Md5};
use memferry_core::bucket::{Bucket, Credentials, Location, Settings};
use memferry_core::net::Patience;
use memferry_core::ports::{Clock, Host, Http, Request, Response};
use memferry_core::{Error, ErrorCode, Result, Text};
use tokio::time::sleep;
use url::Url;

use crate::MIB;

pub const KEYS: [&str; 3] = ["MARKERACCESS", "MARKERSECRET", "MARKERTOKEN"];
const HOST: &str = "backups.obs.cn-east-4.myhuaweicloud.com";

#[derive(Clone)]
pub enum Fault {
    Answer(u16, String),
    Fail(ErrorCode),
    Hang,
    /// The request is carried out.
    LoseReply,
    FlipABit,
    /// The body ends, with no error, after this many bytes.
    CutAfter(usize),
    StallAfter(usize),
    /// The server does not know this request header, or the browser hides this response header.
    Ignore(&'static str),
}

pub fn refusal(status: u16, code: &str) -> Fault {
    Fault::Answer(status, error_xml(code))
}

fn error_xml(code: &str) -> String {
    format!("<?xml version=\"1.0\"?>\n<Error><Code>{code}</Code><Message>No.</Message></Error>")
}

#[derive(Default)]
pub struct Cloud {
    /// By path, with their ETags.
    objects: RefCell<HashMap<String, (Bytes, String)>>,
    pub uploads: RefCell<HashMap<String, BTreeMap<u32, Bytes>>>,
    /// Each strikes the next request whose line in the log starts with its text.
    faults: RefCell<VecDeque<(&'static str, Fault)>>,
    /// `GET bytes=0-0`, `PUT partNumber=1&…`
    pub log: RefCell<Vec<String>>,
    pub is_multi_az: Cell<bool>,
    in_flight: Cell<u32>,
    pub most_in_flight: Cell<u32>,
}

impl Cloud {
    pub fn new() -> Rc<Self> {
        Rc::default()
    }

    pub fn bucket(self: &Rc<Self>, key: &str) -> Bucket {
        let settings = Settings { region: Some("cn-east-4".into()), endpoint: None };
        let location = Location::parse(&format!("obs://backups/{key}"), &settings).unwrap();
        let [access_key, secret_key, session_token] = KEYS.map(|key| key.to_owned().into());
        let host = Host { http: self.clone(), clock: self.clone() };
        let credentials = Credentials { access_key, secret_key, session_token };
        Bucket::new(host, location, credentials, Patience::default()).unwrap()
    }

    pub fn fault(&self, request: &'static str, times: usize, fault: Fault) {
        self.faults.borrow_mut().extend(vec![(request, fault); times]);
    }

    pub fn put(&self, key: &str, content: Bytes) {
        self.objects.borrow_mut().insert(format!("/{key}"), (content.clone(), etag(&content)));
    }

    pub fn get(&self, key: &str) -> Option<Bytes> {
        self.objects.borrow().get(&format!("/{key}")).map(|(content, _)| content.clone())
    }

    fn answer(&self, request: &Request, url: &Url) -> Result<Answer, (u16, &'static str)> {
        let query: HashMap<_, _> = url.query_pairs().into_owned().collect();
        let (mut objects, mut uploads) = (self.objects.borrow_mut(), self.uploads.borrow_mut());
        let (path, body) = (url.path().to_owned(), request.body.clone());
        if request.method == "PUT"
            && header(request, "content-md5") != Some(&BASE64_STANDARD.encode(Md5::digest(&body)))
        {
            return Err((400, "BadDigest"));
        }
        match (request.method, query.get("uploadId")) {
            ("HEAD", _) if self.is_multi_az.get() => {
                Ok((200, vec![("x-obs-az-redundancy", "3az".into())], body))
            }
            ("HEAD", _) => Ok((200, vec![], body)),
            ("GET", _) => ranged(request, objects.get(&path).ok_or((404, "NoSuchKey"))?),
            ("PUT", None) => {
                objects.insert(path, (body.clone(), etag(&body)));
                Ok((200, vec![("etag", etag(&body))], Bytes::new()))
            }
            ("POST", None) => {
                let id = format!("id+/= {}", self.log.borrow().len());
                uploads.insert(id.clone(), BTreeMap::new());
                Ok(receipt("InitiateMultipartUploadResult", "UploadId", &id))
            }
            ("PUT", Some(id)) => {
                let parts = uploads.get_mut(id).ok_or((404, "NoSuchUpload"))?;
                parts.insert(query["partNumber"].parse().unwrap(), body.clone());
                Ok((200, vec![("etag", etag(&body))], Bytes::new()))
            }
            ("POST", Some(id)) => {
                let joined = join(&uploads.remove(id).ok_or((404, "NoSuchUpload"))?, &body)?;
                let answer = receipt("CompleteMultipartUploadResult", "ETag", &joined.1);
                objects.insert(path, joined);
                Ok(answer)
            }
            ("DELETE", Some(id)) => {
                uploads.remove(id).map(|_| (204, vec![], body)).ok_or((404, "NoSuchUpload"))
            }
            _ => Err((405, "MethodNotAllowed")),
        }
    }
}

type Answer = (u16, Vec<(&'static str, String)>, Bytes);

fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn etag(content: &[u8]) -> String {
    format!("\"{}\"", hex(&Md5::digest(content)))
}

fn receipt(root: &str, field: &str, value: &str) -> Answer {
    let namespace = "http://s3.amazonaws.com/doc/2006-03-01/";
    (200, vec![], format!("  <{root} xmlns=\"{namespace}\"><{field}>{value}</{field}></{root}>").into())
}

fn ranged(request: &Request, (content, etag): &(Bytes, String)) -> Result<Answer, (u16, &'static str)> {
    if header(request, "if-match").is_some_and(|wanted| wanted != etag) {
        return Err((412, "PreconditionFailed"));
    }
    let size = content.len();
    let Some(range) = header(request, "range") else {
        return Ok((
            200,
            vec![("etag", etag.clone()), ("content-length", size.to_string())],
            content.clone(),
        ));
    };
    let (first, last) = range.trim_start_matches("bytes=").split_once('-').unwrap();
    let first = first.parse().ok().filter(|first| *first < size).ok_or((416, "InvalidRange"))?;
    let last = last.parse().unwrap_or(size - 1);
    let headers = vec![("etag", etag.clone()), ("content-range", format!("bytes {first}-{last}/{size}"))];
    Ok((206, headers, content.slice(first..=last)))
}

fn join(parts: &BTreeMap<u32, Bytes>, list: &[u8]) -> Result<(Bytes, String), (u16, &'static str)> {
    let entry = |(number, part): (&u32, &Bytes)| {
        format!("<Part><PartNumber>{number}</PartNumber><ETag>{}</ETag></Part>", etag(part))
    };
    if !String::from_utf8_lossy(list).contains(&parts.iter().map(entry).collect::<String>()) {
        return Err((400, "InvalidPart"));
    }
    if parts.values().rev().skip(1).any(|part| part.len() < 5 * MIB) {
        return Err((400, "EntityTooSmall"));
    }
    let digests: Vec<u8> = parts.values().flat_map(Md5::digest).collect();
    let etag = format!("\"{}-{}\"", hex(&Md5::digest(digests)), parts.len());
    Ok((parts.values().cloned().collect::<Vec<_>>().concat().into(), etag))
}

fn insist_on_the_rules(request: &Request, url: &Url) {
    assert_eq!((url.scheme(), url.host_str()), ("https", Some(HOST)));
    assert!(!request.url.contains("MARKER"), "a key is in {}", request.url);
    assert_eq!(header(request, "x-amz-security-token"), Some(KEYS[2]));
    let authorization = header(request, "authorization").unwrap();
    assert!(authorization.contains("=MARKERACCESS/20270115/cn-east-4/s3/aws4_request"), "{authorization}");
    let signed = authorization.split(", ").find_map(|part| part.strip_prefix("SignedHeaders=")).unwrap();
    for (name, value) in request.headers.iter().filter(|(name, _)| *name != "authorization") {
        assert!(signed.split(';').any(|signed| signed == *name), "{name} is not signed");
        assert!(
            !name.starts_with("x-amz-checksum") && !value.starts_with("STREAMING"),
            "OBS corrupts {name}"
        );
    }
}

#[async_trait(?Send)]
impl Http for Cloud {
    async fn send(&self, mut request: Request) -> Result<Response> {
        let url = Url::parse(&request.url).unwrap();
        insist_on_the_rules(&request, &url);
        let line = format!("{} {}", request.method, header(&request, "range").or(url.query()).unwrap_or(""));
        let due = self.faults.borrow().iter().position(|(start, _)| line.starts_with(start));
        let fault = due.and_then(|at| self.faults.borrow_mut().remove(at)).map(|(_, fault)| fault);
        self.log.borrow_mut().push(line);

        self.most_in_flight.set(self.most_in_flight.get().max(self.in_flight.get() + 1));
        self.in_flight.update(|count| count + 1);
        sleep(Duration::from_millis(50)).await;
        self.in_flight.update(|count| count - 1);

        let failure = |code| Err(Error::new(code, Text::default()));
        match &fault {
            Some(Fault::Fail(code)) => return failure(*code),
            Some(Fault::Hang) => std::future::pending().await,
            Some(Fault::FlipABit) => {
                request.body = [&[request.body[0] ^ 1], &request.body[1..]].concat().into()
            }
            Some(Fault::Ignore(name)) => request.headers.retain(|(key, _)| key != name),
            _ => {}
        }
        let (status, mut headers, mut body) = match &fault {
            Some(Fault::Answer(status, body)) => (*status, vec![], body.clone().into()),
            _ => self
                .answer(&request, &url)
                .unwrap_or_else(|(status, code)| (status, vec![], error_xml(code).into())),
        };
        match &fault {
            Some(Fault::LoseReply) => return failure(ErrorCode::Unreachable),
            Some(Fault::CutAfter(bytes) | Fault::StallAfter(bytes)) => body.truncate(*bytes),
            Some(Fault::Ignore(name)) => headers.retain(|(key, _)| key != name),
            _ => {}
        }
        let chunks: Vec<_> = body.chunks(4096).map(|chunk| Ok(body.slice_ref(chunk))).collect();
        let stall = stream::pending().take(usize::from(matches!(fault, Some(Fault::StallAfter(_)))));
        Ok(Response {
            status,
            headers: headers.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            body: stream::iter(chunks).chain(stall).boxed_local(),
        })
    }
}

/// The tests pause Tokio's clock, so waits take no time.
#[async_trait(?Send)]
impl Clock for Cloud {
    fn now(&self) -> i64 {
        1_800_000_000_000
    }

    async fn sleep(&self, millis: u64) {
        sleep(Duration::from_millis(millis)).await;
    }

    fn random(&self) -> u64 {
        0
    }
}
