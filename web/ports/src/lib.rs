//! The core's ports on JavaScript hosts: fetch, timers and blobs.
