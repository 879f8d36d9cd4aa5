//! The clock, on `Date` and `setTimeout`.

use async_trait::async_trait;
use js_sys::{Date, Function, Math, Promise};
use memferry_core::ports::Clock;
use memferry_core::time::Millis;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// `setTimeout` fires at once for anything longer.
const LONGEST_SLEEP_MS: u64 = i32::MAX as u64;

#[wasm_bindgen]
extern "C" {
    // A browser's handle is a number and Node's is an object.
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, millis: f64) -> JsValue;

    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(handle: &JsValue);
}

pub struct Timers;

/// Clears its timer when dropped, since an abandoned time-out would keep Node from exiting.
struct Timer(JsValue);

impl Drop for Timer {
    fn drop(&mut self) {
        clear_timeout(&self.0);
    }
}

#[async_trait(?Send)]
impl Clock for Timers {
    fn now(&self) -> Millis {
        Date::now() as Millis
    }

    async fn sleep(&self, millis: u64) {
        let mut timer = Timer(JsValue::UNDEFINED);
        let rung =
            Promise::new(&mut |ring, _| timer.0 = set_timeout(&ring, millis.min(LONGEST_SLEEP_MS) as f64));
        // The promise has no way to be rejected.
        let _ = JsFuture::from(rung).await;
    }

    fn random(&self) -> u64 {
        let half = || (Math::random() * 4_294_967_296.0) as u64;
        half() << 32 | half()
    }
}
