//! Builds a [`Json`] tree. It accepts exactly what `serde_json` does, which cannot pass over a part that it
//! has read before.

use std::borrow::Cow;

use bumpalo::Bump;

use super::list::{Field, Fields, List};
use super::repeats::{Lookup, Repeats};
use super::{Invalid, Json, string};
use crate::source::MAX_DEPTH;

/// How far ahead bytes are checked to be UTF-8: past many short strings, but not far into a repeat.
const CHECKED_BYTES: usize = 320;

pub struct Parser<'a, 'r> {
    bytes: &'a [u8],
    at: usize,
    /// A stretch that is known to be UTF-8, and where it starts.
    checked: (&'a str, usize),
    shared: Option<(&'a Bump, &'r mut Repeats<'a>)>,
    room: &'r mut Room<'a>,
}

/// Working space, which one parser can leave to the next.
#[derive(Default)]
pub struct Room<'a> {
    /// What the objects and arrays that are still open hold so far. Items have no name.
    open: Vec<Field<'a>>,
    unescaped: Vec<u8>,
}

impl<'a, 'r> Parser<'a, 'r> {
    pub fn new(text: &'a str, room: &'r mut Room<'a>) -> Self {
        Self { bytes: text.as_bytes(), at: 0, checked: (text, 0), shared: None, room }
    }

    /// All below the top of the tree goes in the arena, where later trees can share it.
    pub fn sharing(
        bytes: &'a [u8],
        arena: &'a Bump,
        repeats: &'r mut Repeats<'a>,
        room: &'r mut Room<'a>,
    ) -> Self {
        Self { bytes, at: 0, checked: ("", 0), shared: Some((arena, repeats)), room }
    }

    /// The one value that the text holds.
    pub fn whole(mut self) -> Result<Json<'a>, Invalid> {
        let value = self.top()?;
        if self.peek().is_ok() { Err(Invalid::Broken) } else { Ok(value) }
    }

