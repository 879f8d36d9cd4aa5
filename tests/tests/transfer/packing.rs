//! Short conversations share sessions, and are still there once each.

use memferry_core::conversation::Conversation;
use memferry_core::ports::Clock;
use memferry_core::sync::{UndoMemories, UndoSelection, packed_sessions};
use memferry_core::time::Millis;
use memferry_tests::gateway::Fault;

use crate::world::{PAST_THE_IDLE_TIMER_MS, World, days_later, part, resent, saying, texts, turns};

fn later(mut conversation: Conversation, millis: Millis) -> Conversation {
    conversation.messages.iter_mut().for_each(|message| message.timestamp += millis);
    conversation
}

/// One after another, an hour apart.
fn chats(count: usize, length: usize) -> Vec<Conversation> {
    (0..count).map(|at| later(turns(&format!("t{at}"), length), at as Millis * 3_600_000)).collect()
}

fn packing() -> World {
    let mut world = World::new();
    world.options.pack = true;
    world
}

fn all(conversations: &[Conversation]) -> Vec<&Conversation> {
    conversations.iter().collect()
}

async fn assert_holds(world: &World, conversations: &[Conversation]) {
    world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
    let (mut held, mut said) = (world.texts(), conversations.iter().flat_map(texts).collect::<Vec<_>>());
    held.sort();
    said.sort();
    assert_eq!((held, world.unextracted()), (said, 0));
    let counts = world.verify(&all(conversations)).await.counts;
    assert_eq!((counts.missing, counts.doubled, counts.not_ours), (0, 0, 0));
}

#[tokio::test(start_paused = true)]
async fn single_turns_share_the_sessions_that_the_plan_names() {
    let (world, chats) = (packing(), chats(150, 1));
    assert_eq!(world.import(&all(&chats)).await.outcomes.written, 300);
    assert_eq!(world.texts(), chats.iter().flat_map(texts).collect::<Vec<_>>());
    let planned = packed_sessions(chats.iter().map(|chat| ((), chat)));
    assert_eq!(planned.iter().map(Vec::len).collect::<Vec<_>>(), [70, 70, 10]);
    assert_eq!(world.sessions().len(), 3);
    assert_holds(&world, &chats).await;
}

#[tokio::test(start_paused = true)]
async fn conversations_that_overlap_are_never_mixed_and_a_long_one_stays_alone() {
    let (world, mut chats) = (packing(), chats(4, 3));
    chats.extend((0..4).map(|at| later(turns(&format!("u{at}"), 3), at * 3_600_000 + 1000)));
    chats.push(days_later(&turns("long", 31), 1));
    world.import(&all(&chats)).await;
    assert!(world.sessions().len() == 3 && world.sessions().contains(&chats[8].session_id));
    for session in world.sessions() {
        let rows = world.gateway.rows().into_iter().filter(|row| row.session_id == session);
        let held: Vec<_> =
            rows.inspect(|row| assert_eq!(row.recorded_at, row.timestamp)).map(|row| row.content).collect();
        let mut sharing: Vec<_> = chats.iter().filter(|chat| held.contains(&texts(chat)[0])).collect();
        sharing.sort_by_key(|chat| chat.messages[0].timestamp);
        assert_eq!(held, sharing.into_iter().flat_map(texts).collect::<Vec<_>>());
    }
}

