//! Keeps a view supplied with the worker's answer to a question that depends on signals.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use memferry_core::{Error, Result};
use memferry_web_protocol::{Call, Request};

use super::{Reply, decode, post, stopped};
use crate::ui;

type Question = (Request, Box<dyn FnOnce(Reply)>);

/// Asks again whenever a signal that `ask` read changes. One call is under way at a time, and only the latest
/// waits behind it, so that scrolling and typing never build a queue. Gives whether an answer is awaited.
pub fn follow<C: Call + Clone + 'static>(
    ask: impl Fn() -> Option<C> + 'static,
    answered: impl Fn(C, Result<C::Reply>) + Copy + 'static,
) -> ReadSignal<bool> {
    keep_asking(Box::new(move || {
        let call = ask()?;
        Some((call.clone().into(), Box::new(move |reply| answered(call, decode(reply)))))
    }))
}

fn keep_asking(ask: Box<dyn Fn() -> Option<Question>>) -> ReadSignal<bool> {
    let (pending, set_pending) = signal(true);
    let shared = Rc::new((RefCell::new(None::<Question>), Cell::new(false)));
    ui::effect(move || {
        let (next, asking) = &*shared;
        next.replace(ask());
        if asking.replace(true) {
            return;
        }
        set_pending.set(true);
        let shared = shared.clone();
        spawn_local(async move {
            let (next, asking) = &*shared;
            while let Some((request, answered)) = next.take() {
                let reply = post(request, &[]).await.unwrap_or_else(|_| Err(stopped()));
                if pending.is_disposed() {
                    return;
                }
                untrack(|| answered(reply));
            }
            asking.set(false);
            set_pending.try_set(false);
        });
    });
    pending
}

/// The last answer stays until the next one comes.
pub struct Query<T> {
    answer: RwSignal<Option<Result<T>>>,
    pub pending: ReadSignal<bool>,
}

impl<T> Clone for Query<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Query<T> {}

pub fn query<C>(ask: impl Fn() -> Option<C> + 'static) -> Query<C::Reply>
where
    C: Call<Reply: PartialEq + Send + Sync> + Clone + 'static,
{
    let answer = RwSignal::new(None);
    let pending = follow(ask, move |_, reply| {
        let reply = Some(reply);
        if answer.with_untracked(|old| *old != reply) {
            answer.set(reply);
        }
    });
    Query { answer, pending }
}

impl<T: Send + Sync + 'static> Query<T> {
    /// Reads from the answer, if there is a good one.
    pub fn map<U>(self, read: impl FnOnce(&T) -> U) -> Option<U> {
        self.answer.read().as_ref()?.as_ref().ok().map(read)
    }

    pub fn error(self) -> Signal<Option<Error>> {
        ui::derived(move || self.answer.read().as_ref()?.as_ref().err().cloned())
    }

    /// Draws the answer, or that it is on its way, or why there is none.
    pub fn show(self, draw: impl Fn(&T) -> AnyView + Send + Sync + 'static) -> AnyView {
        ui::live(move || match &*self.answer.read() {
            None => ui::loading(),
            Some(Err(error)) => ui::failure(error),
            Some(Ok(answer)) => untrack(|| draw(answer)),
        })
    }
}
