//! The items of an array and the fields of an object.

use std::borrow::Cow;
use std::ops::Deref;

use super::Json;

/// A [`Cow`] of a slice that, unlike it, can pass for one with a shorter lifetime inside a tree.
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
#[derive(Clone, Debug, PartialEq)]
pub struct Fields<'a> {
    /// The [`mark`] of every name. Most lookups are for a field that is not there, and end on this.
    marks: u64,
    list: List<'a, Field<'a>>,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(super) fn new(list: List<'a, Field<'a>>) -> Self {
        Self { marks: marks(&list), list }
    }

    #[inline(always)]
    pub(super) fn borrowed(&'a self) -> Self {
        Self { marks: self.marks, list: List::Borrowed(&self.list) }
    }

    #[inline(always)]
    pub(super) fn may_have(&self, name: &str) -> bool {
        self.marks & mark(name) != 0
    }

    /// The first field of this name.
    #[inline(always)]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|(known, _)| is_same_name(known.as_bytes(), name.as_bytes()))
    }

    pub(super) fn value_mut(&mut self, at: usize) -> &mut Json<'a> {
        &mut self.list.own()[at].1
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = (&str, &mut Json<'a>)> {
        self.list.own().iter_mut().map(|(name, value)| (&**name, value))
    }

    pub fn take_all(&mut self) -> Vec<Field<'a>> {
        std::mem::replace(self, Self::new(List::Borrowed(&[]))).list.into_vec()
    }
}

impl<'a> Deref for Fields<'a> {
    type Target = [Field<'a>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

fn marks(fields: &[Field<'_>]) -> u64 {
    fields.iter().fold(0, |marks, (name, _)| marks | mark(name))
}

#[inline(always)]
fn mark(name: &str) -> u64 {
    let bytes = name.as_bytes();
    let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return 1 };
    1 << ((bytes.len() as u32).wrapping_mul(7).wrapping_add(u32::from(first) * 3 + u32::from(last) * 13) % 64)
}

/// A word from each end covers nearly every name, and saves a call.
#[inline(always)]
pub fn is_same_name(one: &[u8], other: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(one: &[u8], other: &[u8]) -> bool {
        one.first_chunk::<N>() == other.first_chunk() && one.last_chunk::<N>() == other.last_chunk()
    }
    one.len() == other.len()
        && match one.len() {
            4..8 => ends::<4>(one, other),
            8..=16 => ends::<8>(one, other),
            _ => one == other,
        }
}
