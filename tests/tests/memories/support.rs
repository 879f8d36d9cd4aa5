use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::memory::{
    self, Block, BlockInfo, Export, Exported, Filter, Import, Imported, MemoryStore, Options, Site, Source,
};
use memferry_core::net::Patience;
use memferry_core::ports::{Clock, Folder, Host, Input, Output};
use memferry_core::source::BytesInput;
use memferry_core::stores::{Connection, MemoryCore, Scope};
use memferry_core::task::{Checkpoint, Monitor};
use memferry_core::transfer::{self, Counts, Transfer};
use memferry_core::{Result, error};
use memferry_tests::gateway::Gateway;
use memferry_tests::simulated::{MemoryJournal, SimulatedClock};
use serde_json::{Value, json};

/// One machine, with its checkpoint, a Gateway and a local store.
pub struct World {
    pub gateway: Gateway,
    pub blocks: Rc<Blocks>,
    pub checkpoint: Checkpoint,
    pub clock: Rc<dyn Clock>,
    address: &'static str,
}

impl World {
    pub async fn new() -> Self {
        Self::at("http://one.test").await
    }

    pub async fn at(address: &'static str) -> Self {
        let (checkpoint, clock) =
            (empty_checkpoint().await, Rc::new(SimulatedClock::new(address.len() as u64)));
        Self { gateway: Gateway::default(), blocks: Rc::default(), checkpoint, clock, address }
    }

    pub async fn lose_checkpoint(&mut self) {
        self.checkpoint = empty_checkpoint().await;
    }

    fn client(&self) -> MemoryCore {
        let host = Host { http: Rc::new(self.gateway.clone()), clock: self.clock.clone() };
        let connection = Connection { url: self.address.into(), ..self.gateway.connection() };
        MemoryCore::new(host, &connection, Patience::default()).unwrap()
    }

    /// Team `t`, agent `a`, and this user, who may be blank.
    pub fn memory_core(&self, user: &str) -> Site {
        let scope = Scope { team_id: "t".into(), agent_id: "a".into(), user_id: user.into(), task_id: None };
        Site::memory_core(self.client(), scope, &self.checkpoint)
    }

    pub fn local(&self) -> Site {
        Site::local(self.blocks.clone(), Rc::new(self.client()), Vec::new())
    }

    pub fn transfer(&self) -> Transfer {
        Transfer {
            store: Rc::new(self.client()),
            checkpoint: self.checkpoint.clone(),
            clock: self.clock.clone(),
            monitor: Monitor::silent(),
            options: transfer::Options::default(),
        }
    }

    pub fn import(&self, source: &Source, destination: Site, options: Options) -> Import {
        let Transfer { checkpoint, clock, monitor, options: writing, .. } = self.transfer();
        Import { source: source.clone(), destination, options, writing, checkpoint, clock, monitor }
    }

    pub async fn export(&self, site: Site, filter: Filter, disk: &Disk) -> Result<Exported> {
        let export = Export { site, filter, with_conversations: true, file_name: Some("b.jsonl".into()) };
        export.run(export.task(&*self.clock), disk, &self.checkpoint, &*self.clock, &Monitor::silent()).await
    }

    pub async fn backup(&self, site: Site) -> Disk {
        let disk = Disk::default();
        self.export(site, Filter::default(), &disk).await.unwrap();
        disk
    }

    /// The user and text of every row, sorted.
    pub fn rows(&self) -> Vec<(String, String)> {
        sorted(self.gateway.rows().into_iter().map(|row| (row.user_id, row.content)))
    }
}

async fn empty_checkpoint() -> Checkpoint {
    Checkpoint::open(Rc::new(MemoryJournal::default())).await.unwrap()
}

pub async fn run(import: &Import) -> Result<Imported> {
    let preview = memory::preview(&import.source, &import.options.filter, &import.monitor).await?;
    import.run(import.task(&preview), &preview).await
}

pub async fn verify(import: &Import) -> Counts {
    let preview = memory::preview(&import.source, &import.options.filter, &import.monitor).await.unwrap();
    import.verify(&preview).await.unwrap().counts
}

pub fn same(count: u64) -> Counts {
    Counts { same: count, ..Counts::default() }
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

pub fn fact(user: &str, content: &str) -> Value {
    json!({ "content": content, "strategy_type": "semantic", "actor_id": user })
}

/// Spread over three users. Every tenth has the same text.
pub fn facts(count: usize) -> Vec<Value> {
    let text = |at| if at % 10 == 0 { "Likes tea.".to_owned() } else { format!("Fact number {at}.") };
    (0..count).map(|at| fact(["ann", "bo", "cy"][at % 3], &text(at))).collect()
}

/// As [`World::rows`] gives them.
pub fn as_rows(records: &[Value]) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    sorted(records.iter().map(|record| (text(&record["actor_id"]), text(&record["content"]))))
}

pub fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn file(bytes: impl Into<Bytes>) -> Source {
    Source::Files(vec![Rc::new(BytesInput::new("m.jsonl", bytes.into()))])
}

#[derive(Default)]
pub struct Blocks {
    blocks: RefCell<BTreeMap<(String, u32), Block>>,
    /// How many more blocks fit, if the storage is nearly full.
    pub room: Cell<Option<usize>>,
}

impl Blocks {
    fn get<T: Default>(&self, info: &BlockInfo, part: impl Fn(&Block) -> T) -> Result<T> {
        Ok(self.blocks.borrow().get(&(info.task.clone(), info.number)).map(part).unwrap_or_default())
    }
}

#[async_trait(?Send)]
impl MemoryStore for Blocks {
    async fn put(&self, block: Block) -> Result<()> {
        if self.room.get() == Some(0) {
            return Err(error!(Storage, "The storage is full.", "存储空间已满。"));
        }
        self.room.set(self.room.get().map(|room| room - 1));
        self.blocks.borrow_mut().insert((block.info.task.clone(), block.info.number), block);
        Ok(())
    }

    async fn blocks(&self) -> Result<Vec<BlockInfo>> {
        Ok(self.blocks.borrow().values().rev().map(|block| block.info.clone()).collect())
    }

    async fn lines(&self, block: &BlockInfo) -> Result<String> {
        self.get(block, |block| block.lines.clone())
    }

    async fn index(&self, block: &BlockInfo) -> Result<Vec<u8>> {
        self.get(block, |block| block.index.clone())
    }

    async fn remove(&self, task: &str) -> Result<()> {
        self.blocks.borrow_mut().retain(|(owner, _), _| owner != task);
        Ok(())
    }
}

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

    /// All its files.
    pub fn source(&self) -> Source {
        let input = |(name, bytes): (&String, &Vec<u8>)| {
            Rc::new(BytesInput::new(name, bytes.clone())) as Rc<dyn Input>
        };
        Source::Files(self.files.borrow().iter().map(input).collect())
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
