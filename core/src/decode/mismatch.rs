//! Why some JSON is not the type that was wanted.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

/// It never quotes a value, which may be a key. With no cause, something is absent: that is usual for a field with
/// a default, so it allocates nothing.
#[derive(Debug)]
pub struct Mismatch(Option<Box<Cause>>);

#[derive(Debug)]
struct Cause(String);

impl Mismatch {
    pub(super) const ABSENT: Self = Self(None);

    #[inline(never)]
    fn new(cause: fmt::Arguments<'_>) -> Self {
        Self(Some(Box::new(Cause(fmt::format(cause)))))
    }

    #[inline(never)]
    pub(super) fn expected(what: &str) -> Self {
        Self::new(format_args!("expected {what}"))
    }

    pub(super) fn within(self, field: &'static str, is_given: bool) -> Self {
        if is_given { Self::new(format_args!("{field}: {self}")) } else { de::Error::missing_field(field) }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_ref().map_or("expected more items", |cause| &cause.0))
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(format_args!("{cause}"))
    }

    fn invalid_type(_: Unexpected<'_>, _: &dyn Expected) -> Self {
        Self::expected("another type")
    }

    fn invalid_value(_: Unexpected<'_>, _: &dyn Expected) -> Self {
        Self::expected("a value in range")
    }

    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        Self::ABSENT
    }
}
