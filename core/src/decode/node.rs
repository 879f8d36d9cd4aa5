//! One value of the tree, as serde sees it. Each method makes only the one visit that its type needs.

use serde::de::{Deserializer, Error, Visitor};
use serde::forward_to_deserialize_any;

use super::Mismatch;
use super::access::{Entries, Fields, Items, Variant};
use crate::json::Json;

pub(super) type Result<T> = std::result::Result<T, Mismatch>;

#[derive(Clone, Copy)]
pub(super) struct Node<'j> {
    /// None for a field that is not there.
    pub json: Option<&'j Json<'j>>,
    pub strict: bool,
}

impl<'j> Node<'j> {
    pub fn child(self, json: &'j Json<'j>) -> Self {
        Self { json: Some(json), ..self }
    }

    #[inline(never)]
    fn is_not(self, what: &str) -> Mismatch {
        if self.json.is_some() { Mismatch::expected(what) } else { Mismatch::ABSENT }
    }

    fn number<T>(self, what: &str, read: impl Fn(&serde_json::Number) -> Option<T>) -> Result<T> {
        match self.json {
            Some(Json::Number(number)) => read(number),
            _ => None,
        }
        .ok_or_else(|| self.is_not(what))
    }

    #[inline(never)]
    fn items(self) -> Result<Items<'j>> {
        match self.json {
            Some(json @ Json::Array(_)) => Ok(Items { parent: self, rest: json.items() }),
            _ => Err(self.is_not("an array")),
        }
    }

    #[inline(never)]
    fn entries(self) -> Result<Entries<'j>> {
        match self.json {
            Some(Json::Object(fields)) => Ok(Entries { parent: self, rest: fields }),
            _ => Err(self.is_not("an object")),
        }
    }

    #[inline(never)]
    fn fields(self, names: &'static [&'static str]) -> Result<Fields<'j>> {
        let given = self.entries()?;
        if self.strict
            && let Some((unknown, _)) = given.rest.iter().find(|(name, _)| !names.contains(&&**name))
        {
            return Err(Mismatch::unknown_field(unknown, names));
        }
        Ok(Fields { given, names, asked: 0 })
    }

    #[inline(never)]
    fn variant(self, names: &'static [&'static str]) -> Result<Variant<'j>> {
        let (name, json): (&str, _) = match self.json {
            Some(Json::String(name)) => (name, None),
            Some(Json::Object(fields)) if fields.len() == 1 => (&fields[0].0, Some(&fields[0].1)),
            _ => return Err(self.is_not("the name of a choice")),
        };
        let index = names.iter().position(|known| *known == name);
        let index = index.ok_or_else(|| Mismatch::unknown_variant(name, names))?;
        Ok(Variant { index: index as u32, content: Self { json, ..self } })
    }
}

macro_rules! same_as {
    ($general:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$general(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Node<'_> {
    type Error = Mismatch;

    same_as!(deserialize_u64: deserialize_u8 deserialize_u16 deserialize_u32);
    same_as!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32);
    same_as!(deserialize_f64: deserialize_f32);
    same_as!(deserialize_str: deserialize_char deserialize_string deserialize_identifier);
    forward_to_deserialize_any!(bytes byte_buf);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.json.ok_or(Mismatch::ABSENT)? {
            Json::Null => visitor.visit_unit(),
            Json::Bool(flag) => visitor.visit_bool(*flag),
            Json::Number(number) if number.is_u64() => self.deserialize_u64(visitor),
            Json::Number(number) if number.is_i64() => self.deserialize_i64(visitor),
            Json::Number(_) => self.deserialize_f64(visitor),
            Json::String(text) => visitor.visit_str(text),
            Json::Array(_) => self.deserialize_seq(visitor),
            Json::Object(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.json.map_or(Err(Mismatch::ABSENT), |_| visitor.visit_unit())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.json {
            Some(Json::Bool(flag)) => visitor.visit_bool(*flag),
            _ => Err(self.is_not("true or false")),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u64(self.number("a whole number", serde_json::Number::as_u64)?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_i64(self.number("an integer", serde_json::Number::as_i64)?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.number("a number", serde_json::Number::as_f64)?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.json.and_then(Json::as_str).ok_or_else(|| self.is_not("a string"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.json.is_none_or(Json::is_null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.json.is_some_and(Json::is_null) { visitor.visit_unit() } else { Err(self.is_not("null")) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.items()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let items = self.items()?;
        if items.rest.len() > length { Err(self.is_not("fewer items")) } else { visitor.visit_seq(items) }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.entries()?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut fields = self.fields(names)?;
        match visitor.visit_seq(&mut fields) {
            // An alias adds a name, but no position.
            Ok(_) if fields.asked < names.len() => Err(self.is_not("a type with no alias")),
            Ok(value) => Ok(value),
            Err(mismatch) => Err(fields.locate(mismatch)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self.variant(names)?)
    }
}
