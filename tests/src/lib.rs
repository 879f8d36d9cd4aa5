//! Test doubles of the services, end-to-end tests and the benchmark.

pub mod disk;
pub mod faults;
pub mod gateway;
pub mod langfuse;
pub mod native;
pub mod opik;
pub mod ports;
pub mod seaweed;
pub mod serve;
pub mod simulated;
