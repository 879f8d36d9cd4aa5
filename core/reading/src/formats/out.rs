//! Takes what a [`Format`] finds in one value.

use memferry_base::Text;
use memferry_base::time::{Millis, read_date};
use memferry_json::Json;

use super::fields::respell;
use super::findings::{FileFindings, Lack};
use super::{Format, Key, Place, Problem, Record, RecordKind};
use crate::extract::{Reason, Role, aside};

#[derive(Clone, Copy, Default)]
pub struct Session<'a> {
    /// The thread. If it is empty, the file's name stands in for it.
    pub key: &'a str,
    /// The key was made up, and is not shown as a thread.
    pub is_unnamed: bool,
    /// A session id that memferry gave it earlier.
    pub id: Option<&'a str>,
    pub person: Option<&'a str>,
    pub project: Option<&'a str>,
    pub tags: &'a [&'a str],
    pub group_chat: bool,
    /// See [`Conversation`](crate::conversation::Conversation) for these two.
    pub lacks_user_column: bool,
    pub captured_live: bool,
    /// Messages without times count up from here.
    pub started: Option<Millis>,
    /// Only the path from this node to the root counts.
    pub current: Option<Key>,
    /// Why the whole of it is left out.
    pub skip: Option<Reason>,
}

#[derive(Clone, Copy, Default)]
pub struct Message<'a> {
    /// None for what is only a link in a tree, or a mark for [`Format::arrange`].
    pub role: Option<Role>,
    /// Not yet cleaned.
    pub text: &'a str,
    /// With a role and a text too, the user can ask to keep it.
    pub left_out: Option<Reason>,
    /// The messages of one value may share it.
    pub id: Option<Key>,
    pub parent: Option<Key>,
    pub time: Option<Millis>,
    /// Who sent it, if not the session's person.
    pub person: Option<&'a str>,
    /// These three mean what the format's `arrange` makes of them.
    pub mark: &'static str,
    pub note: Option<&'a str>,
    pub number: i64,
}

/// Where a part of a transcript was found.
#[derive(Clone, Copy)]
pub struct Origin<'f> {
    pub format: &'static Format,
    pub file: &'f str,
    /// Tells a file's batches apart. Within one, nothing is missing between the values.
    pub batch: u64,
    pub place: Place,
    /// What to show for it.
    pub raw: &'f Json<'f>,
}

#[derive(Clone, Copy)]
pub enum Found<'f> {
    Record(&'f Record<'f>),
    Session(Origin<'f>, &'f Session<'f>),
    Message(Origin<'f>, &'f Message<'f>),
}

pub struct Out<'o> {
    pub(super) format: &'static Format,
    pub(super) name: &'o str,
    pub(super) line: u64,
    pub(super) batch: u64,
    pub(super) value: &'o Json<'o>,
    pub(super) place: &'o mut Place,
    pub(super) file: &'o mut FileFindings,
    pub(super) sink: &'o mut dyn FnMut(Found<'_>),
}

impl<'o> Out<'o> {
    pub fn file_name(&self) -> &'o str {
        self.name
    }

    /// In the shape of Opik's API, with an `id`.
    pub fn trace(&mut self, json: Json<'_>) {
        self.record(RecordKind::Trace, json);
    }

    /// The same, with a `trace_id` too.
    pub fn span(&mut self, json: Json<'_>) {
        self.record(RecordKind::Span, json);
    }

    /// With a `trace_id` and `feedback_scores`. It does not count as text that the file holds.
    pub fn score(&mut self, json: Json<'_>) {
        let (kind, namespace) = (RecordKind::Score, Some(self.format.namespace));
        (self.sink)(Found::Record(&Record { kind, json, place: *self.place, namespace }));
    }

    fn record(&mut self, kind: RecordKind, mut json: Json<'_>) {
        if let Err(error) = respell(&mut json) {
            return self.problem(error.into_message());
        }
        if kind == RecordKind::Trace && json.get("start_time").is_none() {
            self.file.lacks.insert(Lack::Times);
        }
        let namespace = Some(self.format.namespace);
        (self.sink)(Found::Record(&Record { kind, json, place: *self.place, namespace }));
        self.file.records += 1;
        self.place.part += 1;
    }

    /// Holds for the rest of the file, until the next call.
    pub fn session(&mut self, session: Session<'_>) {
        let origin = self.origin(self.value);
        (self.sink)(Found::Session(origin, &session));
    }

    /// `raw` is what the preview shows beside it.
    pub fn message(&mut self, raw: &Json<'_>, message: Message<'_>) {
        let origin = self.origin(raw);
        (self.sink)(Found::Message(origin, &message));
        self.file.records += u64::from(message.role.is_some() || message.left_out.is_some());
        self.place.part += 1;
    }

    /// Counts one piece.
    pub fn left_out(&mut self, reason: Reason) {
        self.message(self.value, Message { left_out: Some(reason), ..Message::default() });
    }

    /// A string, or the text blocks of a list with a line break between them. The other blocks are counted.
    pub fn text_of(&mut self, content: &Json<'_>) -> String {
        let blocks = if let Json::Array(blocks) = content { blocks } else { std::slice::from_ref(content) };
        let mut texts = Vec::new();
        for block in blocks {
            match (block, block.text("type").and_then(aside)) {
                (Json::Number(number), _) => return number.to_string(),
                (_, Some(reason)) => self.left_out(reason),
                _ => texts.extend(block.as_str().or_else(|| block.text("text"))),
            }
        }
        texts.retain(|text| !text.trim().is_empty());
        texts.join("\n")
    }

    /// Reports that this value, or a part of it, is lost.
    pub fn problem(&mut self, cause: Text) {
        self.file.problems.add(|| Problem::at(self.name, self.line, &cause));
    }

    /// Says why the file holds no text, in case it gives none.
    pub fn cannot_read(&mut self, why: Text) {
        self.file.no_text = Some(Box::new(why));
    }

    fn origin<'f>(&self, raw: &'f Json<'f>) -> Origin<'f>
    where
        'o: 'f,
    {
        Origin { format: self.format, file: self.name, batch: self.batch, place: *self.place, raw }
    }
}

/// A time in any spelling that [`read_date`] knows, as a string or a number.
pub fn millis(value: &Json<'_>) -> Option<Millis> {
    match value {
        Json::Number(number) => read_date(&number.to_string()).ok(),
        other => read_date(other.as_str()?).ok(),
    }
}
