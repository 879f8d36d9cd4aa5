//! A JSON tree that borrows its text from the input and keeps the order of keys.

mod mend;
mod parse;

use std::borrow::Cow;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(serde_json::Number),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// Also reads Python literals, `NaN`, lone surrogates and trailing commas. The error is that of the text
    /// as it stands.
    pub fn parse_lenient(text: &'a str) -> serde_json::Result<Self> {
        Self::parse(text).or_else(|error| Json::parse(&mend::mend(text)).map(Json::into_owned).or(Err(error)))
    }

    pub fn into_owned(self) -> Json<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(flag),
            Self::Number(number) => Json::Number(number),
            Self::String(text) => Json::String(own(text)),
            Self::Array(items) => Json::Array(items.into_iter().map(Json::into_owned).collect()),
            Self::Object(fields) => Json::Object(
                fields.into_iter().map(|(name, value)| (own(name), value.into_owned())).collect(),
            ),
        }
    }

    /// Moves a field's value out of an object, leaving null.
    pub fn take(&mut self, key: &str) -> Option<Json<'a>> {
        let Self::Object(fields) = self else { return None };
        let (_, value) = fields.iter_mut().find(|(name, _)| name == key)?;
        Some(std::mem::take(value)).filter(|value| !value.is_null())
    }

    /// Sets or adds an object's field.
    pub fn set(&mut self, key: &'a str, value: Json<'a>) {
        let Self::Object(fields) = self else { return };
        match fields.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value,
            None => fields.push((key.into(), value)),
        }
    }

    /// A field that holds a number, or the digits of one, as a CSV cell does.
    pub fn number(&self, key: &str) -> Option<f64> {
        match self.get(key)? {
            Self::Number(number) => number.as_f64(),
            other => other.as_str()?.trim().parse().ok(),
        }
    }

    /// An object's field. Null counts as absent, since exports differ in which of the two they write.
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        self.fields().find(|(name, _)| *name == key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// A field that holds a string.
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
            Self::Object(fields) => fields.as_slice(),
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
