//! How the Gateway turns messages into memories, and how memferry writes so that it reads every one.
//!
//! # How the Gateway extracts
//!
//! Storing a message (layer L0) and making memories of it (L1) are separate, and the second can be skipped with no
//! error. The Gateway later sums the memories up in scenario files (L2) and a profile (L3).
//!
//! 1. Each write to a session adds its *user* messages to a count. When the count reaches the session's threshold,
//!    an **extraction** starts. The threshold is 1 for a new session, and climbs to 5. Short of it, an idle timer
//!    starts the extraction ten minutes later. A write with no user message starts nothing.
//! 2. Each session has a **cursor**: the `recorded_at` of the last row that was extracted. An extraction shows the
//!    model the 10 oldest rows past the cursor, and moves the cursor. A row dated behind it is never read.
//! 3. An extraction starts another only if it found at least 20 rows waiting. So of 11 to 19 waiting rows, those
//!    after the tenth stay unread until some later write.
//! 4. All cursors are kept in one file. An extraction that starts just as another ends can find that file half
//!    written. It then *loses its cursor*: it reads the session's first ten rows again, instead of the new ones.
//! 5. Cursors go by session id alone, whatever the scope or service id, and stay when the rows are deleted.
//! 6. An extraction whose model call fails moves the cursor all the same. Only one that finds something to keep leaves
//!    an entry in the **generation log**. A restart loses the timers and whatever was queued.
//! 7. Each session that gave a memory then takes a scenario run. Those go one at a time for each agent, and hold the
//!    Gateway's workers while they wait.
//!
//! The thresholds and times are settings that no route tells. So these rules choose how to write, and what came of it
//! is then observed.
//!
//! # What memferry does about it
//!
//! | Because of | It | In |
//! |---|---|---|
//! | 1 to 3 | works out from the checkpoint how many rows of a session may be unread | `rules`, `history` |
//! | 1, 3 | cuts batches so that each starts an extraction which reads all of it | `batching` |
//! | 4 | sends batches in waves, with the pipeline idle before each | `pacing` |
//! | 1, 4 | sets all idle timers in one wave, so that their extractions start together | `timers` |
//! | 1, 3, 4 | starts an extraction with temporary rows, where none of that is sure to work | `nudge` |
//! | 2, 5 | dates rows past the cursor, and gives up a session id whose cursor is out of reach | `policy` |
//! | 6 | reads the log after each wave, and keeps what it proves | `driver`, `evidence`, `watch`, `earlier` |
//! | 6 | tests the model when extractions give nothing | `canary` |
//! | 5, 6 | has rows extracted again that never reached a working model | `redo` |
//! | 7 | starts sessions no faster than they are summed up, and counts their cost | `room`, `cost`, `budget` |
//! | 2, 4 | moves the cursor past a history that is restored with its memories | `unextracted` |

mod batching;
mod budget;
mod canary;
mod cost;
mod driver;
mod earlier;
mod evidence;
mod history;
mod notices;
mod nudge;
mod outlook;
mod pacing;
mod policy;
mod redo;
mod room;
mod rules;
mod status;
mod temporary;
mod timers;
mod unextracted;
mod watch;

pub use batching::batch_sizes;
pub use cost::cost;
pub(super) use pacing::is_soon_idle;
pub(super) use policy::PipelinePolicy;
pub(super) use temporary::{is_temporary_scope, is_temporary_session, original_session};
pub(super) use unextracted::UnextractedPolicy;
