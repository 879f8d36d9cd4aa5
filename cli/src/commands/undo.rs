//! `memferry undo`

use memferry_core::job::{Undo, UndoSpec};
use memferry_core::stores::WriteOptions;
use memferry_core::sync::{UndoMemories, UndoMemory, UndoPlan, UndoSelection, UndoSession, Undone};
use memferry_core::{Result, text};
use serde_json::json;

use crate::args::{Flags, PatienceArgs, StateArgs, StoreArgs, given, listed};
use crate::console::Console;
use crate::ports::{PortSettings, SystemPorts};

#[derive(clap::Args)]
pub struct Args {
    /// An id from `memferry tasks` [default: the last import]
    task: Option<String>,

    /// Only this user's rows, by their id in Memory Core; may be repeated
    #[arg(long, value_name = "ID")]
    user_id: Vec<String>,

    /// Only the rows with this task_id label of Memory Core's. To name one of memferry's tasks, give TASK
    #[arg(long, value_name = "ID")]
    task_id: Option<String>,

    /// Only this conversation of the task; may be repeated
    #[arg(long, value_name = "ID")]
    session_id: Vec<String>,

    /// Keep the L1 memories that came only from those rows. A later undo of the same task can remove them
    #[arg(long)]
    keep_memories: bool,

    /// Remove those memories, which is the default
    #[arg(long, conflicts_with = "keep_memories")]
    with_memories: bool,

    /// Also remove the L1 memories that had other sources too, or whose sources Memory Core cannot tell
    #[arg(long, conflicts_with = "keep_memories")]
    all_memories: bool,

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
    let choice = match args {
        Args { keep_memories: true, .. } => UndoMemories::Keep,
        Args { all_memories: true, .. } => UndoMemories::RemoveAll,
        _ => UndoMemories::Remove,
    };
    let (going, staying) = plan.split_memories(choice);
    show(&plan, &going, &staying, console);

    let (id, rows, memories) = (&plan.task_id, plan.rows, going.len());
    let question = text!(
        "Remove {rows} message(s) and {memories} L1 memories of task {id}?",
        "删除任务 {id} 的 {rows} 条消息和 {memories} 条 L1 记忆？"
    );
    let removes_nothing = rows == 0 && memories == 0 && plan.profiles.is_empty();
    console.confirm(&question, args.yes || args.dry_run || removes_nothing).await?;
    let undone = undo.run(&plan, choice).await?;
    console.clear_progress();
    show_what_stays(&plan, undone, console);
    let planned = match args.dry_run {
        true => format!(" would_remove_messages={rows} would_remove_memories={memories}"),
        false => String::new(),
    };
    console.line(&format!(
        "[done] task={id} removed_messages={} removed_memories={}{planned}",
        undone.rows, undone.memories
    ));
    console.results([json!({
        "plan": plan,
        "dry_run": args.dry_run,
        "planned": { "rows": rows, "memories": memories },
        "removed": undone,
    })])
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

fn show(plan: &UndoPlan, going: &[&UndoMemory], staying: &[&UndoMemory], console: &Console) {
    console.clear_progress();
    for UndoSession { scope, session_id, conversation, rows, other_rows, .. } in &plan.sessions {
        let part = conversation.as_ref().map(|id| format!(" conversation={id}")).unwrap_or_default();
        console.line_to_confirm(&format!(
            "[undo] session={session_id}{part} user={} remove={rows} keep={other_rows}",
            scope.user_id
        ));
    }
    for (tag, memories) in [("memory", going), ("stays", staying)] {
        for UndoMemory { id, content, .. } in memories {
            console.line_to_confirm(&format!("[{tag}] id={id} {content:.100}"));
        }
    }
    plan.notes.iter().for_each(|note| console.warn(note));
}

fn show_what_stays(plan: &UndoPlan, undone: Undone, console: &Console) {
    let id = &plan.task_id;
    if let others @ 1.. = plan.sessions.iter().map(|session| session.other_rows).sum::<usize>() {
        console.tell(&text!(
            "{others} message(s) in these sessions stay, since this task did not write them.",
            "这些会话中有 {others} 条消息不是本任务写入的，将会保留。"
        ));
    }
    if let kept @ 1.. = undone.memories_kept {
        // No command is spelled out, since one without this run's flags would take back the whole task.
        console.warn(&text!(
            "{kept} L1 memories that came only from these messages stay; to remove them, run the same undo again, naming task {id}, without --keep-memories.",
            "仅来自这些消息的 {kept} 条 L1 记忆仍会保留；如需删除，请指明任务 {id}，去掉 --keep-memories 后再次运行同一条撤销命令。"
        ));
    }
    if let shared @ 1.. = undone.memories_shared {
        console.warn(&text!(
            "{shared} L1 memories that may also have other sources stay; to remove them, run the same undo again, naming task {id}, with --all-memories.",
            "可能还有其他来源的 {shared} 条 L1 记忆仍会保留；如需删除，请指明任务 {id}，加上 --all-memories 后再次运行同一条撤销命令。"
        ));
    }
}
