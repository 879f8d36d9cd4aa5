//! Cuts JSON text into one frame for each record: lines, the items of a list or a page, or values one after
//! another. A broken value costs only itself.

use std::ops::Range;

use crate::scan::{Scan, scan, string_end};
use crate::{Invalid, MAX_DEPTH, MAX_VALUE_BYTES};

/// A longer line may be a whole page, and is opened up rather than parsed at once.
const LONGEST_PLAIN_LINE: usize = 1 << 20;

pub struct Frame {
    pub range: Range<usize>,
    pub line: u64,
    pub holds: Holds,
}

#[derive(Clone, Copy)]
pub enum Holds {
    Value,
    /// A page up to and including the `[` of its list.
    PageHead,
    /// A page from after the `]` of its last list.
    PageTail,
    Flaw(Invalid),
}

#[derive(Default)]
pub struct Framer {
    lines_passed: u64,
    /// Whether this line has had anything but spaces.
    mid_line: bool,
    column: usize,
    /// The column at which records start.
    indent: Option<usize>,
    open_lists: usize,
    /// The pages whose lists are being read, each as the number of lists around it.
    pages: Vec<usize>,
    one_to_a_line: bool,
    /// Looking for the next record after a broken one.
    recovering: bool,
}

/// How far a step got, and what it found; none if it needs more text.
type Step = Option<(usize, Option<Holds>)>;

