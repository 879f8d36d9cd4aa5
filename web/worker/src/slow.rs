//! Tells the page of services that are slow to answer, long before a call to them is given up.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;

use async_trait::async_trait;
use futures::future::{Either, select};
use memferry_core::ports::{Clock, Http, Request, Response};
use memferry_core::{Result, origin_of};
use memferry_web_ports::Timers;
use memferry_web_protocol::Event;

use crate::outbox::emit;

const SLOW_MS: u64 = 5_000;
/// A larger request may take that long just to be sent.
const MOST_BYTES: usize = 1 << 20;

thread_local! {
    /// The origin of each request that is overdue, oldest first.
    static OVERDUE: RefCell<Vec<String>> = RefCell::default();
}

pub fn watched(http: Rc<dyn Http>) -> Rc<dyn Http> {
    Rc::new(Watched(http))
}

struct Watched(Rc<dyn Http>);

#[async_trait(?Send)]
impl Http for Watched {
    async fn send(&self, request: Request) -> Result<Response> {
        let origin = origin_of(&request.url).filter(|_| request.body.len() <= MOST_BYTES);
        match select(self.0.send(request), pin!(Timers.sleep(SLOW_MS))).await {
            Either::Left((reply, _)) => reply,
            Either::Right(((), reply)) => {
                let _overdue = origin.map(Overdue::begin);
                reply.await
            }
        }
    }
}

/// It ends when it is dropped, since a request that times out is simply abandoned.
struct Overdue(String);

impl Overdue {
    fn begin(origin: String) -> Self {
        change(|overdue| overdue.push(origin.clone()));
        Self(origin)
    }
}

impl Drop for Overdue {
    fn drop(&mut self) {
        change(|overdue| drop(overdue.extract_if(.., |origin| *origin == self.0).next()));
    }
}

fn change(change: impl FnOnce(&mut Vec<String>)) {
    OVERDUE.with_borrow_mut(|overdue| {
        change(overdue);
        emit(Event::SlowService(overdue.first().cloned()));
    });
}
