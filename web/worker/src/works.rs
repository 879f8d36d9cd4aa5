//! Long calls that the page can watch and cancel.

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::monitor::{self, Monitor};
use memferry_web_protocol::{Event, Work};

use crate::outbox::{Throttle, emit};

/// The latest of each kind.
#[derive(Default)]
pub struct Works(RefCell<Vec<(Work, Rc<Monitor>)>>);

impl Works {
    /// Cancels the last work of this kind.
    pub fn begin(&self, work: Work) -> Rc<Monitor> {
        self.cancel(work);
        let throttle = Throttle::default();
        let monitor = Rc::new(Monitor::new(move |event| match event {
            monitor::Event::Progress(progress) if throttle.lets_through(progress) => {
                emit(Event::Progress { work, progress });
            }
            monitor::Event::Warning { message, .. } => emit(Event::Warning { work, message }),
            _ => {}
        }));
        let mut latest = self.0.borrow_mut();
        latest.retain(|(kind, _)| *kind != work);
        latest.push((work, monitor.clone()));
        monitor
    }

    pub fn cancel(&self, work: Work) {
        self.0.borrow().iter().filter(|(kind, _)| *kind == work).for_each(|(_, monitor)| monitor.cancel());
    }

    pub fn is_latest(&self, monitor: &Rc<Monitor>) -> bool {
        self.0.borrow().iter().any(|(_, latest)| Rc::ptr_eq(latest, monitor))
    }
}
