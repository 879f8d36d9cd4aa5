//! Everything that the worker holds.

use memferry_core::Result;
use memferry_web_protocol::{Start, Started};

use crate::browse::RecentLists;
use crate::ports::BrowserPorts;
use crate::preview::CurrentPreview;
use crate::review::LastShown;
use crate::services::Services;
use crate::storage::Storage;
use crate::tasks::TaskList;
use crate::vectors::Vectors;
use crate::works::Works;

pub struct App {
    pub started: Started,
    pub ports: BrowserPorts,
    pub works: Works,
    pub preview: CurrentPreview,
    pub tasks: TaskList,
    pub review: LastShown,
    pub lists: RecentLists,
    pub vectors: Vectors,
}

impl App {
    pub async fn start(start: Start) -> Self {
        let ((services, relay), storage) = futures::join!(Services::start(start), Storage::open());
        let problems = relay.as_ref().err().into_iter().chain(storage.as_ref().err()).cloned().collect();
        Self {
            started: Started { relay: relay.ok().flatten(), problems },
            ports: BrowserPorts::new(services, storage),
            works: Works::default(),
            preview: CurrentPreview::default(),
            tasks: TaskList::default(),
            review: LastShown::default(),
            lists: RecentLists::default(),
            vectors: Vectors::default(),
        }
    }

    /// Frees the preview, and all that shares its text.
    pub fn unload(&self) {
        self.preview.set(None);
        self.tasks.release_inputs(|_| true);
        self.review.verified.take();
    }

    pub fn storage(&self) -> Result<&Storage> {
        self.ports.storage()
    }
}
