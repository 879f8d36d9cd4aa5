//! Lets one tab at a time change what this browser stores.

use std::cell::Cell;

use futures::channel::oneshot;
use js_sys::{Function, Promise, Reflect, global};
use memferry_core::Result;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::database::claim_name;

const WRITER: &str = "memferry-writer";
const VECTORS: &str = "memferry-vectors";

thread_local! {
    static HELD_HERE: Cell<bool> = const { Cell::new(false) };
}

#[wasm_bindgen]
extern "C" {
    // web-sys has Web Locks only behind its unstable flag.
    type LockManager;

    #[wasm_bindgen(method)]
    fn request(this: &LockManager, name: &str, holder: &Function) -> Promise;
}

/// Held until it is dropped, or the tab ends.
pub struct TabLock {
    name: &'static str,
    _release: oneshot::Sender<()>,
}

impl TabLock {
    /// Waits for any other tab. If this future is dropped, the lock is passed on as soon as it arrives.
    pub async fn acquire() -> Result<Self> {
        Self::named(WRITER).await.inspect(|_| HELD_HERE.set(true))
    }

    /// A lock of its own, since making vectors can take hours and need keep no import waiting.
    pub async fn for_vectors() -> Result<Self> {
        Self::named(VECTORS).await
    }

    async fn named(name: &'static str) -> Result<Self> {
        let (release, released) = oneshot::channel();
        let (grant, granted) = oneshot::channel();
        spawn_local(async move {
            match web_lock(name).await {
                Some(unlock) => {
                    drop(grant.send(Ok(())));
                    let _ = released.await;
                    drop(unlock.call0(&JsValue::UNDEFINED));
                }
                // A page served over plain HTTP from another machine has no Web Locks.
                None => match claim_name(name).await {
                    Ok(claim) => {
                        drop(grant.send(Ok(())));
                        let _ = released.await;
                        claim.close();
                    }
                    Err(error) => drop(grant.send(Err(error))),
                },
            }
        });
        granted.await.expect_throw("the holder answers before it ends")?;
        Ok(Self { name, _release: release })
    }

    pub fn is_held_here() -> bool {
        HELD_HERE.get()
    }
}

impl Drop for TabLock {
    fn drop(&mut self) {
        if self.name == WRITER {
            HELD_HERE.set(false);
        }
    }
}

/// Gives the function that releases the lock.
async fn web_lock(name: &str) -> Option<Function> {
    let navigator = Reflect::get(&global(), &"navigator".into()).ok()?;
    let locks: LockManager =
        Reflect::get(&navigator, &"locks".into()).ok().filter(JsValue::is_object)?.into();
    let granted = Promise::new(&mut |grant, refuse| {
        let holder = Closure::once_into_js(move || {
            Promise::new(&mut |unlock, _| drop(grant.call1(&JsValue::UNDEFINED, &unlock)))
        });
        let ended = JsFuture::from(locks.request(name, holder.unchecked_ref()));
        spawn_local(async move {
            if ended.await.is_err() {
                drop(refuse.call0(&JsValue::UNDEFINED));
            }
        });
    });
    JsFuture::from(granted).await.ok().map(JsCast::unchecked_into)
}
