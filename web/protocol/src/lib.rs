//! The messages between the page and its worker.
//!
//! The worker holds all the data, and the page asks for what is on screen. Each message is a JavaScript array
//! of one JSON string and then any `Blob`s: an [`Envelope`] on the way in, a [`Message`] on the way out. Calls
//! run side by side, so replies may come in any order.

mod browse;
mod forgetting;
mod places;
mod preview;
mod review;
mod setup;
mod tasks;
mod vectors;
mod window;

pub use browse::*;
pub use forgetting::*;
use memferry_core::Result;
use memferry_core::checkpoint::Forgotten;
use memferry_core::conversation::{Excluded, TraceNote};
use memferry_core::job::{Estimate, SavedJob};
use memferry_core::monitor::Progress;
use memferry_core::search::SessionSummary;
use memferry_core::stores::{Row, Scope};
use memferry_core::sync::{Erased, ForgetPlan, IdTable, MemoriesOfTask, Undone};
pub use memferry_web_ports::RelayConfig;
pub use places::*;
pub use preview::*;
pub use review::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use setup::*;
pub use tasks::*;
pub use vectors::*;
pub use window::*;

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
    Load -> Overview,
    Reload -> Overview,
    Unload -> (),
    ListConversations -> Window<ConversationRow>,
    Tick -> (),
    Exclude -> (),
    CountExcluded -> Excluded,
    Summarize -> Estimate,
    ReadConversation -> ConversationView,
    ReadTurns -> Turns,
    ListTraces -> Window<TraceNote>,
    ReadRawTrace -> RawTrace,

    ReadJob -> SavedJob,
    ReadPeopleMap -> IdTable,
    PlanImport -> ImportPlan,
    PriceImport -> Price,
    Import -> String,
    PlanExport -> Vec<String>,
    Export -> String,
    Save -> (),
    ListTasks -> Vec<TaskView>,
    ListRemembered -> MemoriesOfTask,
    DescribeJob -> JobDescription,
    PauseTask -> (),
    ResumeTask -> (),
    CancelTask -> (),
    DeleteTask -> (),
    Download -> (),

    Verify -> VerificationView,
    Redo -> VerificationView,
    Repair -> String,
    BringBack -> String,
    Replace -> String,
    SaveVerification -> (),
    PlanUndo -> UndoView,
    Undo -> Undone,

    ListScopes -> Vec<Scope>,
    ListSessions -> Window<SessionSummary>,
    ReadSession -> Window<Row>,
    ListMemories -> MemoryList,

    PlanForget -> ForgetPlan,
    Forget -> Erased,
    ListForgotten -> Vec<Forgotten>,
    Lift -> (),

    DescribeVectors -> Option<VectorTask>,
    MakeVectors -> (),
    PauseVectors -> (),
    RemoveVectors -> (),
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
    /// The origin of a service that has kept a call waiting for some seconds, or `None` once none does.
    SlowService(Option<String>),
    /// A task is new or has changed.
    Task(Box<TaskView>),
    /// Any task may have come, gone or changed.
    Tasks(Vec<TaskView>),
    /// The task that makes vectors has changed, come or gone.
    Vectors(Option<VectorTask>),
    /// The `Blob` that comes with this is for the user's downloads.
    Download { name: String },
    /// The worker has failed, and will answer nothing more until the page is reloaded.
    Crashed(memferry_core::Error),
}
