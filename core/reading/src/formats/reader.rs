//! Streams one file as batches of unparsed records.

use std::sync::Arc;

use bytes::Bytes;
use memferry_base::ports::Input;
use memferry_base::{Error, Result};
use memferry_json::{Frame, Framer};

use super::csv::{Columns, Row, Rows};
use super::findings::Unusable;
use super::format::Claim;
use super::{Decoded, MAX_TRACE_BYTES};

/// Small enough to stay in the processor's cache between being cut and being parsed.
const BATCH_BYTES: usize = 192 * 1024;
/// A table has a column for every message of its longest trace, so its header can be long.
const HEADER_BYTES: usize = 4 << 20;
const MOST_TITLE_BREAKS: usize = 100;

pub struct Batch {
    pub(super) input: u32,
    pub(super) name: Arc<str>,
    pub(super) is_first: bool,
    pub(super) is_last: bool,
    /// What earlier batches showed, for an unpacker that has not seen them.
    pub(super) claim: Claim,
    pub(super) pieces: Pieces,
}

pub(super) enum Pieces {
    Json { text: Bytes, offset: u64, frames: Vec<Frame> },
    Csv { columns: Arc<Columns>, rows: Vec<Row> },
    Unusable(Unusable),
}

enum Form {
    Json(Framer),
    Csv(Rows, Arc<Columns>),
    Unusable(Unusable),
}

pub struct Reader {
    input: u32,
    name: Arc<str>,
    text: Decoded,
    form: Form,
    /// Text that belongs to no batch yet, and where it starts.
    waiting: Vec<u8>,
    offset: u64,
    /// How much of the start is a table's header.
    header_bytes: usize,
    is_first: bool,
    has_ended: bool,
    /// Held back until what was read before it has been handed on.
    failure: Option<Error>,
}

impl Reader {
    pub async fn open(input: &dyn Input, index: u32) -> Result<Self> {
        let mut text = Decoded::open(input).await?;
        let mut start = text.peek(1024).await?;
        // No header has a NUL in it, and nearly every file that is not text has.
        if !starts_as_json(&start) && !start.contains(&0) {
            start = text.peek(HEADER_BYTES).await?;
        }
        let (form, header_bytes) = form_of(&start);
        Ok(Self { header_bytes, ..Self::new(input, index, text, form) })
    }