    /// The next of several values, unless only space is left.
    pub fn next_value(&mut self) -> Option<Result<Json<'a>, Invalid>> {
        let is_closed = b"{[\"".contains(&self.peek().ok()?);
        let value = self.top();
        let runs_on = self.bytes.get(self.at).is_some_and(|next| !b" \n\t\r\"[]{},:".contains(next));
        Some(value.and_then(|value| if runs_on && !is_closed { Err(Invalid::Broken) } else { Ok(value) }))
    }

    fn top(&mut self) -> Result<Json<'a>, Invalid> {
        self.room.open.clear();
        self.unnamed(1)?;
        self.room.open.pop().map(|(_, value)| value).ok_or(Invalid::Broken)
    }

    /// Moves to the next byte that is not space.
    #[inline(always)]
    fn peek(&mut self) -> Result<u8, Invalid> {
        loop {
            let byte = *self.bytes.get(self.at).ok_or(Invalid::CutOff)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
                return Ok(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn take(&mut self) -> Result<u8, Invalid> {
        let byte = self.peek()?;
        self.at += 1;
        Ok(byte)
    }

    #[inline(never)]
    fn unnamed(&mut self, depth: usize) -> Result<(), Invalid> {
        self.value(Cow::Borrowed(""), depth)
    }

    /// Adds the next value to what is open.
    #[inline(always)]
    fn value(&mut self, name: Cow<'a, str>, depth: usize) -> Result<(), Invalid> {
        let value = match self.take()? {
            b'"' => Json::String(self.string()?),
            b'n' => self.word(b"ull").map(|()| Json::Null)?,
            b't' => self.word(b"rue").map(|()| Json::Bool(true))?,
            b'f' => self.word(b"alse").map(|()| Json::Bool(false))?,
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Invalid::TooDeep),
            b'{' => Json::Object(Fields::new(self.object(depth)?)),
            b'[' => Json::Array(self.array(depth)?),
            b'-' | b'0'..=b'9' => Json::Number(self.number()?),
            _ => return Err(Invalid::Broken),
        };
        self.room.open.push((name, value));
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'a, str>, Invalid> {
        let (start, end) = (self.at, string::plain_end(self.bytes, self.at));
        if self.bytes.get(end) != Some(&b'"') {
            return self.escaped_string();
        }
        self.at = end + 1;
        self.text(start, end).map(Cow::Borrowed)
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> Result<Cow<'a, str>, Invalid> {
        let text = string::unescape(self.bytes, &mut self.at, &mut self.room.unescaped)?;
        Ok(match self.shared {
            Some((arena, _)) => Cow::Borrowed(arena.alloc_str(text)),
            None => Cow::Owned(text.to_owned()),
        })
    }

    #[inline(always)]
    fn text(&mut self, start: usize, end: usize) -> Result<&'a str, Invalid> {
        let (checked, from) = self.checked;
        match checked.get(start - from..end - from) {
            Some(text) => Ok(text),
            None => self.check(start, end),
        }
    }

    #[inline(never)]
    fn check(&mut self, start: usize, end: usize) -> Result<&'a str, Invalid> {
        let ahead = self.bytes.get(end.max(start + CHECKED_BYTES)..).unwrap_or_default();
        let rest_of_character = ahead.iter().take_while(|&&byte| byte & 0xc0 == 0x80).count();
        let stretch = &self.bytes[start..self.bytes.len() - ahead.len() + rest_of_character];
        self.checked = (simdutf8::basic::from_utf8(stretch).map_err(|_| Invalid::Broken)?, start);
        Ok(&self.checked.0[..end - start])
    }

    #[inline(always)]
    fn word<const N: usize>(&mut self, wanted: &[u8; N]) -> Result<(), Invalid> {
        let rest = &self.bytes[self.at..];
        if rest.first_chunk() != Some(wanted) {
            return Err(if wanted.starts_with(rest) { Invalid::CutOff } else { Invalid::Broken });
        }
        self.at += N;
        Ok(())
    }

    #[inline(never)]
    fn number(&mut self) -> Result<serde_json::Number, Invalid> {
        let start = self.at - 1;
        while let Some(b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E') = self.bytes.get(self.at) {
            self.at += 1;
        }
        let spelled = self.text(start, self.at)?;
        spelled.parse().map_err(|_| {
            let may_go_on = self.at == self.bytes.len()
                && !spelled.ends_with(|last: char| last.is_ascii_digit())
                && [spelled, "0"].concat().parse::<serde_json::Number>().is_ok();
            if may_go_on { Invalid::CutOff } else { Invalid::Broken }
        })
    }

    #[inline(never)]
    fn object(&mut self, depth: usize) -> Result<List<'a, Field<'a>>, Invalid> {
        let start = self.room.open.len();
        let mut next = if self.peek()? == b'}' { self.take()? } else { b',' };
        while next == b',' {
            if self.take()? != b'"' {
                return Err(Invalid::Broken);
            }
            let name = self.string()?;
            if self.take()? != b':' {
                return Err(Invalid::Broken);
            }
            self.value(name, depth + 1)?;
            next = self.take()?;
        }
        if next == b'}' { Ok(self.close(start, depth, |field| field)) } else { Err(Invalid::Broken) }
    }

    #[inline(never)]
    fn array(&mut self, depth: usize) -> Result<List<'a, Json<'a>>, Invalid> {
        let start = self.room.open.len();
        let mut lookup = Lookup::at_depth(depth);
        let mut next = if self.peek()? == b']' { self.take()? } else { b',' };
        while next == b',' {
            self.item(&mut lookup, depth + 1)?;
            next = self.take()?;
        }
        if next == b']' { Ok(self.close(start, depth, |(_, item)| item)) } else { Err(Invalid::Broken) }
    }

    fn item(&mut self, lookup: &mut Lookup, depth: usize) -> Result<(), Invalid> {
        let (first, start) = (self.peek()?, self.at);
        let Some((_, repeats)) = self.shared.as_ref().filter(|_| first == b'{') else {
            return self.unnamed(depth);
        };
        if let Some((known, length)) = repeats.find(lookup, &self.bytes[start..]) {
            self.at += length;
            self.room.open.push((Cow::Borrowed(""), Json::Object(known)));
            return Ok(());
        }
        self.unnamed(depth)?;
        if let (Some((arena, repeats)), Some((_, Json::Object(fields)))) =
            (&mut self.shared, self.room.open.last())
        {
            repeats.keep(lookup, &self.bytes[start..self.at], fields, arena);
        }
        Ok(())
    }

    #[inline(always)]
    fn close<T>(&mut self, start: usize, depth: usize, part: impl Fn(Field<'a>) -> T) -> List<'a, T> {
        let held = self.room.open.drain(start..).map(part);
        match self.shared {
            // The top is where readers make changes.
            Some((arena, _)) if depth > 1 => List::Borrowed(arena.alloc_slice_fill_iter(held)),
            _ => List::Owned(held.collect()),
        }
    }
}
