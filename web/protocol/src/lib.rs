//! The messages between the page and its worker.
//!
//! The worker holds all the data, and the page asks for what is on screen. Each message is a JavaScript array
//! of one JSON string and then any `Blob`s: an [`Envelope`] on the way in, a [`Message`] on the way out. Calls
//! run side by side, so replies may come in any order.

mod browse;
mod places;
mod preview;
mod review;
mod setup;
mod tasks;

pub use browse::*;
use memferry_core::Result;
use memferry_core::conversation::TraceNote;
use memferry_core::memory::Record;
use memferry_core::store::{Row, Scope};
use memferry_core::task::Progress;
pub use memferry_web_ports::RelayConfig;
pub use places::*;
pub use preview::*;
pub use review::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use setup::*;
pub use tasks::*;

/// A request, and the type of its reply.
pub trait Call: Into<Request> {
    type Reply: Serialize + DeserializeOwned;
}

macro_rules! calls {
    ($($call:ident -> $reply:ty,)*) => {
        #[derive(Debug, Serialize, Deserialize)]
        pub enum Request {
            $($call(Box<$call>),)*
        }

        $(
            impl Call for $call {
                type Reply = $reply;
            }

            impl From<$call> for Request {
                fn from(call: $call) -> Self {
                    Self::$call(Box::new(call))
                }
            }
        )*
    };
}

calls! {
    Start -> Started,
    SetKey -> (),
    TestConnection -> (),
    Cancel -> (),
    MeasureStorage -> Storage,
    ClearStorage -> (),

    ListProjects -> Projects,
    Load -> Contents,
    Reload -> Contents,
    Unload -> (),
    ListConversations -> Window<ConversationRow>,
    Tick -> (),
    Summarize -> Chosen,
    ReadConversation -> ConversationView,
    ListTraces -> Window<TraceNote>,
    ReadRawTrace -> RawTrace,

    ReadPeopleMap -> Vec<(String, String)>,
    PlanImport -> ImportPlan,
    Import -> String,
    PlanExport -> Vec<String>,
    Export -> String,
    Save -> (),
    ListTasks -> Vec<TaskView>,
    PauseTask -> (),
    ResumeTask -> (),
    DeleteTask -> (),
    Download -> (),

    Verify -> Verdict,
    Repair -> String,
    Replace -> String,
    SaveVerdict -> (),
    PlanUndo -> UndoPlan,
    Undo -> Undone,

    ListScopes -> Vec<Scope>,
    ListSessions -> Window<SessionRow>,
    ReadSession -> Window<Row>,
    ListMemories -> Window<Record<'static>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub id: u32,
    pub request: Request,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// The string is the JSON of the [`Call::Reply`] of the request with this id.
    Reply {
        id: u32,
        result: Result<String>,
    },
    Event(Event),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// At most ten a second.
    Progress { work: Work, progress: Progress },
    /// Something to know while waiting, such as that a rate limit is being waited out.
    Warning { work: Work, message: memferry_core::Text },
    /// The first conversations of a [`Load`] can be listed and read. They may yet grow or merge.
    Glimpse { conversations: usize },
    /// A task is new or has changed.
    Task(Box<TaskView>),
    /// Any task may have come, gone or changed.
    Tasks(Vec<TaskView>),
    /// The `Blob` that comes with this is for the user's downloads.
    Download { name: String },
    /// The worker has failed, and will answer nothing more until the page is reloaded.
    Crashed(memferry_core::Error),
}

/// The part of a list that is on screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub offset: usize,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window<T> {
    /// From the [`Span::offset`] that was asked for.
    pub items: Vec<T>,
    pub total: usize,
}

impl Span {
    pub fn first(limit: usize) -> Self {
        Self { offset: 0, limit }
    }

    /// Only the items in the span are shown to `view`.
    pub fn of<I: ExactSizeIterator, T>(self, all: I, view: impl FnMut(I::Item) -> T) -> Window<T> {
        Window { total: all.len(), items: all.skip(self.offset).take(self.limit).map(view).collect() }
    }
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Self { items: Vec::new(), total: 0 }
    }
}
