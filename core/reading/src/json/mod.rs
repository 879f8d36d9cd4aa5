//! A JSON tree that borrows its text from the input and keeps the order of keys.

mod list;
mod mend;
mod parse;
mod repeats;
mod series;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;

pub(crate) use list::is_same_name;
pub use list::{Fields, List};
use parse::{Parser, Room};
pub(crate) use series::Series;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(serde_json::Number),
    String(Cow<'a, str>),
    Array(List<'a, Json<'a>>),
    Object(Fields<'a>),
}

/// Why a text is not JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    Broken,
    TooDeep,
}

/// For a service's reply, where half a surrogate pair in one text must not fail the rest.
pub fn from_str_lenient<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|error| serde_json::from_str(&mend::mend(text)).or(Err(error)))
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Invalid> {
        Parser::new(text, &mut Room::default()).whole()
    }

    /// Also reads Python literals, `NaN`, lone surrogates and trailing commas. The error is that of the text
    /// as it stands.
    pub fn parse_lenient(text: &'a str) -> Result<Self, Invalid> {
        Self::parse(text).or_else(|error| Json::parse(&mend::mend(text)).map(Json::into_owned).or(Err(error)))
    }

    /// Gives `each` the values that follow one another in a text, up to the first error.
    pub(crate) fn parse_several(text: &'a str, mut each: impl FnMut(Self)) -> Result<(), Invalid> {
        let mut room = Room::default();
        let mut parser = Parser::new(text, &mut room);
        while let Some(value) = parser.next_value() {
            each(value?);
        }
        Ok(())
    }

    pub fn object(fields: Vec<(Cow<'a, str>, Self)>) -> Self {
        Self::Object(Fields::new(List::Owned(fields.into())))
    }

    pub fn array(items: Vec<Self>) -> Self {
        Self::Array(List::Owned(items.into()))
    }

    pub fn into_owned(self) -> Json<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(flag),
            Self::Number(number) => Json::Number(number),
            Self::String(text) => Json::String(own(text)),
            Self::Array(items) => Json::array(items.into_vec().into_iter().map(Json::into_owned).collect()),
            Self::Object(mut fields) => Json::object(
                fields.take_all().into_iter().map(|(name, value)| (own(name), value.into_owned())).collect(),
            ),
        }
    }

    /// Moves a field's value out of an object, leaving null.
    pub fn take(&mut self, key: &str) -> Option<Json<'a>> {
        let Self::Object(fields) = self else { return None };
        let at = fields.position(key)?;
        Some(std::mem::take(fields.value_mut(at))).filter(|value| !value.is_null())
    }

    /// Sets or adds an object's field.
    pub fn set(&mut self, key: &'a str, value: Json<'a>) {
        let Self::Object(fields) = self else { return };
        match fields.position(key) {
            Some(at) => *fields.value_mut(at) = value,
            None => {
                let mut longer = fields.take_all();
                longer.push((key.into(), value));
                *self = Self::object(longer);
            }
        }
    }

    /// A field that holds a number, or the digits of one, as a CSV cell does.
    pub fn number(&self, key: &str) -> Option<f64> {
        match self.get(key)? {
            Self::Number(number) => number.as_f64(),
            other => other.as_str()?.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }

    /// An object's field. Null counts as absent, since exports differ in which of the two they write.
    // Inlined, a name that is spelled out is nearly free to look for, but WebAssembly would grow too much.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        let Self::Object(fields) = self else { return None };
        if !fields.may_have(key) {
            return None;
        }
        Some(&fields[fields.position(key)?].1).filter(|value| !value.is_null())
    }

    /// A field that holds a string.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// An array's items; none for anything else.
    pub fn items(&self) -> &[Json<'a>] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    /// An object's fields; none for anything else.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &Json<'a>)> {
        let fields = match self {
            Self::Object(fields) => &fields[..],
            _ => &[],
        };
        fields.iter().map(|(name, value)| (name.as_ref(), value))
    }
}

impl From<String> for Json<'_> {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl serde::Serialize for Json<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(_) => serializer.collect_map(self.fields()),
        }
    }
}

/// Whether a text is JSON as far as it goes, and ends too early.
pub(crate) fn is_cut_off(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_err_and(|error| error.is_eof())
}
