//! Ranked search of a local store.

use memferry_core::backup::Filter;
use memferry_core::stores::local::{browse, search};
use serde_json::json;

use crate::support::*;

async fn stocked() -> World {
    let mut records = facts(2_500);
    records.extend([
        fact("ann", "Goes hiking in the Alps every summer."),
        fact("bo", "Is allergic to peanuts and has many other allergies, which are listed in a long note."),
        fact("ann", "Peanut allergy."),
        fact("bo", "学生每天给花浇水"),
        fact("ann", "我对花生过敏，用的是iPhone手机"),
        json!({ "content": "Prefers green tea.", "strategy_type": "user_preference", "actor_id": "bo" }),
    ]);
    let world = World::new().await;
    run(&world.import(&file(jsonl(&records)), world.local(), Options::default())).await.unwrap();
    world
}

async fn found(world: &World, query: &str, filter: Filter) -> Vec<String> {
    let hits = search(&*world.blocks, query, &filter, 5).await.unwrap();
    hits.into_iter().map(|hit| hit.record.content.into_owned()).collect()
}

#[tokio::test]
async fn english_is_found_whatever_its_case_and_ending_with_the_closest_first() {
    let world = stocked().await;
    assert_eq!(found(&world, "HIKES", Filter::default()).await, ["Goes hiking in the Alps every summer."]);
    let allergies = found(&world, "peanut allergies", Filter::default()).await;
    assert_eq!((allergies.len(), allergies[0].as_str()), (2, "Peanut allergy."));
    assert_eq!(found(&world, "fact 2401", Filter::default()).await[0], "Fact number 2401.");
    assert!(found(&world, "ann", Filter::default()).await.is_empty());
    assert!(found(&world, " ?! ", Filter::default()).await.is_empty());
}

#[tokio::test]
async fn a_chinese_word_ranks_above_its_characters_apart() {
    let world = stocked().await;
    assert_eq!(
        found(&world, "花生", Filter::default()).await,
        ["我对花生过敏，用的是iPhone手机", "学生每天给花浇水"]
    );
    assert_eq!(found(&world, "ｉｐｈｏｎｅ", Filter::default()).await.len(), 1);
}

#[tokio::test]
async fn the_filter_applies_before_the_limit() {
    let world = stocked().await;
    let preferences = Filter { strategy_types: vec!["user_preference".into()], ..Filter::default() };
    assert_eq!(found(&world, "tea", preferences).await, ["Prefers green tea."]);
    let bo = Filter { user_ids: vec!["bo".into()], ..Filter::default() };
    assert_eq!(found(&world, "花生", bo).await, ["学生每天给花浇水"]);
}

#[tokio::test]
async fn browsing_gives_a_window_across_blocks() {
    let world = stocked().await;
    let page = browse(&*world.blocks, &Filter::default(), 1_023, 2).await.unwrap();
    let contents: Vec<_> = page.records.iter().map(|record| &*record.content).collect();
    assert_eq!((page.total, contents), (2_506, vec!["Fact number 1023.", "Fact number 1024."]));

    let cy = Filter { user_ids: vec!["cy".into()], ..Filter::default() };
    let page = browse(&*world.blocks, &cy, 832, 10).await.unwrap();
    assert_eq!((page.total, &*page.records[0].content), (833, "Fact number 2498."));
}
