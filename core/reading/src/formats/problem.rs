//! What could not be read, and the limits on what can.

use itertools::Itertools;
use memferry_base::{Text, text};
use memferry_json::{Invalid, MAX_DEPTH, MAX_VALUE_BYTES, MAX_VALUES};
use serde::{Deserialize, Serialize};

/// Opik's SDK drops an input or output of over 20 MB, so no real trace comes near this.
pub const MAX_TRACE_BYTES: usize = MAX_VALUE_BYTES;
const MOST_SOURCES_NAMED: usize = 10;
const MOST_LISTED: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Problem {
    /// A file's name, or a project's.
    pub source: String,
    pub line: Option<u64>,
    /// The whole sentence, with the source and the line.
    pub message: Text,
}

/// Anything here means that some of the input is missing from the result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Problems {
    pub count: u64,
    /// The first 100.
    pub listed: Vec<Problem>,
}

impl Problem {
    pub fn at(source: &str, line: u64, cause: &Text) -> Self {
        let Text { en, zh } = cause;
        let message = text!("{source}, line {line}: {en}", "{source} 第 {line} 行：{zh}");
        Self { source: source.to_owned(), line: Some(line), message }
    }

    pub fn whole(source: &str, message: Text) -> Self {
        Self { source: source.to_owned(), line: None, message }
    }
}

impl Problems {
    /// The first of each source, a line each. `None` if there are none.
    pub(super) fn of_each_source(&self) -> Option<Text> {
        let mut firsts = self
            .listed
            .iter()
            .dedup_by(|one, next| one.source == next.source)
            .map(|problem| problem.message.clone());
        let join =
            |Text { en, zh }, Text { en: next_en, zh: next_zh }| text!("{en}\n{next_en}", "{zh}\n{next_zh}");
        let named = firsts.by_ref().take(MOST_SOURCES_NAMED).reduce(join)?;
        Some(if firsts.next().is_some() {
            join(named, text!("Further files could not be read either.", "还有其他文件也无法读取。"))
        } else {
            named
        })
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn add(&mut self, problem: impl FnOnce() -> Problem) {
        self.count += 1;
        if self.listed.len() < MOST_LISTED {
            self.listed.push(problem());
        }
    }

    /// Adds those of later input.
    pub fn append(&mut self, later: Self) {
        self.count += later.count;
        self.listed.extend(later.listed);
        self.listed.truncate(MOST_LISTED);
    }

    /// Adds those of other lines of the same file.
    pub fn interleave(&mut self, other: Self) {
        self.count += other.count;
        self.listed.extend(other.listed);
        self.listed.sort_by_key(|problem| problem.line.unwrap_or(u64::MAX));
        self.listed.truncate(MOST_LISTED);
    }
}

/// Why one value or row was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Broken,
    CutOff,
    TooLarge,
    TooDeep,
    TooManyValues,
    NotUtf8,
    NotATrace,
    ExtraCells,
    /// The line that Opik ends a stream with when it times out.
    ServerError,
}

impl Flaw {
    pub fn of(error: &Invalid) -> Self {
        match error {
            Invalid::Broken => Self::Broken,
            Invalid::TooDeep => Self::TooDeep,
            Invalid::TooManyValues => Self::TooManyValues,
            Invalid::CutOff => Self::CutOff,
            Invalid::TooLarge => Self::TooLarge,
            Invalid::NotAnObject => Self::NotATrace,
        }
    }

    pub fn text(self) -> Text {
        let megabytes = MAX_TRACE_BYTES >> 20;
        match self {
            Self::Broken => text!(
                "This is not valid JSON; mend it, or export again.",
                "此处不是有效的 JSON；请修正，或重新导出。"
            ),
            Self::CutOff => text!(
                "The file ends too early, or a quote is never closed; copy or export it again.",
                "文件提前结束，或有引号没有闭合；请重新复制或导出。"
            ),
            Self::TooLarge => text!(
                "This trace is over the limit of {megabytes} MB; take it out, or export without attachments.",
                "这条 trace 超过 {megabytes} MB 的上限；请将其删除，或在导出时去掉附件。"
            ),
            Self::TooDeep => text!(
                "This is nested past the limit of {MAX_DEPTH} levels; take it out, or flatten it.",
                "此处的嵌套超过 {MAX_DEPTH} 层的上限；请将其删除或展平。"
            ),
            Self::TooManyValues => text!(
                "This trace is over the limit of {MAX_VALUES} values; take it out, or export it without its lists of numbers.",
                "这条 trace 超过 {MAX_VALUES} 个值的上限；请将其删除，或在导出时去掉其中的数字列表。"
            ),
            Self::NotUtf8 => text!(
                "This is not UTF-8 text; save the file as UTF-8 (in Excel, \"CSV UTF-8\").",
                "此处不是 UTF-8 文本；请将文件另存为 UTF-8（在 Excel 中选择“CSV UTF-8”）。"
            ),
            Self::NotATrace => text!(
                "This has no input or output, so it is not a trace or span; take it out.",
                "此处没有 input 或 output，不是 trace 或 span；请将其删除。"
            ),
            Self::ExtraCells => text!(
                "This row has more cells than the header; put quotes around text that holds the separator.",
                "这一行的单元格比表头多；请给含有分隔符的文本加上引号。"
            ),
            Self::ServerError => text!(
                "Opik broke off this export with an error, so traces are missing; export again, or read from the Opik link.",
                "Opik 因出错中断了这次导出，部分 trace 缺失；请重新导出，或改用 Opik 链接读取。"
            ),
        }
    }
}
