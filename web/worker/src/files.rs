//! Files that the worker makes. They are `Blob`s, which the browser keeps outside wasm memory, on disk if large.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::ready;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use js_sys::{Array, Uint8Array};
use memferry_core::ports::{Folder, Output};
use memferry_core::{Result, error};
use memferry_web_ports::give_way;
use serde::Serialize;
use wasm_bindgen::UnwrapThrowExt;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

use crate::outbox;
use crate::storage::encode_into;

const PART_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct BlobWriter {
    parts: Array,
    pending: Vec<u8>,
}

impl BlobWriter {
    /// Says whether it made a part.
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        self.pending.extend_from_slice(bytes);
        self.spill(PART_BYTES)
    }

    fn spill(&mut self, at_least: usize) -> bool {
        let full = self.pending.len() >= at_least;
        if full {
            self.parts.push(&join(&Array::of1(&Uint8Array::from(&self.pending[..]))));
            self.pending.clear();
        }
        full
    }

    pub fn finish(mut self) -> Blob {
        self.spill(1);
        join(&self.parts)
    }
}

fn join(parts: &Array) -> Blob {
    Blob::new_with_blob_sequence(parts).expect_throw("the parts are bytes and blobs")
}

/// One JSON line for each item. Other requests are answered meanwhile.
pub async fn json_lines<T: Serialize>(items: impl Iterator<Item = T>) -> Blob {
    let mut writer = BlobWriter::default();
    for item in items {
        encode_into(&mut writer.pending, &item);
        writer.pending.push(b'\n');
        if writer.spill(PART_BYTES) {
            give_way().await;
        }
    }
    writer.finish()
}

/// A browser that had no room for a blob says so only when it is read.
async fn confirm(name: &str, blob: &Blob) -> Result<()> {
    let last_byte = blob.slice_with_f64((blob.size() - 1.0).max(0.0)).expect_throw("the offset is a number");
    JsFuture::from(last_byte.array_buffer()).await.map(drop).map_err(|_| {
        error!(
            Storage,
            "The browser has no room for {name}; free some disk space, or export to a bucket or with the command line.",
            "浏览器没有足够空间生成 {name}；请释放磁盘空间，或改为导出到存储桶、使用命令行。"
        )
    })
}

/// Is given a finished file before the user is.
pub type Recipient = Box<dyn FnOnce(Blob) -> LocalBoxFuture<'static, Result<()>>>;

pub fn download(name: &str, recipient: Recipient) -> Box<dyn Output> {
    Box::new(Download { name: name.to_owned(), writer: BlobWriter::default(), recipient })
}

pub async fn deliver(name: &str, blob: &Blob) -> Result<()> {
    confirm(name, blob).await.map(|()| outbox::download(name, blob))
}

/// The user's downloads. Clones share their list of finished files.
#[derive(Clone, Default)]
pub struct Downloads(Rc<RefCell<BTreeMap<String, Blob>>>);

impl Downloads {
    pub fn file(&self, name: &str) -> Box<dyn Output> {
        let (finished, own_name) = (self.0.clone(), name.to_owned());
        let keep = move |blob| {
            finished.borrow_mut().insert(own_name, blob);
            ready(Ok(())).boxed_local()
        };
        download(name, Box::new(keep))
    }

    pub fn clear(&self) {
        self.0.take();
    }

    pub fn finished(&self) -> BTreeMap<String, Blob> {
        self.0.borrow().clone()
    }
}

#[async_trait(?Send)]
impl Folder for Downloads {
    async fn create(&self, name: &str) -> Result<Box<dyn Output>> {
        Ok(self.file(name))
    }
}

struct Download {
    name: String,
    writer: BlobWriter,
    recipient: Recipient,
}

#[async_trait(?Send)]
impl Output for Download {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        if self.writer.push(&bytes) {
            give_way().await;
        }
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        let blob = self.writer.finish();
        confirm(&self.name, &blob).await?;
        (self.recipient)(blob.clone()).await?;
        outbox::download(&self.name, &blob);
        Ok(self.name)
    }
}
