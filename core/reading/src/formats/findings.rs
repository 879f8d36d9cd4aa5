//! What reading found out about each file, and what the user should be told of it.

use std::rc::Rc;

use enumset::{EnumSet, EnumSetType};
use itertools::Itertools;
use memferry_base::ports::Input;
use memferry_base::{Error, ErrorCode, Result, Text, error, text};

use super::format::Claim;
use super::ui_table::{Column, Table, missing_columns};
use super::{Problem, Problems};

const EXPORT_ENDINGS: &[&str] =
    &[".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".gz", ".zst", ".zip", ".parquet", ".xlsx", ".xls"];
const MOST_NAMED: usize = 3;

/// What a lossy export lacks.
#[derive(EnumSetType)]
pub enum Lack {
    Ids,
    MiddleTurns,
    TraceOfSpan,
    EndOfPayload,
    Times,
}

/// What a file is, if it is neither JSON nor a table of traces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unusable {
    Empty,
    WebPage,
    Archive,
    Zip,
    Parquet,
    Database,
    Snapshot,
    Other,
}

#[derive(Clone, Default)]
pub struct FileFindings {
    pub claim: Claim,
    /// Why its format finds no text in it.
    pub no_text: Option<Box<Text>>,
    /// Traces, spans and messages.
    pub records: u64,
    pub projects: u64,
    /// Values that are well formed, but no records.
    pub foreign: u64,
    pub memories: bool,
    pub problems: Problems,
    pub unusable: Option<Unusable>,
    /// The `total` of an API page.
    pub stated_total: u64,
    pub lacks: EnumSet<Lack>,
    pub table: Table,
    pub is_csv: bool,
    /// How many records are not UTF-8, and the line of the first.
    not_utf8: Option<(u64, u64)>,
    /// How many JSON values are UTF-8 and more than ASCII.
    pub beyond_ascii: u64,
}

/// One for each input, up to the last that was read.
#[derive(Default)]
pub struct Findings(Vec<FileFindings>);

impl FileFindings {
    pub fn note_other_encoding(&mut self, records: u64, line: u64) {
        let (so_far, first) = self.not_utf8.unwrap_or((0, line));
        self.not_utf8 = Some((so_far + records, first.min(line)));
    }

    /// The line that shows the file to be in another encoding. Some of its other text may then pass for UTF-8 by
    /// chance, and would be stored garbled. JSON is written by programs, so there a few bad lines are only damage.
    fn other_encoding(&self) -> Option<u64> {
        let (records, line) = self.not_utf8?;
        (self.is_csv || (1..=records).contains(&self.beyond_ascii)).then_some(line)
    }

    /// Why nothing in it could be used, if so.
    fn refusal(&self, name: &str) -> Option<Text> {
        Some(match self.unusable {
            _ if let Some(line) = self.other_encoding() => text!(
                "{name} is not UTF-8 text (line {line}), so none of it was read; it may be in GBK, so save it as UTF-8 (in Excel, \"CSV UTF-8\").",
                "{name} 不是 UTF-8 文本（第 {line} 行），因此整个文件都未读取；它可能是 GBK 编码，请另存为 UTF-8（在 Excel 中选择“CSV UTF-8”）。"
            ),
            _ if self.records + self.projects > 0 => return None,
            _ if let Some(Text { en, zh }) = self.no_text.as_deref() => text!("{name}: {en}", "{name}：{zh}"),
            _ if let Claim::By(_) = self.claim => return None,
            _ if self.memories => text!(
                "{name} holds memories, not conversations; import it on its own, and not from within a zip.",
                "{name} 中是记忆而不是对话；请单独导入，且不要放在压缩包中。"
            ),
            Some(Unusable::Empty) => {
                text!(
                    "{name} is empty, and holds neither conversations nor memories; check the export that made it.",
                    "{name} 是空文件，既没有对话也没有记忆；请检查生成它的那次导出。"
                )
            }
            Some(Unusable::WebPage) => text!(
                "{name} is a web page, not an export; export as JSON or CSV, or give the Opik link.",
                "{name} 是网页而不是导出文件；请导出为 JSON 或 CSV，或改用 Opik 链接。"
            ),
            Some(Unusable::Archive | Unusable::Zip) => text!(
                "{name} is an archive or a workbook; unpack it, or save it as CSV UTF-8.",
                "{name} 是压缩包或工作簿；请先解压，或另存为 CSV UTF-8。"
            ),
            Some(Unusable::Parquet) => text!(
                "{name} is a Parquet file, which memferry cannot read; export again as JSONL or CSV (in Langfuse, under the export's file type).",
                "{name} 是 Parquet 文件，memferry 无法读取；请重新导出为 JSONL 或 CSV（在 Langfuse 中，更改导出的文件类型即可）。"
            ),
            Some(Unusable::Database) => text!(
                "{name} is a SQLite database. Only the command line reads one, and only Hermes's or OpenClaw's: run `memferry preview FILE` on the file itself.",
                "{name} 是 SQLite 数据库。只有命令行能读取，且仅限 Hermes 或 OpenClaw 的数据库：请直接对该文件运行 `memferry preview 文件`。"
            ),
            Some(Unusable::Snapshot) => text!(
                "{name} is a snapshot of a Gateway's data folder; put it back on the command line with `memferry restore FILE --to EMPTY_FOLDER`.",
                "{name} 是网关数据目录的快照；请在命令行中用 `memferry restore 文件 --to 空文件夹` 恢复。"
            ),
            None if self.foreign == 0 || self.problems.count > self.foreign => return None,
            _ => text!(
                "{name} is not a trace export, a chat export or a log that memferry knows; give JSON, JSONL or CSV in UTF-8, with input and output fields for traces, or role and content for messages.",
                "{name} 不是 memferry 能识别的 trace 导出文件、聊天导出文件或日志；请提供 UTF-8 编码的 JSON、JSONL 或 CSV 文件，trace 需含 input 和 output 字段，消息需含 role 和 content 字段。"
            ),
        })
    }

