//! What the core's jobs open in a browser.

use std::cell::OnceCell;
use std::rc::Rc;

use async_trait::async_trait;
use memferry_core::bucket::{self, Bucket};
use memferry_core::job::{Access, Job, JobSpec, LangfuseSpec, OpenCheckpoint, OpikSpec, Ports};
use memferry_core::monitor::Monitor;
use memferry_core::ports::{Clock, Folder, Input};
use memferry_core::sources::langfuse;
use memferry_core::sources::opik::Client;
use memferry_core::stores::{Destination, Stores, memory_core};
use memferry_core::{Error, Result, error};
use memferry_web_ports::{BlobInput, Timers};
use memferry_web_protocol::BucketAddress;
use web_sys::Blob;

use crate::files::Downloads;
use crate::replay::Replay;
use crate::services::Services;
use crate::storage::Storage;

/// The first two are the worker's, and the rest belong to one job.
#[derive(Clone)]
pub struct BrowserPorts {
    pub services: Rc<Services>,
    /// Previewing works without it.
    pub storage: Result<Rc<Storage>>,
    /// One for each path of the job's source, unless that is in a bucket.
    pub blobs: Vec<Blob>,
    pub bucket: bucket::Settings,
    /// For a preview, which may be read again with other options, and connects only once.
    pub replay: Option<Replay>,
    pub opik: Rc<OnceCell<Client>>,
    /// The folder with no name.
    pub downloads: Downloads,
}

impl BrowserPorts {
    pub fn new(services: Services, storage: Result<Storage>) -> Self {
        Self {
            services: Rc::new(services),
            storage: storage.map(Rc::new),
            blobs: Vec::new(),
            bucket: bucket::Settings::default(),
            replay: None,
            opik: Rc::default(),
            downloads: Downloads::default(),
        }
    }

    pub fn job(&self, spec: &JobSpec, monitor: &Monitor) -> Job {
        Job::new(spec.clone(), Rc::new(self.clone()), monitor.clone())
    }

    pub fn storage(&self) -> Result<&Storage> {
        self.storage.as_deref().map_err(Clone::clone)
    }

    fn bucket_at(&self, url: &str) -> Result<Bucket> {
        self.services.bucket(&BucketAddress { url: url.to_owned(), settings: self.bucket.clone() })
    }
}

#[async_trait(?Send)]
impl Ports for BrowserPorts {
    fn clock(&self) -> Rc<dyn Clock> {
        Rc::new(Timers)
    }

    async fn files(&self, paths: &[String]) -> Result<Vec<Rc<dyn Input>>> {
        match paths {
            [url] if bucket::is_url(url) => self.bucket_at(url)?.open_all().await,
            _ if paths.len() != self.blobs.len() => Err(not_kept()),
            _ => {
                let open = |(path, blob): (&String, &Blob)| Rc::new(BlobInput::new(blob.clone(), path)) as _;
                Ok(paths.iter().zip(&self.blobs).map(open).collect())
            }
        }
    }

    async fn file_beside(&self, file: &str, name: &str) -> Result<Option<Rc<dyn Input>>> {
        if !bucket::is_url(file) {
            return Ok(None);
        }
        Ok(self.bucket_at(file)?.open_sibling(name).await?.map(|object| Rc::new(object) as _))
    }

    async fn folder(&self, path: &str) -> Result<Box<dyn Folder>> {
        Ok(if path.is_empty() { Box::new(self.downloads.clone()) } else { Box::new(self.bucket_at(path)?) })
    }

    async fn opik(&self, spec: &OpikSpec) -> Result<Client> {
        let Some(replay) = &self.replay else { return self.services.opik(spec, self.services.host()).await };
        if let Some(client) = self.opik.get() {
            return Ok(client.clone());
        }
        let client = self.services.opik(spec, replay.host()).await?;
        Ok(self.opik.get_or_init(|| client).clone())
    }

    async fn langfuse(&self, spec: &LangfuseSpec) -> Result<langfuse::Client> {
        self.services
            .langfuse(spec, self.replay.as_ref().map_or_else(|| self.services.host(), Replay::host))
            .await
    }

    async fn store(&self, at: &Destination) -> Result<Stores> {
        match at.is_local() {
            true => self.storage()?.stores().await,
            false => self.services.memory_core(at).map(memory_core::stores),
        }
    }

    /// It waits for nothing, so that a preview can plan while tasks run. Whoever writes takes the storage's lock and a
    /// turn in the queue before making the job, and tells the page meanwhile what it is waiting for.
    async fn checkpoint(&self, _: &Access, _: &Monitor) -> Result<OpenCheckpoint> {
        self.storage()?.checkpoint().await.map(Into::into)
    }
}

pub fn not_kept() -> Error {
    error!(
        NotFound,
        "This browser has no copy of what the task read; open the source and import it again, which writes only what is missing.",
        "此浏览器没有保存该任务读取的内容；请重新打开数据源并再次导入，只会写入缺少的部分。"
    )
}
