//! Reading export files and Opik, through `preview::load`.

mod bad_files;
mod connecting;
mod export_forms;
mod faulty_opik;
mod large_files;
mod nightly_runs;
mod resaved_files;
mod selecting;
mod support;
