//! The core as the TypeScript in `ts/` calls it; that is the API which people use. The crates in `wasm/` link
//! this into the two WebAssembly modules.
//!
//! Requests, results, events and errors cross as JSON text: the engine's own parser builds objects far faster
//! than calls across the boundary can. Only conversations, being large, have a form of their own.

pub mod job;
pub mod json;
mod pages;
pub mod ports;
pub mod results;
pub mod steps;
