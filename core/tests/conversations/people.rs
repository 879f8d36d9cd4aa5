//! Whose each conversation is.

use memferry_core::conversation::{Doubt, Mapping, Options};
use serde_json::{Value, json};

use crate::support::{call, collect, preview, proxied, threadless, trace, with};

#[test]
fn the_end_user_is_found_where_each_integration_puts_it() {
    let metadata = [
        json!({"user_id": "ana"}),
        json!({"userId": "ana"}),
        json!({"user": "ana"}),
        json!({"user": {"id": "ana"}}),
        json!({"model_parameters": {"user": "ana"}}),
        json!({"user_id": "owner", "from_end_user_id": "6f1d", "end_user_id": "ana"}),
    ];
    let inputs = [
        json!({"sys.query": "Hi", "sys.user_id": "ana"}),
        json!({"arguments": [{"message": "Hi", "userId": "ana"}]}),
    ];
    let by_metadata = metadata.map(|metadata| with(call(0, &["u:Hi"], "A"), json!({"metadata": metadata})));
    for record in by_metadata.into_iter().chain(inputs.map(|input| trace(0, input, json!("A")))) {
        assert_eq!(preview(std::slice::from_ref(&record)).conversations[0].people, ["ana"], "{record}");
    }
    let nobody = with(trace(0, json!({"user": "Call me Sam"}), json!("A")), json!({"created_by": "admin"}));
    assert!(preview(&[nobody]).conversations[0].people.is_empty());
}

#[test]
fn a_proxied_session_names_its_user_and_may_be_live() {
    let conversation = &preview(&[proxied(call(0, &["u:Hi"], "A"))]).conversations[0];
    assert_eq!(conversation.people, ["usr-1"]);
    assert_eq!(conversation.live_session_id.as_deref(), Some("s-1"));
}

#[test]
fn a_group_chat_is_not_one_person() {
    let turn = |n, sender: &str| {
        let prompt = format!(
            "Conversation info (untrusted metadata):\n```json\n{{\"sender_id\": \"{sender}\"}}\n```\n\nHi"
        );
        with(
            trace(n, json!({"prompt": prompt}), json!("A")),
            json!({"tags": ["openclaw"], "thread_id": "agent:main:telegram:group:-1"}),
        )
    };
    assert!(preview(&[turn(0, "ana")]).conversations[0].group_chat);
    let conversation = &preview(&[turn(0, "bob"), turn(1, "ana")]).conversations[0];
    assert_eq!(conversation.people, ["ana", "bob"]);
    assert_eq!(conversation.doubts, [Doubt::SeveralPeople]);
}

#[test]
fn an_id_that_may_have_stuck_is_used_only_on_request() {
    let sent = |n, id: &str| {
        with(
            threadless(call(n, &[format!("u:{n}")], "A")),
            json!({"metadata": {"created_from": "anthropic", "metadata": {"user_id": id}}}),
        )
    };
    let traces: [Value; 3] = [sent(0, "ana"), sent(1, "ana"), sent(2, "bob")];
    let people = |user: &str| -> Vec<String> {
        let options = Options {
            mapping: Mapping { user: Some(user.into()), ..Mapping::default() },
            ..Options::default()
        };
        collect(&traces, &options).finish().conversations.iter().map(|found| found.people.concat()).collect()
    };
    assert_eq!(people("auto"), ["ana", "", "bob"]);
    assert_eq!(people("metadata.metadata.user_id"), ["ana", "ana", "bob"]);
    assert_eq!(preview(&traces).conversations[1].doubts, [Doubt::UnsureOfPerson]);
}
