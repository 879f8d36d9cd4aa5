//! Cuts CSV text into rows.

use csv_core::{ReadRecordResult, ReaderBuilder};

use super::columns::Columns;
use crate::formats::{Flaw, MAX_TRACE_BYTES};

const SEPARATORS: &[u8] = b",;\t|";

pub struct Row {
    pub offset: u64,
    pub line: u64,
    /// The cells, end to end.
    text: Vec<u8>,
    ends: Vec<usize>,
    flaw: Option<Flaw>,
}

impl Row {
    pub fn cells(&self) -> Result<Vec<&str>, Flaw> {
        self.flaw.map_or(Ok(()), Err)?;
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let cells =
            starts.zip(&self.ends).map(|(start, &end)| simdutf8::basic::from_utf8(&self.text[start..end]));
        cells.collect::<Result<_, _>>().map_err(|_| Flaw::NotUtf8)
    }
}

pub struct Rows {
    parser: Box<csv_core::Reader>,
    text: Vec<u8>,
    ends: Vec<usize>,
    /// How much of `text` and `ends` the row being read has filled.
    filled: (usize, usize),
    /// The offset and line at which that row starts, once it has.
    start: Option<(u64, u64)>,
    too_large: bool,
    offset: u64,
}

impl Rows {
    /// If `line` is a header with any of the separators, what reads the rows below it. `above` ends with it.
    pub fn below(line: &[u8], above: &[u8]) -> Option<(Self, Columns)> {
        let header = |&separator: &u8| {
            let columns = Columns::of(&Self::new(separator, 0).cut(line, true).first()?.cells().ok()?)?;
            Some((columns, separator))
        };
        let (columns, separator) =
            SEPARATORS.iter().filter_map(header).max_by_key(|(columns, _)| columns.len())?;
        let mut rows = Self::new(separator, above.len() as u64);
        rows.parser.set_line(1 + memchr::memchr_iter(b'\n', above).count() as u64);
        Some((rows, columns))
    }

    fn new(separator: u8, offset: u64) -> Self {
        Self {
            parser: Box::new(ReaderBuilder::new().delimiter(separator).build()),
            text: vec![0; 4096],
            ends: vec![0; 128],
            filled: (0, 0),
            start: None,
            too_large: false,
            offset,
        }
    }

    /// The rows that `text` completes.
    pub fn cut(&mut self, text: &[u8], is_all: bool) -> Vec<Row> {
        let mut rows = Vec::new();
        self.feed(text, &mut rows);
        if is_all {
            // A line break ends the last row, unless it is still inside quotes.
            self.feed(b"\n", &mut rows);
            rows.extend(self.start.is_some().then(|| self.end_row(Some(Flaw::CutOff))));
        }
        rows
    }

    fn feed(&mut self, mut input: &[u8], rows: &mut Vec<Row>) {
        loop {
            if self.start.is_none() {
                let blank = input.iter().take_while(|byte| b"\r\n".contains(byte)).count();
                let breaks = memchr::memchr_iter(b'\n', &input[..blank]).count();
                self.parser.set_line(self.parser.line() + breaks as u64);
                self.offset += blank as u64;
                input = &input[blank..];
            }
            if input.is_empty() {
                return;
            }
            self.start.get_or_insert((self.offset, self.parser.line()));
            let (text, ends) = self.filled;
            let (result, read, wrote, ended) =
                self.parser.read_record(input, &mut self.text[text..], &mut self.ends[ends..]);
            input = &input[read..];
            self.offset += read as u64;
            self.filled = (text + wrote, ends + ended);
            match result {
                ReadRecordResult::Record => rows.push(self.end_row(None)),
                ReadRecordResult::OutputFull | ReadRecordResult::OutputEndsFull
                    if self.filled.0.max(self.filled.1 * size_of::<usize>()) >= MAX_TRACE_BYTES =>
                {
                    (self.filled, self.too_large) = ((0, 0), true);
                }
                ReadRecordResult::OutputFull => self.text.resize(self.text.len() * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
    }

    fn end_row(&mut self, flaw: Option<Flaw>) -> Row {
        let flaw = flaw.or(std::mem::take(&mut self.too_large).then_some(Flaw::TooLarge));
        let (offset, line) = self.start.take().unwrap_or_default();
        let filled = std::mem::take(&mut self.filled);
        let (text, ends) = if flaw.is_some() { (0, 0) } else { filled };
        Row { offset, line, text: self.text[..text].to_vec(), ends: self.ends[..ends].to_vec(), flaw }
    }
}
