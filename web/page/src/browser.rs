//! The few things that the page asks of the browser itself.

use std::time::Duration;

use js_sys::{Array, Object, Promise, Reflect};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, DataTransfer, Element, File, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlAnchorElement, HtmlElement, Url,
};

use crate::ui;

/// Long enough for a browser that asks where to save before it reads the link.
const DOWNLOAD_LINK_LIFE: Duration = Duration::from_secs(600);
const PATH_PROPERTY: &str = "webkitRelativePath";

/// Runs `act` on an element once the changes just made to signals have been drawn.
pub fn once_drawn(selector: String, act: fn(&Element)) {
    request_animation_frame(move || {
        if let Ok(Some(element)) = document().query_selector(&selector) {
            act(&element);
        }
    });
}

pub fn focus_soon(selector: impl Into<String>) {
    once_drawn(selector.into(), focus);
}

/// Focuses an element if what had the focus is then hidden, as a pane is when another takes its place.
pub fn focus_if_lost(selector: &str) {
    once_drawn(selector.to_owned(), |element| {
        let focused = document().active_element();
        if focused.is_none_or(|focused| focused.unchecked_ref::<HtmlElement>().offset_parent().is_none()) {
            focus(element);
        }
    });
}

/// Finds an element now, and focuses it once `change` has been drawn, which may be what makes it visible.
pub fn focus_after(selector: &str, change: impl FnOnce()) {
    let element = document().query_selector(selector).ok().flatten();
    change();
    if let Some(element) = element {
        request_animation_frame(move || focus(&element));
    }
}

pub fn focus(element: &Element) {
    element.unchecked_ref::<HtmlElement>().focus().ok();
}

/// Scrolls an element's pane, and nothing outside it, until the element is near the middle.
pub fn reveal_soon(selector: &str) {
    once_drawn(selector.to_owned(), |element| {
        if let Ok(Some(pane)) = element.closest(".pane-body") {
            let element = element.unchecked_ref::<HtmlElement>();
            let top = element.offset_top();
            let hidden = top + element.offset_height() > pane.client_height();
            pane.set_scroll_top(if hidden { top - pane.client_height() / 3 } else { 0 });
        }
    });
}

pub fn set_root_attribute(name: &str, value: &str) {
    if let Some(root) = document().document_element() {
        root.set_attribute(name, value).ok();
    }
}

pub fn copy(text: &str) {
    // A page served over plain HTTP from another host has no clipboard.
    let written = window().is_secure_context().then(|| window().navigator().clipboard().write_text(text));
    spawn_local(async move {
        let copied = match written {
            Some(written) => JsFuture::from(written).await.is_ok(),
            None => false,
        };
        if copied {
            ui::toast(t!("Copied.", "已复制。"));
        } else {
            ui::toast_failure(&memferry_core::error!(
                Blocked,
                "The browser refused to copy; select the text and copy it yourself.",
                "浏览器不允许复制；请选中文字后手动复制。"
            ));
        }
    });
}

pub fn download(name: &str, content: &Blob) {
    let (Ok(url), Ok(link)) = (Url::create_object_url_with_blob(content), document().create_element("a"))
    else {
        return;
    };
    let link: HtmlAnchorElement = link.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    set_timeout(move || drop(Url::revoke_object_url(&url)), DOWNLOAD_LINK_LIFE);
}

/// A file's path inside the folder that it was chosen with, or else its name.
pub fn path_of(file: &File) -> String {
    let path = Reflect::get(file, &PATH_PROPERTY.into()).ok().and_then(|path| path.as_string());
    path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name())
}

/// The dropped files, with those inside dropped folders. The transfer is read before this returns, as the
/// browser empties it after the event.
pub fn dropped_files(transfer: &DataTransfer) -> impl Future<Output = Result<Vec<File>, JsValue>> + use<> {
    let (mut files, mut entries) = (Vec::new(), Vec::new());
    let items = transfer.items();
    for item in (0..items.length()).filter_map(|index| items.get(index)) {
        match item.webkit_get_as_entry() {
            Ok(Some(entry)) if entry.is_directory() => entries.push(entry),
            _ => files.extend(item.get_as_file().ok().flatten()),
        }
    }
    async move {
        while let Some(entry) = entries.pop() {
            if entry.is_directory() {
                entries.extend(children(entry.unchecked_ref()).await?);
            } else {
                let entry: &FileSystemFileEntry = entry.unchecked_ref();
                let file =
                    Promise::new(&mut |done, failed| entry.file_with_callback_and_callback(&done, &failed));
                files.push(with_path(JsFuture::from(file).await?.unchecked_into(), &entry.full_path())?);
            }
        }
        Ok(files)
    }
}

/// A browser gives a file its path only if the folder was chosen. What a file is depends on where it lies.
fn with_path(file: File, path: &str) -> Result<File, JsValue> {
    let property = Object::new();
    Reflect::set(&property, &"value".into(), &path.trim_start_matches('/').into())?;
    Reflect::define_property(&file, &PATH_PROPERTY.into(), &property)?;
    Ok(file)
}

async fn children(folder: &FileSystemDirectoryEntry) -> Result<Vec<FileSystemEntry>, JsValue> {
    let (reader, mut found) = (folder.create_reader(), Vec::new());
    // Each call gives only the next hundred or so.
    loop {
        let batch = Promise::new(&mut |done, failed| {
            if let Err(error) = reader.read_entries_with_callback_and_callback(&done, &failed) {
                failed.call1(&JsValue::NULL, &error).ok();
            }
        });
        let batch: Array = JsFuture::from(batch).await?.unchecked_into();
        if batch.length() == 0 {
            return Ok(found);
        }
        found.extend(batch.iter().map(JsCast::unchecked_into::<FileSystemEntry>));
    }
}

/// Asks the browser not to clear "this browser" when it runs short of space, and gives its answer.
pub async fn keep_storage() -> bool {
    let asked = window().is_secure_context().then(|| window().navigator().storage().persist());
    match asked {
        Some(Ok(answer)) => JsFuture::from(answer).await.is_ok_and(|kept| kept.is_truthy()),
        _ => false,
    }
}
