//! Decides when a task may start.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use super::ports::Access;

const MOST_AT_ONCE: usize = 10;

/// Runs at most ten tasks at once, and none on a store that another is changing. Of two that exclude each
/// other the later waits, so neither kind can starve. Clones share their state.
#[derive(Clone, Default)]
pub struct Queue(Rc<RefCell<Tickets>>);

#[derive(Default)]
struct Tickets {
    /// In order of arrival.
    all: Vec<Ticket>,
    issued: u64,
}

struct Ticket {
    number: u64,
    access: Access,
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
    pub fn turn(&self, access: Access) -> impl Future<Output = Turn> + use<> {
        let mut tickets = self.0.borrow_mut();
        tickets.issued += 1;
        let number = tickets.issued;
        tickets.all.push(Ticket { number, access, running: false, waker: None });
        tickets.admit();
        let turn = Turn { queue: self.clone(), number };
        async move {
            poll_fn(|context| turn.poll(context.waker())).await;
            turn
        }
    }
}

impl Tickets {
    fn admit(&mut self) {
        let mut running = self.all.iter().filter(|ticket| ticket.running).count();
        for at in 0..self.all.len() {
            let (earlier, [ticket, ..]) = self.all.split_at_mut(at) else { break };
            if running < MOST_AT_ONCE
                && !ticket.running
                && !earlier.iter().any(|other| other.access.excludes(&ticket.access))
            {
                ticket.running = true;
                running += 1;
                ticket.waker.take().into_iter().for_each(Waker::wake);
            }
        }
    }
}

impl Turn {
    fn poll(&self, waker: &Waker) -> Poll<()> {
        let mut tickets = self.queue.0.borrow_mut();
        match tickets.all.iter_mut().find(|ticket| ticket.number == self.number && !ticket.running) {
            Some(ticket) => {
                ticket.waker = Some(waker.clone());
                Poll::Pending
            }
            None => Poll::Ready(()),
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut tickets = self.queue.0.borrow_mut();
        tickets.all.retain(|ticket| ticket.number != self.number);
        tickets.admit();
    }
}
