//! A host for a watch: it opens the checkpoint anew as another process would, and counts what each cycle costs.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use async_trait::async_trait;
use memferry_core::job::{
    Access, Cycle, FileSpec, Job, JobSpec, LangfuseSpec, OpenCheckpoint, OpikSpec, Ports, SourceSpec, Target,
};
use memferry_core::monitor::Monitor;
use memferry_core::ports::{ByteStream, Clock, Folder, Host, Http, Input, Request, Response};
use memferry_core::source::BytesInput;
use memferry_core::sources::langfuse;
use memferry_core::sources::opik::{Client, Settings};
use memferry_core::stores::memory_core::{self, MemoryCore};
use memferry_core::stores::{Destination, Profile, Store, Stores};
use memferry_core::sync::People;
use memferry_core::time::{self, Millis};
use memferry_core::{Result, error};
use memferry_tests::opik::Opik;
use serde_json::{Value, json};

use crate::world::World;

pub const INTERVAL_MS: u64 = 300_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub source_requests: usize,
    pub file_reads: usize,
    pub store_requests: usize,
    pub checkpoint_opens: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Source,
    Store,
}

pub struct Watched {
    pub world: World,
    pub opik: Opik,
    pub spec: RefCell<JobSpec>,
    pub down: Rc<Cell<Option<Service>>>,
    /// Since it was last taken.
    pub cost: Rc<Cell<Cost>>,
    files: RefCell<BTreeMap<String, Rc<File>>>,
    lock: Rc<()>,
    turns: RefCell<Vec<(String, String)>>,
}

impl Watched {
    pub fn of_files() -> Rc<Self> {
        Self::new(SourceSpec::Files(FileSpec { paths: vec!["logs".into()], ..FileSpec::default() }))
    }

    pub fn of_opik() -> Rc<Self> {
        let url = "http://opik.test/default/projects".into();
        let watched = Self::new(SourceSpec::Opik(OpikSpec { url, ..OpikSpec::default() }));
        watched.opik.add(json!({ "id": "p", "name": "Support" }));
        watched
    }

    fn new(source: SourceSpec) -> Rc<Self> {
        let world = World::new();
        let spec = JobSpec {
            source,
            target: Some(Target::Store(world.client().unwrap().destination())),
            people: People::EachTheirOwn { ids: None },
            profile: Profile::AgentPerPerson { template: None, agents: BTreeMap::new() },
            ..JobSpec::default()
        };
        let (opik, down, cost, files, lock, turns) = Default::default();
        Rc::new(Self { world, opik, spec: spec.into(), down, cost, files, lock, turns })
    }

    pub fn now(&self) -> Millis {
        self.world.clock.now()
    }

    /// A turn that is said now, and that the store is then expected to get.
    pub fn turn(&self, thread: &str, person: &str) -> Value {
        let (number, time) = (self.turns.borrow().len(), time::format(self.now() - 1000));
        let question = format!("Remember my fact {number}, from {thread}.");
        self.turns.borrow_mut().push((person.to_owned(), question.clone()));
        json!({
            "id": format!("01900000-0000-7000-8000-{number:012}"), "project_id": "p", "thread_id": thread,
            "start_time": time, "end_time": time, "metadata": { "user_id": person },
            "input": { "question": question }, "output": { "answer": format!("Noted {number}.") },
        })
    }

    /// Adds a turn to Opik, or else to this file.
    pub fn say(&self, file: &str, thread: &str, person: &str) {
        let turn = self.turn(thread, person);
        match self.spec.borrow().source {
            SourceSpec::Opik(_) => self.opik.add(turn),
            _ => self.append(file, &format!("{turn}\n")),
        }
    }

    pub fn append(&self, name: &str, more: &str) {
        let (name, mut files) = (format!("logs/{name}"), self.files.borrow_mut());
        let text = files.get(&name).map_or("", |file| &file.text).to_owned() + more;
        let file =
            File { name, text, changed_at: self.now(), was_read: false.into(), cost: self.cost.clone() };
        files.insert(file.name.clone(), Rc::new(file));
    }

    /// Since this was last asked.
    pub fn files_read(&self) -> Vec<String> {
        self.files
            .borrow()
            .values()
            .filter(|file| file.was_read.take())
            .map(|file| file.name.clone())
            .collect()
    }

    /// Each question that was said is stored once, for its person, and has its answer.
    #[track_caller]
    pub fn assert_in_step(&self) {
        let rows = self.world.gateway.rows();
        let questions = rows.iter().filter(|row| row.role == "user");
        let mut stored: Vec<_> = questions.map(|row| (row.user_id.clone(), row.content.clone())).collect();
        let mut said = self.turns.borrow().clone();
        stored.sort();
        said.sort();
        assert_eq!((stored, rows.len()), (said.clone(), 2 * said.len()));
    }

