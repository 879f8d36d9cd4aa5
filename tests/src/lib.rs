//! Test doubles of the services, end-to-end tests and the benchmark.
