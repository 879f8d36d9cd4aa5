//! Calls to the worker, and the events that it sends.

mod query;

use std::cell::RefCell;
use std::rc::Rc;

use futures::channel::oneshot;
use js_sys::Array;
use memferry_core::{Error, Result, error};
use memferry_web_protocol::{Call, Envelope, Event, Message, Request};
use serde::de::DeserializeOwned;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, File, MessageEvent, Worker};

pub use query::{follow, query};

use crate::ui::Attempt;

type Reply = Result<String>;
type Listener = Rc<dyn Fn(Event, Option<Blob>)>;

#[derive(Default)]
struct Connection {
    /// None once it has failed.
    worker: Option<Worker>,
    last_id: u32,
    waiting: Vec<(u32, oneshot::Sender<Reply>)>,
    listener: Option<Listener>,
}

thread_local! {
    static CONNECTION: RefCell<Connection> = RefCell::default();
}

pub fn connect(worker: Worker) {
    let received =
        Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| receive(&Array::from(&event.data())));
    let failed = Closure::<dyn Fn()>::new(|| deliver(Event::Crashed(stopped()), None));
    worker.set_onmessage(Some(received.into_js_value().unchecked_ref()));
    worker.set_onerror(Some(failed.into_js_value().unchecked_ref()));
    CONNECTION.with_borrow_mut(|connection| connection.worker = Some(worker));
}

pub fn listen(listener: impl Fn(Event, Option<Blob>) + 'static) {
    CONNECTION.with_borrow_mut(|connection| connection.listener = Some(Rc::new(listener)));
}

/// The request goes at once, so calls reach the worker in the order that they were made.
pub fn call<C: Call>(call: C) -> impl Future<Output = Result<C::Reply>> {
    call_with(call, &[])
}

pub fn call_with<C: Call>(call: C, files: &[File]) -> impl Future<Output = Result<C::Reply>> + use<C> {
    let reply = post(call.into(), files);
    async { decode(reply.await.unwrap_or_else(|_| Err(stopped()))) }
}

/// For a call whose reply nothing needs. A failure becomes a toast.
pub fn send(request: impl Call<Reply = ()> + 'static) {
    Attempt::detached(call(request));
}

fn post(request: Request, files: &[File]) -> oneshot::Receiver<Reply> {
    let (sender, receiver) = oneshot::channel();
    CONNECTION.with_borrow_mut(|connection| {
        connection.last_id += 1;
        let Ok(json) = serde_json::to_string(&Envelope { id: connection.last_id, request }) else { return };
        let message: Array =
            [JsValue::from(json)].into_iter().chain(files.iter().map(JsValue::from)).collect();
        if connection.worker.as_ref().is_some_and(|worker| worker.post_message(&message).is_ok()) {
            connection.waiting.push((connection.last_id, sender));
        }
    });
    receiver
}

fn receive(message: &Array) {
    match serde_json::from_str(&message.get(0).as_string().unwrap_or_default()) {
        Ok(Message::Reply { id, result }) => {
            let take = |connection: &mut Connection| {
                connection.waiting.extract_if(.., |(waiting, _)| *waiting == id).next()
            };
            if let Some((_, caller)) = CONNECTION.with_borrow_mut(take) {
                caller.send(result).ok();
            }
        }
        Ok(Message::Event(event)) => deliver(event, message.get(1).dyn_into().ok()),
        Err(_) => deliver(Event::Crashed(mismatched()), None),
    }
}

fn deliver(event: Event, blob: Option<Blob>) {
    let listener = CONNECTION.with_borrow_mut(|connection| {
        if matches!(event, Event::Crashed(_)) {
            connection.waiting.clear();
            connection.worker.take()?;
        }
        connection.listener.clone()
    });
    if let Some(listener) = listener {
        listener(event, blob);
    }
}

fn decode<T: DeserializeOwned>(reply: Reply) -> Result<T> {
    serde_json::from_str(&reply?).map_err(|_| mismatched())
}

fn stopped() -> Error {
    error!(
        Service,
        "The page's background worker has stopped; reload the page, and unfinished tasks will carry on.",
        "页面的后台进程已停止；请刷新页面，未完成的任务会自动继续。"
    )
}

fn mismatched() -> Error {
    error!(
        Service,
        "The page's files are from different versions of memferry; clear the browser's cache and reload.",
        "页面文件来自不同版本的 memferry；请清除浏览器缓存后刷新。"
    )
}
