//! Destinations: what a store must do, and the Memory Core client.
