//! The core's ports on an operating system.

mod clock;
mod file_errors;
mod http;
mod input;
mod lock;
mod marker;
mod output;
mod state_file;
mod system;

pub use http::{Network, unreachable};
pub use input::open_file;
pub use output::{FileOutput, keep_apart, keep_off_backups};
pub use state_file::StateFile;
pub use system::{PortSettings, SystemPorts};
