//! Word search of a local store.

use memferry_core::backup::Filter;
use memferry_core::search::{IndexBuilder, Search};
use memferry_core::stores::local::{
    BlockInfo, BlockPart, BlockStorage, Page, RowId, SessionHit, browse, find_sessions, search,
};
use serde_json::json;

use crate::support::*;

async fn stocked() -> World {
    let mut records = facts(2_500);
    records.extend([
        fact("ann", "Goes hiking in the Alps every summer."),
        fact("bo", "Is allergic to peanuts and has many other allergies, which are listed in a long note."),
        fact("ann", "Peanut allergy."),
        fact("bo", "学生每天给花浇水"),
        fact("ann", "我对花生过敏，用的是iPhone15手机"),
        fact("ann", "Sold the Pixel 9 and bought coffee."),
        fact("ann", "Is on the teaching staff."),
        fact("bo", "住在东京"),
        fact("bo", "住在北京"),
        json!({ "content": "Prefers green tea.", "strategy_type": "user_preference", "actor_id": "bo",
            "created_at": "2026-01-01T00:00:00Z" }),
    ]);
    let world = World::new().await;
    run(&world.import(&file(jsonl(&records)), world.local(), Options::default())).await.unwrap();
    world
}

async fn page(world: &World, typed: &str, filter: &Filter, window: (usize, usize)) -> Page {
    search(&*world.blocks, &Search::new(typed), None, filter, window).await.unwrap()
}

fn contents(page: Page) -> Vec<String> {
    page.records.into_iter().map(|record| record.content.into_owned()).collect()
}

async fn found(world: &World, typed: &str) -> Vec<String> {
    contents(page(world, typed, &Filter::default(), (0, 5)).await)
}

#[tokio::test]
async fn english_is_found_whatever_its_case_and_ending_with_the_closest_first() {
    let world = stocked().await;
    assert_eq!(found(&world, "HIKES").await, ["Goes hiking in the Alps every summer."]);
    let allergies = found(&world, "peanut allergies").await;
    assert_eq!((allergies.len(), allergies[0].as_str()), (2, "Peanut allergy."));
    assert_eq!(found(&world, "fact 2401").await[0], "Fact number 2401.");
    for nothing in ["ann", "@ann", "semantic", " ?! ", "!!!"] {
        assert_eq!(page(&world, nothing, &Filter::default(), (0, 5)).await, Page::default(), "{nothing}");
    }
}

#[tokio::test]
async fn a_word_is_found_by_its_start_and_across_letters_and_digits() {
    let world = stocked().await;
    for typed in ["cof", "coff", "coffe", "pixel9"] {
        assert_eq!(found(&world, typed).await, ["Sold the Pixel 9 and bought coffee."], "{typed}");
    }
    for typed in ["iphone", "ｉｐｈｏｎｅ", "iphone15"] {
        assert_eq!(found(&world, typed).await, ["我对花生过敏，用的是iPhone15手机"], "{typed}");
    }
    assert!(found(&world, "15").await.iter().any(|text| text.contains("iPhone15")));
    assert!(found(&world, "co").await.is_empty());
    let last = page(&world, "tea", &Filter::default(), (251, 5)).await;
    assert_eq!(contents(last), ["Is on the teaching staff."]);
}

#[tokio::test]
async fn a_chinese_word_is_not_found_by_its_characters_apart() {
    let world = stocked().await;
    assert_eq!(found(&world, "花生").await, ["我对花生过敏，用的是iPhone15手机"]);
    assert_eq!(found(&world, "东京").await, ["住在东京"]);
    assert_eq!(found(&world, "京").await, ["住在东京", "住在北京"]);
    assert_eq!(found(&world, "花").await.len(), 2);
}

#[tokio::test]
async fn the_total_is_true_and_the_pages_give_each_match_once() {
    let world = stocked().await;
    let mut seen = Vec::new();
    for offset in (0..2_400).step_by(400) {
        let page = page(&world, "number", &Filter::default(), (offset, 400)).await;
        assert_eq!(page.total, 2_250);
        seen.extend(contents(page));
    }
    let expected = (0..2_500).filter(|at| at % 10 != 0).map(|at| format!("Fact number {at}."));
    assert_eq!(sorted(seen), sorted(expected));
}

#[tokio::test]
async fn the_filter_applies_before_the_limit_and_the_total() {
    let world = stocked().await;
    let preferences = Filter { strategy_types: vec!["user_preference".into()], ..Filter::default() };
    for filter in [preferences, Filter { from: Some(0), ..Filter::default() }] {
        let page = page(&world, "tea", &filter, (0, 5)).await;
        assert_eq!((page.total, contents(page)), (1, vec!["Prefers green tea.".to_owned()]));
    }
    let bo = Filter { user_ids: vec!["bo".into()], ..Filter::default() };
    assert_eq!(contents(page(&world, "花", &bo, (0, 5)).await), ["学生每天给花浇水"]);
}

#[tokio::test]
async fn browsing_gives_a_window_across_blocks() {
    let world = stocked().await;
    let page = browse(&*world.blocks, &Filter::default(), 1_023, 2).await.unwrap();
    assert_eq!(page.total, 2_510);
    assert_eq!(contents(page), ["Fact number 1023.", "Fact number 1024."]);

    let cy = Filter { user_ids: vec!["cy".into()], ..Filter::default() };
    let page = browse(&*world.blocks, &cy, 832, 10).await.unwrap();
    assert_eq!((page.total, &*page.records[0].content), (833, "Fact number 2498."));
}

#[tokio::test]
async fn an_older_index_is_built_again_and_kept_if_there_is_room() {
    let world = stocked().await;
    let current = world.blocks.blocks().await.unwrap();
    for block in &current {
        let old = BlockInfo { stamp: 0, ..block.clone() };
        world.blocks.update(block, &old, BlockPart::Index, &[1, 0, 0, 0, 0, 0, 0, 0]).await.unwrap();
    }
    for (room, is_kept) in [(Some(0), false), (None, true)] {
        world.blocks.room.set(room);
        assert_eq!(found(&world, "coff").await.len(), 1);
        assert_eq!(world.blocks.blocks().await.unwrap() == current, is_kept);
    }
}

#[tokio::test]
async fn conversations_are_ranked_whole_and_point_at_their_best_message() {
    let segments = [
        ["Hello", "Which train?", "A train for someone else"],
        ["Bye", "A train", "Is hiking by train possible?"],
    ];
    let row = |segment, line| RowId { segment, line };
    let sessions: [&[RowId]; 3] = [&[row(0, 1)], &[row(1, 0)], &[row(0, 0), row(1, 1), row(1, 2)]];
    let index_of = async |segment: u32| {
        let mut index = IndexBuilder::default();
        segments[segment as usize].iter().for_each(|text| index.push(text, None));
        Ok(index.finish())
    };
    let hits = find_sessions(&Search::new("hikes trains"), &sessions, index_of).await.unwrap();
    assert_eq!(hits, [SessionHit { session: 2, position: 2 }, SessionHit { session: 0, position: 0 }]);
    assert!(find_sessions(&Search::new("!!!"), &sessions, index_of).await.unwrap().is_empty());
}
