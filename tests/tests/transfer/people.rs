//! One person's words do not become another's memory.

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::ErrorCode;
use memferry_core::conversation::Conversation;
use memferry_core::monitor::HoldReason;
use memferry_core::stores::Profile;
use memferry_core::sync::{IdMap, IdTable, People};

use crate::world::{File, World, spoken_by, turns};

fn by(people: &[&str]) -> Conversation {
    Conversation {
        people: people.iter().map(|name| name.to_string()).collect(),
        ..turns(&format!("of-{}", people.join("-")), 1)
    }
}

async fn read(bytes: &[u8]) -> memferry_core::Result<IdMap> {
    Ok(IdTable::read(&File { bytes: Rc::new(RefCell::new(bytes.to_vec())), ..File::default() }).await?.ids)
}

#[tokio::test(start_paused = true)]
async fn several_people_stop_the_import_even_one_night_at_a_time() {
    let (mut world, ann, bob) = (World::new(), by(&["ann"]), by(&["bob"]));
    let group = Conversation { group_chat: true, ..ann.clone() };
    for together in [&[&ann, &bob][..], &[&group]] {
        assert_eq!(world.try_import(together).await.unwrap_err().code, ErrorCode::MixedPeople);
    }
    assert_eq!(world.gateway.take_calls(), [""; 0]);

    let first = world.import(&[&ann, &by(&[])]).await;
    assert_eq!(world.try_import(&[&bob]).await.unwrap_err().code, ErrorCode::MixedPeople);
    world.undo(&first.task_id).await;
    world.import(&[&bob]).await;
    world.people = People::OneUser;
    assert_eq!(world.import(&[&ann, &bob]).await.messages.imported_messages, 2);
}

#[tokio::test(start_paused = true)]
async fn each_gets_their_own_scope_and_the_rest_are_held_back() {
    let mut world = World::new();
    world.people = People::EachTheirOwn { ids: Some(read(b"ann,u-1\nbob,u-2").await.unwrap()) };
    world.profile = Profile::Shared;
    let report =
        world.import(&[&by(&["ann"]), &by(&["bob"]), &by(&["cy"]), &by(&[]), &by(&["ann", "bob"])]).await;
    let reasons: Vec<_> = report.held_back.iter().map(|held| held.reason).collect();
    assert_eq!(reasons, [HoldReason::NotInMap, HoldReason::NoUser, HoldReason::SeveralPeople]);
    let rows = world.gateway.rows();
    assert!(
        rows.len() == 4
            && rows.iter().all(|row| row.user_id == if row.content.ends_with("ann") { "u-1" } else { "u-2" })
    );
    assert!(!report.is_complete());
}

#[tokio::test]
async fn an_id_map_reads_the_same_however_it_was_saved() {
    let clean = read("张三,u-1\nbob,u-2\n".as_bytes()).await.unwrap();
    let utf16: Vec<u8> = "\u{feff}张三\tu-1\r\nbob\tu-2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in ["\u{feff}Our users\r\n\r\n\"张三\"; u-1\r\n;\r\nbob;u-2;note\r\n".as_bytes(), &utf16] {
        assert_eq!(read(saved).await.unwrap(), clean);
    }
    assert!(read(b"ann,u-1\nann,u-2").await.unwrap_err().message.en.contains("Line 2"));
    assert_eq!(read(b"ann\nbob").await.unwrap_err().code, ErrorCode::BadInput);
}

#[tokio::test(start_paused = true)]
async fn a_second_scope_on_one_gateway_gets_a_session_id_that_is_extracted() {
    let (mut world, conversation) = (World::new(), turns("a", 6));
    world.import(&[&conversation]).await;
    world.scope.agent_id = "second".into();
    world.import(&[&conversation]).await;
    world.connection.service_id = "third".into();
    world.import(&[&conversation]).await;
    assert_eq!(
        world.sessions(),
        ["", ":2", ":3"].map(|suffix| format!("{}{suffix}", conversation.session_id))
    );
    assert_eq!(world.unextracted(), 0);
    world.lose_checkpoint();
    assert_eq!(world.import(&[&conversation]).await.messages.writes, 0);
}

#[tokio::test(start_paused = true)]
async fn new_sessions_stands_in_for_a_checkpoint_that_is_gone() {
    let (mut world, conversation) = (World::new(), turns("a", 6));
    world.undo(&world.import(&[&conversation]).await.task_id).await;
    world.lose_checkpoint();
    world.options.new_sessions = true;
    world.import(&[&conversation]).await;
    assert_eq!(world.import(&[&conversation]).await.messages.writes, 0);
    world.assert_holds(&conversation).await;
}

#[tokio::test(start_paused = true)]
async fn a_scope_remembers_that_each_person_had_their_own() {
    let mut world = World::new();
    (world.people, world.profile) = (People::EachTheirOwn { ids: None }, Profile::Shared);
    world.scope.user_id = "carol".into();
    world.import(&[&by(&["ann"]), &by(&["bob"])]).await;
    (world.people, world.profile) = (People::Unsaid, Profile::Unsaid);
    world.import(&[&spoken_by("bob", turns("more of-bob", 1))]).await;
    let rows = world.gateway.rows();
    assert!(rows.len() == 6 && rows.iter().all(|row| row.content.ends_with(&row.user_id)));
}

#[tokio::test(start_paused = true)]
async fn another_spelling_of_the_address_is_the_same_store() {
    let mut world = World::new();
    world.connection.url = "http://127.0.0.1:80".into();
    world.import(&[&by(&["ann"])]).await;
    for (url, agent) in [("http://localhost/", "second"), ("HTTP://[::1]", "third")] {
        world.connection.url = url.into();
        assert_eq!(world.try_import(&[&by(&["bob"])]).await.unwrap_err().code, ErrorCode::MixedPeople);
        let mut other = world.clone();
        other.scope.agent_id = agent.into();
        other.import(&[&by(&["ann"])]).await;
    }
    assert_eq!((world.sessions().len(), world.unextracted()), (3, 0));
}

#[tokio::test(start_paused = true)]
async fn several_people_share_an_agent_only_when_told_and_the_choice_is_remembered() {
    let (mut world, placeholders) =
        (World::new(), ["#N/A", "1.38001E+11", "anonymous", "None"].map(|id| by(&[id])));
    world.people = People::EachTheirOwn { ids: None };
    let refused = world.try_import(&[&by(&["ann"]), &by(&["bob"])]).await;
    assert_eq!((refused.unwrap_err().code, world.texts().len()), (ErrorCode::SharedProfile, 0));
    world.profile = Profile::AgentPerPerson { template: None, agents: Default::default() };
    world.import(&[&by(&["ann"]), &by(&["bob"])]).await;
    world.profile = Profile::Unsaid;
    world.import(&[&by(&["cy"])]).await;
    let held_back = world.import(&placeholders.each_ref()).await.held_back;
    assert_eq!(held_back.iter().map(|held| held.reason).collect::<Vec<_>>(), [HoldReason::UnusableId; 4]);
    let rows = world.gateway.rows();
    assert!(rows.len() == 6 && rows.iter().all(|row| row.agent_id == format!("default-{}", row.user_id)));
}
