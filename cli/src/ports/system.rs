//! Opens what a job asks for, with the keys in the environment.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use memferry_core::bucket::{self, Bucket};
use memferry_core::checkpoint::Checkpoint;
use memferry_core::job::{Access, LangfuseSpec, OpenCheckpoint, OpikSpec, Ports};
use memferry_core::monitor::Monitor;
use memferry_core::net::Patience;
use memferry_core::ports::{Clock, Folder, Host, Input};
use memferry_core::sources::{langfuse, opik};
use memferry_core::stores::memory_core::{self, Connection, MemoryCore};
use memferry_core::stores::{Destination, Stores};
use memferry_core::{Result, Secret, error, origin_of};

use super::clock::SystemClock;
use super::http::Network;
use super::input::{open_file, open_path};
use super::lock::lock_stores;
use super::marker::MarkerFile;
use super::output::Directory;
use super::state_file::StateFile;
use crate::environment::{DEFAULT_MEMORY_URL, key, key_for, langfuse_url_name, memory_key, variable};

/// The flags that say how to reach things, and so are no part of a job.
#[derive(Default)]
pub struct PortSettings {
    /// As they were typed. A job holds paths as text, which not every file name is.
    pub paths: Vec<PathBuf>,
    pub bucket: bucket::Settings,
    pub patience: Patience,
    pub state_file: PathBuf,
    /// These two override the store that a task names, so that an undo aimed at another is refused.
    pub memory_url: Option<String>,
    pub service_id: Option<String>,
    /// A dry run can go by the checkpoint alone.
    pub key_is_optional: bool,
    /// A watch waits for the first file.
    pub folders_may_be_empty: bool,
}

pub struct SystemPorts {
    host: Host,
    settings: PortSettings,
}

impl SystemPorts {
    pub fn new(settings: PortSettings) -> Self {
        Self { host: Host { http: Rc::new(Network::default()), clock: Rc::new(SystemClock) }, settings }
    }

    pub fn with_empty_folders(mut self) -> Self {
        self.settings.folders_may_be_empty = true;
        self
    }

    fn bucket(&self, url: &str) -> Result<Bucket> {
        let (location, credentials) = bucket::from_environment(url, self.settings.bucket.clone(), variable)?;
        Bucket::new(self.host.clone(), location, credentials, self.settings.patience)
    }

    fn gateway(&self, url: &str, service_id: &str, key: Secret, user_key: Secret) -> Result<Stores> {
        let connection = Connection { url: url.to_owned(), service_id: service_id.to_owned(), key };
        let gateway = MemoryCore::new(self.host.clone(), &connection, self.settings.patience)?;
        gateway.with_user_key(user_key).map(memory_core::stores)
    }

    fn path<'a>(&'a self, text: &'a str) -> &'a Path {
        let typed = self.settings.paths.iter().find(|path| path.to_string_lossy() == text);
        typed.map_or(Path::new(text), PathBuf::as_path)
    }
}

#[async_trait(?Send)]
impl Ports for SystemPorts {
    fn clock(&self) -> Rc<dyn Clock> {
        self.host.clock.clone()
    }

    async fn files(&self, paths: &[String]) -> Result<Vec<Rc<dyn Input>>> {
        let mut inputs: Vec<Rc<dyn Input>> = Vec::new();
        for path in paths {
            if bucket::is_url(path) {
                inputs.extend(self.bucket(path)?.open_all().await?);
            } else if path.starts_with("http://") || path.starts_with("https://") {
                return Err(error!(
                    Usage,
                    "A link is not a path; give an Opik link with --opik-url, or a Langfuse link with --langfuse-url.",
                    "链接不是路径；请用 --opik-url 提供 Opik 链接，或用 --langfuse-url 提供 Langfuse 链接。"
                ));
            } else {
                inputs.extend(open_path(self.path(path), self.settings.folders_may_be_empty)?);
            }
        }
        Ok(inputs)
    }

    async fn file_beside(&self, file: &str, name: &str) -> Result<Option<Rc<dyn Input>>> {
        if bucket::is_url(file) {
            return Ok(self.bucket(file)?.open_sibling(name).await?.map(|object| Rc::new(object) as _));
        }
        let path = self.path(file).with_file_name(name);
        path.is_file().then(|| open_file(&path)).transpose()
    }

