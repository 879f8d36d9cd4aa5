//! The page and its worker as one module, so that the code they share is downloaded and compiled once. Each runs
//! an instance of its own.

pub use memferry_page::start_page;
pub use memferry_worker::start_worker;
