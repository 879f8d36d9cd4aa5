//! `memferry forget`

use memferry_core::checkpoint::Forgotten;
use memferry_core::job::{self, Access, Forget, ForgetSpec, Ports};
use memferry_core::stores::{Scope, WriteOptions};
use memferry_core::sync::{Erased, ForgetPlan, ForgetSelection, PersonScope};
use memferry_core::{Result, text, time};
use serde_json::json;

use crate::args::{Flags, PatienceArgs, StateArgs, StoreArgs};
use crate::console::{Console, one_line};
use crate::ports::{PortSettings, SystemPorts};

const ERASING: [&str; 2] = ["erase_shared", "dry_run"];

#[derive(clap::Args)]
pub struct Args {
    /// Their user id in Memory Core, or the name that the traces give them
    #[arg(required_unless_present = "list")]
    person: Option<String>,

    /// Also remove the scenario files (L2) and the profile (L3) of agents that others use, which costs everyone theirs
    #[arg(long)]
    erase_shared: bool,

    /// Do not ask. It is no consent to remove what others share
    #[arg(long, short)]
    yes: bool,

    /// Show what would be removed, and stop
    #[arg(long)]
    dry_run: bool,

    /// List the records of forgotten people, or of this one
    #[arg(long, conflicts_with_all = ERASING)]
    list: bool,

    /// Let later imports bring this person in again. A record's id will do too
    #[arg(long, conflicts_with_all = ERASING, conflicts_with = "list")]
    lift: bool,

    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    network: PatienceArgs,
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    let (patience, monitor) = (args.network.patience(), console.monitor());
    let ports = SystemPorts::new(PortSettings { patience, ..args.store.port_settings(&args.state) });
    if args.list || args.lift {
        flags.check_forgotten_people()?;
        let open = ports.checkpoint(&Access { records: args.lift, ..Access::default() }, &monitor).await?;
        return match args.person.as_deref() {
            Some(person) if args.lift => list("lifted", job::lift(&open.checkpoint, person).await?, console),
            person => list("forgotten", job::forgotten(&open.checkpoint, person), console),
        };
    }
    let Scope { team_id, agent_id, .. } = args.store.scope();
    // Only a flag narrows: a variable is a standing default, and would leave their other agents as they are.
    let (only_team, only_agent) = (flags.has("team-id"), flags.has("agent-id"));
    let spec = ForgetSpec {
        store: args.store.destination(),
        selection: ForgetSelection {
            person: args.person.unwrap_or_default(),
            team_id,
            agent_id,
            only_team,
            only_agent,
        },
        writing: WriteOptions { patience, dry_run: args.dry_run, ..WriteOptions::default() },
    };
    let forget = Forget::open(spec, &ports, &monitor).await?;
    let plan = forget.plan().await?;
    show_plan(&plan, console);
    if !["dry-run", "state-file", "config"].into_iter().any(|name| flags.has(name)) {
        plan.expect_kept_out()?;
    }

    let ForgetPlan { person, messages, memories, own_summaries, shared_summaries, .. } = &plan;
    let (person, asks) = (person.escape_debug(), !args.yes && !args.dry_run);
    let question = text!(
        "Erase {messages} message(s), {memories} memories and {own_summaries} summaries of {person} for good, and keep them out of later imports?",
        "永久删除 {person} 的 {messages} 条消息、{memories} 条记忆和 {own_summaries} 份摘要，并在今后的导入中跳过他们？"
    );
    console.confirm(&question, !asks).await?;
    let question = text!(
        "Also erase the {shared_summaries} shared summaries? Every user of those agents loses them, and they are rebuilt only from new conversations.",
        "同时删除 {shared_summaries} 份共用的摘要？这些智能体的所有用户都会失去它们，之后只会根据新的对话重建。"
    );
    let with_shared = args.erase_shared || asks && *shared_summaries > 0 && console.ask(&question).await;
    let erased = forget.run(&plan, with_shared).await?;
    show_result(&erased, args.dry_run, console);
    console.results([json!({ "plan": plan, "dry_run": args.dry_run, "erased": erased })])
}

fn list(tag: &str, records: Vec<Forgotten>, console: &Console) -> Result<()> {
    if records.is_empty() {
        console.tell(&text!("The state file has no such record.", "状态文件中没有这样的记录。"));
    }
    for Forgotten { id, at } in &records {
        console.line(&one_line(&format!("[{tag}] record={id} since={}", time::format(*at))));
    }
    console.results(records)
}

fn show_plan(plan: &ForgetPlan, console: &Console) {
    console.clear_progress();
    for PersonScope { scope, messages, memories, summaries, is_own_agent } in &plan.scopes {
        let Scope { team_id, agent_id, user_id, .. } = scope;
        let whose = if *is_own_agent { "own" } else { "shared" };
        console.line_to_confirm(&format!(
            "[forget] team={team_id} agent={agent_id} user={user_id} messages={messages} memories={memories} {whose}_summaries={summaries}"
        ));
    }
    plan.notes.iter().for_each(|note| console.warn(note));
}

fn show_result(erased: &Erased, dry_run: bool, console: &Console) {
    let Erased { record, messages, memories, summaries, summaries_kept: kept, warnings, out_of_reach } =
        erased;
    console.clear_progress();
    warnings.iter().for_each(|warning| console.warn(warning));
    if *kept > 0 {
        console.warn(&text!(
            "{kept} shared scenario file(s) and profile(s) stay, and may still speak of this person; --erase-shared removes them, for every user of those agents.",
            "{kept} 份共用的场景文件和画像会保留，其中可能仍提到该用户；使用 --erase-shared 可将它们删除，这会影响这些智能体的所有用户。"
        ));
    }
    console.tell(&text!("Out of memferry's reach:", "以下内容 memferry 无法删除："));
    out_of_reach.iter().for_each(|place| console.aside(&format!("  - {}", console.words(place))));
    if dry_run {
        return console.tell(&text!("Dry run: nothing was changed.", "演练：未做任何更改。"));
    }
    console.line(&format!(
        "[done] record={record} removed_messages={messages} removed_memories={memories} removed_summaries={summaries}"
    ));
}
