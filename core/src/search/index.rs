//! The search index of up to 65,536 texts, as bytes that are searched without being parsed.
//!
//! Numbers are little-endian. In order, it holds: the format's version, the number of texts and the number of terms (`u32`);
//! each text's length in terms (`u32`); each text's time (`i64`); where each term's spelling ends, and where its uses end
//! (`u32`); the number of the text for each use (`u16`); and the spellings, sorted.

use foldhash::HashMap;

use super::query::Term;
use super::words::for_each_term;
use crate::time::Millis;
use crate::{Error, Result, error};

/// Version 1 held hashes of terms, which cannot find a prefix.
const VERSION: u32 = 2;
const NO_TIME: Millis = Millis::MIN;

#[derive(Default)]
pub struct IndexBuilder {
    lengths: Vec<u32>,
    times: Vec<Millis>,
    uses: HashMap<Box<str>, Vec<u16>>,
}

impl IndexBuilder {
    pub fn texts(&self) -> usize {
        self.lengths.len()
    }

    pub fn push(&mut self, text: &str, time: Option<Millis>) {
        let (number, mut length) = (self.texts() as u16, 0);
        for_each_term(text, |term, _, _| {
            length += 1;
            self.add_use(term, number);
        });
        self.lengths.push(length);
        self.times.push(time.unwrap_or(NO_TIME));
    }

    /// Gives the last text a label, such as its owner. It must begin with punctuation, so that no search for words finds it.
    pub(crate) fn label(&mut self, label: &str) {
        self.add_use(label, (self.texts() - 1) as u16);
    }

    fn add_use(&mut self, term: &str, text: u16) {
        match self.uses.get_mut(term) {
            Some(uses) => uses.push(text),
            None => drop(self.uses.insert(term.into(), vec![text])),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        let mut terms: Vec<_> = self.uses.iter().collect();
        terms.sort_unstable_by_key(|(term, _)| *term);
        let (mut spellings, mut uses) = (Vec::new(), Vec::new());
        let (mut spelling_ends, mut use_ends) = (Vec::new(), Vec::new());
        for (term, texts) in &terms {
            spellings.extend_from_slice(term.as_bytes());
            texts.iter().for_each(|text| uses.push(text.to_le_bytes()));
            spelling_ends.push((spellings.len() as u32).to_le_bytes());
            use_ends.push((uses.len() as u32).to_le_bytes());
        }
        let head = [VERSION, self.texts() as u32, terms.len() as u32].map(u32::to_le_bytes);
        let lengths: Vec<_> = self.lengths.iter().map(|length| length.to_le_bytes()).collect();
        let times: Vec<_> = self.times.iter().map(|time| time.to_le_bytes()).collect();
        [
            head.as_flattened(),
            lengths.as_flattened(),
            times.as_flattened(),
            spelling_ends.as_flattened(),
            use_ends.as_flattened(),
            uses.as_flattened(),
            &spellings,
        ]
        .concat()
    }
}

/// False for one that is missing or in an older format, and so has to be built again from its texts.
pub fn is_current_index(bytes: &[u8]) -> bool {
    bytes.first_chunk().is_some_and(|version| u32::from_le_bytes(*version) >= VERSION)
}

pub(crate) struct Index<'a> {
    lengths: &'a [[u8; 4]],
    times: &'a [[u8; 8]],
    spelling_ends: &'a [[u8; 4]],
    use_ends: &'a [[u8; 4]],
    uses: &'a [[u8; 2]],
    spellings: &'a [u8],
}

impl<'a> Index<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        Self::split(bytes).ok_or_else(unreadable)
    }

    fn split(mut rest: &'a [u8]) -> Option<Self> {
        fn take<'a, const N: usize>(rest: &mut &'a [u8], count: usize) -> Option<&'a [[u8; N]]> {
            Some(rest.split_off(..count.checked_mul(N)?)?.as_chunks().0)
        }
        let [version, texts, terms] = take(&mut rest, 3)? else { return None };
        let (texts, terms) = (number(texts), number(terms));
        let (lengths, times) = (take(&mut rest, texts)?, take(&mut rest, texts)?);
        let (spelling_ends, use_ends) = (take(&mut rest, terms)?, take(&mut rest, terms)?);
        let uses = take(&mut rest, use_ends.last().map_or(0, number))?;
        let index = Self { lengths, times, spelling_ends, use_ends, uses, spellings: rest };
        (u32::from_le_bytes(*version) == VERSION).then_some(index)
    }

    pub fn texts(&self) -> usize {
        self.lengths.len()
    }

    pub fn length(&self, text: usize) -> u32 {
        self.lengths.get(text).map_or(0, |length| u32::from_le_bytes(*length))
    }

    pub fn time(&self, text: usize) -> Option<Millis> {
        Some(Millis::from_le_bytes(*self.times.get(text)?)).filter(|time| *time != NO_TIME)
    }

    /// The texts that have exactly this term or label, once for each use.
    pub fn holders(&self, term: &str) -> impl Iterator<Item = usize> {
        let at = self.first_from(term);
        let uses = if self.spelling(at) == term.as_bytes() { self.uses_of(at) } else { &[] };
        uses.iter().map(|text| u16::from_le_bytes(*text).into())
    }

    /// For each text, how often it meets a clause. Empty if none does.
    pub(super) fn frequencies(&self, clause: &[Term]) -> Vec<f32> {
        let each = clause.iter().map(|term| self.term_frequencies(term));
        let least = |a: Vec<f32>, b: Vec<f32>| a.iter().zip(b).map(|(a, b)| a.min(b)).collect();
        each.reduce(least).unwrap_or_default()
    }

    fn term_frequencies(&self, term: &Term) -> Vec<f32> {
        let (start, mut frequencies) = (term.start(), Vec::new());
        let alike = (self.first_from(start)..self.spelling_ends.len())
            .take_while(|at| self.spelling(*at).starts_with(start.as_bytes()))
            .take(if term.has_variants() { usize::MAX } else { 1 });
        for at in alike {
            let weight = str::from_utf8(self.spelling(at)).map_or(0.0, |found| term.weight(found));
            if weight > 0.0 {
                frequencies.resize(self.texts(), 0.0);
                for text in self.uses_of(at) {
                    if let Some(frequency) = frequencies.get_mut(usize::from(u16::from_le_bytes(*text))) {
                        *frequency += weight;
                    }
                }
            }
        }
        frequencies
    }

    /// The number of the first term that does not sort before this one.
    fn first_from(&self, term: &str) -> usize {
        let (mut low, mut high) = (0, self.spelling_ends.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.spelling(middle) < term.as_bytes() { low = middle + 1 } else { high = middle }
        }
        low
    }

    fn spelling(&self, term: usize) -> &'a [u8] {
        piece(self.spellings, self.spelling_ends, term).unwrap_or_default()
    }

    fn uses_of(&self, term: usize) -> &'a [[u8; 2]] {
        piece(self.uses, self.use_ends, term).unwrap_or_default()
    }
}

fn piece<'a, T>(all: &'a [T], ends: &[[u8; 4]], at: usize) -> Option<&'a [T]> {
    let end = number(ends.get(at)?);
    all.get(at.checked_sub(1).map_or(0, |before| number(&ends[before]))..end)
}

fn number(bytes: &[u8; 4]) -> usize {
    u32::from_le_bytes(*bytes) as usize
}

fn unreadable() -> Error {
    error!(
        Storage,
        "The search index is damaged or was made by a newer memferry; update memferry, or export everything and import it again.",
        "搜索索引已损坏，或由更新版本的 memferry 生成；请升级 memferry，或先全部导出再重新导入。"
    )
}
