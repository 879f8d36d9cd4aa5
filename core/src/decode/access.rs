//! The insides of arrays, maps, structs and enums.

use std::borrow::Cow;

use serde::de::value::U32Deserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::Mismatch;
use super::node::{Node, Result};
use crate::json::Json;

pub(super) struct Items<'j> {
    pub parent: Node<'j>,
    pub rest: &'j [Json<'j>],
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.rest.split_off_first().map(|item| seed.deserialize(self.parent.child(item))).transpose()
    }
}

pub(super) struct Entries<'j> {
    pub parent: Node<'j>,
    pub rest: &'j [(Cow<'j, str>, Json<'j>)],
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((name, _)) = self.rest.first() else { return Ok(None) };
        seed.deserialize(Node { json: Some(&Json::String(Cow::Borrowed(name))), strict: false }).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(Node { json: self.rest.split_off_first().map(|(_, value)| value), ..self.parent })
    }
}

/// A struct's fields in the order of their declaration.
pub(super) struct Fields<'j> {
    pub given: Entries<'j>,
    pub names: &'static [&'static str],
    pub asked: usize,
}

impl<'j> Fields<'j> {
    fn get(&self, wanted: &str) -> Option<&'j Json<'j>> {
        self.given.rest.iter().find(|(name, _)| name == wanted).map(|(_, value)| value)
    }

    #[inline(never)]
    fn advance(&mut self) -> Node<'j> {
        self.asked += 1;
        Node { json: self.names.get(self.asked - 1).and_then(|name| self.get(name)), ..self.given.parent }
    }

    /// Lays it on the field that was read last.
    #[inline(never)]
    pub fn locate(&self, mismatch: Mismatch) -> Mismatch {
        match self.names.get(self.asked.wrapping_sub(1)) {
            Some(name) => mismatch.within(name, self.get(name).is_some()),
            None => mismatch,
        }
    }
}

impl<'de> SeqAccess<'de> for Fields<'_> {
    type Error = Mismatch;

    /// An absent `Option` is `None`. For any other absent field, serde takes the default or fails.
    #[inline(never)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let node = self.advance();
        match seed.deserialize(node) {
            Ok(value) => Ok(Some(value)),
            Err(mismatch) if node.json.is_some() => Err(mismatch),
            Err(_) => Ok(None),
        }
    }
}

pub(super) struct Variant<'j> {
    pub index: u32,
    pub content: Node<'j>,
}

impl<'de, 'j> EnumAccess<'de> for Variant<'j> {
    type Error = Mismatch;
    type Variant = Node<'j>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Node<'j>)> {
        Ok((seed.deserialize(U32Deserializer::<Mismatch>::new(self.index))?, self.content))
    }
}

impl<'de> VariantAccess<'de> for Node<'_> {
    type Error = Mismatch;

    #[inline(never)]
    fn unit_variant(self) -> Result<()> {
        if self.json.is_none_or(Json::is_null) { Ok(()) } else { Err(Mismatch::expected("null")) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", names, visitor)
    }
}
