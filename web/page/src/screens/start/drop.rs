//! Files can be dropped anywhere on the page. Left to itself, the browser would leave the page to show them.

use leptos::ev;
use leptos::prelude::*;
use memferry_core::error;
use web_sys::{DataTransfer, DragEvent};

use crate::app::App;
use crate::browser;
use crate::ui::{self, Attempt};

/// Gives whether files are being held over the page.
pub fn accept_drops(app: App) -> Signal<bool> {
    let dragging = RwSignal::new(false);
    window_event_listener(ev::dragover, move |event| dragging.set(claim(&event).is_some()));
    window_event_listener(ev::dragleave, move |event| {
        dragging.set(event.related_target().is_some() && dragging.get())
    });
    window_event_listener(ev::drop, move |event| {
        dragging.set(false);
        let Some(transfer) = claim(&event) else { return };
        let files = browser::dropped_files(&transfer);
        Attempt::detached(async move {
            let files = files.await.ok().filter(|files| !files.is_empty()).ok_or_else(|| {
                error!(
                    BadInput,
                    "What you dropped holds no file that can be read; use “Choose files” instead.",
                    "拖入的内容中没有可读取的文件；请改用“选择文件”。"
                )
            })?;
            ui::close_dialog();
            super::job::open_files(app, files);
            Ok(())
        });
    });
    dragging.into()
}

/// Takes over a drag of files, and leaves one of text alone.
fn claim(event: &DragEvent) -> Option<DataTransfer> {
    let transfer = event.data_transfer().filter(|transfer| transfer.types().includes(&"Files".into(), 0))?;
    event.prevent_default();
    Some(transfer)
}
