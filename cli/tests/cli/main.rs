//! The binary, run as a user would run it.

mod bad_input;
mod bucket;
mod importing;
mod leaks;
mod moving_memories;
mod narrowing;
mod previewing;
mod relay;
mod replacing_files;
mod second_thoughts;
mod several_people;
#[cfg(unix)]
mod stopping;
mod support;
