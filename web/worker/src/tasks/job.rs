//! What a task was asked to do. It is stored, so it has no field that could hold a key.

use memferry_core::stores::Scope;
use memferry_core::task::{Progress, Task};
use memferry_core::transfer::SessionCheck;
use memferry_core::{Text, memory};
use memferry_web_protocol::{Export, Import, Origin, People, Service, Site};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    /// As it was made. Once it has begun, the checkpoint has the truth.
    pub task: Task,
    pub order: Order,
    /// The services that the user gave a key for, and must again after a reload.
    pub keyed: Vec<Service>,
    pub paused: bool,
    /// Sessions to empty before it writes.
    pub replace: Vec<SessionCheck>,
    /// The names of the files that hold their old rows.
    pub backups: Vec<String>,
    pub outcome: Outcome,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    Conversations { import: Import, stitch: bool },
    Memories { import: Import, origin: Origin, filter: memory::Filter },
    Export(Export),
}

/// What the last run has to tell, besides the task's own record.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub written: u64,
    pub already_there: u64,
    pub with_messages: bool,
    pub notes: Vec<Text>,
    /// How far the writing has come. The checkpoint has that only once the run has ended.
    pub reached: Option<Progress>,
    /// How often it has been taken up after a closed tab since it last got any further.
    pub restarts: u32,
}

impl Order {
    pub fn is_for_each_person(&self) -> bool {
        match self {
            Self::Conversations { import, .. } => matches!(import.people, People::Each { .. }),
            Self::Memories { import, .. } => import.people != People::OneUser,
            Self::Export(_) => true,
        }
    }

    /// The store that it writes to or, for an export, reads.
    pub fn site(&self) -> &Site {
        match self {
            Self::Conversations { import, .. } | Self::Memories { import, .. } => &import.site,
            Self::Export(export) => &export.site,
        }
    }

    pub fn scope(&self) -> &Scope {
        match self {
            Self::Conversations { import, .. } | Self::Memories { import, .. } => &import.scope,
            Self::Export(export) => &export.scope,
        }
    }

    pub fn services(&self) -> Vec<Service> {
        let other = match self {
            Self::Memories { origin: Origin::Store { site, .. }, .. } => service_of(site),
            Self::Memories { origin: Origin::Bucket(bucket), .. }
            | Self::Export(Export { bucket: Some(bucket), .. }) => Some(Service::Bucket(bucket.clone())),
            _ => None,
        };
        service_of(self.site()).into_iter().chain(other).collect()
    }
}

fn service_of(site: &Site) -> Option<Service> {
    match site {
        Site::Browser => None,
        Site::MemoryCore(gateway) => Some(Service::MemoryCore(gateway.clone())),
    }
}
