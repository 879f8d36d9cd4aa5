//! From a finished task to a preview of what has changed in its source since.

use leptos::prelude::*;
use memferry_core::{Error, ErrorCode};
use memferry_web_protocol::{DescribeJob, JobDescription, Service};

use super::keys;
use crate::app::App;
use crate::places::Store;
use crate::ui::{self, Attempt};
use crate::worker;

pub fn start(app: App, task: String) {
    Attempt::detached(async move {
        let job = worker::call(DescribeJob(task)).await?;
        match job.missing_keys.clone() {
            missing if missing.is_empty() => read(app, job),
            missing => ask_for_keys(missing, None, move || read(app, job.clone())),
        }
        Ok(())
    });
}

fn read(app: App, job: JobDescription) {
    if let Some(destination) = job.spec.destination().cloned() {
        app.store.chosen.set(Store { destination, scope: job.spec.scope.clone() });
    }
    app.draft.open_new(job.spec.clone(), move |error| match error.code {
        ErrorCode::Auth => {
            ask_for_keys(job.services.clone(), Some(error), move || read(app, job.clone()));
        }
        ErrorCode::Cancelled => {}
        _ => app.draft.error.set(Some(error)),
    });
}

fn ask_for_keys(
    services: Vec<Service>,
    refusal: Option<Error>,
    carry_on: impl Fn() + Clone + Send + Sync + 'static,
) {
    ui::open_dialog(t!("Import what is new", "导入新增内容"), move || {
        let carry_on = carry_on.clone();
        let form = keys::form(&services, move || {
            ui::close_dialog();
            carry_on();
        });
        view! { {refusal.as_ref().map(ui::failure)} {form} }.into_any()
    });
}
