//! The page. It keeps only what is on screen: the worker holds the data and runs the core.
//!
//! [`screens`] are built from [`parts`] that several of them share and from the design system in [`ui`]. What
//! must outlive a screen is in [`app`].

#[macro_use]
mod language;

mod app;
mod browser;
mod format;
mod parts;
mod places;
mod route;
mod screens;
mod settings;
mod shell;
mod ui;
mod worker;

use leptos::prelude::*;
use memferry_web_protocol::{Key, Start, Started};

pub fn start(worker: web_sys::Worker) {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
    worker::connect(worker);
    let origin = location().origin().unwrap_or_default();
    let starting = worker::call(Start { origin, token: route::relay_token().map(Key) });
    wasm_bindgen_futures::spawn_local(async {
        let started = starting.await.unwrap_or_else(|error| Started { relay: None, problems: vec![error] });
        if let Some(splash) = document().get_element_by_id("splash") {
            splash.remove();
        }
        mount_to_body(|| shell::shell(app::State::start(started)));
    });
}
