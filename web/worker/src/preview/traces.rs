//! Conversations from traces: the list, the ticks, and each one's details.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use memferry_core::conversation::{Conversation, Filter, Options, Preview, Role, Tally, TraceNote, locate};
use memferry_core::job::Traces;
use memferry_core::json::Json;
use memferry_core::search::shorten;
use memferry_core::source::Place;
use memferry_core::sources::raw_record;
use memferry_core::stores::memory_core::batch_sizes;
use memferry_core::{Error, Result, error};
use memferry_web_protocol::{
    ConversationRow, ConversationView, ListConversations, ListTraces, RawOf, RawTrace, ReadConversation,
    ReadRawTrace, Tick, Which, Window,
};

use super::raw;

const TITLE_CHARACTERS: usize = 120;

#[derive(Default)]
pub struct TraceView {
    /// None while only the first conversations are known.
    all: Option<Rc<Traces>>,
    first: Preview,
    /// For the task list.
    name: String,
    options: Options,
    ticks: Vec<Cell<bool>>,
    /// Scrolling asks for the same filter, and the same raw trace, many times.
    last_matches: RefCell<Option<(Filter, Rc<[usize]>)>>,
    last_record: RefCell<Option<(String, Place, Rc<Json<'static>>)>>,
}

impl TraceView {
    pub fn of_first(conversations: Vec<Conversation>) -> Self {
        let ticks = vec![Cell::new(true); conversations.len()];
        Self { first: Preview { conversations, ..Preview::default() }, ticks, ..Self::default() }
    }

    pub fn of_all(traces: Rc<Traces>, name: String, options: Options) -> Self {
        let ticks = vec![Cell::new(true); traces.conversations().len()];
        Self { all: Some(traces), name, options, ticks, ..Self::default() }
    }

    fn preview(&self) -> &Preview {
        self.all.as_ref().map_or(&self.first, |traces| &traces.loaded.preview)
    }

    pub fn all(&self) -> Result<&Traces> {
        self.all.as_deref().ok_or_else(|| {
            error!(
                Busy,
                "The source is still being read; wait until it has finished.",
                "数据源仍在读取中；请等待读取完成。"
            )
        })
    }

    /// A conversation that `earlier` did not have is ticked if most of its own were.
    pub fn keep_ticks_of(&self, earlier: &Self) {
        let usual = earlier.ticks.iter().filter(|tick| tick.get()).count() * 2 >= earlier.ticks.len();
        let exceptions = earlier.ticked().filter(|(_, tick)| tick.get() != usual);
        let exceptions: HashSet<&str> =
            exceptions.map(|(conversation, _)| &*conversation.session_id).collect();
        for (conversation, tick) in self.ticked() {
            tick.set(usual != exceptions.contains(&*conversation.session_id));
        }
    }

    fn ticked(&self) -> impl Iterator<Item = (&Conversation, &Cell<bool>)> {
        self.preview().conversations.iter().zip(&self.ticks)
    }

    fn matching(&self, filter: &Filter) -> Rc<[usize]> {
        let mut last = self.last_matches.borrow_mut();
        last.take_if(|(last, _)| last != filter);
        last.get_or_insert_with(|| (filter.clone(), self.preview().select(filter).into())).1.clone()
    }

    /// Those that are ticked and pass the filter.
    pub fn chosen(&self, filter: &Filter) -> Vec<&Conversation> {
        let keys = self.matching(filter);
        keys.iter()
            .filter(|&&key| self.ticks[key].get())
            .map(|&key| &self.preview().conversations[key])
            .collect()
    }

    /// The same, for writing.
    pub fn picked(&self, filter: &Filter) -> Result<Traces> {
        let (all, chosen) = (self.all()?, self.chosen(filter));
        if chosen.is_empty() {
            return Err(error!(
                Usage,
                "No conversation is chosen; tick at least one.", "尚未选择任何对话；请至少勾选一个。"
            ));
        }
        let mut picked = all.picked(&chosen);
        picked.label.clone_from(&self.name);
        Ok(picked)
    }

    pub fn tick(&self, Tick { which, ticked }: Tick) {
        let keys = match which {
            Which::One(key) => [key].into(),
            Which::Matching(filter) => self.matching(&filter),
        };
        keys.iter().filter_map(|&key| self.ticks.get(key)).for_each(|tick| tick.set(ticked));
    }

