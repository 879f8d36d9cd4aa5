//! Spreads the parsing of a large job over the machine's cores, where there are threads.

use std::sync::mpsc::{Receiver, Sender, SyncSender, TrySendError, channel, sync_channel};
use std::thread::{self, JoinHandle};

use super::opik::NAMESPACE;
use crate::conversation::{Collector, Options};
use crate::source::{Batch, Findings, Unpacker};

const HAS_THREADS: bool = !cfg!(target_family = "wasm");
/// The thread that reads and merges cannot keep more of them busy.
const MOST_HELPERS: usize = 3;
/// Enough that a helper is still busy when the reader has finished a batch of its own, or a merge.
const WAITING_BATCHES: usize = 16;
/// Each thread takes a run of batches, since neighbours repeat each other.
const OWN_BATCHES: usize = 8;
/// A helper holds its own copy of the text that it has seen, so it hands its collector over this often.
const MOST_BATCHES_A_COLLECTOR: usize = 64;

/// What one thread has made of its batches.
pub struct Share {
    pub unpacker: Unpacker,
    pub collector: Collector,
}

impl Share {
    pub fn new(options: &Options, inputs: usize) -> Self {
        Self { unpacker: Unpacker::new(inputs), collector: Collector::new(NAMESPACE, options) }
    }

    pub fn take(&mut self, batch: &Batch) {
        self.unpacker.unpack(batch, &mut |record| self.collector.add(record));
    }
}

struct Helper {
    batches: SyncSender<Batch>,
    collected: Receiver<Collector>,
    thread: JoinHandle<Findings>,
}

pub struct Helpers<'a> {
    options: &'a Options,
    inputs: usize,
    /// Started by the first offer, so that a small job starts none.
    running: Option<Vec<Helper>>,
    /// How many more batches are given back without asking.
    resting: usize,
}

impl<'a> Helpers<'a> {
    pub fn new(options: &'a Options, inputs: usize) -> Self {
        Self { options, inputs, running: None, resting: 0 }
    }

    /// Gives the batch back if every helper has enough to do.
    pub fn offer(&mut self, mut batch: Batch) -> Option<Batch> {
        self.resting = self.resting.saturating_sub(1);
        if !HAS_THREADS || self.resting > 0 {
            return Some(batch);
        }
        let running = self.running.get_or_insert_with(|| {
            let spare = thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
            (0..spare.min(MOST_HELPERS)).filter_map(|_| Helper::start(self.options, self.inputs)).collect()
        });
        for helper in running {
            let (TrySendError::Full(back) | TrySendError::Disconnected(back)) =
                helper.batches.try_send(batch).err()?;
            batch = back;
        }
        self.resting = OWN_BATCHES;
        Some(batch)
    }

    /// Takes in what has been handed over so far.
    pub fn gather(&self, own: &mut Collector) {
        for helper in self.running.iter().flatten().filter(|_| HAS_THREADS) {
            helper.collected.try_iter().for_each(|collector| own.absorb(collector));
        }
    }

    /// Waits for the rest, and takes it in.
    pub fn finish(self, own: &mut Collector, all: &mut Findings) {
        for Helper { batches, collected, thread } in
            self.running.into_iter().flatten().filter(|_| HAS_THREADS)
        {
            drop(batches);
            collected.iter().for_each(|collector| own.absorb(collector));
            let findings = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            all.absorb(findings);
        }
    }
}

impl Helper {
    fn start(options: &Options, inputs: usize) -> Option<Self> {
        let (batches, waiting) = sync_channel(WAITING_BATCHES);
        let (hand_over, collected) = channel();
        let options = options.clone();
        let thread =
            thread::Builder::new().spawn(move || help(&options, inputs, &waiting, &hand_over)).ok()?;
        Some(Self { batches, collected, thread })
    }
}

fn help(
    options: &Options,
    inputs: usize,
    waiting: &Receiver<Batch>,
    hand_over: &Sender<Collector>,
) -> Findings {
    let mut share = Share::new(options, inputs);
    for (taken, batch) in (1usize..).zip(waiting) {
        share.take(&batch);
        // Sooner at first, for whoever is waiting to see the first conversations.
        if taken.is_power_of_two() || taken.is_multiple_of(MOST_BATCHES_A_COLLECTOR) {
            let full = std::mem::replace(&mut share.collector, Collector::new(NAMESPACE, options));
            if hand_over.send(full).is_err() {
                break;
            }
        }
    }
    _ = hand_over.send(share.collector);
    share.unpacker.into_findings()
}
