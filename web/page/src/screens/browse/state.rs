//! What outlives the screen.

use leptos::prelude::*;
use memferry_core::stores::Scope;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Conversations,
    Memories,
}

/// Where a person was last looking.
#[derive(Default)]
pub struct Browsing {
    pub tab: RwSignal<Tab>,
    pub scope: StoredValue<Option<Scope>>,
}
