//! The task list, and what the page can do to it.

mod commands;
mod copies;
mod input;
mod list;
mod price;
mod record;
mod released;
mod runner;
mod submission;
mod submit;
mod tracked;

pub use commands::{cancel, delete, describe_job, download, expect_keys, list, pause, resume, settle};
pub use copies::{discard_copies, expect_none_running};
pub use list::TaskList;
pub use price::price_import;
pub use record::TaskRecord;
pub use submission::Submission;
pub use submit::{export, import, plan_export, plan_import, submit};
