//! Reads JSON a token at a time, through `sonic-rs`, and can pass over a part that is known already.

use sonic_rs::Read;
use sonic_rs::parser::{Parser, Reference};
use sonic_rs::reader::Reader;

use crate::Invalid;

pub struct Tokens<'a>(Parser<Read<'a>>);

pub enum Text<'a, 'r> {
    Plain(&'a str),
    Unescaped(&'r str),
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(Parser::new(Read::from(text)))
    }

    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.0.offset()
    }

    #[inline(always)]
    pub fn skip(&mut self, bytes: usize) {
        self.0.read.eat(bytes);
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn next(&mut self) -> Option<u8> {
        self.0.skip_space()
    }

    /// The rest of a string.
    #[inline(always)]
    pub fn string<'r>(&mut self, scratch: &'r mut Vec<u8>) -> Result<Text<'a, 'r>, Invalid> {
        match self.0.parse_str(scratch) {
            Ok(Reference::Borrowed(text)) => Ok(Text::Plain(text)),
            Ok(Reference::Copied(text)) => Ok(Text::Unescaped(text)),
            Err(error) => Err(broken(error)),
        }
    }

    /// The rest of `null`, `true` or `false`.
    #[inline(always)]
    pub fn word(&mut self, rest: &str) -> Result<(), Invalid> {
        self.0.parse_literal(rest).map_err(broken)
    }

    pub fn number(&mut self, first: u8) -> Result<serde_json::Number, Invalid> {
        self.0.skip_number(first).map_err(broken)?.parse().map_err(|_| Invalid::Broken)
    }
}

#[cold]
fn broken(_: sonic_rs::Error) -> Invalid {
    Invalid::Broken
}
