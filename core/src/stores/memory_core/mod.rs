//! Memory Core's Gateway as a store. Nothing outside this folder knows its routes or how it makes memories.

mod atoms;
mod client;
mod conversations;
mod generations;
mod health;
mod memories;
mod pipeline;
mod reply;
mod request;

pub use client::Connection;
pub use conversations::MemoryCore;
pub use memories::{import_note, stores, strategy_of};
pub use pipeline::{batch_sizes, cost};
