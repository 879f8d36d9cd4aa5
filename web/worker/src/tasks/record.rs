//! What is stored of a task. It has no field that could hold a key.

use memferry_core::Text;
use memferry_core::bucket::{self, Settings};
use memferry_core::checkpoint::{Remembered, Task, TaskKind};
use memferry_core::conversation::Excluded;
use memferry_core::job::{JobSpec, SourceSpec, Target};
use memferry_core::monitor::Progress;
use memferry_core::source::Problems;
use memferry_core::stores::{Destination, Scope};
use memferry_core::sync::SessionCheck;
use memferry_web_protocol::{BucketAddress, HeldBackRow, Service, Span, UndoReport, Window};
use serde::{Deserialize, Serialize};

use crate::services::Services;

/// The part of a long list that the page is given.
pub(super) const LISTED: Span = Span { offset: 0, limit: 100 };

#[derive(Clone, Serialize, Deserialize)]
pub struct TaskRecord {
    /// As it was made. Once it has begun, the checkpoint has the truth.
    pub task: Task,
    /// Its exclusions are the ticks, for when it reads what is new. The task itself keeps what was chosen.
    pub spec: JobSpec,
    /// For the bucket that it reads or writes.
    pub bucket: Settings,
    /// Whether its source gave a cursor, and so can be asked for only what is new.
    pub has_cursor: bool,
    /// The services that the user gave a key for, and must again after a reload.
    pub keyed: Vec<Service>,
    pub paused: bool,
    /// Sessions to empty before it writes.
    pub replace: Vec<SessionCheck>,
    /// The names of the files that hold their old rows.
    pub backups: Vec<String>,
    /// Sessions that an undo of chosen conversations emptied, and of which memories stayed.
    #[serde(default)]
    pub emptied: Vec<String>,
    /// What could not be read of the traces. Later runs count it too, although they read only the conversations.
    #[serde(default)]
    pub unreadable: Problems,
    /// Likewise for what was unticked.
    #[serde(default)]
    pub excluded: Excluded,
    pub outcome: Outcome,
}

/// What the last run has to tell, besides the task's own record.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// Only of a run by memferry 0.1.0, whose tasks have no outcomes of their own.
    pub written: u64,
    pub already_there: u64,
    pub with_messages: bool,
    pub scopes: Window<(String, Scope)>,
    pub held_back: Window<HeldBackRow>,
    pub left_out: Window<HeldBackRow>,
    /// What the last verification since that run saw.
    pub remembered: Option<Remembered>,
    /// The last undo since that run.
    pub last_undo: Option<UndoReport>,
    pub notes: Vec<Text>,
    #[serde(default)]
    pub coverage: Vec<Text>,
    /// How far the writing has come. The checkpoint has that only once the run has ended.
    pub reached: Option<Progress>,
    /// Its last run was cut off and no other has followed, so the task's own counts are from before that run.
    pub is_uncounted: bool,
    /// How often it has been taken up after a closed tab since it last got any further.
    pub restarts: u32,
}

impl TaskRecord {
    /// Those that its target and its source need.
    pub fn all_services(&self) -> Vec<Service> {
        [self.target_service(), self.source_service()].into_iter().flatten().collect()
    }

    /// Those that running it calls. Traces are not read again, since it keeps their conversations.
    pub fn services(&self) -> Vec<Service> {
        let source = self.source_service().filter(|_| self.reads_from_service());
        self.target_service().into_iter().chain(source).collect()
    }

    /// Those of the `wanted` that had a key, and that the user has not been asked about since the page was opened.
    pub fn missing_keys(&self, mut wanted: Vec<Service>, services: &Services) -> Vec<Service> {
        wanted.retain(|service| self.keyed.contains(service) && !services.was_asked(service));
        wanted
    }

    /// Whether running it reads its source from a service.
    pub fn reads_from_service(&self) -> bool {
        self.task.kind != TaskKind::ImportTraces && self.source_service().is_some()
    }

    fn source_service(&self) -> Option<Service> {
        match &self.spec.source {
            SourceSpec::Sample => None,
            SourceSpec::Files(files) => self.bucket_service(files.paths.first()?),
            SourceSpec::Opik(opik) => Some(Service::Opik(opik.clone())),
            SourceSpec::Langfuse(spec) => Some(Service::Langfuse(spec.clone())),
            SourceSpec::Store(source) => store_service(&source.store),
        }
    }

    fn target_service(&self) -> Option<Service> {
        match self.spec.target.as_ref()? {
            Target::Store(store) => store_service(store),
            Target::File { folder, .. } | Target::Backup { folder, .. } => self.bucket_service(folder),
        }
    }

    fn bucket_service(&self, path: &str) -> Option<Service> {
        let address = BucketAddress { url: path.to_owned(), settings: self.bucket.clone() };
        bucket::is_url(path).then_some(Service::Bucket(address))
    }
}

fn store_service(store: &Destination) -> Option<Service> {
    (!store.is_local()).then(|| Service::MemoryCore(store.clone()))
}
