//! What the page asks of the worker, to import or verify the preview.

use leptos::prelude::*;
use memferry_core::Result;
use memferry_core::job::JobSpec;
use memferry_core::sync::People;
use memferry_web_protocol::{Import, Verify};

use crate::app::App;
use crate::places::Store;
use crate::route::Route;
use crate::screens::tasks;
use crate::{browser, worker};

/// Verifying asks the same questions as importing, since it must look where an import would write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Import,
    Verify,
}

/// As the screen stands. A job that is being repeated keeps its choices, but only for its own destination.
pub fn request(app: App) -> Import {
    untrack(|| {
        let (Store { destination, scope }, draft) = (app.store.chosen.get(), &app.draft);
        let job = draft.repeated.get_value();
        let job = job.filter(|job| job.destination() == Some(&destination) && job.scope == scope);
        let JobSpec { people, merge_people, profile, writing, .. } = job.unwrap_or_default();
        Import {
            store: destination,
            scope,
            // "As one person" was said of those who were ticked then, so it is asked again of whoever speaks now.
            people: if people == People::OneUser { People::Unsaid } else { people },
            merge_people,
            profile,
            filter: draft.view.filter(),
            new_sessions: writing.new_sessions,
            pack: writing.pack,
            max_model_calls: writing.max_model_calls,
            skip_existing: draft.skip_existing.get(),
            again: draft.again.get(),
            ..Import::default()
        }
    })
}

pub async fn launch(app: App, purpose: Purpose, import: Import) -> Result<()> {
    if purpose == Purpose::Verify {
        tasks::verify(app, Verify::Loaded(Box::new(import)), Vec::new());
        return Ok(());
    }
    if import.store.is_local() {
        // Some browsers ask the person, and the import need not wait for that.
        leptos::task::spawn_local(async {
            browser::keep_storage().await;
        });
    }
    Route::Task(worker::call(import).await?).open();
    Ok(())
}
