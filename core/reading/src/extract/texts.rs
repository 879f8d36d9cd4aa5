//! Every distinct message, cleaned once and stored once.

use std::ops::Range;
use std::sync::Arc;

use memferry_base::simd::{is_same, sample_hash};

use super::clean::{Dialect, clean, looks_machine_made};
use super::mask::{Contacts, MASK};
use super::{Options, Reason, Reasons, Role};
use crate::index::{Hash, Index};

const RECENT: usize = 1 << 14;
/// With no more texts than this, as in a single trace, the table of recent ones is not allocated.
const FEW: usize = 64;

/// Equal for messages with the same role and cleaned text. Its number depends on the order of arrival, so
/// nothing may be sorted by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextId(u32);

impl TextId {
    /// Stands for a client's own request until the replies to it have been dropped.
    pub const HOUSEKEEPING: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What cleaning found out about a text.
#[derive(Clone, Copy, Default)]
pub struct Notes {
    /// Why parts of it were masked.
    pub masked: Reasons,
    pub contacts: Contacts,
    /// It may begin with the end of a thought.
    pub unsure: bool,
    pub looks_machine_made: bool,
}

pub struct Entry {
    pub text: Arc<str>,
    pub role: Role,
    pub notes: Notes,
    /// A bit for each dialect in which cleaning is known to leave this text as it is.
    already_clean: u8,
    hash: Hash,
}

impl Entry {
    fn is_clean(&self, dialect: Dialect) -> bool {
        self.already_clean & 1 << dialect as u8 != 0
    }
}

/// A text that cleaning changes.
struct Raw {
    text: Box<str>,
    role: Role,
    dialect: Dialect,
    result: (Option<TextId>, Reasons),
}

pub struct Texts {
    entries: Vec<Entry>,
    index: Index,
    raw: Vec<Raw>,
    raw_index: Index,
    any_unsure: bool,
    /// Texts that were lately added, by their [`sample_hash`], so that a resent one is compared and not hashed too.
    recent: Vec<(u32, TextId)>,
}

impl Default for Texts {
    fn default() -> Self {
        let (index, raw, raw_index) = Default::default();
        let mut texts =
            Self { entries: Vec::new(), index, raw, raw_index, any_unsure: false, recent: Vec::new() };
        texts.insert("".into(), Role::User, Hash::of(""));
        texts
    }
}

impl Texts {
    /// Whether any text is [`Notes::unsure`], which saves looking at each.
    pub fn any_unsure(&self) -> bool {
        self.any_unsure
    }

    pub fn add_clean(&mut self, text: &Arc<str>, role: Role) -> TextId {
        self.intern(text.clone(), role, Hash::of(&**text))
    }

    /// What is left of a message, if anything, and why the rest went.
    pub fn add(
        &mut self,
        raw: &str,
        role: Role,
        dialect: Dialect,
        options: &Options,
    ) -> (Option<TextId>, Reasons) {
        let sample = sample_hash(0, raw.as_bytes());
        let (slot, mark) = (sample as usize % RECENT, (sample >> 32) as u32);
        if let Some(&(_, id)) = self.recent.get(slot).filter(|recent| recent.0 == mark)
            && self[id].is_clean(dialect)
            && self[id].role == role
            && is_same(self[id].text.as_bytes(), raw.as_bytes())
        {
            return (Some(id), Reasons::default());
        }
        let result = self.add_afresh(raw, role, dialect, options);
        if let Some(id) = result.0.filter(|_| self.entries.len() > FEW) {
            self.recent.resize(RECENT, (0, TextId::HOUSEKEEPING));
            self.recent[slot] = (mark, id);
        }
        result
    }

