//! The core as WebAssembly, for the TypeScript in `../ts`, which is the API that people use.
//!
//! Requests, results, events and errors all cross as JSON text: the engine's own parser builds objects far
//! faster than calls across the boundary can.

mod job;
mod json;
mod ports;
pub mod results;
pub mod steps;
