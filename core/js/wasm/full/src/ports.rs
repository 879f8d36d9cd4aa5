//! What a job may open: only what the caller gave, so a key never goes to another address than its own.

use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use js_sys::{Array, Function, Promise, Uint8Array};
use memferry_core::checkpoint::Checkpoint;
use memferry_core::job::{Access, LangfuseSpec, OpenCheckpoint, OpikSpec, Ports};
use memferry_core::monitor::Monitor;
use memferry_core::ports::{Clock, Folder, Input, Output};
use memferry_core::sources::langfuse;
use memferry_core::sources::opik::{Client, Settings};
use memferry_core::stores::memory_core::{self, Connection, MemoryCore};
use memferry_core::stores::{Destination, Stores, WriteOptions};
use memferry_core::{Error, Result, error};
use memferry_js::ports::{InputFile, Log, settled};
use memferry_web_ports::{BlobInput, host};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, File};

use crate::options::Memory;

pub struct PackagePorts {
    pub stores: Stores,
    pub log: Rc<Log>,
    pub opik: Settings,
    pub langfuse: langfuse::Settings,
    pub inputs: Vec<InputFile>,
    /// Gets each `File` that is finished.
    pub outputs: Array,
}

impl PackagePorts {
    /// Finds what is wrong with the address now, before a stream is used up.
    pub fn new(memory: &Memory, writing: &WriteOptions, log: Log) -> Result<Self> {
        let Memory { url, service_id, key, user_key } = memory;
        if url.is_empty() {
            return Err(error!(
                Usage,
                "Memory Core's address is missing; give memory.url.",
                "缺少 Memory Core 的地址；请指定 memory.url。"
            ));
        }
        let connection = Connection { url: url.clone(), service_id: service_id.clone(), key: key.clone() };
        let gateway = MemoryCore::new(host(), &connection, writing.patience)?;
        Ok(Self {
            stores: memory_core::stores(gateway.with_user_key(user_key.clone())?),
            log: Rc::new(log),
            opik: Settings::default(),
            langfuse: langfuse::Settings::default(),
            inputs: Vec::new(),
            outputs: Array::new(),
        })
    }
}

#[async_trait(?Send)]
impl Ports for PackagePorts {
    fn clock(&self) -> Rc<dyn Clock> {
        host().clock
    }

    async fn files(&self, _: &[String]) -> Result<Vec<Rc<dyn Input>>> {
        let open = |file: &InputFile| match file.blob().dyn_into() {
            Ok(blob) => Rc::new(BlobInput::new(blob, file.name())),
            Err(_) => file.clone().read_once(),
        };
        Ok(self.inputs.iter().map(open).collect())
    }

    async fn folder(&self, _: &str) -> Result<Box<dyn Folder>> {
        Ok(Box::new(FileList(self.outputs.clone())))
    }

    async fn opik(&self, _: &OpikSpec) -> Result<Client> {
        Client::connect(host(), self.opik.clone()).await
    }

    async fn langfuse(&self, _: &LangfuseSpec) -> Result<langfuse::Client> {
        langfuse::Client::connect(host(), self.langfuse.clone()).await
    }

    async fn store(&self, _: &Destination) -> Result<Stores> {
        Ok(self.stores.clone())
    }

    async fn checkpoint(&self, access: &Access, _: &Monitor) -> Result<OpenCheckpoint> {
        if *access != Access::default() {
            settled(self.log.lock()).await?;
        }
        Ok(Checkpoint::open(self.log.clone()).await?.into())
    }
}

struct FileList(Array);

#[async_trait(?Send)]
impl Folder for FileList {
    async fn create(&self, name: &str) -> Result<Box<dyn Output>> {
        Ok(Box::new(NewFile { name: name.to_owned(), parts: Array::new(), finished: self.0.clone() }))
    }
}

/// Its parts are blobs, which a browser can move to disk.
struct NewFile {
    name: String,
    parts: Array,
    finished: Array,
}

#[async_trait(?Send)]
impl Output for NewFile {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let part = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&bytes[..])));
        self.parts.push(&part.map_err(no_room)?.into());
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        self.finished.push(&File::new_with_blob_sequence(&self.parts, &self.name).map_err(no_room)?.into());
        Ok(self.name)
    }
}

/// A file that counts as written only once the caller's `save` has taken it.
pub struct HandedFile {
    file: Box<NewFile>,
    save: Function,
}

impl HandedFile {
    pub fn new(name: String, save: Function) -> Self {
        Self { file: Box::new(NewFile { name, parts: Array::new(), finished: Array::new() }), save }
    }
}

#[async_trait(?Send)]
impl Output for HandedFile {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.file.write(bytes).await
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        let finished = self.file.finished.clone();
        let name = self.file.finish().await?;
        let saved = self.save.apply(&JsValue::NULL, &finished);
        settled(saved.map_or_else(|thrown| Promise::reject(&thrown), Promise::from)).await?;
        Ok(name)
    }
}

fn no_room(_: JsValue) -> Error {
    error!(
        Storage,
        "There is no room to hold the export; export fewer users or a shorter time at once.",
        "没有足够的空间容纳导出内容；请每次导出更少的用户或更短的时间范围。"
    )
}
