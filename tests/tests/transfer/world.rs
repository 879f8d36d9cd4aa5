//! A Gateway, a state file and a clock, and conversations to put through them.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use memferry_core::Result;
use memferry_core::checkpoint::Checkpoint;
use memferry_core::conversation::{Conversation, Message, Role, session_id};
use memferry_core::job::{self, Contents, Job, JobSpec, OpikSpec, SourceSpec, Target, Undo, UndoSpec};
use memferry_core::monitor::{Event, Monitor};
use memferry_core::ports::{ByteStream, Clock, Host, Input, Output};
use memferry_core::source::Place;
use memferry_core::sources::{Cursor, Intake, Source};
use memferry_core::stores::memory_core::{self, Connection, MemoryCore};
use memferry_core::stores::{Profile, Scope, Store, WriteOptions};
use memferry_core::sync::{People, Report, UndoMemories, UndoSelection, Undone, Verification};
use memferry_core::time::Millis;
use memferry_tests::gateway::{Gateway, Row, Settings};
use memferry_tests::ports::TestPorts;
use memferry_tests::simulated::{MemoryJournal, MemoryMarker, START, SimulatedClock};

pub const A_DAY_MS: Millis = 86_400_000;
pub const LAST_WEEK: Millis = START - 7 * A_DAY_MS;
pub const PAST_THE_IDLE_TIMER_MS: u64 = 700_000;

#[derive(Clone)]
pub struct World {
    pub gateway: Gateway,
    pub connection: Connection,
    pub journal: Rc<MemoryJournal>,
    pub marker: Rc<MemoryMarker>,
    pub clock: Rc<SimulatedClock>,
    pub events: Rc<RefCell<Vec<Event>>>,
    pub options: WriteOptions,
    pub scope: Scope,
    pub people: People,
    pub profile: Profile,
}

impl World {
    pub fn new() -> Self {
        Self::seeded(1)
    }

    pub fn seeded(seed: u64) -> Self {
        let api_key = Some("marker-key".into());
        let gateway = Gateway::new(Settings {
            api_key,
            model_ms: 300,
            latency_ms: 7,
            starts_at: Some(START),
            ..Settings::default()
        });
        Self {
            connection: gateway.connection(),
            gateway,
            journal: Rc::default(),
            marker: Rc::default(),
            clock: Rc::new(SimulatedClock::new(seed)),
            events: Rc::default(),
            options: WriteOptions::default(),
            scope: Scope::default(),
            people: People::Unsaid,
            profile: Profile::Unsaid,
        }
    }

    pub fn client(&self) -> Result<MemoryCore> {
        let host = Host { http: Rc::new(self.gateway.clone()), clock: self.clock.clone() };
        MemoryCore::new(host, &self.connection, self.options.patience)
    }

    /// What a new process would have.
    pub async fn open(&self) -> Result<TestPorts> {
        let checkpoint = Checkpoint::open_with(self.journal.clone(), Some(self.marker.clone())).await?;
        Ok(TestPorts::new(self.clock.clone(), checkpoint).with(memory_core::stores(self.client()?)))
    }

    pub fn monitor(&self) -> Monitor {
        let events = self.events.clone();
        Monitor::new(move |event| events.borrow_mut().push(event))
    }

    /// The job that imports all of Opik into the Gateway.
    pub fn job(&self, ports: &TestPorts, monitor: Monitor) -> Job {
        let spec = JobSpec {
            source: SourceSpec::Opik(OpikSpec {
                url: "http://opik.test/default/projects".into(),
                ..OpikSpec::default()
            }),
            target: Some(Target::Store(self.client().unwrap().destination())),
            scope: self.scope.clone(),
            people: self.people.clone(),
            profile: self.profile.clone(),
            writing: self.options.clone(),
            ..JobSpec::default()
        };
        Job::new(spec, Rc::new(ports.clone()), monitor)
    }

    pub async fn try_import(&self, conversations: &[&Conversation]) -> Result<Report> {
        import_with(&self.job(&self.open().await?, self.monitor()), "traces", conversations).await
    }

    pub async fn import(&self, conversations: &[&Conversation]) -> Report {
        self.try_import(conversations).await.unwrap()
    }

    pub async fn verify(&self, conversations: &[&Conversation]) -> Verification {
        let job = self.job(&self.open().await.unwrap(), self.monitor());
        job.verify(&contents("traces", conversations).await).await.unwrap()
    }

