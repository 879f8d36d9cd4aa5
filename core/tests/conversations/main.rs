//! From traces to conversations, through the public API.

mod cleaning;
mod corpus;
mod doubts;
mod evidence;
mod histories;
mod injected;
mod masking;
mod people;
mod previews;
mod properties;
mod replies;
mod shapes;
mod shortcuts;
mod spans;
mod support;
mod ticks;
mod variants;
