//! What the browser remembers between visits. Keys never pass through here.

use leptos::prelude::*;
use web_sys::Storage;

/// Storage may be switched off, and the page then works without remembering.
fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

pub fn load(name: &str) -> Option<String> {
    storage()?.get_item(&format!("memferry.{name}")).ok().flatten()
}

pub fn save(name: &str, value: &str) {
    if let Some(storage) = storage() {
        storage.set_item(&format!("memferry.{name}"), value).ok();
    }
}

/// A form field that starts as it was left.
#[derive(Clone, Copy)]
pub struct Setting {
    name: StoredValue<String>,
    pub value: RwSignal<String>,
}

impl Setting {
    /// What `memferry serve` was `given` at its start comes before what is remembered.
    pub fn new(name: &str, given: Option<&str>, default: &str) -> Self {
        let value = given
            .filter(|given| *given != default)
            .map(str::to_owned)
            .or_else(|| load(name))
            .unwrap_or_else(|| default.to_owned());
        Self { name: StoredValue::new(name.to_owned()), value: RwSignal::new(value) }
    }

    pub fn get(self) -> String {
        self.value.get().trim().to_owned()
    }

    /// Call this only once the value has worked, so that a key pasted into the wrong field is never stored.
    pub fn remember(self) {
        save(&self.name.get_value(), &untrack(|| self.get()));
    }
}
