//! Why a text is not JSON, and the limits on what is read.

pub const MAX_DEPTH: usize = 128;
/// The [`Framer`](crate::Framer) holds no more than this of one value.
pub const MAX_VALUE_BYTES: usize = 64 << 20;
/// A tree takes some 50 bytes a value, however short the text of that is.
pub const MAX_VALUES: usize = 4_000_000;

/// The parser gives only the first three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    Broken,
    TooDeep,
    TooManyValues,
    CutOff,
    TooLarge,
    /// An item of a list of records that cannot be a record.
    NotAnObject,
}

impl From<sonic_rs::Error> for Invalid {
    #[cold]
    fn from(_: sonic_rs::Error) -> Self {
        Self::Broken
    }
}

/// Whether a text is JSON as far as it goes, and ends too early.
pub fn is_cut_off(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_err_and(|error| error.is_eof())
}
