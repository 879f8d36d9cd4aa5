use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::backup::Filter;
use memferry_core::checkpoint::{Checkpoint, Task};
use memferry_core::job::{
    FileSpec, Job, JobSpec, MemorySettings, SourceSpec, StoreSpec, Target, Undo, UndoSpec,
};
use memferry_core::monitor::Monitor;
use memferry_core::net::Patience;
use memferry_core::ports::{Clock, Host, Input};
use memferry_core::source::BytesInput;
use memferry_core::stores::local::{Block, BlockInfo, BlockPart, BlockStorage, LocalMemories};
use memferry_core::stores::memory_core::{self, Connection, MemoryCore};
use memferry_core::stores::{Profile, Scope, Stores, WriteOptions};
use memferry_core::sync::{Counts, People, RecordCounts, Report, UndoMemories, UndoPlan, Undone};
use memferry_core::{Result, error};
pub use memferry_tests::disk::Disk;
use memferry_tests::gateway::{Gateway, Settings};
use memferry_tests::ports::TestPorts;
use memferry_tests::simulated::{MemoryJournal, START, SimulatedClock};
use serde_json::{Value, json};

/// A store, and the ids that were given for it.
#[derive(Clone)]
pub struct Site(Stores, Scope);

#[derive(Clone)]
pub enum Source {
    Files(Vec<Rc<dyn Input>>),
    Store { site: Site, with_conversations: bool },
}

#[derive(Clone, Default)]
pub struct Options {
    pub filter: Filter,
    pub people: People,
    pub skip_existing: bool,
    pub again: bool,
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct Imported {
    pub task: Task,
    pub counts: RecordCounts,
}

pub struct Import {
    pub job: Job,
    checkpoint: Checkpoint,
}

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
        let gateway = Gateway::new(Settings { starts_at: Some(START), ..Settings::default() });
        Self { gateway, blocks: Rc::default(), checkpoint, clock, address }
    }

    pub async fn lose_checkpoint(&mut self) {
        self.checkpoint = empty_checkpoint().await;
    }

    fn stores_at(&self, address: &str) -> Stores {
        let host = Host { http: Rc::new(self.gateway.clone()), clock: self.clock.clone() };
        let connection = Connection { url: address.into(), ..self.gateway.connection() };
        memory_core::stores(MemoryCore::new(host, &connection, Patience::default()).unwrap())
    }

    /// Team `t`, agent `a`, and this user, who may be blank.
    pub fn memory_core(&self, user: &str) -> Site {
        let scope = Scope { team_id: "t".into(), agent_id: "a".into(), user_id: user.into(), task_id: None };
        Site(self.stores_at(self.address), scope)
    }

    pub fn local(&self) -> Site {
        let memories = Rc::new(LocalMemories(self.blocks.clone()));
        Site(Stores { memories, ..self.stores_at("http://local.test") }, Scope::default())
    }

    pub fn ports(&self) -> TestPorts {
        TestPorts::new(self.clock.clone(), self.checkpoint.clone())
            .with(self.local().0)
            .with(self.memory_core("").0)
    }

    pub fn job(&self, source: &Source, spec: JobSpec, mut ports: TestPorts) -> Job {
        let source = match source.clone() {
            Source::Files(files) => {
                let paths = files.iter().map(|file| file.name().to_owned()).collect();
                ports.files = files;
                SourceSpec::Files(FileSpec { paths, ..FileSpec::default() })
            }
            Source::Store { site: Site(stores, scope), with_conversations } => {
                let store = stores.conversations.destination();
                ports = ports.with(stores);
                SourceSpec::Store(StoreSpec { store, scope, with_conversations })
            }
        };
        Job::new(JobSpec { source, ..spec }, Rc::new(ports), Monitor::silent())
    }

    pub fn import(&self, source: &Source, Site(stores, scope): Site, options: Options) -> Import {
        let Options { filter, people, skip_existing, again, dry_run } = options;
        let spec = JobSpec {
            target: Some(Target::Store(stores.conversations.destination())),
            scope,
            people,
            profile: Profile::Shared,
            memories: MemorySettings { skip_existing, again, ..MemorySettings::default() },
            writing: WriteOptions { dry_run, ..WriteOptions::default() },
            ..JobSpec::default()
        };
        Import {
            job: self.job(source, spec.with_record_filter(filter), self.ports()),
            checkpoint: self.checkpoint.clone(),
        }
    }

    pub async fn undo(&self, task_id: &str) -> (UndoPlan, Undone) {
        let spec = UndoSpec { task: Some(task_id.into()), ..UndoSpec::default() };
        let undo = Undo::open(spec, &self.ports(), &Monitor::silent()).await.unwrap();
        let plan = undo.plan().await.unwrap();
        let undone = undo.run(&plan, UndoMemories::Remove).await.unwrap();
        (plan, undone)
    }

    pub async fn export(&self, site: Site, filter: Filter, disk: &Disk) -> Result<Report> {
        let spec = JobSpec { target: Some(Target::backup_at("b.jsonl")), ..JobSpec::default() };
        let disk = disk.clone();
        let ports = TestPorts { folder: Some(Rc::new(move || Box::new(disk.clone()))), ..self.ports() };
        let source = Source::Store { site, with_conversations: true };
        self.job(&source, spec.with_record_filter(filter), ports).run(async |_| Ok(())).await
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
    let report = import.job.run(async |_| Ok(())).await?;
    Ok(Imported {
        task: import.checkpoint.task(&report.task_id).unwrap_or_default(),
        counts: report.records.unwrap(),
    })
}

pub async fn verify(Import { job, .. }: &Import) -> Counts {
    job.verify(&job.read(None).await.unwrap()).await.unwrap().counts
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

pub fn all_of(disk: &Disk) -> Source {
    Source::Files(disk.inputs())
}

#[derive(Default)]
pub struct Blocks {
    blocks: RefCell<BTreeMap<(String, u32), Block>>,
    vectors: RefCell<BTreeMap<(String, u32), Vec<u8>>>,
    /// How many more blocks fit, if the storage is nearly full.
    pub room: Cell<Option<usize>>,
}

impl Blocks {
    fn get<T: Default>(&self, info: &BlockInfo, part: impl Fn(&Block) -> T) -> Result<T> {
        Ok(self.blocks.borrow().get(&(info.task.clone(), info.number)).map(part).unwrap_or_default())
    }
}

#[async_trait(?Send)]
impl BlockStorage for Blocks {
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

    async fn part(&self, info: &BlockInfo, part: BlockPart) -> Result<Vec<u8>> {
        self.get(info, |block| match part {
            BlockPart::Lines => block.lines.clone().into(),
            BlockPart::Index => block.index.clone(),
            BlockPart::Vectors => self.vectors.borrow()[&(info.task.clone(), info.number)].clone(),
        })
    }

    async fn update(&self, old: &BlockInfo, new: &BlockInfo, part: BlockPart, bytes: &[u8]) -> Result<bool> {
        let Some(mut block) = self.get(old, |block| (block.info == *old).then(|| block.clone()))? else {
            return Ok(false);
        };
        match part {
            BlockPart::Index => block.index = bytes.into(),
            _ => drop(self.vectors.borrow_mut().insert((old.task.clone(), old.number), bytes.into())),
        }
        self.put(Block { info: new.clone(), ..block }).await.map(|()| true)
    }

    async fn remove(&self, task: &str) -> Result<()> {
        self.blocks.borrow_mut().retain(|(owner, _), _| owner != task);
        Ok(())
    }
}
