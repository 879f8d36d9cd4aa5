//! One module for each thing that a person comes to do.

mod browse;
mod draft;
mod export;
mod memories;
mod preview;
mod send;
mod start;
mod tasks;

use leptos::prelude::*;

pub use browse::Browsing;
use browse::Tab;
pub use draft::Draft;
use draft::Step;
pub use export::ExportForm;
pub use start::accept_drops;
pub use tasks::TaskList;

use crate::app::App;
use crate::route::Route;
use crate::ui::{live, memo};

pub fn show(app: App, route: Route) -> AnyView {
    match route {
        Route::Start => start::screen(app),
        Route::Import => import(app),
        Route::Browse => browse::screen(app),
        Route::Export => export::screen(app),
        Route::Tasks => tasks::list(app),
        Route::Task(id) => tasks::detail(app, id),
    }
}

fn import(app: App) -> AnyView {
    let step = memo(move || app.draft.step.get());
    live(move || {
        let step = step.get();
        untrack(|| match step {
            Step::Start => start::screen(app),
            Step::Opik => start::opik(app),
            Step::Reading => preview::while_reading(app),
            Step::Traces => preview::screen(app),
            Step::Memories => memories::screen(app),
        })
    })
}
