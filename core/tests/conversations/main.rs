//! From traces to conversations, through the public API.

mod cleaning;
mod corpus;
mod histories;
mod people;
mod previews;
mod properties;
mod shapes;
mod shortcuts;
mod spans;
mod support;
mod variants;
