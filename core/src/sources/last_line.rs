//! Tells whether a file ends in the middle of a line, and hides that line.

use std::future::ready;
use std::rc::Rc;

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use serde::de::IgnoredAny;

use crate::Result;
use crate::ports::{ByteStream, Input};
use crate::source::MAX_TRACE_BYTES;

const FIRST_LOOK_BYTES: u64 = 4096;

pub(super) enum LastLine {
    /// It has its line break, or is a whole JSON object.
    Whole,
    /// The beginning of a JSON object.
    HalfJson { start: u64 },
    /// Nothing tells whether more of it is to come.
    Unended { start: u64 },
}

pub(super) async fn of(input: &dyn Input) -> Result<LastLine> {
    let Some(size @ 1..) = input.size() else { return Ok(LastLine::Whole) };
    let mut length = FIRST_LOOK_BYTES;
    loop {
        let from = size.saturating_sub(length);
        let end: Vec<u8> = input.read_from(from).await?.map_ok(Vec::from).try_concat().await?;
        match end.iter().rposition(|byte| *byte == b'\n') {
            Some(at) => return Ok(judge(&end[at + 1..], from + at as u64 + 1)),
            None if from == 0 => return Ok(judge(&end, 0)),
            None if end.len() > MAX_TRACE_BYTES => return Ok(LastLine::Unended { start: size }),
            None => length = (length * 16).min(MAX_TRACE_BYTES as u64 + 1).max(length + 1),
        }
        if (end.len() as u64) < size - from {
            // It has shrunk since it was listed.
            return Ok(LastLine::Unended { start: size });
        }
    }
}

fn judge(line: &[u8], start: u64) -> LastLine {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    match line.starts_with(b"{").then(|| serde_json::from_slice::<IgnoredAny>(line)) {
        Some(Err(error)) if error.is_eof() => LastLine::HalfJson { start },
        Some(Ok(_)) => LastLine::Whole,
        None if line.is_empty() => LastLine::Whole,
        _ => LastLine::Unended { start },
    }
}

/// The first so many bytes of an input.
pub(super) fn up_to(input: &Rc<dyn Input>, size: u64) -> Rc<dyn Input> {
    Rc::new(Beginning { input: input.clone(), size })
}

struct Beginning {
    input: Rc<dyn Input>,
    size: u64,
}

#[async_trait(?Send)]
impl Input for Beginning {
    fn name(&self) -> &str {
        self.input.name()
    }

    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        let mut left = self.size.saturating_sub(offset);
        let chunks = self.input.read_from(offset).await?.map_ok(move |chunk| {
            let length = left.min(chunk.len() as u64);
            left -= length;
            chunk.slice(..length as usize)
        });
        Ok(chunks.try_filter(|chunk| ready(!chunk.is_empty())).boxed_local())
    }
}
