//! Decides when a task may start.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

const MOST_AT_ONCE: usize = 10;

/// What a task will do, to something that it names in any way that is the same for all tasks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Changes a store, as an import or an undo does.
    Import(String),
    /// Needs a store to hold still.
    Export(String),
    /// Must not run beside another task with the same claim, such as the same import started twice.
    Alone(String),
}

impl Claim {
    fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Import(a), Self::Export(b))
            | (Self::Export(a), Self::Import(b))
            | (Self::Alone(a), Self::Alone(b)) => a == b,
            _ => false,
        }
    }
}

/// Runs at most ten tasks at once, and never an import and an export on one store. Of two that exclude each
/// other the later waits, so neither kind can starve. Clones share their state.
#[derive(Clone, Default)]
pub struct Queue(Rc<RefCell<Line>>);

#[derive(Default)]
struct Line {
    /// In order of arrival.
    places: Vec<Place>,
    issued: u64,
}

struct Place {
    number: u64,
    claims: Vec<Claim>,
    running: bool,
    waker: Option<Waker>,
}

/// Hold it while the task runs.
pub struct Turn {
    queue: Queue,
    number: u64,
}

impl Queue {
    /// Joins the line now, and resolves when the task may start. Dropping the future leaves the line.
    pub fn turn(&self, claims: Vec<Claim>) -> impl Future<Output = Turn> + use<> {
        let mut line = self.0.borrow_mut();
        line.issued += 1;
        let number = line.issued;
        line.places.push(Place { number, claims, running: false, waker: None });
        line.admit();
        let turn = Turn { queue: self.clone(), number };
        async move {
            poll_fn(|context| turn.poll(context.waker())).await;
            turn
        }
    }
}

impl Line {
    fn admit(&mut self) {
        let mut running = self.places.iter().filter(|place| place.running).count();
        for at in 0..self.places.len() {
            let (earlier, [place, ..]) = self.places.split_at_mut(at) else { break };
            let mut before = earlier.iter().flat_map(|place| &place.claims);
            if running < MOST_AT_ONCE
                && !place.running
                && !before.any(|theirs| place.claims.iter().any(|ours| ours.excludes(theirs)))
            {
                place.running = true;
                running += 1;
                place.waker.take().into_iter().for_each(Waker::wake);
            }
        }
    }
}

impl Turn {
    fn poll(&self, waker: &Waker) -> Poll<()> {
        let mut line = self.queue.0.borrow_mut();
        match line.places.iter_mut().find(|place| place.number == self.number && !place.running) {
            Some(place) => {
                place.waker = Some(waker.clone());
                Poll::Pending
            }
            None => Poll::Ready(()),
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut line = self.queue.0.borrow_mut();
        line.places.retain(|place| place.number != self.number);
        line.admit();
    }
}
