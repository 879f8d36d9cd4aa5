//! Spreads the parsing of a large file over the machine's cores, where there are threads.

use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::thread::{self, JoinHandle};

use crate::conversation::{Collector, Options};
use crate::source::files::{Batch, Unpacker};

/// Each thread holds its own copy of the text that it has seen, and one reader cannot feed many.
const MOST_HELPERS: usize = 3;
/// Enough that a helper is still busy when the reader has finished a batch of its own.
const WAITING_BATCHES: usize = 4;

/// What one thread has made of its batches.
pub struct Share {
    pub unpacker: Unpacker,
    pub collector: Collector,
}

impl Share {
    pub fn new(options: &Options, inputs: usize) -> Self {
        Self { unpacker: Unpacker::new(inputs), collector: Collector::new(options) }
    }

    pub fn take(&mut self, batch: &Batch) {
        self.unpacker.unpack(batch, &mut |record| self.collector.add(record));
    }
}

type Helper = (SyncSender<Batch>, JoinHandle<Share>);

pub struct Helpers<'a> {
    options: &'a Options,
    inputs: usize,
    /// Started by the first offer, so that a small job starts none.
    running: Option<Vec<Helper>>,
}

impl<'a> Helpers<'a> {
    pub fn new(options: &'a Options, inputs: usize) -> Self {
        Self { options, inputs, running: None }
    }

    /// Gives the batch back if every helper has enough to do.
    pub fn offer(&mut self, mut batch: Batch) -> Option<Batch> {
        if cfg!(target_family = "wasm") {
            return Some(batch);
        }
        let running = self.running.get_or_insert_with(|| {
            let spare = thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
            (0..spare.min(MOST_HELPERS))
                .filter_map(|_| start(Share::new(self.options, self.inputs)))
                .collect()
        });
        for (queue, _) in running {
            let (TrySendError::Full(back) | TrySendError::Disconnected(back)) =
                queue.try_send(batch).err()?;
            batch = back;
        }
        Some(batch)
    }

    pub fn finish(self) -> Vec<Share> {
        if cfg!(target_family = "wasm") {
            return Vec::new();
        }
        let join = |(queue, thread): Helper| {
            drop(queue);
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        self.running.into_iter().flatten().map(join).collect()
    }
}

fn start(mut share: Share) -> Option<Helper> {
    let (queue, batches) = sync_channel(WAITING_BATCHES);
    let work = move || {
        batches.iter().for_each(|batch| share.take(&batch));
        share
    };
    Some((queue, thread::Builder::new().spawn(work).ok()?))
}
