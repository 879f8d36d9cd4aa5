//! "Done" means remembered: what the Gateway makes of the rows is observed, and what it missed is extracted, once.

use std::collections::HashSet;

use memferry_core::ErrorCode;
use memferry_core::checkpoint::Remembered;
use memferry_core::conversation::Conversation;
use memferry_core::job::{self, SearchSpec};
use memferry_core::ports::Clock;
use memferry_core::stores::Store;
use memferry_tests::gateway::Fault;

use crate::world::{PAST_THE_IDLE_TIMER_MS, World, contents, part, saying, shaped, turns};

/// With a model that takes no time, and with a real one.
const MODELS_MS: [u64; 2] = [0, 3000];

fn world(model_ms: u64) -> World {
    let world = World::new();
    world
        .gateway
        .configure(|settings| (settings.model_ms, settings.dull_word) = (model_ms, Some("dull".into())));
    world
}

fn chats(name: &str, count: usize, length: usize) -> Vec<Conversation> {
    (0..count).map(|index| turns(&format!("{name}{index}"), length)).collect()
}

fn all(conversations: &[Conversation]) -> Vec<&Conversation> {
    conversations.iter().collect()
}

fn counts(remembered: Option<Remembered>) -> [u64; 4] {
    let Remembered { memories, with_memories, conversations, pending, missed, .. } = remembered.unwrap();
    [memories, with_memories, conversations, pending + missed]
}

/// Even once every timer has fired, there are so many memories, no two alike, and no row but the conversations'.
async fn assert_remembers(world: &World, memories: usize, conversations: &[Conversation]) {
    world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
    let made: Vec<_> = world.gateway.memories().iter().map(|memory| memory["content"].to_string()).collect();
    assert_eq!((made.len(), made.iter().collect::<HashSet<_>>().len()), (memories, memories), "{made:#?}");
    assert_eq!(world.texts().len(), conversations.iter().map(|each| each.messages.len()).sum::<usize>());
}

async fn redo(world: &World, conversations: &[Conversation]) -> Option<Remembered> {
    let job = world.job(&world.open().await.unwrap(), world.monitor());
    job.redo(&contents("traces", &all(conversations)).await).await.unwrap().remembered
}

#[tokio::test(start_paused = true)]
async fn an_import_and_a_verification_count_the_same_memories() {
    let (world, conversations) = (world(3000), [chats("a", 30, 13), chats("dull", 5, 1)].concat());
    assert_eq!(counts(world.import(&all(&conversations)).await.extraction.remembered), [90, 30, 35, 0]);
    assert_eq!(world.gateway.model_calls(), 95);
    assert_eq!(counts(world.verify(&all(&conversations)).await.remembered), [90, 30, 35, 0]);
    assert_eq!(counts(world.import(&all(&conversations)).await.extraction.remembered), [90, 30, 35, 0]);
}

