//! Reads the task records that memferry 0.1.0 stored. The types here are that release's, and must not change.

use memferry_core::backup::Filter;
use memferry_core::checkpoint::{Outcomes, Task, TaskKind, TaskState};
use memferry_core::job::{FileSpec, JobSpec, SourceSpec, StoreSpec, Target};
use memferry_core::source::Problems;
use memferry_core::stores::{Destination, Profile, Scope};
use memferry_core::sync::{self, IdMap, SessionCheck};
use memferry_web_protocol::{BucketAddress, Service};
use serde::Deserialize;

use super::record::{Outcome, TaskRecord};

/// One of the release's takes today's form in storage when it is next saved.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum StoredRecord {
    Current(Box<TaskRecord>),
    Released(Box<ReleasedRecord>),
}

#[derive(Deserialize)]
pub struct ReleasedRecord {
    task: Task,
    order: ReleasedJob,
    keyed: Vec<Keyed>,
    paused: bool,
    replace: Vec<SessionCheck>,
    backups: Vec<String>,
    outcome: Outcome,
}

#[derive(Deserialize)]
enum ReleasedJob {
    Conversations {
        import: Import,
        stitch: bool,
    },
    Memories {
        import: Import,
        origin: Origin,
        filter: Filter,
    },
    Export {
        site: Site,
        scope: Scope,
        filter: Filter,
        with_conversations: bool,
        bucket: Option<BucketAddress>,
    },
}

#[derive(Deserialize)]
struct Import {
    site: Site,
    scope: Scope,
    people: People,
    new_sessions: bool,
    skip_existing: bool,
}

#[derive(Deserialize)]
enum People {
    Guard,
    OneUser,
    Each { map: Vec<(String, String)> },
}

#[derive(Deserialize)]
enum Origin {
    Files(Vec<String>),
    Bucket(BucketAddress),
    Store { site: Site, scope: Scope, with_conversations: bool },
}

#[derive(Deserialize)]
enum Site {
    Browser,
    MemoryCore { url: String, service_id: String },
}

#[derive(Deserialize)]
enum Keyed {
    MemoryCore {
        url: String,
        service_id: String,
    },
    /// A task has one at most.
    Bucket {},
}

impl From<StoredRecord> for TaskRecord {
    fn from(stored: StoredRecord) -> Self {
        let ReleasedRecord { task, order, keyed, paused, replace, backups, outcome } = match stored {
            StoredRecord::Current(record) => return *record,
            StoredRecord::Released(record) => *record,
        };
        let (spec, bucket) = spec_of(order, &task);
        let mut record = Self {
            task,
            spec: JobSpec { allow_blank_ids: true, ..spec },
            bucket: bucket.unwrap_or_default().settings,
            has_cursor: false,
            keyed: Vec::new(),
            paused,
            replace,
            backups,
            emptied: Vec::new(),
            unreadable: Problems::default(),
            excluded: Vec::new(),
            outcome,
        };
        let had_key = |service: &Service| {
            keyed.iter().any(|keyed| match (keyed, service) {
                (Keyed::MemoryCore { url, service_id }, Service::MemoryCore(store)) => {
                    (url, service_id) == (&store.address, &store.service_id)
                }
                (keyed, service) => matches!((keyed, service), (Keyed::Bucket {}, Service::Bucket(_))),
            })
        };
        record.keyed = record.services().into_iter().filter(had_key).collect();
        record
    }
}

/// From the counts that the release kept. For traces `done` was what the task wrote, and for records all that did not
/// fail.
pub fn outcomes_of(task: &Task, last_run: &Outcome) -> Outcomes {
    let (written, already_there) = match task.kind {
        TaskKind::ImportTraces => {
            (task.done, (last_run.written + last_run.already_there).saturating_sub(task.done))
        }
        TaskKind::Export if task.state != TaskState::Succeeded => (0, 0),
        TaskKind::ImportMemories if task.state == TaskState::Succeeded => {
            (last_run.written, last_run.already_there)
        }
        _ => (task.done, 0),
    };
    Outcomes { written, already_there, failed: task.failed, ..Outcomes::default() }
}

fn spec_of(order: ReleasedJob, task: &Task) -> (JobSpec, Option<BucketAddress>) {
    let files = |paths| SourceSpec::Files(FileSpec { paths, ..FileSpec::default() });
    match order {
        // Where the traces came from was kept only in words.
        ReleasedJob::Conversations { import, stitch } => {
            let mut spec =
                import_spec(Import { skip_existing: false, ..import }, files(vec![task.source.clone()]));
            spec.reading.no_stitch = !stitch;
            (spec, None)
        }
        ReleasedJob::Memories { import, origin, filter } => {
            let (source, bucket) = match origin {
                Origin::Files(names) => (files(names), None),
                Origin::Bucket(address) => (files(vec![address.url.clone()]), Some(address)),
                Origin::Store { site, scope, with_conversations } => {
                    (SourceSpec::Store(StoreSpec { store: site.into(), scope, with_conversations }), None)
                }
            };
            (import_spec(import, source).with_record_filter(filter), bucket)
        }
        ReleasedJob::Export { site, scope, filter, with_conversations, bucket } => {
            let target = match bucket.as_ref().map_or("", |address| address.url.trim()) {
                file if file.ends_with(".jsonl") => Target::backup_at(file),
                folder => Target::Backup { folder: folder.to_owned(), name: None },
            };
            let source = SourceSpec::Store(StoreSpec { store: site.into(), scope, with_conversations });
            (
                JobSpec { source, target: Some(target), ..JobSpec::default() }.with_record_filter(filter),
                bucket,
            )
        }
    }
}

fn import_spec(
    Import { site, scope, people, new_sessions, skip_existing }: Import,
    source: SourceSpec,
) -> JobSpec {
    let people = match people {
        People::Guard => sync::People::Unsaid,
        People::OneUser => sync::People::OneUser,
        People::Each { map } => {
            sync::People::EachTheirOwn { ids: (!map.is_empty()).then(|| IdMap(map.into_iter().collect())) }
        }
    };
    let mut spec =
        JobSpec { source, target: Some(Target::Store(site.into())), scope, people, ..JobSpec::default() };
    // The release asked about neither, and a task must end as it began.
    (spec.profile, spec.merge_people) =
        (Profile::Shared, matches!(spec.people, sync::People::EachTheirOwn { ids: Some(_) }));
    (spec.writing.new_sessions, spec.memories.skip_existing) = (new_sessions, skip_existing);
    spec
}

impl From<Site> for Destination {
    fn from(site: Site) -> Self {
        match site {
            Site::Browser => Self::local(),
            Site::MemoryCore { url, service_id } => Self { address: url, service_id },
        }
    }
}
