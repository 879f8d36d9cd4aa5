//! The team's two Gateways, and the machine on which it runs memferry.

use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use fastrand::Rng;
use memferry_core::checkpoint::Checkpoint;
use memferry_core::net::Patience;
use memferry_core::ports::{Clock, Host};
use memferry_core::stores::memory_core::{self, Connection, MemoryCore};
use memferry_core::stores::{Destination, WriteOptions};
use memferry_tests::faults::{read_faults, write_fault};
use memferry_tests::gateway::{Fault, Gateway, ReadFault, Settings};
use memferry_tests::ports::TestPorts;
use memferry_tests::simulated::{MemoryJournal, MemoryMarker, START, SimulatedClock};

pub const TEAM_ID: &str = "team";
pub const SERVICE_ID: &str = "default";
/// For each store. No request leaves the process: the double is the port.
const ADDRESSES: [[&str; 3]; 2] = [
    ["http://127.0.0.1:8420", "http://localhost:8420/", "HTTP://[::1]:8420"],
    ["http://spare.test", "http://Spare.Test:80/", "http://spare.test."],
];
/// For late writes to land, and for the pipeline's timer.
const PAUSE_MS: u64 = 700_000;

/// An index into [`Machine::gateways`].
pub type StoreId = usize;

pub struct Machine {
    pub gateways: [Gateway; 2],
    pub clock: Rc<SimulatedClock>,
    pub journal: Rc<MemoryJournal>,
    marker: Rc<MemoryMarker>,
    patience: Patience,
}

impl Machine {
    pub fn new(rng: &mut Rng) -> Self {
        let gateways = [(); 2].map(|()| {
            Gateway::new(Settings {
                model_ms: rng.u64(40..400),
                latency_ms: rng.u64(1..20),
                windows_by_recorded_at: rng.u8(..3) == 0,
                starts_at: Some(START + rng.i64(-3000..3000)),
                ..Settings::default()
            })
        });
        let (clock, journal, marker) =
            (Rc::new(SimulatedClock::new(rng.u64(..))), Rc::default(), Rc::default());
        Self { gateways, clock, journal, marker, patience: Patience::default() }
    }

    /// Under any spelling of its address.
    pub fn destination(&self, rng: &mut Rng, store: StoreId) -> Destination {
        Destination { address: rng.choice(ADDRESSES[store]).unwrap().into(), service_id: SERVICE_ID.into() }
    }

    pub fn options(&self) -> WriteOptions {
        WriteOptions { patience: self.patience, ..WriteOptions::default() }
    }

    /// What a new process would have.
    pub async fn ports(&self) -> TestPorts {
        let checkpoint =
            Checkpoint::open_with(self.journal.clone(), Some(self.marker.clone())).await.unwrap();
        let mut ports = TestPorts::new(self.clock.clone(), checkpoint);
        for (gateway, addresses) in self.gateways.iter().zip(ADDRESSES) {
            for address in addresses {
                let host = Host { http: Rc::new(gateway.clone()), clock: self.clock.clone() };
                let connection = Connection { url: address.into(), ..gateway.connection() };
                let stores = memory_core::stores(MemoryCore::new(host, &connection, self.patience).unwrap());
                ports.stores.insert(address.into(), stores.clone());
                ports = ports.with(stores);
            }
        }
        ports
    }

    /// Sets up the faults that the next run meets, and returns after how many polls its process is killed.
    pub fn make_trouble(&mut self, rng: &mut Rng) -> usize {
        for gateway in &self.gateways {
            let rate = rng.u8(2..6);
            gateway.script((0..20).map(|_| if rng.u8(..rate) == 0 { write_fault(rng) } else { Fault::None }));
            // Scopes are read side by side, so any two faults may meet the same one. A store that twice says that it
            // holds nothing is believed.
            let mut was_empty = false;
            gateway.script_reads(read_faults(rng).into_iter().map(|fault| match fault {
                ReadFault::Empty if std::mem::replace(&mut was_empty, true) => ReadFault::None,
                other => other,
            }));
        }
        self.journal.room.set((rng.u8(..10) == 0).then(|| rng.usize(..4000)));
        self.patience.retries = rng.u32(..5);
        self.patience.timeout_ms = rng.choice([2000, 30_000]).unwrap();
        if rng.bool() { rng.usize(..80) } else { usize::MAX }
    }

    /// Ends any trouble, and waits until the Gateways have done all that they will.
    pub async fn settle(&mut self) {
        for gateway in &self.gateways {
            gateway.script([]);
            gateway.script_reads([]);
        }
        self.journal.room.set(None);
        self.patience = Patience::default();
        self.clock.sleep(PAUSE_MS).await;
    }
}

/// `None` if it was killed.
pub async fn unless_killed<T>(after_polls: usize, run: impl Future<Output = T>) -> Option<T> {
    let (mut run, mut polls) = (pin!(run), 0);
    poll_fn(|context| {
        polls += 1;
        if polls > after_polls { Poll::Ready(None) } else { run.as_mut().poll(context).map(Some) }
    })
    .await
}
