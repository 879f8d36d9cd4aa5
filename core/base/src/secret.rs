//! A key that cannot be printed or stored by accident.

use serde::Deserialize;

/// It has no `Display` and no `Serialize`, so a log line or checkpoint that would hold one does not compile.
#[derive(Clone, derive_more::Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(from = "String")]
#[debug("Secret(..)")]
pub struct Secret(String);

impl Secret {
    /// For the header or signature that needs it, and nothing else.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes the key out of text that a server sent back, since some echo it in their errors.
    pub fn redact(&self, text: &str) -> String {
        if self.is_empty() { text.to_owned() } else { text.replace(&self.0, "[key]") }
    }
}

impl From<String> for Secret {
    fn from(key: String) -> Self {
        Self(key.trim().to_owned())
    }
}
