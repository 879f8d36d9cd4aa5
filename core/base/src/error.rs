//! The one error type: a code for programs, and a sentence that gives a person the cause and the next step.

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::Text;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// An option or address that cannot be right. The command line exits with 2.
    Usage,
    /// A file that cannot be read as what it should be.
    BadInput,
    /// Input past a stated limit.
    TooLarge,
    /// A missing or wrong key.
    Auth,
    NotFound,
    /// Something answered, but not the service that was expected.
    WrongAddress,
    /// Nothing answered.
    Unreachable,
    /// A certificate was refused, or no secure connection could be agreed. A browser does not tell.
    Tls,
    /// The proxy that the environment names did not pass the request on. A browser does not tell.
    Proxy,
    /// The service is up, but the browser will not let this page call it.
    Blocked,
    Timeout,
    /// A rate limit or quota that waiting did not clear.
    RateLimited,
    /// The service refused a request or failed.
    Service,
    /// A disk, or the browser's storage, failed or is full.
    Storage,
    /// Another tab or process holds the job.
    Busy,
    /// Several people's words would be written under one id.
    MixedPeople,
    /// Several people would go into one agent, whose profile they would share.
    SharedProfile,
    /// What was read back is not what should be there.
    Mismatch,
    /// The store keeps messages, but its model makes no memories of them.
    NotExtracted,
    Cancelled,
}

#[derive(Clone, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "CoreError"))]
#[display("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: Text,
}

impl Error {
    pub fn new(code: ErrorCode, message: Text) -> Self {
        Self { code, message }
    }

    pub fn into_message(self) -> Text {
        self.message
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`]: `error!(NotFound, "No project is named {name}.", "没有名为 {name} 的项目。")`.
#[macro_export]
macro_rules! error {
    ($code:ident, $en:literal, $zh:literal $(,)?) => {
        $crate::Error::new($crate::ErrorCode::$code, $crate::text!($en, $zh))
    };
}
