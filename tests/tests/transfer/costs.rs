//! What an import costs a Gateway with a real model: its workers, and the calls that someone pays for.

use memferry_core::conversation::Conversation;
use memferry_core::monitor::Event;
use memferry_core::ports::Clock;
use memferry_core::stores::Profile;
use memferry_core::sync::People;
use memferry_tests::simulated::START;

use crate::world::{World, days_later, spoken_by, turns};

const AN_HOUR_MS: u64 = 3_600_000;

fn world(model_ms: u64, scenario_ms: u64) -> World {
    let world = World::new();
    world
        .gateway
        .configure(|settings| (settings.model_ms, settings.scenario_ms) = (model_ms, Some(scenario_ms)));
    world
}

fn chats(count: usize, length: usize) -> Vec<Conversation> {
    (0..count).map(|index| turns(&index.to_string(), length)).collect()
}

#[tokio::test(start_paused = true)]
async fn scenario_runs_leave_workers_for_live_traffic_and_are_never_kept_waiting() {
    for (length, scenario_ms) in [(1, 5000), (9, 5000), (1, 20_000)] {
        let (world, conversations) = (world(4000, scenario_ms), chats(200, length));
        world.import(&conversations.iter().collect::<Vec<_>>()).await;
        world.clock.sleep(AN_HOUR_MS).await;
        let (runs, last_at) = world.gateway.scenario_runs();
        assert_eq!((runs, world.unextracted()), (200, 0));
        assert!(world.gateway.longest_wait_ms() < 10_000, "{}", world.gateway.longest_wait_ms());
        let limit_ms = 90_000 + 200 * scenario_ms as i64;
        assert!(last_at - START < limit_ms * 105 / 100, "{} of {limit_ms}", last_at - START);
    }
}

#[tokio::test(start_paused = true)]
async fn sessions_that_give_no_memory_are_hardly_waited_for() {
    let (world, conversations) = (world(2000, 4000), chats(100, 1));
    world.gateway.configure(|settings| settings.forgetful = true);
    world.import(&conversations.iter().collect::<Vec<_>>()).await;
    assert!(world.clock.now() - START < 60_000, "{}", world.clock.now() - START);
}

#[tokio::test(start_paused = true)]
async fn a_pack_fits_in_any_limit_that_one_conversation_fits_in() {
    let conversations: Vec<_> =
        chats(30, 1).iter().zip(0..).map(|(one, day)| days_later(one, -day)).collect();
    for limit in 5..12 {
        let mut world = world(100, 100);
        (world.options.pack, world.options.max_model_calls) = (true, Some(limit));
        assert!(
            world.import(&conversations.iter().collect::<Vec<_>>()).await.outcomes.written > 0,
            "{limit}"
        );
        assert!(!world.warned("alone may take"), "{limit}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_quick_model_is_not_waited_for() {
    let (world, conversations) = (world(50, 50), chats(500, 1));
    world.import(&conversations.iter().collect::<Vec<_>>()).await;
    assert!(!world.warned("live traffic"));
}

#[tokio::test(start_paused = true)]
async fn the_estimate_counts_every_layer_of_only_what_is_new() {
    let (mut world, conversations) = (world(4000, 5000), chats(100, 9));
    let all: Vec<_> = conversations.iter().collect();
    world.import(&all[..50]).await;
    world.clock.sleep(AN_HOUR_MS).await;
    let made = |world: &World| (world.gateway.model_calls() + world.gateway.scenario_runs().0) as u64;
    let before = made(&world);

    world.options.dry_run = true;
    let cost = world.import(&all).await.extraction.cost;
    world.options.dry_run = false;
    world.events.take();
    assert_eq!(world.import(&all).await.extraction.cost, cost);
    assert!(world.events.borrow().contains(&Event::Estimate(cost)));
    assert!(world.events.borrow().iter().any(|event| matches!(event, Event::TimeLeft { seconds: 1.. })));
    world.clock.sleep(AN_HOUR_MS).await;
    let made = made(&world) - before;
    assert!(cost.model_calls.abs_diff(made) * 4 <= made, "{cost:?} for {made}");
    assert_eq!(world.import(&all).await.extraction.cost.model_calls, 0);
}

#[tokio::test(start_paused = true)]
async fn a_limit_of_model_calls_stops_between_conversations_and_the_next_run_goes_on() {
    let (mut world, conversations) = (world(100, 100), chats(20, 7));
    let all: Vec<_> = conversations.iter().collect();
    world.options.max_model_calls = Some(30);
    let mut runs = 0;
    while world.texts().len() < 280 {
        let before = world.gateway.model_calls() + 2 * world.gateway.scenario_runs().0;
        let report = world.import(&all).await;
        world.clock.sleep(AN_HOUR_MS).await;
        assert!(world.gateway.model_calls() + 2 * world.gateway.scenario_runs().0 - before <= 30);
        let (stored, left) = (world.texts().len() as u64, report.messages.deferred);
        assert_eq!((stored % 14, stored + left, report.outcomes.pending), (0, 280, left));
        assert_eq!(report.is_complete(), left == 0);
        runs += 1;
        assert!(runs <= 4);
    }
    assert_eq!(world.unextracted(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_conversation_over_the_limit_is_named_and_holds_up_no_other() {
    let mut world = world(100, 100);
    world.options.max_model_calls = Some(10);
    let report = world.import(&[&turns("long", 100), &turns("short", 1)]).await;
    assert_eq!((report.messages.deferred, report.outcomes.written), (200, 2));
    assert!(world.warned("alone may take 24 model calls"));
}

/// A real Gateway made 205 profile runs for twenty new agents.
#[tokio::test(start_paused = true)]
async fn agents_that_are_new_together_repeat_each_others_first_profiles() {
    let mut world = world(100, 100);
    world.people = People::EachTheirOwn { ids: None };
    world.profile = Profile::AgentPerPerson { template: None, agents: Default::default() };
    for (day, runs) in [(-1, 210), (0, 20)] {
        let chat = |person| days_later(&turns(&format!("{person}{day}"), 1), day);
        let chats: Vec<_> = (0..20).map(|person| spoken_by(&format!("u{person}"), chat(person))).collect();
        let cost = world.import(&chats.iter().collect::<Vec<_>>()).await.extraction.cost;
        assert_eq!(cost.profile_calls, runs * 14 / 10);
    }
}