    fn add_afresh(
        &mut self,
        raw: &str,
        role: Role,
        dialect: Dialect,
        options: &Options,
    ) -> (Option<TextId>, Reasons) {
        let hash = Hash::of(raw);
        let known = self.find(raw, role, hash);
        if known.is_some_and(|id| self[id].is_clean(dialect)) {
            return (known, Reasons::default());
        }
        let same = |seen: &Raw| {
            seen.role == role && seen.dialect == dialect && is_same(seen.text.as_bytes(), raw.as_bytes())
        };
        if let Some(at) = self.raw_index.find(hash, |at| same(&self.raw[at])) {
            return self.raw[at].result;
        }

        let cleaned = clean(raw, role, dialect, options);
        let notes = Notes {
            masked: cleaned.removed & (Reason::Secret | Reason::Personal),
            contacts: cleaned.contacts,
            unsure: cleaned.unsure,
            looks_machine_made: dialect != Dialect::Verbatim && looks_machine_made(&cleaned.text, role),
        };
        if cleaned.removed.is_empty() && cleaned.text.len() == raw.len() && !raw.is_empty() {
            let id = known.unwrap_or_else(|| self.insert(raw.into(), role, hash));
            self.entries[id.index()].already_clean |= 1 << dialect as u8;
            return (Some(self.mark(id, notes)), cleaned.removed);
        }
        let id = (!cleaned.text.is_empty()).then(|| {
            let text = &*cleaned.text;
            let id = self.intern(text.into(), role, Hash::of(text));
            self.mark(id, notes)
        });
        let result = (if cleaned.housekeeping { Some(TextId::HOUSEKEEPING) } else { id }, cleaned.removed);
        self.raw_index.insert(hash, self.raw.len());
        self.raw.push(Raw { text: raw.into(), role, dialect, result });
        result
    }

    /// A part of a question, as a question of its own.
    pub fn add_part(&mut self, whole: TextId, part: Range<usize>, options: &Options) -> Option<TextId> {
        let Entry { text, notes, .. } = &self[whole];
        let (text, masked, contacts) = (text.clone(), notes.masked, notes.contacts);
        let id = self
            .add(&text[part], Role::User, Dialect::Plain, options)
            .0
            .filter(|&id| id != TextId::HOUSEKEEPING)?;
        Some(if self[id].text.contains(MASK) {
            self.mark(id, Notes { masked, contacts, ..Notes::default() })
        } else {
            id
        })
    }

    /// One more than the highest index of an id.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Takes in another's texts, and returns the id that each now has, by its old index.
    pub fn absorb(&mut self, other: Self) -> Vec<TextId> {
        drop(other.raw);
        let moved = other.entries.into_iter().map(|Entry { text, role, hash, notes, .. }| {
            let id = self.intern(text, role, hash);
            self.mark(id, notes)
        });
        moved.collect()
    }

    fn intern(&mut self, text: Arc<str>, role: Role, hash: Hash) -> TextId {
        self.find(&text, role, hash).unwrap_or_else(|| self.insert(text, role, hash))
    }

    fn mark(&mut self, id: TextId, more: Notes) -> TextId {
        let notes = &mut self.entries[id.index()].notes;
        notes.masked |= more.masked;
        notes.contacts.emails = notes.contacts.emails.max(more.contacts.emails);
        notes.contacts.phones = notes.contacts.phones.max(more.contacts.phones);
        notes.unsure |= more.unsure;
        notes.looks_machine_made |= more.looks_machine_made;
        self.any_unsure |= more.unsure;
        id
    }

    fn find(&self, text: &str, role: Role, hash: Hash) -> Option<TextId> {
        let is_it = |at: usize| {
            self.entries[at].role == role && is_same(self.entries[at].text.as_bytes(), text.as_bytes())
        };
        self.index.find(hash, is_it).map(|at| TextId(at as u32))
    }

    fn insert(&mut self, text: Arc<str>, role: Role, hash: Hash) -> TextId {
        let id = TextId(self.entries.len() as u32);
        self.entries.push(Entry { text, role, notes: Notes::default(), already_clean: 0, hash });
        self.index.insert(hash, id.index());
        id
    }

    pub fn is_user(&self, id: TextId) -> bool {
        self[id].role == Role::User
    }
}

impl std::ops::Index<TextId> for Texts {
    type Output = Entry;

    fn index(&self, id: TextId) -> &Entry {
        &self.entries[id.index()]
    }
}
