//! Tells the next process that this one left something unfinished in a store, even if the journal is lost.

use std::cell::Cell;
use std::rc::Rc;

use crate::ports::Marker;

/// Keeps the host's [`Marker`] set while a write is in flight, or the store may hold temporary rows of ours.
pub struct UnfinishedWork {
    marker: Option<Rc<dyn Marker>>,
    temporary_rows: Cell<bool>,
}

impl UnfinishedWork {
    pub(super) fn new(marker: Option<Rc<dyn Marker>>) -> Self {
        Self { marker, temporary_rows: Cell::new(false) }
    }

    /// Ask it only while no write is in flight. `None` if the host keeps no marker.
    pub fn was_left_by_another_process(&self) -> Option<bool> {
        self.marker.as_ref().map(|marker| marker.is_set() && !self.may_have_temporary_rows())
    }

    pub fn may_have_temporary_rows(&self) -> bool {
        self.temporary_rows.get()
    }

    /// Call it only while no write is in flight.
    pub fn set_temporary_rows(&self, may_have: bool) {
        self.temporary_rows.set(may_have);
        self.set_write_in_flight(false);
    }

    pub fn set_write_in_flight(&self, in_flight: bool) {
        if let Some(marker) = &self.marker {
            marker.set(in_flight || self.may_have_temporary_rows());
        }
    }
}
