//! All that the core needs from its host. Futures are not `Send`: a task runs on one thread, as in a worker.
//! Dropping a future abandons its work.

use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::LocalBoxStream;

use crate::time::Millis;
use crate::{Result, Text};

pub type ByteStream = LocalBoxStream<'static, Result<Bytes>>;

/// The network and the clock, which nearly every step needs together.
#[derive(Clone)]
pub struct Host {
    pub http: Rc<dyn Http>,
    pub clock: Rc<dyn Clock>,
}

#[derive(Clone)]
pub struct Request {
    pub method: &'static str,
    pub url: String,
    /// Names are in lower case.
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
}

pub struct Response {
    pub status: u16,
    /// Names are in lower case. A browser shows only those that the server exposes.
    pub headers: Vec<(String, String)>,
    pub body: ByteStream,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

#[async_trait(?Send)]
pub trait Http {
    /// Sends once, with no cookies, no redirects and no time-out of its own. Any status is `Ok`. An error
    /// does not mean that the server did nothing. An empty `POST` or `PUT` states its length of 0.
    async fn send(&self, request: Request) -> Result<Response>;
}

#[async_trait(?Send)]
pub trait Clock {
    fn now(&self) -> Millis;

    async fn sleep(&self, millis: u64);

    /// For jitter and ids, not for keys. It is here so that a simulation can replay a run.
    fn random(&self) -> u64;
}

/// A file, blob or bucket object that can be read more than once.
#[async_trait(?Send)]
pub trait Input {
    /// What to call it in a message.
    fn name(&self) -> &str;

    fn size(&self) -> Option<u64>;

    /// When it last changed, if the host can tell.
    fn changed_at(&self) -> Option<Millis> {
        None
    }

    /// A text that changes whenever its content does, such as an ETag.
    fn tag(&self) -> Option<&str> {
        None
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream>;
}

/// A file that does not exist under its name until `finish` succeeds. Dropping it earlier discards it.
#[async_trait(?Send)]
pub trait Output {
    async fn write(&mut self, bytes: Bytes) -> Result<()>;

    /// Returns the full path or URL, for the user.
    async fn finish(self: Box<Self>) -> Result<String>;
}

/// Somewhere to put files: a directory, a bucket prefix or the browser's downloads.
#[async_trait(?Send)]
pub trait Folder {
    async fn create(&self, name: &str) -> Result<Box<dyn Output>>;

    /// `None` only if no such file is there to be replaced. An error may mean that it is there and cannot be read.
    async fn open(&self, _name: &str) -> Result<Option<Rc<dyn Input>>> {
        Ok(None)
    }

    /// Only for memferry's own temporary files. One that is not there is no error.
    async fn remove(&self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// What the user should know about this place before files go there.
    async fn warning(&self) -> Option<Text> {
        None
    }

    /// Finishes discarding the outputs that were dropped, where that takes a request.
    async fn discard_unfinished(&self) {}
}

pub type EachEntry<'a> = dyn FnMut(&str) -> Result<()> + 'a;

/// The log behind checkpoints: a state file, or IndexedDB. The host keeps other processes and
/// tabs from writing to it while a task runs.
#[async_trait(?Send)]
pub trait Journal {
    /// Gives every entry to `each`, oldest first, so that they need not all be held. The last may be cut short.
    async fn read(&self, each: &mut EachEntry<'_>) -> Result<()>;

    /// Adds entries of one line each, in order. They outlive the process once this returns.
    async fn append(&self, entries: &[String]) -> Result<()>;

    /// Whether it has [`Self::replace`]. One that lacks it only ever grows.
    fn can_replace(&self) -> bool {
        false
    }

    /// Puts these in the place of all its entries. After a crash it holds either all the old or all the new ones.
    async fn replace(&self, _entries: &[String]) -> Result<()> {
        Ok(())
    }
}

/// One bit about a store that is kept apart from the journal, so that it outlives the journal's loss: whether a write
/// is in flight, or temporary rows are yet to be deleted. It only saves a repair, so it cannot fail.
pub trait Marker {
    fn is_set(&self) -> bool;

    fn set(&self, is_set: bool);
}