#[tokio::test(start_paused = true)]
async fn a_dead_model_stops_the_import_after_one_wave_and_the_next_run_makes_up_for_it() {
    for (model_ms, service_mode) in [(0, false), (3000, false), (3000, true)] {
        let (world, conversations) = (world(model_ms), chats("a", 50, 2));
        world
            .gateway
            .configure(|settings| (settings.model_down, settings.service_mode) = (true, service_mode));
        for _ in 0..2 {
            assert_eq!(
                world.try_import(&all(&conversations)).await.unwrap_err().code,
                ErrorCode::NotExtracted
            );
            assert_eq!(world.texts().len(), 20 * 4);
        }
        assert_eq!(world.verify(&all(&conversations)).await.remembered.unwrap().missed, 20);

        world.gateway.configure(|settings| settings.model_down = false);
        assert_eq!(counts(world.import(&all(&conversations)).await.extraction.remembered), [50, 50, 50, 0]);
        assert_remembers(&world, 50, &conversations).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_model_that_dies_midway_is_noticed() {
    let (world, conversations) = (world(3000), chats("a", 30, 20));
    let dies = async {
        world.clock.sleep(15_000).await;
        world.gateway.configure(|settings| settings.model_down = true);
    };
    let given = all(&conversations);
    let (result, ()) = futures::join!(world.try_import(&given), dies);
    assert_eq!(result.unwrap_err().code, ErrorCode::NotExtracted);
    world.gateway.configure(|settings| settings.model_down = false);
    world.import(&given).await;
    assert_remembers(&world, 120, &conversations).await;
}

#[tokio::test(start_paused = true)]
async fn so_is_one_that_dies_within_the_last_wave() {
    let (world, conversations) = (world(3000), chats("a", 20, 1));
    let dies = async {
        while world.gateway.memories().is_empty() {
            world.clock.sleep(10).await;
        }
        world.gateway.configure(|settings| settings.model_down = true);
    };
    let given = all(&conversations);
    assert_eq!(futures::join!(world.try_import(&given), dies).0.unwrap_err().code, ErrorCode::NotExtracted);
    world.gateway.configure(|settings| settings.model_down = false);
    world.import(&given).await;
    assert_remembers(&world, 20, &conversations).await;
}

#[tokio::test(start_paused = true)]
async fn copies_outlive_neither_a_kill_nor_the_loss_of_the_checkpoint() {
    for loses_checkpoint in [false, true] {
        let (world, conversations) = (world(3000), chats("a", 5, 1));
        let given = all(&conversations);
        world.gateway.configure(|settings| settings.model_down = true);
        world.try_import(&given).await.unwrap_err();
        world.gateway.configure(|settings| settings.model_down = false);
        let has_copies = async {
            while !world.sessions().iter().any(|id| id.starts_with("memferry-copy:")) {
                world.clock.sleep(10).await;
            }
        };
        tokio::select! {
            () = has_copies => {}
            _ = world.import(&given) => unreachable!("it is killed first"),
        }
        if loses_checkpoint {
            world.lose_checkpoint();
        }
        world.import(&given).await;
        assert_remembers(&world, 5, &conversations).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_with_nothing_new_extracts_what_an_unwatched_one_lost() {
    let (mut world, conversations) = (world(3000), chats("a", 10, 1));
    world.options.final_wait = false;
    world.gateway.configure(|settings| settings.model_down = true);
    assert_eq!(counts(world.import(&all(&conversations)).await.extraction.remembered), [0, 0, 10, 10]);
    world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
    world.gateway.configure(|settings| settings.model_down = false);
    world.import(&[]).await;
    assert_remembers(&world, 10, &conversations).await;
}

#[tokio::test(start_paused = true)]
async fn dull_conversations_are_never_stopped_and_cost_few_tests() {
    for model_ms in MODELS_MS {
        let (world, conversations) = (world(model_ms), chats("dull", 200, 1));
        assert_eq!(counts(world.import(&all(&conversations)).await.extraction.remembered), [0, 0, 200, 0]);
        assert!(world.gateway.model_calls() <= 210, "{}", world.gateway.model_calls());
        assert_remembers(&world, 0, &conversations).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_model_that_declines_one_canary_or_is_slow_stops_nothing() {
    let (choosy, conversations) = (world(0), vec![saying("a", &["peanuts?", "yes"])]);
    choosy.gateway.configure(|settings| settings.dull_word = Some("peanuts".into()));
    choosy.import(&all(&conversations)).await;
    assert_remembers(&choosy, 0, &conversations).await;

    let (mut slow, conversations) = (world(0), chats("dull", 25, 1));
    slow.options.patience.max_wait_ms = 10_000;
    let given = all(&conversations);
    let slows_down = async {
        while slow.gateway.model_calls() < 20 {
            slow.clock.sleep(1).await;
        }
        slow.gateway.configure(|settings| settings.model_ms = 60_000);
    };
    futures::join!(slow.import(&given), slows_down);
    assert!(slow.warned("cannot tell whether") && slow.texts().len() == 50);
}

#[tokio::test(start_paused = true)]
async fn without_waiting_no_canary_is_sent() {
    let mut world = world(0);
    world.options.wait_every = 0;
    world.gateway.configure(|settings| settings.model_down = true);
    for _ in 0..2 {
        world.import(&all(&chats("a", 30, 1))).await;
    }
    assert_eq!(world.calls_to("/add"), 30);
}

#[tokio::test(start_paused = true)]
async fn what_a_restart_interrupts_is_extracted_by_this_run_or_the_next() {
    for breaks_the_run in [false, true] {
        let (mut world, conversations) = (world(3000), chats("a", 30, 8));
        world.options.patience.retries = 0;
        let restart = async {
            world.clock.sleep(8500).await;
            world.gateway.restart();
            world.gateway.script(breaks_the_run.then_some(Fault::Unreachable));
        };
        let given = all(&conversations);
        let (result, ()) = futures::join!(world.try_import(&given), restart);
        assert_eq!(result.is_err(), breaks_the_run);
        if breaks_the_run {
            world.import(&given).await;
        }
        assert_eq!(world.unextracted(), 0);
        assert_remembers(&world, 60, &conversations).await;
    }
}

#[tokio::test(start_paused = true)]
async fn every_message_reaches_the_model_whatever_starts_an_extraction() {
    for (model_ms, no_warmup, threshold) in [(0, true, 5), (3000, true, 5), (3000, false, 12), (0, true, 40)]
    {
        let (world, conversations) = (world(model_ms), [chats("a", 25, 2), chats("b", 10, 8)].concat());
        world
            .gateway
            .configure(|settings| (settings.no_warmup, settings.threshold) = (no_warmup, Some(threshold)));
        let remembered = world.import(&all(&conversations)).await.extraction.remembered;
        assert_eq!((counts(remembered), world.unextracted()), ([45, 35, 35, 0], 0), "{model_ms} {threshold}");
        assert_remembers(&world, 45, &conversations).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_id_that_the_gateway_has_seen_still_gives_memories_which_undo_removes() {
    for model_ms in MODELS_MS {
        let (mut world, conversations) = (world(model_ms), chats("a", 25, 7));
        world.import(&all(&conversations)).await;
        world.lose_checkpoint();
        world.scope.agent_id = "another".into();
        let report = world.import(&all(&conversations)).await;
        assert_eq!(counts(report.extraction.remembered), [50, 25, 25, 0]);
        assert_eq!((world.gateway.memories().len(), world.texts().len()), (100, 2 * 25 * 14));

        assert_eq!(world.undo(&report.task_id).await.memories, 50);
        assert_remembers(&world, 50, &conversations).await;
    }
}

#[tokio::test(start_paused = true)]
async fn without_a_status_route_it_says_so_and_paces_by_the_log() {
    let (world, conversations) = (world(3000), chats("a", 30, 13));
    world.gateway.configure(|settings| settings.service_mode = true);
    assert_eq!(counts(world.import(&all(&conversations)).await.extraction.remembered), [90, 30, 30, 0]);
    assert!(world.warned("no status route") && world.unextracted() == 0);
}

#[tokio::test(start_paused = true)]
async fn version_2_0_0_is_refused_before_anything_is_written() {
    let world = world(0);
    world.gateway.configure(|settings| settings.no_log = true);
    let error = world.try_import(&[&turns("a", 1)]).await.unwrap_err();
    assert!(error.message.en.contains("upgrade it to 2.0.1"), "{error}");
    assert_eq!(world.calls_to("/add"), 0);
}

#[tokio::test(start_paused = true)]
async fn temporary_rows_go_wave_by_wave_and_a_quota_that_refuses_them_fails_nothing() {
    let conversations: Vec<_> = (0..60).map(|index| shaped(&index.to_string(), "AAA")).collect();
    let roomy = world(0);
    roomy.gateway.configure(|settings| settings.most_rows = Some(180 + 400));
    roomy.import(&all(&conversations)).await;
    assert_eq!((roomy.texts().len(), roomy.unextracted()), (180, 0));

    let full = world(0);
    full.gateway.configure(|settings| settings.most_rows = Some(180 + 25));
    full.import(&all(&conversations)).await;
    assert!(full.warned("refused memferry's temporary rows") && full.texts().len() == 180);
    full.gateway.configure(|settings| settings.most_rows = None);
    full.import(&[]).await;
    assert_eq!((full.texts().len(), full.unextracted()), (180, 0));
}

#[tokio::test(start_paused = true)]
async fn a_redo_sends_only_what_never_gave_a_memory_even_once_the_log_has_expired() {
    let (world, conversations) = (world(3000), [chats("a", 5, 7), chats("dull", 4, 7)].concat());
    world.import(&all(&conversations)).await;
    world.gateway.expire_log();
    world.gateway.configure(|settings| settings.dull_word = None);
    let before = world.gateway.model_calls();
    for _ in 0..2 {
        assert_eq!(counts(redo(&world, &conversations).await), [18, 9, 9, 0]);
        assert_eq!(world.gateway.model_calls(), before + 8);
        world.gateway.expire_log();
    }
    assert_remembers(&world, 18, &conversations).await;
}

#[tokio::test(start_paused = true)]
async fn a_redo_makes_no_twins_of_extractions_that_it_can_no_longer_see() {
    let (world, conversations) = (world(3000), chats("a", 1, 8));
    world.import(&[&part(&conversations[0], 0..14)]).await;
    assert_eq!(counts(world.import(&all(&conversations)).await.extraction.remembered), [2, 1, 1, 1]);
    world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
    world.gateway.expire_log();
    redo(&world, &conversations).await;
    assert!(world.warned("no longer accounts for"));
    assert_remembers(&world, 3, &conversations).await;

    world.lose_checkpoint();
    assert_eq!(redo(&world, &conversations).await.unwrap().not_sent, 1);
    assert_remembers(&world, 3, &conversations).await;
}

#[tokio::test(start_paused = true)]
async fn a_task_shows_each_conversation_beside_its_memories_and_search_finds_them() {
    let world = world(0);
    let conversations = [saying("a", &["I like tea", "Noted"]), saying("b", &["dull", "Quite"])];
    let task_id = world.import(&all(&conversations)).await.task_id;
    world.gateway.expire_log();
    let ports = world.open().await.unwrap();
    let shown = job::memories_of_task(&ports, &task_id, (0, 10), &world.monitor()).await.unwrap();
    let pairs: Vec<_> = (shown.sessions.iter())
        .map(|one| {
            (&*one.messages[0].1, one.memories.iter().map(|memory| &*memory.content).collect::<Vec<_>>())
        })
        .collect();
    assert_eq!(pairs, [("I like tea", vec!["The user said: I like tea"]), ("dull", vec![])]);

    let store = world.client().unwrap().destination();
    let spec = SearchSpec { store, scope: world.scope.clone(), words: "tea".into(), limit: 5 };
    assert_eq!(job::search(&ports, &spec).await.unwrap(), shown.sessions[0].memories);
    let blank = SearchSpec { words: " ".into(), ..spec };
    assert_eq!(job::search(&ports, &blank).await.unwrap_err().code, ErrorCode::Usage);
}
