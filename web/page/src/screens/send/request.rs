//! What the page asks of the worker, to import or verify the preview.

use leptos::prelude::*;
use memferry_core::Result;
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

/// The people and the new session ids of the job that is being repeated. They hold only for its own destination.
pub fn earlier_choices(app: App) -> (People, bool) {
    let Store { destination, scope } = app.store.chosen.get_untracked();
    let job = app.draft.repeated.get_value();
    let job = job.filter(|job| job.destination() == Some(&destination) && job.scope == scope);
    job.map(|job| (job.people, job.writing.new_sessions)).unwrap_or_default()
}

pub fn request(app: App, people: People) -> Import {
    untrack(|| {
        let Store { destination, scope } = app.store.chosen.get();
        let (filter, skip_existing) = (app.draft.view.filter(), app.draft.skip_existing.get());
        Import {
            store: destination,
            scope,
            people,
            filter,
            new_sessions: earlier_choices(app).1,
            skip_existing,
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
