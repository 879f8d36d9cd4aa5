//! What the page asks of the worker, to import or verify the preview.

use leptos::prelude::*;
use memferry_core::Result;
use memferry_core::job::JobSpec;
use memferry_core::sync::People;
use memferry_web_protocol::{Import, Save, Verify};

use crate::app::App;
use crate::places::Store;
use crate::route::Route;
use crate::screens::tasks;
use crate::{browser, ui, worker};

/// Verifying asks the same questions as importing, since it must look where an import would write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Import,
    Verify,
    /// Saves the import as a job.
    Save,
}

/// As the screen stands. A job that is being repeated keeps its choices, but only for its own destination.
/// A saved job keeps them for any.
pub fn request(app: App) -> Import {
    untrack(|| {
        let (Store { destination, scope }, draft) = (app.store.chosen.get(), &app.draft);
        let job = draft.repeated.get_value();
        let job = job.filter(|job| job.destination() == Some(&destination) && job.scope == scope);
        // "As one person" was said of those who were ticked then, so it is asked again of whoever speaks now.
        let job = job.map(|job| match job.people {
            People::OneUser => JobSpec { people: People::Unsaid, ..job },
            _ => job,
        });
        let job = job.or_else(|| Some(draft.job.read_value().as_ref()?.1.clone()));
        let JobSpec { people, merge_people, profile, writing, memories, .. } = job.unwrap_or_default();
        Import {
            store: destination,
            scope,
            people,
            merge_people,
            profile,
            new_sessions: writing.new_sessions,
            pack: writing.pack,
            max_model_calls: writing.max_model_calls,
            skip_existing: draft.skip_existing.get(),
            again: draft.again.get(),
            one_agent: memories.one_agent,
            extract_history: memories.extract_history,
            ..Import::default()
        }
    })
}

pub async fn launch(app: App, purpose: Purpose, import: Import) -> Result<()> {
    if purpose == Purpose::Verify {
        tasks::verify(app, Verify::Loaded(Box::new(import)), Vec::new());
        return Ok(());
    }
    if purpose == Purpose::Save {
        let opened = app.draft.job.read_value().as_ref().map(|(opened, _)| Box::new(opened.clone()));
        worker::call(Save::Job { import: Box::new(import), opened }).await?;
        ui::close_dialog();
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
