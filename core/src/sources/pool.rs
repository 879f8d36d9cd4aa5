//! Spreads the parsing of large files over the machine's spare cores.
//!
//! The thread that reads also parses. It sends a group of batches to the pool whenever the pool has room, and
//! otherwise keeps the group, so it never waits and few batches are held at once.

use std::mem;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::conversation::Collector;
use crate::source::{Batch, Findings, Unpacker};

/// Less than this is not worth starting a thread for.
const FEW_BYTES: u64 = 256 * 1024;
/// The thread that reads and merges cannot keep more of them busy.
const MOST_THREADS: usize = 3;
/// Neighbouring batches repeat each other's text, so they go to one thread.
const BATCHES_A_GROUP: usize = 8;
/// Enough that a thread is still busy when the reader has finished a group of its own, or a merge.
const GROUPS_A_THREAD: usize = 3;
/// A collector holds its own copy of the text that it has seen, so a thread hands it over this often.
const MOST_GROUPS_A_COLLECTOR: usize = 8;

/// What one thread keeps between groups, so that it knows text which it has cleaned before.
struct Parser {
    unpacker: Unpacker,
    collector: Collector,
    groups: usize,
}

pub struct Pool {
    threads: ThreadPool,
    /// One for each thread.
    parsers: Arc<[Mutex<Parser>]>,
    /// One message for each group that is done, with the collector if that is due.
    sender: Sender<Option<Collector>>,
    done: Receiver<Option<Collector>>,
    groups_pending: usize,
    next_group: Vec<Batch>,
    /// How many more batches the reader keeps before it looks for room again.
    batches_to_keep: usize,
}

impl Pool {
    /// None if there is little to read, or no spare core.
    pub fn start(total_bytes: Option<u64>, collector: &Collector) -> Option<Self> {
        let spare = std::thread::available_parallelism().ok()?.get() - 1;
        if spare == 0 || total_bytes.is_some_and(|bytes| bytes < FEW_BYTES) {
            return None;
        }
        let threads = ThreadPoolBuilder::new().num_threads(spare.min(MOST_THREADS)).build().ok()?;
        let parser =
            |_| Parser { unpacker: Unpacker::default(), collector: collector.empty_copy(), groups: 0 };
        let parsers = (0..threads.current_num_threads()).map(parser).map(Mutex::new).collect();
        let (sender, done) = channel();
        // The reader keeps the first batch, so that the first conversations are shown at once.
        Some(Self {
            threads,
            parsers,
            sender,
            done,
            groups_pending: 0,
            next_group: Vec::new(),
            batches_to_keep: 1,
        })
    }

    /// Takes in what is done so far, and gives the batch back if the reader is to parse it.
    pub fn offer(&mut self, mut batch: Batch, reader: &Unpacker, collector: &mut Collector) -> Option<Batch> {
        if !reader.prepare_to_share(&mut batch) {
            return Some(batch);
        }
        for full in self.done.try_iter() {
            self.groups_pending -= 1;
            full.into_iter().for_each(|full| collector.absorb(full));
        }
        if self.batches_to_keep == 0 && self.groups_pending == self.parsers.len() * GROUPS_A_THREAD {
            self.batches_to_keep = BATCHES_A_GROUP;
        }
        if self.batches_to_keep > 0 {
            self.batches_to_keep -= 1;
            return Some(batch);
        }
        self.next_group.push(batch);
        if self.next_group.len() == BATCHES_A_GROUP {
            self.send_group();
        }
        None
    }

    /// Waits for the rest, and takes it in.
    pub fn finish(mut self, collector: &mut Collector, findings: &mut Findings) {
        self.send_group();
        self.done.iter().take(self.groups_pending).flatten().for_each(|full| collector.absorb(full));
        for parser in self.parsers.iter() {
            let mut parser = parser.lock().expect("a panic in the pool ends the process");
            collector.absorb(mem::take(&mut parser.collector));
            findings.absorb(mem::take(&mut parser.unpacker).into_findings());
        }
    }

    fn send_group(&mut self) {
        let (group, parsers, sender) =
            (mem::take(&mut self.next_group), self.parsers.clone(), self.sender.clone());
        self.groups_pending += 1;
        self.threads.spawn_fifo(move || {
            let thread = rayon::current_thread_index().expect("this runs in the pool");
            let full = parsers[thread].lock().expect("a panic in the pool ends the process").parse(group);
            // Nobody listens once the load has been cancelled.
            _ = sender.send(full);
        });
    }
}

impl Parser {
    fn parse(&mut self, group: Vec<Batch>) -> Option<Collector> {
        for batch in group {
            self.unpacker.unpack(&batch, &mut |found| self.collector.take(found));
        }
        self.groups += 1;
        // Sooner at first, for whoever is waiting to see the first conversations.
        let is_due = self.groups.is_power_of_two() || self.groups.is_multiple_of(MOST_GROUPS_A_COLLECTOR);
        is_due.then(|| {
            let empty = self.collector.empty_copy();
            mem::replace(&mut self.collector, empty)
        })
    }
}
