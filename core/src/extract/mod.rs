//! Finds what was said in one trace or span, and cleans it.
