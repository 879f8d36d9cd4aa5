//! `memferry undo`

use memferry_core::job::{Undo, UndoSpec};
use memferry_core::stores::WriteOptions;
use memferry_core::sync::{UndoPlan, UndoSelection, UndoSession, Undone};
use memferry_core::{Result, text};

use crate::args::{Flags, PatienceArgs, StateArgs, StoreArgs, given, listed};
use crate::console::{Console, one_line};
use crate::ports::{PortSettings, SystemPorts};

#[derive(clap::Args)]
pub struct Args {
    /// An id from `memferry tasks` [default: the last import]
    task: Option<String>,

    /// Only this user's rows, by their id in Memory Core; may be repeated
    #[arg(long, value_name = "ID")]
    user_id: Vec<String>,

    /// Only the rows under this task of Memory Core's
    #[arg(long, value_name = "ID")]
    task_id: Option<String>,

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
    store: StoreArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    network: PatienceArgs,
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    let patience = args.network.patience();
    let writing = WriteOptions { patience, dry_run: args.dry_run, ..WriteOptions::default() };
    let spec = UndoSpec { task: args.task.clone(), selection: selection(&args, flags), writing };
    let ports = SystemPorts::new(PortSettings { patience, ..args.store.port_settings(&args.state) });
    let undo = Undo::open(spec, &ports, &console.monitor()).await?;
    let plan = undo.plan().await?;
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
        undone = undo.run(&plan, with_memories).await?;
        if memories > 0 && !with_memories {
            // No command is spelled out, since one without this run's flags would take back the whole task.
            console.warn(&text!(
                "{memories} L1 memories that came only from these messages stay; to remove them, run the same undo of task {id} again with --with-memories.",
                "仅来自这些消息的 {memories} 条 L1 记忆仍然保留；如需删除，请加上 --with-memories，对任务 {id} 再次运行同一条撤销命令。"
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

/// Only a flag narrows: a variable is a standing default, which the import's own flags may have overridden.
fn selection(args: &Args, flags: &Flags) -> UndoSelection {
    let (scope, some) = (args.store.scope(), |ids: &[String]| (!ids.is_empty()).then(|| listed(ids)));
    UndoSelection {
        user_ids: some(&args.user_id),
        session_ids: some(&args.session_id),
        team_id: flags.has("team-id").then_some(scope.team_id),
        agent_id: flags.has("agent-id").then_some(scope.agent_id),
        task_id: given(&args.task_id),
    }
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
