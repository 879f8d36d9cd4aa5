//! Cuts a file into one line for each record, also where it was saved as a JSON list or indented.

use crate::Result;
use crate::backup::LONGEST_LINE_BYTES;
use crate::json::{Framer, Holds};
use crate::ports::Input;
use crate::source::{Decoded, Line, Lines};

const BYTES_A_BATCH: usize = 1 << 20;
const LINES_A_BATCH: usize = 10_000;
const BYTES_TO_TELL: usize = 256;

pub(super) enum Cutter {
    Lines(Lines),
    Document { text: Decoded, framer: Framer, unread: Vec<u8>, ended: bool },
}

impl Cutter {
    pub async fn open(input: &dyn Input) -> Result<Self> {
        let mut text = Decoded::open(input).await?;
        let is_document = match text.peek(BYTES_TO_TELL).await?.trim_ascii_start() {
            [b'[', rest @ ..] => rest.trim_ascii_start().starts_with(b"{"),
            [b'{', rest @ ..] => rest.starts_with(b"\n") || rest.starts_with(b"\r\n"),
            _ => false,
        };
        Ok(match is_document {
            true => Self::Document { text, framer: Framer::default(), unread: Vec::new(), ended: false },
            false => Self::Lines(Lines::new(text, LONGEST_LINE_BYTES)),
        })
    }

    /// The next few megabytes of records, which is enough to share out among cores.
    pub async fn batch(&mut self) -> Result<Option<Vec<Line>>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BYTES_A_BATCH && batch.len() < LINES_A_BATCH {
            let Some(lines) = self.next().await? else { break };
            bytes += lines.iter().map(|line| line.text.len()).sum::<usize>();
            batch.extend(lines);
        }
        Ok(Some(batch).filter(|batch| !batch.is_empty()))
    }

    /// The records that the next chunk completes. There may be none.
    async fn next(&mut self) -> Result<Option<Vec<Line>>> {
        let (text, framer, unread, ended) = match self {
            Self::Lines(lines) => return lines.next().await,
            Self::Document { ended: true, .. } => return Ok(None),
            Self::Document { text, framer, unread, ended } => (text, framer, unread, ended),
        };
        match text.next().await? {
            Some(chunk) => unread.extend_from_slice(&chunk),
            None => *ended = true,
        }
        let (frames, used) = framer.cut(unread, *ended);
        let lines = frames.into_iter().filter_map(|frame| {
            let pieces = unread[frame.range].split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
            let text: Vec<u8> = pieces.flatten().copied().collect();
            let line =
                Line { number: frame.line, too_long: text.len() > LONGEST_LINE_BYTES, text: text.into() };
            matches!(frame.holds, Holds::Value | Holds::Flaw(_)).then_some(line)
        });
        let lines = lines.collect();
        unread.drain(..used);
        Ok(Some(lines))
    }

    pub fn bytes_read(&self) -> u64 {
        match self {
            Self::Lines(lines) => lines.bytes_read(),
            Self::Document { text, .. } => text.bytes_read(),
        }
    }
}
