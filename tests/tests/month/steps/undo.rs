//! Takes back a task, one person's part of it, or one conversation.

use std::collections::BTreeSet;

use memferry_core::job::{Undo, UndoSpec};
use memferry_core::monitor::Monitor;
use memferry_core::sync::{UndoMemories, UndoPlan, UndoSelection, Undone};
use memferry_tests::gateway::Gateway;

use crate::machine::unless_killed;
use crate::model::{Harm, Held, Kind, PACK, expect_report, harm, show};
use crate::month::Month;

pub async fn undo(month: &mut Month) -> Result<(), Harm> {
    let Some((task, write)) = month.rng.choice(&month.tasks) else { return Ok(()) };
    let (task, store, given_user) = (task.clone(), write.store, write.spec.scope.user_id.clone());
    let sample =
        month.rng.choice(month.models[store].rows_of(&task).collect::<Vec<_>>()).map(|held| held.row.clone());
    let selection = match (sample, month.rng.u8(..4)) {
        (Some(row), 0) => UndoSelection { user_ids: Some(vec![row.user_id]), ..UndoSelection::default() },
        (Some(row), 1) => {
            UndoSelection { session_ids: Some(vec![row.session_id]), ..UndoSelection::default() }
        }
        _ => UndoSelection::default(),
    };
    let memories = if month.one_in(4) { UndoMemories::Keep } else { UndoMemories::Remove };
    month.tell(format!(
        "undo {task}, users {:?}, sessions {:?}, {memories:?}",
        selection.user_ids, selection.session_ids
    ));
    month.count("undos", 1);

    let is_chosen = |held: &Held| {
        let is_session = |id: &String| {
            held.row
                .session_id
                .strip_prefix(id)
                .is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(':'))
        };
        held.task.as_ref() == Some(&task)
            && selection.user_ids.as_ref().is_none_or(|users| users.contains(&held.row.user_id))
            && selection.session_ids.as_ref().is_none_or(|ids| ids.iter().any(is_session))
    };
    let (gateway, model) = (month.machine.gateways[store].clone(), &mut month.models[store]);
    let chosen: Vec<_> = model.held.extract_if(.., |_, held| is_chosen(held)).map(|(_, held)| held).collect();
    let ever_chosen: BTreeSet<_> =
        model.ever_held.iter().filter(|held| is_chosen(held)).map(|held| held.row.id.clone()).collect();
    let seen = model.ever_held.iter().chain(model.held.values()).map(|held| &held.row.id);
    let foreign: BTreeSet<_> = seen.filter(|id| !ever_chosen.contains(*id)).collect();
    let (mut theirs_alone, mut others): (BTreeSet<_>, BTreeSet<_>) =
        memory_ids(&gateway).into_iter().partition(|id| {
            let sources = gateway.sources_of(id);
            sources.iter().any(|row| ever_chosen.contains(row))
                && !sources.iter().any(|row| foreign.contains(row))
        });
    // The model never sees a row that comes and goes within one run. And if the reply to a write was lost, and then
    // the row too, memferry never learnt its id.
    let is_untraceable = |id: &String| {
        gateway.sources_of(id).iter().any(|row| model.lost.contains(row) || !ever_chosen.contains(row))
    };
    // In a pack, a memory goes with any of its rows, and the rest are extracted again. That, like making good an
    // outage, is done from copies that come and go.
    let packed: BTreeSet<_> = model
        .ever_held
        .iter()
        .filter(|held| held.row.session_id.contains(PACK))
        .map(|held| &held.row.id)
        .collect();
    let may_go = |id: &String| {
        let is_packed_or_copied = |row: &String| {
            if ever_chosen.contains(row) { packed.contains(row) } else { !foreign.contains(row) }
        };
        gateway.sources_of(id).iter().any(is_packed_or_copied)
    };
    let untraceable =
        theirs_alone.extract_if(.., is_untraceable).count() + others.extract_if(.., may_go).count();

    let was_troubled = month.one_in(5);
    if was_troubled {
        let killed_after = month.machine.make_trouble(&mut month.rng);
        unless_killed(killed_after, run(month, &task, &selection, memories)).await;
        month.machine.settle().await;
    }
    let (plan, undone) = match run(month, &task, &selection, memories).await {
        Ok(done) => done,
        Err(error) => return harm(Kind::Failed, error.to_string()),
    };
    month.machine.settle().await;

    if let Some(row) = gateway.rows().iter().find(|row| ever_chosen.contains(&row.id)) {
        return harm(Kind::Left, show(row));
    }
    let (removed, kept) =
        if memories == UndoMemories::Keep { (0, theirs_alone.len()) } else { (theirs_alone.len(), 0) };
    let left = memory_ids(&gateway);
    if !others.is_subset(&left) {
        return harm(Kind::Gone, "a memory that also came from other rows");
    } else if left.intersection(&theirs_alone).count() != kept {
        return harm(
            if kept == 0 { Kind::Left } else { Kind::Gone },
            "a memory that came from these rows alone",
        );
    } else if !was_troubled && untraceable == 0 {
        let told =
            [plan.rows, undone.rows, undone.memories, undone.memories_kept].map(|count| count as usize);
        expect_report(told, [chosen.len(), chosen.len(), removed, kept])?;
    }

    // Choosing a task's only user undoes the whole task. They stay out, unless the task itself was given their id.
    let model = &mut month.models[store];
    if plan.whole_task {
        expect_report((model.rows_of(&task).count(), &selection.session_ids), (0, &None))?;
        if selection.user_ids.iter().flatten().all(|user| *user == given_user) {
            return Ok(());
        }
    }
    model.barred.extend(chosen.iter().map(|held| (held.saying, held.clone())));
    model.barred_chats.extend(chosen.iter().map(|held| month.team.sayings[held.saying].chat));
    Ok(())
}

async fn run(
    month: &Month,
    task: &str,
    selection: &UndoSelection,
    memories: UndoMemories,
) -> memferry_core::Result<(UndoPlan, Undone)> {
    let spec =
        UndoSpec { task: Some(task.into()), selection: selection.clone(), writing: month.machine.options() };
    let undo = Undo::open(spec, &month.machine.ports().await, &Monitor::silent()).await?;
    let plan = undo.plan().await?;
    undo.run(&plan, memories).await.map(|undone| (plan, undone))
}

fn memory_ids(gateway: &Gateway) -> BTreeSet<String> {
    gateway.memories().iter().map(|memory| memory["id"].as_str().unwrap().to_owned()).collect()
}
