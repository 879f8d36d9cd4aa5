//! What a job asks its host to open. The host adds the keys, so that they are never part of a job.

use std::any::Any;
use std::rc::Rc;

use async_trait::async_trait;

use super::spec::{LangfuseSpec, OpikSpec};
use crate::Result;
use crate::checkpoint::Checkpoint;
use crate::monitor::Monitor;
use crate::ports::{Clock, Folder, Input};
use crate::sources::langfuse;
use crate::sources::opik::Client;
use crate::stores::{Destination, Stores};

#[async_trait(?Send)]
pub trait Ports {
    fn clock(&self) -> Rc<dyn Clock>;

    /// The files at these paths. One that was named, and not found in a folder, has its path for its name.
    async fn files(&self, paths: &[String]) -> Result<Vec<Rc<dyn Input>>>;

    /// The file of this name in the same folder as `file`, if it is there and the host can look.
    async fn file_beside(&self, _file: &str, _name: &str) -> Result<Option<Rc<dyn Input>>> {
        Ok(None)
    }

    async fn folder(&self, path: &str) -> Result<Box<dyn Folder>>;

    async fn opik(&self, spec: &OpikSpec) -> Result<Client>;

    async fn langfuse(&self, spec: &LangfuseSpec) -> Result<langfuse::Client>;

    /// Sends nothing yet.
    async fn store(&self, at: &Destination) -> Result<Stores>;

    /// The store that a copy reads from, which may have a key of its own.
    async fn store_to_copy(&self, at: &Destination) -> Result<Stores> {
        self.store(at).await
    }

    /// Opens the checkpoint, once nothing else that this host can see stands in the way of such access.
    async fn checkpoint(&self, access: &Access, monitor: &Monitor) -> Result<OpenCheckpoint>;
}

/// What a job is about to do, for the host to keep other jobs out of its way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// The store that it changes.
    pub writes: Option<Destination>,
    /// The store that it needs to hold still.
    pub reads: Option<Destination>,
    /// Whether it adds to the checkpoint.
    pub records: bool,
}

impl Access {
    pub(super) fn excludes(&self, other: &Self) -> bool {
        let disturbs = |one: &Self, other: &Self| {
            one.writes.is_some() && (one.writes == other.writes || one.writes == other.reads)
        };
        disturbs(self, other) || disturbs(other, self)
    }
}

pub struct OpenCheckpoint {
    pub checkpoint: Checkpoint,
    /// Any locks. They are held until the job is dropped.
    pub locks: Box<dyn Any>,
}

impl From<Checkpoint> for OpenCheckpoint {
    fn from(checkpoint: Checkpoint) -> Self {
        Self { checkpoint, locks: Box::new(()) }
    }
}
