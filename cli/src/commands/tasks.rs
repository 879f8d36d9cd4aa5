//! `memferry tasks`

use std::rc::Rc;

use memferry_core::checkpoint::{Checkpoint, Task, TaskKind, TaskState};
use memferry_core::{Result, Text, text, time};

use crate::args::StateArgs;
use crate::console::{Console, one_line, summary};
use crate::ports::StateFile;

#[derive(clap::Args)]
pub struct Args {
    /// Show this task with its files and failures
    task: Option<String>,

    /// Take the task off the list. What it wrote stays, and can no longer be undone. Asks first
    #[arg(long, requires = "task")]
    delete: bool,

    /// Do not ask
    #[arg(long, short, requires = "delete")]
    yes: bool,

    #[command(flatten)]
    state: StateArgs,
}

pub async fn run(args: Args, console: &Console) -> Result<()> {
    let path = &args.state.state_file;
    let checkpoint = Checkpoint::open(Rc::new(StateFile::for_reading(path))).await?;
    let Some(id) = &args.task else {
        let tasks = checkpoint.tasks();
        if tasks.is_empty() {
            let path = path.display();
            console.tell(&text!("{path} lists no tasks.", "{path} 中没有任务。"));
        }
        tasks.iter().for_each(|task| show(task, console));
        return console.results(tasks);
    };
    let task = checkpoint.task(id)?;
    show(&task, console);
    for failure in &task.failures {
        console.line(&one_line(&format!("    {}: {}", failure.line, console.words(&failure.reason))));
    }
    if args.delete {
        let question = text!(
            "Take task {id} off the list? What it wrote stays, and can no longer be undone.",
            "从列表中删除任务 {id}？它写入的内容会保留，且无法再撤销。"
        );
        console.confirm(&question, args.yes).await?;
        let journal = StateFile::for_writing(path, &console.monitor()).await?;
        Checkpoint::open(Rc::new(journal)).await?.delete(&task.id).await?;
    }
    console.results([task])
}

fn show(task: &Task, console: &Console) {
    let Task { id, done, failed, source, .. } = task;
    let (kind, state, created) = (kind(task.kind), state(task), time::format(task.created_at));
    let (kind, state) = (console.words(&kind), console.words(&state));
    let total = task.total.map_or_else(|| "?".to_owned(), |total| total.to_string());
    console.line(&one_line(&format!("{id}  {created:.19}Z  {kind:15}  {state:9}  {done}/{total}  {source}")));
    // The first release kept no outcomes.
    let failures = (*failed > 0).then(|| text!("{failed} record(s) skipped", "跳过 {failed} 条记录"));
    let counts = task.outcomes.map(summary::outcomes).or(failures);
    let remembered = task.remembered.filter(|_| !task.undone).map(|remembered| remembered.describe());
    let remarks = counts
        .iter()
        .chain(&remembered)
        .chain(task.error.iter().map(|error| &error.message))
        .map(|text| console.words(text));
    for remark in task.paths.iter().map(String::as_str).chain(remarks) {
        console.line(&one_line(&format!("    {remark}")));
    }
}

fn kind(kind: TaskKind) -> Text {
    match kind {
        TaskKind::ImportTraces => text!("import conversations", "导入对话"),
        TaskKind::ImportMemories => text!("import memories", "导入记忆"),
        TaskKind::Export => text!("export", "导出"),
    }
}

fn state(task: &Task) -> Text {
    match task.state {
        _ if task.undone => text!("undone", "已撤销"),
        TaskState::Waiting => text!("waiting", "等待中"),
        TaskState::Running => text!("running", "运行中"),
        TaskState::Succeeded => text!("succeeded", "成功"),
        TaskState::Failed => text!("failed", "失败"),
    }
}