    async fn folder(&self, path: &str) -> Result<Box<dyn Folder>> {
        Ok(if bucket::is_url(path) { Box::new(self.bucket(path)?) } else { Box::new(Directory(path.into())) })
    }

    async fn opik(&self, spec: &OpikSpec) -> Result<opik::Client> {
        let OpikSpec { url, workspace, auth_scheme, .. } = spec.clone();
        let origin_of = |link: &str| opik::Link::parse(link).ok().map(|link| link.origin);
        let api_key = key_for(&url, "OPIK_API_KEY", "OPIK_URL", origin_of)?;
        let settings =
            opik::Settings { url, workspace, api_key, auth_scheme, patience: self.settings.patience };
        opik::Client::connect(self.host.clone(), settings).await
    }

    async fn langfuse(&self, spec: &LangfuseSpec) -> Result<langfuse::Client> {
        let key = |name| key_for(&spec.url, name, langfuse_url_name(), langfuse::Link::origin_of);
        let settings = langfuse::Settings {
            url: spec.url.clone(),
            secret_key: key("LANGFUSE_SECRET_KEY")?,
            public_key: key("LANGFUSE_PUBLIC_KEY")?,
            patience: self.settings.patience,
        };
        langfuse::Client::connect(self.host.clone(), settings).await
    }

    async fn store(&self, at: &Destination) -> Result<Stores> {
        let PortSettings { memory_url, service_id, key_is_optional, .. } = &self.settings;
        if memory_key().is_none() && !key_is_optional {
            return Err(error!(
                Usage,
                "MEMORY_CORE_API_KEY is not set; set it to the Gateway's key, or to any text if the Gateway has none.",
                "未设置 MEMORY_CORE_API_KEY；请将它设为网关的密钥，网关未设密钥时可填任意文本。"
            ));
        }
        let url = memory_url.as_ref().unwrap_or(&at.address);
        let user_key = key_for(url, "MEMORY_CORE_USER_KEY", "MEMORY_CORE_URL", origin_of)?;
        self.gateway(url, service_id.as_ref().unwrap_or(&at.service_id), gateway_key(url)?, user_key)
    }

    async fn store_to_copy(&self, at: &Destination) -> Result<Stores> {
        // One Gateway's key is never sent to another.
        let gateway = |url| {
            self.gateway(url, "", Secret::default(), Secret::default())
                .map(|it| it.conversations.destination())
        };
        let destination = self.settings.memory_url.as_deref().unwrap_or(DEFAULT_MEMORY_URL);
        let is_same_gateway = gateway(&at.address)? == gateway(destination)?;
        let user_key = key("MEMORY_CORE_SOURCE_USER_KEY").unwrap_or_default();
        let key = match key("MEMORY_CORE_SOURCE_API_KEY") {
            Some(key) => key,
            None if is_same_gateway && memory_key().is_some() => gateway_key(&at.address)?,
            None => {
                return Err(error!(
                    Usage,
                    "MEMORY_CORE_SOURCE_API_KEY is not set; set it to the key of the Gateway at --source-url.",
                    "未设置 MEMORY_CORE_SOURCE_API_KEY；请将它设为 --source-url 所指网关的密钥。"
                ));
            }
        };
        self.gateway(&at.address, &at.service_id, key, user_key)
    }

    async fn checkpoint(&self, access: &Access, monitor: &Monitor) -> Result<OpenCheckpoint> {
        let path = &self.settings.state_file;
        if !access.records {
            // A job that only looks creates nothing, and waits for nobody.
            return Ok(Checkpoint::open(Rc::new(StateFile::for_reading(path))).await?.into());
        }
        // Stores are always locked before the state file, so that two processes cannot each wait for the other.
        let locks = lock_stores(access, monitor).await?;
        let journal = Rc::new(StateFile::for_writing(path, monitor).await?);
        let marker = access.writes.as_ref().map(|store| Rc::new(MarkerFile::of(store)) as _);
        Ok(OpenCheckpoint {
            checkpoint: Checkpoint::open_with(journal, marker).await?,
            locks: Box::new(locks),
        })
    }
}

fn gateway_key(url: &str) -> Result<Secret> {
    key_for(url, "MEMORY_CORE_API_KEY", "MEMORY_CORE_URL", origin_of)
}
