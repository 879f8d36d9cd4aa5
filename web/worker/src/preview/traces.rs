//! Conversations from traces: the list, the ticks, and each one's details.

use std::cell::RefCell;
use std::mem::take;
use std::rc::Rc;

use memferry_core::conversation::{
    Conversation, Excluded, Exclusions, Filter, Options, Preview, Role, Tally, TraceNote, locate,
};
use memferry_core::job::{Estimate, Traces};
use memferry_core::json::Json;
use memferry_core::search::{Search, TITLE_CHARACTERS, shorten, title};
use memferry_core::source::Place;
use memferry_core::sources::raw_record;
use memferry_core::{Error, Result, error};
use memferry_web_protocol::{
    ConversationRow, ConversationView, ListConversations, ListTraces, RawOf, RawTrace, ReadConversation,
    ReadRawTrace, Tick, Turns, Which, Window,
};

use super::raw;
use super::ticks::Ticks;

#[derive(Default)]
pub struct TraceView {
    /// None while only the first conversations are known.
    all: Option<Rc<Traces>>,
    first: Preview,
    /// For the task list.
    name: String,
    options: Options,
    ticks: RefCell<Ticks>,
    /// Scrolling asks for the same filter, and the same raw trace, many times.
    last_matches: RefCell<Option<(Filter, Rc<[usize]>)>>,
    last_record: RefCell<Option<(String, Place, Rc<Json<'static>>)>>,
}

impl TraceView {
    pub fn of_first(conversations: Vec<Conversation>) -> Self {
        Self { first: Preview { conversations, ..Preview::default() }, ..Self::default() }
    }

    pub fn of_all(traces: Rc<Traces>, name: String, options: Options, exclusions: Exclusions) -> Self {
        let ticks = RefCell::new(Ticks::new(exclusions, &traces));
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

    pub fn keep_ticks_of(&self, earlier: &Self) {
        if let Some((traces, before)) = self.all.as_ref().zip(earlier.all.as_ref()) {
            self.ticks.replace(earlier.ticks.borrow().carried_over(before.conversations(), traces));
        }
    }

    fn matching(&self, filter: &Filter) -> Rc<[usize]> {
        let mut last = self.last_matches.borrow_mut();
        last.take_if(|(last, _)| last != filter);
        last.get_or_insert_with(|| (filter.clone(), self.preview().select(filter).into())).1.clone()
    }

    /// Of those that are ticked and pass the filter.
    pub fn estimate(&self, filter: &Filter) -> Estimate {
        let (keys, ticks) = (self.matching(filter), self.ticks.borrow());
        let ticked = keys.iter().filter(|&&key| ticks.is_ticked(key));
        let ticked: Vec<_> =
            ticked.map(|&key| ticks.applied(key, &self.preview().conversations[key])).collect();
        Estimate::of(Vec::from_iter(ticked.iter().map(|one| &**one)))
    }

    /// All that is ticked, whatever the list is showing.
    pub fn picked(&self) -> Result<Traces> {
        let mut picked = self.all()?.without(&self.ticks.borrow().verdicts);
        if picked.conversations().is_empty() {
            return Err(error!(
                Usage,
                "No conversation is chosen; tick at least one.", "尚未选择任何对话；请至少勾选一个。"
            ));
        }
        picked.label.clone_from(&self.name);
        Ok(picked)
    }

    /// The ticks and rules, as a job holds them.
    pub fn exclusions(&self) -> Result<Exclusions> {
        Ok(self.ticks.borrow().for_later_runs(self.all()?))
    }

    pub fn excluded(&self) -> Excluded {
        self.ticks.borrow().verdicts.count(0..self.preview().conversations.len())
    }

    pub fn tick(&self, Tick { which, ticked }: Tick) -> Result<()> {
        let all = &self.preview().conversations;
        let (keys, message) = match which {
            Which::One(key) => (vec![key], None),
            Which::Turn { conversation, message } => (vec![conversation], Some(message)),
            Which::Matching(filter) => (self.matching(&filter).to_vec(), None),
            Which::Others(filter) => {
                let matching = self.matching(&filter);
                ((0..all.len()).filter(|key| matching.binary_search(key).is_err()).collect(), None)
            }
        };
        let chosen: Vec<_> = keys.into_iter().filter_map(|key| all.get(key)).collect();
        self.ticks.borrow_mut().change(self.all()?, |exclusions| exclusions.tick(&chosen, message, ticked));
        Ok(())
    }

    pub fn exclude(&self, rules: Exclusions) -> Result<()> {
        self.ticks.borrow_mut().change(self.all()?, |old| {
            *old = Exclusions { sessions: take(&mut old.sessions), turns: take(&mut old.turns), ..rules };
        });
        Ok(())
    }

    pub fn turns(&self, ReadConversation { key, span }: ReadConversation) -> Result<Turns> {
        Ok(self.ticks.borrow().turns(key, &self.conversation(key)?.messages, span))
    }

    pub fn list(&self, call: &ListConversations) -> Window<ConversationRow> {
        let search = Search::new(&call.filter.search);
        call.span.of(self.matching(&call.filter).iter(), |&key| {
            let (row, found) = (self.row(key), call.filter.found_in(&self.preview().conversations[key]));
            ConversationRow { title: found.map_or(row.title, |text| title(text, &search)), ..row }
        })
    }

    fn row(&self, key: usize) -> ConversationRow {
        let conversation = &self.preview().conversations[key];
        let Conversation { messages, session_id, people, doubts, .. } = conversation;
        let ticks = self.ticks.borrow();
        ConversationRow {
            key,
            title: title_of(conversation),
            session_id: session_id.clone(),
            messages: messages.len(),
            started: messages.first().map_or(0, |message| message.timestamp),
            people: people.clone(),
            needs_a_look: !doubts.is_empty(),
            ticked: ticks.is_ticked(key),
            excluded: ticks.excluded_messages(key),
            rule: ticks.rule_against(key),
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
            ..raw::show(&record, path, &call)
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
