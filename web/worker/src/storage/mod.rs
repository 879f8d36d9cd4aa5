//! All that the page keeps in IndexedDB: "this browser", the checkpoint, and what tasks need to carry on.

mod blocks;
mod cache;
mod database;
mod embeddings;
mod encoding;
mod jobs;
mod journal;
mod lock;
mod messages;

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use futures::future::{Either, select};
use futures::lock::Mutex;
use js_sys::Reflect;
use memferry_core::checkpoint::Checkpoint;
use memferry_core::ports::Clock;
use memferry_core::stores::Stores;
use memferry_core::stores::local::{BlockStorage, LocalMemories};
use memferry_core::{ErrorCode, Result, error};
use memferry_web_ports::Timers;
use wasm_bindgen_futures::JsFuture;

use self::blocks::Blocks;
use self::database::{Change, Database, Keys, Table};
pub use self::embeddings::Embeddings;
use self::encoding::damaged;
pub use self::encoding::encode_into;
pub use self::jobs::Jobs;
use self::journal::Log;
pub use self::lock::TabLock;
use self::messages::Messages;
use crate::outbox;

/// A free lock is granted well within this, even on a busy machine.
const LOCK_PATIENCE_MS: u64 = 1_500;

pub struct Storage {
    database: Database,
    pub messages: Rc<Messages>,
    pub blocks: Rc<Blocks>,
    pub jobs: Jobs,
    journal: Mutex<Option<(Rc<Log>, Checkpoint)>>,
    lock: RefCell<Weak<TabLock>>,
    /// Keeps this tab from queueing behind itself.
    locking: Mutex<()>,
}

impl Storage {
    pub async fn open() -> Result<Self> {
        let database = Database::open().await?;
        Ok(Self {
            messages: Rc::new(Messages::new(database.clone())),
            blocks: Rc::new(Blocks::new(database.clone())),
            jobs: Jobs(database.clone()),
            database,
            journal: Mutex::default(),
            lock: RefCell::default(),
            locking: Mutex::default(),
        })
    }

    /// "This browser", with whatever other tabs have written to it.
    pub async fn stores(&self) -> Result<Stores> {
        self.messages.refresh().await?;
        Ok(Stores {
            conversations: self.messages.clone(),
            memories: Rc::new(LocalMemories(self.blocks.clone())),
        })
    }

    /// Takes in whatever other tabs have written. Without the lock, the checkpoint is only for reading.
    pub async fn checkpoint(&self) -> Result<Checkpoint> {
        let mut journal = self.journal.lock().await;
        if let Some((log, checkpoint)) = &*journal
            && (self.lock.borrow().strong_count() > 0 || log.is_current().await?)
        {
            return Ok(checkpoint.clone());
        }
        let log = Rc::new(Log::new(self.database.clone()));
        // The core's advice for a journal that it cannot read is about a file.
        let checkpoint = Checkpoint::open(log.clone())
            .await
            .map_err(|error| if error.code == ErrorCode::BadInput { damaged() } else { error })?;
        Ok(journal.insert((log, checkpoint)).1.clone())
    }

    /// Waits until no other tab is writing. All of this tab's work shares one lock.
    pub async fn lock(&self) -> Result<Rc<TabLock>> {
        let _first = self.locking.lock().await;
        if let Some(held) = self.lock.borrow().upgrade() {
            return Ok(held);
        }
        let held = Rc::new(TabLock::acquire().await?);
        self.checkpoint().await?;
        self.messages.refresh().await?;
        self.lock.replace(Rc::downgrade(&held));
        Ok(held)
    }

    /// As [`Self::lock`], but calls `on_wait` if another tab has it, and gives up if that fails.
    pub async fn lock_or(&self, on_wait: impl FnOnce() -> Result<()>) -> Result<Rc<TabLock>> {
        match select(Box::pin(self.lock()), Timers.sleep(LOCK_PATIENCE_MS)).await {
            Either::Left((held, _)) => held,
            Either::Right(((), locking)) => {
                if !TabLock::is_held_here() {
                    on_wait()?;
                }
                locking.await
            }
        }
    }

    pub async fn lock_now(&self) -> Result<Rc<TabLock>> {
        let refuse = || {
            Err(error!(
                Busy,
                "Another tab is running a task; wait for it to end, or close that tab.",
                "另一个标签页正在运行任务；请等待它结束，或关闭该标签页。"
            ))
        };
        self.lock_or(refuse).await
    }

    pub async fn measure(&self) -> Result<memferry_web_protocol::Storage> {
        self.messages.refresh().await?;
        let (conversations, messages) = self.messages.counts();
        let mut measured = memferry_web_protocol::Storage {
            conversations: conversations as u64,
            messages: messages as u64,
            memories: self.blocks.blocks().await?.iter().map(|block| u64::from(block.records)).sum(),
            ..Default::default()
        };
        // Both throw on a page served over plain HTTP from another machine, which has no storage manager.
        let manager = outbox::scope().navigator().storage();
        if let (Ok(estimate), Ok(persisted)) = (manager.estimate(), manager.persisted()) {
            let (estimate, persisted) = futures::join!(JsFuture::from(estimate), JsFuture::from(persisted));
            let bytes =
                |name: &str| Some(Reflect::get(estimate.as_ref().ok()?, &name.into()).ok()?.as_f64()? as u64);
            (measured.used, measured.quota) = (bytes("usage"), bytes("quota"));
            measured.persistent = persisted.is_ok_and(|answer| answer.is_truthy());
        }
        Ok(measured)
    }

    /// Takes the lock without reading anything, so that it also works on damaged data.
    pub async fn clear(&self) -> Result<()> {
        let Either::Left((held, _)) =
            select(Box::pin(TabLock::acquire()), Timers.sleep(LOCK_PATIENCE_MS)).await
        else {
            return Err(error!(
                Busy,
                "A task is running in this tab or another; let it end or delete it, then clear again.",
                "此标签页或其他标签页中有任务正在运行；请等待它结束或将其删除后再清空。"
            ));
        };
        let _held = held?;
        self.blocks.cache.clear();
        self.database.commit(Table::ALL.map(|table| Change::Delete(table, Keys::All)).into()).await
    }
}
