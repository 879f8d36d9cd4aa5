//! Cuts decoded text into numbered lines.

use bytes::Bytes;
use memferry_base::Result;

use super::Decoded;

pub struct Line {
    /// Counted from 1.
    pub number: u64,
    /// Trimmed, and never empty. Of a line that is too long, only the start.
    pub text: Bytes,
    pub too_long: bool,
}

pub struct Lines {
    text: Decoded,
    most_bytes: usize,
    /// The start of a line that a later chunk ends.
    begun: Vec<u8>,
    number: u64,
}

impl Lines {
    /// A line of over `most_bytes` is reported without being held whole.
    pub fn new(text: Decoded, most_bytes: usize) -> Self {
        Self { text, most_bytes, begun: Vec::new(), number: 0 }
    }

    /// The lines that the next chunk completes, less the blank ones. There may be none.
    pub async fn next(&mut self) -> Result<Option<Vec<Line>>> {
        let Some(chunk) = self.text.next().await? else {
            return Ok(self.end_line(Bytes::new()).map(|last| vec![last]));
        };
        let mut lines = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &chunk) {
            lines.extend(self.end_line(chunk.slice(start..end)));
            start = end + 1;
        }
        self.keep(&chunk[start..]);
        Ok(Some(lines))
    }

    /// How much has come of a line that has not ended.
    pub fn bytes_begun(&self) -> usize {
        self.begun.len()
    }

    pub fn bytes_read(&self) -> u64 {
        self.text.bytes_read()
    }

    fn end_line(&mut self, mut line: Bytes) -> Option<Line> {
        self.number += 1;
        if !self.begun.is_empty() {
            self.keep(&line);
            line = std::mem::take(&mut self.begun).into();
        }
        let too_long = line.len() > self.most_bytes;
        let text = line.slice_ref(line.trim_ascii());
        (!text.is_empty()).then_some(Line { number: self.number, text, too_long })
    }

    fn keep(&mut self, more: &[u8]) {
        let more = if self.begun.is_empty() { more.trim_ascii_start() } else { more };
        let room = self.most_bytes.saturating_add(1) - self.begun.len();
        self.begun.extend_from_slice(&more[..more.len().min(room)]);
    }
}
