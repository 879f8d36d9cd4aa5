//! A JSON tree that borrows its text from the input and keeps the order of keys.

use std::borrow::Cow;
use std::ops::Deref;

use crate::names::{is_same_name, name_bit};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    /// An integer of over 64 bits is a [`Self::String`] of its digits instead.
    Number(serde_json::Number),
    String(Cow<'a, str>),
    Array(List<'a, Json<'a>>),
    Object(Fields<'a>),
}

impl<'a> Json<'a> {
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
    // Inlined, the bit and the length of a literal name are constants.
    #[inline(always)]
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        let Self::Object(fields) = self else { return None };
        if !fields.may_have(key) {
            return None;
        }
        Some(&fields[fields.position(key)?].1).filter(|value| !value.is_null())
    }

    /// A field that holds a string.
    #[inline(always)]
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

/// Like `Cow<[T]>`, but covariant in `T`, so that a tree can be used where one with a shorter lifetime is wanted.
#[derive(Clone, Debug)]
pub enum List<'a, T> {
    Borrowed(&'a [T]),
    Owned(Box<[T]>),
}

impl<T: Clone> List<'_, T> {
    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::Borrowed(list) => list.to_vec(),
            Self::Owned(list) => list.into(),
        }
    }

    fn own(&mut self) -> &mut [T] {
        match self {
            Self::Borrowed(list) => {
                *self = Self::Owned(list.to_vec().into());
                self.own()
            }
            Self::Owned(list) => list,
        }
    }
}

impl<T> Deref for List<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(list) => list,
            Self::Owned(list) => list,
        }
    }
}

impl<T: PartialEq> PartialEq for List<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

pub type Field<'a> = (Cow<'a, str>, Json<'a>);

/// In the order in which they were written.
#[derive(Clone, Debug, derive_more::Deref, PartialEq)]
pub struct Fields<'a> {
    /// The [`name_bit`] of every name. Most lookups are for an absent field, and need look no further.
    name_bits: u64,
    #[deref(forward)]
    list: List<'a, Field<'a>>,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(crate) fn new(list: List<'a, Field<'a>>) -> Self {
        Self { name_bits: list.iter().fold(0, |bits, (name, _)| bits | name_bit(name)), list }
    }

    #[inline(always)]
    pub(crate) fn borrowed(&'a self) -> Self {
        Self { name_bits: self.name_bits, list: List::Borrowed(&self.list) }
    }

    #[inline(always)]
    fn may_have(&self, name: &str) -> bool {
        self.name_bits & name_bit(name) != 0
    }

    /// The first field of this name.
    #[inline(always)]
    fn position(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|(known, _)| is_same_name(known.as_bytes(), name.as_bytes()))
    }

    fn value_mut(&mut self, at: usize) -> &mut Json<'a> {
        &mut self.list.own()[at].1
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = (&str, &mut Json<'a>)> {
        self.list.own().iter_mut().map(|(name, value)| (&**name, value))
    }

    pub fn take_all(&mut self) -> Vec<Field<'a>> {
        std::mem::replace(self, Self::new(List::Borrowed(&[]))).list.into_vec()
    }
}
