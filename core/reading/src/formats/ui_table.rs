//! A table from Opik's page, which holds only the columns that were switched on.

use enumset::{EnumSet, EnumSetType, enum_set};
use itertools::Itertools;
use memferry_base::{Text, text};
use memferry_json::Json;

use super::fields::{USER_FIELDS, is_snake_case, snake_case};

/// Columns of Opik's that hold nothing that is read, and that a script of one's own seldom writes.
const OWN_COLUMNS: &[&str] =
    &["error_info", "usage", "total_estimated_cost", "comments", "environment", "feedback_scores", "tags"];
const NEEDED: EnumSet<Column> = enum_set!(
    Column::Id
        | Column::Thread
        | Column::Metadata
        | Column::StartTime
        | Column::EndTime
        | Column::Input
        | Column::Output
);
/// A table of these alone is as likely someone's own.
const COMMON: EnumSet<Column> = enum_set!(Column::Thread | Column::Input | Column::Output);

#[derive(EnumSetType)]
pub enum Column {
    Id,
    Thread,
    /// Or another column that names the end user.
    Metadata,
    StartTime,
    /// Or the duration.
    EndTime,
    Input,
    Output,
    /// Only a table of threads or spans, or a trace's panel, has it.
    NotOfTraces,
}

#[derive(Clone, Copy, Default)]
pub struct Table {
    is_from_ui: bool,
    columns: EnumSet<Column>,
}

impl Table {
    /// From the first key of each of a CSV's columns, and whether any has further keys.
    pub fn of_header<'k>(keys: impl Iterator<Item = &'k str> + Clone, is_flattened: bool) -> Self {
        let columns: EnumSet<_> = keys.clone().filter_map(Column::named).collect();
        let has_own = keys.clone().any(|key| OWN_COLUMNS.contains(&key));
        let is_from_api = keys.into_iter().any(|key| key == "project_id");
        Self { is_from_ui: !is_from_api && (is_flattened || has_own || !columns.is_subset(COMMON)), columns }
    }

    /// From an object as it was written. The page names no project, writes `""` for a missing value, and leaves the
    /// dot in a column's name.
    pub fn of_row(row: &Json<'_>) -> Self {
        let mut table = Self::default();
        if row.get("project_id").or(row.get("projectId")).is_some() {
            return table;
        }
        for (name, value) in row.fields() {
            let key = name.split('.').next().unwrap_or(name);
            let (is_dotted, is_blank) = (key.len() < name.len(), value.as_str() == Some(""));
            table.is_from_ui |= (is_dotted || is_blank) && OWN_COLUMNS.contains(&key);
            table.columns.extend(if is_snake_case(key) {
                Column::named(key)
            } else {
                Column::named(&snake_case(key))
            });
        }
        table
    }

    pub fn add(&mut self, other: Self) {
        self.is_from_ui |= other.is_from_ui;
        self.columns |= other.columns;
    }

    /// Its rows may be several people's, with nothing to show it.
    pub fn lacks_people(self) -> bool {
        self.is_from_ui && !self.columns.contains(Column::Metadata)
    }

    /// What a table of traces should have had on.
    pub fn missing(self) -> EnumSet<Column> {
        let is_of_traces = self.is_from_ui && !self.columns.contains(Column::NotOfTraces);
        if is_of_traces { NEEDED - self.columns } else { EnumSet::empty() }
    }
}

impl Column {
    fn named(key: &str) -> Option<Self> {
        Some(match key {
            "id" | "trace_id" => Self::Id,
            "thread_id" => Self::Thread,
            "metadata" => Self::Metadata,
            "start_time" => Self::StartTime,
            "end_time" | "duration" => Self::EndTime,
            "input" => Self::Input,
            "output" => Self::Output,
            "type" | "first_message" | "last_message" | "conversation_history" => Self::NotOfTraces,
            _ if USER_FIELDS.contains(&key) => Self::Metadata,
            _ => return None,
        })
    }

    /// Its name in Opik's page, and what goes wrong without it.
    fn loss(self) -> Text {
        match self {
            Self::Id => text!("ID (traces cannot be told again by their id)", "ID（无法再按 ID 识别 trace）"),
            Self::Thread => text!("Thread ID (turns may not be grouped)", "Thread ID（对话可能无法归组）"),
            Self::Metadata => text!("Metadata (people cannot be told apart)", "Metadata（无法区分用户）"),
            Self::StartTime => {
                text!("Start time (turns may be out of order)", "Start time（对话顺序可能有误）")
            }
            Self::EndTime => {
                text!("End time (replies have no time of their own)", "End time（回复没有自己的时间）")
            }
            Self::Input => text!("Input (questions are lost)", "Input（缺少提问）"),
            Self::Output => text!("Output (replies are lost)", "Output（缺少回复）"),
            Self::NotOfTraces => Text::default(),
        }
    }
}

pub fn missing_columns(names: &str, columns: EnumSet<Column>) -> Text {
    let losses: Vec<_> = columns.iter().map(Column::loss).collect();
    let (en, zh) =
        (losses.iter().map(|loss| &loss.en).join(", "), losses.iter().map(|loss| &loss.zh).join("、"));
    text!(
        "{names}: the table lacks {en}; export it again with those columns on, or give the Opik link.",
        "{names}：表格缺少 {zh}；请勾选这些列后重新导出，或改用 Opik 链接。"
    )
}
