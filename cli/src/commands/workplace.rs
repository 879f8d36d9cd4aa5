//! Opens the store and the state file for a command, and keeps other processes off them meanwhile.

use std::fs::File;
use std::path::Path;
use std::rc::Rc;

use memferry_core::Result;
use memferry_core::ports::Host;
use memferry_core::stores::{MemoryCore, Store};
use memferry_core::task::{Checkpoint, Monitor};
use memferry_core::transfer::{Options, Transfer};

use crate::ports::{Access, StateFile, MarkerFile, lock_store};

pub struct Workplace {
    pub transfer: Transfer,
    pub store: Rc<MemoryCore>,
    _lock: Option<File>,
}

impl Workplace {
    /// With `options.dry_run` it writes nothing anywhere, and waits for nobody.
    pub async fn open(
        store: MemoryCore,
        state_file: &Path,
        options: Options,
        host: &Host,
        monitor: &Monitor,
    ) -> Result<Self> {
        // The store is always locked first, so that two processes cannot each wait for the other.
        let (lock, journal) = if options.dry_run {
            (None, StateFile::for_reading(state_file))
        } else {
            let lock = lock_store(&store.destination(), Access::Write, monitor).await?;
            (Some(lock), StateFile::for_writing(state_file, monitor).await?)
        };
        let marker = Rc::new(MarkerFile::of(&store.destination()));
        let (store, checkpoint) =
            (Rc::new(store), Checkpoint::open_with(Rc::new(journal), Some(marker)).await?);
        let (clock, monitor) = (host.clock.clone(), monitor.clone());
        Ok(Self {
            transfer: Transfer { store: store.clone(), checkpoint, clock, monitor, options },
            store,
            _lock: lock,
        })
    }
}