    pub fn is_locked(&self) -> bool {
        Rc::strong_count(&self.lock) > 1
    }

    pub fn job(self: &Rc<Self>, monitor: Monitor) -> Job {
        Job::new(self.spec.borrow().clone(), self.clone(), monitor)
    }

    /// Watches for so many cycles, and calls `after` between them.
    pub async fn watch(
        self: &Rc<Self>,
        interval_ms: u64,
        cycles: u64,
        mut after: impl FnMut(&Cycle),
    ) -> Result<()> {
        let monitor = self.world.monitor();
        let each = |cycle: &Cycle| {
            assert!(!self.is_locked());
            after(cycle);
            if cycle.number == cycles {
                monitor.cancel();
            }
            Ok(())
        };
        self.job(monitor.clone()).watch(interval_ms, each).await
    }

    /// The messages that each of so many cycles writes.
    pub async fn written(self: &Rc<Self>, cycles: u64, mut after: impl FnMut(&Cycle)) -> Vec<u64> {
        let mut written = Vec::new();
        let each = |cycle: &Cycle| {
            written.push(cycle.outcomes.written);
            after(cycle);
        };
        self.watch(INTERVAL_MS, cycles, each).await.unwrap();
        written
    }

    fn host(&self, service: Service, http: Rc<dyn Http>) -> Host {
        let line = Line { service, http, down: self.down.clone(), cost: self.cost.clone() };
        Host { http: Rc::new(line), clock: self.world.clock.clone() }
    }
}

fn spend(cost: &Cell<Cost>, item: impl FnOnce(&mut Cost) -> &mut usize) {
    let mut so_far = cost.get();
    *item(&mut so_far) += 1;
    cost.set(so_far);
}

#[async_trait(?Send)]
impl Ports for Watched {
    fn clock(&self) -> Rc<dyn Clock> {
        self.world.clock.clone()
    }

    async fn files(&self, _: &[String]) -> Result<Vec<Rc<dyn Input>>> {
        if self.down.get() == Some(Service::Source) {
            return Err(error!(BadInput, "The folder is not mounted.", "文件夹未挂载。"));
        }
        Ok(self.files.borrow().values().map(|file| file.clone() as _).collect())
    }

    async fn folder(&self, _: &str) -> Result<Box<dyn Folder>> {
        unreachable!("a watch saves no file")
    }

    async fn opik(&self, spec: &OpikSpec) -> Result<Client> {
        let settings = Settings { url: spec.url.clone(), ..Settings::default() };
        Client::connect(self.host(Service::Source, Rc::new(self.opik.clone())), settings).await
    }

    async fn langfuse(&self, _: &LangfuseSpec) -> Result<langfuse::Client> {
        unreachable!("these watches read files or Opik")
    }

    async fn store(&self, _: &Destination) -> Result<Stores> {
        let World { gateway, connection, options, .. } = &self.world;
        MemoryCore::new(self.host(Service::Store, Rc::new(gateway.clone())), connection, options.patience)
            .map(memory_core::stores)
    }

    async fn checkpoint(&self, access: &Access, _: &Monitor) -> Result<OpenCheckpoint> {
        spend(&self.cost, |cost| &mut cost.checkpoint_opens);
        let locks = Box::new(access.writes.as_ref().map(|_| self.lock.clone()));
        Ok(OpenCheckpoint { checkpoint: self.world.open().await?.checkpoint, locks })
    }
}

struct Line {
    service: Service,
    http: Rc<dyn Http>,
    down: Rc<Cell<Option<Service>>>,
    cost: Rc<Cell<Cost>>,
}

#[async_trait(?Send)]
impl Http for Line {
    async fn send(&self, request: Request) -> Result<Response> {
        spend(&self.cost, |cost| match self.service {
            Service::Source => &mut cost.source_requests,
            Service::Store => &mut cost.store_requests,
        });
        if self.down.get() == Some(self.service) {
            return Err(error!(Unreachable, "Nothing answers.", "没有响应。"));
        }
        self.http.send(request).await
    }
}

struct File {
    name: String,
    text: String,
    changed_at: Millis,
    was_read: Cell<bool>,
    cost: Rc<Cell<Cost>>,
}

#[async_trait(?Send)]
impl Input for File {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        Some(self.text.len() as u64)
    }

    fn changed_at(&self) -> Option<Millis> {
        Some(self.changed_at)
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        spend(&self.cost, |cost| &mut cost.file_reads);
        self.was_read.set(true);
        BytesInput::new(&self.name, self.text.clone()).read_from(offset).await
    }
}
