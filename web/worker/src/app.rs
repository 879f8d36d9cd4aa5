//! Everything that the worker holds.

use std::rc::Rc;

use memferry_core::monitor::Monitor;
use memferry_core::stores::{Scope, Store};
use memferry_core::transfer::{Options, Transfer};
use memferry_core::{Result, memory};
use memferry_web_ports::Timers;
use memferry_web_protocol::{Site, Start, Started};
use wasm_bindgen_futures::spawn_local;

use crate::browse::Browser;
use crate::preview::Desk;
use crate::review::Review;
use crate::services::Services;
use crate::storage::Storage;
use crate::tasks::{self, Tasks};
use crate::works::Works;

pub struct App {
    pub started: Started,
    pub services: Services,
    /// Previewing works without it.
    storage: Result<Storage>,
    pub works: Works,
    pub desk: Desk,
    pub tasks: Tasks,
    pub review: Review,
    pub browser: Browser,
}

impl App {
    pub async fn start(start: Start) -> Rc<Self> {
        let ((services, relay), storage) = futures::join!(Services::start(start), Storage::open());
        let problems = relay.as_ref().err().into_iter().chain(storage.as_ref().err()).cloned().collect();
        let app = Rc::new(Self {
            started: Started { relay: relay.ok().flatten(), problems },
            services,
            storage,
            works: Works::default(),
            desk: Desk::default(),
            tasks: Tasks::default(),
            review: Review::default(),
            browser: Browser::default(),
        });
        let for_tasks = app.clone();
        // If storage fails, the page's own listing will say so.
        spawn_local(async move { drop(tasks::list(&for_tasks).await) });
        app
    }

    /// Frees the preview, and all that shares its text.
    pub fn unload(&self) {
        self.desk.set(None);
        self.tasks.release_materials();
        self.review.forget();
    }

    pub fn storage(&self) -> Result<&Storage> {
        self.storage.as_ref().map_err(Clone::clone)
    }

    pub async fn store(&self, site: &Site) -> Result<Rc<dyn Store>> {
        match site {
            Site::Browser => {
                let messages = self.storage()?.messages.clone();
                messages.refresh().await?;
                Ok(messages)
            }
            Site::MemoryCore(gateway) => Ok(Rc::new(self.services.memory_core(gateway)?)),
        }
    }

    pub async fn memory_site(&self, site: &Site, scope: &Scope) -> Result<memory::Site> {
        let storage = self.storage()?;
        Ok(match site {
            Site::Browser => {
                let messages = self.store(site).await?;
                memory::Site::local(storage.blocks.clone(), messages, storage.messages.scopes())
            }
            Site::MemoryCore(gateway) => {
                let client = self.services.memory_core(gateway)?;
                memory::Site::memory_core(client, scope.clone(), &storage.checkpoint().await?)
            }
        })
    }

    /// To write with it, take the storage's lock first.
    pub async fn transfer(&self, site: &Site, options: Options, monitor: &Monitor) -> Result<Transfer> {
        Ok(Transfer {
            store: self.store(site).await?,
            checkpoint: self.storage()?.checkpoint().await?,
            clock: Rc::new(Timers),
            monitor: monitor.clone(),
            options,
        })
    }
}
