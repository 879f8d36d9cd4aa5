//! What an undo does about memories, what it costs, and that what was taken back by choice stays out.

use memferry_core::job::{Forget, ForgetSpec};
use memferry_core::monitor::HoldReason;
use memferry_core::ports::Clock;
use memferry_core::stores::Store;
use memferry_core::sync::{ForgetSelection, UndoMemories, UndoSelection};
use memferry_core::time;
use memferry_tests::gateway::Fault;
use memferry_tests::simulated::START;
use serde_json::json;

use crate::world::{A_DAY_MS, World, contents, days_later, part, renamed, resent, texts, threadless, turns};

#[tokio::test(start_paused = true)]
async fn memories_that_were_kept_can_be_removed_later_also_if_a_reply_was_lost() {
    for fault in [Fault::None, Fault::FailAfter(1)] {
        let world = World::new();
        world.gateway.script([fault]);
        let task = world.import(&[&turns("a", 2)]).await.task_id;
        let undo = world.open_undo(&task, UndoSelection::default()).await.unwrap();
        let undone = undo.run(&undo.plan().await.unwrap(), UndoMemories::Keep).await.unwrap();
        assert_eq!((undone.rows, undone.memories_kept, world.gateway.memories().len()), (4, 1, 1));
        assert_eq!((world.undo(&task).await.memories, world.gateway.memories().len()), (1, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_chosen_conversation_stays_out_in_any_form_until_it_is_asked_for() {
    let (mut world, whole, other) = (World::new(), turns("a thread with a long name", 4), turns("b", 1));
    let task = world.import(&[&part(&whole, 0..4), &other]).await.task_id;
    let chosen = UndoSelection { session_ids: Some(vec![whole.session_id.clone()]), ..Default::default() };
    let undo = world.open_undo(&task, chosen).await.unwrap();
    undo.run(&undo.plan().await.unwrap(), UndoMemories::Remove).await.unwrap();

    let (news, as_history) = (part(&whole, 6..8), threadless(resent(&whole, 2, 4)));
    let from_a_table = renamed(&news, "file", whole.thread.as_ref().unwrap());
    for form in [&whole, &news, &from_a_table, &renamed(&whole, "p", "ticket"), &as_history] {
        let report = world.import(&[form, &other]).await;
        assert_eq!(
            (report.outcomes.left_out, report.held_back[0].reason),
            (form.messages.len() as u64, HoldReason::TakenBack)
        );
        assert_eq!(world.texts(), texts(&other));
    }
    let verification = world.verify(&[&whole, &other]).await;
    assert_eq!((verification.counts.missing, verification.taken_back.len()), (0, 1));

    world.options.include_undone = true;
    assert_eq!(world.import(&[&part(&whole, 0..4)]).await.outcomes.written, 4);
    world.options.include_undone = false;
    assert_eq!(world.import(&[&whole]).await.outcomes.written, 4);
}

#[tokio::test(start_paused = true)]
async fn a_repair_belongs_to_the_task_that_it_repairs_and_not_to_one_that_failed_since() {
    let (world, conversation) = (World::new(), turns("a", 3));
    let first = world.import(&[&conversation]).await.task_id;
    world.gateway.script([Fault::Status(401)]);
    world.try_import(&[&turns("b", 1)]).await.unwrap_err();
    world.gateway.remove(&world.gateway.rows()[2].id);

    let job = world.job(&world.open().await.unwrap(), world.monitor());
    let report = job.repair(&contents("traces", &[&conversation]).await).await.unwrap();
    assert_eq!((&report.task_id, report.messages.imported_messages, report.outcomes.written), (&first, 1, 6));
    world.undo(&first).await;
    assert_eq!(world.texts(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn the_requests_of_an_undo_follow_the_task_and_not_the_users_other_memories() {
    for (days, forgetful) in [(-3, false), (-3, true), (3, false), (3, true)] {
        let world = World::new();
        world.gateway.configure(|settings| settings.forgetful = forgetful);
        let task = world.import(&[&turns("a", 1)]).await.task_id;
        for time in (START + days * A_DAY_MS..).take(2000) {
            world.gateway.add_memory(json!({ "session_id": "other", "created_at": time::format(time) }));
        }
        world.clock.sleep(5 * A_DAY_MS as u64).await;
        world.gateway.take_calls();
        assert_eq!(world.undo(&task).await.memories, u64::from(!forgetful));
        let requests = world.gateway.take_calls().len();
        assert!(requests < 60 && world.gateway.memories().len() == 2000, "{requests} requests");
    }
}

#[tokio::test(start_paused = true)]
async fn it_stays_out_of_other_users_and_agents_too_but_their_threads_of_the_same_name_do_not() {
    for (user, agent) in [("default", "own-agent"), ("everyone", "default")] {
        let (mut world, gone, other) = (World::new(), turns("a", 2), turns("b", 1));
        let task = world.import(&[&gone, &other]).await.task_id;
        let chosen = UndoSelection { session_ids: Some(vec![gone.session_id.clone()]), ..Default::default() };
        let undo = world.open_undo(&task, chosen).await.unwrap();
        undo.run(&undo.plan().await.unwrap(), UndoMemories::Remove).await.unwrap();

        (world.scope.user_id, world.scope.agent_id) = (user.into(), agent.into());
        let outcomes = world.import(&[&renamed(&gone, "file", "a"), &other]).await.outcomes;
        assert_eq!((outcomes.left_out, outcomes.written), (4, 2));
        assert_eq!(world.import(&[&days_later(&gone, 1)]).await.outcomes.written, 4);
    }
}

#[tokio::test(start_paused = true)]
async fn a_person_is_forgotten_by_an_agent_that_is_still_making_its_first_memory() {
    let mut world = World::new();
    world.gateway.configure(|settings| settings.model_ms = 8000);
    (world.scope.agent_id, world.scope.user_id) = ("coach".into(), "ann".into());
    (world.options.wait_every, world.options.final_wait) = (0, false);
    world.import(&[&turns("a", 1)]).await;
    world.lose_checkpoint();
    assert_eq!((world.texts().len(), world.gateway.memories().len()), (2, 0));

    let selection = ForgetSelection { person: "ann".into(), ..ForgetSelection::default() };
    let spec =
        ForgetSpec { store: world.client().unwrap().destination(), selection, ..ForgetSpec::default() };
    let forget = Forget::open(spec, &world.open().await.unwrap(), &world.monitor()).await.unwrap();
    let erased = forget.run(&forget.plan().await.unwrap(), false).await.unwrap();
    assert_eq!((erased.messages, erased.memories, world.texts().len()), (2, 1, 0));
}
