//! Segments that were read lately. Sessions are seldom asked for in the order of their segments, so it is large,
//! and it is kept outside wasm memory, which never shrinks.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use memferry_core::ports::Clock;
use memferry_web_ports::Timers;
use wasm_bindgen_futures::spawn_local;

use super::segment::Body;

const MOST_BYTES: usize = 256 << 20;
const IDLE_MS: u64 = 10_000;

#[derive(Default)]
pub struct Cache(Rc<RefCell<Held>>);

#[derive(Default)]
struct Held {
    bodies: HashMap<u32, Rc<Body>>,
    oldest_first: VecDeque<u32>,
    bytes: usize,
    was_used: bool,
}

impl Cache {
    pub fn get(&self, segment: u32) -> Option<Rc<Body>> {
        let mut held = self.0.borrow_mut();
        held.was_used = true;
        held.bodies.get(&segment).cloned()
    }

    pub fn put(&self, segment: u32, body: Rc<Body>) {
        let mut held = self.0.borrow_mut();
        if held.bodies.is_empty() {
            spawn_local(empty_when_idle(self.0.clone()));
        }
        while held.bytes > MOST_BYTES
            && let Some(oldest) = held.oldest_first.pop_front()
        {
            held.bytes -= held.bodies.remove(&oldest).map_or(0, |body| body.size());
        }
        held.bytes += body.size();
        held.bodies.insert(segment, body);
        held.oldest_first.push_back(segment);
    }

    pub fn clear(&self) {
        self.0.take();
    }
}

async fn empty_when_idle(held: Rc<RefCell<Held>>) {
    loop {
        Timers.sleep(IDLE_MS).await;
        if !std::mem::take(&mut held.borrow_mut().was_used) {
            held.take();
            return;
        }
    }
}
