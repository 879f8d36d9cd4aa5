//! The binary, run as a user would run it.

mod backups;
mod bad_input;
mod bucket;
#[cfg(unix)]
mod connecting;
mod excluding;
mod forgetting;
mod histories;
mod id_maps;
mod importing;
#[cfg(unix)]
mod intermediaries;
mod langfuse;
mod later_nights;
mod leaks;
mod moving_memories;
mod narrowing;
mod once;
mod previewing;
mod prompts;
mod relay;
mod remembering;
mod replacing_files;
mod saved_jobs;
mod saved_messages;
mod second_thoughts;
mod several_people;
#[cfg(unix)]
mod snapshots;
#[cfg(unix)]
mod stopping;
mod support;
mod tables;
mod taking_back;
mod true_reports;
#[cfg(unix)]
mod watching;
