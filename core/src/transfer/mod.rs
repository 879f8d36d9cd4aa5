//! Writes conversations exactly once, verifies them and takes them back.
