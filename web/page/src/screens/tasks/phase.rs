//! How a task stands, and the words for it.

use leptos::prelude::*;
use memferry_core::ErrorCode;
use memferry_core::checkpoint::{Task, TaskKind, TaskState};
use memferry_core::stores::Scope;
use memferry_web_protocol::{Hold, Service, TaskView};

use crate::places::{scope_name, shared_scope_name, store_name, team_name};
use crate::ui::{self, Tone};

const IDS_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Waiting,
    Running,
    Paused,
    NeedsKey,
    OtherTab,
    Succeeded,
    /// It came to its end, but some of its input failed, was held back, or was left for a later run.
    Partial,
    Failed,
    Cancelled,
    Undone,
}

impl Phase {
    pub const ALL: [Self; 10] = [
        Self::Running,
        Self::Waiting,
        Self::Paused,
        Self::NeedsKey,
        Self::OtherTab,
        Self::Succeeded,
        Self::Partial,
        Self::Failed,
        Self::Cancelled,
        Self::Undone,
    ];

    pub fn of(view: &TaskView) -> Self {
        let is_cancelled = view.task.error.as_ref().is_some_and(|error| error.code == ErrorCode::Cancelled);
        match (&view.hold, view.task.state) {
            _ if view.task.undone => Self::Undone,
            (Some(Hold::Keys(_)), _) => Self::NeedsKey,
            (Some(Hold::Paused), _) => Self::Paused,
            (Some(Hold::OtherTab), _) => Self::OtherTab,
            (Some(Hold::Queued), _) | (None, TaskState::Waiting) => Self::Waiting,
            (None, TaskState::Running) => Self::Running,
            (None, TaskState::Succeeded)
                if view.outcomes.failed + view.outcomes.held_back + view.outcomes.pending > 0 =>
            {
                Self::Partial
            }
            (None, TaskState::Succeeded) => Self::Succeeded,
            (None, TaskState::Failed) if is_cancelled => Self::Cancelled,
            (None, TaskState::Failed) => Self::Failed,
        }
    }

    pub fn has_ended(self) -> bool {
        self.ran_to_its_end() || matches!(self, Self::Failed | Self::Cancelled | Self::Undone)
    }

    pub fn ran_to_its_end(self) -> bool {
        matches!(self, Self::Succeeded | Self::Partial)
    }

    pub fn name(self) -> String {
        match self {
            Self::Waiting => t!("Waiting", "等待中"),
            Self::Running => t!("Running", "运行中"),
            Self::Paused => t!("Paused", "已暂停"),
            Self::NeedsKey => t!("Needs a key", "需要密钥"),
            Self::OtherTab => t!("In another tab", "在其他标签页中"),
            Self::Succeeded => t!("Succeeded", "成功"),
            Self::Partial => t!("Partly done", "部分完成"),
            Self::Failed => t!("Failed", "失败"),
            Self::Cancelled => t!("Cancelled", "已取消"),
            Self::Undone => t!("Undone", "已撤销"),
        }
    }

    pub fn badge(self) -> AnyView {
        ui::badge(self.tone(), self.name())
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Waiting | Self::OtherTab | Self::Cancelled | Self::Undone => Tone::Plain,
            Self::Running => Tone::Active,
            Self::Paused | Self::NeedsKey | Self::Partial => Tone::Warning,
            Self::Succeeded => Tone::Good,
            Self::Failed => Tone::Bad,
        }
    }
}

pub fn title(task: &Task) -> String {
    match task.kind {
        TaskKind::ImportTraces => t!("Import conversations", "导入对话"),
        TaskKind::ImportMemories => t!("Import memories", "导入记忆"),
        TaskKind::Export => t!("Export memories", "导出记忆"),
    }
}

/// What its card says of it, a line each.
pub fn in_words(view: &TaskView) -> String {
    [title(&view.task), course(view), whose(view)].join("\n").trim_end().to_owned()
}

/// From where to where.
pub fn course(TaskView { task, services, .. }: &TaskView) -> String {
    let store = store_name(&task.destination);
    let bucket = services
        .iter()
        .find_map(|service| if let Service::Bucket(bucket) = service { Some(&bucket.url) } else { None });
    match (task.kind, bucket) {
        (TaskKind::Export, Some(bucket)) => format!("{store} → {bucket}"),
        (TaskKind::Export, None) => t!("{store} → a download", "{store} → 下载到本机"),
        _ => format!("{} → {store}", task.source),
    }
}

/// The ids that it wrote under or, for an export, read. Empty if this browser was given none.
pub fn whose(TaskView { task, scopes, each_person, .. }: &TaskView) -> String {
    let all = || scopes.items.iter().map(|(_, scope)| scope);
    let (users, agents) = (few(all().map(|scope| &scope.user_id)), few(all().map(|scope| &scope.agent_id)));
    let team = team_name(&task.scope);
    match scopes.total {
        _ if task.destination.is_local() && (scopes.total == 0 || users == Scope::default().user_id) => {
            String::new()
        }
        _ if task.destination.is_local() => t!("user {users}", "用户 {users}"),
        1.. => t!("user {users}, agent {agents}, {team}", "用户 {users}，智能体 {agents}，{team}"),
        _ if task.kind == TaskKind::Export && task.scope.agent_id.is_empty() => team,
        _ if *each_person => shared_scope_name(&task.scope),
        _ => scope_name(&task.scope),
    }
}

/// The first different ones.
fn few<'a>(ids: impl Iterator<Item = &'a String>) -> String {
    let mut named: Vec<&str> = Vec::new();
    for id in ids {
        match named.len() {
            _ if named.contains(&&**id) => {}
            IDS_NAMED => return named.join(" / ") + " / …",
            _ => named.push(id),
        }
    }
    named.join(" / ")
}
