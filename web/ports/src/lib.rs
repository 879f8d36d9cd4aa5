//! The core's ports on JavaScript hosts: fetch, timers and blobs.
//!
//! Only globals that a window, a worker and Node 20 all have are used.

mod blob;
mod fetch;
mod relay;
mod stream;
mod timers;
mod turns;

use std::rc::Rc;

pub use blob::BlobInput;
pub use fetch::Fetch;
use memferry_core::ports::Host;
pub use relay::{Relay, RelayConfig};
pub use stream::byte_stream;
pub use timers::Timers;
pub use turns::give_way;

/// A host that calls services directly.
pub fn host() -> Host {
    Host { http: Rc::new(Fetch::default()), clock: Rc::new(Timers) }
}
