//! A host for tests: a job's ports over whatever the test has set up.

use std::collections::HashMap;
use std::rc::Rc;

use async_trait::async_trait;
use memferry_core::Result;
use memferry_core::checkpoint::Checkpoint;
use memferry_core::job::{Access, LangfuseSpec, OpenCheckpoint, OpikSpec, Ports};
use memferry_core::monitor::Monitor;
use memferry_core::net::Patience;
use memferry_core::ports::{Clock, Folder, Host, Http, Input};
use memferry_core::sources::langfuse;
use memferry_core::sources::opik::{Client, Settings};
use memferry_core::stores::{Destination, Stores};

/// One process, whose jobs share its checkpoint.
#[derive(Clone)]
pub struct TestPorts {
    pub clock: Rc<dyn Clock>,
    pub checkpoint: Checkpoint,
    /// By address.
    pub stores: HashMap<String, Stores>,
    /// Whatever paths a job names.
    pub files: Vec<Rc<dyn Input>>,
    pub folder: Option<Rc<dyn Fn() -> Box<dyn Folder>>>,
    pub opik: Option<(Rc<dyn Http>, Patience)>,
}

impl TestPorts {
    pub fn new(clock: Rc<dyn Clock>, checkpoint: Checkpoint) -> Self {
        Self { clock, checkpoint, stores: HashMap::new(), files: Vec::new(), folder: None, opik: None }
    }

    pub fn with(mut self, stores: Stores) -> Self {
        self.stores.insert(stores.conversations.destination().address, stores);
        self
    }
}

#[async_trait(?Send)]
impl Ports for TestPorts {
    fn clock(&self) -> Rc<dyn Clock> {
        self.clock.clone()
    }

    async fn files(&self, _: &[String]) -> Result<Vec<Rc<dyn Input>>> {
        Ok(self.files.clone())
    }

    async fn folder(&self, _: &str) -> Result<Box<dyn Folder>> {
        Ok(self.folder.as_ref().expect("the test has set up a folder")())
    }

    async fn opik(&self, spec: &OpikSpec) -> Result<Client> {
        let (http, patience) = self.opik.clone().expect("the test has set up an Opik");
        let settings = Settings { url: spec.url.clone(), patience, ..Settings::default() };
        Client::connect(Host { http, clock: self.clock.clone() }, settings).await
    }

    async fn langfuse(&self, _: &LangfuseSpec) -> Result<langfuse::Client> {
        unimplemented!("tests of Langfuse go through its source, or through a real host")
    }

    async fn store(&self, at: &Destination) -> Result<Stores> {
        Ok(self.stores[&at.address].clone())
    }

    async fn checkpoint(&self, _: &Access, _: &Monitor) -> Result<OpenCheckpoint> {
        Ok(self.checkpoint.clone().into())
    }
}
