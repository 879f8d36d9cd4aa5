//! `memferry export`, and what `preview`, `import` and `verify` do when they are given memories.

mod args;
pub mod export;
mod files;
mod import;
mod preview;
mod verify;

pub use args::{MemoryArgs, MoveArgs};
pub use files::memory_files;
pub use import::import;
pub use preview::preview;
pub use verify::verify;
