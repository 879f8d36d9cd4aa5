//! The page's worker: runs the core and keeps IndexedDB.
//!
//! Every request of [`memferry_web_protocol`] is a future of its own, and long work waits often for a file, the
//! network or IndexedDB, so the page is answered all the while.

mod app;
mod browse;
mod dispatch;
mod files;
mod forgetting;
mod held_back;
mod outbox;
mod ports;
mod preview;
mod replay;
mod review;
mod save;
mod services;
mod setting_names;
mod slow;
mod storage;
mod tasks;
mod vectors;
mod works;

use std::rc::Rc;

use futures::FutureExt;
use futures::channel::oneshot;
use js_sys::Array;
use memferry_core::{Setting, error};
use memferry_web_protocol::{Envelope, Event, Message, Request};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Blob, MessageEvent};

use crate::app::App;
pub use crate::storage::Storage;

/// The page's instance needs this too, for the core's sentences that it makes itself.
pub fn name_settings() {
    Setting::set_names(setting_names::name);
}

pub fn start() {
    name_settings();
    std::panic::set_hook(Box::new(|panic| {
        // The panic's own message may quote the user's data.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        outbox::emit(Event::Crashed(error!(
            Service,
            "memferry failed at {place}; reload the page, and unfinished tasks will carry on.",
            "memferry 在 {place} 处出错；请刷新页面，未完成的任务会自动继续。"
        )));
    }));

    let (announce, started) = oneshot::channel::<Rc<App>>();
    let (mut announce, started) = (Some(announce), started.shared());
    let listener = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let parts = Array::from(&event.data());
        let Envelope { id, request } = serde_json::from_str(&parts.get(0).as_string().unwrap_or_default())
            .expect_throw("the page is built from the same protocol");
        let files: Vec<Blob> = parts.iter().skip(1).map(JsCast::unchecked_into).collect();
        let announce = announce.take_if(|_| matches!(request, Request::Start(_)));
        let started = started.clone();
        spawn_local(async move {
            if let (Some(announce), Request::Start(start)) = (announce, &request) {
                let app = Rc::new(App::start((**start).clone()).await);
                drop(announce.send(app.clone()));
                // Takes up unfinished tasks. If storage fails, the page's own listing will say so.
                spawn_local(async move { drop(tasks::list(&app).await) });
            }
            let Ok(app) = started.await else { return };
            let result = dispatch::answer(&app, request, files).await;
            outbox::post(&Message::Reply { id, result }, None);
        });
    });
    outbox::scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
}
