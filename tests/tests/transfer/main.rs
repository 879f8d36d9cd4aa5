//! The engine against the Gateway's double, under a clock that never really waits.

mod batching;
mod checkpoint;
mod connecting;
mod cursors;
mod faults;
mod growing;
mod nudging;
mod people;
mod simulation;
mod stores;
mod undoing;
mod verifying;
mod world;
