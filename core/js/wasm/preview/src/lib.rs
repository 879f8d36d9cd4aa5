//! The binding as it is, with no network code: all that most dashboards ever download.

pub use memferry_js::*;
