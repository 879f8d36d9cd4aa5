//! Builds a [`Json`] tree from the tokens that `sonic-rs` reads.

use std::borrow::Cow;

use bumpalo::Bump;
use sonic_rs::Read;
use sonic_rs::parser::{Parser as Tokens, Reference};
use sonic_rs::reader::Reader;

use crate::invalid::{Invalid, MAX_DEPTH, MAX_VALUES};
use crate::mend::mend;
use crate::repeats::{Lookup, Repeats};
use crate::value::{Field, Fields, Json, List};

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Invalid> {
        Parser::new(text, &mut Scratch::default()).whole()
    }

    /// Also reads Python literals, `NaN`, lone surrogates and trailing commas. The error is that of the text
    /// as it stands.
    pub fn parse_lenient(text: &'a str) -> Result<Self, Invalid> {
        match Self::parse(text) {
            Err(Invalid::Broken) => Json::parse(&mend(text)).map(Json::into_owned).or(Err(Invalid::Broken)),
            other => other,
        }
    }

    /// Gives `each` the values that follow one another in a text, up to the first error.
    pub fn parse_several(text: &'a str, mut each: impl FnMut(Self)) -> Result<(), Invalid> {
        let mut scratch = Scratch::default();
        let mut parser = Parser::new(text, &mut scratch);
        while let Some(value) = parser.next_value() {
            each(value?);
        }
        Ok(())
    }
}

/// Whether to pass over a field, given its name and how many objects and lists are around it. Of its value only the
/// brackets and quotes are checked.
pub type IsBulk = fn(&str, usize) -> bool;

/// Each step leaves its value in the last of the open fields, which is much quicker than passing it back up.
pub struct Parser<'a, 'r> {
    bytes: &'a [u8],
    tokens: Tokens<Read<'a>>,
    shared: Option<(&'a Bump, &'r mut Repeats<'a>)>,
    scratch: &'r mut Scratch<'a>,
    /// How many values the lists and objects that have been closed hold.
    closed: usize,
    pub is_bulk: Option<IsBulk>,
}

/// Working space, which one parser can leave to the next.
#[derive(Default)]
pub struct Scratch<'a> {
    /// What the objects and arrays that are still open hold so far. Items have no name.
    open: Vec<Field<'a>>,
    unescaped: Vec<u8>,
}

type Step = Result<(), Invalid>;

impl<'a, 'r> Parser<'a, 'r> {
    pub fn new(text: &'a str, scratch: &'r mut Scratch<'a>) -> Self {
        Self {
            bytes: text.as_bytes(),
            tokens: Tokens::new(Read::from(text)),
            shared: None,
            scratch,
            closed: 0,
            is_bulk: None,
        }
    }

    /// All below the top of the tree goes in the arena, where later trees can share it.
    pub fn share(&mut self, arena: &'a Bump, repeats: &'r mut Repeats<'a>) {
        self.shared = Some((arena, repeats));
    }

