//! Backup and migration through the core's API, against the Gateway's double and a local store in memory.

mod backing_up;
mod into_local_store;
mod into_memory_core;
mod queueing;
mod reading_files;
mod record_rules;
mod restoring;
mod searching;
mod searching_by_meaning;
mod support;
