//! The JavaScript binding of memferry's core.