#[tokio::test(start_paused = true)]
async fn packed_and_plain_runs_add_only_later_turns_in_either_order_with_or_without_a_checkpoint() {
    let whole = chats(5, 3);
    let begun: Vec<_> = whole.iter().map(|chat| part(chat, 0..2)).collect();
    let news: Vec<_> = whole.iter().map(|chat| resent(chat, 0, 2)).collect();
    for (packs, keeps_checkpoint, crowd) in (0..32).map(|bits| (bits % 8, bits & 8 == 0, bits & 16 > 0)) {
        let mut world = World::new();
        for time in (0..700).filter(|_| crowd) {
            world.insert("crowd", memferry_core::conversation::Role::User, "long ago", time * 1000);
        }
        for (night, input) in [&begun, &news, &whole].into_iter().enumerate() {
            world.options.pack = packs >> night & 1 == 1;
            assert_eq!(
                world.import(&all(input)).await.outcomes.written,
                10,
                "{packs} {keeps_checkpoint} {crowd}"
            );
            if !keeps_checkpoint {
                world.lose_checkpoint();
            }
        }
        let crowd = world.gateway.rows().into_iter().filter(|row| row.session_id == "crowd");
        crowd.for_each(|row| world.gateway.remove(&row.id));
        assert_holds(&world, &whole).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_short_turn_that_is_resent_is_known_by_its_thread() {
    let chat = |at: Millis| days_later(&saying(&format!("t{at}"), &["yes", "ok", "and now?", "no"]), at);
    let (world, chats) = (packing(), [0, 1, 2].map(chat));
    world.import(&all(&chats.each_ref().map(|chat| part(chat, 0..2)))).await;
    world.import(&all(&chats.each_ref().map(|chat| resent(chat, 0, 2)))).await;
    assert_eq!(world.sessions().len(), 2);
    assert_holds(&world, &chats).await;
}

#[tokio::test(start_paused = true)]
async fn a_run_that_broke_off_and_a_lost_row_are_made_good_in_the_same_session() {
    let (mut world, chats) = (packing(), chats(8, 2));
    world.gateway.script([Fault::None, Fault::FailAfter(3)].into_iter().chain([Fault::Status(401); 9]));
    world.try_import(&all(&chats)).await.unwrap_err();
    world.gateway.script([]);
    world.import(&all(&chats)).await;
    world.gateway.remove(&world.gateway.rows()[5].id);
    world.options.pack = false;
    assert_eq!(world.import(&all(&chats)).await.outcomes.written, 1);
    assert_eq!((world.sessions().len(), world.texts()), (1, chats.iter().flat_map(texts).collect()));
    assert_holds(&world, &chats).await;
}

#[tokio::test(start_paused = true)]
async fn one_conversation_is_taken_out_of_its_pack_and_stays_out() {
    let (world, mut chats) = (packing(), chats(12, 1));
    let task = world.import(&all(&chats)).await.task_id;
    let chosen = UndoSelection { session_ids: Some(vec![chats[2].session_id.clone()]), ..Default::default() };
    let undo = world.open_undo(&task, chosen).await.unwrap();
    let plan = undo.plan().await.unwrap();
    assert_eq!(plan.sessions[0].conversation.as_ref(), Some(&chats[2].session_id));
    assert_eq!(undo.run(&plan, UndoMemories::Remove).await.unwrap().rows, 2);

    // The double makes one memory of each run, from its first question.
    let remembered = |chat: &Conversation| {
        world
            .gateway
            .memories()
            .iter()
            .filter(|memory| memory["content"].as_str().unwrap().ends_with(&texts(chat)[0]))
            .count()
    };
    assert_eq!(chats.iter().map(remembered).collect::<Vec<_>>(), [1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0]);

    chats[2] = later(part(&turns("t2", 2), 2..4), 2 * 3_600_000);
    assert_eq!(world.import(&all(&chats)).await.outcomes.left_out, 2);
    chats.remove(2);
    assert_holds(&world, &chats).await;
    assert_eq!(world.undo(&task).await.rows, 22);
    assert_eq!(world.gateway.memories().len(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_limit_on_model_calls_leaves_whole_packs_for_the_next_run() {
    let (mut world, chats) = (packing(), chats(60, 1));
    world.options.max_model_calls = Some(15);
    let outcomes = world.import(&all(&chats)).await.outcomes;
    assert_eq!((outcomes.written, outcomes.pending), (60, 60));
    let report = world.import(&all(&chats)).await;
    assert_eq!((world.sessions().len(), report.extraction.remembered.unwrap().conversations), (2, 60));
    assert_holds(&world, &chats).await;
}