    /// A batch of only the value or row that starts at an offset.
    pub(super) async fn batch_at(input: &dyn Input, offset: u64) -> Result<Option<Batch>> {
        let mut reader = Self::open(input, 0).await?;
        if let Form::Json(_) = reader.form {
            let text = Decoded::open_at(input, offset).await?;
            reader = Self { offset, ..Self::new(input, 0, text, Form::Json(Framer::default())) };
        }
        while let Some(mut batch) = reader.next().await? {
            match &mut batch.pieces {
                Pieces::Json { frames, .. } => frames.truncate(1),
                Pieces::Csv { rows, .. } => rows.retain(|row| row.offset == offset),
                Pieces::Unusable(_) => {}
            }
            if !batch.pieces.is_empty() {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    fn new(input: &dyn Input, index: u32, text: Decoded, form: Form) -> Self {
        Self {
            input: index,
            name: input.name().into(),
            text,
            form,
            waiting: Vec::new(),
            offset: 0,
            header_bytes: 0,
            is_first: true,
            has_ended: false,
            failure: None,
        }
    }

    /// [`zip_entries`](super::zip_entries) reads such a file.
    pub fn is_zip(&self) -> bool {
        matches!(self.form, Form::Unusable(Unusable::Zip))
    }

    pub fn bytes_read(&self) -> u64 {
        self.text.bytes_read()
    }

    pub async fn next(&mut self) -> Result<Option<Batch>> {
        if self.has_ended {
            return self.failure.take().map_or(Ok(None), Err);
        }
        if !matches!(self.form, Form::Unusable(_)) {
            self.fill().await;
        }
        let pieces = match &mut self.form {
            Form::Json(framer) => {
                let (frames, used) = framer.cut(&self.waiting, self.has_ended);
                let text = if used == 0 { Vec::new() } else { split_off_start(&mut self.waiting, used) };
                self.offset += used as u64;
                Pieces::Json { text: text.into(), offset: self.offset - used as u64, frames }
            }
            Form::Csv(rows, columns) => {
                let text = &self.waiting[std::mem::take(&mut self.header_bytes)..];
                let rows = rows.cut(text, self.has_ended);
                self.waiting.clear();
                Pieces::Csv { columns: columns.clone(), rows }
            }
            Form::Unusable(unusable) => {
                self.has_ended = true;
                Pieces::Unusable(*unusable)
            }
        };
        let is_first = self.is_first;
        self.is_first &= pieces.is_empty();
        Ok(Some(Batch {
            input: self.input,
            name: self.name.clone(),
            is_first,
            is_last: self.has_ended,
            claim: Claim::Open,
            pieces,
        }))
    }

    /// An unfinished value is scanned again from its start, so doubling keeps the work in line with its length.
    async fn fill(&mut self) {
        let wanted =
            (self.waiting.len() * 2).clamp(BATCH_BYTES, MAX_TRACE_BYTES + 1).max(self.waiting.len() + 1);
        while self.waiting.len() < wanted && !self.has_ended {
            match self.text.next().await {
                Ok(Some(chunk)) => self.waiting.extend_from_slice(&chunk),
                end => (self.has_ended, self.failure) = (true, end.err()),
            }
        }
    }
}

impl Pieces {
    pub(super) fn offset(&self) -> u64 {
        match self {
            Self::Json { offset, .. } => *offset,
            Self::Csv { rows, .. } => rows.first().map_or(0, |row| row.offset),
            Self::Unusable(_) => 0,
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Json { frames, .. } => frames.is_empty(),
            Self::Csv { rows, .. } => rows.is_empty(),
            Self::Unusable(_) => false,
        }
    }
}

fn split_off_start(text: &mut Vec<u8>, length: usize) -> Vec<u8> {
    let rest = text.split_off(length);
    std::mem::replace(text, rest)
}

fn starts_as_json(start: &[u8]) -> bool {
    match start.trim_ascii_start() {
        [b'[', rest @ ..] => matches!(rest.trim_ascii_start().first(), None | Some(b'{' | b'[' | b']')),
        other => other.starts_with(b"{") && !other.starts_with(b"{\0"),
    }
}

/// The form, and how many bytes a table's title and header take.
fn form_of(start: &[u8]) -> (Form, usize) {
    let unusable = match start.trim_ascii_start() {
        [] => Unusable::Empty,
        [b'<', ..] => Unusable::WebPage,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Unusable::Zip,
        [0xd0, 0xcf, ..] | [b'R', b'a', b'r', b'!', ..] | [b'7', b'z', 0xbc, 0xaf, ..] => Unusable::Archive,
        [b'P', b'A', b'R', b'1', ..] => Unusable::Parquet,
        _ if start.starts_with(b"SQLite format 3\0") => Unusable::Database,
        _ if super::is_snapshot_start(start) => Unusable::Snapshot,
        _ if start.get(257..262) == Some(b"ustar") => Unusable::Archive,
        _ => Unusable::Other,
    };
    // A title or a broken line may come first.
    let mut passed = 0;
    let lines = start.split_inclusive(|byte| b"\r\n".contains(byte)).take(MOST_TITLE_BREAKS);
    for line in lines.take_while(|_| unusable == Unusable::Other) {
        if starts_as_json(&start[passed..]) {
            return (Form::Json(Framer::default()), 0);
        }
        passed += line.len();
        if let Some((rows, columns)) = Rows::below(line, &start[..passed]) {
            return (Form::Csv(rows, Arc::new(columns)), passed);
        }
        if line.contains(&0) {
            break;
        }
    }
    (Form::Unusable(unusable), 0)
}