    pub async fn open_undo(&self, task_id: &str, selection: UndoSelection) -> Result<Undo> {
        let spec = UndoSpec { task: Some(task_id.into()), selection, writing: self.options.clone() };
        Undo::open(spec, &self.open().await?, &self.monitor()).await
    }

    pub async fn undo(&self, task_id: &str) -> Undone {
        let undo = self.open_undo(task_id, UndoSelection::default()).await.unwrap();
        undo.run(&undo.plan().await.unwrap(), UndoMemories::Remove).await.unwrap()
    }

    pub fn lose_checkpoint(&self) {
        self.journal.lines.take();
    }

    pub fn texts(&self) -> Vec<String> {
        self.gateway.rows().into_iter().map(|row| row.content).collect()
    }

    pub fn sessions(&self) -> Vec<String> {
        let mut ids: Vec<_> = self.gateway.rows().into_iter().map(|row| row.session_id).collect();
        ids.sort();
        ids.dedup();
        ids
    }

    pub fn unextracted(&self) -> usize {
        self.gateway.rows().iter().filter(|row| !row.extracted).count()
    }

    pub fn warned(&self, words: &str) -> bool {
        self.events
            .borrow()
            .iter()
            .any(|event| matches!(event, Event::Warning { message, .. } if message.en.contains(words)))
    }

    pub fn calls_to(&self, route: &str) -> usize {
        self.gateway.take_calls().iter().filter(|path| path.ends_with(route)).count()
    }

    /// The store holds this and nothing else, and all of it reaches the model in the end.
    pub async fn assert_holds(&self, conversation: &Conversation) {
        self.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
        assert_eq!(self.texts(), texts(conversation));
        assert_eq!(self.unextracted(), 0, "{:#?}", self.gateway.rows());
    }

    /// Stores a row as someone else would.
    pub fn insert(&self, session_id: &str, role: Role, content: &str, timestamp: Millis) -> String {
        let Scope { team_id, agent_id, user_id, .. } = self.scope.clone();
        self.gateway.insert(Row {
            service_id: self.connection.service_id.clone(),
            team_id,
            agent_id,
            user_id,
            session_id: session_id.into(),
            role: if role == Role::User { "user" } else { "assistant" }.into(),
            content: content.into(),
            timestamp,
            recorded_at: timestamp,
            extracted: true,
            ..Row::default()
        })
    }

    /// With no look at what is there, as the first release did for any other session than the conversation's own.
    pub fn store_as_it_is(&self, Conversation { session_id, messages, .. }: &Conversation) {
        messages.iter().for_each(|one| drop(self.insert(session_id, one.role, &one.content, one.timestamp)));
    }

    /// As the original importer does: every trace with all of its history, under the trace's own time.
    pub fn import_as_the_original(&self, conversation: &Conversation, turns: usize) {
        for trace in (1..=turns).map(|turn| &conversation.messages[..2 * turn]) {
            let (reply, input) = trace.split_last().unwrap();
            for (message, time) in input.iter().zip(input[input.len() - 1].timestamp..) {
                self.insert(&conversation.session_id, message.role, &message.content, time);
            }
            self.insert(&conversation.session_id, reply.role, &reply.content, reply.timestamp);
        }
    }
}

/// Imports these, in place of what the job would read.
pub async fn import_with(job: &Job, label: &str, conversations: &[&Conversation]) -> Result<Report> {
    let contents = contents(label, conversations).await;
    job.import(&contents, job.task(&contents).await?).await
}

pub async fn contents(label: &str, conversations: &[&Conversation]) -> Contents {
    let source = Rc::new(Given(label.into(), conversations.iter().copied().cloned().collect()));
    let traces =
        job::read_traces(source, &Default::default(), &Default::default(), &Monitor::silent(), None).await;
    Contents::Traces(Rc::new(traces.unwrap()))
}

struct Given(String, Vec<Conversation>);

#[async_trait(?Send)]
impl Source for Given {
    fn label(&self) -> String {
        self.0.clone()
    }

    fn namespace(&self) -> &str {
        "opik"
    }

    fn cursor_key(&self) -> Option<Vec<String>> {
        None
    }

