//! From files of traces to conversations. It knows no store and no network. `memferry-core` exports all of it.
//!
//! 1. [`formats`] turns a file of any form into records of one shape.
//! 2. [`extract`] finds and cleans what was said in one record.
//! 3. [`conversation`] merges those into conversations.

pub mod conversation;
pub mod extract;
pub mod formats;
mod index;