impl Framer {
    /// Gives the frames that `text` completes and how many bytes are done with. The next call starts with the rest.
    pub fn cut(&mut self, text: &[u8], is_all: bool) -> (Vec<Frame>, usize) {
        let mut frames = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let line = self.lines_passed + 1;
            let Some((length, holds)) = self.step(&text[at..], is_all) else { break };
            frames.extend(holds.map(|holds| Frame { range: at..at + length, line, holds }));
            at += length;
        }
        if is_all && !self.recovering && (self.open_lists > 0 || !self.pages.is_empty()) {
            frames.push(Frame {
                range: at..at,
                line: self.lines_passed + 1,
                holds: Holds::Flaw(Invalid::CutOff),
            });
        }
        (frames, at)
    }

    fn step(&mut self, text: &[u8], is_all: bool) -> Step {
        match text[0] {
            b'\n' | b'\r' => {
                self.lines_passed += u64::from(text[0] == b'\n');
                (self.mid_line, self.column) = (false, 0);
                self.recovering &= !self.one_to_a_line;
                return Some((1, None));
            }
            // A record separator or end-of-file mark is space too.
            ..=b' ' => {
                self.column += 1;
                return Some((1, None));
            }
            _ => {}
        }
        let starts_line = !self.mid_line;
        if self.recovering {
            self.recovering = !(starts_line && self.resumes_at(text[0]));
            if self.recovering {
                self.mid_line = true;
                return Some((memchr::memchr(b'\n', text).unwrap_or(text.len()), None));
            }
        }
        // Files that were joined keep their byte-order marks.
        if text.starts_with(b"\xef\xbb\xbf") {
            return Some((3, None));
        }
        let step = match text[0] {
            _ if self.open_lists > MAX_DEPTH => {
                (self.open_lists, self.pages) = (0, Vec::new());
                self.give_up(Invalid::TooDeep)
            }
            _ if self.pages.last() == Some(&self.open_lists) => self.rest_of_page(text, is_all)?,
            b'{' => self.object(text, starts_line, is_all)?,
            b'[' => {
                self.open_lists += 1;
                (1, None)
            }
            b']' if self.open_lists > 0 => {
                self.open_lists -= 1;
                (1, None)
            }
            b',' => (1, None),
            _ if self.open_lists > 0 => self.scalar(text, is_all)?,
            // A comment, or the fence that a chat or a wiki puts around code.
            _ if [&b"//"[..], b"#", b"```"].iter().any(|mark| starts_line && text.starts_with(mark)) => (
                memchr::memchr(b'\n', text)
                    .or((is_all || text.len() > LONGEST_PLAIN_LINE).then_some(text.len()))?,
                None,
            ),
            _ => self.give_up(Invalid::Broken),
        };
        self.mid_line = true;
        Some(step)
    }

    fn resumes_at(&self, first: u8) -> bool {
        match (first, self.indent) {
            (b'{' | b'[', None) => true,
            (b'{', Some(indent)) => self.column <= indent,
            _ => false,
        }
    }

    fn object(&mut self, text: &[u8], starts_line: bool, is_all: bool) -> Step {
        if starts_line {
            self.indent = Some(self.column);
            if self.open_lists == 0
                && let Some(length) = self.whole_line(text, is_all)?
            {
                self.one_to_a_line = true;
                return Some((length, Some(Holds::Value)));
            }
        }
        let (length, holds) = match scan(&text[1..], false) {
            Scan::End(end) if end < MAX_VALUE_BYTES => (1 + end, Holds::Value),
            Scan::End(end) => (1 + end, Holds::Flaw(Invalid::TooLarge)),
            Scan::List(start) => {
                self.pages.push(self.open_lists);
                self.open_lists += 1;
                (1 + start, Holds::PageHead)
            }
            other => return self.unfinished(&other, text, is_all),
        };
        self.pass(&text[..length]);
        Some((length, Some(holds)))
    }

    /// In valid JSON, `}` is followed by `{` only between top-level values, so such a line needs no scan.
    fn whole_line(&self, text: &[u8], is_all: bool) -> Option<Option<usize>> {
        let near = &text[..text.len().min(LONGEST_PLAIN_LINE)];
        let is_settled = is_all || near.len() < text.len();
        let Some(end) = memchr::memchr(b'\n', near) else { return is_settled.then_some(None) };
        let line = text[..end].trim_ascii_end();
        let is_whole = match text[end..].trim_ascii_start().first() {
            Some(next) => *next == b'{',
            None if is_settled => self.one_to_a_line,
            None => return None,
        };
        Some((is_whole && line.ends_with(b"}")).then_some(line.len()))
    }

    fn rest_of_page(&mut self, text: &[u8], is_all: bool) -> Step {
        let (length, holds) = match scan(text, true) {
            Scan::End(end) => {
                self.pages.pop();
                (end, Some(Holds::PageTail))
            }
            Scan::List(start) => {
                self.open_lists += 1;
                (start, None)
            }
            other => {
                let step = self.unfinished(&other, text, is_all)?;
                self.pages.pop();
                return Some(step);
            }
        };
        self.pass(&text[..length]);
        Some((length, holds))
    }

    /// An item of a list that is no object.
    fn scalar(&mut self, text: &[u8], is_all: bool) -> Step {
        let end = match text[0] {
            b'"' => string_end(text, 1),
            _ => text.iter().position(|byte| b",]{\n".contains(byte)).ok_or(Scan::Open),
        };
        match end {
            Ok(end) if text.starts_with(b"null") => Some((end, None)),
            Ok(end) => Some((end, Some(Holds::Flaw(Invalid::NotAnObject)))),
            Err(other) => self.unfinished(&other, text, is_all),
        }
    }

    fn unfinished(&mut self, scan: &Scan, text: &[u8], is_all: bool) -> Step {
        let flaw = match scan {
            Scan::Open if text.len() > MAX_VALUE_BYTES => Invalid::TooLarge,
            Scan::Open if is_all => Invalid::CutOff,
            Scan::Open => return None,
            Scan::TooDeep => Invalid::TooDeep,
            _ => Invalid::Broken,
        };
        Some(self.give_up(flaw))
    }

    fn give_up(&mut self, flaw: Invalid) -> (usize, Option<Holds>) {
        self.recovering = true;
        (1, Some(Holds::Flaw(flaw)))
    }

    fn pass(&mut self, text: &[u8]) {
        self.lines_passed += memchr::memchr_iter(b'\n', text).count() as u64;
    }
}
