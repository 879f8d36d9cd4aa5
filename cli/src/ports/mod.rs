//! The core's ports on an operating system.

mod clock;
mod database;
mod file_errors;
mod http;
mod http_errors;
mod input;
mod lock;
mod marker;
mod output;
mod state_file;
mod system;

pub use file_errors::{cannot_read, cannot_write};
pub use http::Network;
pub use input::open_file;
pub use output::{FileOutput, keep_apart, keep_off_backups};
pub use state_file::StateFile;
pub use system::{PortSettings, SystemPorts};