    async fn read(&self, _: Option<&Cursor>, intake: &mut Intake<'_>) -> Result<Option<Cursor>> {
        self.1.iter().cloned().for_each(|conversation| intake.add_transcript(conversation));
        Ok(None)
    }

    async fn reread(&self, _: Place, _: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

/// A thread with a trace for each question. `roles` is spelt like `UAUAA`.
pub fn shaped(thread: &str, roles: &str) -> Conversation {
    let lines: Vec<_> =
        roles.chars().enumerate().map(|(index, role)| format!("{role}{index} in {thread}")).collect();
    build(thread, roles.chars().zip(lines.iter().map(String::as_str)))
}

pub fn turns(thread: &str, turns: usize) -> Conversation {
    shaped(thread, &"UA".repeat(turns))
}

/// A thread in which the user and the assistant take turns to say these.
pub fn saying(thread: &str, lines: &[&str]) -> Conversation {
    build(thread, "UA".chars().cycle().zip(lines.iter().copied()))
}

fn build<'a>(thread: &str, lines: impl Iterator<Item = (char, &'a str)>) -> Conversation {
    let mut conversation = Conversation {
        project_id: "p".into(),
        thread: Some(thread.into()),
        session_id: session_id("opik", "p", thread),
        ..Conversation::default()
    };
    for ((role, content), timestamp) in lines.zip((LAST_WEEK..).step_by(2000)) {
        let traces = &mut conversation.trace_ids;
        if role == 'U' || traces.is_empty() {
            traces.push(format!("{thread}-{}", traces.len()));
        }
        let role = if role == 'U' { Role::User } else { Role::Assistant };
        conversation.messages.push(Message {
            role,
            content: content.into(),
            timestamp,
            trace: traces.len() as u32 - 1,
        });
    }
    conversation
}

/// What a read of only some of its traces gives, if they do not resend history.
pub fn part(conversation: &Conversation, range: std::ops::Range<usize>) -> Conversation {
    Conversation { messages: conversation.messages[range].to_vec(), ..conversation.clone() }
}

/// What the trace of the question at `question` gives alone, if it resends the history from `start`.
pub fn resent(conversation: &Conversation, start: usize, question: usize) -> Conversation {
    let mut alone = part(conversation, start..question + 2);
    let asked = &conversation.messages[question];
    alone.trace_ids = vec![conversation.trace_ids[asked.trace as usize].clone()];
    alone.messages.iter_mut().for_each(|message| message.trace = 0);
    alone.messages[..=question - start]
        .iter_mut()
        .zip(asked.timestamp..)
        .for_each(|(message, time)| message.timestamp = time);
    alone
}

pub fn threadless(conversation: Conversation) -> Conversation {
    Conversation {
        thread: None,
        session_id: session_id("opik", "p", &conversation.trace_ids[0]),
        ..conversation
    }
}

/// As another form of export or another option names it.
pub fn renamed(conversation: &Conversation, project: &str, thread: &str) -> Conversation {
    let (session_id, thread) = (session_id("opik", project, thread), Some(thread.into()));
    Conversation { project_id: project.into(), thread, session_id, ..conversation.clone() }
}

pub fn days_later(conversation: &Conversation, days: Millis) -> Conversation {
    let mut later = conversation.clone();
    later.messages.iter_mut().for_each(|message| message.timestamp += days * A_DAY_MS);
    later
}

pub fn spoken_by(person: &str, conversation: Conversation) -> Conversation {
    Conversation { people: vec![person.into()], ..conversation }
}

pub fn texts(conversation: &Conversation) -> Vec<String> {
    conversation.messages.iter().map(|message| message.content.to_string()).collect()
}

#[derive(Clone, Default)]
pub struct File {
    pub bytes: Rc<RefCell<Vec<u8>>>,
    pub disk_is_full: bool,
}

#[async_trait(?Send)]
impl Input for File {
    fn name(&self) -> &str {
        "file"
    }

    fn size(&self) -> Option<u64> {
        None
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        Ok(stream::iter([Ok(self.bytes.borrow()[offset as usize..].to_vec().into())]).boxed_local())
    }
}

#[async_trait(?Send)]
impl Output for File {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.bytes.borrow_mut().extend(bytes);
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        if self.disk_is_full {
            Err(memferry_core::error!(Storage, "Full.", "已满。"))
        } else {
            Ok("file".into())
        }
    }
}
