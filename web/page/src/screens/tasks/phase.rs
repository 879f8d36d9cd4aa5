//! How a task stands, and the words for it.

use leptos::prelude::*;
use memferry_core::checkpoint::{Task, TaskKind, TaskState};
use memferry_web_protocol::{Hold, TaskView};

use crate::places::store_name;
use crate::ui::{self, Tone};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Waiting,
    Running,
    Paused,
    NeedsKey,
    OtherTab,
    Succeeded,
    Failed,
    Undone,
}

impl Phase {
    pub fn of(view: &TaskView) -> Self {
        match (&view.hold, view.task.state) {
            (Some(Hold::Keys(_)), _) => Self::NeedsKey,
            (Some(Hold::Paused), _) => Self::Paused,
            (Some(Hold::OtherTab), _) => Self::OtherTab,
            (Some(Hold::Queued), _) | (None, TaskState::Waiting) => Self::Waiting,
            (None, TaskState::Running) => Self::Running,
            _ if view.task.undone => Self::Undone,
            (None, TaskState::Succeeded) => Self::Succeeded,
            (None, TaskState::Failed) => Self::Failed,
        }
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Undone)
    }

    pub fn name(self) -> String {
        match self {
            Self::Waiting => t!("Waiting", "等待中"),
            Self::Running => t!("Running", "运行中"),
            Self::Paused => t!("Paused", "已暂停"),
            Self::NeedsKey => t!("Needs a key", "需要密钥"),
            Self::OtherTab => t!("In another tab", "在其他标签页中"),
            Self::Succeeded => t!("Succeeded", "成功"),
            Self::Failed => t!("Failed", "失败"),
            Self::Undone => t!("Undone", "已撤销"),
        }
    }

    pub fn badge(self) -> AnyView {
        let tone = match self {
            Self::Waiting | Self::OtherTab | Self::Undone => Tone::Plain,
            Self::Running => Tone::Active,
            Self::Paused | Self::NeedsKey => Tone::Warning,
            Self::Succeeded => Tone::Good,
            Self::Failed => Tone::Bad,
        };
        ui::badge(tone, self.name())
    }
}

pub fn title(task: &Task) -> String {
    match task.kind {
        TaskKind::ImportTraces => t!("Import conversations", "导入对话"),
        TaskKind::ImportMemories => t!("Import memories", "导入记忆"),
        TaskKind::Export => t!("Export memories", "导出记忆"),
    }
}

/// From where to where.
pub fn course(view: &TaskView) -> String {
    match view.task.kind {
        TaskKind::Export => store_name(&view.task.destination),
        _ => format!("{} → {}", view.task.source, store_name(&view.task.destination)),
    }
}
