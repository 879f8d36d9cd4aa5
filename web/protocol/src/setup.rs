//! Starting up, keys, and this browser's storage.

use std::fmt;

use memferry_core::stores::{Destination, Scope};
use memferry_core::{Error, Secret};
use memferry_web_ports::RelayConfig;
use serde::{Deserialize, Serialize};

use crate::places::Service;

/// A key on its way to the worker, which keeps it in memory only.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key(pub String);

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

impl From<Key> for Secret {
    fn from(key: Key) -> Self {
        key.0.into()
    }
}

/// Comes first; other calls wait for it. Tasks that a closed tab left unfinished then carry on by themselves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    /// The page's own.
    pub origin: String,
    /// From the link's fragment.
    pub token: Option<Key>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Started {
    /// None if Opik and Memory Core are called directly.
    pub relay: Option<RelayConfig>,
    /// A token that the relay refused, or storage that cannot be used. Previewing still works.
    pub problems: Vec<Error>,
}

/// Holds for later calls to that address. An empty key leaves it to the relay to add one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetKey {
    pub service: Service,
    /// For a bucket or Langfuse, the secret key.
    pub key: Key,
    /// A bucket's access key, or Langfuse's public key.
    #[serde(default)]
    pub access_key: Key,
    #[serde(default)]
    pub session_token: Key,
}

/// The error's code tells a wrong key from a wrong address from a blocked call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestConnection {
    pub store: Destination,
    pub scope: Scope,
}

/// Long work that is not a task. One of each kind runs at a time, and a new one cancels the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    Load,
    Price,
    Save,
    Verify,
    Undo,
    Forget,
}

/// Makes that call fail with `Cancelled`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cancel(pub Work);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeasureStorage;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Storage {
    pub conversations: u64,
    pub messages: u64,
    pub memories: u64,
    /// Bytes, if the browser will say.
    pub used: Option<u64>,
    pub quota: Option<u64>,
    pub persistent: bool,
}

/// Removes all that "this browser" holds, and the task list. It is refused while a task runs in any tab.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClearStorage;
