//! A clock, a journal and a marker for tests that run under tokio's paused time, and so never really wait.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use async_trait::async_trait;
use memferry_core::ports::{Clock, EachEntry, Journal, Marker};
use memferry_core::time::Millis;
use memferry_core::{Result, error};
use tokio::time::Instant;

/// 2027-01-15T08:00:00Z.
pub const START: Millis = 1_800_000_000_000;

pub struct SimulatedClock {
    started: Instant,
    random: RefCell<fastrand::Rng>,
}

impl SimulatedClock {
    pub fn new(seed: u64) -> Self {
        Self { started: Instant::now(), random: RefCell::new(fastrand::Rng::with_seed(seed)) }
    }
}

#[async_trait(?Send)]
impl Clock for SimulatedClock {
    fn now(&self) -> Millis {
        START + self.started.elapsed().as_millis() as Millis
    }

    async fn sleep(&self, millis: u64) {
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }

    fn random(&self) -> u64 {
        self.random.borrow_mut().u64(..)
    }
}

#[derive(Default)]
pub struct MemoryJournal {
    pub lines: RefCell<Vec<String>>,
    /// The bytes that are left on the disk, if it is nearly full.
    pub room: Cell<Option<usize>>,
}

#[async_trait(?Send)]
impl Journal for MemoryJournal {
    async fn read(&self, each: &mut EachEntry<'_>) -> Result<()> {
        self.lines.borrow().iter().try_for_each(|line| each(line))
    }

    async fn append(&self, entries: &[String]) -> Result<()> {
        // A process can be killed on either side of a write.
        tokio::task::yield_now().await;
        for entry in entries {
            let fitting = self.room.get().map_or(entry.len(), |room| entry.floor_char_boundary(room));
            self.room.set(self.room.get().map(|room| room - fitting));
            self.lines.borrow_mut().push(entry[..fitting].to_owned());
            if fitting < entry.len() {
                return Err(error!(Storage, "The disk is full.", "磁盘已满。"));
            }
        }
        tokio::task::yield_now().await;
        Ok(())
    }

    fn can_replace(&self) -> bool {
        true
    }

    async fn replace(&self, entries: &[String]) -> Result<()> {
        tokio::task::yield_now().await;
        if self.room.get().is_some_and(|room| room < entries.concat().len()) {
            return Err(error!(Storage, "The disk is full.", "磁盘已满。"));
        }
        self.lines.replace(entries.to_vec());
        Ok(())
    }
}

#[derive(Default)]
pub struct MemoryMarker(Cell<bool>);

impl Marker for MemoryMarker {
    fn is_set(&self) -> bool {
        self.0.get()
    }

    fn set(&self, is_set: bool) {
        self.0.set(is_set);
    }
}
