//! A restore drill: all of a store is backed up, restored among faults into an empty Gateway, and backed up again.

use std::rc::Rc;

use memferry_core::job::{FileSpec, Job, JobSpec, SourceSpec, StoreSpec, Target};
use memferry_core::monitor::Monitor;
use memferry_core::ports::Clock;
use memferry_core::stores::WriteOptions;
use memferry_core::sync::Report;
use memferry_core::{ErrorCode, Result};
use memferry_tests::disk::Disk;
use memferry_tests::gateway::{Gateway, Settings};
use serde_json::Value;

use super::backup::into_team;
use crate::machine::{Machine, StoreId, TEAM_ID, unless_killed};
use crate::model::{Harm, Kind, expect_report, harm};
use crate::month::Month;

const FILES: [&str; 2] = ["b.jsonl", "b.conversations.jsonl"];

pub async fn drill(month: &mut Month) -> Result<(), Harm> {
    let store = usize::from(month.one_in(4));
    let source = month.machine.gateways[store].clone();
    let Some(agent) = month.rng.choice(source.memories()).map(|memory| text(&memory, "agent_id")) else {
        return Ok(());
    };
    month.tell(format!("drill with store {store}"));
    month.count("restore drills", 1);
    source.set_profile(TEAM_ID, &agent, &format!("As of day {}.", month.today));
    let first = export(month, None, store).await?;
    expect_everyone_with_memories(&source, &first)?;

    let own = restore(month, None, store, &first, true).await.run(async |_| Ok(())).await;
    expect_report(own.map(|report| report.outcomes.pending).ok(), Some(0))?;

    let mut spare = Machine::new(&mut month.rng);
    spare.clock = month.machine.clock.clone();
    let (model_ms, starts_at) = (month.rng.u64(40..400), Some(spare.clock.now()));
    spare.gateways[0] = Gateway::new(Settings { model_ms, latency_ms: 5, starts_at, ..Settings::default() });
    let report = restore_until_done(month, &mut spare, &first).await?;
    let (gateway, lines) = (spare.gateways[0].clone(), FILES.map(|name| first.records(name).len() as u64));
    expect_report([report.outcomes.written + report.outcomes.already_there], [lines[0] + lines[1]])?;
    expect_report(gateway.profile(TEAM_ID, &agent), source.profile(TEAM_ID, &agent))?;

    let rows = gateway.rows();
    let is_history =
        |id: &String| rows.iter().any(|row| row.id == *id && !row.session_id.starts_with("memory:"));
    for memory in gateway.memories() {
        if gateway.sources_of(&text(&memory, "id")).iter().any(is_history) {
            return harm(Kind::Doubled, format!("the history was extracted: {memory}"));
        }
    }
    let second = export(month, Some(&spare), 0).await?;
    for name in FILES {
        expect_report(essence(&second, name), essence(&first, name))?;
    }
    Ok(())
}

async fn restore_until_done(month: &mut Month, spare: &mut Machine, backup: &Disk) -> Result<Report, Harm> {
    loop {
        let is_troubled = month.rng.bool();
        let killed_after =
            if is_troubled { spare.make_trouble(&mut month.rng).saturating_mul(3) } else { usize::MAX };
        let job = restore(month, Some(spare), 0, backup, false).await;
        let result = unless_killed(killed_after, job.run(async |_| Ok(()))).await;
        spare.settle().await;
        month.tell(format!(
            "  troubled: {is_troubled}, ended with {:?}",
            result.as_ref().map(|it| it.as_ref().map(|it| it.outcomes))
        ));
        match result {
            Some(Ok(report)) => return Ok(report),
            Some(Err(error)) if !is_troubled || error.code == ErrorCode::Usage => {
                return harm(Kind::Failed, error.to_string());
            }
            _ => {}
        }
    }
}

/// With no ids but the team's, and no filter.
async fn export(month: &mut Month, spare: Option<&Machine>, store: StoreId) -> Result<Disk, Harm> {
    let machine = spare.unwrap_or(&month.machine);
    let (disk, mut ports) = (Disk::default(), machine.ports().await);
    let folder = disk.clone();
    ports.folder = Some(Rc::new(move || Box::new(folder.clone())));
    let mut scope = into_team(JobSpec::default()).scope;
    scope.agent_id.clear();
    let source =
        StoreSpec { store: machine.destination(&mut month.rng, store), scope, with_conversations: true };
    let spec = JobSpec {
        source: SourceSpec::Store(source),
        target: Some(Target::backup_at(FILES[0])),
        ..JobSpec::default()
    };
    match Job::new(spec, Rc::new(ports), Monitor::silent()).run(async |_| Ok(())).await {
        Ok(_) => Ok(disk),
        Err(error) => harm(Kind::Failed, error.to_string()),
    }
}

async fn restore(
    month: &mut Month,
    spare: Option<&Machine>,
    store: StoreId,
    backup: &Disk,
    dry_run: bool,
) -> Job {
    let machine = spare.unwrap_or(&month.machine);
    let mut ports = machine.ports().await;
    ports.files = backup.inputs();
    let spec = JobSpec {
        source: SourceSpec::Files(FileSpec { paths: vec!["backups".into()], ..FileSpec::default() }),
        target: Some(Target::Store(machine.destination(&mut month.rng, store))),
        writing: WriteOptions { dry_run, ..machine.options() },
        ..JobSpec::default()
    };
    Job::new(into_team(spec), Rc::new(ports), Monitor::silent())
}

fn expect_everyone_with_memories(source: &Gateway, backup: &Disk) -> Result<(), Harm> {
    let (memories, lines) = (source.memories(), FILES.map(|name| backup.records(name)).concat());
    for row in source.rows() {
        let is_theirs = |item: &Value, agent, user| item[agent] == row.agent_id && item[user] == row.user_id;
        let is_saved =
            |line: &Value| is_theirs(line, "assistant_id", "actor_id") && line["content"] == row.content;
        if memories.iter().any(|memory| is_theirs(memory, "agent_id", "user_id"))
            && !lines.iter().any(is_saved)
        {
            return harm(Kind::Missing, format!("not in the backup: {row:?}"));
        }
    }
    Ok(())
}

/// What must be the same in the next backup. A profile is dated when it is written.
fn essence(backup: &Disk, name: &str) -> Vec<String> {
    let essence = |line: &Value| {
        let fields = ["content", "strategy_type", "role", "assistant_id", "actor_id", "timestamp"];
        let dates = ["created_at", "updated_at"].into_iter().filter(|_| line["actor_id"].is_string());
        let session = line["role"].is_string().then_some("session_id");
        Value::from_iter(fields.into_iter().chain(dates).chain(session).map(|field| line[field].clone()))
            .to_string()
    };
    let mut lines: Vec<_> = backup.records(name).iter().map(essence).collect();
    lines.sort();
    lines
}

fn text(item: &Value, field: &str) -> String {
    item[field].as_str().unwrap_or_default().to_owned()
}
