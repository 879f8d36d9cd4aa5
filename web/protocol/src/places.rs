//! Where data comes from and goes to. Nothing here holds a key, so all of it can be stored.

use memferry_core::bucket::Settings;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Opik {
    /// Any link to its UI or API.
    pub url: String,
    pub workspace: Option<String>,
    pub auth_scheme: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gateway {
    pub url: String,
    pub service_id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BucketAddress {
    /// Such as `obs://bucket/path`.
    pub url: String,
    pub settings: Settings,
}

/// A store of conversations and memories.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Site {
    #[default]
    Browser,
    MemoryCore(Gateway),
}

/// Something that takes a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Service {
    Opik(Opik),
    MemoryCore(Gateway),
    Bucket(BucketAddress),
}
