//! Lists that took reading a whole scope, kept while the user scrolls them.

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::Result;
use memferry_core::backup::{Filter, Record};
use memferry_core::ports::Clock;
use memferry_core::search::SessionSummary;
use memferry_core::stores::{Destination, Scope};
use memferry_core::time::Millis;
use memferry_web_ports::Timers;
use memferry_web_protocol::Span;

/// A list that is opened again after this long is read again.
const FRESH_MS: Millis = 3_000;

#[derive(Default)]
pub struct RecentLists {
    pub sessions: Recent<(Destination, Scope, String), SessionSummary>,
    pub memories: Recent<(Destination, Scope, Filter), Record<'static>>,
}

impl RecentLists {
    /// For when a store has changed.
    pub fn forget(&self) {
        self.sessions.0.take();
        self.memories.0.take();
    }
}

/// The last list of one kind.
pub struct Recent<K, T>(RefCell<Option<Kept<K, T>>>);

struct Kept<K, T> {
    key: K,
    used_at: Millis,
    list: Rc<[T]>,
}

impl<K, T> Default for Recent<K, T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<K: PartialEq, T> Recent<K, T> {
    pub async fn get(
        &self,
        key: K,
        span: Span,
        read: impl Future<Output = Result<Vec<T>>>,
    ) -> Result<Rc<[T]>> {
        if let Some(Kept { key: last, used_at, list }) = &mut *self.0.borrow_mut()
            && *last == key
            && (span.offset > 0 || Timers.now() - *used_at < FRESH_MS)
        {
            *used_at = Timers.now();
            return Ok(list.clone());
        }
        let list: Rc<[T]> = read.await?.into();
        self.0.replace(Some(Kept { key, used_at: Timers.now(), list: list.clone() }));
        Ok(list)
    }
}