    /// A table's ids are named with its other missing columns.
    fn needs_warning_of(&self, lack: Lack) -> bool {
        self.lacks.contains(lack) && !(lack == Lack::Ids && self.table.missing().contains(Column::Id))
    }

    /// Folders hold other things too. Only a file that is named like an export and cannot be read is a loss.
    fn is_unrelated(&self, name: &str) -> bool {
        let name = name.rsplit(['/', '\\']).next().unwrap_or(name).to_ascii_lowercase();
        let is_other_json =
            self.unusable.is_none() && self.foreign > 0 && self.problems.count == self.foreign;
        let named_so = !name.starts_with('.') && EXPORT_ENDINGS.iter().any(|ending| name.ends_with(ending));
        let is_empty = self.unusable == Some(Unusable::Empty);
        self.records + self.projects == 0
            && !self.memories
            && !matches!(self.claim, Claim::By(_))
            && self.other_encoding().is_none()
            && (is_other_json || is_empty || !named_so)
    }
}

impl Findings {
    pub(super) fn file(&mut self, input: u32) -> &mut FileFindings {
        let input = input as usize;
        self.0.resize_with(self.0.len().max(input + 1), FileFindings::default);
        &mut self.0[input]
    }

    pub(super) fn claim(&self, input: u32) -> Claim {
        self.0.get(input as usize).map_or(Claim::Open, |file| file.claim)
    }

    /// The file is a zip under another name, within a zip.
    pub fn unopened_zip(&mut self, input: u32) {
        self.file(input).unusable = Some(Unusable::Zip);
    }

    /// The file could not be read to its end.
    pub fn failed(&mut self, input: u32, name: &str, error: Error) {
        self.file(input).problems.add(|| Problem::whole(name, error.into_message()));
    }

    pub fn absorb(&mut self, other: Self) {
        for (input, more) in (0..).zip(other.0) {
            let file = self.file(input);
            file.claim = file.claim.or(more.claim);
            file.no_text = file.no_text.take().or(more.no_text);
            file.records += more.records;
            file.projects += more.projects;
            file.foreign += more.foreign;
            file.memories |= more.memories;
            file.problems.interleave(more.problems);
            file.stated_total = file.stated_total.max(more.stated_total);
            file.lacks |= more.lacks;
            file.table.add(more.table);
            file.is_csv |= more.is_csv;
            file.beyond_ascii += more.beyond_ascii;
            more.not_utf8.into_iter().for_each(|(records, line)| file.note_other_encoding(records, line));
        }
    }

    /// The inputs that are in another encoding. What was read from them must be dropped.
    pub fn refuse_other_encodings(&mut self) -> Vec<u32> {
        let refused = (0..).zip(&mut self.0).filter(|(_, file)| file.other_encoding().is_some());
        let emptied = refused.map(|(input, file)| {
            (file.records, file.lacks, file.table) = Default::default();
            input
        });
        emptied.collect()
    }

    /// For each input, whether it is a table from Opik's page without the column that names people.
    pub fn lack_people(&self) -> Vec<bool> {
        self.0.iter().map(|file| file.table.lacks_people()).collect()
    }