    pub fn list(&self, call: &ListConversations) -> Window<ConversationRow> {
        call.span.of(self.matching(&call.filter).iter(), |&key| self.row(key))
    }

    fn row(&self, key: usize) -> ConversationRow {
        let conversation = &self.preview().conversations[key];
        let Conversation { messages, session_id, people, doubts, .. } = conversation;
        ConversationRow {
            key,
            title: title_of(conversation),
            session_id: session_id.clone(),
            messages: messages.len(),
            started: messages.first().map_or(0, |message| message.timestamp),
            people: people.clone(),
            needs_a_look: !doubts.is_empty(),
            ticked: self.ticks[key].get(),
        }
    }

    fn conversation(&self, key: usize) -> Result<&Conversation> {
        self.preview().conversations.get(key).ok_or_else(nothing_loaded)
    }

    fn notes(&self, key: Option<usize>) -> impl Iterator<Item = &TraceNote> {
        self.preview().traces.iter().filter(move |note| note.conversation.map(|own| own as usize) == key)
    }

    pub fn read(&self, ReadConversation { key, span }: ReadConversation) -> Result<ConversationView> {
        let conversation = self.conversation(key)?;
        let mut removed = Tally::default();
        self.notes(Some(key)).for_each(|note| removed.add_all(&note.removed));
        let project = &conversation.project_id;
        Ok(ConversationView {
            row: self.row(key),
            project: self.preview().project_name(project).unwrap_or(project).to_owned(),
            thread: conversation.thread.clone(),
            tags: conversation.tags.clone(),
            doubts: conversation.doubts.clone(),
            traces: conversation.trace_ids.len(),
            removed,
            batches: batch_sizes(&conversation.messages),
            messages: span.of(conversation.messages.iter(), Clone::clone),
        })
    }

    pub fn list_traces(&self, call: &ListTraces) -> Window<TraceNote> {
        call.span.of(self.notes(call.conversation).collect::<Vec<_>>().into_iter(), Clone::clone)
    }

    pub async fn raw(&self, call: ReadRawTrace) -> Result<RawTrace> {
        let note_of = |id: &str| self.preview().traces.iter().find(|note| note.id == id);
        let (trace_id, place, message) = match &call.of {
            RawOf::Message { conversation, index } => {
                let Conversation { messages, places, trace_ids, .. } = self.conversation(*conversation)?;
                let (message, place) =
                    messages.get(*index).zip(places.get(*index)).ok_or_else(nothing_loaded)?;
                (trace_ids.get(message.trace as usize).ok_or_else(nothing_loaded)?, *place, Some(message))
            }
            RawOf::Trace(id) => (id, note_of(id).ok_or_else(nothing_loaded)?.place, None),
        };
        let record = self.record(trace_id, place).await?;
        let path = message.and_then(|message| locate(&record, message, &self.options));
        Ok(RawTrace {
            trace_id: trace_id.clone(),
            removed: note_of(trace_id).map(|note| note.removed.clone()).unwrap_or_default(),
            ..raw::show(&record, path, call.offset, call.limit)
        })
    }

    async fn record(&self, trace_id: &str, place: Place) -> Result<Rc<Json<'static>>> {
        if let Some((id, at, record)) = &*self.last_record.borrow()
            && (id.as_str(), *at) == (trace_id, place)
        {
            return Ok(record.clone());
        }
        let text = raw_record(&*self.all()?.source, place, trace_id).await?;
        let record = Rc::new(Json::parse_lenient(&text).map_err(|_| nothing_loaded())?.into_owned());
        self.last_record.replace(Some((trace_id.to_owned(), place, record.clone())));
        Ok(record)
    }
}

/// The start of its first question.
pub fn title_of(Conversation { messages, .. }: &Conversation) -> String {
    let opening = messages.iter().find(|message| message.role == Role::User).or(messages.first());
    opening.map(|message| shorten(message.content.trim(), TITLE_CHARACTERS)).unwrap_or_default()
}

pub fn nothing_loaded() -> Error {
    error!(
        NotFound,
        "That is no longer loaded; open the source again.", "该内容已不在预览中；请重新打开数据源。"
    )
}
