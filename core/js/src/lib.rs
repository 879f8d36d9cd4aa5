//! The core as the TypeScript in `ts/` calls it; that is the API which people use. The crates in `wasm/` link
//! this into the two WebAssembly modules.

pub mod call;
pub mod convert;
mod names;
pub mod ports;
pub mod results;
pub mod steps;
