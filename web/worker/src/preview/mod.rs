//! What is loaded, and the page's windows on it.

mod current;
mod load;
mod raw;
mod ticks;
mod traces;

pub use current::{CurrentPreview, Loaded, Shown};
pub use load::{list_projects, load, reload};
pub use traces::title_of;
