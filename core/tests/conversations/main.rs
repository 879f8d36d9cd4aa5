//! From traces to conversations, through the public API.

mod corpus;
mod support;
