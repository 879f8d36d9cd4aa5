//! Reads any part of an input, and keeps its stream open for the next part, which usually follows.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use bytes::Bytes;
use futures::TryStreamExt;
use memferry_base::Result;
use memferry_base::ports::{ByteStream, Input};

/// Reading through less than this is quicker than starting again.
const NEAR_BYTES: u64 = 256 << 10;

pub struct Pages {
    pub input: Rc<dyn Input>,
    /// False if starting at an offset means unpacking all that is before it.
    can_seek: bool,
    open: Cell<Option<Open>>,
}

struct Open {
    stream: ByteStream,
    /// The last chunk, and where it starts.
    chunk: Bytes,
    start: u64,
}

impl Open {
    fn end(&self) -> u64 {
        self.start + self.chunk.len() as u64
    }
}

impl Pages {
    pub fn new(input: Rc<dyn Input>, can_seek: bool) -> Self {
        Self { input, can_seek, open: Cell::new(None) }
    }

    /// The start of a range. It is empty only if the range is, or the input ends before it.
    pub async fn start_of(&self, Range { start, end }: Range<u64>) -> Result<Bytes> {
        if start >= end {
            return Ok(Bytes::new());
        }
        let reaches =
            |open: &Open| open.start <= start && (!self.can_seek || start <= open.end() + NEAR_BYTES);
        let mut open = match self.open.take().filter(reaches) {
            Some(open) => open,
            None => Open { stream: self.input.read_from(start).await?, chunk: Bytes::new(), start },
        };
        while open.end() <= start {
            let Some(chunk) = open.stream.try_next().await? else { return Ok(Bytes::new()) };
            (open.start, open.chunk) = (open.end(), chunk);
        }
        let part =
            open.chunk.slice((start - open.start) as usize..(end.min(open.end()) - open.start) as usize);
        self.open.set(Some(open));
        Ok(part)
    }

    /// As much of a range as the input has.
    pub async fn range(&self, range: Range<u64>) -> Result<Bytes> {
        let mut whole = Vec::new();
        loop {
            let more = self.start_of(range.start + whole.len() as u64..range.end).await?;
            if more.is_empty() {
                return Ok(whole.into());
            }
            whole.extend_from_slice(&more);
        }
    }
}
