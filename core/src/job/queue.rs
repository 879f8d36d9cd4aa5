//! Decides when a task may start.

use std::cell::RefCell;
use std::rc::Rc;

use event_listener::Event;

use super::ports::Access;

const MOST_AT_ONCE: usize = 10;

/// Runs at most ten tasks at once, and none on a store that another is changing. Of two that exclude each
/// other the later waits, so neither kind can starve. Clones share their state.
#[derive(Clone, Default)]
pub struct Queue {
    /// Running and waiting, in order of arrival.
    tickets: Rc<RefCell<Vec<Ticket>>>,
    changed: Rc<Event>,
}

struct Ticket {
    access: Rc<Access>,
    is_running: bool,
}

/// Hold it while the task runs.
pub struct Turn {
    queue: Queue,
    access: Rc<Access>,
}

impl Queue {
    /// Joins the queue now, and resolves when the task may start. Dropping the future leaves the queue.
    pub fn turn(&self, access: Access) -> impl Future<Output = Turn> + use<> {
        let turn = Turn { queue: self.clone(), access: Rc::new(access) };
        self.tickets.borrow_mut().push(Ticket { access: turn.access.clone(), is_running: false });
        self.admit();
        async move {
            let is_admitted = |ticket: &Ticket| ticket.is_running && Rc::ptr_eq(&ticket.access, &turn.access);
            while !turn.queue.tickets.borrow().iter().any(is_admitted) {
                turn.queue.changed.listen().await;
            }
            turn
        }
    }

    fn admit(&self) {
        let mut tickets = self.tickets.borrow_mut();
        for at in 0..tickets.len() {
            let has_room = tickets.iter().filter(|ticket| ticket.is_running).count() < MOST_AT_ONCE;
            let is_free = !tickets[..at].iter().any(|earlier| earlier.access.excludes(&tickets[at].access));
            tickets[at].is_running |= has_room && is_free;
        }
        self.changed.notify(usize::MAX);
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.queue.tickets.borrow_mut().retain(|ticket| !Rc::ptr_eq(&ticket.access, &self.access));
        self.queue.admit();
    }
}
