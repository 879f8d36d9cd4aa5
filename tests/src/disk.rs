//! A folder of files in memory.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::ports::{Folder, Input, Output};
use memferry_core::source::BytesInput;
use memferry_core::{Result, error};
use serde_json::Value;

#[derive(Clone, Default)]
pub struct Disk {
    pub files: Rc<RefCell<BTreeMap<String, Vec<u8>>>>,
    /// A file that cannot be finished.
    pub broken: Option<&'static str>,
}

impl Disk {
    pub fn output(&self, name: &str) -> Box<dyn Output> {
        Box::new(Draft { disk: self.clone(), name: name.to_owned(), bytes: Vec::new() })
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.files.borrow()[name].clone()).unwrap()
    }

    pub fn records(&self, name: &str) -> Vec<Value> {
        self.text(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn edit(&self, name: &str, change: impl Fn(String) -> String) {
        let changed = change(self.text(name));
        self.files.borrow_mut().insert(name.to_owned(), changed.into());
    }

    pub fn inputs(&self) -> Vec<Rc<dyn Input>> {
        let input = |(name, bytes): (&String, &Vec<u8>)| {
            Rc::new(BytesInput::new(name, bytes.clone())) as Rc<dyn Input>
        };
        self.files.borrow().iter().map(input).collect()
    }
}

#[async_trait(?Send)]
impl Folder for Disk {
    async fn create(&self, name: &str) -> Result<Box<dyn Output>> {
        Ok(self.output(name))
    }
}

struct Draft {
    disk: Disk,
    name: String,
    bytes: Vec<u8>,
}

#[async_trait(?Send)]
impl Output for Draft {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.bytes.extend_from_slice(&bytes);
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        if self.disk.broken == Some(&self.name) {
            return Err(error!(Storage, "The disk is full.", "磁盘已满。"));
        }
        self.disk.files.borrow_mut().insert(self.name.clone(), self.bytes);
        Ok(self.name)
    }
}
