//! The page and its worker as one module, so that the code they share is downloaded and compiled once. Each runs
//! an instance of its own.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start_page(worker: web_sys::Worker) {
    memferry_worker::name_settings();
    memferry_page::start(worker);
}

#[wasm_bindgen]
pub fn start_worker() {
    memferry_worker::start();
}
