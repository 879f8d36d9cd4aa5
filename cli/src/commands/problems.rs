//! Shows what a command had to pass over in its input, and fails it for that.

use memferry_core::backup::Failures;
use memferry_core::checkpoint::Failure;
use memferry_core::job::{Contents, Job};
use memferry_core::{Result, Text, error, text};

use crate::args::ReadArgs;
use crate::console::Console;
use crate::ports::FileOutput;

pub fn show_warnings(contents: &Contents, console: &Console) {
    console.clear_progress();
    match contents {
        Contents::Traces(traces) => {
            let loaded = &traces.loaded;
            console.learn_projects(&loaded.preview.projects);
            let problems = loaded.problems.listed.iter().map(|problem| &problem.message);
            loaded.warnings.iter().chain(problems).for_each(|warning| console.warn(warning));
        }
        Contents::Records(records) => {
            records.preview.remarks.iter().for_each(|remark| console.tell(remark));
            records.preview.notes.iter().for_each(|note| console.warn(note));
        }
    }
}

pub fn show_failures(Failures { count, first }: &Failures, console: &Console) {
    console.clear_progress();
    for Failure { line, reason: Text { en, zh } } in first {
        console.warn(&text!("line {line}: {en}", "第 {line} 行：{zh}"));
    }
    if let more @ 1.. = count - first.len() as u64 {
        console.warn(&text!("… and {more} more.", "……另有 {more} 条。"));
    }
}

/// Saves the skipped records if `--failures` asks for that, and gives the file's path.
pub async fn save_failures(
    failures: &Failures,
    read: &ReadArgs,
    job: &Job,
    contents: &Contents,
) -> Result<Option<String>> {
    let Some(path) = read.memories.failures.as_deref().filter(|_| failures.count > 0) else {
        return Ok(None);
    };
    job.save_failures(contents, Box::new(FileOutput::create(path)?)).await.map(Some)
}

/// A command that had to pass over part of its traces has not done all that it was asked.
pub fn require_all_read(contents: &Contents) -> Result<()> {
    let Contents::Traces(traces) = contents else { return Ok(()) };
    match traces.loaded.problems.count {
        0 => Ok(()),
        count => Err(error!(
            BadInput,
            "The input could not be read in {count} place(s), named above, and the rest was used; mend them and run this again.",
            "输入中有 {count} 处无法读取（见上文），其余部分已处理；请修正后重新运行。"
        )),
    }
}

/// Nor has one that skipped records.
pub fn require_no_failures(count: u64, saved: Option<String>) -> Result<()> {
    match (count, saved) {
        (0, _) => Ok(()),
        (_, Some(path)) => Err(error!(
            BadInput,
            "{count} record(s) were skipped and the rest were used; mend them in {path} and import that file.",
            "已跳过 {count} 条记录，其余均已处理；请在 {path} 中修正后导入该文件。"
        )),
        (_, None) => Err(error!(
            BadInput,
            "{count} record(s) were skipped and the rest were used; add --dry-run --failures FILE to the import to save them, then mend and import that file.",
            "已跳过 {count} 条记录，其余均已处理；在导入命令后加上 --dry-run --failures FILE 可保存它们，修正后再导入该文件。"
        )),
    }
}
