//! Where data comes from and goes to. Nothing here holds a key, so all of it can be stored.

use memferry_core::bucket::{Location, Settings};
use memferry_core::origin_of;
use memferry_core::source::opik::Link;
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

impl Service {
    /// Where its key would go. None if the address cannot be read.
    pub fn origin(&self) -> Option<String> {
        match self {
            Self::Opik(opik) => Link::parse(&opik.url).ok().map(|link| link.origin),
            Self::MemoryCore(gateway) => origin_of(&gateway.url),
            Self::Bucket(bucket) => Location::parse(&bucket.url, &bucket.settings).ok()?.origin(),
        }
    }
}