    /// The problems and the warnings. Fails if there was something to read, but no trace in it.
    pub fn report(self, inputs: &[Rc<dyn Input>]) -> Result<(Problems, Vec<Text>)> {
        let files = || inputs.iter().map(|input| input.name()).zip(&self.0);
        let records: u64 = self.0.iter().map(|file| file.records).sum();
        let mut problems = Problems::default();
        let (mut unrelated, mut warnings) = (Vec::new(), Vec::new());
        // With nothing read, the refusal should be of the file that was most likely meant.
        let is_meant = |name, file: &FileFindings| {
            !file.is_unrelated(name) || records == 0 && file.unusable == Some(Unusable::Database)
        };
        let has_better =
            records > 0 || files().any(|(name, file)| is_meant(name, file) && file.refusal(name).is_some());
        for (name, file) in files() {
            match file.refusal(name) {
                _ if has_better && !is_meant(name, file) => {
                    unrelated.extend((file.unusable.is_some() || !file.problems.is_empty()).then_some(name));
                }
                Some(refusal) if records > 0 && file.no_text.is_some() => warnings.push(refusal),
                Some(refusal) => problems.add(|| Problem::whole(name, refusal)),
                None => problems.append(file.problems.clone()),
            }
        }
        if records == 0 {
            return match problems.of_each_source() {
                Some(causes) => Err(Error::new(ErrorCode::BadInput, causes)),
                None if inputs.is_empty() || self.0.iter().any(|file| file.projects > 0) => Err(error!(
                    BadInput,
                    "There are no traces or messages in these files; export the project's traces from Opik, or give a chat export or a log.",
                    "这些文件中没有 trace 或消息；请从 Opik 导出项目的 trace，或提供聊天导出文件或日志。"
                )),
                None => Ok((
                    Problems::default(),
                    vec![text!("The export lists no traces or messages.", "导出文件中没有 trace 或消息。")],
                )),
            };
        }

        for lack in EnumSet::<Lack>::all() {
            let names: Vec<&str> =
                files().filter(|(_, file)| file.needs_warning_of(lack)).map(|file| file.0).collect();
            warnings.extend((!names.is_empty()).then(|| lack.text(&listed(&names))));
        }
        let missing = |file: &FileFindings| file.table.missing();
        for columns in self.0.iter().map(missing).filter(|columns| !columns.is_empty()).unique() {
            let names: Vec<&str> =
                files().filter(|(_, file)| missing(file) == columns).map(|file| file.0).collect();
            warnings.push(missing_columns(&listed(&names), columns));
        }
        if let Some((name, file)) = files().find(|(_, file)| file.records > 0 && file.stated_total > records)
        {
            let total = file.stated_total;
            warnings.push(text!(
                "{name} is a page of a list of {total}, of which {records} are here; add the other pages, or give the Opik link.",
                "{name} 只是其中一页：共 {total} 条，这里只有 {records} 条；请加入其余各页，或改用 Opik 链接。"
            ));
        }
        if !unrelated.is_empty() {
            let names = listed(&unrelated);
            warnings.push(text!(
                "Passed over what holds no conversations: {names}.",
                "已跳过不含对话的文件：{names}。"
            ));
        }
        Ok((problems, warnings))
    }
}

fn listed(names: &[&str]) -> String {
    let named = names[..names.len().min(MOST_NAMED)].join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} (+{more})"),
    }
}

impl Lack {
    fn text(self, names: &str) -> Text {
        match self {
            Self::Ids => text!(
                "{names}: the rows have no trace id, so turns may not be grouped or matched with a later import; export again with the ID, Thread ID and Metadata columns on, or give the Opik link.",
                "{names}：各行没有 trace ID，对话可能无法归组，也无法与之后的导入对应；请勾选 ID、Thread ID 和 Metadata 列后重新导出，或改用 Opik 链接。"
            ),
            Self::MiddleTurns => text!(
                "{names}: a table of threads has only each thread's first question and last answer, and lacks the turns between; export from the Traces tab with the ID and Thread ID columns on, or give the Opik link.",
                "{names}：Threads 表格只含每个会话的第一个问题和最后一个回答，缺少中间的对话；请在 Traces 标签页勾选 ID 和 Thread ID 列后导出，或改用 Opik 链接。"
            ),
            Self::TraceOfSpan => text!(
                "{names}: the spans do not say which trace they belong to, so each is read as a trace and may hold internal prompts; export from the Traces tab, or give the Opik link.",
                "{names}：这些 span 没有注明所属的 trace，因此各自按 trace 读取，可能含有内部提示词；请从 Traces 标签页导出，或改用 Opik 链接。"
            ),
            Self::Times => text!(
                "{names}: some traces have no time, so their messages are dated 1970 and may be out of order; export again with start_time, or give the Opik link.",
                "{names}：部分 trace 没有时间，其消息会被记为 1970 年，顺序也可能有误；请带上 start_time 重新导出，或改用 Opik 链接。"
            ),
            Self::EndOfPayload => text!(
                "{names}: long inputs or outputs were cut off by the export; export again with truncate=False, or give the Opik link.",
                "{names}：较长的输入或输出在导出时被截断；请使用 truncate=False 重新导出，或改用 Opik 链接。"
            ),
        }
    }
}
