//! What is kept of a file of transcripts once its JSON is gone.

use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU64;
use std::sync::Arc;

use foldhash::quality::FixedState;
use memferry_base::time::Millis;
use memferry_json::Json;

use super::Place;
use crate::extract::{Reason, Reasons, Role, TextId};

/// Stands for an id within one run. It may differ on another machine, so it must not reach a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(NonZeroU64);

impl Key {
    pub fn of(id: impl Hash) -> Self {
        Self(NonZeroU64::new(FixedState::default().hash_one(id)).unwrap_or(NonZeroU64::MIN))
    }

    /// Of a field that holds a string or a number.
    pub fn at(json: &Json<'_>, field: &str) -> Option<Self> {
        match json.get(field)? {
            Json::Number(number) => Some(Self::of(number.to_string().as_str())),
            other => other.as_str().map(Self::of),
        }
    }
}

/// A [`Session`](super::Session) that owns its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Thread {
    pub key: Arc<str>,
    pub is_unnamed: bool,
    pub id: Option<Arc<str>>,
    pub person: Option<Arc<str>>,
    pub project: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
    pub group_chat: bool,
    pub lacks_user_column: bool,
    pub captured_live: bool,
    pub started: Option<Millis>,
    pub current: Option<Key>,
    pub skip: Option<Reason>,
}

/// A [`Message`](super::Message) after cleaning, or the start of a session.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub session: Arc<Thread>,
    pub role: Option<Role>,
    /// Equal for the same role and words. None if nothing was left.
    pub text: Option<TextId>,
    /// Setting it drops the entry, and counts it.
    pub left_out: Option<Reason>,
    /// Why parts of its text were taken out.
    pub removed: Reasons,
    pub id: Option<Key>,
    pub parent: Option<Key>,
    pub time: Option<Millis>,
    pub person: Option<Arc<str>>,
    pub mark: &'static str,
    pub note: Option<Arc<str>>,
    pub number: i64,
    pub place: Place,
}

impl Entry {
    /// The mark of the entry that [`Out::session`](super::Out::session) leaves.
    pub const SESSION: &str = "session";

    pub fn new(session: Arc<Thread>, place: Place) -> Self {
        let (role, text, left_out, removed, id, parent, time, person, mark, note, number) =
            Default::default();
        Self { session, role, text, left_out, removed, id, parent, time, person, mark, note, number, place }
    }

    pub fn is_spoken(&self) -> bool {
        self.text.is_some() && self.left_out.is_none()
    }
}

/// One file.
pub struct Log {
    pub name: Arc<str>,
    /// In the file's order.
    pub entries: Vec<Entry>,
}

impl Log {
    pub fn change_sessions(&mut self, mut change: impl FnMut(&mut Thread)) {
        for run in self.entries.chunk_by_mut(|a, b| Arc::ptr_eq(&a.session, &b.session)) {
            let mut session = Thread::clone(&run[0].session);
            change(&mut session);
            let session = Arc::new(session);
            run.iter_mut().for_each(|entry| entry.session = session.clone());
        }
    }
}
