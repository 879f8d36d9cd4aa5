//! `memferry undo`

use std::rc::Rc;

use memferry_core::store::Scope;
use memferry_core::task::{Checkpoint, Task};
use memferry_core::transfer::{Options, UndoPlan, UndoSession, Undone};
use memferry_core::{Result, error, text};

use super::workplace::Workplace;
use crate::args::{DestinationArgs, PatienceArgs, StateArgs, require_memory_key};
use crate::console::{Console, one_line};
use crate::environment::variable;
use crate::ports::{self, StateFile};

#[derive(clap::Args)]
pub struct Args {
    /// An id from `memferry tasks` [default: the last import]
    task: Option<String>,

    /// Only this conversation of the task; may be repeated
    #[arg(long, value_name = "ID")]
    session_id: Vec<String>,

    /// Also remove the L1 memories that came only from those rows
    #[arg(long)]
    with_memories: bool,

    /// Do not ask
    #[arg(long, short)]
    yes: bool,

    /// Show what would be removed, and stop
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    destination: DestinationArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    network: PatienceArgs,
}

pub async fn run(args: Args, console: &Console) -> Result<()> {
    let (host, monitor, patience) = (ports::host(), console.monitor(), args.network.patience());
    let task = chosen_task(&args).await?;
    require_memory_key()?;
    let store = args.destination.store.connect_or(task.destination, &host, patience)?;
    let options = Options { patience, dry_run: args.dry_run, ..Options::default() };
    let workplace = Workplace::open(store, &args.state.state_file, options, &host, &monitor).await?;
    let sessions = Some(args.session_id.as_slice()).filter(|sessions| !sessions.is_empty());
    let plan = workplace.transfer.plan_undo(&task.id, sessions).await?;
    show(&plan, console);

    let (id, rows, memories) = (&plan.task_id, plan.rows, plan.memories.len());
    let mut undone = Undone::default();
    if !args.dry_run {
        let mut with_memories = args.with_memories;
        let memories_too = if with_memories { memories } else { 0 };
        let question = text!(
            "Remove {rows} message(s) and {memories_too} L1 memories of task {id}?",
            "删除任务 {id} 的 {rows} 条消息和 {memories_too} 条 L1 记忆？"
        );
        console.confirm(&question, args.yes || (rows == 0 && memories_too == 0)).await?;
        if memories > 0 && !with_memories {
            let offer = text!(
                "Also remove the {memories} L1 memories that came only from them?",
                "同时删除仅来自这些消息的 {memories} 条 L1 记忆？"
            );
            with_memories = !args.yes && console.ask(&offer).await;
        }
        undone = workplace.transfer.undo(&plan, with_memories).await?;
        if memories > 0 && !with_memories {
            console.warn(&text!(
                "{memories} L1 memories that came only from these messages stay; to remove them: memferry undo {id} --with-memories",
                "仅来自这些消息的 {memories} 条 L1 记忆仍然保留；如需删除：memferry undo {id} --with-memories"
            ));
        }
    }
    console.clear_progress();
    console.line(&format!(
        "[done] task={id} removed_messages={} removed_memories={}",
        undone.rows, undone.memories
    ));
    console.results([serde_json::json!({ "plan": plan, "removed": undone })])
}

async fn chosen_task(args: &Args) -> Result<Task> {
    let checkpoint = Checkpoint::open(Rc::new(StateFile::for_reading(&args.state.state_file))).await?;
    if let Some(id) = &args.task {
        return checkpoint.task(id);
    }
    let path = args.state.state_file.display();
    let task = checkpoint.last_import().ok_or_else(|| {
        error!(
            NotFound,
            "{path} lists no import to undo; run this where the import ran, or give its --state-file.",
            "{path} 中没有可撤销的导入；请在执行导入的目录运行，或用 --state-file 指定它的断点文件。"
        )
    })?;
    if !contradicts(&args.destination.scope(), &task.scope) {
        return Ok(task);
    }
    let id = task.id;
    Err(error!(
        Usage,
        "The last import, {id}, went to another team, agent or user than the one given; name the task to undo (see `memferry tasks`).",
        "最近一次导入 {id} 写入的团队、Agent 或用户与指定的不同；请指明要撤销的任务（见 `memferry tasks`）。"
    ))
}

/// Only a flag counts: a variable is a standing default, which the import's own flags may have overridden.
fn contradicts(given: &Scope, used: &Scope) -> bool {
    let ids = [
        ("MEMORY_CORE_TEAM_ID", &given.team_id, &used.team_id),
        ("MEMORY_CORE_AGENT_ID", &given.agent_id, &used.agent_id),
        ("MEMORY_CORE_USER_ID", &given.user_id, &used.user_id),
    ];
    ids.into_iter().any(|(name, given, used)| {
        !given.is_empty() && given != used && variable(name).as_ref() != Some(given)
    })
}

fn show(plan: &UndoPlan, console: &Console) {
    console.clear_progress();
    // Under --json too, since a person may have to answer for it.
    let tell = |line: String| {
        if console.json { console.aside(&one_line(&line)) } else { console.line(&one_line(&line)) }
    };
    for UndoSession { scope, session_id, rows, other_rows } in &plan.sessions {
        tell(format!("[undo] session={session_id} user={} remove={rows} keep={other_rows}", scope.user_id));
    }
    for memory in &plan.memories {
        tell(format!("[memory] id={} {:.100}", memory.id, memory.content));
    }
    plan.notes.iter().for_each(|note| console.warn(note));
}
