//! Exports, restores and copies.

use std::collections::BTreeMap;
use std::rc::Rc;

use memferry_core::ErrorCode;
use memferry_core::job::{Job, JobSpec, SourceSpec, StoreSpec, Target};
use memferry_core::monitor::Monitor;
use memferry_core::stores::Scope;
use memferry_tests::disk::Disk;

use super::write::Write;
use crate::machine::{StoreId, TEAM_ID};
use crate::model::{CROWD, Harm, Held, Kind, Offer, expect_report, harm};
use crate::month::Month;
use crate::team::PEOPLE;

pub struct Backup {
    disk: Disk,
    offers: Vec<Offer>,
}

pub async fn export(month: &mut Month) -> Result<(), Harm> {
    let store = usize::from(month.one_in(5));
    let Some((spec, offers)) = some_of(month, store) else { return Ok(()) };
    month.count("exports", 1);
    let (disk, mut ports) = (Disk::default(), month.machine.ports().await);
    let folder = disk.clone();
    ports.folder = Some(Rc::new(move || Box::new(folder.clone())));
    let spec = JobSpec { target: Some(Target::backup_at("backup.jsonl")), ..spec };
    match Job::new(spec, Rc::new(ports), Monitor::silent()).run(async |_| Ok(())).await {
        Ok(report) => {
            expect_report([report.outcomes.written, report.outcomes.total()], [offers.len() as u64; 2])?
        }
        Err(error) => return harm(Kind::Failed, error.to_string()),
    }
    month.tell(format!("  is backup {}", month.backups.len()));
    month.backups.push(Backup { disk, offers });
    Ok(())
}

/// Into either store, whichever it came from and whatever that holds by now.
pub async fn restore(month: &mut Month) -> Result<(), Harm> {
    if month.backups.is_empty() {
        return export(month).await;
    }
    let Some(number) = month.rng.choice(0..month.backups.len()) else { return Ok(()) };
    month.tell(format!("restore backup {number}"));
    month.count("restores", 1);
    let (Backup { disk, offers }, store) = (&month.backups[number], month.rng.usize(..2));
    let write =
        Write { store, spec: into_team(JobSpec::default()), offers: offers.clone(), ..Write::default() };
    with_or_without_extraction(write.reading(disk.inputs()), month).await
}

/// These sources leave out the Gateway's own memories, so by default only some of their history is spared.
async fn with_or_without_extraction(mut write: Write, month: &mut Month) -> Result<(), Harm> {
    write.spec.memories.extract_history = month.rng.choice([None, Some(false), Some(true)]).flatten();
    month.tell(format!("  extracting history: {:?}", write.spec.memories.extract_history));
    write.carry_out(month, None).await
}

pub async fn copy(month: &mut Month) -> Result<(), Harm> {
    let from = usize::from(month.one_in(4));
    let Some((spec, offers)) = some_of(month, from) else { return Ok(()) };
    month.count("copies", 1);
    let write = Write { store: 1 - from, spec: into_team(spec), offers, ..Write::default() };
    if !month.one_in(5) {
        return with_or_without_extraction(write, month).await;
    }
    let into_itself = Write { store: from, ..write }.job(month).await.run(async |_| Ok(())).await;
    expect_report(into_itself.err().map(|error| error.code), Some(ErrorCode::Usage))
}

/// Records keep the ids that they have.
pub fn into_team(spec: JobSpec) -> JobSpec {
    let scope =
        Scope { team_id: TEAM_ID.into(), agent_id: "unused".into(), user_id: String::new(), task_id: None };
    JobSpec { scope, ..spec }
}

/// Reads the rows of one person or all, with one agent. The Gateway's own memories, and the crowd, are left out.
fn some_of(month: &mut Month, store: StoreId) -> Option<(JobSpec, Vec<Offer>)> {
    let sample = month.rng.choice(month.models[store].held.values())?.row.clone();
    let users = if month.rng.bool() {
        vec![sample.user_id]
    } else {
        PEOPLE.map(|one| month.team.user_id(one)).into()
    };
    let is_read = |agent: &String, user: &String| *agent == sample.agent_id && users.contains(user);
    let rows = month.machine.gateways[store].rows();
    if rows.iter().any(|row| row.session_id == CROWD && is_read(&row.agent_id, &row.user_id)) {
        return None;
    }
    month.tell(format!("read {users:?} of {} from store {store}", sample.agent_id));

    let mut sessions: BTreeMap<_, Vec<&Held>> = BTreeMap::new();
    for held in
        month.models[store].held.values().filter(|held| is_read(&held.row.agent_id, &held.row.user_id))
    {
        sessions.entry(&held.row.session_id).or_default().push(held);
    }
    let mut offers = Vec::new();
    for (id, mut rows) in sessions {
        // A store tells only when a row was recorded. One that was recorded late goes just before the next.
        rows.sort_by_key(|held| -held.row.timestamp);
        let mut dated = i64::MAX;
        for Held { saying, row, .. } in rows {
            dated = row.recorded_at.min(dated - 1);
            offers.push(Offer { saying: *saying, dated, part: id.clone() });
        }
    }
    let scope =
        Scope { team_id: TEAM_ID.into(), agent_id: sample.agent_id, user_id: String::new(), task_id: None };
    let source = StoreSpec {
        store: month.machine.destination(&mut month.rng, store),
        scope,
        with_conversations: true,
    };
    let mut spec = JobSpec { source: SourceSpec::Store(source), ..JobSpec::default() };
    (spec.filter.people, spec.memories.strategy_types) = (users, vec!["semantic".into()]);
    Some((spec, offers))
}
