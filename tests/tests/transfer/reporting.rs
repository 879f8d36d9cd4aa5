//! Every message ends in one outcome, over all of a task's runs.

use memferry_core::checkpoint::Outcomes;
use memferry_core::sync::{People, UndoMemories, UndoSelection};
use memferry_tests::gateway::Fault;

use crate::world::{World, part, spoken_by, turns};

#[tokio::test(start_paused = true)]
async fn a_task_that_is_carried_on_counts_what_all_its_runs_wrote() {
    let (mut world, long) = (World::new(), spoken_by("ann", turns("long", 15)));
    world.people = People::EachTheirOwn { ids: None };
    world.import(&[&part(&long, 0..4)]).await;
    let (input, task) =
        ([&long, &turns("nobody's", 1)], async || world.open().await.unwrap().checkpoint.tasks().remove(0));

    world.gateway.script([Fault::None, Fault::Status(401)]);
    world.try_import(&input).await.unwrap_err();
    let (stopped, written) = (task().await, world.texts().len() as u64 - 4);
    let whole = Outcomes { written: 26, already_there: 4, held_back: 2, ..Outcomes::default() };
    assert!((1..26).contains(&written));
    assert_eq!(stopped.outcomes, Some(Outcomes { written, pending: 26 - written, ..whole }));

    let report = world.import(&input).await;
    assert_eq!((report.task_id, report.outcomes, task().await.outcomes), (stopped.id, whole, Some(whole)));
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_of_an_undo_tells_what_would_go() {
    let mut world = World::new();
    let task = world.import(&[&turns("a", 2), &turns("b", 1)]).await.task_id;
    world.options.dry_run = true;
    let undo = world.open_undo(&task, UndoSelection::default()).await.unwrap();
    let plan = undo.plan().await.unwrap();
    let undone = undo.run(&plan, UndoMemories::Remove).await.unwrap();
    assert_eq!((plan.rows, plan.memories.len(), undone.rows, world.texts().len()), (6, 2, 0, 6));
}
