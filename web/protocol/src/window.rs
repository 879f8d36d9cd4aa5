//! The part of a long list that crosses to the page.

use serde::{Deserialize, Serialize};

/// The part of a list that is on screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub offset: usize,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window<T> {
    /// From the [`Span::offset`] that was asked for.
    pub items: Vec<T>,
    pub total: usize,
}

impl Span {
    pub fn first(limit: usize) -> Self {
        Self { offset: 0, limit }
    }

    /// Only the items in the span are shown to `view`.
    pub fn of<I: ExactSizeIterator, T>(self, all: I, view: impl FnMut(I::Item) -> T) -> Window<T> {
        Window { total: all.len(), items: all.skip(self.offset).take(self.limit).map(view).collect() }
    }
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Self { items: Vec::new(), total: 0 }
    }
}
