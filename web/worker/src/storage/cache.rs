//! What was read lately. It is large, so its values are kept outside wasm memory, which never shrinks.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use js_sys::Uint8Array;
use memferry_core::Result;
use memferry_core::ports::Clock;
use memferry_web_ports::Timers;
use wasm_bindgen_futures::spawn_local;

/// Empties itself once nobody has asked it for a while.
pub struct Cache<T> {
    held: Rc<RefCell<Held<T>>>,
    most_bytes: usize,
    idle_ms: u64,
}

struct Held<T> {
    /// Each with its size.
    values: HashMap<String, (T, usize)>,
    oldest_first: VecDeque<String>,
    bytes: usize,
    was_used: bool,
}

impl<T> Default for Held<T> {
    fn default() -> Self {
        Self { values: HashMap::new(), oldest_first: VecDeque::new(), bytes: 0, was_used: false }
    }
}

impl<T> Held<T> {
    fn remove(&mut self, key: &str) {
        self.bytes -= self.values.remove(key).map_or(0, |(_, size)| size);
    }
}

impl<T: Clone + 'static> Cache<T> {
    pub fn new(most_bytes: usize, idle_ms: u64) -> Self {
        Self { held: Rc::default(), most_bytes, idle_ms }
    }

    pub fn get(&self, key: &str) -> Option<T> {
        let mut held = self.held.borrow_mut();
        held.was_used = true;
        held.values.get(key).map(|(value, _)| value.clone())
    }

    pub fn put(&self, key: String, value: T, size: usize) {
        let mut held = self.held.borrow_mut();
        if held.oldest_first.is_empty() {
            spawn_local(empty_when_idle(self.held.clone(), self.idle_ms));
        }
        held.remove(&key);
        while held.bytes > self.most_bytes
            && let Some(oldest) = held.oldest_first.pop_front()
        {
            held.remove(&oldest);
        }
        held.bytes += size;
        held.values.insert(key.clone(), (value, size));
        held.oldest_first.push_back(key);
    }

    pub fn remove(&self, key: &str) {
        self.held.borrow_mut().remove(key);
    }

    pub fn clear(&self) {
        self.held.take();
    }
}

impl Cache<Uint8Array> {
    /// Each search reads every index, and a person tries several in a row.
    pub fn for_searches() -> Self {
        Self::new(384 << 20, 60_000)
    }

    pub async fn get_or(
        &self,
        key: String,
        read: impl Future<Output = Result<Uint8Array>>,
    ) -> Result<Vec<u8>> {
        self.hold(key, read).await.map(|bytes| bytes.to_vec())
    }

    pub async fn hold(
        &self,
        key: String,
        read: impl Future<Output = Result<Uint8Array>>,
    ) -> Result<Uint8Array> {
        if let Some(bytes) = self.get(&key) {
            return Ok(bytes);
        }
        let bytes = read.await?;
        self.put(key, bytes.clone(), bytes.length() as usize);
        Ok(bytes)
    }
}

async fn empty_when_idle<T>(held: Rc<RefCell<Held<T>>>, idle_ms: u64) {
    loop {
        Timers.sleep(idle_ms).await;
        if !std::mem::take(&mut held.borrow_mut().was_used) {
            held.take();
            return;
        }
    }
}
