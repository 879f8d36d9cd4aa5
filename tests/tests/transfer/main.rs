//! The engine against the Gateway's double, under a clock that never really waits.

mod batching;
mod checkpoint;
mod connecting;
mod costs;
mod cursors;
mod faults;
mod growing;
mod masking;
mod nudging;
mod once;
mod packing;
mod people;
mod remembering;
mod reporting;
mod simulation;
mod stores;
mod taking_back;
mod undoing;
mod verifying;
mod watched;
mod watching;
mod world;
