//! Reading export files and Opik, through `sources::load`.

mod archives;
mod bad_files;
mod connecting;
mod export_forms;
mod faulty_opik;
mod langfuse_api;
mod langfuse_files;
mod large_files;
mod nightly_runs;
mod other_sources;
mod resaved_files;
mod selecting;
mod support;
mod transcripts;