    /// The one value that the text holds.
    pub fn whole(&mut self) -> Result<Json<'a>, Invalid> {
        let value = self.next_value().unwrap_or(Err(Invalid::Broken))?;
        if self.tokens.skip_space().is_some() { Err(Invalid::Broken) } else { Ok(value) }
    }

    /// The next of several values, unless only space is left.
    fn next_value(&mut self) -> Option<Result<Json<'a>, Invalid>> {
        let first = self.tokens.skip_space()?;
        self.scratch.open.clear();
        self.closed = 0;
        self.open("");
        Some(self.any_value(first, 1).and_then(|()| {
            let runs_on = !b"{[\"".contains(&first)
                && self
                    .bytes
                    .get(self.tokens.offset())
                    .is_some_and(|next| !b" \n\t\r\"[]{},:".contains(next));
            self.scratch.open.pop().map(|(_, value)| value).filter(|_| !runs_on).ok_or(Invalid::Broken)
        }))
    }

    #[inline(always)]
    fn next(&mut self) -> Result<u8, Invalid> {
        self.tokens.skip_space().ok_or(Invalid::Broken)
    }

    #[inline(always)]
    fn open(&mut self, name: &'a str) {
        if self.scratch.open.len() == self.scratch.open.capacity() {
            self.scratch.open.reserve(16);
        }
        // Always true, but it lets the compiler build the field in place.
        if self.scratch.open.len() < self.scratch.open.capacity() {
            self.scratch.open.push((Cow::Borrowed(name), Json::Null));
        }
    }

    #[inline(always)]
    fn put(&mut self, value: Json<'a>) {
        match self.scratch.open.last_mut() {
            // It replaces null, so forgetting saves a call to drop and leaks nothing.
            Some((_, place)) => std::mem::forget(std::mem::replace(place, value)),
            None => std::mem::forget(value),
        }
    }

    #[inline(never)]
    fn any_value(&mut self, first: u8, depth: usize) -> Step {
        match first {
            _ if self.closed + self.scratch.open.len() > MAX_VALUES => Err(Invalid::TooManyValues),
            b'"' => self.string(),
            b'{' | b'[' if depth == MAX_DEPTH => Err(Invalid::TooDeep),
            b'{' => self.object(depth),
            b'[' => self.array(depth),
            b'n' => Ok(self.tokens.parse_literal("ull")?),
            b't' | b'f' => {
                self.put(Json::Bool(first == b't'));
                Ok(self.tokens.parse_literal(if first == b't' { "rue" } else { "alse" })?)
            }
            _ => {
                let text = self.tokens.skip_number(first)?;
                let number: serde_json::Number = text.parse().map_err(|_| Invalid::Broken)?;
                // An integer of over 64 bits is an id, and rounding would make several ids one.
                let is_too_long = number.is_f64() && text.len() > 18 && !text.contains(['.', 'e', 'E']);
                self.put(if is_too_long { Json::String(Cow::Borrowed(text)) } else { Json::Number(number) });
                Ok(())
            }
        }
    }

    #[inline(never)]
    fn string(&mut self) -> Step {
        match self.tokens.parse_str(&mut self.scratch.unescaped)? {
            Reference::Borrowed(text) => self.put(Json::String(Cow::Borrowed(text))),
            Reference::Copied(text) => {
                let text = kept(text, self.shared.as_ref().map(|shared| shared.0));
                self.put(Json::String(text));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn object(&mut self, depth: usize) -> Step {
        let start = self.scratch.open.len();
        let mut first = self.next()?;
        while first != b'}' || self.scratch.open.len() > start {
            require(first, b'"')?;
            match self.tokens.parse_str(&mut self.scratch.unescaped)? {
                Reference::Borrowed(name) => self.open(name),
                Reference::Copied(name) => {
                    self.scratch
                        .open
                        .push((kept(name, self.shared.as_ref().map(|shared| shared.0)), Json::Null));
                }
            }
            require(self.next()?, b':')?;
            if let Some(is_bulk) = self.is_bulk
                && self.scratch.open.last().is_some_and(|(name, _)| is_bulk(name, depth))
            {
                self.pass_over()?;
            } else {
                match self.next()? {
                    b'"' => self.string()?,
                    other => self.any_value(other, depth + 1)?,
                }
            }
            match self.next()? {
                b',' => first = self.next()?,
                b'}' => break,
                _ => return Err(Invalid::Broken),
            }
        }
        let fields = Fields::new(self.close(start, depth, |field| field));
        self.put(Json::Object(fields));
        Ok(())
    }

    /// The field stays null.
    #[inline(never)]
    fn pass_over(&mut self) -> Step {
        self.tokens.skip_one(false)?;
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self, depth: usize) -> Step {
        let (start, mut lookup) = (self.scratch.open.len(), Lookup::at_depth(depth));
        let mut first = self.next()?;
        while first != b']' || self.scratch.open.len() > start {
            self.open("");
            self.item(first, &mut lookup, depth + 1)?;
            match self.next()? {
                b',' => first = self.next()?,
                b']' => break,
                _ => return Err(Invalid::Broken),
            }
        }
        let items = self.close(start, depth, |(_, item)| item);
        self.put(Json::Array(items));
        Ok(())
    }

    #[inline(always)]
    fn item(&mut self, first: u8, lookup: &mut Lookup, depth: usize) -> Step {
        // A tree that lacks its bulk must not stand in for a whole one.
        let Some((_, repeats)) = self.shared.as_mut().filter(|_| first == b'{' && self.is_bulk.is_none())
        else {
            return self.any_value(first, depth);
        };
        let start = self.tokens.offset();
        if let Some(known) = repeats.find(lookup, &self.bytes[start..]) {
            self.put(Json::Object(known.fields.borrowed()));
            self.tokens.read.eat(known.text.len());
            return if self.scratch.open.len() > MAX_VALUES { Err(Invalid::TooManyValues) } else { Ok(()) };
        }
        self.any_value(first, depth)?;
        if let (Some((arena, repeats)), Some((_, Json::Object(fields)))) =
            (&mut self.shared, self.scratch.open.last())
        {
            repeats.keep(lookup, &self.bytes[start..self.tokens.offset()], fields, arena);
        }
        Ok(())
    }

    #[inline(always)]
    fn close<T>(&mut self, start: usize, depth: usize, part: impl Fn(Field<'a>) -> T) -> List<'a, T> {
        self.closed += self.scratch.open.len() - start;
        let held = self.scratch.open.drain(start..).map(part);
        match self.shared {
            // Callers change the top level, so that stays owned.
            Some((arena, _)) if depth > 1 => List::Borrowed(arena.alloc_slice_fill_iter(held)),
            _ => List::Owned(held.collect()),
        }
    }
}

#[inline(always)]
fn require(found: u8, wanted: u8) -> Step {
    if found == wanted { Ok(()) } else { Err(Invalid::Broken) }
}

fn kept<'a>(text: &str, arena: Option<&'a Bump>) -> Cow<'a, str> {
    arena.map_or_else(|| text.to_owned().into(), |arena| Cow::Borrowed(&*arena.alloc_str(text)))
}
