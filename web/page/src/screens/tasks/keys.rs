//! Asking again for a task's keys, which a reload forgets.

use std::rc::Rc;

use leptos::prelude::*;
use memferry_core::{Error, ErrorCode};
use memferry_web_protocol::Service;

use crate::places::Keys;
use crate::ui::{self, Attempt, Icon, button};

/// Calls `carry_on` once the worker has the keys.
pub fn form(services: &[Service], carry_on: impl Fn() + 'static) -> AnyView {
    let (attempt, carry_on): (_, Rc<dyn Fn()>) = (Attempt::new(), Rc::new(carry_on));
    let locks: Vec<_> = services.iter().map(|service| (service.clone(), Keys::default())).collect();
    let fields = |(service, keys): &(Service, Keys)| {
        let address = match service {
            Service::Opik(opik) => &opik.url,
            Service::Langfuse(spec) => &spec.url,
            Service::MemoryCore(gateway) => &gateway.address,
            Service::Bucket(bucket) => &bucket.url,
            Service::Embeddings(service) => &service.url,
        };
        let legend = t!("Enter the key for {address} again", "请重新输入 {address} 的密钥");
        view! { <fieldset class="stack"><legend>{legend}</legend>{keys.fields(service)}</fieldset> }
    };
    let submit = button(t!("Carry on", "继续")).primary().icon(Icon::PLAY).disabled(move || attempt.busy());
    let content = view! {
        {locks.iter().map(fields).collect_view()}
        {attempt.failure()}
        <div class="actions">{submit.submit()}</div>
    };
    let send = move || {
        let sent: Vec<_> = locks.iter().map(|(service, keys)| keys.send(service.clone())).collect();
        let carry_on = carry_on.clone();
        attempt.run(async move {
            for key in sent {
                key.await?;
            }
            carry_on();
            Ok(())
        });
    };
    ui::form(send, content.into_any())
}

/// Shows the form while `error` is about a key, and fires `retry` once it is filled in.
pub fn on_refusal(error: Signal<Option<Error>>, services: Vec<Service>, retry: Trigger) -> AnyView {
    let any = !services.is_empty();
    let refused = move || any && error.get().is_some_and(|error| error.code == ErrorCode::Auth);
    ui::when(refused, move || form(&services, move || retry.notify()))
}
